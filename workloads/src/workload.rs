//! A kernel, with the code that launches and checks it.

use anyhow::Result;
use cl_client::{Device, Kernel};

pub struct Workload {
    /// Also the name of the kernel and, but for probes, of its file in `kernels/`.
    pub name: &'static str,
    pub summary: &'static str,
    pub source: &'static str,
    pub(crate) launch_and_check: fn(&Device, &Kernel) -> Result<()>,
}

impl Workload {
    pub fn build(&self, device: &Device, options: &str) -> Result<Kernel> {
        Ok(device.build(self.source, options)?.kernel(self.name)?)
    }

    /// Builds and launches the kernel, and fails unless every result is right.
    pub fn run(&self, device: &Device, options: &str) -> Result<()> {
        self.check(device, &self.build(device, options)?)
    }

    /// The same with a kernel that is built already.
    pub fn check(&self, device: &Device, kernel: &Kernel) -> Result<()> {
        (self.launch_and_check)(device, kernel)
    }
}
