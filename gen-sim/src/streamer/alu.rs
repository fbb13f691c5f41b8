//! The streamer's ALU, which MI_MATH programs (Skylake manual, volume 6, "ALU Programming").

use gen_commands::Repeating;
use gen_commands::registers::{GENERAL_COUNT, general, upper_half};
use gen_commands::streamer::{AluInstruction, AluOpcode, AluOperand, Math};

use super::Streamer;
use crate::base::{Outcome, Rule, Violation};

/// What lasts from one instruction of a command to the next.
#[derive(Default)]
struct Alu {
    a: u64,
    b: u64,
    accumulator: u64,
    carry: bool,
}

impl Alu {
    fn load(&mut self, target: AluOperand, value: u64) {
        match target {
            AluOperand::B => self.b = value,
            _ => self.a = value,
        }
    }
}

/// A flag reads as all ones or all zeros.
fn spread(flag: bool) -> u64 {
    u64::from(flag).wrapping_neg()
}

impl Streamer<'_> {
    /// `dwords` is the whole command.
    pub(super) fn math(&mut self, dwords: &[u32]) -> Outcome {
        let mut alu = Alu::default();
        for (instruction, raw) in Math::items(self.family.encoding, dwords).zip(&dwords[1..]) {
            let AluInstruction { opcode, target, source } = instruction;
            let value = match source {
                AluOperand(index @ 0..GENERAL_COUNT) => self.wide_register(general(index)),
                AluOperand::ACCUMULATOR => alu.accumulator,
                AluOperand::ZERO_FLAG => spread(alu.accumulator == 0),
                _ => spread(alu.carry),
            };
            match opcode {
                AluOpcode::NOOP => {}
                AluOpcode::LOAD => alu.load(target, value),
                AluOpcode::LOAD_INVERSE => alu.load(target, !value),
                AluOpcode::LOAD_ZEROS => alu.load(target, 0),
                AluOpcode::LOAD_ONES => alu.load(target, u64::MAX),
                AluOpcode::ADD => (alu.accumulator, alu.carry) = alu.a.overflowing_add(alu.b),
                AluOpcode::SUBTRACT => (alu.accumulator, alu.carry) = alu.a.overflowing_sub(alu.b),
                AluOpcode::AND => alu.accumulator = alu.a & alu.b,
                AluOpcode::OR => alu.accumulator = alu.a | alu.b,
                AluOpcode::XOR => alu.accumulator = alu.a ^ alu.b,
                AluOpcode::STORE => self.set_general(target, value),
                AluOpcode::STORE_INVERSE => self.set_general(target, !value),
                _ => {
                    let message = format_args!("unknown ALU instruction {raw:#010x}");
                    return Err(Violation::new(Rule::NotSimulated, message));
                }
            }
        }
        Ok(())
    }

    fn set_general(&mut self, AluOperand(index): AluOperand, value: u64) {
        self.image.registers.insert(general(index), value as u32);
        self.image.registers.insert(upper_half(general(index)), (value >> 32) as u32);
    }
}
