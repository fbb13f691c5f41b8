//! Which of a batch's walkers wrote and cached each line, and the rules that follow from it.
//!
//! Walkers are numbered from 1 in each batch. The kernel flushes and invalidates every cache
//! between batches, so nothing here outlives one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use crate::base::memory::{LINE_BYTES, Memory};
use crate::base::watch::ReadOnlyCache;
use crate::base::{Outcome, Rule, lock, require};
use crate::gpu::dispatch::{Dispatch, Maintenance};

#[derive(Default)]
struct Line {
    written_by: AtomicU32,
    /// The first walker since the invalidation to bring the line into each read-only cache.
    cached_by: [AtomicU32; 2],
}

/// Lines are kept in chunks, so that a large object costs only as much as is touched.
const CHUNK_LINES: usize = 1024;
type Chunk = OnceLock<Box<[Line]>>;

/// Which walkers wrote and cached each line of an object.
struct LineHistory {
    lines: usize,
    chunks: OnceLock<Box<[Chunk]>>,
    views: Mutex<Vec<View>>,
}

/// How a walker's sampler has read an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    pub offset: usize,
    pub format: u32,
    pub walker: u32,
}

impl LineHistory {
    fn new(bytes: usize) -> Self {
        Self {
            lines: bytes.div_ceil(LINE_BYTES as usize),
            chunks: OnceLock::new(),
            views: Mutex::default(),
        }
    }

    #[inline]
    fn line(&self, offset: usize) -> &Line {
        fn defaults<T: Default>(count: usize) -> Box<[T]> {
            std::iter::repeat_with(T::default).take(count).collect()
        }
        let line = offset / LINE_BYTES as usize;
        let chunks = self.chunks.get_or_init(|| defaults(self.lines.div_ceil(CHUNK_LINES)));
        let chunk =
            chunks[line / CHUNK_LINES].get_or_init(|| defaults(CHUNK_LINES.min(self.lines)));
        &chunk[line % CHUNK_LINES]
    }

    fn is_written(&self, offset: usize) -> bool {
        self.chunks.get().is_some() && self.line(offset).written_by.load(Relaxed) != 0
    }
}

/// What a batch's walkers have done to each of its objects.
pub struct History<'a> {
    memory: &'a Memory,
    objects: Vec<LineHistory>,
}

impl<'a> History<'a> {
    pub fn new(memory: &'a Memory) -> Self {
        let objects = memory.mappings().iter().map(|mapping| LineHistory::new(mapping.span.len()));
        Self { memory, objects: objects.collect() }
    }

    #[inline]
    pub fn record_write(&self, object: usize, offset: usize, walker: u32) {
        self.objects[object].line(offset).written_by.store(walker, Relaxed);
    }

    /// Checks and records a read through a read-only cache.
    #[inline]
    pub fn check_cached_read(
        &self,
        object: usize,
        offset: usize,
        cache: ReadOnlyCache,
        dispatch: &Dispatch,
    ) -> Outcome {
        let walker = dispatch.number;
        let mapping = &self.memory.mappings()[object];
        let line = self.objects[object].line(offset);
        let cached_by = &line.cached_by[cache as usize];
        let writer = line.written_by.load(Relaxed);
        let reader = cached_by.load(Relaxed);
        if reader <= dispatch.maintenance.invalidated[cache as usize] {
            cached_by.store(walker, Relaxed);
            return Ok(());
        }
        require!(
            writer < reader || writer == walker,
            Rule::StaleCache,
            "the {cache:?} cache holds {:#x} from walker {reader} of the batch, and was not \
             invalidated after walker {writer} wrote it",
            mapping.address + offset as u64
        );
        Ok(())
    }

    /// For a sampler whose cache confuses two formats of one address. A driver can do nothing
    /// about those of one walker.
    pub fn check_view(&self, object: usize, view: View, maintenance: &Maintenance) -> Outcome {
        let mapping = &self.memory.mappings()[object];
        let mut views = lock(&self.objects[object].views);
        views.retain(|held| held.walker > maintenance.invalidated[ReadOnlyCache::Texture as usize]);
        for held in views.iter().filter(|held| held.offset == view.offset) {
            require!(
                held.format == view.format || held.walker == view.walker,
                Rule::StaleCache,
                "the Texture cache holds {:#x} in another format, from walker {} of the batch",
                mapping.address + view.offset as u64,
                held.walker
            );
        }
        views.push(view);
        Ok(())
    }

    /// Checks a read by the command streamer, which does not look in the data cache.
    pub fn check_streamer_read(&self, address: u64, maintenance: &Maintenance) -> Outcome {
        let Some((object, offset)) = self.memory.find(address) else { return Ok(()) };
        let mapping = &self.memory.mappings()[object];
        let writer = self.objects[object].line(offset).written_by.load(Relaxed);
        require!(
            writer <= maintenance.flushed,
            Rule::WalkerOrder,
            "walker {writer} of the batch wrote {:#x}, and no DC flush followed",
            mapping.address + offset as u64
        );
        Ok(())
    }

    /// The GPU's caches know lines by GPU address, so two dirty copies overwrite each other.
    pub fn check_aliases(&self) -> Outcome {
        let mut written: Vec<_> = self
            .memory
            .mappings()
            .iter()
            .zip(&self.objects)
            .filter(|(_, history)| history.chunks.get().is_some())
            .collect();
        written.sort_unstable_by_key(|(mapping, _)| mapping.span.start());
        for (index, (first, first_history)) in written.iter().enumerate() {
            for (second, second_history) in &written[index + 1..] {
                let distance = second.span.start().addr() - first.span.start().addr();
                let Some(shared) = first.span.len().checked_sub(distance) else { break };
                for offset in (0..shared.min(second.span.len())).step_by(LINE_BYTES as usize) {
                    require!(
                        !(first_history.is_written(distance + offset)
                            && second_history.is_written(offset)),
                        Rule::Coherence,
                        "one cache line was written at both {:#x} and {:#x}",
                        first.address + (distance + offset) as u64,
                        second.address + offset as u64
                    );
                }
            }
        }
        Ok(())
    }
}
