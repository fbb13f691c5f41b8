//! What the compiler reports when `CRULLER_LOG` is set.

use crate::desk::Desk;
use std::env;
use std::process::Command;
use utests::*;

const SOURCE: &str = "kernel void k(global int *out) { *out = 1; }";

/// What a command that must succeed writes to standard error.
fn reported(command: &mut Command, level: Option<&str>) -> String {
    command.env_remove("CRULLER_LOG").envs(level.map(|level| ("CRULLER_LOG", level)));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn assert_names_the_phases(report: &str) {
    for phase in ["clang", "LLVM's passes", "importing k", "generating k", "the whole job"] {
        assert!(report.contains(&format!(": {phase} took ")), "{phase}: {report}");
    }
}

#[test]
fn the_command_shows_the_phases_only_when_asked() {
    let desk = Desk::with_source(SOURCE);
    let compile = |level| reported(&mut desk.cruller("compile -t skl -o k.bin k.cl"), level);
    assert_eq!(compile(None), "");
    assert_eq!(compile(Some("warn")), "");
    let brief = compile(Some("info"));
    assert_names_the_phases(&brief);
    assert!(!brief.contains("gbe_codegen"), "{brief}");
    assert!(compile(Some("debug")).contains("gbe_codegen"));
}

#[test]
fn a_build_has_an_empty_log() {
    assert_eq!(build(SOURCE, "").log().unwrap(), "");
}

#[test]
fn the_driver_shows_the_phases_outside_the_build_log() {
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", "logging::a_build_has_an_empty_log"]).env("CRULLER_CACHE", "0");
    assert_names_the_phases(&reported(&mut test, Some("info")));
}
