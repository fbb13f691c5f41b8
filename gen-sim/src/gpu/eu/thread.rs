//! A hardware thread's registers, and how an instruction finds its enabled lanes.

use gen_device::Family;
use gen_isa::{Instruction, Opcode, Options, Predicate, REGISTER_BYTES, REGISTER_COUNT, Reduction};

use crate::base::random::poison;
use crate::base::{Outcome, Rule, first_lanes, lanes_of, require};
use crate::gpu::port::Replies;

pub const FILE_BYTES: usize = REGISTER_COUNT * REGISTER_BYTES;
/// Lets vector code read sixteen elements from anywhere in the file without a bounds check.
const PADDING_BYTES: usize = 16 * 64;

/// Where the `index`th of four arrays of sixteen dwords is, in which instructions keep the values
/// between their stages.
pub const fn temporary(index: usize) -> usize {
    FILE_BYTES + PADDING_BYTES + 64 * index
}

/// The general registers, and the temporaries after them.
#[repr(align(64))]
pub struct Registers(pub [u8; temporary(4)]);

impl Registers {
    #[inline(always)]
    pub fn bytes<const N: usize>(&self, offset: usize) -> [u8; N] {
        *self.0[offset..].first_chunk().expect("the file is padded")
    }

    #[inline(always)]
    pub fn dword(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.bytes(offset))
    }

    #[inline(always)]
    pub fn dwords<const N: usize>(&self, offset: usize) -> [u32; N] {
        let dwords = self.0[offset.min(temporary(3))..][..4 * N].as_chunks().0;
        each_lane(|lane| u32::from_le_bytes(dwords[lane]))
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, offset: usize, values: [u32; N]) {
        let dwords = self.0[offset.min(temporary(3))..][..4 * N].as_chunks_mut().0;
        for lane in 0..N {
            dwords[lane] = values[lane].to_le_bytes();
        }
    }

    /// Writes the dwords of the lanes in `mask`.
    #[inline(always)]
    pub fn set_dwords<const N: usize>(&mut self, offset: usize, values: [u32; N], mask: u32) {
        self.store(offset, select(mask, values, self.dwords(offset)));
    }

    /// An element of 1 to 8 bytes, zero-extended.
    #[inline(always)]
    pub fn element(&self, offset: usize, bytes: usize) -> u64 {
        u64::from_le_bytes(self.bytes(offset)) & u64::MAX >> (64 - 8 * bytes)
    }

    #[inline(always)]
    pub fn set_element(&mut self, offset: usize, bytes: usize, value: u64) {
        let value = value.to_le_bytes();
        match bytes {
            1 => self.0[offset] = value[0],
            2 => self.0[offset..][..2].copy_from_slice(&value[..2]),
            4 => self.0[offset..][..4].copy_from_slice(&value[..4]),
            _ => self.0[offset..][..8].copy_from_slice(&value),
        }
    }
}

/// As `std::array::from_fn`, but always inlined, and so compiled for the caller's vector unit.
#[inline(always)]
pub fn each_lane<const N: usize>(value: impl Fn(usize) -> u32) -> [u32; N] {
    let mut values = [0; N];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// Takes each lane from `set` or `clear`, by its bit of `mask`.
#[inline(always)]
pub fn select<const N: usize>(mask: u32, set: [u32; N], clear: [u32; N]) -> [u32; N] {
    each_lane(|lane| {
        let chosen = u32::from(mask & 1 << lane != 0).wrapping_neg();
        set[lane] & chosen | clear[lane] & !chosen
    })
}

/// f0 in the low half, and f1 in the high half.
#[derive(Default)]
pub struct Flags {
    bits: u64,
    defined: u64,
    /// The two registers, as bits, that were written and not read since.
    pub unread: u8,
}

impl Flags {
    /// The bits from `shift` on.
    #[inline(always)]
    pub fn read(&mut self, shift: u8) -> u32 {
        self.unread &= !(1 << (shift / 32));
        (self.bits >> shift) as u32
    }

    #[inline(always)]
    pub fn write(&mut self, shift: u8, values: u32, mask: u32) {
        let mask = u64::from(mask) << shift;
        self.bits = self.bits & !mask | u64::from(values) << shift & mask;
        self.defined |= mask;
        self.unread |= 1 << (shift / 32);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// At a `wait`.
    Waiting,
    Ended,
}

/// How far the thread's global writes have got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    Ordered,
    Unfenced,
    /// A fence has been sent that the thread has not waited for.
    HalfFenced,
}

/// Which lanes run, and where the others wait.
#[derive(Default)]
pub struct Lanes {
    pub dispatched: u32,
    pub active: u32,
    /// Lanes that left a loop by `break`, and so resume after its `while`.
    pub broken: u32,
    /// Lanes that have not returned from the current call.
    pub called: u32,
    pub resume_at: [u32; 32],
}

impl Lanes {
    pub fn park(&mut self, lanes: u32, at: u32) {
        self.active &= !lanes;
        lanes_of(lanes).for_each(|lane| self.resume_at[lane] = at);
    }

    #[inline(always)]
    pub fn waiting_at(&self, at: u32) -> u32 {
        let here =
            (0..32).fold(0, |mask, lane| mask | u32::from(self.resume_at[lane] == at) << lane);
        here & self.dispatched & !self.active
    }

    #[inline(always)]
    pub fn wake(&mut self, at: u32) {
        if self.active != self.dispatched {
            self.active |= self.waiting_at(at) & !self.broken;
        }
    }
}

pub struct Thread {
    pub family: &'static Family,
    pub registers: Registers,
    pub flags: Flags,
    pub lanes: Lanes,
    pub address: [u8; 32],
    /// By element: a float's bits, or an integer with its extra precision.
    pub accumulator: [i64; 32],
    pub accumulator_defined: u32,
    /// cr0.0.
    pub control: u32,
    /// sr0.1, whose bits 11 to 8 say where Haswell finds the group's local memory.
    pub status: u32,
    pub state: State,
    pub notifications: u32,
    /// tm0: modelled cycles with timing, and else the instructions executed.
    pub clock: u64,
    /// The block that it runs next.
    pub block: usize,
    /// Its place in its group.
    pub index: u16,
    pub slot: u16,
    pub has_used_scratch: bool,
    pub writes: Writes,
    pub replies: Replies,
}

impl Thread {
    pub fn new(family: &'static Family) -> Self {
        Self {
            family,
            registers: Registers([0; _]),
            flags: Flags::default(),
            lanes: Lanes::default(),
            address: [0; _],
            accumulator: [0; _],
            accumulator_defined: 0,
            control: 0,
            status: 0,
            state: State::Ended,
            notifications: 0,
            clock: 0,
            block: 0,
            index: 0,
            slot: 0,
            has_used_scratch: false,
            writes: Writes::Ordered,
            replies: Replies::default(),
        }
    }

    /// Makes it a new thread, with poison in all that the payload does not set.
    pub fn reset(
        &mut self,
        header: [u32; 8],
        payload: &[u8],
        mask: u32,
        poisoned: &Registers,
        noise: u64,
    ) {
        self.registers.0[..FILE_BYTES].copy_from_slice(&poisoned.0[..FILE_BYTES]);
        self.registers.set_dwords(0, header, 0xff);
        self.registers.0[REGISTER_BYTES..][..payload.len()].copy_from_slice(payload);
        self.flags = Flags { bits: noise, ..Flags::default() };
        self.lanes = Lanes { dispatched: mask, active: mask, ..Lanes::default() };
        poison(&mut self.address, noise);
        (self.accumulator_defined, self.status) = (0, 0);
        self.state = State::Running;
        self.notifications = 0;
        self.has_used_scratch = false;
        self.writes = Writes::Ordered;
        self.replies.clear();
    }
}

/// The part of an instruction that decides which of its lanes execute. Masks count from its first.
#[derive(Clone, Copy)]
pub struct Gate {
    pub all: u32,
    /// All ones with NoMask.
    unmasked: u32,
    first_lane: u8,
    /// Where its lanes' bits are among the flags.
    pub flag_shift: u8,
    predicate: Option<Predicate>,
    /// The predicate picks a source instead of disabling lanes.
    selects: bool,
}

impl Gate {
    pub fn new(instruction: &Instruction) -> Self {
        Self {
            all: first_lanes(instruction.lanes.into()),
            unmasked: u32::from(instruction.has(Options::NO_MASK)).wrapping_neg(),
            first_lane: instruction.first_lane,
            flag_shift: 16 * instruction.flag as u8 + instruction.first_lane,
            predicate: instruction.predicate,
            selects: instruction.opcode == Opcode::Sel,
        }
    }

    /// The enabled lanes, and the predicate.
    #[inline(always)]
    pub fn evaluate(&self, thread: &mut Thread) -> Outcome<(u32, u32)> {
        let live = (thread.lanes.active >> self.first_lane | self.unmasked) & self.all;
        let Some(Predicate { reduction, inverted }) = self.predicate else {
            return Ok((live, u32::MAX));
        };
        let bits = match reduction {
            Reduction::None => thread.flags.read(self.flag_shift),
            _ => self.reduce(&mut thread.flags, reduction)?,
        };
        let holds = if inverted { !bits } else { bits };
        Ok((if self.selects { live } else { live & holds }, holds))
    }

    fn reduce(&self, flags: &mut Flags, reduction: Reduction) -> Outcome<u32> {
        let (size, all) = (reduction.group(), reduction.needs_all());
        if size == 1 {
            let [f0, f1] = [0, 32].map(|register| flags.read(register + self.flag_shift % 32));
            return Ok(if all { f0 & f1 } else { f0 | f1 });
        }
        let (group, first) = (first_lanes(size), u32::from(self.first_lane));
        let mut holds = 0;
        for start in (first / size * size..first + self.all.count_ones()).step_by(size as usize) {
            let shift = self.flag_shift - self.first_lane + start as u8;
            require!(
                !flags.defined >> shift & u64::from(group) == 0,
                Rule::FlagReduction,
                "the {} predicate reads flag bits that were never written",
                reduction.name()
            );
            let bits = flags.read(shift) & group;
            if if all { bits == group } else { bits != 0 } {
                holds |= group << start;
            }
        }
        Ok(holds >> first)
    }
}
