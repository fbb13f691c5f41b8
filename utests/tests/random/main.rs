//! Random kernels against the host. `cargo xtask validate random` runs many more.

use std::ops::Range;
use utests::random::{Case, DEFAULT_SIZE, Failure, Host, RandomKernel, reduce};
use utests::{device, variants};

fn host() -> Host {
    Host::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/references").as_ref()).unwrap()
}

fn agree_with_the_host(seeds: Range<u64>, size: u32) {
    for seed in seeds {
        let case = Case::new(RandomKernel::new(seed, size).source()).unwrap();
        let expected = host().run(&case).unwrap();
        for options in variants() {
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
fn one_wrong_bit_is_noticed() {
    let case = Case::new(RandomKernel::new(1, 1).source()).unwrap();
    let mut expected = host().run(&case).unwrap();
    *expected.last_mut().unwrap() ^= 1;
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
