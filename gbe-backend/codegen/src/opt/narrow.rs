//! Computes a 64-bit value in 32 bits where nothing needs its high half. This is what turns
//! `size_t` arithmetic into buffer offsets.

use super::builder::rewrite;
use crate::analysis::closure::Closure;
use crate::ir::Sign::Unsigned;
use crate::ir::{Alu, Convert, Function, Inst, Op, Operand, Type, Value};

pub fn run(function: &mut Function) {
    let wide = values_needed_whole(function);
    let value_count = function.value_count();
    narrow_params(function, &wide);
    rewrite(function, |b, inst| match inst.results[..] {
        [result]
            if result.index() < value_count
                && b.type_of(result) == Type::I64
                && !wide.is_marked(result)
                && ignores_high_halves(&inst) =>
        {
            let narrow = |&arg| if b.type_of(arg) == Type::I64 { b.low(arg) } else { arg };
            let args: Vec<Operand> = inst.args.iter().map(narrow).collect();
            let low = b.build(inst.op, Type::I32, &args);
            let whole = b.resize(low, Type::I64, Unsigned);
            b.replace(result, whole);
        }
        _ => b.keep(inst),
    });
}

/// Whether the result's low half depends on the arguments' low halves alone.
fn ignores_high_halves(inst: &Inst) -> bool {
    match inst.op {
        Op::Alu(Alu::Add | Alu::Sub | Alu::Mul | Alu::And | Alu::Or | Alu::Xor) | Op::Select => {
            true
        }
        Op::Alu(Alu::Shl) => inst.args[1].bits().is_some_and(|count| count < 32),
        _ => false,
    }
}

fn values_needed_whole(function: &Function) -> Closure {
    let mut roots = Vec::new();
    let mut dependencies: Vec<_> = function.passed_values().map(|(a, param)| (param, a)).collect();
    for inst in function.insts() {
        if ignores_high_halves(inst) {
            dependencies.extend(inst.uses().map(|used| (inst.results[0], used)));
        } else if inst.op != Op::Convert(Convert::Truncate) {
            roots.extend(inst.uses());
        }
    }
    let mut wide = Closure::new(function.value_count(), &dependencies);
    wide.mark(roots);
    wide
}

fn narrow_params(function: &mut Function, wide: &Closure) {
    for id in function.block_ids() {
        let mut extensions = Vec::new();
        for index in 0..function[id].params.len() {
            let param: Value = function[id].params[index];
            if function.type_of(param) == Type::I64 && !wide.is_marked(param) {
                let low = function.add_value(Type::I32);
                function[id].params[index] = low;
                extensions.push(Inst::new(Convert::ZeroExtend.into(), &[low.into()], &[param]));
            }
        }
        function[id].insts.splice(..0, extensions);
    }
    for id in function.block_ids() {
        let mut terminator = std::mem::take(&mut function[id].terminator);
        for edge in terminator.edges_mut() {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                if function.type_of(*arg) != function.type_of(function[edge.target].params[index]) {
                    *arg = function.append(id, Convert::Truncate.into(), Type::I32, &[*arg]);
                }
            }
        }
        function[id].terminator = terminator;
    }
}
