//! The shared functions that threads send messages to: data port, sampler and gateway.

// Layer: a message
mod request;
mod send;

// Layer: from its addresses to bytes
mod access;
mod locate;
mod scratch;
mod window;

// Layer: what each kind of message does
mod atomics;
mod blocks;
mod filter;
mod gateway;
mod images;
mod probes;
mod rows;
mod sampler;
mod scattered;

use std::ops::AddAssign;

use gen_device::Family;
use gen_isa::Message;

pub use request::{Shared, Surroundings};
pub use send::Send;

use crate::base::Outcome;
use crate::base::watch::{Event, Interests};
use crate::gpu::image::surface::Surface;
use crate::gpu::state::read_surface;
use crate::gpu::thread::Thread;
use crate::gpu::walker::Walker;
use request::Request;
use scattered::Layout;
use window::Window;

/// What a walker's threads have done.
#[derive(Default)]
pub struct Totals {
    pub instructions: u64,
    pub messages: u64,
    pub scratch_messages: u64,
    pub bytes: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.messages += other.messages;
        self.scratch_messages += other.scratch_messages;
        self.bytes += other.bytes;
    }
}

/// One host thread's way to memory during one walker.
pub struct Port<'a> {
    pub walker: Walker<'a>,
    pub family: &'static Family,
    pub totals: Totals,
    slot_count: u16,
    /// By binding-table index, read at their first use.
    surfaces: Vec<Option<Surface>>,
    windows: Vec<Option<Window>>,
    /// One message has passed the checks on local memory, which are the same for all threads.
    has_local_window: bool,
    /// The one that the last access led to, as the next mostly does.
    recent_object: usize,
}

impl<'a> Port<'a> {
    pub fn new(walker: Walker<'a>) -> Self {
        let gpu = walker.settings.gpu();
        Self {
            walker,
            family: gpu.family,
            totals: Totals::default(),
            slot_count: walker.dispatch.slot_count(gpu) as u16,
            surfaces: Vec::new(),
            windows: Vec::new(),
            has_local_window: false,
            recent_object: 0,
        }
    }

    #[inline(always)]
    fn surface(&mut self, index: u8) -> Outcome<&Surface> {
        let slot = usize::from(index);
        if self.surfaces.get(slot).is_none_or(Option::is_none) {
            self.surfaces.resize(self.surfaces.len().max(slot + 1), None);
            self.surfaces[slot] =
                Some(read_surface(self.family, self.walker.memory, self.walker.dispatch, index)?);
        }
        Ok(self.surfaces[slot].as_ref().expect("it was just read"))
    }

    /// Carries out a message for the lanes of `mask`.
    #[inline(always)]
    pub fn send(
        &mut self,
        thread: &mut Thread,
        around: &mut Surroundings,
        send: &Send,
        mask: u32,
    ) -> Outcome {
        thread.replies.named |= send.named;
        if let Some(passage) = &thread.passage {
            thread.replies.named |= passage.settled_at(send.site.offset as usize);
        }
        if let Some(registers) = thread.replies.take_awaited() {
            around.watcher.see(Event::Awaited(&thread.id, registers))?;
        }
        let mut request = Request { thread, around, send, mask };
        let mut is_reported = request.is_watched_for(Interests::EVERY_MESSAGE);
        if mask != 0 {
            self.totals.messages += 1;
            if let Message::Untyped { direction, space, lanes, channels } =
                send.site.descriptor.message
            {
                request.limit_by_pixels(lanes, 0);
                if !self.try_untyped(&mut request, direction, space, lanes, channels)? {
                    self.deliver(&mut request)?;
                }
            } else {
                self.deliver(&mut request)?;
                is_reported |= !send.site.is_on_untyped_memory();
            }
        }
        if is_reported {
            request.report(|origin| Event::Sent(origin, mask))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn deliver(&mut self, request: &mut Request) -> Outcome {
        let site = &request.send.site;
        match site.descriptor.message {
            Message::Untyped { direction, space, lanes, channels } => {
                self.scattered(request, direction, space, Layout::untyped(lanes, channels))
            }
            Message::ByteScattered { direction, space, lanes, bytes } => {
                self.scattered(request, direction, space, Layout::bytes(lanes, bytes))
            }
            Message::Scattered { direction, space, lanes, bytes, count } => {
                let layout = Layout::elements(space, lanes, bytes, count);
                self.scattered(request, direction, space, layout)
            }
            Message::Atomic { op, space, lanes, bytes, .. } => {
                self.atomic(request, op, space, lanes, bytes.into())
            }
            Message::Block { direction, space, bytes, aligned } => {
                let unit = if aligned { blocks::Unit::Owords } else { blocks::Unit::Bytes };
                self.block(request, direction, space, bytes.into(), unit)
            }
            Message::Scratch { direction, offset, registers } => {
                self.totals.scratch_messages += 1;
                self.scratch_block(request, direction, offset, registers)
            }
            Message::Typed { direction, surface, channels, high_lanes } => {
                request.limit_by_pixels(8, 8 * u32::from(high_lanes));
                self.typed(request, direction, surface, channels)
            }
            Message::TypedAtomic { op, surface, high_lanes, .. } => {
                request.limit_by_pixels(8, 8 * u32::from(high_lanes));
                self.typed_atomic(request, op, surface)
            }
            Message::MediaBlock { direction, surface } => {
                self.media_block(request, direction, surface)
            }
            Message::Sample { kind, surface, sampler, lanes, returns_halves } => {
                request.thread.replies.expect(site.reply);
                if lanes == 4 {
                    return self.load_narrow(request, kind, surface);
                }
                let channel_bytes = if returns_halves { 2 } else { 4 };
                self.sample(request, kind, surface, sampler, lanes, channel_bytes)
            }
            // Memory is flat, so these matter only to those who watch.
            Message::Fence { .. }
            | Message::LocalFence
            | Message::RenderFence
            | Message::SamplerFlush => {
                request.thread.replies.expect(site.reply);
                Ok(())
            }
            Message::Barrier => self.signal_barrier(request),
            Message::EndOfThread => Ok(()),
        }
    }
}
