//! Rebuilds a function one instruction at a time. All that is built is folded, simplified and
//! shared with an equal expression that dominates it.

mod algebra;
mod bounds;
mod fold;

use super::dead;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::cfg::Cfg;
use crate::ir::*;
pub use bounds::Bounds;
use rustc_hash::FxHashMap;
use std::mem::take;

/// Identities apply to what identities build. This keeps a long chain from exhausting the stack.
const MAX_NESTED_IDENTITIES: u32 = 16;

/// A pure operation and its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub op: Op,
    /// Padded with zeros.
    pub args: [Operand; 3],
}

impl Expr {
    pub fn new(op: Op, args: &[Operand]) -> Expr {
        Expr { op, args: std::array::from_fn(|i| args.get(i).copied().unwrap_or(Operand::i32(0))) }
    }
}

#[derive(Clone, Default)]
struct Facts {
    replacement: Option<Operand>,
    definition: Option<Expr>,
    bounds: Option<Bounds>,
}

pub struct Builder<'f> {
    function: &'f mut Function,
    cfg: &'f Cfg,
    block: BlockId,
    insts: Vec<Inst>,
    /// Operations without arguments, which all move to the start of the entry block.
    inputs: Vec<Inst>,
    facts: Vec<Facts>,
    available: FxHashMap<(Expr, Type), (Value, BlockId)>,
    nesting: u32,
    /// Of the instruction being rebuilt.
    location: Location,
}

/// Folds constants, applies identities, shares common expressions and deletes dead code.
pub fn simplify(function: &mut Function) {
    rewrite(function, |builder, inst| builder.keep(inst));
}

/// Calls `visit` on each instruction, dominators first, with replaced operands filled in. It must
/// keep the instruction or replace each result. Dead code is deleted afterwards.
pub fn rewrite(function: &mut Function, mut visit: impl FnMut(&mut Builder<'_>, Inst)) {
    rewrite_blocks(function, |builder, insts| {
        for mut inst in insts {
            builder.update(&mut inst);
            visit(builder, inst);
        }
    });
}

/// Like [`rewrite`], for a pass that looks at a whole block and calls [`Builder::update`] itself.
pub fn rewrite_blocks(function: &mut Function, mut visit: impl FnMut(&mut Builder<'_>, Vec<Inst>)) {
    let cfg = Cfg::new(function);
    let mut builder = Builder {
        facts: vec![Facts::default(); function.value_count()],
        function,
        cfg: &cfg,
        block: BlockId::ENTRY,
        insts: Vec::new(),
        inputs: Vec::new(),
        available: FxHashMap::default(),
        nesting: 0,
        location: Location::default(),
    };
    for &block in &cfg.order {
        builder.block = block;
        let insts = take(&mut builder.function[block].insts);
        visit(&mut builder, insts);
        let mut terminator = take(&mut builder.function[block].terminator);
        terminator.operands_mut().for_each(|operand| *operand = builder.current(*operand));
        builder.function[block].terminator = terminator;
        builder.function[block].insts = take(&mut builder.insts);
    }
    let inputs = builder.inputs;
    function[BlockId::ENTRY].insts.splice(..0, inputs);
    dead::remove(function);
}

impl Builder<'_> {
    pub fn block(&self) -> BlockId {
        self.block
    }

    pub fn type_of(&self, operand: impl Into<Operand>) -> Type {
        self.function.type_of(operand)
    }

    /// What stands for `operand` in the rebuilt function.
    pub fn current(&self, operand: Operand) -> Operand {
        self.facts_of(operand).and_then(|facts| facts.replacement).unwrap_or(operand)
    }

    /// Starts on `inst`: fills in its replaced operands, and takes its source line.
    pub fn update(&mut self, inst: &mut Inst) {
        self.location = inst.location;
        inst.operands_mut().for_each(|operand| *operand = self.current(*operand));
    }

    pub fn definition(&self, operand: Operand) -> Option<Expr> {
        self.facts_of(operand)?.definition
    }

    /// The first two arguments of the operation that defines `operand`, if it is `op`.
    pub fn arguments(&self, operand: Operand, op: impl Into<Op>) -> Option<(Operand, Operand)> {
        let expr = self.definition(operand).filter(|expr| expr.op == op.into())?;
        Some((expr.args[0], expr.args[1]))
    }

    /// The same, where the second argument is a constant.
    pub fn with_constant(&self, operand: Operand, op: Alu) -> Option<(Operand, u64)> {
        let (first, second) = self.arguments(operand, op)?;
        Some((first, second.bits()?))
    }

    /// Whether `x` is a lane's offset in a row of bytes, words or dwords.
    pub fn is_lane_offset(&self, x: Operand) -> bool {
        lane_stride(x, |x| self.definition(x)).is_some_and(|stride| stride <= 4)
    }

    pub fn bounds(&self, operand: Operand) -> Bounds {
        match operand {
            Operand::Value(value) => self.facts[value.index()]
                .bounds
                .unwrap_or_else(|| Bounds::of_type(self.type_of(value))),
            Operand::Const(constant) => Bounds::of_constant(constant),
        }
    }

    fn facts_of(&self, operand: Operand) -> Option<&Facts> {
        Some(&self.facts[operand.as_value()?.index()])
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.facts.push(Facts::default());
        self.function.add_value(ty)
    }

    pub fn replace(&mut self, value: Value, with: Operand) {
        self.facts[value.index()].replacement = Some(with);
    }

    pub fn keep(&mut self, mut inst: Inst) {
        if inst.op.is_pure() {
            let name = inst.results[0];
            let result = self.build_named(inst.op, self.type_of(name), &inst.args, Some(name));
            self.replace(name, result);
        } else {
            inst.guard = inst.guard.filter(|guard| guard.bits() != Some(1));
            // Any other lane may be idle, and any other value unset in the first.
            if let (Op::Shuffle, &[id, lane]) = (inst.op, &inst.args[..])
                && lane.bits() == Some(0)
                && self.definition(id).is_some_and(|expr| matches!(expr.op, Op::LocalId(_)))
                && !self.function.is_subroutine
            {
                self.facts[inst.results[0].index()].bounds = Some(self.bounds(id));
            }
            self.insts.push(Inst { location: self.location, ..inst });
        }
    }

    pub fn build(&mut self, op: impl Into<Op>, ty: Type, args: &[Operand]) -> Operand {
        self.build_named(op.into(), ty, args, None)
    }

    fn build_named(&mut self, op: Op, ty: Type, args: &[Operand], name: Option<Value>) -> Operand {
        if let Some(constant) = fold::evaluate(op, ty, args) {
            return constant.into();
        }
        let expr = canonical(Expr::new(op, args));
        if self.nesting < MAX_NESTED_IDENTITIES || op == Op::Copy {
            self.nesting += 1;
            let simpler = algebra::simplify(self, expr, ty);
            self.nesting -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        if let Some(&(value, home)) = self.available.get(&(expr, ty))
            && self.cfg.dominates(home, self.block)
        {
            return value.into();
        }
        let of_args = expr.args.map(|arg| self.bounds(arg));
        let bounds =
            Bounds::of_result(expr.op, ty, &of_args[..args.len()], &self.function.geometry);
        if let Some(constant) = bounds.constant() {
            return constant.into();
        }
        let value = name.unwrap_or_else(|| self.new_value(ty));
        self.facts[value.index()] =
            Facts { replacement: None, definition: Some(expr), bounds: Some(bounds) };
        let (home, insts) = match args {
            [] => (BlockId::ENTRY, &mut self.inputs),
            _ => (self.block, &mut self.insts),
        };
        let inst = Inst::new(expr.op, &expr.args[..args.len()], &[value]);
        insts.push(Inst { location: self.location, ..inst });
        self.available.insert((expr, ty), (value, home));
        value.into()
    }

    /// Emits an operation that is not pure, and has one result.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.new_value(ty);
        self.keep(Inst::new(op, args, &[result]));
        result.into()
    }

    pub fn unary(&mut self, op: Alu, a: Operand) -> Operand {
        self.build(op, self.type_of(a), &[a])
    }

    pub fn binary(&mut self, op: Alu, a: Operand, b: Operand) -> Operand {
        self.build(op, self.type_of(a), &[a, b])
    }

    /// A binary operation with a constant of `a`'s type.
    pub fn immediate(&mut self, op: Alu, a: Operand, bits: impl Into<u64>) -> Operand {
        self.binary(op, a, Operand::constant(self.type_of(a), bits.into()))
    }

    pub fn negate(&mut self, a: Operand) -> Operand {
        self.binary(Alu::Sub, Operand::constant(self.type_of(a), 0), a)
    }

    pub fn not(&mut self, a: Operand) -> Operand {
        self.immediate(Alu::Xor, a, u64::MAX)
    }

    pub fn compare(&mut self, cond: Cond, a: Operand, b: Operand) -> Operand {
        self.build(cond, Type::Bool, &[a, b])
    }

    pub fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        self.build(Op::Select, self.type_of(yes), &[condition, yes, no])
    }

    /// Truncates or extends an integer, as `to` requires.
    pub fn resize(&mut self, a: Operand, to: Type, sign: Sign) -> Operand {
        match to.bits().cmp(&self.type_of(a).bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Less => self.build(Convert::Truncate, to, &[a]),
            _ if sign == Signed => self.build(Convert::SignExtend, to, &[a]),
            _ => self.build(Convert::ZeroExtend, to, &[a]),
        }
    }

    pub fn bitcast(&mut self, a: Operand, to: Type) -> Operand {
        if self.type_of(a) == to { a } else { self.build(Convert::Bitcast, to, &[a]) }
    }

    pub fn low(&mut self, a: Operand) -> Operand {
        self.resize(a, Type::I32, Unsigned)
    }

    pub fn high(&mut self, a: Operand) -> Operand {
        self.build(Convert::High, Type::I32, &[a])
    }

    pub fn pack(&mut self, low: Operand, high: Operand) -> Operand {
        self.build(Op::Pack, Type::I64, &[low, high])
    }
}

/// The power of two by which `x` multiplies the lane's number, if that is all it does.
pub fn lane_stride(x: Operand, definition: impl Fn(Operand) -> Option<Expr>) -> Option<u32> {
    let args_of = |x, op: Op| definition(x).filter(|expr| expr.op == op).map(|expr| expr.args);
    let [widened, shift, _] = args_of(x, Alu::Shl.into()).unwrap_or([x, Operand::i32(0), x]);
    args_of(args_of(widened, Convert::ZeroExtend.into())?[0], Op::LaneId)?;
    1u32.checked_shl(shift.bits()?.try_into().ok()?)
}

/// Orders interchangeable arguments, which puts a constant last.
fn canonical(mut expr: Expr) -> Expr {
    if expr.args[0] > expr.args[1] {
        expr.op = match expr.op {
            Op::Cmp(cond) => Op::Cmp(cond.swapped()),
            Op::Alu(alu) if alu.commutes() => expr.op,
            Op::MulWide { .. } => expr.op,
            _ => return expr,
        };
        expr.args.swap(0, 1);
    }
    expr
}
