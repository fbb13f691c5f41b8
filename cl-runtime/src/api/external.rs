//! `cl_khr_external_memory`, for dma-bufs.

use super::command::Enqueue;
use super::info::Info;
use super::memory::STORAGE;
use super::properties::Properties;
use super::{bare, ensure};
use super::{optional_array, status};
use crate::core::command::Command;
use crate::core::error::Result;
use crate::core::memory::import::dma_buf;
use crate::core::memory::origin::{Handover, Source};
use crate::core::memory::storage::Storage;
use crate::core::objects::Context;
use drm_intel::Buffer;
use libc::c_void;
use opencl_sys::*;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};

pub fn handle_types() -> Info {
    Info::array(&[CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR])
}

impl Properties {
    pub fn is_external(&self) -> bool {
        self.descriptor.is_some()
    }

    /// Has `place` lay an object out in the dma-buf. If that succeeds, the application's descriptor
    /// has passed to the driver, which closes it.
    pub fn import(
        &self,
        context: &Context,
        flags: cl_mem_flags,
        host: *mut c_void,
        place: impl FnOnce(Buffer) -> Result<Storage>,
    ) -> Result<Storage> {
        let descriptor = self.descriptor.ok_or_else(|| bare(CL_INVALID_PROPERTY))?;
        ensure(flags & STORAGE == 0, CL_INVALID_VALUE)?;
        ensure(host.is_null(), CL_INVALID_HOST_PTR)?;
        // SAFETY: the contract. The kernel refuses a number that is no dma-buf's.
        let buffer = dma_buf::import(&context.gpu, unsafe { BorrowedFd::borrow_raw(descriptor) })?;
        let storage = place(buffer)?;
        // SAFETY: the descriptor is open, and the specification makes it ours.
        drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
        Ok(storage)
    }
}

/// Acquires or releases. Batches and the CPU's accesses each wait for a dma-buf's other users, so
/// this only orders commands, and lets those users see the work that precedes a release.
pub unsafe extern "C" fn hand_over<const KIND: cl_command_type>(
    queue: cl_command_queue,
    count: cl_uint,
    memory: *const cl_mem,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let handles = optional_array(memory, count, CL_INVALID_VALUE)?.iter();
        let objects = handles.map(|&it| command.any_memory(it)).collect::<Result<Vec<_>>>()?;
        let imports = objects.iter().map(|memory| {
            let import = memory.import.as_ref().filter(|it| matches!(it.source, Source::DmaBuf));
            import.ok_or_else(|| bare(CL_INVALID_MEM_OBJECT))
        });
        let imports = imports.collect::<Result<Vec<_>>>()?;
        command.check_wait_list()?;
        let queue = command.queue().clone();
        let handover = match KIND {
            CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR => Handover::Acquire,
            _ => Handover::Release,
        };
        handover.apply(&imports, || command.submit(KIND, Command::Nothing))?;
        if handover == Handover::Release {
            queue.submit_all();
        }
        Ok(())
    })
}
