//! One message in progress, and what it can reach besides the batch's memory.

use gen_isa::{REGISTER_BYTES, Space};

use super::send::Send;
use crate::base::memory::Span;
use crate::base::random::poison;
use crate::base::watch::{Event, Interests, Origin, Watcher};
use crate::base::{Outcome, first_lanes, lanes_of};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::placement::Placement;
use crate::gpu::thread::Thread;

/// What a group's threads share.
#[derive(Default)]
pub struct Shared {
    pub(super) local: Vec<u8>,
    pub(super) local_index: u32,
    pub(super) barrier: u32,
    /// The threads that have signalled the barrier, as bits.
    pub(super) arrived: u64,
}

impl Shared {
    pub fn reset(&mut self, dispatch: &Dispatch, placement: &Placement, noise: u64) {
        self.local.resize(dispatch.local_bytes as usize, 0);
        poison(&mut self.local, noise);
        self.local_index = placement.local_index;
        self.barrier = placement.barrier;
        self.arrived = 0;
    }

    /// Notifies the threads, if all of them have signalled.
    pub fn complete_barrier(&mut self, threads: &mut [Thread]) {
        if self.arrived.count_ones() as usize == threads.len() {
            self.arrived = 0;
            threads.iter_mut().for_each(|thread| thread.notifications += 1);
        }
    }
}

/// A running thread's group, and whoever watches it.
pub struct Surroundings<'a> {
    pub(super) shared: &'a mut Shared,
    pub(super) watcher: &'a mut dyn Watcher,
    pub(super) interests: Interests,
}

impl<'a> Surroundings<'a> {
    pub fn new(shared: &'a mut Shared, watcher: &'a mut dyn Watcher) -> Self {
        Self { shared, interests: watcher.interests(), watcher }
    }
}

pub struct Request<'a, 'b> {
    pub thread: &'a mut Thread,
    pub around: &'a mut Surroundings<'b>,
    pub send: &'a Send,
    /// The enabled lanes, counted from the message's first.
    pub mask: u32,
}

impl Request<'_, '_> {
    /// Narrows the mask to the message's lanes.
    #[inline(always)]
    pub fn limit(&mut self, lanes: u8) {
        self.mask &= first_lanes(lanes.into());
    }

    /// The same, and by the header's pixel mask from `first_pixel` on.
    #[inline(always)]
    pub fn limit_by_pixels(&mut self, lanes: u8, first_pixel: u32) {
        self.limit(lanes);
        if let Some(header) = self.send.header(&self.thread.registers) {
            self.mask &= header[7] >> first_pixel;
        }
    }

    /// The enabled lanes in the order in which they store. Which of two wins is undefined.
    #[inline(always)]
    pub fn store_order(&self, seed: u64) -> impl Iterator<Item = usize> + Clone + use<> {
        let turn = (seed as u32).wrapping_add(self.thread.id.slot.into()) % 16;
        let rotated = (self.mask as u16).rotate_right(turn);
        lanes_of(rotated.into()).map(move |lane| (lane + turn as usize) % 16)
    }

    /// Where in the payload the data starts, in bytes.
    #[inline(always)]
    pub fn data_start(&self, space: Space, lanes: u8) -> usize {
        self.send.body() * REGISTER_BYTES + usize::from(lanes * space.address_bytes())
    }

    /// Each lane's address, with the header's global offset, which counts in the same unit.
    pub fn addresses(&self, space: Space, lanes: u8, scale: Option<u64>) -> [u64; 16] {
        let send = self.send;
        let registers = &self.thread.registers;
        let size = usize::from(space.address_bytes());
        let global = send
            .header(registers)
            .filter(|_| scale.is_some() && size == 4)
            .map_or(0, |header| header[2]);
        let mut addresses = [0; 16];
        for (lane, address) in addresses.iter_mut().enumerate().take(lanes.into()) {
            let value =
                registers.element(send.byte(send.body() * REGISTER_BYTES + lane * size), size);
            *address = if size == 8 {
                value
            } else {
                u64::from(global.wrapping_add(value as u32)) * scale.unwrap_or(1)
            };
        }
        addresses
    }

    /// Writes an element of the response, if there is one.
    #[inline]
    pub fn reply(&mut self, offset: usize, bytes: usize, value: u64) {
        let room = usize::from(self.send.site.descriptor.response) * REGISTER_BYTES;
        if let Some(response) = self.send.response.filter(|_| offset < room) {
            self.thread.registers.set_element(response + offset, bytes, value);
        }
    }

    #[inline(always)]
    pub fn local_span(&mut self) -> Span {
        let local = &mut self.around.shared.local;
        // SAFETY: a span of local memory is used within one message, which alone has the group.
        unsafe { Span::new(local.as_mut_ptr(), local.len()) }
    }

    #[inline(always)]
    pub fn is_watched_for(&self, interest: Interests) -> bool {
        self.around.interests.contains(interest)
    }

    /// Shows the watcher an event of this message.
    #[inline(always)]
    pub fn report<'e>(&'e mut self, event: impl FnOnce(Origin<'e>) -> Event<'e>) -> Outcome {
        self.around.watcher.see(event(Origin { thread: &self.thread.id, site: &self.send.site }))
    }
}
