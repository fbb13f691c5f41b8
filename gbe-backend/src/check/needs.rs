//! Checks that IR which clang did not just make for this GPU uses only what the GPU offers.

use crate::builtins::{is_enqueue_function, source_name};
use crate::error::{Error, Problem, Result};
use crate::llvm::{AddressSpace, Module, TypeKind, Value};
use gen_binary::features::{self, Feature};
use gen_device::Family;
use rustc_hash::FxHashSet;

/// A way to use an optional feature.
struct Need {
    feature: Feature,
    what: &'static str,
    is_in: fn(instruction: Value) -> bool,
}

const NEEDS: [Need; 3] = [
    Need {
        feature: Feature::KhrFp64,
        what: "double",
        is_in: |it| involves(it, TypeKind::LLVMDoubleTypeKind),
    },
    Need {
        feature: Feature::KhrFp16,
        what: "half",
        is_in: |it| involves(it, TypeKind::LLVMHalfTypeKind),
    },
    Need { feature: Feature::KhrInt64BaseAtomics, what: "a 64-bit atomic", is_in: is_wide_atomic },
];

pub fn check(module: &Module, family: &Family) -> Result<()> {
    let lacks = |feature| !features::offers(family, feature);
    let absent = |feature, what| Problem::AbsentFeature { what, gpu: family.long_name, feature };
    if lacks(Feature::ProgramScopeGlobalVariables)
        && let Some(variable) = module.variables().find(|&variable| is_used_global(variable))
    {
        let what = format!("the global variable '{}'", variable.name());
        return Err(absent(Feature::ProgramScopeGlobalVariables, what).into());
    }
    let unmet: Vec<&Need> = NEEDS.iter().filter(|need| lacks(need.feature)).collect();
    if unmet.is_empty() {
        return Ok(());
    }
    let mut pending: Vec<Value> = module.kernels().collect();
    let mut seen = FxHashSet::from_iter(pending.clone());
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            if let Some(need) = unmet.iter().find(|need| (need.is_in)(instruction)) {
                return Err(Error::at(instruction, absent(need.feature, need.what.into())));
            }
            pending.extend(instruction.callee().filter(|&callee| seen.insert(callee)));
        }
    }
    Ok(())
}

/// For any module: OpenCL C 2.0 has these functions on every GPU.
pub fn check_enqueues(module: &Module, family: &Family) -> Result<()> {
    let feature = Feature::DeviceEnqueue;
    let used = module.declarations().filter(|function| is_enqueue_function(&function.name()));
    match used.flat_map(Value::calls).find(|_| !features::offers(family, feature)) {
        Some(call) => {
            let what = "device-side enqueue".into();
            Err(Error::at(call, Problem::AbsentFeature { what, gpu: family.long_name, feature }))
        }
        None => Ok(()),
    }
}

fn is_used_global(variable: Value) -> bool {
    variable.ty().space() == AddressSpace::Global
        && !variable.is_read_only()
        && variable.users().next().is_some()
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
