//! Makes integers of doubles that are only moved, for a GPU whose doubles are emulated.

use crate::error::Error;
use crate::ir::{Convert, Function, Inst, Op, Operand, Type};

pub fn keep_doubles_as_bits(function: &mut Function) -> Result<(), Error> {
    let computes = |inst: &Inst| {
        let mut values = inst.args.iter().copied().chain(inst.results.iter().map(|&it| it.into()));
        matches!(inst.op, Op::Alu(_) | Op::Cmp(_) | Op::Convert(_) | Op::Reduce(_))
            && inst.op != Op::Convert(Convert::Bitcast)
            && values.any(|value| function.type_of(value) == Type::F64)
    };
    if function.insts().any(computes) {
        return Err(Error::Unsupported("this operation on emulated doubles"));
    }
    function.retype_values(Type::F64, Type::I64);
    for id in function.block_ids() {
        let mut block = std::mem::take(&mut function[id]);
        for operand in block.operands_mut().filter(|it| function.type_of(**it) == Type::F64) {
            *operand = Operand::constant(Type::I64, operand.bits().unwrap_or_default());
        }
        for inst in block.insts.iter_mut().filter(|it| it.op == Op::Convert(Convert::Bitcast)) {
            if function.type_of(inst.args[0]) == function.type_of(inst.results[0]) {
                inst.op = Op::Copy;
            }
        }
        function[id] = block;
    }
    Ok(())
}
