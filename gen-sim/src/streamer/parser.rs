//! Linux's command parser, which decides whether a Gen7 batch may write registers (rule 43).
//!
//! Source: Linux's `i915_cmd_parser.c`.

use std::ops::Range;

use gen_device::{Family, L3Control};

use super::commands::{self, Kind};
use super::l3;
use crate::base::memory::Span;
use crate::base::{bit, field};

/// The registers on the list: statistics and the timestamp, the predicate's sources, draw and
/// dispatch parameters, stream output, and the L3's partition.
const LISTED: [Range<u32>; 11] = [
    0x2290..0x2298,
    0x2300..0x2360,
    0x2400..0x2410,
    0x2420..0x2424,
    0x2430..0x2444,
    0x2500..0x250c,
    0x5200..0x5220,
    0x5240..0x5260,
    0x5280..0x5290,
    l3::QUEUES..l3::QUEUES + 4,
    l3::WAYS..l3::READ_ONLY_WAYS + 4,
];
const HASWELL_GENERAL_REGISTERS: Range<u32> = 0x2600..0x2680;

/// Why a batch runs unprivileged.
pub type Objection = String;

/// A batch that Linux refuses, because it does not end within its length.
pub struct Unending;

/// `value` is what an immediate load writes.
fn admits(family: &Family, register: u32, value: Option<u32>) -> bool {
    let only = |bits: u32| value.is_some_and(|value| value & !bits == 0);
    let on_haswell = match register {
        l3::ATOMICS => only(l3::ATOMICS_DISABLED),
        l3::ROW_ATOMICS => only(l3::ROW_ATOMICS_DISABLED * 0x1_0001),
        _ => HASWELL_GENERAL_REGISTERS.contains(&register),
    };
    LISTED.iter().any(|range| range.contains(&register))
        || on_haswell && family.commands.l3 == L3Control::Haswell
}

fn objection(family: &Family, kind: Kind, dwords: &[u32]) -> Option<Objection> {
    const GLOBAL_TABLE: u32 = 22;
    let unlisted = |register: u32, value| {
        let register = register & 0x7f_fffc;
        (!admits(family, register, value))
            .then(|| format!("register {register:#x} is not on its list"))
    };
    let is_privileged = match kind {
        Kind::LoadRegisterImmediate => {
            let mut pairs = dwords[1..].as_chunks().0.iter();
            return pairs.find_map(|&[register, value]| unlisted(register, Some(value)));
        }
        Kind::CopyRegister => {
            return dwords[1..].iter().find_map(|&register| unlisted(register, None));
        }
        Kind::LoadRegister | Kind::StoreRegister if !bit(dwords[0], GLOBAL_TABLE) => {
            return unlisted(dwords[1], None);
        }
        Kind::LoadRegister | Kind::StoreRegister | Kind::BatchStart => true,
        Kind::UserInterrupt | Kind::ArbitrationOnOff => true,
        Kind::StoreImmediate => bit(dwords[0], GLOBAL_TABLE),
        Kind::FrontEnd => field(dwords[2], 4, 3) != 0,
        // It writes a register, interrupts, or writes through the global table.
        Kind::PipeControl => {
            let writes = field(dwords[1], 15, 14) != 0;
            bit(dwords[1], 23)
                || bit(dwords[1], 8)
                || writes && (bit(dwords[1], 24) || bit(dwords[1], 21))
        }
        _ => false,
    };
    is_privileged.then(|| format!("it does not pass this {}", commands::name(kind)))
}

/// Reads the commands that the submission's length covers.
pub fn scan(family: &Family, batch: Span) -> Result<Option<Objection>, Unending> {
    if batch.len() == 0 {
        return Ok(Some("the batch's length is 0".to_owned()));
    }
    let mut bytes = vec![0; batch.len()];
    batch.read(0, &mut bytes);
    let dwords = Vec::from_iter(bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)));
    let mut rest = &dwords[..];
    loop {
        match commands::identify(family.encoding, *rest.first().ok_or(Unending)?) {
            // The streamer reports what it does not know.
            None | Some((Kind::BatchEnd, _)) => return Ok(None),
            Some((kind, length)) => {
                let command = rest.split_off(..length).ok_or(Unending)?;
                if let Some(objection) = objection(family, kind, command) {
                    return Ok(Some(objection));
                }
            }
        }
    }
}
