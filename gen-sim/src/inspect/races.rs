//! Remembers the last accesses to each dword of a launch, to find two that nothing orders.

use gen_binary::MAX_GROUP_SIZE;
use rustc_hash::FxHashMap;

use crate::base::memory::LINE_BYTES;

pub const ITEMS: usize = MAX_GROUP_SIZE as usize;
const LINE_DWORDS: usize = LINE_BYTES as usize / 4;

/// The memories that work-items share. A barrier orders each on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shared {
    Local,
    Global,
}

/// An access: its time, its site, its work-item within the group, and its bytes of the dword.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    #[inline(always)]
    pub fn new(time: u32, site: usize, item: usize) -> Self {
        Self(u64::from(time) << 32 | (site as u64) << 12 | (item as u64) << 4)
    }

    #[inline(always)]
    pub fn time(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn site(self) -> usize {
        (self.0 as u32 >> 12) as usize
    }

    #[inline(always)]
    pub fn item(self) -> usize {
        (self.0 >> 4) as u8 as usize
    }

    #[inline(always)]
    fn bytes(self) -> u8 {
        self.0 as u8 & 0xf
    }

    #[inline(always)]
    pub fn of_bytes(self, bytes: u8) -> Self {
        Self(self.0 | u64::from(bytes))
    }
}

/// One dword's last write of each byte, and two of its reads: 12 bytes for a byte.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    writes: [Stamp; 4],
    /// A write by one of two readers races with the other.
    reads: [Stamp; 2],
}

impl Cell {
    /// Notes a read, and shows each write that does not precede it to `suspect`.
    #[inline(always)]
    pub fn read(
        &mut self,
        own: Stamp,
        precedes: impl Fn(Stamp) -> bool,
        suspect: impl FnMut(Stamp),
    ) {
        self.check_writes(own, &precedes, suspect);
        let [first, second] = &mut self.reads;
        let slot = if precedes(*first) { first } else { second };
        *slot = own;
    }

    /// The same for a write, and each earlier access.
    #[inline(always)]
    pub fn write(
        &mut self,
        own: Stamp,
        precedes: impl Fn(Stamp) -> bool,
        mut suspect: impl FnMut(Stamp),
    ) {
        self.check_writes(own, &precedes, &mut suspect);
        for read in self.reads {
            if read.bytes() & own.bytes() != 0 && !precedes(read) {
                suspect(read);
            }
        }
        for (byte, write) in self.writes.iter_mut().enumerate() {
            if own.bytes() >> byte & 1 != 0 {
                *write = own;
            }
        }
    }

    #[inline(always)]
    fn check_writes(
        &self,
        own: Stamp,
        precedes: impl Fn(Stamp) -> bool,
        mut suspect: impl FnMut(Stamp),
    ) {
        let mut last = Stamp::default();
        for (byte, &write) in self.writes.iter().enumerate() {
            if own.bytes() >> byte & 1 != 0 && write != last {
                last = write;
                if !precedes(write) {
                    suspect(write);
                }
            }
        }
    }
}

/// The cells of the cache lines that a launch has touched. They go by the host's addresses,
/// which stay when i915 moves an object between two walkers.
#[derive(Default)]
pub struct GlobalCells {
    numbers: FxHashMap<usize, u32>,
    #[expect(clippy::vec_box, reason = "growing the list must not copy the cells")]
    lines: Vec<Box<[Cell; LINE_DWORDS]>>,
    recent: (usize, u32),
}

impl GlobalCells {
    /// Takes an address divided by 4.
    #[inline(always)]
    pub fn at(&mut self, dword: usize) -> &mut Cell {
        let line = dword / LINE_DWORDS;
        if self.recent.0 != line {
            let number = *self.numbers.entry(line).or_insert_with(|| {
                self.lines.push(Box::default());
                self.lines.len() as u32 - 1
            });
            self.recent = (line, number);
        }
        &mut self.lines[self.recent.1 as usize][dword % LINE_DWORDS]
    }
}

/// A group of the launch, which may have ended.
pub struct PastGroup {
    pub coordinates: [u32; 3],
    /// The number of its walker in the launch.
    pub walker: usize,
    /// The time after its last atomic.
    released_at: u32,
}

/// A launch's time moves on at each barrier and atomic, and whenever another group gets a turn. So
/// a time tells the group.
#[derive(Default)]
pub struct Timeline {
    pub now: u32,
    /// When each turn started, and whose it is.
    turns: Vec<(u32, u32)>,
    groups: Vec<PastGroup>,
}

impl Timeline {
    pub fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn group_at(&self, time: u32) -> &PastGroup {
        &self.groups[self.number_at(time) as usize]
    }

    fn number_at(&self, time: u32) -> u32 {
        self.turns[self.turns.partition_point(|turn| turn.0 <= time) - 1].1
    }

    #[inline(always)]
    pub fn give_turn(&mut self, clocks: &mut Clocks) {
        if self.turns.last().is_none_or(|turn| turn.1 != clocks.group) {
            clocks.turn_started_at = self.tick();
            self.turns.push((self.now, clocks.group));
        }
    }
}

/// When a running group and its work-items last did what orders accesses.
pub struct Clocks {
    group: u32,
    simd: usize,
    started_at: u32,
    turn_started_at: u32,
    /// By [`Shared`].
    barrier_at: [u32; 2],
    /// By work-item.
    sub_group_barrier_at: [u32; ITEMS],
    released_at: [u32; ITEMS],
    acquired_at: [u32; ITEMS],
    any_acquired_at: u32,
}

impl Clocks {
    pub fn start(
        timeline: &mut Timeline,
        coordinates: [u32; 3],
        walker: usize,
        simd: usize,
    ) -> Self {
        timeline.groups.push(PastGroup { coordinates, walker, released_at: 0 });
        Self {
            group: timeline.groups.len() as u32 - 1,
            simd,
            started_at: timeline.tick(),
            turn_started_at: 0,
            barrier_at: [0; 2],
            sub_group_barrier_at: [0; ITEMS],
            released_at: [0; ITEMS],
            acquired_at: [0; ITEMS],
            any_acquired_at: 0,
        }
    }

    pub fn pass_barrier(&mut self, timeline: &mut Timeline, memory: Shared) {
        self.barrier_at[memory as usize] = timeline.tick();
    }

    pub fn pass_sub_group_barrier(&mut self, timeline: &mut Timeline, item: usize) {
        self.sub_group_barrier_at[item] = timeline.tick();
    }

    /// The work-item may have told others that what it did so far is done.
    pub fn release(&mut self, timeline: &mut Timeline, item: usize) {
        self.released_at[item] = timeline.tick();
        timeline.groups[self.group as usize].released_at = timeline.now;
    }

    /// The work-item may have learnt that.
    pub fn acquire(&mut self, timeline: &mut Timeline, item: usize) {
        self.acquired_at[item] = timeline.tick();
        self.any_acquired_at = timeline.now;
    }

    #[inline(always)]
    pub fn is_own_group(&self, timeline: &Timeline, earlier: Stamp) -> bool {
        let time = earlier.time();
        time >= self.turn_started_at
            || time >= self.started_at && timeline.number_at(time) == self.group
    }

    /// Whether `earlier` is sure to come before what `item` does now. Any atomic after it, and any
    /// whose result `item` has used since, are taken for the two ends of one lock.
    #[inline(always)]
    pub fn orders(&self, timeline: &Timeline, memory: Shared, earlier: Stamp, item: usize) -> bool {
        let time = earlier.time();
        if time == 0 {
            return true;
        }
        if !self.is_own_group(timeline, earlier) {
            // Local cells pass from one group to the next without being cleared.
            return memory == Shared::Local
                || time < self.any_acquired_at && time < timeline.group_at(time).released_at;
        }
        let other = earlier.item();
        other == item
            || time < self.barrier_at[memory as usize]
            || time < self.sub_group_barrier_at[item] && other / self.simd == item / self.simd
            || time < self.acquired_at[item] && time < self.released_at[other]
    }
}
