//! Checks that IR which clang did not just make for this GPU uses only what the GPU offers.

use crate::builtins::source_name;
use crate::error::{Error, Result};
use crate::llvm::{AddressSpace, Module, TypeKind, Value};
use gen_binary::features::{self, Feature};
use gen_device::Family;
use rustc_hash::FxHashSet;

/// A feature, what a program does with it, and whether an instruction does that.
type Need = (Feature, &'static str, fn(Value) -> bool);

const NEEDS: [Need; 3] = [
    (Feature::KhrFp64, "double", |it| involves(it, TypeKind::LLVMDoubleTypeKind)),
    (Feature::KhrFp16, "half", |it| involves(it, TypeKind::LLVMHalfTypeKind)),
    (Feature::KhrInt64BaseAtomics, "a 64-bit atomic", is_wide_atomic),
];

const GLOBAL_VARIABLES: Feature = Feature::ProgramScopeGlobalVariables;

pub fn check(module: &Module, family: &Family) -> Result<()> {
    let lacks = |feature| !features::offers(family, feature);
    let message = |feature: Feature, what: &str| {
        format!("the program uses {what}, but {} lacks {feature}", family.long_name)
    };
    let is_global = |variable: &Value| {
        variable.ty().space() == AddressSpace::Global
            && !variable.is_read_only()
            && variable.users().next().is_some()
    };
    if let Some(variable) = module.variables().find(is_global).filter(|_| lacks(GLOBAL_VARIABLES)) {
        let what = format!("the global variable '{}'", variable.name());
        return Err(Error::new(message(GLOBAL_VARIABLES, &what)));
    }
    let unmet: Vec<&Need> = NEEDS.iter().filter(|need| lacks(need.0)).collect();
    let mut pending: Vec<Value> = module.kernels().filter(|_| !unmet.is_empty()).collect();
    let mut seen = FxHashSet::from_iter(pending.clone());
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            if let Some((feature, what, _)) = unmet.iter().find(|need| need.2(instruction)) {
                return Err(Error::at(instruction, message(*feature, what)));
            }
            pending.extend(instruction.callee().filter(|&callee| seen.insert(callee)));
        }
    }
    Ok(())
}

fn involves(instruction: Value, kind: TypeKind) -> bool {
    instruction.operands().chain([instruction]).any(|value| value.ty().scalar().kind() == kind)
}

/// The symbol that an instruction calls, if the program does not define it.
fn built_in(instruction: Value) -> Option<String> {
    instruction.callee().filter(|callee| callee.is_declaration()).map(Value::name)
}

fn is_wide_atomic(call: Value) -> bool {
    let is_wide =
        |value: Value| !value.ty().is_pointer() && !value.ty().is_void() && value.ty().bits() == 64;
    built_in(call).is_some_and(|symbol| source_name(&symbol).starts_with("atom"))
        && call.arguments().chain([call]).any(is_wide)
}
