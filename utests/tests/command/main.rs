//! The `cruller` command, as a user types it.

mod compile;
mod controls;
mod install;
mod logging;
mod sim;

use std::fs;
use std::process::Command;
use tempfile::TempDir;
use utests::*;

/// A folder to work in, with `k.cl` in it.
struct Desk(TempDir);

impl Desk {
    fn with_source(source: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("k.cl", source);
        desk
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn cruller(&self, words: &str) -> Command {
        let mut command = Command::new(installation().command());
        command.current_dir(&self.0).args(words.split(' '));
        command
    }

    /// What a command that must fail prints.
    fn refusal(&self, words: &str) -> String {
        let output = self.cruller(words).output().unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{words}: {output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}

const ANSWER: &str = "kernel void answer(global int *out) { *out = ANSWER; }\n";

fn answer(binary: &[u8]) -> i32 {
    let out = buffer(&[0i32]);
    run(&device().build_binary(binary).unwrap(), "answer", &[&out], &[1], &[]);
    read(&out)[0]
}

#[test]
fn a_compiled_binary_loads_and_runs() {
    let desk = Desk::with_source(ANSWER);
    succeed(&mut desk.cruller("compile -t skl -o k.bin --options -DANSWER=42 k.cl"));
    assert_eq!(answer(&desk.read("k.bin")), 42);
}

#[test]
fn sources_build_as_people_save_them() {
    let desk = Desk::with_source("");
    desk.write("mes données/clé.h", "\u{feff}#define ANSWER \\\r\n 7 // réponse\r\n");
    desk.write("mes données/noyau é.cl", &format!("\u{feff}#include \"clé.h\"\r\n{ANSWER}"));
    succeed(desk.cruller("compile -t 0x1912 -o k.bin").arg("mes données/noyau é.cl"));
    assert_eq!(answer(&desk.read("k.bin")), 7);
}

#[test]
fn a_failed_compilation_names_its_cause_and_loses_nothing() {
    let desk = Desk::with_source(ANSWER);
    desk.write("k.bin", "earlier");
    for (words, cause) in [
        ("compile -t skl -o k.bin k.cl", "k.cl:1:46: error: use of undeclared identifier 'ANSWER'"),
        ("compile -t skl -o k.bin --options=-frobnicate k.cl", "-frobnicate"),
        ("compile -t skl -o k.bin absent.cl", "cannot read absent.cl"),
        ("compile -t voodoo -o k.bin k.cl", "kbl, skl, or the PCI id"),
        ("compile -t skl -o ./k.cl --options=-DANSWER=1 k.cl", "would overwrite"),
        ("compile -t skl -o no/k.bin --options=-DANSWER=1 k.cl", "cannot write no/k.bin"),
        ("disasm k.cl", "not a Cruller program binary"),
    ] {
        let message = desk.refusal(words);
        assert!(message.contains(cause), "{words}: {message}");
    }
    assert_eq!((desk.read("k.bin"), desk.read("k.cl")), (b"earlier".into(), ANSWER.into()));
}

#[test]
fn each_stage_can_be_shown() {
    let desk = Desk::with_source(&kernel_source("saxpy.cl"));
    let emit =
        |kind| succeed(&mut desk.cruller(&format!("compile -t skl -o - --emit {kind} k.cl")));
    assert!(emit("llvm-ir").contains("@saxpy("));
    assert!(emit("llvm-bc").starts_with("BC"));
    assert!(emit("gen-ir").contains("saxpy"));

    succeed(&mut desk.cruller("compile -t skl -o k.bin k.cl"));
    let disassembly = succeed(&mut desk.cruller("disasm k.bin"));
    assert!(disassembly.starts_with("// kernel saxpy for skl: SIMD"), "{disassembly}");
    for assembly in [emit("asm"), disassembly] {
        assert!(assembly.contains("mad") && assembly.contains("EOT"), "{assembly}");
        desk.write("k.asm", &assembly);
        succeed(
            Command::new("iga64").current_dir(&desk.0).args(["-a", "-p=9", "k.asm", "-o", "k.krn"]),
        );
    }
}

#[test]
fn the_demo_finds_or_simulates_a_gpu_by_itself() {
    let desk = Desk::with_source("");
    let printed =
        succeed(desk.cruller("demo").env_remove("LD_PRELOAD").env_remove("OCL_ICD_VENDORS"));
    assert_eq!(printed.contains("is simulated"), !printed.contains("on a real"), "{printed}");
    assert_eq!(printed.matches("  right  ").count(), workloads::WORKLOADS.len(), "{printed}");
    assert!(desk.read("mandelbrot.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_doctor_says_why_there_is_no_device() {
    let desk = Desk::with_source("");
    for (flags, reason) in [
        ("--fault open:EACCES", "Join its group, then log in again: sudo usermod -aG"),
        ("--fault open:EACCES", "/dev/dri/renderD128 cannot be used"),
        ("--fault absent", "there is no render node in /dev/dri"),
        ("--fault foreign", "belongs to the amdgpu driver"),
        ("--fault unknown", "PCI id 0x9a49, is not one that this driver knows"),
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
