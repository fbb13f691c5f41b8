//! What the simulator says of a run.

use anyhow::{Context, Result};
use serde::Deserialize;
use std::fs;
use std::path::Path;

/// The parts of `cruller sim --report` that tests and benchmarks read.
#[derive(Deserialize)]
pub struct Report {
    pub launches: Vec<Launch>,
}

#[derive(Default, Deserialize)]
pub struct Launch {
    /// Known if the kernel was built with `-g`.
    pub name: Option<String>,
    pub work_items: u64,
    pub simd: u32,
    pub instructions: u64,
    pub messages: u64,
    pub scratch_messages: u64,
    pub bytes: u64,
    pub cycles: Option<u64>,
}

impl Report {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read the report {}", path.display()))
    }
}
