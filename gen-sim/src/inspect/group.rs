//! A running group's work-items, as their probes show them.

use gen_binary::lines::Location;

use super::races::{Cell, Clocks, ITEMS};
use super::unset::{Marks, NEVER_SET};
use crate::base::bug::WorkItem;

/// Where a walker's work-items lie. They are numbered by thread, and then by lane.
pub struct Geometry {
    pub local_ids: [[u32; 3]; ITEMS],
    pub global_offset: [u32; 3],
    pub group_size: [u32; 3],
}

impl Default for Geometry {
    fn default() -> Self {
        Self { local_ids: [[0; 3]; ITEMS], global_offset: [0; 3], group_size: [0; 3] }
    }
}

impl Geometry {
    pub fn global_id(&self, group: [u32; 3], item: usize) -> WorkItem {
        std::array::from_fn(|axis| {
            let start = group[axis].wrapping_mul(self.group_size[axis]);
            start.wrapping_add(self.global_offset[axis]).wrapping_add(self.local_ids[item][axis])
        })
    }
}

/// A work-item's last store.
#[derive(Clone, Copy, Default)]
pub struct Store {
    pub address: u64,
    pub bytes: usize,
    pub lanes: usize,
    pub digest: u32,
    /// `None` if it was not checked.
    pub object: Option<usize>,
}

#[derive(Default)]
pub struct Item {
    pub store: Store,
    /// What `Digest` and `Length` probes have told for the next access.
    pub digest: u32,
    pub length: u32,
    pub private: Marks,
    /// Of the bytes that a copy has read.
    pub copied: Vec<u16>,
    /// The site of the barrier that it has reached.
    pub barrier: Option<usize>,
    pub statement: Option<usize>,
    /// The scope of each function that it is in, with the line that it last started there.
    pub lines: Vec<(usize, Location)>,
}

#[derive(Default)]
pub struct Thread {
    pub slot: u16,
    pub has_started: bool,
    pub has_signalled: bool,
    pub has_ended: bool,
    /// It has written global memory since its last fence.
    pub has_unfenced_writes: bool,
    /// At its last statement.
    pub registers: Vec<u8>,
}

pub struct Group {
    pub coordinates: [u32; 3],
    pub clocks: Clocks,
    pub items: Vec<Item>,
    pub threads: Vec<Thread>,
    pub local_cells: Vec<Cell>,
    pub local: Marks,
    /// Those that all work-items at the current barrier have given.
    pub barrier_flags: u32,
}

impl Group {
    /// Its lists are empty until [`Self::reset`].
    pub fn new(clocks: Clocks) -> Self {
        Self {
            coordinates: [0; 3],
            clocks,
            items: Vec::new(),
            threads: Vec::new(),
            local_cells: Vec::new(),
            local: Marks::default(),
            barrier_flags: u32::MAX,
        }
    }

    pub fn reset(
        &mut self,
        coordinates: [u32; 3],
        threads: usize,
        simd: usize,
        local_bytes: usize,
    ) {
        self.coordinates = coordinates;
        self.barrier_flags = u32::MAX;
        self.threads.clear();
        self.threads.resize_with(threads, Thread::default);
        self.items.resize_with(threads * simd, Item::default);
        for item in &mut self.items {
            item.private.clear();
            item.lines.clear();
            item.store = Store::default();
            item.barrier = None;
            item.statement = None;
        }
        self.local_cells.resize(local_bytes / 4, Cell::default());
        self.local.fill(0, local_bytes, NEVER_SET);
    }
}
