//! Reads, writes, copies and fills of buffers.

use super::command::Enqueue;
use super::memory::{check_host_may_read, check_host_may_write};
use super::{bare, ensure};
use super::{bytes, status};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::Result;
use crate::core::memory::rect::{Rect, Rows};
use crate::core::objects::{Memory, Ref};
use crate::os::span::Span;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

const MAX_PATTERN_BYTES: usize = 128;

pub fn part(memory: &Memory, offset: usize, size: usize) -> Result<Span> {
    ensure(memory.contains(offset, size), CL_INVALID_VALUE).map(|()| memory.data.part(offset, size))
}

pub unsafe fn application(start: *const c_void, len: usize) -> Result<Span> {
    // SAFETY: the application keeps its memory until the command has finished.
    ensure(!start.is_null(), CL_INVALID_VALUE).map(|()| unsafe { Span::application(start, len) })
}

/// Copies the pattern for a fill of `size` bytes from `start`.
pub unsafe fn pattern(
    pattern: *const c_void,
    len: usize,
    start: usize,
    size: usize,
) -> Result<Vec<u8>> {
    let fits =
        len.is_power_of_two() && len <= MAX_PATTERN_BYTES && (start | size).is_multiple_of(len);
    ensure(fits, CL_INVALID_VALUE)?;
    // SAFETY: the contract.
    unsafe { bytes(pattern, len) }.map(Vec::from).ok_or_else(|| bare(CL_INVALID_VALUE))
}

pub unsafe fn triple(values: *const usize) -> Result<[usize; 3]> {
    // SAFETY: the pointer is null or has three elements.
    unsafe { values.cast::<[usize; 3]>().as_ref() }.copied().ok_or_else(|| bare(CL_INVALID_VALUE))
}

unsafe fn rect(
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
) -> Result<Rect> {
    // SAFETY: the contract.
    let (origin, region) = unsafe { (triple(origin)?, triple(region)?) };
    Rect::new(origin, region, row_pitch, slice_pitch).ok_or_else(|| bare(CL_INVALID_VALUE))
}

fn rows(memory: &Memory, rect: Rect) -> Result<Operand<Rows>> {
    Ok(Operand::of(&memory.storage, Rows { span: part(memory, 0, rect.end)?, rect }))
}

/// Defines a read or a write, whose signatures differ only in the constness of the pointer.
macro_rules! host_transfers {
    ($linear:ident, $rectangular:ident, $pointer:ty, $check:ident, $kinds:expr, |$buffer:ident, $host:ident| $sides:tt) => {
        pub unsafe extern "C" fn $linear(
            queue: cl_command_queue,
            memory: cl_mem,
            blocking: cl_bool,
            offset: usize,
            size: usize,
            pointer: $pointer,
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            // SAFETY: the contract.
            status(|| unsafe {
                let command = Enqueue::new(queue, waits, wait_list, event)?.blocking(blocking);
                let memory = command.buffer(memory)?;
                let $buffer = Operand::of(&memory.storage, part(&memory, offset, size)?);
                let $host = Operand::host(application(pointer, size)?);
                $check(&memory)?;
                command.submit($kinds[0], Command::Copy $sides)
            })
        }

        pub unsafe extern "C" fn $rectangular(
            queue: cl_command_queue,
            memory: cl_mem,
            blocking: cl_bool,
            origin: *const usize,
            host_origin: *const usize,
            region: *const usize,
            row_pitch: usize,
            slice_pitch: usize,
            host_row_pitch: usize,
            host_slice_pitch: usize,
            pointer: $pointer,
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            // SAFETY: the contract.
            status(|| unsafe {
                let command = Enqueue::new(queue, waits, wait_list, event)?.blocking(blocking);
                let memory = command.buffer(memory)?;
                let $buffer = rows(&memory, rect(origin, region, row_pitch, slice_pitch)?)?;
                let rect = rect(host_origin, region, host_row_pitch, host_slice_pitch)?;
                let $host = Operand::host(Rows { span: application(pointer, rect.end)?, rect });
                $check(&memory)?;
                command.submit($kinds[1], Command::CopyRows $sides)
            })
        }
    };
}

host_transfers!(
    read,
    read_rect,
    *mut c_void,
    check_host_may_read,
    [CL_COMMAND_READ_BUFFER, CL_COMMAND_READ_BUFFER_RECT],
    |buffer, host| { target: host, source: buffer }
);
host_transfers!(
    write,
    write_rect,
    *const c_void,
    check_host_may_write,
    [CL_COMMAND_WRITE_BUFFER, CL_COMMAND_WRITE_BUFFER_RECT],
    |buffer, host| { target: buffer, source: host }
);

fn copy_between(
    command: Enqueue,
    kind: cl_command_type,
    memory: [Ref<Memory>; 2],
    rects: [Rect; 2],
) -> Result {
    let ([source, target], [from, to]) = (&memory, rects);
    let sides = [rows(source, from)?, rows(target, to)?];
    let shared = Arc::ptr_eq(&source.buffer, &target.buffer);
    ensure(
        !shared || !from.shifted(source.start()).overlaps(to.shifted(target.start())),
        CL_MEM_COPY_OVERLAP,
    )?;
    let [source, target] = sides;
    command.submit(kind, Command::CopyRows { target, source })
}

pub unsafe extern "C" fn copy(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let memory = [command.buffer(source)?, command.buffer(target)?];
        if size == 0 {
            part(&memory[0], source_offset, 0).and(part(&memory[1], target_offset, 0))?;
            return command.submit(CL_COMMAND_COPY_BUFFER, Command::Nothing);
        }
        let row = |offset| {
            Rect::new([offset, 0, 0], [size, 1, 1], 0, 0).ok_or_else(|| bare(CL_INVALID_VALUE))
        };
        copy_between(
            command,
            CL_COMMAND_COPY_BUFFER,
            memory,
            [row(source_offset)?, row(target_offset)?],
        )
    })
}

pub unsafe extern "C" fn copy_rect(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let memory = [command.buffer(source)?, command.buffer(target)?];
        let from = rect(source_origin, region, source_row_pitch, source_slice_pitch)?;
        let to = rect(target_origin, region, target_row_pitch, target_slice_pitch)?;
        let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
        ensure(source != target || shares_a_pitch, CL_INVALID_VALUE)?;
        copy_between(command, CL_COMMAND_COPY_BUFFER_RECT, memory, [from, to])
    })
}

pub unsafe extern "C" fn fill(
    queue: cl_command_queue,
    memory: cl_mem,
    pattern_bytes: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let memory = command.buffer(memory)?;
        let pattern = pattern(pattern_bytes, pattern_size, offset, size)?;
        let target = part(&memory, offset, size)?;
        let target = Operand::of(&memory.storage, target);
        command.submit(CL_COMMAND_FILL_BUFFER, Command::Fill { target, pattern })
    })
}
