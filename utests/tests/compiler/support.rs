//! Builds kernels, and looks into their code.

use gen_binary::Code;
use gen_isa::Instruction;
use utests::{Program, build, kernel_source, variants};

/// Builds a file of `kernels/` with each set of options, for `check`.
pub fn for_each_variant(file: &str, defines: &str, check: impl Fn(&Program, &str)) {
    for variant in variants() {
        let options = format!("{variant} {defines}");
        check(&build(&kernel_source(file), &options), &format!("{file} {options}"));
    }
}

pub fn code(program: &Program, kernel: &str) -> Code {
    let binary = gen_binary::Program::from_bytes(&program.binary().unwrap()).unwrap();
    binary.kernels.into_iter().find(|found| found.name == kernel).unwrap().code
}

/// That of the device under test.
pub fn family() -> &'static gen_device::Family {
    let binary = gen_binary::Program::from_bytes(&build("", "").binary().unwrap()).unwrap();
    gen_device::Gpu::by_name(&binary.target).unwrap().family
}

pub fn instructions(code: &Code) -> Vec<Instruction> {
    let decoded = gen_isa::decode_all(family().encoding, &code.instructions).unwrap();
    decoded.into_iter().map(|decoded| decoded.instruction).collect()
}

pub fn count(code: &Code, wanted: impl Fn(&Instruction) -> bool) -> usize {
    instructions(code).into_iter().filter(wanted).count()
}

/// Random, and the same each time.
pub fn words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(7);
    (0..count).map(|_| rng.u32(..)).collect()
}
