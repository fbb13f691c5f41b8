//! Decides which functions are inlined and which stay subroutines, and checks that all can be.

mod bindings;

pub use bindings::{Bindings, sampler_bits};

use crate::builtins;
use crate::error::{Error, Problem, Result};
use crate::llvm::{AddressSpace, Module, Opcode, Type, Value};
use crate::settings::Settings;
use gen_binary::controls::Calls;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most LLVM instructions that a kernel or a subroutine may have once its calls are inlined.
const INSTRUCTION_LIMIT: u64 = 2_000_000;
/// A GPU without a call instruction gets subroutines only if a kernel would have more than this.
const INSTRUCTIONS_WITHOUT_CALLS: u64 = 20_000;
/// In scalar instructions: the least for which a call's moves and spills are negligible, and how
/// much all the further copies of a function may add to one kernel.
const SMALLEST_SUBROUTINE: u64 = 150;
const TOLERATED_GROWTH: u64 = 2000;
/// How much more they may add if inlining gains more than the call itself.
const COSTLY_CALL_FACTOR: u64 = 8;
/// The dwords of arguments and results that surely travel in registers, and the most that Gen IR
/// can number.
const DWORDS_IN_REGISTERS: u64 = 32;
const MAX_PASSED_DWORDS: u64 = u16::MAX as u64;

/// A function with what is to be inlined into it.
#[derive(Clone, Copy)]
struct Summary {
    instructions: u64,
    /// The same, counting each lane of a vector.
    scalars: u64,
    /// It has a barrier, or uses the memory of work-group functions.
    needs_kernel: bool,
    is_subroutine: bool,
}

struct Planner<'m> {
    calls: Calls,
    /// The most calls of each function in any one kernel and its callees.
    call_counts: FxHashMap<Value<'m>, u64>,
    /// The functions that some kernel calls with more than one image, sampler or event in the same
    /// place. A message names the first two by a constant.
    with_varying_handles: FxHashSet<Value<'m>>,
    /// Holds `None` for the functions on the current path.
    summaries: FxHashMap<Value<'m>, Option<Summary>>,
}

/// Marks each function as one to inline, or one never to.
pub fn plan(module: &Module, settings: &Settings) -> Result<()> {
    let calls = if settings.sends_probes() { Calls::Never } else { settings.controls.calls };
    let prefers_inlining = calls == Calls::Auto && !settings.has_call_instruction;
    let mut planner = Planner {
        calls: if prefers_inlining { Calls::Never } else { calls },
        call_counts: count_calls(module),
        with_varying_handles: find_varying_handles(module),
        summaries: FxHashMap::default(),
    };
    if prefers_inlining && planner.kernel_beyond(module, INSTRUCTIONS_WITHOUT_CALLS)?.is_some() {
        planner.calls = calls;
        planner.summaries.clear();
    }
    if let Some(kernel) = planner.kernel_beyond(module, INSTRUCTION_LIMIT)? {
        let problem =
            Problem::TooManyInstructions { kernel: kernel.name(), limit: INSTRUCTION_LIMIT };
        return Err(Error::at(kernel, problem));
    }
    for function in module.definitions() {
        let summary = planner.summaries.get(&function).copied().flatten();
        if summary.is_some_and(|summary| summary.is_subroutine) {
            function.remove_attribute("alwaysinline");
            function.add_attribute("noinline");
        } else {
            function.remove_attribute("noinline");
            function.add_attribute("alwaysinline");
        }
    }
    Ok(())
}

fn defined_callees(function: Value) -> impl Iterator<Item = Value> {
    function.instructions().filter_map(Value::callee).filter(|callee| !callee.is_declaration())
}

/// The functions that `kernel` reaches, each after those that it calls, and itself last.
pub fn callees_first(kernel: Value) -> Vec<Value> {
    gbe_codegen::walk::postorder(kernel, defined_callees)
}

fn count_calls(module: &Module) -> FxHashMap<Value<'_>, u64> {
    let mut most = FxHashMap::default();
    for kernel in module.kernels() {
        let mut counts: FxHashMap<Value, u64> = FxHashMap::default();
        for callee in callees_first(kernel).into_iter().flat_map(defined_callees) {
            let count = counts.entry(callee).and_modify(|count| *count += 1).or_insert(1);
            let known = most.entry(callee).or_insert(0);
            *known = (*count).max(*known);
        }
    }
    most
}

/// The parameters that are images, samplers or events.
fn handles(function: Value) -> impl Iterator<Item = Value> {
    function.parameters().filter(|parameter| parameter.ty().is_opaque())
}

fn find_varying_handles(module: &Module) -> FxHashSet<Value<'_>> {
    let mut found = FxHashSet::default();
    for kernel in module.kernels().filter(|&kernel| handles(kernel).next().is_some()) {
        let bindings = Bindings::under(kernel);
        let varies = |&function: &Value| handles(function).any(|p| bindings.get(p).is_none());
        found.extend(callees_first(kernel).into_iter().filter(varies));
    }
    found
}

/// The dwords that each lane passes for a value of this type, unless it must be a constant.
fn passed_dwords(ty: Type) -> Option<u64> {
    match ty.member_count() {
        _ if ty.is_opaque() => None,
        Some(count) if ty.is_struct() => {
            let mut members = (0..count).map(|index| passed_dwords(ty.member(index)));
            members.try_fold(0u64, |sum, dwords| Some(sum.saturating_add(dwords?)))
        }
        Some(count) => Some(passed_dwords(ty.element())?.saturating_mul(count)),
        None if ty.is_void() => Some(0),
        // A pointer may have an offset beside its address.
        None => Some(u64::from(ty.bits().div_ceil(32)) + u64::from(ty.is_pointer())),
    }
}

/// Of its result and its parameters, but for those that are handles.
fn dwords_of_call(function: Value) -> Option<u64> {
    let mut types = function.parameters().map(Value::ty).filter(|&ty| !ty.is_opaque());
    let result = passed_dwords(function.value_type().result())?;
    types.try_fold(result, |sum, ty| Some(sum.saturating_add(passed_dwords(ty)?)))
}

/// Inlined, a private array can live in registers, arguments need no memory, and a sampler may
/// turn out to be a constant.
fn is_costly_to_call(function: Value) -> bool {
    let is_private = |ty: Type| {
        ty.is_pointer() && matches!(ty.space(), AddressSpace::Private | AddressSpace::Generic)
    };
    function.parameters().map(Value::ty).any(|ty| is_private(ty) || ty.is_opaque())
        || dwords_of_call(function).is_none_or(|dwords| dwords > DWORDS_IN_REGISTERS)
}

impl<'m> Planner<'m> {
    /// The first kernel that has more instructions, or has a subroutine with more.
    fn kernel_beyond(
        &mut self,
        module: &'m Module,
        instructions: u64,
    ) -> Result<Option<Value<'m>>> {
        for kernel in module.kernels() {
            self.summarise(kernel)?;
            let mut summaries = callees_first(kernel).into_iter().flat_map(|f| self.summaries[&f]);
            if summaries.any(|summary| summary.instructions > instructions) {
                return Ok(Some(kernel));
            }
        }
        Ok(None)
    }

    fn summarise(&mut self, function: Value<'m>) -> Result<Summary> {
        if let Some(&Some(summary)) = self.summaries.get(&function) {
            return Ok(summary);
        }
        self.summaries.insert(function, None);
        let mut whole =
            Summary { instructions: 0, scalars: 0, needs_kernel: false, is_subroutine: false };
        for instruction in function.instructions() {
            let part = self.summarise_instruction(instruction)?;
            whole.instructions = whole.instructions.saturating_add(part.instructions);
            whole.scalars = whole.scalars.saturating_add(part.scalars);
            whole.needs_kernel |= part.needs_kernel;
        }
        whole.is_subroutine =
            self.can_be_called(function, whole) && self.should_be_called(function, whole);
        self.summaries.insert(function, Some(whole));
        Ok(whole)
    }

    fn summarise_instruction(&mut self, instruction: Value<'m>) -> Result<Summary> {
        let scalars = instruction.ty().lanes().into();
        let single =
            Summary { instructions: 1, scalars, needs_kernel: false, is_subroutine: false };
        if !instruction.is(Opcode::LLVMCall) {
            return Ok(single);
        }
        let Some(callee) = instruction.callee() else {
            return Err(Error::at(instruction, Problem::IndirectCall));
        };
        let source_name = || builtins::source_name(&callee.name()).to_owned();
        if callee.is_declaration() {
            let name = callee.name();
            if !builtins::is_provided(&name) {
                return Err(Error::at(instruction, Problem::UndefinedFunction(source_name())));
            }
            let needs_kernel = matches!(
                builtins::operation(&name),
                Some("barrier" | "group_lock" | "group_scratch")
            );
            return Ok(Summary { needs_kernel, ..single });
        }
        if matches!(self.summaries.get(&callee), Some(None)) {
            return Err(Error::at(instruction, Problem::Recursion(source_name())));
        }
        let summary = self.summarise(callee)?;
        Ok(if summary.is_subroutine { single } else { summary })
    }

    fn should_be_called(&self, function: Value<'m>, summary: Summary) -> bool {
        let factor = if is_costly_to_call(function) { COSTLY_CALL_FACTOR } else { 1 };
        let copies = self.call_counts.get(&function).map_or(0, |count| count - 1);
        let is_bulky = summary.scalars >= SMALLEST_SUBROUTINE
            && summary.scalars.saturating_mul(copies) >= TOLERATED_GROWTH * factor;
        match self.calls {
            Calls::Never => false,
            _ if is_bulky || function.has_attribute("noinline") => true,
            Calls::Always => !builtins::is_builtin(&function.name()),
            Calls::Auto => false,
        }
    }

    fn can_be_called(&self, function: Value<'m>, summary: Summary) -> bool {
        !function.is_kernel()
            && !summary.needs_kernel
            && !self.with_varying_handles.contains(&function)
            && dwords_of_call(function).is_some_and(|dwords| dwords <= MAX_PASSED_DWORDS)
    }
}
