//! Random kernels against the host. `cargo xtask validate random` runs many more.

use utests::random::{Case, DEFAULT_SIZE, Failure, Host, RandomKernel, reduce};
use utests::{device, variants};

fn host() -> Host {
    Host::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/references").as_ref()).unwrap()
}

/// Each kernel is built with one of these too.
const SWITCHES: [&str; 3] = ["-cl-opt-disable", "-g", "-cl-opt-disable -g"];

/// The first seed whose kernel has this text.
fn seed_with(text: &str, size: u32) -> u64 {
    (0..).find(|&seed| RandomKernel::new(seed, size).source().contains(text)).unwrap()
}

fn agree_with_the_host(seeds: impl IntoIterator<Item = u64>, size: u32) {
    for seed in seeds {
        let case = Case::new(RandomKernel::new(seed, size).source()).unwrap();
        let expected = host().run(&case).unwrap();
        for options in variants().iter().chain([&SWITCHES[seed as usize % SWITCHES.len()]]) {
            if let Err(failure) = case.check(&device(), options, &expected) {
                panic!(
                    "{failure}\nrerun: cargo xtask random {seed} --size {size} --options='{options}'"
                );
            }
        }
    }
}

#[test]
fn small_kernels_agree_with_the_host() {
    agree_with_the_host(2000..2024, 12);
}

#[test]
fn large_kernels_agree_with_the_host() {
    agree_with_the_host(3000..3012, DEFAULT_SIZE);
}

#[test]
fn small_kernels_with_rare_features_agree_with_the_host() {
    let marks = ["OPEN(divisor", "PAIR((", "%a", "global const Mixed *extra"];
    agree_with_the_host(marks.map(|text| seed_with(text, 8)), 8);
}

#[test]
fn a_long_block_agrees_with_the_host() {
    agree_with_the_host([seed_with("TIMES_256", 2)], 2);
}

#[test]
fn a_missing_line_is_noticed() {
    let case = Case::new(RandomKernel::new(seed_with("printf", 4), 4).source()).unwrap();
    let mut expected = host().run(&case).unwrap();
    expected.printed += "0:\n";
    let failure = case.check(&device(), "", &expected).unwrap_err();
    assert!(matches!(failure, Failure::Printed(_)), "{failure}");
}

#[test]
fn one_wrong_bit_is_noticed() {
    let case = Case::new(RandomKernel::new(1, 1).source()).unwrap();
    let mut expected = host().run(&case).unwrap();
    *expected.words.last_mut().unwrap() ^= 1;
    let failure = case.check(&device(), "", &expected).unwrap_err();
    assert!(matches!(failure, Failure::Wrong { buffer: "counters", .. }), "{failure}");
}

#[test]
fn the_host_refuses_undefined_kernels() {
    let source = RandomKernel::new(1, 1).source();
    for statement in [
        "if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) barrier(0);",
        "out[0] = (int_argument & 0 | 0x7fffffff) + 1;",
    ] {
        let broken =
            source.replace("struct_argument)\n{", &format!("struct_argument)\n{{{statement}"));
        assert!(host().run(&Case::new(broken).unwrap()).is_err(), "{statement}");
    }
}

#[test]
fn reduction_keeps_only_what_fails() {
    let fails = |source: &str| source.contains("switch");
    let kernel =
        (0..).map(|seed| RandomKernel::new(seed, 20)).find(|k| fails(&k.source())).unwrap();
    let reduced = reduce(kernel, fails).source();
    assert!(fails(&reduced) && reduced.lines().count() < 25, "{reduced}");
}
