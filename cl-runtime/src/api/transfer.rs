//! Reads, writes, copies and fills of buffers.

use super::support::command::Enqueue;
use super::support::entry::{apply, entry_point};
use super::support::flags::{HostAccess, check_host_access};
use super::support::handle::Named;
use super::support::input::{Bytes, Coordinates};
use super::support::pointers::{bytes_at, fill_pattern, host_memory};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::{Result, ensure, error};
use crate::core::memory::rect::{Rect, Rows};
use crate::core::objects::Memory;
use crate::os::span::Span;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

pub fn check_range(buffer: &Named<Memory>, offset: usize, size: usize) -> Result {
    ensure!(
        buffer.contains(offset, size),
        CL_INVALID_VALUE,
        "{size} bytes at offset {offset} do not fit in {}, which has {}",
        buffer.name,
        buffer.size()
    );
    Ok(())
}

pub fn part(buffer: &Named<Memory>, offset: usize, size: usize) -> Result<Span> {
    check_range(buffer, offset, size)?;
    Ok(buffer.data.part(offset, size))
}

fn rect(origin: &Coordinates, region: &Coordinates, pitches: [usize; 2]) -> Result<Rect> {
    let [row_pitch, slice_pitch] = pitches;
    let &start = origin.required(CL_INVALID_VALUE)?;
    let &region = region.required(CL_INVALID_VALUE)?;
    ensure!(!region.contains(&0), CL_INVALID_VALUE, "region, {region:?}, has a side of 0");
    Rect::new(start, region, row_pitch, slice_pitch).ok_or_else(|| {
        error!(
            CL_INVALID_VALUE,
            "region {region:?} at {} {start:?} does not suit a row pitch of {row_pitch} and a \
             slice pitch of {slice_pitch}: a row must hold its width, and a slice its height in \
             whole rows",
            origin.name()
        )
    })
}

fn rows(buffer: &Named<Memory>, rect: Rect) -> Result<Operand<Rows>> {
    ensure!(
        buffer.contains(0, rect.end),
        CL_INVALID_VALUE,
        "the region ends at byte {} of {}, which has {}",
        rect.end,
        buffer.name,
        buffer.size()
    );
    Ok(Operand::of(&buffer.storage, Rows { span: buffer.data.part(0, rect.end), rect }))
}

#[apply(entry_point)]
fn clEnqueueReadBuffer(
    enqueue: Enqueue,
    buffer: Named<Memory>,
    blocking_read: cl_bool,
    offset: usize,
    size: usize,
    ptr: *mut c_void,
) -> Result {
    enqueue.uses_buffer(&buffer)?;
    let source = Operand::of(&buffer.storage, part(&buffer, offset, size)?);
    // SAFETY: the application promises `size` bytes at `ptr` until the read has finished.
    let target = unsafe { bytes_at(enqueue.context(), ptr, size, "ptr") }?;
    check_host_access(&buffer, HostAccess::Read)?;
    let copy = Command::Copy { target, source };
    enqueue.blocking(blocking_read).submit(CL_COMMAND_READ_BUFFER, copy)
}

#[apply(entry_point)]
fn clEnqueueWriteBuffer(
    enqueue: Enqueue,
    buffer: Named<Memory>,
    blocking_write: cl_bool,
    offset: usize,
    size: usize,
    ptr: *const c_void,
) -> Result {
    enqueue.uses_buffer(&buffer)?;
    let target = Operand::of(&buffer.storage, part(&buffer, offset, size)?);
    // SAFETY: the application promises `size` bytes at `ptr` until the write has finished.
    let source = unsafe { bytes_at(enqueue.context(), ptr, size, "ptr") }?;
    check_host_access(&buffer, HostAccess::Write)?;
    let copy = Command::Copy { target, source };
    enqueue.blocking(blocking_write).submit(CL_COMMAND_WRITE_BUFFER, copy)
}

#[apply(entry_point)]
fn clEnqueueReadBufferRect(
    enqueue: Enqueue,
    buffer: Named<Memory>,
    blocking_read: cl_bool,
    buffer_origin: Coordinates,
    host_origin: Coordinates,
    region: Coordinates,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *mut c_void,
) -> Result {
    enqueue.uses_buffer(&buffer)?;
    let from = rect(&buffer_origin, &region, [buffer_row_pitch, buffer_slice_pitch])?;
    let source = rows(&buffer, from)?;
    let to = rect(&host_origin, &region, [host_row_pitch, host_slice_pitch])?;
    // SAFETY: the application promises the box that it describes at `ptr`, until the read has
    // finished.
    let span = unsafe { host_memory(ptr, to.end, "ptr") }?;
    let target = enqueue.at_pointer(ptr, Rows { span, rect: to });
    check_host_access(&buffer, HostAccess::Read)?;
    let copy = Command::CopyRows { target, source };
    enqueue.blocking(blocking_read).submit(CL_COMMAND_READ_BUFFER_RECT, copy)
}

#[apply(entry_point)]
fn clEnqueueWriteBufferRect(
    enqueue: Enqueue,
    buffer: Named<Memory>,
    blocking_write: cl_bool,
    buffer_origin: Coordinates,
    host_origin: Coordinates,
    region: Coordinates,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *const c_void,
) -> Result {
    enqueue.uses_buffer(&buffer)?;
    let to = rect(&buffer_origin, &region, [buffer_row_pitch, buffer_slice_pitch])?;
    let target = rows(&buffer, to)?;
    let from = rect(&host_origin, &region, [host_row_pitch, host_slice_pitch])?;
    // SAFETY: the application promises the box that it describes at `ptr`, until the write has
    // finished.
    let span = unsafe { host_memory(ptr, from.end, "ptr") }?;
    let source = enqueue.at_pointer(ptr, Rows { span, rect: from });
    check_host_access(&buffer, HostAccess::Write)?;
    let copy = Command::CopyRows { target, source };
    enqueue.blocking(blocking_write).submit(CL_COMMAND_WRITE_BUFFER_RECT, copy)
}

#[apply(entry_point)]
#[recorded_as(clCommandCopyBufferKHR)]
fn clEnqueueCopyBuffer(
    enqueue: Enqueue,
    src_buffer: Named<Memory>,
    dst_buffer: Named<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
) -> Result {
    enqueue.uses_buffer(&src_buffer)?;
    enqueue.uses_buffer(&dst_buffer)?;
    check_range(&src_buffer, src_offset, size)?;
    check_range(&dst_buffer, dst_offset, size)?;
    let row = |offset| Rect::new([offset, 0, 0], [size, 1, 1], 0, 0);
    match row(src_offset).zip(row(dst_offset)) {
        Some((from, to)) => {
            copy_between(enqueue, CL_COMMAND_COPY_BUFFER, (&src_buffer, from), (&dst_buffer, to))
        }
        // No bytes make no box.
        None => enqueue.submit(CL_COMMAND_COPY_BUFFER, Command::Nothing),
    }
}

#[apply(entry_point)]
#[recorded_as(clCommandCopyBufferRectKHR)]
fn clEnqueueCopyBufferRect(
    enqueue: Enqueue,
    src_buffer: Named<Memory>,
    dst_buffer: Named<Memory>,
    src_origin: Coordinates,
    dst_origin: Coordinates,
    region: Coordinates,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
) -> Result {
    enqueue.uses_buffer(&src_buffer)?;
    enqueue.uses_buffer(&dst_buffer)?;
    let from = rect(&src_origin, &region, [src_row_pitch, src_slice_pitch])?;
    let to = rect(&dst_origin, &region, [dst_row_pitch, dst_slice_pitch])?;
    let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
    ensure!(
        shares_a_pitch || !Arc::ptr_eq(&src_buffer, &dst_buffer),
        CL_INVALID_VALUE,
        "src_buffer is dst_buffer, but the row pitches, {} and {}, and the slice pitches, {} and \
         {}, both differ",
        from.row_pitch,
        to.row_pitch,
        from.slice_pitch,
        to.slice_pitch
    );
    copy_between(enqueue, CL_COMMAND_COPY_BUFFER_RECT, (&src_buffer, from), (&dst_buffer, to))
}

fn copy_between(
    enqueue: Enqueue,
    kind: cl_command_type,
    (source, from): (&Named<Memory>, Rect),
    (target, to): (&Named<Memory>, Rect),
) -> Result {
    let copy = Command::CopyRows { source: rows(source, from)?, target: rows(target, to)? };
    let shares_memory = Arc::ptr_eq(&source.buffer, &target.buffer);
    ensure!(
        !shares_memory || !from.shifted(source.start()).overlaps(to.shifted(target.start())),
        CL_MEM_COPY_OVERLAP,
        "the bytes to copy, up to {} of src_buffer, overlap their place, up to {} of dst_buffer",
        from.end,
        to.end
    );
    enqueue.submit(kind, copy)
}

#[apply(entry_point)]
#[recorded_as(clCommandFillBufferKHR)]
fn clEnqueueFillBuffer(
    enqueue: Enqueue,
    buffer: Named<Memory>,
    #[len(pattern_size)] pattern: Bytes,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result {
    enqueue.uses_buffer(&buffer)?;
    let pattern = fill_pattern(&pattern, offset, size)?;
    let target = Operand::of(&buffer.storage, part(&buffer, offset, size)?);
    enqueue.submit(CL_COMMAND_FILL_BUFFER, Command::Fill { target, pattern })
}
