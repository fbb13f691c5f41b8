//! Builds the driver stack, and starts programs on it.

use anyhow::{Context, Result, ensure};
use cl_client::Installation;
use gen_device::Gpu;
use serde::Deserialize;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// The ICD file of Debian's intel-opencl-icd.
pub const INTEL_ICD: &str = "/etc/OpenCL/vendors/intel.icd";

/// The GPU that is simulated unless another is asked for.
pub const DEFAULT_GPU: &str = "skl";

/// The variables that steer the tests.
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

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("utests is inside the workspace")
}

/// The folder of the cargo profile that the running program was built in, such as `target/debug`.
pub fn profile_folder() -> Result<PathBuf> {
    let mut folder = Installation::current()?.command();
    folder.pop();
    Ok(folder)
}

/// Brings the command, driver, compiler and simulator in a profile's folder up to date.
/// `cargo test` alone would not, since no test links them.
pub fn build(folder: &Path) -> Result<Installation> {
    let (target, profile) = folder.parent().zip(folder.file_name()).context("no target folder")?;
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .current_dir(checkout())
        .args(["build", "--quiet", "--target-dir"])
        .arg(target)
        .arg("--profile")
        .arg(if profile == "debug" { OsStr::new("dev") } else { profile })
        .args(["--workspace", "--exclude", "utests", "--exclude", "xtask"])
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "the driver stack did not build");
    Ok(Installation::at(folder))
}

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
}

impl Target {
    pub fn new(
        installation: Installation,
        driver: impl Into<OsString>,
        simulated_gpu: Option<String>,
    ) -> Target {
        let driver = driver.into();
        Target { installation, driver, simulated_gpu, variables: Vec::new(), ignored_rules: None }
    }

    /// A command that runs `program` here. `options` are for `cruller sim`, under which the
    /// command also fails if a rule is broken.
    pub fn command(&self, program: impl AsRef<OsStr>, options: &[&OsStr]) -> Command {
        let mut command = Command::new(&program);
        if let Some(gpu) = &self.simulated_gpu {
            command = Command::new(self.installation.command());
            command.args(["sim", "--gpu", gpu]);
            command.args(self.ignored_rules.map(|rules| format!("--ignore-rule={rules}")));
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

/// The standard output of a program that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let (printed, errors) = (text(&output.stdout), text(&output.stderr));
    ensure!(output.status.success(), "{name} ended with {}:\n{printed}{errors}", output.status);
    Ok(printed)
}

/// One of LLVM's programs, of the release that the compiler is built with.
pub fn llvm_tool(name: &str) -> Command {
    static RELEASE: LazyLock<String> = LazyLock::new(|| {
        output(&mut Command::new(checkout().join("scripts/llvm.sh"))).expect("the build ran it too")
    });
    Command::new(format!("{name}-{}", RELEASE.trim()))
}
