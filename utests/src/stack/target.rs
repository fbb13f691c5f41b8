//! Starts programs on a driver and a GPU.

use super::checkout::checkout;
use cl_client::Installation;
use gen_device::Gpu;
use std::ffi::{OsStr, OsString};
use std::process::Command;

/// The ICD file of Debian's intel-opencl-icd.
pub const INTEL_ICD: &str = "/etc/OpenCL/vendors/intel.icd";

/// The GPU that is simulated unless another is asked for.
pub const DEFAULT_GPU: &str = "skl";

/// The first supported GPU of this machine that the user may open.
pub fn real_gpu() -> Option<&'static Gpu> {
    drm_intel::discover().into_iter().find_map(|node| Some(node.adapter.ok()?.gpu))
}

/// A driver, and the GPU that it runs on.
#[derive(Clone)]
pub struct Target {
    pub installation: Installation,
    /// An ICD file or library.
    pub driver: OsString,
    /// `None` for this machine's own devices.
    pub simulated_gpu: Option<String>,
    /// What the driver needs in its environment.
    pub variables: Vec<(&'static str, OsString)>,
    /// The simulator's rules that the driver is known to break, as `--ignore-rule` takes them.
    pub ignored_rules: Option<&'static str>,
    /// Programs run under `cruller sim --check`.
    pub checks_kernels: bool,
}

impl Target {
    pub fn new(
        installation: Installation,
        driver: impl Into<OsString>,
        simulated_gpu: Option<String>,
    ) -> Target {
        let driver = driver.into();
        Target {
            installation,
            driver,
            simulated_gpu,
            variables: Vec::new(),
            ignored_rules: None,
            checks_kernels: false,
        }
    }

    /// A command that runs `program` here. `options` are for `cruller sim`, under which the
    /// command also fails if a rule is broken.
    pub fn command(&self, program: impl AsRef<OsStr>, options: &[&OsStr]) -> Command {
        let mut command = Command::new(&program);
        if let Some(gpu) = &self.simulated_gpu {
            command = Command::new(self.installation.command());
            command.args(["sim", "--gpu", gpu]);
            command.args(self.ignored_rules.map(|rules| format!("--ignore-rule={rules}")));
            let runs_kernels = !options.contains(&"--no-exec".as_ref());
            command.args((self.checks_kernels && runs_kernels).then_some("--check"));
            command.args(options).arg("--").arg(program);
        }
        command.envs(self.variables.iter().cloned());
        // A test may itself be running on a simulator, which this one replaces.
        command.env_remove("LD_PRELOAD").env("OCL_ICD_VENDORS", &self.driver);
        // No driver touches the user's caches.
        let caches = checkout().join("target/cache");
        command.env("XDG_CACHE_HOME", caches).env_remove("CRULLER_CACHE_DIR");
        command
    }
}
