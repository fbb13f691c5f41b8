//! Kernels that each exercise one part of the code generator, down each of its paths.

mod arguments;
mod arithmetic;
mod atomics;
mod blocks;
mod calls;
mod control;
mod controls;
mod errata;
mod heavy;
mod images;
mod limits;
mod locks;
mod long_code;
mod memory;
mod printing;
mod quality;
mod speed;
mod sub_groups;
mod unspecified;

use gen_binary::Code;
use gen_isa::Instruction;
use utests::{Program, build, device, kernel_source, variants};

/// Builds a file of `kernels/` with each set of options, for `check`.
fn for_each_variant(file: &str, defines: &str, check: impl Fn(&Program, &str)) {
    for variant in variants() {
        let options = format!("{file} {variant} {defines}");
        check(&build(&kernel_source(file), &options[file.len()..]), &options);
    }
}

fn code(program: &Program, kernel: &str) -> Code {
    let binary = gen_binary::Program::from_bytes(&program.binary().unwrap()).unwrap();
    binary.kernels.into_iter().find(|found| found.name == kernel).unwrap().code
}

fn family() -> &'static gen_device::Family {
    let binary = gen_binary::Program::from_bytes(&build("", "").binary().unwrap()).unwrap();
    gen_device::Gpu::by_name(&binary.target).unwrap().family
}

fn instructions(code: &Code) -> Vec<Instruction> {
    let decoded = gen_isa::decode_all(family().encoding, &code.instructions).unwrap();
    decoded.into_iter().map(|decoded| decoded.instruction).collect()
}

fn count(code: &Code, wanted: impl Fn(&Instruction) -> bool) -> usize {
    instructions(code).into_iter().filter(wanted).count()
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
