//! Kernels that each exercise one part of the code generator, down each of its paths.

mod arguments;
mod arithmetic;
mod atomics;
mod control;
mod images;
mod memory;
mod quality;
mod sub_groups;

use utests::{Program, build, device, kernel_source, variants};

/// Builds a file of `kernels/` with each set of options, for `check`.
fn for_each_variant(file: &str, defines: &str, check: impl Fn(&Program, &str)) {
    for variant in variants() {
        let options = format!("{file} {variant} {defines}");
        check(&build(&kernel_source(file), &options[file.len()..]), &options);
    }
}

fn words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(7);
    (0..count).map(|_| rng.u32(..)).collect()
}

#[test]
fn the_workloads_are_right() {
    for workload in workloads::WORKLOADS {
        for options in variants() {
            let outcome = workload.run(&device(), options);
            outcome.unwrap_or_else(|error| panic!("{} {options}: {error}", workload.name));
        }
    }
}
