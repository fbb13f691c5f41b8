//! Watches the fences and barriers that order a group's accesses.
//!
//! Messages take effect as they are sent here, but on hardware a thread knows that one has only
//! once it has waited for the reply.

use gen_device::Messages;
use gen_isa::{Direction, Message, SampleKind};

use super::texels::{Fetch, Texel, Texels, WorkItem};
use super::unfenced::Unfenced;
use crate::base::watch::{
    Access, AccessKind, Address, Event, GroupId, Interests, Origin, Place, RegisterSet, ThreadId,
    Watcher,
};
use crate::base::{Outcome, Rule, require};
use crate::gpu::walker::Walker;

/// The bit of a fence's controls that flushes written data from L3.
const FLUSH_WRITTEN_DATA: u8 = 0x10;
const BINDING_TABLE_ENTRIES: usize = 256;

/// How far a thread's global writes have got.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Writes {
    #[default]
    Ordered,
    Unfenced,
    /// A fence has been sent that the thread has not waited for.
    HalfFenced,
}

/// What a reply tells the thread.
enum Answer {
    /// Its global writes have arrived, and these texels have left L3.
    Fence(Vec<Texel>),
    LocalFence,
    RenderFence,
    /// The sampler's cache holds nothing from before this moment.
    SamplerFlush(u64),
    Fetch(Box<Fetch>),
}

#[derive(Default)]
struct Thread {
    writes: Writes,
    /// The replies that it has not waited for.
    outstanding: Vec<(RegisterSet, Answer)>,
}

impl Thread {
    fn fetches(&self) -> impl Iterator<Item = &Fetch> {
        self.outstanding.iter().filter_map(|(_, answer)| match answer {
            Answer::Fetch(fetch) => Some(&**fetch),
            _ => None,
        })
    }
}

#[derive(Default)]
struct Group {
    threads: Vec<Thread>,
    /// By dword of local memory, and by binding-table index, where these have fences of their own.
    local_writes: Unfenced,
    typed_writes: Unfenced,
    texels: Texels,
}

impl Group {
    fn access_local(
        &mut self,
        thread: u16,
        kind: AccessKind,
        offset: usize,
        bytes: usize,
    ) -> Outcome {
        // Threads may each own some bytes of a dword.
        if bytes < 4 && kind == AccessKind::Read {
            return Ok(());
        }
        let dwords = offset / 4..(offset + bytes).div_ceil(4);
        self.local_writes.observe(thread, dwords, kind, "this local memory")
    }

    fn signal_barrier(&mut self, index: u16) -> Outcome {
        let thread = &self.threads[usize::from(index)];
        require!(
            thread.writes != Writes::HalfFenced,
            Rule::Fences,
            "a fence before a barrier needs commit, and its reply is awaited"
        );
        self.local_writes.barrier(index);
        self.typed_writes.barrier(index);
        self.texels.barrier(index, thread.fetches());
        Ok(())
    }

    /// Applies what a thread has learnt from the replies in these registers.
    fn take_answers(&mut self, index: u16, registers: RegisterSet) {
        let Thread { writes, outstanding } = &mut self.threads[usize::from(index)];
        for (_, answer) in outstanding.extract_if(.., |(reply, _)| *reply & registers != 0) {
            match answer {
                Answer::Fence(texels) => {
                    self.texels.note_flushed(&texels);
                    if *writes == Writes::HalfFenced {
                        *writes = Writes::Ordered;
                    }
                }
                Answer::LocalFence => self.local_writes.fence(index),
                Answer::RenderFence => self.typed_writes.fence(index),
                Answer::SamplerFlush(moment) => self.texels.note_sampler_flush(index, moment),
                Answer::Fetch(_) => {}
            }
        }
    }
}

pub struct Fences<'a> {
    walker: Walker<'a>,
    /// How many places [`Group::local_writes`] and [`Group::typed_writes`] have.
    local_dwords: usize,
    images: usize,
    /// By seat.
    groups: Vec<Group>,
    /// What the sampler has read so far for the message in progress.
    fetch: Option<Box<Fetch>>,
}

impl<'a> Fences<'a> {
    pub fn new(walker: Walker<'a>) -> Self {
        let Messages { has_local_fence, needs_render_cache_fence, .. } =
            walker.settings.gpu().family.messages;
        let dispatch = walker.dispatch;
        let fences_local = has_local_fence && dispatch.has_barrier;
        let fences_images = needs_render_cache_fence && dispatch.has_barrier;
        Self {
            walker,
            local_dwords: if fences_local { dispatch.local_bytes as usize / 4 } else { 0 },
            images: if fences_images { BINDING_TABLE_ENTRIES } else { 0 },
            groups: Vec::new(),
            fetch: None,
        }
    }

    fn start_group(&mut self, id: &GroupId) {
        if self.groups.len() <= id.seat {
            self.groups.resize_with(id.seat + 1, Group::default);
        }
        let group = &mut self.groups[id.seat];
        let threads = self.walker.dispatch.threads.len();
        group.threads.resize_with(threads, Thread::default);
        for thread in &mut group.threads {
            thread.writes = Writes::Ordered;
            thread.outstanding.clear();
        }
        group.local_writes.reset(self.local_dwords);
        group.typed_writes.reset(self.images);
        group.texels.reset(threads);
    }

    #[inline]
    fn access(
        &mut self,
        thread: &ThreadId,
        kind: AccessKind,
        place: Place,
        bytes: usize,
    ) -> Outcome {
        match place {
            Place::Local { offset } if self.local_dwords != 0 => {
                return self.groups[thread.group.seat].access_local(
                    thread.index,
                    kind,
                    offset,
                    bytes,
                );
            }
            Place::Object { .. } if kind != AccessKind::Read => {
                let threads = &mut self.groups[thread.group.seat].threads;
                threads[usize::from(thread.index)].writes = Writes::Unfenced;
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows the typed writes of images, and the sampler's reads that do not filter.
    #[inline]
    fn access_texel(&mut self, Origin { thread, site }: Origin, access: &Access) -> Outcome {
        let Access { lane: Some(lane), address: Address::Pixel { surface, .. }, place, .. } =
            *access
        else {
            return Ok(());
        };
        let Place::Object { index, offset } = place else { return Ok(()) };
        let texel = || Texel {
            surface,
            address: self.walker.memory.mappings()[index].address + offset as u64,
        };
        let item = WorkItem { thread: thread.index, lane };
        match site.descriptor.message {
            Message::Typed { direction: Direction::Write, .. } => {
                let group = &mut self.groups[thread.group.seat];
                let outstanding = group.threads[usize::from(thread.index)].fetches();
                group.texels.write(item, texel(), outstanding)
            }
            Message::Sample { kind: SampleKind::Load | SampleKind::LoadLevelZero, .. } => {
                let texel = texel();
                self.fetch
                    .get_or_insert_with(|| Box::new(Fetch::of(surface)))
                    .add(lane, texel.address);
                let rereads = self.groups[thread.group.seat].texels.fetch(item, texel)?;
                require!(
                    !(rereads && self.walker.dispatch.takes_l3_shortcut),
                    Rule::StaleCache,
                    "bit 27 of register 0xb118 is set while a kernel reads back what it wrote to \
                     an image"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn sent(&mut self, Origin { thread, site }: Origin) -> Outcome {
        let group = &mut self.groups[thread.group.seat];
        let index = thread.index;
        let answer = match site.descriptor.message {
            Message::Barrier => return group.signal_barrier(index),
            Message::Typed { direction, surface, .. } => {
                let image = usize::from(surface)..usize::from(surface) + 1;
                return group.typed_writes.observe(index, image, direction.into(), "this image");
            }
            Message::Fence { commit, flushes } => {
                let writes = &mut group.threads[usize::from(index)].writes;
                if *writes == Writes::Unfenced {
                    *writes = Writes::HalfFenced;
                }
                commit.then(|| match flushes & FLUSH_WRITTEN_DATA {
                    0 => Answer::Fence(Vec::new()),
                    _ => Answer::Fence(group.texels.take_unflushed(index)),
                })
            }
            Message::LocalFence => Some(Answer::LocalFence),
            Message::RenderFence => Some(Answer::RenderFence),
            Message::SamplerFlush => Some(Answer::SamplerFlush(group.texels.next_moment())),
            Message::Sample { .. } => self.fetch.take().map(Answer::Fetch),
            _ => None,
        };
        // A message without a reply can never be waited for.
        if let Some(answer) = answer.filter(|_| site.reply != 0) {
            group.threads[usize::from(index)].outstanding.push((site.reply, answer));
        }
        Ok(())
    }
}

impl Watcher for Fences<'_> {
    #[inline]
    fn interests(&self) -> Interests {
        let mut interests = Interests::WRITES | Interests::CACHED_READS;
        interests.set(Interests::LOCAL, self.local_dwords != 0);
        interests
    }

    #[inline(always)]
    fn see(&mut self, event: Event) -> Outcome {
        match event {
            Event::GroupStart(group) => self.start_group(group),
            Event::Access(origin, access) => {
                self.access_texel(origin, access)?;
                self.access(origin.thread, access.kind, access.place, access.bytes)?;
            }
            Event::LaneAccesses(Origin { thread, .. }, lanes) => match lanes.place {
                Place::Local { .. } if self.local_dwords != 0 => lanes
                    .for_each_run(|place, bytes| self.access(thread, lanes.kind, place, bytes))?,
                // It makes no difference where in an object the lanes are.
                place => self.access(thread, lanes.kind, place, lanes.bytes)?,
            },
            Event::Sent(origin, _) if event.concerns(self.interests()) => self.sent(origin)?,
            Event::Awaited(thread, registers) => {
                self.groups[thread.group.seat].take_answers(thread.index, registers)
            }
            Event::Sent(..) | Event::Sampling { .. } | Event::Probe(..) => {}
        }
        Ok(())
    }
}
