//! Decides what crosses each call, and how.
//!
//! A call passes just what its callee reads, the thread's own inputs included. What registers have
//! no room for goes through one area of private memory, which serves all calls: it is written just
//! before a call or a return, and read just after.

use crate::ir::{
    Access, BlockId, Convert, Function, Inst, Op, Operand, Overflow, Space, Type, Value,
};
use gen_binary::REGISTER_BYTES;
use std::mem::take;

/// The registers for all that crosses a call, for the values of each lane among that,
/// and for the results among those.
const PASSED_REGISTERS: u32 = 102;
const PER_LANE_REGISTERS: u32 = 64;
const RESULT_REGISTERS: u32 = 32;

/// `callees` have had their [`inputs`](Function::inputs) noted.
pub fn pass_inputs(function: &mut Function, callees: &[Function]) {
    for id in function.block_ids() {
        for mut inst in take(&mut function[id].insts) {
            let Op::Call { callee, uniform } = &mut inst.op else {
                function[id].insts.push(inst);
                continue;
            };
            let Function { inputs, overflow, .. } = &callees[usize::from(*callee)];
            *uniform = inputs.partition_point(|input| matches!(input.0, Op::Input(_))) as u16;
            let stored = overflow.parameters.iter().map(|&index| inst.args[usize::from(index)]);
            Area::at(overflow.start, function, id).store(stored);
            let supply = |&(op, ty): &(Op, _)| -> Operand {
                match op {
                    Op::Parameter(index) => inst.args[usize::from(index)],
                    _ => function.append(id, op, ty, &[]),
                }
            };
            inst.args = inputs.iter().map(supply).collect();
            let kept = inst.results.len() - overflow.results;
            let loaded: Vec<Value> = inst.results.drain(kept..).collect();
            function[id].insts.push(inst);
            Area::at(overflow.start, function, id).load(loaded);
        }
    }
}

/// Moves to memory, from offset `start`, what does not fit the registers of an optimised subroutine
/// with up to `simd` lanes.
pub fn limit_passed_registers(subroutine: &mut Function, start: u32, simd: u32) {
    let scalars = subroutine.input_bytes().div_ceil(REGISTER_BYTES);
    let mut room = PASSED_REGISTERS.saturating_sub(scalars).min(PER_LANE_REGISTERS);
    let registers = |ty: Type| ty.slot_bytes() * simd / REGISTER_BYTES;
    let mut overflow = Overflow { start, ..Overflow::default() };

    let ends_with_results =
        |&id: &BlockId| subroutine[id].insts.last().is_some_and(|inst| inst.op == Op::Results);
    if let Some(exit) = subroutine.block_ids().find(ends_with_results)
        && let Some(mut results) = subroutine[exit].insts.pop()
    {
        let mut left = room.min(RESULT_REGISTERS);
        let fitting = results.args.iter().map_while(|&result| {
            let needed = registers(subroutine.type_of(result));
            left = left.checked_sub(needed)?;
            room -= needed;
            Some(())
        });
        let kept = fitting.count();
        overflow.results = results.args.len() - kept;
        Area::at(start, subroutine, exit).store(results.args.drain(kept..));
        subroutine[exit].insts.push(results);
    }

    let mut loaded = Vec::new();
    let mut insts = take(&mut subroutine[BlockId::ENTRY].insts);
    insts.retain(|inst| {
        let Op::Parameter(index) = inst.op else { return true };
        let left = room.checked_sub(registers(subroutine.type_of(inst.results[0])));
        room = left.unwrap_or(room);
        if left.is_none() {
            overflow.parameters.push(index);
            loaded.push(inst.results[0]);
        }
        left.is_some()
    });
    Area::at(start, subroutine, BlockId::ENTRY).load(loaded);
    subroutine[BlockId::ENTRY].insts.extend(insts);
    subroutine.overflow = overflow;
}

/// Appends to a block the accesses of consecutive values, each of which has whole dwords.
struct Area<'f> {
    function: &'f mut Function,
    block: BlockId,
    offset: u32,
}

impl Area<'_> {
    fn at(offset: u32, function: &mut Function, block: BlockId) -> Area<'_> {
        Area { function, block, offset }
    }

    fn next_dword(&mut self) -> Operand {
        self.offset += 4;
        self.function.private_bytes = self.function.private_bytes.max(self.offset);
        Operand::i32(self.offset - 4)
    }

    fn convert(&mut self, convert: Convert, value: Operand, ty: Type) -> Operand {
        match self.function.type_of(value) == ty {
            true => value,
            false => self.function.append(self.block, convert.into(), ty, &[value]),
        }
    }

    fn store(mut self, values: impl Iterator<Item = Operand>) {
        for value in values {
            let ty = self.function.type_of(value);
            let bits = self.convert(Convert::Bitcast, value, integer_like(ty));
            let dwords = match ty.bits() {
                64 => self.function.append_halves(self.block, bits).to_vec(),
                _ => vec![self.convert(Convert::ZeroExtend, bits, Type::I32)],
            };
            for dword in dwords {
                let args = [self.next_dword(), dword];
                self.function.append_effect(self.block, Op::Store(dword_access()), &args);
            }
        }
    }

    fn load(mut self, values: Vec<Value>) {
        for value in values {
            let ty = self.function.type_of(value);
            let low = self.load_dword();
            let bits = if ty.bits() == 64 {
                let halves = [low, self.load_dword()];
                self.function.append(self.block, Op::Pack, Type::I64, &halves)
            } else {
                self.convert(Convert::Truncate, low, integer_like(ty))
            };
            let loaded = self.convert(Convert::Bitcast, bits, ty);
            self.function[self.block].insts.push(Inst::new(Op::Copy, &[loaded], &[value]));
        }
    }

    fn load_dword(&mut self) -> Operand {
        let address = self.next_dword();
        self.function.append(self.block, Op::Load(dword_access()), Type::I32, &[address])
    }
}

fn dword_access() -> Access {
    Access::new(Space::Private, 4)
}

fn integer_like(ty: Type) -> Type {
    if ty.is_float() { ty.as_integer() } else { ty }
}
