//! Passes between a row with a long for each lane and its two sides, which have a dword for each.

use super::emit::Emitter;
use super::emit::Sign::Unsigned;
use gbe_codegen::ir::{Alu, Cond, Op, Operand, Type};

#[derive(Clone, Copy)]
pub enum Side {
    Left,
    Right,
}

impl Emitter {
    /// In bytes, for a row that starts at `x`.
    pub(super) fn start_of_right_side(&mut self, x: Operand) -> Operand {
        let lanes = self.op(Op::LaneCount, Type::I32, &[]);
        let side_bytes = self.with_constant(Alu::Shl, lanes, 2u32);
        self.alu(Alu::Add, &[x, side_bytes])
    }

    /// The lane's own long, of the row with these sides.
    pub(super) fn long_in(&mut self, sides: [Operand; 2]) -> Operand {
        let lanes = self.op(Op::LaneCount, Type::I32, &[]);
        let lane = self.lane_number();
        let low = self.with_constant(Alu::Shl, lane, 1u32);
        let high = self.with_constant(Alu::Or, low, 1u32);
        let is_left = self.compare(Cond::LtU, low, lanes);
        let halves = [low, high].map(|dword| self.shuffle_either(is_left, sides, dword));
        self.op(Op::Pack, Type::I64, &halves)
    }

    /// The lane's own dword of one side, of the row in which its long is `long`.
    pub(super) fn dword_in(&mut self, side: Side, long: Operand) -> Operand {
        let lane = self.lane_number();
        let skipped = match side {
            Side::Left => Operand::i32(0),
            Side::Right => self.op(Op::LaneCount, Type::I32, &[]),
        };
        let dword = self.alu(Alu::Add, &[lane, skipped]);
        let owner = self.with_constant(Alu::ShrU, dword, 1u32);
        let parity = self.with_constant(Alu::And, lane, 1u32);
        let is_low = self.compare_with(Cond::Eq, parity, 0);
        let halves = self.function.append_halves(self.block, long);
        self.shuffle_either(is_low, halves, owner)
    }

    fn lane_number(&mut self) -> Operand {
        let lane = self.op(Op::LaneId, Type::I16, &[]);
        self.resize(lane, Type::I32, Unsigned)
    }

    fn shuffle_either(
        &mut self,
        is_first: Operand,
        dwords: [Operand; 2],
        lane: Operand,
    ) -> Operand {
        let [first, second] = dwords.map(|dword| self.op(Op::Shuffle, Type::I32, &[dword, lane]));
        self.select(is_first, first, second)
    }
}
