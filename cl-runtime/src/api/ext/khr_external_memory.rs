//! `cl_khr_external_memory`, for dma-bufs.

use super::extension::{Extension, Subject, functions};
use crate::api::support::command::Enqueue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::flags::STORAGE;
use crate::api::support::handle::Handles;
use crate::api::support::info::Info;
use crate::core::command::Command;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::import::dma_buf;
use crate::core::memory::origin::{Handover, Source};
use crate::core::memory::storage::Storage;
use crate::core::objects::{Context, Memory};
use drm_intel::Buffer;
use libc::c_void;
use opencl_sys::*;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};

pub const EXTENSION: Extension = Extension {
    functions: functions![
        clEnqueueAcquireExternalMemObjectsKHR,
        clEnqueueReleaseExternalMemObjectsKHR,
    ],
    answer,
    ..Extension::of_api("cl_khr_external_memory", (1, 0, 1))
};

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Platform(_), CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR)
        | (
            Subject::Device(_),
            CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
            | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR,
        ) => Info::array(&[CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR]),
        _ => return Ok(None),
    }))
}

/// Has `place` lay an object out in the dma-buf. If that succeeds, the descriptor is closed.
///
/// # Safety
/// `descriptor` is not negative. If it is a dma-buf's, the application is giving it up.
pub unsafe fn import(
    context: &Context,
    descriptor: RawFd,
    flags: cl_mem_flags,
    host_ptr: *mut c_void,
    place: impl FnOnce(Buffer) -> Result<Storage>,
) -> Result<Storage> {
    ensure!(
        flags & STORAGE == 0,
        CL_INVALID_VALUE,
        "flags {flags:#x} ask for host memory, but properties names a dma-buf"
    );
    ensure!(
        host_ptr.is_null(),
        CL_INVALID_HOST_PTR,
        "host_ptr is given, but properties names a dma-buf"
    );
    // SAFETY: the number is not -1, and goes only to the kernel, which refuses any but a dma-buf's.
    let buffer = dma_buf::import(&context.gpu, unsafe { BorrowedFd::borrow_raw(descriptor) })?;
    let storage = place(buffer)?;
    // SAFETY: the import shows that the descriptor is open, and its success makes it the driver's.
    drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
    Ok(storage)
}

#[apply(entry_point)]
fn clEnqueueAcquireExternalMemObjectsKHR(
    enqueue: Enqueue,
    num_mem_objects: cl_uint,
    #[len(num_mem_objects)] mem_objects: Handles<Memory>,
) -> Result {
    hand_over(enqueue, Handover::Acquire, &mem_objects)
}

#[apply(entry_point)]
fn clEnqueueReleaseExternalMemObjectsKHR(
    enqueue: Enqueue,
    num_mem_objects: cl_uint,
    #[len(num_mem_objects)] mem_objects: Handles<Memory>,
) -> Result {
    let queue = enqueue.queue().clone();
    hand_over(enqueue, Handover::Release, &mem_objects)?;
    // The dma-buf's other users wait only for work that i915 has.
    queue.submit_all();
    Ok(())
}

/// Batches and the CPU's accesses each wait for a dma-buf's other users, so this only orders
/// commands.
fn hand_over(enqueue: Enqueue, handover: Handover, objects: &Handles<Memory>) -> Result {
    let objects = objects.optional()?;
    let mut imports = Vec::new();
    for memory in &objects {
        enqueue.check_context(&memory.context, memory.name)?;
        match &memory.import {
            Some(import) if matches!(import.source, Source::DmaBuf) => imports.push(import),
            _ => bail!(CL_INVALID_MEM_OBJECT, "{} was not made from a dma-buf", memory.name),
        }
    }
    enqueue.check_wait_list()?;
    let kind = match handover {
        Handover::Acquire => CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
        Handover::Release => CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
    };
    handover.apply(&imports, || enqueue.submit(kind, Command::Nothing))
}
