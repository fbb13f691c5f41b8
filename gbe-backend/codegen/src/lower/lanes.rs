//! Operations across a thread's lanes.

use crate::error::Error;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{Alu, Cond, Function, Op, Operand, Type};
use crate::opt::builder::Builder;
use crate::opt::{address, branches};
use gen_device::Family;

/// Makes the width a constant, and optimises what that allows.
pub fn fix_lane_count(function: &mut Function, family: &Family, simd: u32) -> Result<(), Error> {
    let mut insts = function.blocks.iter_mut().flat_map(|block| &mut block.insts);
    let Some(inst) = insts.find(|inst| inst.op == Op::LaneCount) else { return Ok(()) };
    inst.op = Op::Copy;
    inst.args.push(Operand::i32(simd));
    super::arithmetic(function, family)?;
    branches::run(function);
    address::run(function);
    Ok(())
}

/// Leaves shuffles of words and dwords, and reductions of words or more.
pub fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Operand]) -> Option<Operand> {
    let on = |b: &mut Builder<'_>, value: Operand| {
        b.emit(op, b.type_of(value), &[&[value], &args[1..]].concat())
    };
    match (op, ty) {
        (_, Type::Bool) => {
            let dword = b.resize(args[0], Type::I32, Signed);
            let result = on(b, dword);
            Some(b.compare(Cond::Ne, result, Operand::i32(0)))
        }
        (_, Type::I8) => {
            let is_signed = matches!(op, Op::Reduce(Alu::MinS | Alu::MaxS));
            let word = b.resize(args[0], Type::I16, if is_signed { Signed } else { Unsigned });
            let result = on(b, word);
            Some(b.resize(result, ty, Unsigned))
        }
        (Op::Shuffle, Type::I64 | Type::F64) => {
            let bits = b.bitcast(args[0], Type::I64);
            let [low, high] = [b.low(bits), b.high(bits)].map(|half| on(b, half));
            let packed = b.pack(low, high);
            Some(b.bitcast(packed, ty))
        }
        _ => None,
    }
}
