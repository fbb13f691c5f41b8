//! Each generation's numbers for its opcodes, as a difference from the last (Mesa's `brw_eu.c`).

use crate::Opcode::{self, *};

/// An opcode's field has seven bits.
const NUMBERS: usize = 128;

/// The opcodes that an encoding has, with their numbers.
pub struct Opcodes {
    numbers: [Option<u8>; Opcode::ALL.len()],
    by_number: [Option<Opcode>; NUMBERS],
}

impl Opcodes {
    const NONE: Self = Self { numbers: [None; Opcode::ALL.len()], by_number: [None; NUMBERS] };

    pub fn number(&self, opcode: Opcode) -> Option<u8> {
        self.numbers[opcode as usize]
    }

    pub fn with_number(&self, number: u32) -> Option<Opcode> {
        *self.by_number.get(number as usize)?
    }

    const fn adding(mut self, mut added: &[(Opcode, u8)]) -> Self {
        while let [(opcode, number), rest @ ..] = added {
            assert!(self.by_number[*number as usize].is_none(), "two opcodes share a number");
            self.numbers[*opcode as usize] = Some(*number);
            self.by_number[*number as usize] = Some(*opcode);
            added = rest;
        }
        self
    }

    const fn moving(mut self, mut moved: &[Opcode], distance: u8) -> Self {
        while let [opcode, rest @ ..] = moved {
            let number = self.numbers[*opcode as usize].expect("the opcode was there");
            self = self.removing(&[*opcode]).adding(&[(*opcode, number + distance)]);
            moved = rest;
        }
        self
    }

    const fn removing(mut self, mut removed: &[Opcode]) -> Self {
        while let [opcode, rest @ ..] = removed {
            let number = self.numbers[*opcode as usize].take().expect("the opcode was there");
            self.by_number[number as usize] = None;
            removed = rest;
        }
        self
    }
}

pub const GEN7: Opcodes = Opcodes::NONE.adding(&[
    (Illegal, 0),
    (Mov, 1),
    (Sel, 2),
    (Not, 4),
    (And, 5),
    (Or, 6),
    (Xor, 7),
    (Shr, 8),
    (Shl, 9),
    (Asr, 12),
    (Cmp, 16),
    (Cmpn, 17),
    (F32to16, 19),
    (F16to32, 20),
    (Bfrev, 23),
    (Bfe, 24),
    (Bfi1, 25),
    (Bfi2, 26),
    (Jmpi, 32),
    (If, 34),
    (Else, 36),
    (Endif, 37),
    (While, 39),
    (Break, 40),
    (Cont, 41),
    (Halt, 42),
    (Call, 44),
    (Ret, 45),
    (Wait, 48),
    (Send, 49),
    (Sendc, 50),
    (Math, 56),
    (Add, 64),
    (Mul, 65),
    (Avg, 66),
    (Frc, 67),
    (Rndu, 68),
    (Rndd, 69),
    (Rnde, 70),
    (Rndz, 71),
    (Mac, 72),
    (Mach, 73),
    (Lzd, 74),
    (Fbh, 75),
    (Fbl, 76),
    (Cbit, 77),
    (Addc, 78),
    (Subb, 79),
    (Mad, 91),
    (Lrp, 92),
    (Nop, 126),
]);

pub const GEN75: Opcodes = GEN7.adding(&[(Dim, 10), (Calla, 43)]);

pub const GEN8: Opcodes = GEN75.removing(&[Dim, F32to16, F16to32]).adding(&[
    (Smov, 10),
    (Csel, 18),
    (Goto, 46),
    (Join, 47),
    (Madm, 93),
]);

pub const GEN9: Opcodes = GEN8.adding(&[(Sends, 51), (Sendsc, 52)]);

pub const GEN11: Opcodes = GEN9.removing(&[Madm]).adding(&[(Ror, 14), (Rol, 15)]);

pub const GEN12: Opcodes = GEN11
    .removing(&[Wait, Sends, Sendsc, Lrp, Nop])
    .moving(&[Mov, Sel, Not, And, Or, Xor, Shr, Shl, Smov, Asr, Ror, Rol, Cmp, Cmpn, Csel], 0x60)
    .moving(&[Bfrev, Bfe, Bfi1, Bfi2], 0x60)
    .adding(&[(Sync, 1), (Dp4a, 88), (Nop, 96)]);
