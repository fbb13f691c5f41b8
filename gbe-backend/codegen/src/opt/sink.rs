//! Repeats, in each block that uses them, the operations that instruction selection absorbs into
//! their users. It absorbs only within a block, which leaves liveness between blocks as it was.

use super::dead;
use crate::ir::{Alu, BlockId, Convert, Function, Inst, Op, Operand, Type, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

/// Whether the operation is free inside its user, and keeps just one value alive.
fn is_absorbed(inst: &Inst) -> bool {
    match inst.op {
        Op::Alu(Alu::FNeg | Alu::FAbs) | Op::Convert(Convert::Bitcast) => true,
        Op::Cmp(_) => inst.args[1].as_const().is_some(),
        _ => false,
    }
}

/// The local ids as dwords, where each user can extend the word for itself.
fn ids_read_as_words(function: &Function) -> Vec<Value> {
    let entry = || function[BlockId::ENTRY].insts.iter();
    let extends = |inst: &&Inst| {
        inst.op == Op::Convert(Convert::ZeroExtend)
            && function.type_of(inst.results[0]) == Type::I32
    };
    let words: Vec<Operand> = entry()
        .filter(|inst| matches!(inst.op, Op::LocalId(_)))
        .map(|inst| inst.results[0].into())
        .collect();
    let ids = entry().filter(extends).filter(|inst| words.contains(&inst.args[0]));
    let mut ids: Vec<Value> = ids.map(|inst| inst.results[0]).collect();
    for block in &function.blocks {
        let others = block.insts.iter().filter(|inst| {
            !matches!(inst.op, Op::Alu(Alu::Add | Alu::Mul | Alu::MulWord | Alu::Shl) | Op::Cmp(_))
        });
        for operand in others.flat_map(Inst::operands).chain(block.terminator.operands()) {
            ids.retain(|&id| operand != id.into());
        }
    }
    ids
}

pub fn run(function: &mut Function) {
    let mut absorbed: FxHashMap<Value, (Inst, BlockId)> = FxHashMap::default();
    let ids = ids_read_as_words(function);
    for id in function.block_ids() {
        let is_id = |inst: &Inst| inst.results.first().is_some_and(|result| ids.contains(result));
        let insts = function[id].insts.iter().filter(|inst| is_absorbed(inst) || is_id(inst));
        absorbed.extend(insts.map(|inst| (inst.results[0], (inst.clone(), id))));
    }
    for id in function.block_ids() {
        let mut repeats: FxHashMap<Value, Operand> = FxHashMap::default();
        let mut bring_in = |function: &mut Function, operand: &mut Operand| {
            if let Operand::Value(value) = *operand
                && let Some((inst, _)) = absorbed.get(&value).filter(|entry| entry.1 != id)
            {
                let ty = function.type_of(value);
                let repeat = || function.append(id, inst.op, ty, &inst.args);
                *operand = *repeats.entry(value).or_insert_with(repeat);
            }
        };
        for mut inst in take(&mut function[id].insts) {
            inst.operands_mut().for_each(|operand| bring_in(function, operand));
            function[id].insts.push(inst);
        }
        let mut terminator = take(&mut function[id].terminator);
        terminator.operands_mut().for_each(|operand| bring_in(function, operand));
        function[id].terminator = terminator;
    }
    dead::remove(function);
}
