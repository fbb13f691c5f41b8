//! `cruller sim --check`.

use crate::desk::Desk;
use crate::guest::{guest_options, kernel_names, open, visit};
use cl_client::Local;
use gen_binary::probes::UNSET_PATTERN;
use opencl_sys::{clSVMAlloc, clSetKernelArgSVMPointer};
use serde_json::Value;
use std::collections::BTreeSet;

const SOURCE: &str = include_str!("bugs.cl");
const KINDS: [&str; 6] =
    ["out-of-bounds", "read-only", "misaligned", "race", "uninitialised", "barrier"];
const GPUS: [&str; 6] = ["ivb", "hsw", "chv", "skl", "icl", "tgl"];
const ITEMS: usize = 128;
const GROUP: usize = 32;

fn run_all(options: &str) {
    let device = open();
    let program = device.build(SOURCE, options).unwrap();
    for name in kernel_names(SOURCE, "KERNEL(") {
        let counting = device.read_only_buffer(&Vec::from_iter(0..ITEMS as i32)).unwrap();
        let zeros = device.buffer(&[0i32; ITEMS]).unwrap();
        let fresh = device.unset_buffer::<i32>(ITEMS).unwrap();
        let arguments: [&dyn cl_client::Argument; 5] =
            [&counting, &zeros, &fresh, &Local(4 * GROUP), &(ITEMS as i32)];
        program.kernel(name).unwrap().run(&arguments, &[ITEMS], &[GROUP]).unwrap();
    }
}

fn bugs_in(desk: &Desk) -> Vec<Value> {
    let report: Value = serde_json::from_slice(&desk.read("report.json")).unwrap();
    assert_eq!(report["violations"], Value::Array(Vec::new()));
    report["bugs"].as_array().cloned().unwrap_or_default()
}

/// Whether a bug is the one that a comment on this line asks for.
fn is_described_by(bug: &Value, (line, words): &(u64, Vec<&str>)) -> bool {
    let [kind, variable, index] = words[..] else { panic!("{words:?}") };
    let is_at_line = bug["line"] == *line || kind == "race" && bug["other"]["line"] == *line;
    is_at_line
        && bug["kind"] == kind
        && bug["variable"].as_str().unwrap_or("-") == variable
        && (index == "*" || bug["index"].as_i64() == index.parse().ok())
}

#[test]
fn each_bug_is_found_once_at_its_line() {
    if let Some(options) = guest_options() {
        return run_all(&options);
    }
    let comments = (1..).zip(SOURCE.lines()).filter_map(|(line, text)| {
        let words =
            Vec::from_iter(text.split_once("; // ").or(text.split_once(") // "))?.1.split(' '));
        KINDS.contains(&words[0]).then_some((line, words))
    });
    let expected = Vec::from_iter(comments);
    assert_eq!(BTreeSet::from_iter(expected.iter().map(|it| it.1[0])), KINDS.into());
    let runs = GPUS.map(|gpu| (gpu, "")).into_iter();
    for (gpu, options) in
        runs.chain([("skl", "-cl-opt-disable"), ("skl", "-cruller-simd=8 -cl-std=CL2.0")])
    {
        let desk = Desk::with_source("");
        let flags = format!("--gpu {gpu} --check --report report.json");
        let run = visit(&desk, &flags, &format!("-DBUG=1 {options}"), "");
        assert!(!run.succeeded && run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
        let bugs = bugs_in(&desk);
        for wanted in &expected {
            let found = bugs.iter().filter(|bug| is_described_by(bug, wanted)).count();
            assert_eq!(found, 1, "{wanted:?} on {gpu} {options}:\n{}", run.stderr);
        }
        assert_eq!(bugs.len(), expected.len(), "on {gpu} {options}:\n{}", run.stderr);
        assert_eq!(run.stderr.matches(", in kernel ").count(), bugs.len());
    }
}

#[test]
fn mended_kernels_get_no_report() {
    if let Some(options) = guest_options() {
        return run_all(&options);
    }
    for flags in GPUS.map(|gpu| format!("--gpu {gpu}")).into_iter().chain(["--seed 7".into()]) {
        let run = visit(&Desk::with_source(""), &format!("{flags} --check"), "-DBUG=0", "");
        assert!(run.succeeded && run.stderr.is_empty(), "{flags}:\n{}", run.stderr);
    }
}

#[test]
fn a_report_has_both_sides_of_a_race_and_counts_its_repeats() {
    const RACY: &str = "\u{feff}// größe\r\nvoid put(global int *to, int x) {\r\n  to[2] = x;\r\n}\r\n\
        kernel void k(global int *out) {\r\n  if (get_global_id(0) == 9 && get_global_id(1) == 3)\r\n\
        put(out, 5);\r\n  if (get_global_id(0) == 4 && get_global_id(1) == 2)\r\n\
        out[0] = out[2];\r\n}\r\n";
    if guest_options().is_some() {
        let device = open();
        let kernel = device.build(RACY, "").unwrap().kernel("k").unwrap();
        let out = device.buffer(&[0i32; 4]).unwrap();
        return (0..3).for_each(|_| kernel.run(&[&out], &[12, 4], &[4, 2]).unwrap());
    }
    let desk = Desk::with_source("");
    let run = visit(&desk, "--check --report report.json", "", "");
    let expected = "cruller sim: data race, in kernel k
  program.cl:3: work-item (9, 3, 0) writes out[2]
    | to[2] = x;
    called from program.cl:7
  program.cl:9: work-item (4, 2, 0) reads it, in another work-group
    | out[0] = out[2];
cruller sim: bugs: 1, and repeats of them: 2
";
    assert_eq!(run.stderr, expected);
    assert_eq!(bugs_in(&desk)[0]["count"], 3);
}

#[test]
fn groups_race_across_the_walkers_of_one_launch() {
    const RACY: &str = "kernel void k(global int *out) {
        if (get_global_id(0) % 16 == 0) out[0] = get_global_id(0); }";
    if let Some(options) = guest_options() {
        let device = open();
        let kernel = device.build(RACY, &options).unwrap().kernel("k").unwrap();
        return kernel.run(&[&device.buffer(&[0i32]).unwrap()], &[20], &[16]).unwrap();
    }
    let run = visit(&Desk::with_source(""), "--check", "-cl-std=CL2.0", "");
    assert!(run.stderr.contains("work-item (16, 0, 0) writes out[0]"), "{}", run.stderr);
}

#[test]
fn a_pointer_into_an_allocation_may_reach_all_of_it() {
    const SOURCE: &str = "__attribute__((intel_reqd_sub_group_size(LANES)))
        kernel void k(global int *out) { out[(int)get_global_id(0) - 200] = 1; }";
    if let Some(options) = guest_options() {
        let device = open();
        let kernel = device.build(SOURCE, &options).unwrap().kernel("k").unwrap();
        // SAFETY: the handles are alive, and the pointer stays inside the allocation.
        let status = unsafe {
            let allocation = clSVMAlloc(device.context(), 0, 4 * 256, 0).cast::<i32>();
            clSetKernelArgSVMPointer(kernel.raw(), 0, allocation.add(200).cast())
        };
        assert_eq!(status, 0);
        return kernel.run(&[], &[257], &[]).unwrap();
    }
    for lanes in [8, 16, 32] {
        let run = visit(&Desk::with_source(""), "--check", &format!("-DLANES={lanes}"), "");
        let report = "work-item (256, 0, 0) writes out[56], and out has 56 elements";
        assert!(run.stderr.contains(report), "{}", run.stderr);
        assert!(run.stderr.contains("bugs: 1, and repeats of them: 0"), "{}", run.stderr);
    }
}

#[test]
fn a_program_that_takes_all_memory_does_not_have_it_all_touched() {
    if guest_options().is_some() {
        let device = open();
        let new_buffer = |length| device.unset_buffer::<u32>(length).unwrap();
        let is_marked = || new_buffer(1).read().unwrap() == [UNSET_PATTERN];
        let gibibyte = new_buffer(1 << 28);
        assert!(!is_marked());
        drop(gibibyte);
        return assert!(is_marked());
    }
    let run = visit(&Desk::with_source(""), "--check --memory=4096", "", "");
    assert!(run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_binary_that_the_program_has_kept_is_checked_too() {
    if guest_options().is_some() {
        let device = open();
        let program = device.build_binary(&std::fs::read("k.bin").unwrap()).unwrap();
        let out = device.buffer(&[0i32; 4]).unwrap();
        return program.kernel("k").unwrap().run(&[&out], &[5], &[]).unwrap();
    }
    let desk =
        Desk::with_source("kernel void k(global int *out) {\n  out[get_global_id(0)] = 1;\n}");
    utests::succeed(&mut desk.cruller("compile -t skl -o k.bin k.cl"));
    let run = visit(&desk, "--check", "", "");
    assert!(
        run.stderr.contains("k.cl:2: work-item (4, 0, 0) writes byte 16 of out"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_run_in_which_nothing_could_be_checked_says_so() {
    let desk = Desk::with_source("");
    let output = desk.cruller("sim --check -- true").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("none was looked at"));
    assert!(desk.refusal("sim --check --timing -- true").contains("--timing"));
}
