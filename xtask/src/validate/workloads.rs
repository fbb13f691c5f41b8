//! The kernels of the demo and the doctor, which any driver should get right: ordinary ones,
//! private arrays, spills, local memory, atomics and images.

use super::outcome::Outcome;
use super::{Cell, Test};
use anyhow::{Context, Result};
use utests::Device;
use workloads::{PROBES, WORKLOADS, Workload};

fn all() -> impl Iterator<Item = &'static Workload> {
    WORKLOADS.iter().chain(PROBES)
}

pub fn tests(cell: &Cell) -> Result<Vec<Test>> {
    let test = |workload: &Workload| {
        let mut command = cell.target.command(std::env::current_exe()?, &[]);
        command.args(["check-workload", workload.name]);
        Ok(Test::new(workload.name, command, |_| Outcome::Pass))
    };
    all().map(test).collect()
}

/// Runs one on this process's driver.
pub fn check(name: &str) -> Result<bool> {
    let workload = all().find(|workload| workload.name == name).context("no such workload")?;
    workload.run(&Device::open()?, "").map(|()| true)
}
