//! Checks that everything a kernel calls can be inlined into it.

use crate::builtins;
use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Value};
use rustc_hash::FxHashMap;

/// The most LLVM instructions that a kernel may have once its calls are inlined.
const INSTRUCTION_LIMIT: u64 = 2_000_000;

pub fn check(module: &Module) -> Result<()> {
    let mut sizes = FxHashMap::default();
    for kernel in module.kernels() {
        if inlined_size(kernel, &mut sizes)? > INSTRUCTION_LIMIT {
            let name = kernel.name();
            let message = format!(
                "kernel '{name}' is too large: over {INSTRUCTION_LIMIT} instructions once inlined"
            );
            return Err(Error::at(kernel, message));
        }
    }
    Ok(())
}

/// `sizes` holds `None` for the functions on the current path.
fn inlined_size(function: Value, sizes: &mut FxHashMap<Value, Option<u64>>) -> Result<u64> {
    if let Some(&Some(size)) = sizes.get(&function) {
        return Ok(size);
    }
    sizes.insert(function, None);
    let mut size = 0u64;
    for instruction in function.instructions() {
        let is_call = instruction.is(Opcode::LLVMCall);
        size = size.saturating_add(if is_call { call_size(instruction, sizes)? } else { 1 });
    }
    sizes.insert(function, Some(size));
    Ok(size)
}

fn call_size(call: Value, sizes: &mut FxHashMap<Value, Option<u64>>) -> Result<u64> {
    let Some(callee) = call.callee() else {
        return Err(Error::at(
            call,
            "inline assembly and calls through pointers are not supported",
        ));
    };
    let refuse = |problem| {
        let name = builtins::source_name(&callee.name()).to_owned();
        Err(Error::at(call, format_args!("call of '{name}', which {problem}")))
    };
    if callee.is_declaration() {
        if builtins::is_provided(&callee.name()) {
            return Ok(1);
        }
        return refuse("is not defined, nor a built-in function of this device");
    }
    if sizes.get(&callee) == Some(&None) {
        return refuse("is recursive: OpenCL C does not allow recursion");
    }
    inlined_size(callee, sizes)
}
