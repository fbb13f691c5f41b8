//! Intel's OpenCL driver runs the workloads on the simulator.

use crate::rerun::rerun;
use utests::stack::INTEL_ICD;
use utests::{Device, offered_driver};
use workloads::WORKLOADS;

/// One GPU of each kind that Intel's driver supports.
pub const INTEL_GPUS: [&str; 5] = ["bdw", "skl", "bxt", "icl", "tgl"];

fn run_workloads() {
    let device = Device::open().expect("Debian's intel-opencl-icd is needed");
    assert!(device.platform_name().unwrap().starts_with("Intel"));
    for workload in WORKLOADS {
        workload.run(&device, "").unwrap_or_else(|error| panic!("{}: {error}", workload.name));
    }
}

/// The loader reads its variables once, so the test starts itself again on Intel's driver.
#[test]
fn intels_driver_is_right_on_the_simulator() {
    if offered_driver().ends_with("libigdrcl.so") {
        return run_workloads();
    }
    for gpu in INTEL_GPUS {
        let (launches, _) =
            rerun("intel::intels_driver_is_right_on_the_simulator", gpu, INTEL_ICD, &[]);
        assert!(launches >= WORKLOADS.len(), "{gpu}");
    }
}
