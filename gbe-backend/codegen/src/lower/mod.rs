//! Replaces the operations that Gen lacks with ones that it has.

mod calls;
mod divide;
mod doubles;
mod float;
mod integer;
mod lanes;
mod long;
mod private;
mod signalling;
mod stateless;

use crate::error::Error;
use crate::ir::{Function, Op, Operand, Type};
use crate::opt::builder::{Builder, rewrite};
use gen_device::Family;

pub use calls::{limit_passed_registers, pass_inputs};
pub use doubles::keep_doubles_as_bits;
pub use lanes::fix_lane_count;
pub use private::{Variables, interleave_private_memory, place_by_work_item, share_private_memory};
pub use stateless::narrow_addresses;

/// Whether 64-bit integers are worked on whole. Parts that restrict their regions, and cannot
/// multiply dwords, do as well with pairs.
pub fn has_native_longs(family: &Family) -> bool {
    family.has_int64 && !family.regions.needs_aligned_qwords
}

pub fn arithmetic(function: &mut Function, family: &Family) -> Result<(), Error> {
    rewrite(function, |b, inst| {
        let expanded = inst.results.first().and_then(|&result| {
            let ty = b.type_of(result);
            let widened = (!family.has_fp16).then(|| float::in_singles(b, inst.op, ty, &inst.args));
            widened.flatten().or_else(|| expand(b, inst.op, ty, &inst.args))
        });
        match expanded {
            Some(lowered) => b.replace(inst.results[0], lowered),
            None => b.keep(inst),
        }
    });
    if family.alu.extremes_pass_signalling_nans {
        signalling::quieten_extremes(function);
    }
    let is_long_division = function.insts().any(|inst| {
        matches!(inst.op, Op::Alu(alu) if alu.is_division())
            && function.type_of(inst.args[0]) == Type::I64
    });
    if is_long_division {
        return Err(Error::Unsupported("64-bit division by a variable"));
    }
    if !has_native_longs(family) {
        long::run(function);
    }
    let has_doubles = || {
        let mut values = function.blocks.iter().flat_map(|block| block.definitions());
        values.any(|value| function.type_of(value) == Type::F64)
    };
    if !family.has_conformant_fp64 && has_doubles() {
        return Err(Error::Unsupported("double precision on this GPU"));
    }
    Ok(())
}

/// The expansion of an operation, unless Gen has it.
fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Operand]) -> Option<Operand> {
    match op {
        Op::Alu(alu) if ty.is_integer() => integer::expand(b, alu, ty, args),
        Op::Alu(alu) => float::expand(b, alu, ty, args),
        Op::Convert(convert) => float::expand_conversion(b, convert, ty, args[0]),
        Op::Shuffle | Op::Reduce(_) => lanes::expand(b, op, ty, args),
        _ => None,
    }
}

/// Builds an operation that may itself need expanding.
fn lowered(b: &mut Builder<'_>, op: impl Into<Op>, ty: Type, args: &[Operand]) -> Operand {
    let op = op.into();
    expand(b, op, ty, args).unwrap_or_else(|| b.build(op, ty, args))
}
