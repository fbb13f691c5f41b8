//! Hands a batch to the kernel, with the list of its objects.
//!
//! Where a context has its own address space, each object is pinned at its address. Elsewhere that
//! address is only a name: the kernel places the object, and relocates every dword that holds one.

use super::residency::{Access, Resident};
use crate::error::Result;
use crate::kernel::SyncFile;
use crate::kernel::uapi::{ExecFlags, ExecObject2, Execbuffer2, ObjectFlags, Relocation};
use crate::memory::{Buffer, Object};
use std::cmp::Reverse;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;

/// How a batch is ordered with other drivers' work.
#[derive(Debug, Default)]
pub struct Fences {
    pub awaited: Option<Arc<SyncFile>>,
    /// The kernel is to give a sync file for the batch's end.
    pub is_exported: bool,
}

/// Submits `batch`, in which the dwords at `addresses` point into it or into `buffers`.
pub fn execute(
    context: u32,
    batch: &Buffer,
    command_bytes: usize,
    addresses: &[(u32, u32)],
    buffers: &[Resident],
    fences: &Fences,
) -> Result<Option<SyncFile>> {
    let device = batch.device();
    let listed = one_for_each_object(buffers);
    // The batch goes last, and without the write flag, which the kernel forbids for it.
    let all = || listed.iter().copied().chain([(batch, Access::Read)]);
    let mut entries = Vec::from_iter(all().map(|(buffer, access)| entry(buffer.object(), access)));

    let mut flags = ExecFlags::RENDER;
    flags.set(ExecFlags::FENCE_IN, fences.awaited.is_some());
    flags.set(ExecFlags::FENCE_OUT, fences.is_exported);
    // The entries point into these lists until the request returns.
    let mut in_batch = Vec::new();
    let mut in_buffers = Vec::new();
    if device.adapter().pins_objects {
        flags |= ExecFlags::NO_RELOC;
        for (entry, (buffer, _)) in entries.iter_mut().zip(all()) {
            // Addresses stay below 2^47, so they are canonical as they are.
            entry.offset = buffer.object().address;
            entry.flags |= ObjectFlags::PINNED | ObjectFlags::SUPPORTS_48B_ADDRESS;
        }
    } else {
        in_batch = relocations(all().map(|(buffer, _)| buffer.object()).collect(), addresses);
        in_buffers.extend(listed.iter().map(|(buffer, _)| buffer.relocations()));
        let lists = in_buffers.iter_mut().map(|list| &mut **list).chain([&mut in_batch]);
        for (entry, list) in entries.iter_mut().zip(lists) {
            entry.relocations = list.as_mut_ptr() as u64;
            entry.relocation_count = list.len() as u32;
        }
    }
    let request = Execbuffer2 {
        buffers: entries.as_mut_ptr() as u64,
        buffer_count: entries.len() as u32,
        batch_len: command_bytes as u32,
        flags,
        context: context.into(),
        sync_files: [fences.awaited.as_ref().map_or(0, |file| file.0.as_raw_fd()), 0],
        ..Default::default()
    };
    tracing::debug!(
        bytes = command_bytes,
        objects = entries.len(),
        own = in_batch.len(),
        "submitting"
    );
    // SAFETY: `entries` and the lists that it points at have the stated lengths, outlive the call,
    // and are locked or local, so the kernel may write them.
    let [_, made] = unsafe { device.file.request_unchecked(request) }?.sync_files;
    // SAFETY: asked for a sync file, the kernel has opened this descriptor for us.
    Ok(fences.is_exported.then(|| SyncFile(unsafe { OwnedFd::from_raw_fd(made) })))
}

/// Small buffers share objects. Of each object, this keeps a buffer that is written, if any is.
fn one_for_each_object(buffers: &[Resident]) -> Vec<(&Buffer, Access)> {
    let mut listed = Vec::from_iter(buffers.iter().map(|(buffer, access)| (&**buffer, *access)));
    listed.sort_unstable_by_key(|&(buffer, access)| (buffer.object().handle, Reverse(access)));
    listed.dedup_by_key(|(buffer, _)| buffer.object().handle);
    listed
}

fn entry(object: &Object, access: Access) -> ExecObject2 {
    let flags = match access {
        Access::Read => ObjectFlags::empty(),
        Access::Write => ObjectFlags::WRITE,
    };
    ExecObject2 { handle: object.handle, flags, ..Default::default() }
}

/// `addresses` gives each dword's offset in the batch, and the address in one of `objects`.
fn relocations(mut objects: Vec<&Object>, addresses: &[(u32, u32)]) -> Vec<Relocation> {
    objects.sort_unstable_by_key(|object| object.address);
    let relocation = |&(offset, address): &(u32, u32)| {
        let after = objects.partition_point(|object| object.address <= address.into());
        let target = objects[..after].last().expect("addresses are of resident buffers");
        Relocation::new(offset, target.handle, address - target.address as u32)
    };
    addresses.iter().map(relocation).collect()
}
