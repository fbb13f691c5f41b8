//! `cruller sim --timing --summary` and `--profile`.

use crate::desk::Desk;
use crate::guest::{guest_options, kernel_names, open, visit};

const SOURCE: &str = "#define I ((int)get_global_id(0))
kernel void fine(global float *in, global float *out) {
  out[I] = in[I]; // <script>alert('&')</script>
}
kernel void columns(global float *in, global float *out) {
  out[I % 128 * 128 + I / 128] = in[I];
}
kernel void one_bank(global float *in, global float *out) {
  local float rows[64][32];
  for (int k = 0; k < 8; k++)
    rows[get_local_id(0)][k * 2] = in[I] + k;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[I] = rows[0][I % 16 & ~1];
}
kernel void table(global float *in, global float *out) {
  float own[40];
  for (int k = 0; k < 40; k++)
    own[k] = k * in[I];
  out[I] = own[I % 40];
}
kernel void few_lanes(global float *in, global float *out) {
  float x = in[I];
  for (int k = 0; k < (I % 32 ? 1 : 300); k++)
    x = x * x - 0.5f;
  out[I] = x;
}
kernel void literals(global float *in, global float *out) {
  float x = in[I];
  for (int k = 0; k < 40; k++)
    x = x * 0.1 + 0.3;
  out[I] = x;
}
kernel void one_counter(global float *in, global float *out) {
  for (int k = 0; k < 4; k++)
    atomic_add((global int *)out, (int)in[I] + I * k);
}
";
const ITEMS: usize = 128 * 128;

fn run_all() {
    let device = open();
    let program = device.build(SOURCE, "").unwrap();
    let [input, out] = [(); 2].map(|()| device.buffer(&[0.5f32; ITEMS]).unwrap());
    for name in kernel_names(SOURCE, "kernel void ") {
        program.kernel(name).unwrap().run(&[&input, &out], &[ITEMS], &[64]).unwrap();
    }
}

#[test]
fn the_first_finding_is_the_cause_with_its_line() {
    if guest_options().is_some() {
        return run_all();
    }
    for gpu in ["bdw", "skl"] {
        let flags = format!("--gpu {gpu} --timing --summary");
        let summary = visit(&Desk::with_source(""), &flags, "", "").stderr;
        let section = |kernel| summary.split_once(&format!("\n\n{kernel}\n")).expect(&summary).1;
        assert!(
            section("fine").starts_with("  No finding.\n  limited by      memory"),
            "{summary}"
        );
        for (kernel, cause, line) in [
            ("columns", "strided access", 6),
            ("one_bank", "bank conflicts", 11),
            ("table", "private array in memory", 18),
            ("few_lanes", "divergence", 23),
            ("literals", "doubles", 30),
            ("one_counter", "contended atomics", 35),
        ] {
            let first = section(kernel).lines().next().unwrap();
            // A loop's cost lies in its test and in its body.
            let is_at = |line: u32| first.ends_with(&format!("program.cl:{line}"));
            let is_placed = is_at(line) || cause == "divergence" && is_at(line + 1);
            assert!(first.starts_with(&format!("  1. {cause}:")) && is_placed, "{gpu}: {summary}");
        }
    }
}

#[test]
fn profiling_leaves_the_cycles_alone_and_the_page_keeps_text_as_text() {
    if guest_options().is_some() {
        return run_all();
    }
    let desk = Desk::with_source("");
    let cycles = |flags: &str| {
        assert!(visit(&desk, &format!("{flags} --report report.json"), "", "").succeeded);
        let report = utests::stack::Report::read(&desk.0.path().join("report.json")).unwrap();
        Vec::from_iter(report.launches.iter().map(|launch| launch.cycles.unwrap()))
    };
    assert_eq!(cycles("--timing"), cycles("--profile page.html"));
    let page = String::from_utf8(desk.read("page.html")).unwrap();
    assert!(page.contains("&lt;script&gt;alert(") && !page.contains("<script"), "{page}");
    assert!(page.contains(">one_bank</a>") && !page.contains("://"), "{page}");
}
