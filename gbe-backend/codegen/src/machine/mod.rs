//! Gen instructions on virtual registers: what lies between selection and emission.
//!
//! The blocks are those of the laid-out function. An instruction covers all its lanes, however many
//! registers that takes, and carries the comparisons that predicate it, so flags need no allocator.

mod habits;
pub mod reserved;

pub use habits::Habits;

use crate::analysis::liveness::{Accesses, Liveness};
use crate::ir::{BlockId, Location};
use crate::layout::Layout;
use gen_isa::{Condition, Descriptor, MathFunction, Message, Opcode, Operand, Place};
use smallvec::SmallVec;

pub use gen_binary::REGISTER_BYTES;

/// The lanes in each half of a SIMD32 thread.
pub const HALF: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(pub u32);

impl VReg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    pub bytes: u32,
    pub align: u32,
    /// Each lane has its own bytes, and writes leave inactive lanes alone.
    pub per_lane: bool,
    /// The byte at which the thread's payload, or the calling convention, wants it.
    pub fixed: Option<u32>,
    /// It is fixed by the calling convention, lives only around a call, and is never spilled.
    pub pinned: bool,
}

impl Storage {
    pub fn new(bytes: u32, per_lane: bool) -> Storage {
        Storage { bytes, align: bytes.min(REGISTER_BYTES), per_lane, fixed: None, pinned: false }
    }

    /// Whole registers that no lane owns, as many as a scratch message can move.
    pub fn holding(bytes: u32) -> Storage {
        Storage::new(bytes.max(REGISTER_BYTES).next_power_of_two(), false)
    }
}

/// An operand. With a virtual register, its place counts from that register's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref {
    pub vreg: Option<VReg>,
    pub operand: Operand,
    /// As a destination, it leaves a part of the register that is still needed.
    pub merges: bool,
}

impl Ref {
    pub fn new(vreg: VReg, operand: Operand) -> Ref {
        Ref { vreg: Some(vreg), operand, merges: false }
    }

    /// The start of a register, for instructions that ignore types and regions.
    pub fn whole(vreg: VReg) -> Ref {
        Ref::new(vreg, Operand::at(0, gen_isa::Type::Ud))
    }

    pub fn map(self, change: impl FnOnce(Operand) -> Operand) -> Ref {
        Ref { operand: change(self.operand), ..self }
    }

    pub fn merging(self, merges: bool) -> Ref {
        Ref { merges, ..self }
    }
}

/// An immediate, or a place outside the allocator's care.
impl From<Operand> for Ref {
    fn from(operand: Operand) -> Ref {
        Ref { vreg: None, operand, merges: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub condition: Condition,
    pub operands: [Ref; 2],
}

/// A predicate: all of the tests, or `any` of them, perhaps `inverted`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guard {
    pub tests: Vec<Test>,
    pub any: bool,
    pub inverted: bool,
}

/// How a message must stay ordered against others of its alias class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Free,
    Reads(usize),
    Writes(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alu(Opcode),
    Saturating(Opcode),
    /// `cmp`, or the `sel` of a minimum or maximum.
    Conditional(Opcode, Condition),
    Math(MathFunction),
    /// The high dword of the product of two dwords, made in the accumulator.
    MultiplyHigh,
    /// Adds to its words the number of the first lane of its half. Only widening sees it.
    AddFirstLane,
    /// Reads the first source at the byte offsets in the second, one for each lane.
    Gather,
    /// The sources lie side by side, as the destinations do, but for a split send's first.
    Send(Descriptor, Ordering),
    /// Keeps all accesses on their side. Any message is sent with r0, and its reply is awaited.
    Fence(Option<Message>),
    Barrier,
    /// Each moves whole registers, to or from this many registers into the scratch space.
    Spill(u32),
    Fill(u32),
    /// Ends a block that has two successors. Lanes that pass the guard take the first. In a
    /// widened program, a masked one has the tests of each half in turn.
    Branch,
    /// Of the subroutine with this index.
    Call(u16),
    /// A subroutine's first and last instructions. Each has the return address first, and then
    /// the arguments or the results.
    Enter,
    Return,
}

/// The lanes that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub first: u8,
    pub count: u8,
    pub masked: bool,
}

impl Lanes {
    pub const SCALAR: Lanes = Lanes::unmasked(1);

    pub const fn masked(count: u32) -> Lanes {
        Lanes { first: 0, count: count as u8, masked: true }
    }

    pub const fn unmasked(count: u32) -> Lanes {
        Lanes { first: 0, count: count as u8, masked: false }
    }

    /// These lanes, moved to the half of the thread that `other` is in.
    pub const fn beside(self, other: Lanes) -> Lanes {
        Lanes { first: if self.masked { other.first / HALF * HALF } else { 0 }, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub kind: Kind,
    pub lanes: Lanes,
    pub dsts: SmallVec<[Ref; 1]>,
    pub srcs: SmallVec<[Ref; 3]>,
    pub guard: Option<Guard>,
    pub location: Location,
}

impl Inst {
    pub fn new(kind: Kind, lanes: Lanes, dsts: &[Ref], srcs: &[Ref]) -> Inst {
        let location = Location::default();
        Inst { kind, lanes, dsts: dsts.into(), srcs: srcs.into(), guard: None, location }
    }

    pub fn mov(lanes: Lanes, dst: Ref, src: Ref) -> Inst {
        Inst::new(Kind::Alu(Opcode::Mov), lanes, &[dst], &[src])
    }

    /// Includes the destinations that merge.
    pub fn reads(&self) -> impl Iterator<Item = VReg> + '_ {
        let tested = self.guard.iter().flat_map(|guard| &guard.tests).flat_map(|t| &t.operands);
        let merged = self.dsts.iter().filter(|dst| dst.merges);
        self.srcs.iter().chain(tested).chain(merged).filter_map(|operand| operand.vreg)
    }

    pub fn writes(&self) -> impl Iterator<Item = VReg> + '_ {
        self.dsts.iter().filter_map(|dst| dst.vreg)
    }

    pub fn vregs_mut(&mut self) -> impl Iterator<Item = &mut VReg> {
        let tests = self.guard.iter_mut().flat_map(|guard| &mut guard.tests);
        let operands = self.dsts.iter_mut().chain(&mut self.srcs);
        operands.chain(tests.flat_map(|test| &mut test.operands)).filter_map(|r| r.vreg.as_mut())
    }

    /// Whether it does nothing but compute its destinations.
    pub fn is_arithmetic(&self) -> bool {
        matches!(
            self.kind,
            Kind::Alu(_)
                | Kind::Saturating(_)
                | Kind::Conditional(..)
                | Kind::Math(_)
                | Kind::MultiplyHigh
        )
    }

    pub fn loads_constant(&self) -> bool {
        self.kind == Kind::Alu(Opcode::Mov) && self.srcs[0].operand.is_immediate()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The lanes of one instruction, and how many such sets a thread has.
    pub simd: u32,
    pub halves: u32,
    pub blocks: Vec<Vec<Inst>>,
    pub storage: Vec<Storage>,
}

impl Program {
    pub fn add_vreg(&mut self, storage: Storage) -> VReg {
        self.storage.push(storage);
        VReg(self.storage.len() as u32 - 1)
    }

    /// A register of the same kind that is free to go anywhere.
    pub fn add_twin(&mut self, vreg: VReg) -> VReg {
        self.add_vreg(Storage { fixed: None, ..self[vreg] })
    }

    pub fn numbered_blocks(&self) -> impl Iterator<Item = (BlockId, &Vec<Inst>)> {
        (0..).map(BlockId).zip(&self.blocks)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flatten()
    }

    /// The per-lane registers of which `inst` reads other lanes than those that it writes.
    pub fn read_across_lanes<'a>(&'a self, inst: &'a Inst) -> impl Iterator<Item = VReg> + 'a {
        let crosses =
            |source: &&Ref| inst.kind == Kind::Gather || source.operand.lane_offset(1) == 0;
        let sources = inst.srcs.iter().filter(crosses).filter_map(|source| source.vreg);
        sources.filter(|&vreg| inst.kind == Kind::Gather || self[vreg].per_lane)
    }

    /// One entry for each call.
    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.insts().filter_map(|inst| match inst.kind {
            Kind::Call(callee) => Some(callee.into()),
            _ => None,
        })
    }

    /// The destination and source of a move that copies all of one register to another like it.
    pub fn as_copy(&self, inst: &Inst) -> Option<(VReg, VReg)> {
        let (Kind::Alu(Opcode::Mov), [dst], [src]) = (inst.kind, &inst.dsts[..], &inst.srcs[..])
        else {
            return None;
        };
        let (to, from) = (dst.vreg?, src.vreg?);
        let bytes = dst.operand.ty.bytes() as u32 * u32::from(inst.lanes.count);
        let is_plain = src.operand.ty == dst.operand.ty
            && src.operand.place == Place::Grf(0)
            && (inst.lanes.count == 1 || src.operand.lane_offset(1) > 0)
            && !(src.operand.negate || src.operand.abs);
        let is_alike = [to, from].iter().all(|&vreg| self[vreg].per_lane == inst.lanes.masked);
        (is_plain && is_alike && self[to].bytes == bytes && self[from].bytes == bytes)
            .then_some((to, from))
    }

    /// The lanes and the type in which a move copies all that `vreg` holds for the running lanes.
    pub fn shape(&self, vreg: VReg) -> (Lanes, gen_isa::Type) {
        let Storage { bytes, per_lane, .. } = self[vreg];
        let lanes =
            if per_lane { Lanes::masked(self.simd) } else { Lanes::unmasked(bytes.div_ceil(4)) };
        (lanes, gen_isa::Type::integer((bytes / u32::from(lanes.count)) as usize, false))
    }

    /// Copies all of `from`, for inactive lanes too, to the start of `to` or the other way round.
    pub fn raw_copy(&self, to: VReg, from: VReg) -> Inst {
        let bytes = self[to].bytes.min(self[from].bytes);
        let ty = gen_isa::Type::integer(bytes.min(4) as usize, false);
        let [to, from] = [to, from].map(|vreg| Ref::new(vreg, Operand::at(0, ty)));
        Inst::mov(Lanes::unmasked(bytes.div_ceil(4)), to, from)
    }

    pub fn liveness(&self, layout: &Layout) -> Liveness {
        let mut accesses = Accesses::new(self.storage.len());
        for (id, block) in self.numbered_blocks() {
            for inst in block {
                inst.reads().for_each(|vreg| accesses.read(id, vreg.0));
                inst.writes().for_each(|vreg| accesses.write(id, vreg.0));
            }
        }
        accesses.solve(&layout.cfg, self.blocks.len())
    }

    /// Deletes the arithmetic that selection folded into all its users.
    pub fn remove_unused(&mut self) {
        let mut reads = vec![0u32; self.storage.len()];
        self.insts().flat_map(foreign_reads).for_each(|vreg| reads[vreg.index()] += 1);
        for block in self.blocks.iter_mut().rev() {
            block.reverse();
            block.retain(|inst| {
                let is_used = !inst.is_arithmetic() || inst.writes().any(|v| reads[v.index()] > 0);
                if !is_used {
                    foreign_reads(inst).for_each(|vreg| reads[vreg.index()] -= 1);
                }
                is_used
            });
            block.reverse();
        }
    }
}

fn foreign_reads(inst: &Inst) -> impl Iterator<Item = VReg> + '_ {
    inst.reads().filter(|&read| inst.writes().all(|written| written != read))
}

impl std::ops::Index<VReg> for Program {
    type Output = Storage;

    fn index(&self, vreg: VReg) -> &Storage {
        &self.storage[vreg.index()]
    }
}
