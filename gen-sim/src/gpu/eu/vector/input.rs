//! Brings a source's lanes into an array of dwords.

use gen_isa::{Instruction, Operand, Place};

use crate::gpu::thread::{FILE_BYTES, Registers, each_lane};

pub const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0x7f80_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Denormals {
    Kept,
    Flushed,
}

#[derive(Clone, Copy)]
enum Load {
    /// The element starts each dword.
    Dwords,
    Words,
    Scalar,
    Immediate,
    Strided,
}

#[derive(Clone, Copy)]
pub struct Input {
    load: Load,
    /// Whether the fields from `unused_bits` on change anything.
    adjusted: bool,
    step: u8,
    /// The offset in the register file, or the immediate.
    value: u32,
    unused_bits: u8,
    signed: bool,
    /// Modifiers, as `(x & keep ^ flip) + carry`.
    carry: bool,
    keep: u32,
    flip: u32,
}

impl Input {
    pub fn new(operand: Operand, instruction: &Instruction) -> Option<Self> {
        let Operand { ty, negate, abs, .. } = operand;
        let step = usize::from(operand.region.stride(instruction.lanes)?) * ty.bytes();
        let (load, value) = match operand.place {
            Place::Immediate(bits) if !ty.is_vector() => (Load::Immediate, bits as u32),
            Place::Grf(offset) => {
                let load = match step {
                    0 => Load::Scalar,
                    2 => Load::Words,
                    4 => Load::Dwords,
                    _ => Load::Strided,
                };
                (load, offset.into())
            }
            _ => return None,
        };
        if abs && !ty.is_float() || step >= 64 {
            return None;
        }
        let mut input = Self {
            load,
            adjusted: negate || abs || ty.bytes() < 4,
            step: step as u8,
            value,
            unused_bits: 32u8.saturating_sub(8 * ty.bytes() as u8),
            signed: ty.is_signed_integer(),
            carry: negate && !ty.is_float() && !instruction.negation_inverts(),
            keep: if abs { !SIGN } else { u32::MAX },
            flip: u32::from(negate) * if ty.is_float() { SIGN } else { u32::MAX },
        };
        if let Load::Immediate = load {
            [input.value] = input.adjust([value]);
            input.adjusted = false;
        }
        Some(input)
    }

    #[inline(always)]
    fn adjust<const N: usize>(&self, raw: [u32; N]) -> [u32; N] {
        let value = u32::MAX >> self.unused_bits;
        let sign = if self.signed { SIGN >> self.unused_bits } else { 0 };
        each_lane(|lane| {
            let extended = (raw[lane] & value ^ sign).wrapping_sub(sign);
            (extended & self.keep ^ self.flip).wrapping_add(self.carry.into())
        })
    }

    pub fn is_plain(&self) -> bool {
        !self.adjusted && matches!(self.load, Load::Dwords | Load::Scalar | Load::Immediate)
    }

    /// The lanes of a plain input.
    #[inline(always)]
    pub fn plain<const N: usize>(&self, registers: &Registers) -> [u32; N] {
        let offset = self.value as usize % FILE_BYTES;
        match self.load {
            Load::Dwords => registers.dwords(offset),
            Load::Scalar => [registers.dword(offset); N],
            _ => [self.value; N],
        }
    }

    /// Returns where the lanes' dwords are: in place, or at `spare`.
    #[inline(always)]
    pub fn stage<const N: usize>(
        &self,
        registers: &mut Registers,
        spare: usize,
        denormals: Denormals,
    ) -> usize {
        let offset = self.value as usize % FILE_BYTES;
        let mut at = spare;
        match self.load {
            Load::Dwords => at = offset,
            Load::Scalar => registers.store(spare, [registers.dword(offset); N]),
            Load::Immediate => registers.store(spare, [self.value; N]),
            Load::Words => {
                let words = registers.bytes::<32>(offset);
                registers.store::<N>(
                    spare,
                    each_lane(|lane| u16::from_le_bytes(words.as_chunks().0[lane]).into()),
                );
            }
            Load::Strided => {
                let step = usize::from(self.step % 64);
                registers
                    .store::<N>(spare, each_lane(|lane| registers.dword(offset + lane * step)));
            }
        }
        if self.adjusted {
            registers.store::<N>(spare, self.adjust(registers.dwords(at)));
            at = spare;
        }
        if denormals == Denormals::Flushed {
            flush::<N>(registers, at, spare);
            at = spare;
        }
        at
    }
}

/// Copies floats, with denormals made zero.
#[inline(always)]
pub fn flush<const N: usize>(registers: &mut Registers, from: usize, to: usize) {
    let values: [u32; N] = registers.dwords(from);
    registers.store::<N>(
        to,
        each_lane(|lane| values[lane] & if values[lane] & EXPONENT == 0 { SIGN } else { u32::MAX }),
    );
}
