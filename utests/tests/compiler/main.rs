//! Kernels that each exercise one part of the code generator, down each of its paths.

// Layer: what the tests share.
mod image;
mod pressure;
mod support;

// Layer: the tests.
mod arguments;
mod arithmetic;
mod atomics;
mod blocks;
mod calls;
mod control;
mod controls;
mod doubles;
mod errata;
mod heavy;
mod images;
mod limits;
mod locks;
mod long_code;
mod memory;
mod non_uniform;
mod printing;
mod quality;
mod speed;
mod sub_groups;
mod transformations;
mod unspecified;

use utests::{device, variants};

#[test]
fn the_workloads_are_right() {
    for workload in workloads::WORKLOADS {
        for options in variants() {
            let outcome = workload.run(&device(), options);
            outcome.unwrap_or_else(|error| panic!("{} {options}: {error}", workload.name));
        }
    }
}
