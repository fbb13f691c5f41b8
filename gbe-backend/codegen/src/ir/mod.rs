//! Gen IR: SSA, with one scalar per lane in each value.
//!
//! Blocks take parameters in place of phis. Any control-flow graph is allowed, with any number of
//! returns; block 0 is the entry and has no predecessor. Builders may emit naive code: the
//! optimiser folds constants, shares common expressions, narrows 64-bit arithmetic whose high
//! half is unused, merges neighbouring loads and stores, and deletes dead code.

pub mod cfg;
mod op;
mod parse;
mod print;
mod types;
mod verify;
pub mod walk;

pub use gen_binary::lines::Location;
pub use op::*;
pub use parse::ParseError;
pub use types::{Const, Sign, Type};
pub use verify::VerifyError;

use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Values sort before constants, which is the order of a commutative operation's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    Value(Value),
    Const(Const),
}

impl Operand {
    /// A constant of any type from its bits, which are cut to the type's width.
    pub fn constant(ty: Type, bits: u64) -> Operand {
        Operand::Const(Const::new(ty, bits))
    }

    pub fn i32(bits: u32) -> Operand {
        Operand::constant(Type::I32, bits.into())
    }

    pub fn f32(value: f32) -> Operand {
        Operand::constant(Type::F32, value.to_bits().into())
    }

    pub fn as_value(self) -> Option<Value> {
        match self {
            Operand::Value(value) => Some(value),
            Operand::Const(_) => None,
        }
    }

    pub fn as_const(self) -> Option<Const> {
        match self {
            Operand::Value(_) => None,
            Operand::Const(constant) => Some(constant),
        }
    }

    /// The zero-extended bits of a constant.
    pub fn bits(self) -> Option<u64> {
        self.as_const().map(Const::bits)
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl From<Const> for Operand {
    fn from(constant: Const) -> Operand {
        Operand::Const(constant)
    }
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub args: Operands,
    pub results: SmallVec<[Value; 2]>,
    /// Limits a memory access to the lanes where this is true. Results are undefined elsewhere.
    pub guard: Option<Operand>,
    pub location: Location,
}

impl Inst {
    pub fn new(op: Op, args: &[Operand], results: &[Value]) -> Inst {
        let location = Location::default();
        Inst { op, args: args.into(), results: results.into(), guard: None, location }
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        self.args.iter().copied().chain(self.guard)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.args.iter_mut().chain(&mut self.guard)
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands().filter_map(Operand::as_value)
    }
}

/// A jump, with one argument for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    pub args: Vec<Operand>,
}

impl Edge {
    pub fn to(target: BlockId) -> Edge {
        Edge { target, args: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge where the condition is true.
    Branch(Operand, [Edge; 2]),
    #[default]
    Return,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return => &mut [],
        }
    }

    pub fn condition(&self) -> Option<Operand> {
        match self {
            Terminator::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        let args = self.edges().iter().flat_map(|edge| edge.args.iter().copied());
        self.condition().into_iter().chain(args)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let (condition, edges): (_, &mut [Edge]) = match self {
            Terminator::Branch(condition, edges) => (Some(condition), edges),
            other => (None, other.edges_mut()),
        };
        condition.into_iter().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
}

impl Block {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone + '_ {
        self.terminator.edges().iter().map(|edge| edge.target)
    }

    /// Every value that the instructions and the terminator read.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        let operands = self.insts.iter().flat_map(Inst::operands);
        operands.chain(self.terminator.operands()).filter_map(Operand::as_value)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.insts.iter_mut().flat_map(Inst::operands_mut).chain(self.terminator.operands_mut())
    }

    /// The parameters, then the instructions' results.
    pub fn definitions(&self) -> impl Iterator<Item = Value> + '_ {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }
}

/// What holds for every launch of a kernel, along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    /// No group is partial.
    pub group_size: Option<[u32; 3]>,
    pub group_count: Option<[u32; 3]>,
}

impl Geometry {
    pub fn items_per_group(&self) -> Option<u32> {
        Some(self.group_size?.into_iter().fold(1, u32::saturating_mul))
    }
}

/// A kernel, or a subroutine that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub blocks: Vec<Block>,
    /// Local memory that the kernel declares, from offset 0.
    pub local_bytes: u32,
    /// Private memory of one lane, from offset 0. A kernel shares it with its subroutines.
    pub private_bytes: u32,
    pub is_subroutine: bool,
    pub geometry: Geometry,
    /// The kernel's source may count on sub-groups of at most 16, unless a size is asked for.
    pub expects_16_lanes: bool,
    /// What a subroutine's callers must supply, scalars first. It is known once it is optimised.
    pub(crate) inputs: Vec<(Op, Type)>,
    pub(crate) overflow: Overflow,
    types: Vec<Type>,
}

impl Function {
    /// A kernel whose entry block returns at once.
    pub fn new(name: &str) -> Function {
        Function {
            name: name.to_owned(),
            blocks: vec![Block::default()],
            local_bytes: 0,
            private_bytes: 0,
            is_subroutine: false,
            geometry: Geometry::default(),
            expects_16_lanes: false,
            inputs: Vec::new(),
            overflow: Overflow::default(),
            types: Vec::new(),
        }
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Names a value, which the caller must then define.
    pub fn add_value(&mut self, ty: Type) -> Value {
        self.types.push(ty);
        Value(self.types.len() as u32 - 1)
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.add_value(ty);
        self[block].params.push(value);
        value
    }

    /// Appends an operation with one result, of type `ty`.
    pub fn append(&mut self, block: BlockId, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.add_value(ty);
        self[block].insts.push(Inst::new(op, args, &[result]));
        result.into()
    }

    /// Appends what gives the low and the high dword of an `i64`.
    pub fn append_halves(&mut self, block: BlockId, whole: Operand) -> [Operand; 2] {
        [Convert::Truncate, Convert::High]
            .map(|part| self.append(block, part.into(), Type::I32, &[whole]))
    }

    /// Appends an operation with no result.
    pub fn append_effect(&mut self, block: BlockId, op: Op, args: &[Operand]) {
        self[block].insts.push(Inst::new(op, args, &[]));
    }

    pub fn type_of(&self, operand: impl Into<Operand>) -> Type {
        match operand.into() {
            Operand::Value(value) => self.types[value.index()],
            Operand::Const(constant) => constant.ty(),
        }
    }

    /// One more than the highest value's number.
    /// Constants keep their types.
    pub(crate) fn retype_values(&mut self, from: Type, to: Type) {
        self.types.iter_mut().filter(|ty| **ty == from).for_each(|ty| *ty = to);
    }

    pub fn value_count(&self) -> usize {
        self.types.len()
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// Renumbers the blocks to follow `order`, and drops those that it leaves out.
    pub(crate) fn reorder(&mut self, order: &[BlockId]) {
        let mut renamed = vec![BlockId::ENTRY; self.blocks.len()];
        for (place, block) in order.iter().enumerate() {
            renamed[block.index()] = BlockId(place as u32);
        }
        self.blocks = order.iter().map(|&block| std::mem::take(&mut self[block])).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut()) {
            edge.target = renamed[edge.target.index()];
        }
    }

    /// A new block that passes its parameters on to `target`.
    pub(crate) fn add_forwarder(&mut self, target: BlockId) -> BlockId {
        let block = self.add_block();
        let params = self[target].params.clone();
        let args = params.iter().map(|&p| self.add_param(block, self.type_of(p)).into()).collect();
        self[block].terminator = Terminator::Jump(Edge { target, args });
        block
    }

    /// Each value that an edge passes, with the parameter that receives it.
    pub(crate) fn passed_values(&self) -> impl Iterator<Item = (Value, Value)> + '_ {
        let edges = self.blocks.iter().flat_map(|block| block.terminator.edges());
        let pairs = edges.flat_map(|edge| edge.args.iter().zip(&self[edge.target].params));
        pairs.filter_map(|(arg, &param)| Some((arg.as_value()?, param)))
    }

    pub(crate) fn note_inputs(&mut self) {
        let is_supplied = |op| matches!(op, Op::Input(_) | Op::LocalId(_) | Op::Parameter(_));
        let supplied = self[BlockId::ENTRY].insts.iter().filter(|inst| is_supplied(inst.op));
        self.inputs = supplied.map(|inst| (inst.op, self.type_of(inst.results[0]))).collect();
        self.inputs.sort_by_key(|input| !matches!(input.0, Op::Input(_)));
    }

    /// The register bytes of the values from the runtime that it reads.
    pub(crate) fn input_bytes(&self) -> u32 {
        let inputs = self[BlockId::ENTRY].insts.iter().filter(|i| matches!(i.op, Op::Input(_)));
        inputs.map(|inst| self.type_of(inst.results[0]).slot_bytes()).sum()
    }

    /// The block that defines each value.
    pub(crate) fn homes(&self) -> Vec<BlockId> {
        let mut homes = vec![BlockId::ENTRY; self.value_count()];
        for id in self.block_ids() {
            self[id].definitions().for_each(|value| homes[value.index()] = id);
        }
        homes
    }

    pub(crate) fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.value_count()];
        self.blocks.iter().flat_map(Block::uses).for_each(|value| counts[value.index()] += 1);
        counts
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}

/// The part of a subroutine's arguments and results that goes through memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Overflow {
    /// The area's offset.
    pub start: u32,
    pub parameters: Vec<u16>,
    /// How many of the last results.
    pub results: usize,
}
