//! Images that a group both reads through the sampler and writes through the data port. Nothing
//! orders the two units, and the sampler's cache does not see writes.
//!
//! The sequence that is demanded is the one that Intel's compiler and driver give a `read_write`
//! image. Texels that the program itself leaves unordered between work-items are not judged.

use rustc_hash::FxHashMap;

use crate::base::{Outcome, Rule, require};

/// A pixel, as one entry of the binding table reaches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Texel {
    pub surface: u8,
    pub address: u64,
}

/// The texels that one message reads without filtering.
#[derive(Clone)]
pub struct Fetch {
    surface: u8,
    /// By lane.
    addresses: [Option<u64>; 16],
}

impl Fetch {
    pub fn of(surface: u8) -> Self {
        Self { surface, addresses: [None; 16] }
    }

    pub fn add(&mut self, lane: u8, address: u64) {
        self.addresses[usize::from(lane) % 16] = Some(address);
    }

    fn reads(&self, texel: Texel) -> bool {
        self.surface == texel.surface && self.addresses.contains(&Some(texel.address))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WorkItem {
    pub thread: u16,
    pub lane: u8,
}

struct Write {
    writer: WorkItem,
    /// How many its thread had signalled.
    barriers: usize,
    /// The moment at which a fence had flushed it from L3.
    flushed_at: Option<u64>,
}

#[derive(Default)]
struct Progress {
    barriers: usize,
    unflushed: Vec<Texel>,
    /// The moment of the last flush of the sampler that it has waited for.
    sampler_flushed_at: u64,
    /// What was outstanding at its last two barriers. Other threads are at most one behind.
    left_at_barrier: [Vec<Fetch>; 2],
}

#[derive(Default)]
pub struct Texels {
    /// By binding-table index. Only what has been fetched from can be stale.
    fetched_surfaces: Vec<u8>,
    writes: FxHashMap<Texel, Write>,
    threads: Vec<Progress>,
    moment: u64,
}

impl Texels {
    pub fn reset(&mut self, threads: usize) {
        self.fetched_surfaces.clear();
        self.writes.clear();
        self.threads.clear();
        self.threads.resize_with(threads, Progress::default);
    }

    fn progress(&mut self, thread: u16) -> &mut Progress {
        &mut self.threads[usize::from(thread)]
    }

    pub fn next_moment(&mut self) -> u64 {
        self.moment += 1;
        self.moment
    }

    /// The texels that a fence which flushes L3 covers, if the thread sends it now.
    pub fn take_unflushed(&mut self, thread: u16) -> Vec<Texel> {
        std::mem::take(&mut self.progress(thread).unflushed)
    }

    pub fn note_flushed(&mut self, texels: &[Texel]) {
        let now = self.next_moment();
        for texel in texels {
            self.writes.entry(*texel).and_modify(|write| write.flushed_at = Some(now));
        }
    }

    pub fn note_sampler_flush(&mut self, thread: u16, moment: u64) {
        self.progress(thread).sampler_flushed_at = moment;
    }

    /// `outstanding` are the fetches that the thread has not waited for.
    pub fn barrier<'a>(&mut self, thread: u16, outstanding: impl Iterator<Item = &'a Fetch>) {
        let progress = self.progress(thread);
        progress.barriers += 1;
        progress.left_at_barrier[progress.barriers % 2] = outstanding.cloned().collect();
    }

    /// `outstanding` are the fetches that the writer's thread has not waited for.
    pub fn write<'a>(
        &mut self,
        writer: WorkItem,
        texel: Texel,
        mut outstanding: impl Iterator<Item = &'a Fetch>,
    ) -> Outcome {
        if !self.fetched_surfaces.contains(&texel.surface) {
            return Ok(());
        }
        require!(
            !outstanding.any(|fetch| fetch.reads(texel)),
            Rule::Fences,
            "the write may overtake the sampler's read of its texel, whose reply is not awaited"
        );
        let barriers = self.progress(writer.thread).barriers;
        for (reader, progress) in self.threads.iter().enumerate() {
            require!(
                reader == usize::from(writer.thread)
                    || progress.barriers < barriers
                    || !progress.left_at_barrier[barriers % 2].iter().any(|it| it.reads(texel)),
                Rule::Fences,
                "thread {reader} signalled the barrier before the sampler had read this texel \
                 for it"
            );
        }
        let earlier = self.writes.insert(texel, Write { writer, barriers, flushed_at: None });
        if earlier.is_none_or(|it| it.flushed_at.is_some() || it.writer.thread != writer.thread) {
            self.progress(writer.thread).unflushed.push(texel);
        }
        Ok(())
    }

    /// Tells whether the work-item reads what its group has written, and checks that it can see it.
    pub fn fetch(&mut self, reader: WorkItem, texel: Texel) -> Outcome<bool> {
        if !self.fetched_surfaces.contains(&texel.surface) {
            self.fetched_surfaces.push(texel.surface);
        }
        let progress = &self.threads[usize::from(reader.thread)];
        let is_earlier =
            |write: &&Write| write.writer == reader || write.barriers < progress.barriers;
        let Some(write) = self.writes.get(&texel).filter(is_earlier) else { return Ok(false) };
        // A group shares one sampler. Intel's compiler has the writer flush it, and Beignet the
        // reader.
        let writers_flush = self.threads[usize::from(write.writer.thread)].sampler_flushed_at;
        let last_flush = progress.sampler_flushed_at.max(writers_flush);
        require!(
            write.flushed_at.is_some_and(|moment| moment < last_flush),
            Rule::StaleCache,
            "the sampler may hold a stale copy of a texel that thread {} wrote: an awaited fence \
             that flushes L3 comes between, and then an awaited flush of the sampler",
            write.writer.thread
        );
        Ok(true)
    }
}
