//! The list of objects that goes to the kernel with a batch.
//!
//! Where a context has its own address space, each object is pinned at its address. Elsewhere that
//! address is only a name: the kernel places the object, and relocates every dword that holds one.

use crate::Buffer;
use crate::uapi::{self, ExecObject2, Relocation, exec_object};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The high dword of a relocated pointer. The kernel may put a buffer at address 0, and a pointer
/// to it must not be null. Messages take only the low dword.
pub const NOT_NULL: u32 = 1;

/// How the open batch uses a buffer. An epoch is the stretch between two stalls, counted from 1.
#[derive(Debug)]
struct Usage {
    /// Into `Residency::buffers`.
    index: usize,
    used_in: u64,
    written_in: u64,
}

#[derive(Debug, Default)]
pub struct Residency {
    /// Each with whether the batch may write it.
    buffers: Vec<(Arc<Buffer>, bool)>,
    usage: FxHashMap<(u32, u64), Usage>,
    stalls: u64,
}

impl Residency {
    /// Whether a launch since the last stall uses the buffer in a way that this use must follow.
    pub fn conflicts(&self, buffer: &Buffer, writes: bool) -> bool {
        self.usage.get(&buffer.identity()).is_some_and(|usage| {
            self.stalls + 1 == if writes { usage.used_in } else { usage.written_in }
        })
    }

    pub fn note_stall(&mut self) {
        self.stalls += 1;
    }

    pub fn add(&mut self, buffer: &Arc<Buffer>, writes: bool) {
        let usage = self.usage.entry(buffer.identity()).or_insert_with(|| {
            self.buffers.push((buffer.clone(), false));
            Usage { index: self.buffers.len() - 1, used_in: 0, written_in: 0 }
        });
        usage.used_in = self.stalls + 1;
        if writes {
            usage.written_in = usage.used_in;
            self.buffers[usage.index].1 = true;
        }
    }

    pub fn take(&mut self) -> Vec<(Arc<Buffer>, bool)> {
        self.usage.clear();
        std::mem::take(&mut self.buffers)
    }
}

/// Submits `batch`, in which the dwords at `addresses` point into it or into `buffers`.
pub fn execute(
    context: u32,
    batch: &Buffer,
    command_bytes: usize,
    addresses: &[(u32, u32)],
    buffers: &[(Arc<Buffer>, bool)],
) -> crate::Result<()> {
    let device = batch.device();
    let pins = device.adapter().pins_objects;
    // Small buffers share objects. Of each, one that may be written comes first, and stays.
    let mut listed = Vec::from_iter(buffers.iter().map(|(buffer, writes)| (&**buffer, *writes)));
    listed.sort_unstable_by_key(|(buffer, writes)| (buffer.object().handle, !writes));
    listed.dedup_by_key(|(buffer, _)| buffer.object().handle);
    // The batch goes last, and without the write flag, which the kernel forbids for it.
    let all = || listed.iter().copied().chain([(batch, false)]);
    let mut objects = Vec::from_iter(all().map(|(buffer, writes)| entry(buffer, writes, pins)));

    let (mut own, mut held) = (Vec::new(), Vec::new());
    if !pins {
        own = relocations(all().map(|(buffer, _)| buffer).collect(), addresses);
        held.extend(listed.iter().map(|(buffer, _)| buffer.relocations()));
        let lists = held.iter_mut().map(|list| &mut **list).chain([&mut own]);
        for (object, list) in objects.iter_mut().zip(lists) {
            (object.relocations, object.relocation_count) =
                (list.as_mut_ptr() as u64, list.len() as u32);
        }
    }
    let execute = uapi::Execbuffer2 {
        buffers: objects.as_mut_ptr() as u64,
        buffer_count: objects.len() as u32,
        batch_len: command_bytes as u32,
        flags: uapi::exec::RENDER | if pins { uapi::exec::NO_RELOC } else { 0 },
        context: context.into(),
        ..Default::default()
    };
    tracing::debug!(bytes = command_bytes, objects = objects.len(), own = own.len(), "submitting");
    // SAFETY: `objects` and the lists that it points at have the stated lengths, and are ours to
    // have written.
    unsafe { device.file.request_unchecked(execute) }.map(drop)
}

fn entry(buffer: &Buffer, writes: bool, pins: bool) -> ExecObject2 {
    let object = buffer.object();
    let mut entry = ExecObject2 { handle: object.handle, ..Default::default() };
    if pins {
        // Addresses stay below 2^47, so they are canonical as they are.
        entry.offset = object.address;
        entry.flags = exec_object::PINNED | exec_object::SUPPORTS_48B_ADDRESS;
    }
    ExecObject2 { flags: entry.flags | if writes { exec_object::WRITE } else { 0 }, ..entry }
}

fn relocations(mut buffers: Vec<&Buffer>, addresses: &[(u32, u32)]) -> Vec<Relocation> {
    buffers.sort_unstable_by_key(|buffer| buffer.object().address);
    let relocation = |&(offset, address): &(u32, u32)| {
        let after = buffers.partition_point(|buffer| buffer.object().address <= address.into());
        let target = buffers[after.checked_sub(1).expect("addresses are of resident buffers")];
        let target = target.object();
        Relocation::new(offset, target.handle, address - target.address as u32)
    };
    addresses.iter().map(relocation).collect()
}
