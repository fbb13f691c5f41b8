//! The variables that steer the tests.

use anyhow::{Context, Result};
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

pub struct Settings {
    kernels: Option<PathBuf>,
    /// `CRULLER_TEST_ICD`: an ICD file or library to test instead of Cruller.
    pub other_driver: Option<OsString>,
    /// `CRULLER_TEST_GPU`: `real`, or the GPU to simulate.
    pub gpu: Option<String>,
    /// `CRULLER_TEST_SPIRV`: the producer that makes SPIR-V of each kernel first.
    pub spirv: Option<String>,
}

impl Settings {
    pub fn read() -> Self {
        Self {
            kernels: env::var_os("OCL_KERNEL_PATH").map(PathBuf::from),
            other_driver: env::var_os("CRULLER_TEST_ICD"),
            gpu: env::var("CRULLER_TEST_GPU").ok(),
            spirv: env::var("CRULLER_TEST_SPIRV").ok(),
        }
    }

    pub fn kernels(&self) -> Result<PathBuf> {
        let advice = "OCL_KERNEL_PATH is not set: run `. utest/setenv.sh` before `cargo test`";
        self.kernels.clone().context(advice)
    }
}
