//! `cruller doctor`.

use crate::desk::Desk;
use utests::stack::INTEL_ICD;
use utests::{installation, succeed};

#[test]
fn the_doctor_says_why_there_is_no_device() {
    let desk = Desk::with_source("");
    for (flags, reason) in [
        ("--fault open:EACCES", "Join its group, then log in again: sudo usermod -aG"),
        ("--fault open:EACCES", "/dev/dri/renderD128 cannot be used"),
        ("--fault absent", "there is no render node in /dev/dri"),
        ("--fault foreign", "belongs to the amdgpu driver"),
        ("--gpu adln --fault xe", "Remove xe.force_probe"),
        ("--fault unknown", "PCI id 0x9840, is not one that this driver knows"),
        ("--linux 4.4", "Upgrade Linux"),
    ] {
        let mut doctor = desk.cruller(&format!("sim {flags} --"));
        let output = doctor.arg(installation().command()).arg("doctor").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(!output.status.success() && printed.contains(reason), "{flags}: {printed}");
    }
}

#[test]
fn the_doctor_notices_a_hidden_driver() {
    let desk = Desk::with_source("");
    desk.write("vendors/cruller.icd", &format!("{}\n", installation().driver().display()));
    let healthy = succeed(desk.cruller("doctor").env("OCL_ICD_VENDORS", "vendors"));
    assert!(
        healthy.contains("vendors/cruller.icd") && healthy.contains("right answers"),
        "{healthy}"
    );

    let report = String::from_utf8(desk.read("cruller-report.txt")).unwrap();
    assert!(report.contains("\nLinux ") && report.contains("ok       atomics are"), "{report}");

    let mut unregistered = desk.cruller("sim --fault absent -- env -u OCL_ICD_VENDORS");
    unregistered.arg(installation().command()).arg("doctor").env("OPENCL_VENDOR_PATH", ".");
    let printed = String::from_utf8(unregistered.output().unwrap().stdout).unwrap();
    assert!(printed.contains("no ICD file in . names this driver"), "{printed}");

    let output = desk.cruller("doctor").env("OCL_ICD_VENDORS", ".").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(!output.status.success() && printed.contains("OCL_ICD_VENDORS=. hides"), "{printed}");
}

#[test]
fn the_doctor_names_another_driver_of_the_same_gpu() {
    let desk = Desk::with_source("");
    desk.write("both/cruller.icd", &format!("{}\n", installation().driver().display()));
    desk.write("both/intel.icd", &std::fs::read_to_string(INTEL_ICD).unwrap());
    let mut doctor = desk.cruller("sim --gpu adln -- env OCL_ICD_VENDORS=both");
    let printed = succeed(doctor.arg(installation().command()).arg("doctor"));
    let line = printed.lines().find(|line| line.contains("each offer an Intel GPU"));
    assert!(line.is_some_and(|it| it.contains("Cruller") && it.contains("Intel(R)")), "{printed}");
    assert!(printed.contains("To give a program Cruller alone, set OCL_ICD_VENDORS="), "{printed}");
}
