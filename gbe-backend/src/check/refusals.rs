//! Refuses what LLVM can express, but the later steps would take for something else.

use crate::builtins::{LIBRARY_PREFIX, OPERATION_PREFIX, source_name};
use crate::error::{Error, Problem, Result};
use crate::llvm::{Module, Opcode, Type, Value};

/// Clang takes the pointer that `__builtin_assume_aligned` gives for a bool, and its IR is then
/// invalid.
pub fn check_casts(module: &Module) -> Result<()> {
    let is_invalid = |cast: Value| cast.is(Opcode::LLVMZExt) && cast.operand(0).ty().is_pointer();
    match module.functions().flat_map(Value::instructions).find(|&it| is_invalid(it)) {
        Some(cast) => Err(Error::at(cast, Problem::UnusableResult)),
        None => Ok(()),
    }
}

/// For a linked program, without what no kernel reaches.
pub fn check_symbols(module: &Module) -> Result<()> {
    for function in module.functions() {
        let name = function.name();
        let mut calls = function.calls();
        if [LIBRARY_PREFIX, OPERATION_PREFIX].iter().any(|prefix| name.starts_with(prefix)) {
            let place = calls.next().unwrap_or(function);
            return Err(Error::at(place, Problem::ReservedName(name)));
        }
        if !function.is_declaration()
            && let Some(call) = calls.find(|&call| !fits(call, function))
        {
            return Err(Error::at(call, Problem::MismatchedCall(source_name(&name).into())));
        }
    }
    Ok(())
}

fn fits(call: Value, function: Value) -> bool {
    let alike = |a: Type, b: Type| a == b || a.is_pointer() && b.is_pointer();
    alike(call.ty(), function.value_type().result())
        && call.arguments().count() == function.parameters().count()
        && call.arguments().zip(function.parameters()).all(|(a, b)| alike(a.ty(), b.ty()))
}

/// For an optimised program, in which constants have been folded.
pub fn check_types(module: &Module) -> Result<()> {
    let is_foreign = |value: Value| value.ty().scalar().is_foreign_float();
    let mut instructions = module.functions().flat_map(Value::instructions);
    match instructions.find(|&it| is_foreign(it) || it.operands().any(is_foreign)) {
        Some(place) => Err(Error::at(place, Problem::ForeignFloat)),
        None => Ok(()),
    }
}
