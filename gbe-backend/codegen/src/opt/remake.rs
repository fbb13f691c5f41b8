//! Where registers are short, adds a constant to a base again near each use. The one base then
//! stands for all its sums, as for the members of a struct.

use super::dead;
use crate::analysis::pressure;
use crate::ir::cfg::Cfg;
use crate::ir::{Alu, Function, Op, Operand, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

/// The fewest sums for which keeping their base alive pays.
const LEAST_SUMS: u32 = 3;
/// For how many instructions a sum is kept.
const REACH: usize = 16;

/// Does so if, at `simd` lanes, any block's values take more than `budget` bytes.
pub fn run(function: &mut Function, simd: u32, budget: u32) {
    // A subroutine may take most of the registers.
    let calls = function.insts().any(|inst| matches!(inst.op, Op::Call { .. }));
    let budget = if calls { budget / 4 } else { budget };
    let sizes = pressure::sizes(function, simd);
    if pressure::by_block(function, &Cfg::new(function), &sizes).into_iter().all(|p| p <= budget) {
        return;
    }
    let mut sums: FxHashMap<Value, [Operand; 2]> = FxHashMap::default();
    let mut counts: FxHashMap<Operand, u32> = FxHashMap::default();
    for inst in function.insts().filter(|inst| inst.op == Op::Alu(Alu::Add)) {
        if inst.args[1].as_const().is_some() && sizes[inst.results[0].index()] >= 2 * simd {
            sums.insert(inst.results[0], [inst.args[0], inst.args[1]]);
            *counts.entry(inst.args[0]).or_default() += 1;
        }
    }
    // A shuffle may read lanes that are idle where it stands.
    for shuffle in function.insts().filter(|inst| inst.op == Op::Shuffle) {
        if let Operand::Value(source) = shuffle.args[0] {
            sums.remove(&source);
        }
    }
    sums.retain(|_, args| counts[&args[0]] >= LEAST_SUMS);
    for id in function.block_ids() {
        let mut made: FxHashMap<Value, (Operand, usize)> = FxHashMap::default();
        for (place, mut inst) in take(&mut function[id].insts).into_iter().enumerate() {
            for operand in inst.operands_mut() {
                let Some((&value, args)) = operand.as_value().and_then(|v| sums.get_key_value(&v))
                else {
                    continue;
                };
                let recent = made.get(&value).filter(|made| place < made.1 + REACH);
                let ty = function.type_of(value);
                *operand = match recent {
                    Some(made) => made.0,
                    None => function.append(id, Alu::Add.into(), ty, args),
                };
                made.insert(value, (*operand, place));
            }
            function[id].insts.push(inst);
        }
    }
    dead::remove(function);
}
