//! `cruller sim` around ordinary programs.

use crate::desk::Desk;
use utests::stack::INTEL_ICD;
use utests::succeed;

fn shell(desk: &Desk, options: &str, script: &str) -> std::process::Command {
    let mut command = desk.cruller(&format!("sim {options}-- sh -c"));
    command.arg(script);
    command
}

#[test]
fn the_program_sees_a_render_node_and_keeps_its_status() {
    let desk = Desk::with_source("");
    let look = "stat -c '%F %t:%T' /dev/dri/renderD128; cat /sys/dev/char/226:128/device/device";
    assert_eq!(
        succeed(&mut shell(&desk, "--gpu 0x1916 ", look)),
        "character special file e2:80\n0x1916\n"
    );
    assert_eq!(shell(&desk, "", "exit 7").status().unwrap().code(), Some(7));
    assert_eq!(
        shell(&desk, "", "kill -TERM $PPID; exec sleep 60").status().unwrap().code(),
        Some(143)
    );
}

#[test]
fn a_broken_rule_fails_a_program_that_ignores_it() {
    let desk = Desk::with_source("");
    let demo = format!("'{}' demo; true", utests::installation().command().display());
    let output = shell(&desk, "--watchdog 1 --report report.json ", &demo).output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("rule 50")
    );
    let report: serde_json::Value = serde_json::from_slice(&desk.read("report.json")).unwrap();
    assert_eq!((&report["gpu"], &report["violations"][0]["rule"]), (&"skl".into(), &50.into()));
}

#[test]
fn mistakes_are_explained_before_anything_runs() {
    let desk = Desk::with_source("");
    for (words, cause) in [
        ("sim -- no-such-program", "cannot run no-such-program"),
        ("sim --gpu voodoo -- true", "skl"),
        ("sim --fault open:ESOON -- true", "EACCES"),
        ("sim --ignore-rule 7,99 -- true", "no rule `99`"),
        ("sim --ignore-rule 54 -- true", "past a break of rule 54"),
        ("sim --report no/such/folder -- true", "no/such/folder"),
        ("sim --trace no/such/folder -- true", "no/such/folder"),
    ] {
        assert!(desk.refusal(words).contains(cause), "{words}");
    }
}

/// Khronos's loader reads only a folder of ICD files.
#[test]
fn the_driver_is_offered_in_a_folder_that_is_removed_afterwards() {
    let desk = Desk::with_source("");
    let ours = utests::installation().driver().display().to_string() + "\n";
    let intels = std::fs::read_to_string(INTEL_ICD).unwrap();
    for (named, expected) in [("", &ours), (ours.trim_end(), &ours), (INTEL_ICD, &intels)] {
        let mut look = shell(&desk, "", r#"echo "$OCL_ICD_VENDORS"; cat "$OCL_ICD_VENDORS"/*.icd"#);
        let printed = succeed(look.env("OCL_ICD_VENDORS", named));
        let (folder, libraries) = printed.split_once('\n').unwrap();
        assert_eq!(libraries, expected);
        assert!(!std::path::Path::new(folder).exists());
    }
}

#[test]
fn a_program_that_was_built_for_an_old_glibc_sees_the_node() {
    let desk = Desk::with_source(
        r#"#include <fcntl.h>
        #include <sys/stat.h>
        __asm__(".symver __xstat, __xstat@GLIBC_2.2.5; .symver __fxstat, __fxstat@GLIBC_2.2.5");
        int __xstat(int, const char *, struct stat *), __fxstat(int, int, struct stat *);
        int main(void) {
            const char *node = "/dev/dri/renderD128";
            struct stat named, opened;
            return __xstat(1, node, &named) || __fxstat(1, open(node, O_RDWR), &opened)
                || !S_ISCHR(named.st_mode) || !S_ISCHR(opened.st_mode);
        }"#,
    );
    succeed(&mut shell(&desk, "", "cc -x c -o old *.cl && ./old"));
}
