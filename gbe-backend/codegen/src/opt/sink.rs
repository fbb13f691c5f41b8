//! Repeats, in each block that uses them, the operations that instruction selection absorbs into
//! their users. It absorbs only within a block, which leaves liveness between blocks as it was.

use super::dead;
use crate::ir::{Alu, BlockId, Convert, Function, Inst, Op, Operand, Value};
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

pub fn run(function: &mut Function) {
    let mut absorbed: FxHashMap<Value, (Inst, BlockId)> = FxHashMap::default();
    for id in function.block_ids() {
        let insts = function[id].insts.iter().filter(|inst| is_absorbed(inst));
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
