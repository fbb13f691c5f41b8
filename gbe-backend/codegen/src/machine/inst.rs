//! Instructions and their operands.

use super::storage::VReg;
use crate::ir::Location;
use gen_isa::{Condition, Descriptor, MathFunction, Message, Opcode, Operand};
use smallvec::SmallVec;

/// The lanes in each half of a SIMD32 thread.
pub const HALF: u8 = 16;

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

    pub fn merging(self) -> Ref {
        Ref { merges: true, ..self }
    }

    /// As one of several parts that are written in turn: all but part 0 merge.
    pub fn as_part(self, part: u32) -> Ref {
        Ref { merges: part > 0, ..self }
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
    /// Adds in place, but only in the upper half of a SIMD32 thread. Only widening sees it.
    AddInUpperHalf,
    /// Gives a scalar with a bit set for each running lane that passes the guard, which has one
    /// test for each half of the thread.
    Ballot,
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
    /// Of the subroutine with this index. In a widened program, here and in the next two, the upper
    /// half's register follows each of the lower half's.
    Call(u16),
    /// A subroutine's first and last instructions. Each has the return address first, and then
    /// the arguments or the results.
    Enter,
    Return,
}

/// The lanes that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// The half of a SIMD32 thread that they are in, 0 or 1.
    pub const fn half(self) -> u8 {
        self.first / HALF
    }

    /// These lanes, moved to the half of the thread that `other` is in.
    pub const fn beside(self, other: Lanes) -> Lanes {
        Lanes { first: if self.masked { other.half() * HALF } else { 0 }, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub kind: Kind,
    pub lanes: Lanes,
    pub dsts: SmallVec<[Ref; 1]>,
    pub srcs: SmallVec<[Ref; 3]>,
    pub guard: Option<Guard>,
    pub location: Location,
    /// The allocator added it, to move a value or to make a constant again.
    pub is_added: bool,
}

impl Inst {
    pub fn new(kind: Kind, lanes: Lanes, dsts: &[Ref], srcs: &[Ref]) -> Inst {
        Inst {
            kind,
            lanes,
            dsts: dsts.into(),
            srcs: srcs.into(),
            guard: None,
            location: Location::default(),
            is_added: false,
        }
    }

    pub fn mov(lanes: Lanes, dst: Ref, src: Ref) -> Inst {
        Inst::new(Kind::Alu(Opcode::Mov), lanes, &[dst], &[src])
    }

    pub fn added(self) -> Inst {
        Inst { is_added: true, ..self }
    }

    /// The operands of its guard.
    pub fn tested(&self) -> impl Iterator<Item = &Ref> {
        self.guard.iter().flat_map(|guard| &guard.tests).flat_map(|test| &test.operands)
    }

    /// The destinations, the sources and the operands of the guard.
    pub fn operands(&self) -> impl Iterator<Item = &Ref> {
        self.dsts.iter().chain(&self.srcs).chain(self.tested())
    }

    /// Includes the destinations that merge.
    pub fn reads(&self) -> impl Iterator<Item = VReg> + '_ {
        let merged = self.dsts.iter().filter(|dst| dst.merges);
        self.srcs.iter().chain(self.tested()).chain(merged).filter_map(|operand| operand.vreg)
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

    /// Whether a SIMD32 thread runs it once, with the operands of both halves.
    pub fn serves_both_halves(&self) -> bool {
        matches!(
            self.kind,
            Kind::Branch | Kind::Ballot | Kind::Call(_) | Kind::Enter | Kind::Return
        )
    }

    pub fn loads_constant(&self) -> bool {
        self.kind == Kind::Alu(Opcode::Mov) && self.srcs[0].operand.is_immediate()
    }
}
