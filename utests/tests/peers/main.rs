//! Intel's own driver and tools, which keep the simulator and the instruction set honest.

mod instructions;
mod mesa;

use std::env;
use utests::stack::{DEFAULT_GPU, INTEL_ICD, Report, Target};
use utests::{Device, installation};
use workloads::WORKLOADS;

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
    let simulated_gpu = Some(DEFAULT_GPU.into());
    let target = Target { installation: installation(), driver: INTEL_ICD.into(), simulated_gpu };
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut again =
        target.command(env::current_exe().unwrap(), &["--report".as_ref(), report.path().as_ref()]);
    utests::succeed(again.args(["--exact", "intels_driver_is_right_on_the_simulator"]));
    assert!(Report::read(report.path()).unwrap().launches.len() >= WORKLOADS.len());
}
