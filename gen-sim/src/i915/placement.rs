//! Gives a batch's objects their addresses, and applies relocations.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use nix::errno::Errno;
use rustc_hash::FxHashMap;

use super::device::Call;
use super::flags::{ExecFlags, ObjectFlags};
use super::object::Object;
use super::reply::{Reply, valid};
use super::uapi::{self, ExecObject};
use crate::base::Rule;
use crate::base::memory::{ADDRESS_MASK, PAGE_BYTES};

/// Objects that the kernel places stay clear of null pointers.
const LOWEST_PLACEMENT: u64 = 1 << 20;

pub fn canonical(address: u64) -> u64 {
    ((address << 16) as i64 >> 16) as u64
}

/// The ranges that are taken, as start and end.
#[derive(Default)]
struct Layout(BTreeMap<u64, u64>);

impl Layout {
    fn claim(&mut self, start: u64, bytes: u64, limit: u64) -> bool {
        let end = start + bytes;
        let free = end <= limit
            && self.0.range(..end).next_back().is_none_or(|(_, &before)| before <= start);
        if free {
            self.0.insert(start, end);
        }
        free
    }

    fn claim_first_gap(
        &mut self,
        bytes: u64,
        alignment: u64,
        lowest: u64,
        limit: u64,
    ) -> Option<u64> {
        let mut start = lowest.next_multiple_of(alignment);
        for (&taken, &end) in &self.0 {
            if start + bytes > taken {
                start = start.max(end.next_multiple_of(alignment));
            }
        }
        self.claim(start, bytes, limit).then_some(start)
    }
}

/// One object of a submission.
pub struct Entry {
    pub request: ExecObject,
    pub object: Arc<Object>,
    pub address: Option<u64>,
    /// Where the addresses that it may take end.
    pub limit: u64,
}

impl Entry {
    pub fn bytes(&self) -> u64 {
        self.object.span().len() as u64
    }

    pub fn has_moved(&self) -> bool {
        self.address.map(canonical) != Some(self.request.address)
    }
}

impl Call<'_> {
    /// Pinned objects go first, then those that can stay where they were, then the rest.
    pub(super) fn place(&self, entries: &mut [Entry]) -> Reply {
        let refuse = |message| self.device.refuse(Rule::Submission, message, "execbuffer2");
        let mut layout = Layout::default();
        // Other processes push objects around in a shared address space: here ever more rarely.
        let is_shared = !self.settings().has_private_address_space();
        let number = self.engine.next_fence();
        let moves = if is_shared { u64::from(number.ilog2()) } else { 0 };
        let is_evicted = is_shared && number.is_power_of_two();
        for entry in
            entries.iter_mut().filter(|entry| entry.request.flags.contains(ObjectFlags::PINNED))
        {
            // Linux tries, and fails where a ring or a frame buffer is in the way, as any may be.
            if is_shared {
                return Err(Errno::ENOSPC);
            }
            let address = entry.request.address & ADDRESS_MASK;
            if canonical(address) != entry.request.address || !address.is_multiple_of(PAGE_BYTES) {
                return Err(refuse("pinned addresses are canonical and page-aligned"));
            }
            if !layout.claim(address, entry.bytes(), entry.limit) {
                return Err(refuse("pinned objects neither overlap nor pass their address limit"));
            }
            entry.address = Some(address);
        }
        for entry in entries.iter_mut().filter(|entry| entry.address.is_none()) {
            let previous = entry.object.placed_at.load(SeqCst);
            let stays =
                previous != 0 && !is_evicted && layout.claim(previous, entry.bytes(), entry.limit);
            entry.address = stays.then_some(previous);
        }
        for entry in entries.iter_mut().filter(|entry| entry.address.is_none()) {
            let alignment = entry.request.alignment.clamp(PAGE_BYTES, ADDRESS_MASK + 1);
            entry.address = layout.claim_first_gap(
                entry.bytes(),
                alignment,
                LOWEST_PLACEMENT + moves * PAGE_BYTES,
                entry.limit,
            );
            entry.object.placed_at.store(entry.address.ok_or(Errno::ENOSPC)?, SeqCst);
        }
        Ok(())
    }

    pub(super) fn relocate(&self, exec: &uapi::Execbuffer, entries: &[Entry]) -> Reply {
        let name = |index: usize| {
            if exec.flags.contains(ExecFlags::HANDLE_LUT) {
                index as u32
            } else {
                entries[index].request.handle
            }
        };
        let addresses: FxHashMap<u32, u64> = (0..entries.len())
            .filter_map(|index| Some((name(index), entries[index].address?)))
            .collect();
        let bytes = if self.family().commands.has_wide_addresses { 8 } else { 4 };
        for entry in entries {
            let list = entry.request.relocations;
            for index in 0..entry.request.relocation_count as usize {
                let relocation: uapi::Relocation = list.read(index)?;
                let target = canonical(*addresses.get(&relocation.target).ok_or(Errno::ENOENT)?);
                if target == relocation.presumed {
                    continue;
                }
                let fits = relocation.offset <= entry.bytes() - bytes as u64
                    && relocation.offset.is_multiple_of(4);
                valid(fits && entry.object.is_writable())?;
                self.engine.wait_until_idle(&entry.object);
                let value = canonical(target.wrapping_add_signed(relocation.delta.into()));
                entry
                    .object
                    .span()
                    .write(relocation.offset as usize, &value.to_le_bytes()[..bytes]);
                list.write(index, uapi::Relocation { presumed: target, ..relocation })?;
            }
        }
        Ok(())
    }
}
