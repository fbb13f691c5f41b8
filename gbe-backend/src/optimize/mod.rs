//! The LLVM pipeline: from a linked program to kernels and the subroutines that they still call.

mod replacement;

use crate::builtins::{Library, OPERATION_PREFIX};
use crate::check::refusals;
use crate::error::Result;
use crate::llvm::{AddressSpace, DATA_LAYOUT, Module, Opcode, Pragmas, Value};
use crate::settings::Settings;
use crate::{calls, signature};
use gen_binary::SURFACE_ALIGNMENT;
use gen_binary::controls::Probe;
use replacement::Replacements;

/// Keeps from LLVM what it would misread. `shim/passes.cpp` lists the passes that are not LLVM's.
const DEFINE: &str = "lower-extensions,access-elements,define-results";

/// Shrinks functions before they are copied, and drops the calls that can never happen.
const SHRINK: &str = "hide-waiting-exits,function(early-cse,simplifycfg)";

/// As `sroa`, but keeps the accesses that are outside their variables.
const PROMOTE_FOR_PROBES: &str = "mem2reg,early-cse,pin-strays,sroa";

const INLINE: &str = "always-inline,globaldce";

const BEFORE_LOOPS: &str = "function(sroa,settle,infer-address-spaces,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg,settle,reassociate)";

/// Invariants are hoisted only before unrolling: afterwards each copy's address would take a
/// register for the whole of the enclosing loop. Unrolling runs twice because a freed array may
/// hold another loop's bound, and loops that stay are repeated only once their true size shows.
/// Partial redundancy elimination also only lengthens lifetimes. Some
/// indices become constants only in the last clean-up, so arrays are freed once more.
const OPTIMIZE: &str = "function(loop-mssa(loop-rotate,licm<allowspeculation>),\
    loop(loop-deletion,loop-unroll-full),sroa,settle,\
    loop-unroll<O2;no-partial;no-runtime;no-peeling;no-profile-peeling>,sroa,settle,\
    gvn<no-pre;no-load-pre>,settle,sccp,instcombine<no-verify-fixpoint>,select-elements,sroa,settle,\
    dse,adce,simplifycfg,loop-unroll<O2;no-peeling;no-profile-peeling>,settle,early-cse,simplifycfg)";

const BEFORE_LOWERING: &str = "function(lower-constant-intrinsics,settle,reveal-long-divisions)";

/// The library is optimised already, but may now have constant arguments.
const AFTER_LATE_INLINING: &str = "function(sroa,instsimplify,simplifycfg,early-cse)";

const FINISH: &str = "function(lower-switch,infer-alignment,enclose-releases,reveal-divisions)";

/// `replacement` defines built-in functions in place of the library.
pub fn run(module: &mut Module, replacement: Option<Module>, settings: &Settings) -> Result<()> {
    let controls = &settings.controls;
    module.set_layout(DATA_LAYOUT);
    expose_only_kernels(module);
    module.run_passes("globaldce");
    refusals::check_symbols(module)?;
    prepare(module, settings);

    let replacements = Replacements::link(module, replacement)?;
    let mut library = Library::new(module.context, settings);
    library.define_builtins(module);
    replacements.redirect(module);
    library.link_early(module);
    inline(module, settings)?;
    if settings.probes(Probe::Accesses) {
        module.run_passes(&format!("function({PROMOTE_FOR_PROBES},settle,adce,probe-accesses)"));
    } else if settings.places_variables {
        module.run_passes("function(read-marks)");
    }
    module.kernels().for_each(|kernel| fix_group_size(module, kernel));
    module.kernels().for_each(|kernel| align_arguments(kernel, settings));
    let pragmas = if controls.unroll_pragma { Pragmas::Obeyed } else { Pragmas::Ignored };
    module.limit_unrolling(controls.unroll_threshold, pragmas);
    if settings.optimize {
        // OpenVINO's kernels shuffle from lanes that skip the branch, so these must have their
        // values. Intel's compiler never sinks code here (IGC, `dllInterfaceCompute.cpp`).
        if shuffles(module) {
            module.context.set_option(c"-instcombine-code-sinking=0");
        }
        module.run_passes(BEFORE_LOOPS);
        module.bound_loop_work();
        module.run_passes(OPTIMIZE);
    } else {
        module.run_passes("function(sroa)");
    }
    module.run_passes(BEFORE_LOWERING);
    refusals::check_types(module)?;

    if fold_space_tests(module) | library.link_late(module) {
        inline(module, settings)?;
        module.run_passes(AFTER_LATE_INLINING);
    }
    module.run_passes(FINISH);
    Ok(())
}

fn prepare(module: &mut Module, settings: &Settings) {
    let checks = settings.probes(Probe::Accesses);
    let steps = [
        (DEFINE, true),
        ("mark-statements", settings.probes(Probe::Statements)),
        ("mark-uses", checks),
        ("mark-homes", settings.places_variables),
        (if checks { PROMOTE_FOR_PROBES } else { "sroa" }, true),
    ];
    let steps = Vec::from_iter(steps.into_iter().filter_map(|(step, runs)| runs.then_some(step)));
    module.run_passes(&format!("function({},settle),{SHRINK}", steps.join(",")));
}

fn expose_only_kernels(module: &Module) {
    for function in module.definitions() {
        function.remove_attribute("optnone");
        if !function.is_kernel() {
            function.make_internal();
        }
    }
    module.variables().filter(|variable| !variable.is_declaration()).for_each(Value::make_internal);
}

fn inline(module: &mut Module, settings: &Settings) -> Result<()> {
    expose_only_kernels(module);
    calls::plan(module, settings)?;
    module.run_passes(INLINE);
    Ok(())
}

fn shuffles(module: &Module) -> bool {
    let prefix = format!("{OPERATION_PREFIX}shuffle.");
    module.declarations().any(|function| function.name().starts_with(&prefix))
}

/// Tells LLVM which pointers start on a dword, whatever their type.
fn align_arguments(kernel: Value, settings: &Settings) {
    let is_aligned = |space| match space {
        AddressSpace::Local => true,
        AddressSpace::Global | AddressSpace::Constant => !settings.takes_inner_pointers,
        AddressSpace::Private | AddressSpace::Generic => false,
    };
    for (index, parameter) in (0..).zip(kernel.parameters()) {
        if parameter.ty().is_pointer() && is_aligned(parameter.ty().space()) {
            kernel.align_parameter(index, SURFACE_ALIGNMENT);
        }
    }
}

/// Makes constants of what `reqd_work_group_size` settles.
fn fix_group_size(module: &Module, kernel: Value) {
    let Some(sizes) = signature::required_group_size(kernel) else { return };
    let is_uniform = signature::has_uniform_groups(kernel);
    for (axis, size) in sizes.into_iter().enumerate() {
        let facts = [
            ("enqueued_local_size", size, true),
            ("local_size", size, is_uniform),
            ("local_id", 0, size == 1),
        ];
        for (name, value, _) in facts.into_iter().filter(|&(_, _, holds)| holds) {
            let calls = calls_of(module, &format!("{name}.{axis}"));
            for call in calls.filter(|call| call.block().function() == kernel) {
                call.replace_with(call.like(value.into()));
            }
        }
    }
}

/// Answers `to_local` and the like where the pointer's space has become known, so that what the
/// other answers need is never imported. Tells whether there were any.
fn fold_space_tests(module: &Module) -> bool {
    use AddressSpace::*;
    let mut folded = false;
    for (name, space) in [("global", Global), ("local", Local), ("private", Private)] {
        for call in calls_of(module, &format!("is_in.{name}")) {
            if call.operand(0).is(Opcode::LLVMAddrSpaceCast) {
                let holds = call.operand(0).operand(0).ty().space() == space;
                call.replace_with(call.like(holds.into()));
                folded = true;
            }
        }
    }
    folded
}

fn calls_of<'m>(module: &'m Module, operation: &str) -> impl Iterator<Item = Value<'m>> + use<'m> {
    module.function(&format!("{OPERATION_PREFIX}{operation}")).into_iter().flat_map(Value::users)
}
