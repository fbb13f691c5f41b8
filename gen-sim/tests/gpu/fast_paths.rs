//! The paths that run all lanes at once, against the one that runs a lane at a time.

use fastrand::Rng;
use gen_isa::{
    Arf, Condition, Flag, Instruction, MathFunction, Opcode, Operand, Options, Place, Type,
};

use crate::bench::*;
use crate::node::settings;

const INTEGERS: [Type; 8] =
    [Type::Ub, Type::B, Type::Uw, Type::W, Type::Ud, Type::D, Type::Uq, Type::Q];
const FLOATS: [Type; 3] = [Type::Hf, Type::F, Type::Df];
/// The dwords of r20 to r25, which sources read.
const INPUT_DWORDS: usize = 48;
/// Those of r10 and r11, then the flags and the accumulator.
const OUTPUT_DWORDS: usize = 32;

const EDGES: [u32; 20] = [
    0,
    1,
    31,
    33,
    0x7fff,
    0x8000,
    0x3c00_7bff,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xffff_ffff,
    0x3f80_0000,
    0x7f80_0000,
    0x7ff0_0000,
    0x3ff0_0000,
    0x43e0_0000,
    0xc049_0fdb,
    0x0080_0000,
    0x0010_0000,
    0x4f00_0000,
];

fn dword(random: &mut Rng) -> u32 {
    match random.u8(..4) {
        0 => random.u32(..),
        1 => random.u32(0x3c00_0000..0x4400_0000),
        _ => random.choice(EDGES).unwrap(),
    }
}

fn any_instruction(random: &mut Rng) -> Instruction {
    use Opcode::*;
    let common = [Mov, Mov, Add, Mul, Mad, Sel, Cmp, Shl, Shr, Asr, Math];
    let opcodes = if random.bool() { &common } else { Opcode::ALL };
    let opcode = *random.choice(opcodes).unwrap();
    let lanes = random.choice([1, 4, 8, 8, 16]).unwrap();
    let (first, pool) = match random.bool() {
        true => (random.choice(FLOATS).unwrap(), &FLOATS[..]),
        false => (random.choice(INTEGERS).unwrap(), &INTEGERS[..]),
    };
    let operand = |random: &mut Rng, register: usize, types: &[Type]| {
        let ty = if random.bool() { first } else { *random.choice(types).unwrap() };
        let stride = random.choice([0, 1, 1, 1, 2, 4]).unwrap();
        let operand = match random.u8(..12) {
            0 => Operand::arf(Arf::Acc0, 0, ty),
            1 if register > 10 => return Operand::immediate(dword(random).into(), ty),
            _ => Operand::grf(register, 0, ty),
        };
        let [negate, abs] = [(); 2].map(|()| register > 10 && random.u8(..6) == 0);
        Operand { negate, abs, ..operand.strided(stride) }
    };
    let dst = operand(random, 10, &[&INTEGERS[..], &FLOATS].concat());
    let sources = [20, 22, 24].map(|register| operand(random, register, pool));
    let function = (opcode == Math).then(|| *random.choice(MathFunction::ALL).unwrap());
    let count = Instruction { function, ..Instruction::bare(opcode, 1) }.source_count();
    let mut instruction =
        Instruction { function, ..Instruction::new(opcode, lanes, dst, &sources[..count]) };
    instruction.options.set(Options::SATURATE, random.u8(..4) == 0);
    instruction.options.set(Options::ACCUMULATOR_WRITE, random.u8(..6) == 0);
    if opcode != Math && random.u8(..3) == 0 {
        instruction.condition = random.choice(Condition::ALL).copied();
    }
    if random.u8(..3) == 0 { instruction.predicated(Flag::F0_0) } else { instruction }
}

fn is_runnable(gpu: &str, instruction: &Instruction) -> bool {
    let family = settings(gpu).gpu().family;
    // The preamble defines eight elements of the accumulator.
    let is_defined = |source: &Operand| {
        !source.is_accumulator() || source.region.element(usize::from(instruction.lanes) - 1) < 8
    };
    // An `smov` may enable no lane, which the options that force the general path forbid.
    instruction.opcode.is_arithmetic()
        && instruction.opcode != Opcode::Smov
        && instruction.sources().iter().all(is_defined)
        && (!instruction.reads_accumulator() || instruction.dst.region.vertical == 1)
        && (!instruction.reads_accumulator()
            || instruction.lanes < 8
            || instruction.opcode == Opcode::Mach)
        && (!instruction.reads_accumulator()
            || instruction.dst.ty.bytes() <= instruction.execution_type().bytes())
        && gen_isa::encode(family.encoding, instruction, gen_isa::Compaction::Off, &mut Vec::new())
            .is_ok()
        && gen_isa::validate(family, instruction).is_empty()
}

fn results(
    gpu: &str,
    instructions: &[Instruction],
    options: Options,
    modes: u32,
    input: &[u32],
) -> Vec<u32> {
    let mut code = format!("(W) mov (1|M0) cr0.0<1>:ud {modes:#x}:ud {{Switch}}\n");
    let address = |dwords: usize| format!("add (16|M0) r4.0<1>:d r1.0<8;8,1>:d {}:d\n", 4 * dwords);
    for row in 0..3 {
        code += &address(16 * row);
        code += &format!("send (16|M0) r{}:w r4 0xC 0x04205E00\n", 20 + 2 * row);
    }
    for (index, instruction) in instructions.iter().enumerate() {
        let start = INPUT_DWORDS + OUTPUT_DWORDS * index;
        code += &format!(
            "(W) mov (1|M0) f0.0<1>:ud 0x5a3d:ud
            mov (16|M0) r10.0<1>:d 0:w
            mov (8|M0) acc0.0<1>:d r25.0<8;8,1>:d
            {}
            (W) mov (8|M0) r12.0<1>:ud f0.0<0;1,0>:ud
            mov (8|M0) r13.0<1>:d acc0.0<8;8,1>:d
            {}sends (16|M0) null:w r4 r10 0x8C 0x04025E00
            {}sends (16|M0) null:w r4 r12 0x8C 0x04025E00\n",
            instruction.with_options(options),
            address(start),
            address(start + 16)
        );
    }
    let dwords = (INPUT_DWORDS + OUTPUT_DWORDS * instructions.len()).next_multiple_of(1024);
    let bench = Bench::on(gpu, &code).with(|bench| bench.code.extend([0; 128]));
    bench.with(|bench| bench.data = vec![0; dwords]).input(input).results()
}

/// Which of two NaNs an operation passes on is the host's choice.
fn without_payloads(instruction: &Instruction, dwords: &[u32]) -> Vec<u64> {
    let Operand { ty, place, .. } = instruction.dst;
    let infinity: u64 = match ty {
        Type::Hf => 0x7c00,
        Type::F => 0x7f80_0000,
        Type::Df => 0x7ff0 << 48,
        _ => u64::MAX,
    };
    let bytes = Vec::from_iter(dwords.iter().flat_map(|dword| dword.to_le_bytes()));
    let accumulates = instruction.has(Options::ACCUMULATOR_WRITE) || place != Place::Grf(320);
    let compared = if accumulates && ty.is_float() { &bytes[..96] } else { &bytes };
    Vec::from_iter(compared.chunks(ty.bytes()).map(|element| {
        let bits = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        if bits & u64::MAX >> (65 - 8 * ty.bytes()) > infinity { u64::MAX } else { bits }
    }))
}

/// NoDDChk changes no result, but sends an instruction down the lane-by-lane path.
#[test]
fn random_instructions_agree_with_the_general_path() {
    let mut random = Rng::with_seed(1);
    for round in 0..30 {
        let gpu = if round % 5 == 4 { "icl" } else { "skl" };
        let is_runnable = |instruction: &Instruction| is_runnable(gpu, instruction);
        let instructions = std::iter::repeat_with(|| any_instruction(&mut random));
        let instructions = Vec::from_iter(instructions.filter(is_runnable).take(400));
        let input = [(); INPUT_DWORDS].map(|()| dword(&mut random));
        let modes = [0, 0, 0, 0x10, 0x20, 0x30][round % 6] | random.u32(..) & 0x4c0;
        let [fast, general] = [Options::empty(), Options::NO_DEPENDENCY_CHECK]
            .map(|options| results(gpu, &instructions, options, modes, &input));
        for (index, instruction) in instructions.iter().enumerate() {
            let [fast, general] = [&fast, &general].map(|results| {
                let start = INPUT_DWORDS + OUTPUT_DWORDS * index;
                without_payloads(instruction, &results[start..][..OUTPUT_DWORDS])
            });
            assert!(fast == general, "{instruction}, cr0 {modes:#x}:\n{fast:x?}\n{general:x?}");
        }
    }
}

/// Timing takes each lane of a message apart.
#[test]
fn narrow_and_wide_messages_agree_with_their_lanes() {
    let spread =
        "mul (16|M0) r4.0<1>:d r1.0<8;8,1>:d 3:w\n add (16|M0) r6.0<1>:d r4.0<8;8,1>:d 257:w
        shl (8|M0) r30.0<1>:uq r1.0<8;8,1>:ud 2:w
        add (8|M0) r30.0<1>:uq r30.0<4;4,1>:uq r3.0<0;1,0>:uq
        mov (16|M0) r10.0<1>:d 0:w\n (W) mov (1|M0) f0.0<1>:ud 0xb7e5:ud\n";
    for messages in [
        "(f0.0) send (16|M0) r10:w r6 0xA 0x04210100",
        "(f0.0) send (16|M0) r10:w r6 0xA 0x04210900",
        "(f0.0) sends (16|M0) null:w r6 r4 0x8A 0x04030500",
        "(f0.0) send (8|M0) r10 r30 0xC 0x044406FF",
        "(f0.0) send (8|M0) r10 r30 0xC 0x041404FF",
        "(f0.0) sends (8|M0) null r30 r6 0x8C 0x040682FF",
    ] {
        let [fast, by_lane] = [false, true].map(|timing| {
            let store = STORE.replace("sends", "(f0.0) sends");
            let finished = Bench::new(&format!("{spread}{messages}\n{store}"))
                .input(&Vec::from_iter((0..1024u32).map(|index| index.wrapping_mul(0x9e37_79b9))))
                .with(|bench| bench.settings.timing = timing)
                .run();
            assert_eq!(finished.report.violations, []);
            (finished.data, finished.report.launches[0].bytes)
        });
        assert_eq!(fast, by_lane, "{messages}");
    }
}
