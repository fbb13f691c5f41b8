//! Failures on demand, as `--fault` spells them.

use std::str::FromStr;

use nix::errno::Errno;

use super::ioctl::call_names;
use crate::base::settings::Fault;

const ERRNOS: [Errno; 12] = [
    Errno::EACCES,
    Errno::EAGAIN,
    Errno::EBUSY,
    Errno::EFAULT,
    Errno::EINTR,
    Errno::EINVAL,
    Errno::EIO,
    Errno::EMFILE,
    Errno::ENODEV,
    Errno::ENOENT,
    Errno::ENOMEM,
    Errno::ENOSPC,
];

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "foreign" => return Ok(Self::Foreign),
            "xe" => return Ok(Self::Xe),
            "foreign-first" => return Ok(Self::ForeignFirst),
            "absent" => return Ok(Self::Absent),
            "unknown" => return Ok(Self::Unknown),
            _ => {}
        }
        let (what, when) = text.split_once('@').unwrap_or((text, "1+"));
        let first = when.strip_suffix('+').unwrap_or(when).parse().ok().filter(|&first| first > 0);
        let first = first.ok_or(format!("`{when}` is not N or N+, with N from 1"))?;
        let last = if when.ends_with('+') { u64::MAX } else { first };
        if what == "reset" {
            return Ok(Self::Reset { first, last });
        }
        let (call, errno) = what
            .split_once(':')
            .ok_or("expected CALL:ERRNO, reset, absent, foreign, foreign-first, xe or unknown")?;
        let calls: Vec<_> = [Self::ANY_CALL].into_iter().chain(call_names()).collect();
        if !calls.contains(&call) {
            return Err(format!("`{call}` is not one of {}", calls.join(", ")));
        }
        let names = ERRNOS.map(|errno| format!("{errno:?}"));
        let Some(index) = names.iter().position(|name| name == errno) else {
            return Err(format!("`{errno}` is not one of {}", names.join(", ")));
        };
        Ok(Self::Call { call: call.to_owned(), errno: ERRNOS[index] as i32, first, last })
    }
}
