//! Checks types, edges and dominance.

use super::cfg::Cfg;
use super::{
    Access, BlockId, Convert, Function, ImageOp, Input, Inst, Op, Operand, Rectangle, Space,
    Terminator, Type, Value,
};
use smallvec::SmallVec;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{block}: `{text}`: {problem}")]
pub struct VerifyError {
    pub block: BlockId,
    pub text: String,
    pub problem: &'static str,
}

type Check = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Check {
    if holds { Ok(()) } else { Err(problem) }
}

impl Function {
    /// Checks the blocks that the entry reaches.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let error = |block, text, problem| VerifyError { block, text, problem };
        if self.blocks.first().is_none_or(|entry| !entry.params.is_empty()) {
            return Err(error(BlockId::ENTRY, self.name.clone(), "no entry without parameters"));
        }
        let at_end = |id: BlockId, problem| error(id, self[id].terminator.to_string(), problem);
        for id in self.block_ids() {
            let exists = |target: BlockId| (1..self.blocks.len()).contains(&target.index());
            require(self[id].successors().all(exists), "no such target")
                .map_err(|problem| at_end(id, problem))?;
        }

        // Reverse postorder meets each definition before the uses that it dominates.
        let cfg = Cfg::new(self);
        let mut homes: Vec<Option<BlockId>> = vec![None; self.value_count()];
        for &id in &cfg.order {
            let define = |homes: &mut [Option<BlockId>], values: &[Value]| {
                let fresh = values.iter().all(|value| homes[value.index()].replace(id).is_none());
                require(fresh, "a value is defined twice")
            };
            let visible = |homes: &[Option<BlockId>], operand: Operand| {
                let home = |value: Value| homes.get(value.index()).copied().flatten();
                let dominates = |value| home(value).is_some_and(|home| cfg.dominates(home, id));
                require(operand.as_value().is_none_or(dominates), "a definition does not dominate")
            };
            let block = &self[id];
            define(&mut homes, &block.params).map_err(|p| error(id, "parameters".into(), p))?;
            for inst in &block.insts {
                (inst.operands().try_for_each(|operand| visible(&homes, operand)))
                    .and_then(|()| self.check_inst(inst))
                    .and_then(|()| define(&mut homes, &inst.results))
                    .map_err(|problem| error(id, self.describe(inst), problem))?;
            }
            (block.terminator.operands().try_for_each(|operand| visible(&homes, operand)))
                .and_then(|()| self.check_terminator(&block.terminator))
                .map_err(|problem| at_end(id, problem))?;
        }
        Ok(())
    }

    fn check_terminator(&self, terminator: &Terminator) -> Check {
        let is_bool = |condition| self.type_of(condition) == Type::Bool;
        require(terminator.condition().is_none_or(is_bool), "the condition is not Boolean")?;
        terminator.edges().iter().try_for_each(|edge| {
            let args = edge.args.iter().map(|&arg| self.type_of(arg));
            let params = self[edge.target].params.iter().map(|&param| self.type_of(param));
            require(args.eq(params), "arguments do not match the target's parameters")
        })
    }

    fn check_inst(&self, inst: &Inst) -> Check {
        use Type::*;
        if let Some(guard) = inst.guard {
            let fits = inst.op.space().is_some() && self.type_of(guard) == Bool;
            require(fits, "a guard is a Boolean on a memory access")?;
        }
        let args: SmallVec<[Type; 8]> = inst.args.iter().map(|&arg| self.type_of(arg)).collect();
        let results: SmallVec<[Type; 4]> = inst.results.iter().map(|&r| self.type_of(r)).collect();
        let transfers = |access: Access, address: Type, data: &[Type]| {
            address == access.space.address_type()
                && access.align.is_power_of_two()
                && !data.is_empty()
                && !data.contains(&Bool)
        };
        let well_typed = match (inst.op, args.as_slice(), results.as_slice()) {
            (Op::Alu(alu), args, &[ty]) => {
                alu.accepts(ty) && args.len() == alu.arity() && args.iter().all(|&arg| arg == ty)
            }
            (Op::Cmp(cond), &[a, b], [Bool]) => {
                a == b && if cond.is_float() { a.is_float() } else { a.is_integer() }
            }
            (Op::Convert(convert), &[from], &[to]) => converts(convert, from, to),
            (Op::Select, [Bool, a, b], [ty]) => a == ty && b == ty,
            (Op::Pack | Op::MulWide { .. }, [I32, I32], [I64]) => true,
            (Op::Copy | Op::FirstLane, [from], [to]) => from == to,
            (Op::Input(Input::Argument { .. }), [], &[ty]) => ty != Bool,
            (Op::Input(Input::Address(_)), [], &[ty]) => ty == I64,
            (Op::Input(_) | Op::GroupId(0..3) | Op::ThreadSlot | Op::LaneCount, [], [I32]) => true,
            (Op::LocalId(0..3) | Op::LaneId, [], [I16]) => true,
            (Op::Load(access), &[address], data) => transfers(access, address, data),
            (Op::Store(access), [address, data @ ..], []) => transfers(access, *address, data),
            (Op::Ballot, [Bool], [I32]) => true,
            (Op::Shuffle, [from, I32], [to]) => from == to,
            (Op::Reduce(alu), &[from], &[to]) => from == to && alu.can_reduce() && alu.accepts(to),
            (Op::Image(_, op), args, results) => fits_image_op(op, args, results),
            (Op::Atomic(op, space), [address, data @ ..], [result]) => {
                (*result == I32 || (*result, space) == (I64, Space::Flat))
                    && space != Space::Private
                    && *address == space.address_type()
                    && data.len() == op.arity()
                    && data.iter().all(|ty| ty == result)
            }
            (Op::Fence { .. }, [], []) | (Op::Call { .. }, ..) => true,
            (Op::Barrier { .. }, [], []) => !self.is_subroutine,
            (Op::Parameter(_), [], [_]) | (Op::Results, _, []) => self.is_subroutine,
            _ => false,
        };
        require(well_typed, "wrong types or number of operands")
    }
}

fn converts(convert: Convert, from: Type, to: Type) -> bool {
    let integers = !from.is_float() && !to.is_float();
    match convert {
        Convert::ZeroExtend | Convert::SignExtend => integers && from.bits() < to.bits(),
        Convert::Truncate => integers && from.bits() > to.bits(),
        Convert::FloatToSigned | Convert::FloatToUnsigned => from.is_float() && to.is_integer(),
        Convert::SignedToFloat | Convert::UnsignedToFloat => from.is_integer() && to.is_float(),
        Convert::FloatResize => from.is_float() && to.is_float() && from != to,
        Convert::Bitcast => from != to && from.bits() == to.bits(),
        Convert::High => (from, to) == (Type::I64, Type::I32),
    }
}

fn fits_image_op(op: ImageOp, args: &[Type], results: &[Type]) -> bool {
    let texel = |coordinates: &[Type], ty: Type, texel: &[Type]| {
        (1..=3 + usize::from(op == ImageOp::Write)).contains(&coordinates.len())
            && coordinates.iter().all(|&coordinate| coordinate == ty)
            && texel.len() == 4
            && texel.iter().all(|channel| channel.bits() == 32)
    };
    let block = |block: Rectangle, values: &[Type]| {
        let rows = match block.width {
            None => usize::from(block.rows) == values.len(),
            Some(width) => width % 4 == 0 && width <= 32 && block.rows > 0,
        };
        let first = values.first().filter(|ty| matches!(ty, Type::I8 | Type::I16 | Type::I32));
        rows && first.is_some_and(|first| values.iter().all(|ty| ty == first))
    };
    match (op, args) {
        (ImageOp::Sample(_), _) => texel(args, Type::F32, results),
        (ImageOp::SampleLevel(_), [Type::F32, rest @ ..]) => texel(rest, Type::F32, results),
        (ImageOp::Fetch | ImageOp::Read, _) => texel(args, Type::I32, results),
        (ImageOp::Write, _) => {
            let (coordinates, data) = args.split_at(args.len().saturating_sub(4));
            results.is_empty() && texel(coordinates, Type::I32, data)
        }
        (ImageOp::ReadBlock(size), [Type::I32, Type::I32]) => block(size, results),
        (ImageOp::WriteBlock(size), [Type::I32, Type::I32, data @ ..]) => {
            results.is_empty() && block(size, data)
        }
        _ => false,
    }
}
