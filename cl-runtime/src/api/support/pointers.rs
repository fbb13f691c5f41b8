//! Memory that the application names by a pointer: its own, and the two kinds that it shares.

use super::flags::check_size;
use super::input::Bytes;
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::device::BUFFER_ALIGNMENT;
use crate::core::error::{Result, ensure};
use crate::core::memory::shared::{Allocation, Unified};
use crate::core::objects::{Context, Kernel};
use crate::core::program::value::Value;
use crate::os::span::Span;
use drm_intel::{PAGE_BYTES, Placement};
use gen_binary::ArgumentKind;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

const MAX_PATTERN_BYTES: usize = 128;

/// The application's memory behind the parameter `name`.
///
/// # Safety
/// `start` is null, or has `len` bytes until the command that gets the span has finished.
pub unsafe fn host_memory(start: *const c_void, len: usize, name: &str) -> Result<Span> {
    ensure!(!start.is_null(), CL_INVALID_VALUE, "{name} is null");
    // SAFETY: `start` is not null, so the caller vouches for its bytes.
    Ok(unsafe { Span::application(start, len) })
}

/// Copies the pattern for a fill of `size` bytes from `start`.
pub fn fill_pattern(pattern: &Bytes, start: usize, size: usize) -> Result<Vec<u8>> {
    let len = pattern.len();
    ensure!(
        len.is_power_of_two() && len <= MAX_PATTERN_BYTES,
        CL_INVALID_VALUE,
        "pattern_size is {len}, and not a power of two up to {MAX_PATTERN_BYTES}"
    );
    ensure!(
        (start | size).is_multiple_of(len),
        CL_INVALID_VALUE,
        "the fill starts at {start} and its size is {size}, but both must be multiples of \
         pattern_size, {len}"
    );
    Ok(pattern.required()?.to_vec())
}

/// Fails on a device whose addresses are not the process's. `feature` is what the call needs.
pub fn check_shares_addresses(context: &Context, feature: &str) -> Result {
    let is_supported = context.device.adapter.can_share_addresses();
    ensure!(is_supported, CL_INVALID_OPERATION, "the device has no {feature}");
    Ok(())
}

/// Allocates memory that has the same address for the CPU and the GPU. Like Intel's driver, this
/// takes an alignment beyond that of the largest type.
pub fn allocate_shared(
    context: &Context,
    flags: cl_mem_flags,
    size: usize,
    alignment: cl_uint,
    unified: Option<Unified>,
) -> Result<*mut c_void> {
    ensure!(
        alignment == 0 || PAGE_BYTES.is_multiple_of(alignment.into()),
        CL_INVALID_VALUE,
        "alignment is {alignment}, and not a power of two up to {PAGE_BYTES}"
    );
    check_size(context, flags, size)?;
    // Only what fills a page is sure to start on one.
    let least = if alignment as usize > BUFFER_ALIGNMENT { PAGE_BYTES as usize } else { 0 };
    let buffer = context.gpu.allocate(size.max(least), Placement::Shared);
    let buffer = Arc::new(buffer.map_err(|error| error.with_status(CL_OUT_OF_RESOURCES))?);
    let pointer = buffer.as_ptr().cast();
    context.addresses.shared.add(&context.gpu, Allocation { buffer, size, unified });
    Ok(pointer)
}

/// The `len` bytes at the parameter `name`, which must not run out of a shared allocation.
///
/// # Safety
/// As for [`host_memory`], unless `start` is in shared memory.
pub unsafe fn bytes_at(
    context: &Context,
    start: *const c_void,
    len: usize,
    name: &str,
) -> Result<Operand<Span>> {
    let shared = &context.addresses.shared;
    ensure!(
        !shared.is_overrun(start as usize, len),
        CL_INVALID_VALUE,
        "the {len} bytes at {name}, {start:p}, run past the end of their allocation"
    );
    // SAFETY: the caller vouches for the bytes, or else the operand keeps their allocation.
    let span = unsafe { host_memory(start, len, name) }?;
    Ok(Operand::at_pointer(shared, start as usize, span))
}

/// A copy between any two pointers.
///
/// # Safety
/// Each pointer is what [`bytes_at`] needs for `size` bytes.
pub unsafe fn copy(
    context: &Context,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
) -> Result<Command> {
    // SAFETY: the caller vouches for `size` bytes at `dst_ptr`.
    let target = unsafe { bytes_at(context, dst_ptr, size, "dst_ptr") }?;
    // SAFETY: the caller vouches for `size` bytes at `src_ptr`.
    let source = unsafe { bytes_at(context, src_ptr, size, "src_ptr") }?;
    ensure!(
        target.place.address().abs_diff(source.place.address()) >= size,
        CL_MEM_COPY_OVERLAP,
        "the {size} bytes at dst_ptr, {dst_ptr:p}, overlap those at src_ptr, {src_ptr:p}"
    );
    Ok(Command::Copy { target, source })
}

/// Any pointer will do, as long as the kernel does not follow it.
pub fn set_pointer_argument(kernel: &Kernel, index: cl_uint, pointer: *const c_void) -> Result {
    ensure!(
        matches!(kernel.argument(index)?.kind, ArgumentKind::Global | ArgumentKind::Constant),
        CL_INVALID_ARG_VALUE,
        "{} is not a pointer to global or constant memory",
        kernel.argument_name(index)
    );
    kernel.set(index as usize, Value::Address(pointer as usize));
    Ok(())
}
