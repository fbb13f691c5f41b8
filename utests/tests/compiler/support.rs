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

/// Those that the device under test offers.
pub fn sub_group_sizes() -> impl Iterator<Item = usize> {
    gen_binary::features::sub_group_sizes(family()).iter().map(|&size| size as usize)
}

/// Sizes of sub-group, each with options that choose the masks and may force spills.
pub fn sub_group_builds() -> Vec<(usize, &'static str)> {
    const SPILLS: &str = "-cruller-registers=32";
    const SOFTWARE: &str = "-cruller-registers=32 -cruller-software-masks";
    let builds = [(8, ""), (16, ""), (16, SOFTWARE), (32, SOFTWARE), (32, SPILLS), (32, "")];
    let widest = sub_group_sizes().max().unwrap();
    builds.into_iter().filter(|build| build.0 <= widest).collect()
}

/// Puts each work-item's results into its column.
pub fn rows<Item: AsRef<[i64]>>(items: impl Iterator<Item = Item>) -> Vec<i64> {
    let items: Vec<Item> = items.collect();
    let row = |row: usize| items.iter().map(move |item| item.as_ref()[row]);
    (0..items[0].as_ref().len()).flat_map(row).collect()
}
