//! `cruller sim --debug`, and the DWARF that other debuggers read.

use crate::desk::Desk;
use crate::guest::{guest_options, open, visit};
use std::process::Command;
use utests::stack::llvm_tool;
use utests::succeed;

const SOURCE: &str = "typedef struct { int steps; float2 at; } Walk;
constant short weights[3] = {-5, 6, 7};
int halve(int x) {
  int result = x / 2;
  return result;
}
kernel void k(global int *out, int n) {
  local int tile[2][16];
  int id = get_global_id(0), l = get_local_id(0);
  Walk walk = {0, (float2)(0.1f, id)};
  for (int rest = id; rest > 1; walk.steps++)
    rest = halve(rest);
  tile[l / 16][l % 16] = walk.steps + weights[l % 3];
  barrier(CLK_LOCAL_MEM_FENCE);
  int mirrored = tile[1 - l / 16][15 - l % 16];
  out[id + n] = mirrored;
}
";

fn launch(shift: i32) {
    let device = open();
    let out = device.buffer(&[0i32; 64]).unwrap();
    let kernel = device.build(SOURCE, "").unwrap().kernel("k").unwrap();
    kernel.run(&[&out, &shift], &[64], &[32]).unwrap();
    println!("result {}", out.read().unwrap()[40]);
}

/// Types each command, and expects its answer after those before it.
fn converse(flags: &str, script: &[(&str, &str)]) -> crate::guest::Visit {
    let input = String::from_iter(script.iter().map(|(command, _)| format!("{command}\n")));
    let run = visit(&Desk::with_source(""), flags, "", &input);
    let mut rest = run.stdout.as_str();
    for (command, answer) in script {
        let Some((_, after)) = rest.split_once(answer) else {
            panic!("{flags}: `{command}` should give `{answer}`:\n{}{}", run.stdout, run.stderr);
        };
        rest = after;
    }
    run
}

#[test]
fn a_work_item_is_followed_through_a_divergent_loop_and_a_barrier() {
    if guest_options().is_some() {
        return launch(0);
    }
    let script = [
        ("break 12 item 40", "Breakpoint 1 at program.cl:12, for work-item (40, 0, 0)"),
        (
            "continue",
            "Breakpoint 1, work-item (40, 0, 0) in k at program.cl:12\n12\t    rest = halve",
        ),
        ("print rest", "$1 = 40\n"),
        ("continue", "Breakpoint 1"),
        ("print walk", "$2 = {steps = 1, at = {0.1, 40.0}}\n"),
        ("step", "in halve at program.cl:4"),
        ("backtrace", "#0  halve (x=20) at program.cl:4\n#1  k (out=(int *) 0x"),
        ("next", "in halve at program.cl:5"),
        ("info locals", "result = 10\n"),
        ("up", "#1  k ("),
        ("print rest * 2 + walk.at.y", "$3 = 80.0\n"),
        ("down", "#0  halve"),
        ("delete 1", "Deleted breakpoint 1"),
        ("finish", "in k at program.cl:11"),
        ("", "work-item (40, 0, 0) has ended"),
        ("continue", "result "),
    ];
    let across = [
        ("break 12 item 9", "Breakpoint 1"),
        ("c", "(9, 0, 0) in k at program.cl:12"),
        ("c", "(9, 0, 0) in k at program.cl:12"),
        ("c", "(9, 0, 0) in k at program.cl:12"),
        ("p rest", "$1 = 2\n"),
        // This one has left the loop, and waits for the others.
        ("item 3", "(3, 0, 0) in k at program.cl:11"),
        ("p walk.steps", "$2 = 1\n"),
        ("item", "local id [3, 0, 0] of group [0, 0, 0], lane 3 of thread 0"),
        ("next", "(3, 0, 0) in k at program.cl:13"),
        ("next", "(3, 0, 0) in k at program.cl:14"),
        ("next", "(3, 0, 0) in k at program.cl:15"),
        ("p tile[1][12]@3", "$3 = {10, 11, -1}\n"),
        ("p weights", "$4 = {-5, 6, 7}\n"),
        ("p mirrored", "$5 = "),
        ("next", "program.cl:16"),
        ("p mirrored", "$6 = 10\n"),
        ("p/x mirrored", "$7 = 0xa\n"),
        ("next", "program.cl:17"),
        ("p out[id]", "$8 = 10\n"),
        ("p rest", "error: there is no variable rest here"),
        ("p out[1 / 0]", "error: division by zero"),
        ("p out[0x7fffffffff]", "error: cannot read memory"),
        ("info registers r0", "\nr0 "),
        ("item 33", "(33, 0, 0) is not running"),
        ("step", "(33, 0, 0) in k at program.cl:9"),
        // Work-item 55 takes 5 steps, and its weight is 7.
        ("continue", "result 12\n"),
    ];
    for gpu in ["hsw", "chv", "skl", "icl", "adln"] {
        let flags = format!("--gpu {gpu} --debug");
        assert!(converse(&flags, &script).succeeded && converse(&flags, &across).succeeded);
    }
}

#[test]
fn with_the_checker_it_stops_at_the_bug() {
    if guest_options().is_some() {
        return launch(1);
    }
    let script = [
        ("p id + n", "Stopped at the bug, work-item (63, 0, 0) in k at program.cl:16"),
        ("quit", "$1 = 64\n"),
    ];
    let run = converse("--check --debug", &script);
    assert!(
        !run.succeeded && !run.stdout.contains("result") && run.stderr.contains("writes out[64]")
    );
}

#[test]
fn the_program_runs_on_when_the_input_ends() {
    if guest_options().is_some() {
        return launch(0);
    }
    assert!(
        converse("--debug", &[("break halve", "Breakpoint 1 at halve"), ("", "result 12")])
            .succeeded
    );
}

#[test]
fn gdb_and_dwarfdump_read_a_binary() {
    let desk = Desk::with_source(SOURCE);
    succeed(desk.cruller("compile -t skl -o k.bin k.cl").arg("--options=-g -cl-opt-disable"));
    let tool = |mut command: Command, words: &[&str]| {
        succeed(command.current_dir(&desk.0).args(words).arg("k.bin"))
    };
    let lines = tool(Command::new("gdb"), &["-nx", "-batch", "-ex", "info line k.cl:16"]);
    assert!(lines.contains("Line 16 of \"k.cl\" starts at address"), "{lines}");
    assert!(tool(llvm_tool("llvm-dwarfdump"), &["--verify"]).contains("No errors"));
    let variable = tool(llvm_tool("llvm-dwarfdump"), &["--name=walk"]);
    assert!(variable.contains("DW_AT_location") && variable.contains("\"Walk\""), "{variable}");
}
