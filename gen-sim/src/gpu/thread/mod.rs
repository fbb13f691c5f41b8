//! A hardware thread's state.

mod arrays;
mod nesting;
mod pending;
mod registers;
mod replies;

use std::sync::Arc;

use gen_device::Family;
use gen_isa::REGISTER_BYTES;

pub use arrays::{each_lane, equal_lanes, lane_bits, select, spread, zip};
pub use nesting::Nesting;
pub use pending::{Area, Passage};
pub use registers::{FILE_BYTES, Registers, temporary};
pub use replies::{Replies, registers_named};

use crate::base::random::poison;
use crate::base::watch::ThreadId;

/// f0 in the low half, and f1 in the high half.
#[derive(Default)]
pub struct Flags {
    bits: u64,
    defined: u64,
    /// The two registers, as bits, that were written and not read since.
    pub unread: u8,
}

impl Flags {
    /// Whether the bits of `mask`, from `shift` on, have all been written.
    pub fn are_defined(&self, shift: u8, mask: u32) -> bool {
        !self.defined >> shift & u64::from(mask) == 0
    }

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
    #[inline(always)]
    pub fn park(&mut self, lanes: u32, at: u32) {
        if lanes != 0 {
            self.active &= !lanes;
            self.resume_at = select(lanes, [at; 32], self.resume_at);
        }
    }

    #[inline(always)]
    pub fn waiting_at(&self, at: u32) -> u32 {
        equal_lanes(self.resume_at, [at; 32]) & self.dispatched & !self.active
    }

    #[inline(always)]
    pub fn wake(&mut self, at: u32) {
        if self.active != self.dispatched {
            self.active |= self.waiting_at(at) & !self.broken;
        }
    }
}

pub struct Thread {
    pub id: ThreadId,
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
    pub has_used_scratch: bool,
    pub replies: Replies,
    /// Through its current block, where the scoreboard is the software's.
    pub passage: Option<Arc<Passage>>,
    pub nesting: Nesting,
}

impl Thread {
    pub fn new(family: &'static Family) -> Self {
        Self {
            id: ThreadId::default(),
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
            has_used_scratch: false,
            replies: Replies::default(),
            passage: None,
            nesting: Nesting::default(),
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
        self.accumulator_defined = 0;
        self.status = 0;
        self.state = State::Running;
        self.notifications = 0;
        self.has_used_scratch = false;
        self.replies = Replies::default();
        self.passage = None;
        self.nesting = Nesting::new(noise);
    }
}
