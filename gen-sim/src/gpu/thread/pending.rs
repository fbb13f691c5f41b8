//! Checks the software scoreboard. Instructions take effect in order here, so this keeps what may
//! still be under way on hardware, and finds the accesses that no annotation makes wait for it.
//!
//! Sources: Mesa's `brw_fs_scoreboard.cpp`, and IGC's `SWSB_G4IR.cpp`.

use gen_isa::DescriptorSource::Immediate;
use gen_isa::{
    Decoded, Instruction, LOCAL_MEMORY_INDEX, Opcode, Operand, PIPE_DEPTH, Place, REGISTER_BYTES,
    RegisterSet, TOKEN_COUNT, TokenSet, registers_of,
};

use crate::base::{Outcome, Rule, Violation, lanes_of, require};

/// Bytes of the register file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Area {
    registers: RegisterSet,
    /// Those of the first two registers, unless it has all of every register.
    bytes: Option<u64>,
}

impl Area {
    /// One element.
    pub fn at(offset: usize, bytes: usize) -> Self {
        let mask = ((1 << bytes) - 1) << (offset % REGISTER_BYTES);
        Self { registers: registers_of(offset..offset + bytes), bytes: Some(mask) }
    }

    fn whole(registers: RegisterSet) -> Self {
        Self { registers, bytes: None }
    }

    fn of(operand: Operand, lanes: u8) -> Self {
        let (Place::Grf(start), Some(span)) = (operand.place, operand.grf_span(lanes)) else {
            return Self::default();
        };
        let element = |lane| {
            let offset = usize::from(start) % REGISTER_BYTES + operand.lane_offset(lane);
            ((1u64 << operand.ty.bytes()) - 1).unbounded_shl(offset as u32)
        };
        let bytes = (0..lanes.into()).fold(0, |bytes, lane| bytes | element(lane));
        Self { registers: registers_of(span), bytes: Some(bytes) }
    }

    fn bytes_in(self, register: usize) -> u32 {
        let place = register - self.registers.trailing_zeros() as usize;
        self.bytes
            .map_or(u32::MAX, |bytes| bytes.unbounded_shr((place * REGISTER_BYTES) as u32) as u32)
    }

    /// The first register in which the two have a byte in common.
    fn meets(self, other: Self) -> Option<usize> {
        let mut common = self.registers & other.registers;
        while common != 0 {
            let register = common.trailing_zeros() as usize;
            if self.bytes_in(register) & other.bytes_in(register) != 0 {
                return Some(register);
            }
            common &= common - 1;
        }
        None
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Accesses {
    read: [Area; 3],
    written: Area,
}

impl Accesses {
    fn of(instruction: &Instruction) -> Self {
        if !instruction.opcode.is_arithmetic() {
            let (read, written) = instruction.registers_used();
            let none = Area::default();
            let link = |operand| Area::of(Operand::strided(operand, 1), 2);
            return match instruction.opcode.is_branch() {
                true => Self {
                    read: [link(instruction.src[0]), none, none],
                    written: link(instruction.dst),
                },
                false => {
                    Self { read: [Area::whole(read), none, none], written: Area::whole(written) }
                }
            };
        }
        let area = |operand| Area::of(operand, instruction.lanes);
        Self { read: instruction.src.map(area), written: area(instruction.dst) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Math,
    Shared { function: u32, is_local: bool },
}

/// An instruction's reply cannot overtake the sources of an earlier one that took the same route
/// (IGC, `WARDepRequired`).
#[derive(Clone, Copy, PartialEq, Eq)]
struct Route {
    unit: Unit,
    first_lane: u8,
    lanes: u8,
}

impl Route {
    fn of(instruction: &Instruction) -> Option<Self> {
        let Instruction { first_lane, lanes, descriptor, extended_descriptor, .. } = *instruction;
        let unit = match (descriptor, extended_descriptor) {
            _ if instruction.opcode == Opcode::Math => Unit::Math,
            (Immediate(message), Immediate(extended)) if instruction.opcode.is_send() => {
                Unit::Shared {
                    function: extended & 0xf,
                    is_local: message as u8 == LOCAL_MEMORY_INDEX,
                }
            }
            _ => return None,
        };
        Some(Self { unit, first_lane, lanes })
    }
}

/// What a token's owner has yet to read and to write. For `math` that may be part of a register:
/// IGC uses the rest of it without a wait.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Owner {
    unread: [Area; 3],
    unwritten: Area,
    route: Option<Route>,
    /// The tokens of those before it in its unit, which reads sources in their order.
    follows: TokenSet,
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Pending {
    owners: [Owner; TOKEN_COUNT],
    /// The in-order instructions that may not have finished, the latest first.
    pipe: [Accesses; PIPE_DEPTH],
}

impl Pending {
    fn wait(&mut self, instruction: &Instruction) {
        let awaited = instruction.awaited_tokens();
        let named = awaited.sources | awaited.results;
        let read = lanes_of(named.into()).fold(named, |all, it| all | self.owners[it].follows);
        lanes_of(read.into()).for_each(|token| self.owners[token].unread = Default::default());
        lanes_of(awaited.results.into()).for_each(|token| self.owners[token] = Owner::default());
        if let Some(first_finished) = instruction.annotation.distance.checked_sub(1) {
            self.pipe[first_finished.into()..].fill(Accesses::default());
        }
    }

    fn check_read(&self, area: Area) -> Outcome {
        for (token, owner) in self.owners.iter().enumerate() {
            let clash = owner.unwritten.meets(area);
            require!(
                clash.is_none(),
                Rule::Scoreboard,
                "r{} is used before the result of token {token} is awaited",
                clash.unwrap_or_default()
            );
        }
        self.check_pipe(area, "writes", |earlier| [earlier.written])
    }

    /// Against the owners of tokens. The in-order pipe, which has no route, keeps its own writes in
    /// order, and behind its reads.
    fn check_write(&self, area: Area, route: Option<Route>) -> Outcome {
        for (token, owner) in self.owners.iter().enumerate() {
            let is_in_line = route.is_some() && route == owner.route;
            let unread = if is_in_line { &[][..] } else { &owner.unread };
            let clash = unread.iter().chain([&owner.unwritten]).find_map(|used| used.meets(area));
            require!(
                clash.is_none(),
                Rule::Scoreboard,
                "r{} is overwritten while the owner of token {token} may still use it",
                clash.unwrap_or_default()
            );
        }
        Ok(())
    }

    fn check_pipe<const N: usize>(
        &self,
        area: Area,
        verb: &str,
        used: fn(&Accesses) -> [Area; N],
    ) -> Outcome {
        for (distance, earlier) in (1..).zip(&self.pipe) {
            let clash = used(earlier).into_iter().find_map(|used| used.meets(area));
            require!(
                clash.is_none(),
                Rule::Scoreboard,
                "the instruction at distance {distance}, which {verb} r{}, is not awaited",
                clash.unwrap_or_default()
            );
        }
        Ok(())
    }

    fn issue(&mut self, instruction: &Instruction) -> Outcome {
        let accesses @ Accesses { read, written } = Accesses::of(instruction);
        for area in read.into_iter().filter(|area| area.registers != 0) {
            self.check_read(area)?;
        }
        let route = Route::of(instruction);
        self.check_write(written, route)?;
        if instruction.is_out_of_order() {
            self.check_pipe(written, "writes", |earlier| [earlier.written])?;
            self.check_pipe(written, "reads", |earlier| earlier.read)?;
        } else if instruction.is_in_order() {
            self.pipe.rotate_right(1);
            self.pipe[0] = accesses;
        }
        if let Some(token) = instruction.own_token() {
            let mut follows = 0;
            for (other, owner) in self.owners.iter_mut().enumerate() {
                let is_ahead =
                    route.zip(owner.route).is_some_and(|(own, its)| own.unit == its.unit);
                let is_reading = owner.unread.iter().any(|area| area.registers != 0);
                follows |= TokenSet::from(is_ahead && is_reading) << other;
                owner.follows &= !(1 << token);
            }
            self.owners[token] = Owner { unread: read, unwritten: written, route, follows };
        }
        Ok(())
    }
}

/// A way through a block. It depends only on the way through the blocks before.
#[derive(Default)]
pub struct Passage {
    after: Pending,
    /// The offset of what follows the block.
    end: usize,
    /// By offset, what is pending at each instruction whose registers show only when it runs.
    at_indirect: Vec<(usize, Pending)>,
    /// By offset, the registers whose results have not been awaited at each send.
    at_sends: Vec<(usize, RegisterSet)>,
}

impl Passage {
    /// An error comes with the index of the instruction at fault.
    pub fn through(&self, block: &[Decoded]) -> Result<Self, (usize, Box<Violation>)> {
        let end = block.last().map_or(self.end, |last| last.offset + last.length);
        let mut passage = Self { after: self.after.clone(), end, ..Self::default() };
        // The pipe empties during a jump: IGC measures distances as if none were taken.
        if block.first().is_some_and(|first| first.offset != self.end) {
            passage.after.pipe = Default::default();
        }
        for (index, Decoded { instruction, offset, .. }) in block.iter().enumerate() {
            passage.after.wait(instruction);
            let mut operands = instruction.sources().iter().chain([&instruction.dst]);
            if operands.any(|operand| matches!(operand.place, Place::Indirect { .. })) {
                passage.at_indirect.push((*offset, passage.after.clone()));
            }
            if instruction.opcode.is_send() {
                let unwritten =
                    passage.after.owners.iter().fold(0, |all, it| all | it.unwritten.registers);
                passage.at_sends.push((*offset, unwritten));
            }
            passage.after.issue(instruction).map_err(|violation| (index, violation))?;
        }
        Ok(passage)
    }

    pub fn ends_like(&self, other: &Self) -> bool {
        self.after == other.after && self.end == other.end
    }

    /// The registers that no result is due in when the send at `offset` goes out.
    pub fn settled_at(&self, offset: usize) -> RegisterSet {
        let found = self.at_sends.binary_search_by_key(&offset, |(known, _)| *known);
        found.map_or(0, |index| !self.at_sends[index].1)
    }

    fn at(&self, offset: usize) -> Option<&Pending> {
        let index = self.at_indirect.binary_search_by_key(&offset, |(known, _)| *known).ok()?;
        Some(&self.at_indirect[index].1)
    }

    /// For the instruction at `offset`.
    pub fn check_indirect_read(&self, offset: usize, area: Area) -> Outcome {
        self.at(offset).map_or(Ok(()), |pending| pending.check_read(area))
    }

    pub fn check_indirect_write(&self, offset: usize, area: Area) -> Outcome {
        self.at(offset).map_or(Ok(()), |pending| pending.check_write(area, None))
    }
}
