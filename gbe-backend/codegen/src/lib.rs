//! Gen IR, its optimiser and the code generator. `docs/compiler.md` describes the phases.
#![forbid(unsafe_code)]

mod analysis;
mod emit;
pub mod ir;
mod layout;
mod lower;
mod machine;
mod opt;
mod regalloc;
mod schedule;
mod select;

use gen_binary::{Code, REGISTER_BYTES};
use gen_device::Family;
use ir::Function;
use machine::Kind;

/// Choices that override the compiler's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// 8 or 16.
    pub simd: Option<u32>,
    pub software_masks: bool,
    /// Shrinks the register file, as far as the payload and one instruction's operands allow.
    pub registers: Option<u32>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    #[error("the kernel needs {needed} {what}, and the limit is {limit}")]
    Limit { what: &'static str, needed: u32, limit: u32 },
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    fn limit(what: &'static str, needed: u32, limit: u32) -> Error {
        Error::Limit { what, needed, limit }
    }
}

/// SIMD16 gives way to SIMD8 once this share of its instructions would spill or fill.
const TOLERATED_SPILL_SHARE: f64 = 0.03;

/// Runs a pass, and in debug builds checks what it leaves.
fn pass(function: &mut Function, name: &str, run: impl FnOnce(&mut Function)) {
    run(function);
    if cfg!(debug_assertions)
        && let Err(error) = function.verify()
    {
        panic!("after {name}: {error}\n{function}");
    }
}

/// The optimisations that do not depend on the SIMD width.
pub fn optimize(function: &mut Function) {
    pass(function, "branches", opt::branches::run);
    pass(function, "simplify", opt::simplify);
    pass(function, "narrow", opt::narrow::run);
    pass(function, "address", opt::address::run);
    pass(function, "merge", opt::merge::run);
    pass(function, "branches", opt::branches::run);
    pass(function, "predicate", opt::predicate::run);
}

/// Compiles one kernel.
pub fn compile(
    mut function: Function,
    family: &Family,
    settings: &Settings,
) -> Result<Code, Error> {
    function.verify().map_err(|error| Error::Internal(error.to_string()))?;
    optimize(&mut function);
    lower::arithmetic(&mut function)?;
    pass(&mut function, "branches", opt::branches::run);
    pass(&mut function, "narrow", opt::narrow::run);
    let generate =
        |function, simd, must_succeed| generate(function, family, settings, simd, must_succeed);
    let code = match settings.simd {
        Some(simd) => generate(function, simd, true)?,
        None => match generate(function.clone(), 16, false)? {
            None => generate(function, 8, true)?,
            wide => wide,
        },
    };
    code.ok_or_else(|| Error::Internal("an instruction's operands do not fit the registers".into()))
}

/// Gives no code if this width spills too much, unless it `must_succeed`.
fn generate(
    mut function: Function,
    family: &Family,
    settings: &Settings,
    simd: u32,
    must_succeed: bool,
) -> Result<Option<Code>, Error> {
    let registers =
        settings.registers.unwrap_or(u32::MAX).min(emit::first_reserved_register(false));
    let file_bytes = registers * REGISTER_BYTES;
    lower::fix_lane_count(&mut function, simd)?;
    pass(&mut function, "private memory", |f| lower::interleave_private_memory(f, simd));
    pass(&mut function, "loops", layout::shape_loops);
    pass(&mut function, "hoist", |f| opt::hoist::run(f, simd, file_bytes * 2 / 3));
    pass(&mut function, "sink", opt::sink::run);
    let layout = layout::run(&mut function);

    let (mut program, mut code) = select::run(&function, &layout, family, simd)?;
    regalloc::coalesce(&mut program, &layout);
    schedule::run(&mut program, &layout, file_bytes * 7 / 8);
    if !must_succeed && regalloc::peak_pressure(&program, &layout) > file_bytes * 3 / 2 {
        return Ok(None);
    }

    let software_masks = settings.software_masks || !layout.frontiers.resumptions().is_empty();
    let reserved = emit::first_reserved_register(software_masks);
    let limits = (registers..reserved).step_by(8).chain([reserved]);
    let allocation = (limits.into_iter())
        .find_map(|limit| regalloc::allocate(program.clone(), &layout, limit))
        .filter(|found| must_succeed || found.spill_share(&layout) <= TOLERATED_SPILL_SHARE);
    let Some(allocation) = allocation else { return Ok(None) };
    let (needed, limit) = (allocation.scratch_bytes, family.max_scratch_bytes_per_thread);
    if needed > limit {
        return Err(Error::limit("bytes of scratch space for each thread", needed, limit));
    }

    let count =
        |is: fn(Kind) -> bool| allocation.program.insts().filter(|i| is(i.kind)).count() as u32;
    code.scratch_bytes_per_thread = needed;
    code.statistics.software_masks = software_masks;
    code.statistics.spills = count(|kind| matches!(kind, Kind::Spill(_)));
    code.statistics.fills = count(|kind| matches!(kind, Kind::Fill(_)));
    code.statistics.registers =
        1 + regalloc::peak_pressure(&allocation.program, &layout).div_ceil(REGISTER_BYTES);
    emit::run(&function, &layout, &allocation, family, &mut code)?;
    Ok(Some(code))
}

#[cfg(test)]
mod tests;
