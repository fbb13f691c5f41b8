//! Holds the GPU still while a debugger asks about the running group.

use std::io;

use gen_binary::{Record, Surface};

use super::group::{Geometry, Group};
use super::objects::{Space, gpu_address};
use crate::base::bug::WorkItem;
use crate::base::folder::Folder;
use crate::base::remote::{ItemState, Line, Notice, Plan, Reason, Request};
use crate::gpu::state::read_surface;
use crate::gpu::walker::Walker;

/// The most that one request may read.
const MOST_BYTES: usize = 1 << 20;

/// What a debugger can see.
pub struct Scene<'a> {
    pub walker: Walker<'a>,
    pub record: &'a Record,
    pub geometry: &'a Geometry,
    pub group: Option<&'a Group>,
    pub local: &'a [u8],
}

impl Scene<'_> {
    /// Gives nothing if the debugger has gone.
    pub fn halt(&self, reason: Reason) -> Option<Plan> {
        self.converse(Line::connect(Folder::current()?).ok()?, reason).ok()
    }

    fn converse(&self, mut line: Line, reason: Reason) -> io::Result<Plan> {
        let constants = self.address_of(Surface::Constants);
        line.send(&Notice { record: self.record.clone(), reason, constants })?;
        loop {
            match line.receive()? {
                Request::Find(item) => line.send(&self.state_of(item))?,
                Request::Read { item, address, bytes } => {
                    line.send(&self.read(item, address, bytes))?
                }
                Request::Resume(plan) => return Ok(plan),
            }
        }
    }

    fn address_of(&self, surface: Surface) -> Option<u64> {
        let Walker { settings, memory, dispatch } = self.walker;
        let index = self.record.binding_of(surface)?;
        Some(read_surface(settings.gpu().family, memory, dispatch, index).ok()?.address)
    }

    fn state_of(&self, wanted: WorkItem) -> Option<ItemState> {
        let group = self.group?;
        let dispatch = self.walker.dispatch;
        let simd = dispatch.simd as usize;
        let item = (0..group.items.len()).find(|&item| {
            group.threads[item / simd].has_started
                && dispatch.threads[item / simd].0 >> (item % simd) & 1 != 0
                && self.geometry.global_id(group.coordinates, item) == wanted
        })?;
        let thread = &group.threads[item / simd];
        Some(ItemState {
            local_id: self.geometry.local_ids[item],
            group_id: group.coordinates,
            thread: item / simd,
            lane: item % simd,
            simd,
            site: group.items[item].statement,
            has_ended: thread.has_ended,
            registers: thread.registers.clone(),
        })
    }

    fn read(&self, item: WorkItem, address: u64, bytes: usize) -> Option<Vec<u8>> {
        let mut found = (bytes <= MOST_BYTES).then(|| vec![0; bytes])?;
        let offset = address as u32 as usize;
        match Space::of(address) {
            Space::Global => {
                self.walker.memory.read(gpu_address(&self.walker, address), &mut found).ok()?
            }
            Space::Local => found.copy_from_slice(self.local.get(offset..offset + bytes)?),
            Space::Private => self.read_private(item, offset, &mut found)?,
        }
        Some(found)
    }

    /// A thread's slot has a stretch of the surface, in which its lanes' dwords alternate.
    fn read_private(&self, item: WorkItem, offset: usize, into: &mut [u8]) -> Option<()> {
        let lane_bytes = self.record.private_bytes_per_lane as usize;
        if offset + into.len() > lane_bytes || self.record.large_private_bytes != 0 {
            return None;
        }
        let ItemState { thread, lane, simd, .. } = self.state_of(item)?;
        let slot = usize::from(self.group?.threads[thread].slot);
        let start = self.address_of(Surface::Private)? + (slot * lane_bytes * simd) as u64;
        (offset..).zip(into.chunks_mut(1)).try_for_each(|(offset, byte)| {
            let within = (offset / 4 * simd + lane) * 4 + offset % 4;
            self.walker.memory.read(start + within as u64, byte).ok()
        })
    }
}
