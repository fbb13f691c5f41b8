//! The shared functions that threads send messages to: data port, sampler and gateway.

mod access;
mod buffers;
mod fences;
mod images;
mod replies;
mod sampler;
mod texels;

use gen_device::Family;
use gen_isa::{Descriptor, Instruction, Message, Options, Place, REGISTER_BYTES};

pub use replies::{RegisterSet, Replies, registers_named};

use crate::base::random::poison;
use crate::base::{Outcome, Rule, first_lanes, require};
use crate::check::hazards::{Footprint, History};
use crate::gpu::dispatch::{Dispatch, Placement};
use crate::gpu::eu::{Registers, Thread, Writes};
use crate::gpu::image::surface::Surface;
use crate::gpu::state::read_surface;
use crate::gpu::walker::Walker;
use crate::timing::Traffic;
use replies::{Answer, registers_of};
use texels::WorkItem;

/// The bit of a fence's controls that flushes written data from L3.
const FLUSH_WRITTEN_DATA: u8 = 0x10;

/// What a walker's threads have done.
#[derive(Default)]
pub struct Totals {
    pub instructions: u64,
    pub messages: u64,
    pub scratch_messages: u64,
    pub bytes: u64,
    pub footprint: Footprint,
}

impl Totals {
    pub fn absorb(&mut self, mut other: Self) {
        self.instructions += other.instructions;
        self.messages += other.messages;
        self.scratch_messages += other.scratch_messages;
        self.bytes += other.bytes;
        self.footprint.absorb(&mut other.footprint);
    }
}

/// What a group's threads share.
#[derive(Default)]
pub struct Shared {
    local: Vec<u8>,
    local_index: u32,
    /// By dword of local memory, and by binding-table index, where these have fences of their own.
    local_writes: fences::Unfenced,
    typed_writes: fences::Unfenced,
    texels: texels::Texels,
    barrier: u32,
    /// The threads that have signalled the barrier, as bits.
    arrived: u64,
}

impl Shared {
    pub fn reset(
        &mut self,
        family: &Family,
        dispatch: &Dispatch,
        placement: &Placement,
        noise: u64,
    ) {
        self.local.resize(dispatch.local_bytes as usize, 0);
        poison(&mut self.local, noise);
        (self.barrier, self.local_index, self.arrived) =
            (placement.barrier, placement.local_index, 0);
        let places =
            |has_fence: bool, count| if has_fence && dispatch.has_barrier { count } else { 0 };
        self.local_writes.reset(places(family.messages.has_local_fence, self.local.len() / 4));
        self.typed_writes.reset(places(family.messages.needs_render_cache_fence, 256));
        self.texels.reset(dispatch.threads.len());
    }

    /// Notifies the threads, if all of them have signalled.
    pub fn complete_barrier(&mut self, threads: &mut [Thread]) {
        if self.arrived.count_ones() as usize == threads.len() {
            self.arrived = 0;
            threads.iter_mut().for_each(|thread| thread.notifications += 1);
        }
    }
}

/// A send with its descriptor decoded. Offsets are into the register file.
pub struct Send {
    descriptor: Descriptor,
    payload: usize,
    split_payload: usize,
    response: Option<usize>,
    /// The lanes of a block message's dwords repeat after this many; `None` with NoMask.
    mask_period: Option<u8>,
    first_lane: u8,
    reply: RegisterSet,
    /// Its own registers, and those that its block has named since the send before it.
    named: RegisterSet,
}

impl Send {
    pub fn new(instruction: &Instruction, descriptor: Descriptor, named: RegisterSet) -> Self {
        let offset =
            |place| if let Place::Grf(offset) = place { Some(usize::from(offset)) } else { None };
        let run = |place, count: u8| match offset(place).filter(|_| count > 0) {
            Some(start) => registers_of(start..start + usize::from(count) * REGISTER_BYTES),
            None => 0,
        };
        let reply = run(instruction.dst.place, descriptor.response);
        let sent = run(instruction.src[0].place, descriptor.payload)
            | run(instruction.src[1].place, descriptor.split_payload);
        Self {
            descriptor,
            payload: offset(instruction.src[0].place).unwrap_or(0),
            split_payload: offset(instruction.src[1].place).unwrap_or(0),
            response: offset(instruction.dst.place).filter(|_| descriptor.response > 0),
            mask_period: (!instruction.has(Options::NO_MASK)).then_some(instruction.lanes),
            first_lane: instruction.first_lane,
            reply,
            named: named | sent | reply,
        }
    }

    /// Where register `index` of the whole payload is.
    #[inline(always)]
    fn register(&self, index: usize) -> usize {
        match index.checked_sub(self.descriptor.payload.into()) {
            None => self.payload + index * REGISTER_BYTES,
            Some(index) => self.split_payload + index * REGISTER_BYTES,
        }
    }

    /// Where byte `offset` of the whole payload is.
    #[inline(always)]
    fn byte(&self, offset: usize) -> usize {
        self.register(offset / REGISTER_BYTES) + offset % REGISTER_BYTES
    }

    /// The index of the first register after the header.
    #[inline(always)]
    fn body(&self) -> usize {
        self.descriptor.header.into()
    }

    fn length(&self) -> usize {
        usize::from(self.descriptor.payload + self.descriptor.split_payload)
    }

    fn header(&self, registers: &Registers) -> Option<[u32; 8]> {
        self.descriptor.header.then(|| registers.dwords(self.payload))
    }

    /// Copies the payload's registers `index` and `index + 1` to a temporary.
    #[inline(always)]
    fn copy_row(&self, registers: &mut Registers, index: usize, to: usize) {
        for half in 0..2 {
            registers.store::<8>(
                to + half * REGISTER_BYTES,
                registers.dwords(self.register(index + half)),
            );
        }
    }
}

/// One message in progress.
struct Request<'a> {
    thread: &'a mut Thread,
    shared: &'a mut Shared,
    send: &'a Send,
    mask: u32,
}

impl Request<'_> {
    fn work_item(&self, lane: usize) -> WorkItem {
        WorkItem { thread: self.thread.index, lane: self.send.first_lane + lane as u8 }
    }

    fn expect(&mut self, answer: Answer) -> Outcome {
        self.thread.replies.expect(self.send.reply, answer);
        Ok(())
    }

    /// Narrows the mask to `lanes`, and by the header's pixel mask from `first_pixel` on.
    #[inline(always)]
    fn limit(&mut self, lanes: u8, first_pixel: Option<u32>) {
        self.mask &= first_lanes(lanes.into());
        if let (Some(header), Some(first)) = (self.send.header(&self.thread.registers), first_pixel)
        {
            self.mask &= header[7] >> first;
        }
    }
}

/// One host thread's way to memory during one walker.
pub struct Port<'a> {
    pub walker: Walker<'a>,
    pub family: &'static Family,
    pub totals: Totals,
    /// With timing, what the messages since it was last taken have touched.
    pub traffic: Option<Traffic>,
    history: &'a History<'a>,
    overlapping: Option<&'a Footprint>,
    slot_count: u16,
    /// By binding-table index, read at their first use.
    surfaces: Vec<Option<Surface>>,
    windows: Vec<Option<buffers::Window>>,
    /// The indices of the surfaces that the sampler has read.
    sampled: Vec<u8>,
}

impl<'a> Port<'a> {
    pub fn new(
        walker: Walker<'a>,
        (history, overlapping): (&'a History<'a>, Option<&'a Footprint>),
    ) -> Self {
        let traffic = walker.settings.timing.then(Traffic::default);
        Self {
            walker,
            history,
            overlapping,
            family: walker.settings.gpu().family,
            totals: Totals::default(),
            traffic,
            slot_count: walker.dispatch.slot_count(walker.settings.gpu()) as u16,
            surfaces: Vec::new(),
            windows: Vec::new(),
            sampled: Vec::new(),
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

    #[inline(always)]
    pub fn send(
        &mut self,
        thread: &mut Thread,
        shared: &mut Shared,
        send: &Send,
        mask: u32,
    ) -> Outcome {
        thread.replies.named |= send.named;
        if thread.replies.are_outstanding() {
            take_answers(thread, shared);
        }
        if mask != 0 {
            self.totals.messages += 1;
            self.totals.scratch_messages +=
                u64::from(matches!(send.descriptor.message, Message::Scratch { .. }));
            let mut request = Request { thread, shared, send, mask };
            match send.descriptor.message {
                Message::Untyped { direction, space, lanes, channels } => {
                    request.limit(lanes, Some(0));
                    if !self.try_untyped(&mut request, direction, space, lanes, channels)? {
                        self.deliver(&mut request)?;
                    }
                }
                _ => self.deliver(&mut request)?,
            }
        }
        if let Some(traffic) = &mut self.traffic {
            traffic.end_message(&send.descriptor, mask);
        }
        Ok(())
    }

    #[inline(never)]
    fn deliver(&mut self, request: &mut Request) -> Outcome {
        match request.send.descriptor.message {
            Message::Untyped { direction, space, lanes, channels } => {
                self.scattered(request, direction, space, buffers::Layout::untyped(lanes, channels))
            }
            Message::ByteScattered { direction, space, lanes, bytes } => {
                self.scattered(request, direction, space, buffers::Layout::bytes(lanes, bytes))
            }
            Message::Scattered { direction, space, lanes, bytes, count } => self.scattered(
                request,
                direction,
                space,
                buffers::Layout::elements(space, lanes, bytes, count),
            ),
            Message::Atomic { op, space, lanes, bytes, .. } => {
                self.atomic(request, op, space, lanes, bytes.into())
            }
            Message::Block { direction, space, bytes, aligned } => {
                self.block(request, direction, space, bytes.into(), aligned)
            }
            Message::Scratch { direction, offset, registers } => {
                self.scratch(request, direction, offset, registers)
            }
            Message::Typed { direction, surface, channels, high_lanes } => {
                request.limit(8, Some(8 * u32::from(high_lanes)));
                self.typed(request, direction, surface, channels)
            }
            Message::TypedAtomic { op, surface, high_lanes, .. } => {
                request.limit(8, Some(8 * u32::from(high_lanes)));
                self.typed_atomic(request, op, surface)
            }
            Message::MediaBlock { direction, surface } => {
                self.media_block(request, direction, surface)
            }
            Message::Sample { kind, surface, lanes: 4, .. } => {
                self.load_narrow(request, kind, surface)
            }
            Message::Sample { kind, surface, sampler, lanes, returns_halves } => {
                request.limit(lanes, None);
                self.sample(request, kind, surface, sampler, lanes.into(), returns_halves)
            }
            Message::Fence { commit, flushes } => fence(request, commit, flushes),
            Message::LocalFence => request.expect(Answer::LocalFence),
            Message::RenderFence => request.expect(Answer::RenderFence),
            Message::Barrier => self.signal_barrier(request),
            Message::SamplerFlush => {
                let moment = request.shared.texels.next_moment();
                request.expect(Answer::SamplerFlush(moment))
            }
            Message::EndOfThread => Ok(()),
        }
    }

    fn signal_barrier(&self, request: &mut Request) -> Outcome {
        let Request { thread, shared, send, .. } = request;
        require!(
            self.walker.dispatch.has_barrier,
            Rule::Barriers,
            "the interface descriptor does not enable the barrier"
        );
        let id = thread.registers.dword(send.payload + 8) & self.family.barrier_id_mask;
        require!(
            id == shared.barrier << 24,
            Rule::Barriers,
            "the message names barrier {id:#x}, and r0.2 names {:#x}",
            shared.barrier << 24
        );
        let first = shared.arrived & 1 << thread.index == 0 && thread.notifications == 0;
        require!(first, Rule::Barriers, "the thread signals the barrier twice without waiting");
        require!(
            thread.writes != Writes::HalfFenced,
            Rule::Fences,
            "a fence before a barrier needs commit, and its reply is awaited"
        );
        shared.arrived |= 1 << thread.index;
        shared.local_writes.barrier(thread.index);
        shared.typed_writes.barrier(thread.index);
        shared.texels.barrier(thread.index, &thread.replies);
        Ok(())
    }
}

fn fence(request: &mut Request, commit: bool, flushes: u8) -> Outcome {
    let Request { thread, shared, .. } = request;
    if thread.writes == Writes::Unfenced {
        thread.writes = Writes::HalfFenced;
    }
    if !commit {
        return Ok(());
    }
    let flushes_l3 = flushes & FLUSH_WRITTEN_DATA != 0;
    let texels = if flushes_l3 { shared.texels.take_unflushed(thread.index) } else { Vec::new() };
    request.expect(Answer::Fence(texels))
}

/// Applies what the thread has learnt from the replies that it has waited for.
#[inline(never)]
fn take_answers(thread: &mut Thread, shared: &mut Shared) {
    for answer in thread.replies.take_awaited() {
        match answer {
            Answer::Fence(texels) => {
                shared.texels.note_flushed(&texels);
                if thread.writes == Writes::HalfFenced {
                    thread.writes = Writes::Ordered;
                }
            }
            Answer::LocalFence => shared.local_writes.fence(thread.index),
            Answer::RenderFence => shared.typed_writes.fence(thread.index),
            Answer::SamplerFlush(moment) => shared.texels.note_sampler_flush(thread.index, moment),
            Answer::Fetch(_) => {}
        }
    }
}
