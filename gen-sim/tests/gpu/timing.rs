//! The timing model responds to each thing that it claims to model. These are modelled cycles, so
//! they do not depend on the host.

use crate::bench::*;

fn timed(bench: Bench) -> Bench {
    bench.with(|bench| bench.settings.timing = true)
}

fn cycles(bench: Bench) -> f64 {
    let report = timed(bench).run().report;
    assert_eq!(report.violations, []);
    report.launches[0].cycles.unwrap() as f64
}

fn repeated(set_up: &str, body: &str, times: u32) -> Bench {
    repeated_on("skl", set_up, body, times)
}

fn repeated_on(gpu: &str, set_up: &str, body: &str, times: u32) -> Bench {
    let code = format!(
        "{set_up}\n (W) mov (1|M0) r90.0<1>:d {times}:d\n AGAIN:\n {body}
        (W) add (1|M0) (gt)f0.0 r90.0<1>:d r90.0<0;1,0>:d -1:w\n (W&f0.0) jmpi AGAIN"
    );
    Bench::on(gpu, &code).with(|bench| bench.code.extend([0; 128]))
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 0.15, "{actual} is not near {expected}");
}

/// The lanes that each EU completes in a cycle when all its threads repeat an instruction.
fn rate(instruction: &str, lanes: f64) -> f64 {
    let two_chains = format!("{instruction}\n{}\n", instruction.replace("r10", "r12"));
    let bench = repeated("", &two_chains.repeat(32), 20).threads(24, 7);
    7.0 * 64.0 * 20.0 * lanes / cycles(bench)
}

#[test]
fn a_full_gpu_reaches_the_documented_rates() {
    assert_near(rate("mad (16|M0) r10.0<1>:f r10.0<2;1>:f r20.0<2;1>:f r23.0<1>:f", 16.0), 8.0);
    assert_near(
        rate("mad (16|M0) r10.0<1>:hf r10.0<2;1>:hf r20.0<2;1>:hf r23.0<1>:hf", 16.0),
        16.0,
    );
    assert_near(rate("mad (8|M0) r10.0<1>:df r10.0<2;1>:df r20.0<2;1>:df r23.0<1>:df", 8.0), 2.0);
    assert_near(rate("mul (16|M0) r10.0<1>:d r10.0<8;8,1>:d r20.0<8;8,1>:d", 16.0), 4.0);
    assert_near(rate("add (8|M0) r10.0<1>:q r10.0<4;4,1>:q r20.0<4;4,1>:q", 8.0), 2.0);
    assert_near(rate("mul (16|M0) r10.0<1>:hf r10.0<16;16,1>:hf r20.0<0;1,0>:hf", 16.0), 8.0);
    assert_near(rate("math.exp (16|M0) r10.0<1>:f r1.0<8;8,1>:f", 16.0), 2.0);
}

#[test]
fn time_follows_the_number_of_eus() {
    // Two chains in groups of four threads keep every EU busy.
    let add = |register| format!("add (16|M0) r{register}.0<1>:f r{register}.0<8;8,1>:f 1.0:f\n");
    let adds = (add(10) + &add(12)).repeat(32);
    let on = |gpu| cycles(repeated_on(gpu, "", &adds, 4).threads(576, 4));
    let skylake = on("skl");
    for (gpu, eus) in [("byt", 4.0), ("hsw", 20.0), ("bxt", 18.0), ("0x1926", 48.0), ("icl", 64.0)]
    {
        assert_near(on(gpu) / skylake, 24.0 / eus);
    }
}

#[test]
fn sources_in_one_bank_cost_a_third_of_the_rate() {
    assert_near(
        rate("mad (16|M0) r10.0<1>:f r10.0<2;1>:f r20.0<2;1>:f r22.0<1>:f", 16.0),
        8.0 * 2.0 / 3.0,
    );
}

#[test]
fn a_lone_thread_waits_for_its_dependencies() {
    let adds = |registers: u32| {
        let add =
            |index| format!("add (8|M0) r{0}.0<1>:d r{0}.0<8;8,1>:d 1:w\n", 10 + index % registers);
        cycles(repeated("", &String::from_iter((0..128).map(add)), 100))
    };
    assert_near(adds(1) / adds(8), 3.6);
}

#[test]
fn strides_cost_banks_and_lines() {
    let strided = |shift: u32, surface: &str| {
        let read = |to| format!("send (16|M0) r{to}:w r4 0xC 0x04205E{surface}\n");
        let offsets = format!(
            "and (16|M0) r4.0<1>:d r1.0<8;8,1>:d 63:w
                shl (16|M0) r4.0<1>:d r4.0<8;8,1>:d {shift}:w"
        );
        cycles(
            repeated(&offsets, &String::from_iter([10, 12, 14, 16, 18, 20].map(read)), 100)
                .threads(24, 7),
        )
    };
    for surface in ["FE", "00"] {
        assert_near(strided(4, surface) / strided(2, surface), 4.0);
    }
}

#[test]
fn the_l3_gives_its_measured_bandwidth() {
    let offsets = "and (16|M0) r4.0<1>:d r1.0<8;8,1>:d 60:w";
    let read = |to| format!("send (16|M0) r{to}:w r4 0xC 0x04205E00\n");
    let reads = String::from_iter([10, 12, 14, 16, 18, 20].map(read));
    let bytes = 24.0 * 7.0 * 6.0 * 100.0 * 64.0;
    assert_near(bytes / cycles(repeated(offsets, &reads, 100).threads(24, 7)) * 1.1, 156.0);
}

#[test]
fn a_send_without_lanes_is_free_only_from_gen11_on() {
    let on = |gpu| {
        let no_lanes = "(W) mov (1|M0) f1.0<1>:uw 0x0:uw\n mov (16|M0) r4.0<1>:d 0:w";
        let read = "(f1.0) send (16|M0) r10:w r4 0xC 0x04205E00\n";
        cycles(repeated_on(gpu, no_lanes, &read.repeat(8), 100))
    };
    assert!(on("skl") > 5.0 * on("icl"));
}

#[test]
fn streaming_runs_at_the_memorys_bandwidth() {
    const GROUPS: u32 = 4096;
    let code =
        "(W) shl (1|M0) r4.0<1>:d r0.1<0;1,0>:d 10:w\n shl (16|M0) r6.0<1>:d r1.0<8;8,1>:d 1:w
        add (16|M0) r6.0<1>:d r6.0<8;8,1>:d r4.0<0;1,0>:d
        send (16|M0) r10:w r6 0xC 0x04405C00";
    let bench = Bench::new(code)
        .threads(GROUPS, 8)
        .with(|bench| bench.data = vec![0; 256 * GROUPS as usize]);
    assert_near(f64::from(1024 * GROUPS) / cycles(bench) * 1.15, 30.0);
}

#[test]
fn a_loop_that_overflows_the_instruction_cache_is_slower() {
    let each = |length: usize| cycles(repeated("", &"nop\n".repeat(length), 30)) / length as f64;
    assert!(each(6144) > 2.0 * each(2560));
}

#[test]
fn timestamps_follow_the_model_and_repeat() {
    let stamp = |at: u32| [0x7a00_0004, STALL | 3 << 14, DATA + at, 0, 0, 0];
    let measure = || {
        let bench = timed(repeated("", "nop", 5000)).with(|bench| {
            bench.batch = Some(
                [&bench.set_up()[..], &stamp(0), &bench.launch(), &pipe_control(STALL), &stamp(8)]
                    .concat(),
            );
        });
        let finished = bench.run();
        (
            u64::from(finished.data[2] - finished.data[0]),
            finished.report.launches[0].cycles.unwrap(),
        )
    };
    let (ticks, cycles) = measure();
    assert!(ticks.abs_diff(cycles * 12 / 1150) <= 1, "{ticks} ticks for {cycles} cycles");
    assert_eq!(measure(), (ticks, cycles));
}
