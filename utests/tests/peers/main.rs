//! Intel's own driver and tools, which keep the simulator and the instruction set honest.

mod instructions;
mod mesa;
mod mesa_listing;

use std::env;
use utests::stack::{INTEL_ICD, Report, Target};
use utests::{Device, installation};
use workloads::WORKLOADS;

/// One GPU of each kind that Intel's driver supports.
const INTEL_GPUS: [&str; 4] = ["bdw", "skl", "bxt", "icl"];

/// The loader reads its variables once, so the test starts itself again on Intel's driver.
#[test]
fn intels_driver_is_right_on_the_simulator() {
    if env::var_os("OCL_ICD_VENDORS") == Some(INTEL_ICD.into()) {
        let device = Device::open().expect("Debian's intel-opencl-icd is needed");
        assert!(device.platform_name().unwrap().starts_with("Intel"));
        for workload in WORKLOADS {
            workload.run(&device, "").unwrap_or_else(|error| panic!("{}: {error}", workload.name));
        }
        return;
    }
    for gpu in INTEL_GPUS {
        let (launches, _) = rerun("intels_driver_is_right_on_the_simulator", gpu, INTEL_ICD, &[]);
        assert!(launches >= WORKLOADS.len(), "{gpu}");
    }
}

/// Runs a test again on a simulated GPU. Gives the number of its launches, and its standard error.
fn rerun(test: &str, gpu: &str, driver: &str, variables: &[(&str, &str)]) -> (usize, String) {
    let simulated_gpu = Some(gpu.into());
    let target = Target::new(installation(), driver, simulated_gpu);
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut again =
        target.command(env::current_exe().unwrap(), &["--report".as_ref(), report.path().as_ref()]);
    let output = again.args(["--exact", test]).envs(variables.iter().copied()).output().unwrap();
    let [printed, errors] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "on {gpu}:\n{printed}{errors}");
    (Report::read(report.path()).unwrap().launches.len(), errors)
}
