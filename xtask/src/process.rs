//! Runs a program under a time limit, and keeps what it prints.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// How timeout(1) exits when the time has run out.
const TIMED_OUT: i32 = 124;

pub struct Finished {
    pub status: ExitStatus,
    /// Standard output and standard error, interleaved.
    pub output: String,
}

impl Finished {
    pub fn timed_out(&self) -> bool {
        self.status.code() == Some(TIMED_OUT)
    }
}

/// The time limit ends the program's children too.
pub fn run(command: &Command, seconds: u32, log: &Path) -> Result<Finished> {
    let mut limited = Command::new("timeout");
    limited.args(["--kill-after=5", &seconds.to_string()]);
    limited.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => limited.env(name, value),
            None => limited.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        limited.current_dir(folder);
    }
    let file = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
    limited.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
    let status = limited.status().context("cannot run timeout")?;
    Ok(Finished { status, output: String::from_utf8_lossy(&fs::read(log)?).into_owned() })
}
