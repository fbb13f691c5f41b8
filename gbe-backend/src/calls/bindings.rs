//! Finds the parameters for which every call under one kernel gives the same thing: an argument of
//! that kernel, a constant or a sampler. The kernel's copy of the function needs no call to pass
//! it.

use super::callees_first;
use crate::builtins::ImageFunction;
use crate::llvm::{Opcode, Value};
use rustc_hash::FxHashMap;

/// Holds `None` for a parameter that varies.
pub struct Bindings<'m>(FxHashMap<Value<'m>, Option<Value<'m>>>);

impl<'m> Bindings<'m> {
    pub fn under(kernel: Value<'m>) -> Bindings<'m> {
        let mut bindings = Bindings(FxHashMap::default());
        for (index, parameter) in (0..).zip(kernel.parameters()) {
            // A struct is a copy, which the kernel may change.
            let itself = kernel.by_value_type(index).is_none().then_some(parameter);
            bindings.0.insert(parameter, itself);
        }
        for call in callees_first(kernel).into_iter().rev().flat_map(Value::instructions) {
            let Some(callee) = call.callee().filter(|callee| !callee.is_declaration()) else {
                continue;
            };
            for (index, (argument, parameter)) in
                (0..).zip(call.arguments().zip(callee.parameters()))
            {
                let given =
                    bindings.source(argument).filter(|_| callee.by_value_type(index).is_none());
                let known = bindings.0.entry(parameter).or_insert(given);
                *known = known.filter(|&known| given.is_some_and(|given| is_same(known, given)));
            }
        }
        bindings
    }

    /// The kernel's parameter, the constant or the making of a sampler that `parameter` stands for.
    pub fn get(&self, parameter: Value<'m>) -> Option<Value<'m>> {
        *self.0.get(&parameter)?
    }

    fn source(&self, argument: Value<'m>) -> Option<Value<'m>> {
        if !argument.is_constant() && argument.is(Opcode::LLVMAddrSpaceCast) {
            return self.source(argument.operand(0));
        }
        let is_fixed = argument.is_constant() || sampler_bits(argument).is_some();
        if is_fixed { Some(argument) } else { self.get(argument) }
    }
}

fn is_same(a: Value, b: Value) -> bool {
    a == b || sampler_bits(a).is_some_and(|bits| Some(bits) == sampler_bits(b))
}

/// If `value` makes a sampler from a constant.
pub fn sampler_bits(value: Value) -> Option<u64> {
    let callee = value.callee().filter(|_| value.arguments().count() == 1)?;
    let bits = value.operand(0).as_integer()?;
    matches!(ImageFunction::from_symbol(&callee.name())?, ImageFunction::MakeSampler)
        .then_some(bits)
}
