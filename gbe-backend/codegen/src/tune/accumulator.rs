//! Passes a float through the accumulator when the next to need it is its only reader. That saves
//! its register, and its result is ready in half the time (Mesa, `brw_ir_performance.cpp`).
//!
//! It has the precision of a register, and only a first source can name it (Ivy Bridge manual,
//! volume 4 part 3, section 3.3.3.5).

use crate::machine::{Inst, Kind, Program, Ref};
use gen_device::Alu;
use gen_isa::{Arf, Opcode, Operand, Place, Type};

/// How many instructions ahead the reader is looked for.
const REACH: usize = 4;

pub fn run(program: &mut Program, alu: &Alu) {
    let mut touches = vec![0u32; program.storage.len()];
    for vreg in program.insts().flat_map(|inst| inst.reads().chain(inst.writes())) {
        touches[vreg.index()] += 1;
    }
    for block in &mut program.blocks {
        let mut writer = 0;
        while writer < block.len() {
            let Some((reader, source)) = find_reader(block, writer, &touches, alu) else {
                writer += 1;
                continue;
            };
            // Both operations commute.
            block[reader].srcs.swap(0, source);
            to_accumulator(&mut block[reader].srcs[0]);
            to_accumulator(&mut block[writer].dsts[0]);
            writer = reader;
        }
    }
}

/// The instruction, and the source of it, that can take `writer`'s result from the accumulator.
fn find_reader(
    block: &[Inst],
    writer: usize,
    touches: &[u32],
    alu: &Alu,
) -> Option<(usize, usize)> {
    if !can_use_accumulator(&block[writer]) {
        return None;
    }
    let value = block[writer].dsts[0].vreg.filter(|vreg| touches[vreg.index()] == 2)?;
    let ahead = block.iter().enumerate().skip(writer + 1).take(REACH);
    let (index, reader) = ahead
        .take_while(|(_, inst)| spares_accumulator(inst))
        .find(|(_, inst)| inst.reads().any(|read| read == value))?;
    let source = reader.srcs.iter().position(|source| source.vreg == Some(value))?;
    let is_allowed = alu.multiplies_accumulator || reader.kind != Kind::Alu(Opcode::Mul);
    (is_allowed && can_use_accumulator(reader) && is_whole(reader.srcs[source]))
        .then_some((index, source))
}

fn can_use_accumulator(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Alu(Opcode::Add | Opcode::Mul))
        && inst.lanes.masked
        && inst.guard.is_none()
        && is_whole(inst.dsts[0])
        && inst.srcs.iter().all(|source| source.operand.ty == Type::F)
}

fn spares_accumulator(inst: &Inst) -> bool {
    inst.is_arithmetic() && inst.kind != Kind::MultiplyHigh || matches!(inst.kind, Kind::Send(..))
}

/// Whether it is all of a register of packed floats.
fn is_whole(Ref { operand, .. }: Ref) -> bool {
    operand.ty == Type::F && operand.place == Place::Grf(0) && operand.lane_offset(1) == 4
}

fn to_accumulator(value: &mut Ref) {
    let place = Operand::arf(Arf::Acc0, 0, Type::F).place;
    *value = Operand { place, ..value.operand }.into();
}
