//! Deletes instructions and parameters that no effect depends on.

use crate::analysis::closure::Closure;
use crate::ir::{Function, Operand, Value};

pub fn remove(function: &mut Function) {
    let mut roots = Vec::new();
    let mut dependencies = Vec::new();
    for block in &function.blocks {
        for inst in &block.insts {
            if inst.op.has_effect() {
                roots.extend(inst.uses());
            }
            for &result in &inst.results {
                dependencies.extend(inst.uses().map(|used| (result, used)));
            }
        }
        roots.extend(block.terminator.condition().and_then(Operand::as_value));
    }
    dependencies.extend(function.passed_values().map(|(arg, param)| (param, arg)));
    let mut live = Closure::new(function.value_count(), &dependencies);
    live.mark(roots);
    for block in &mut function.blocks {
        block.insts.retain(|inst| {
            inst.op.has_effect() || inst.results.iter().any(|&result| live.is_marked(result))
        });
    }
    retain_params(function, |param| live.is_marked(param));
}

/// Drops the other parameters, and the arguments that edges pass to them.
pub(super) fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    for id in function.block_ids() {
        let mut terminator = std::mem::take(&mut function[id].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function[id].terminator = terminator;
    }
    for block in &mut function.blocks {
        block.params.retain(|&param| keep(param));
    }
}
