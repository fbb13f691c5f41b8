//! Reading, writing, copying, filling and mapping images. The CPU does the tiling.

use super::command::Enqueue;
use super::map;
use super::memory::{check_host_may_read, check_host_may_write};
use super::transfer::{application, part, triple};
use super::{bare, ensure};
use super::{bytes, create, put, status};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::Result;
use crate::core::memory::Triple;
use crate::core::memory::image::linear_layout;
use crate::core::memory::mapping::Mapping;
use crate::core::memory::view::View;
use crate::core::objects::{Memory, Ref};
use crate::os::span::Span;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

/// A box of an image's pixels.
struct Pixels {
    memory: Ref<Memory>,
    view: View,
    region: Triple,
}

impl Pixels {
    unsafe fn new(
        command: &Enqueue,
        image: cl_mem,
        origin: *const usize,
        region: *const usize,
    ) -> Result<Pixels> {
        // SAFETY: the contract.
        let (memory, origin, region) =
            unsafe { (command.memory(image)?, triple(origin), triple(region)) };
        let image = memory.image()?;
        ensure(!image.format.is_planar(), CL_INVALID_OPERATION)?;
        let (origin, region) = (image.arrange(origin?), image.arrange(region?));
        image.check_box(origin, region)?;
        let view = View::new(memory.data.clone(), image.layout, origin);
        Ok(Pixels { memory, view, region })
    }

    /// A box of the same size in linear memory, which `span` provides given its length.
    fn linear(
        &self,
        row_pitch: usize,
        slice_pitch: usize,
        span: impl FnOnce(usize) -> Result<Span>,
    ) -> Result<View> {
        let image = self.memory.image()?;
        let slice_pitch = if image.has_slices() { slice_pitch } else { 0 };
        let layout = linear_layout(image.format, self.region, row_pitch, slice_pitch)
            .ok_or_else(|| bare(CL_INVALID_VALUE))?;
        Ok(View::new(
            span(layout.extent(self.region).ok_or_else(|| bare(CL_INVALID_VALUE))?)?,
            layout,
            [0; 3],
        ))
    }

    /// Enqueues a copy to `other`, or from it.
    fn transfer(self, command: Enqueue, kind: cl_command_type, other: Operand<View>) -> Result {
        let outward = matches!(
            kind,
            CL_COMMAND_READ_IMAGE | CL_COMMAND_COPY_IMAGE | CL_COMMAND_COPY_IMAGE_TO_BUFFER
        );
        let own = Operand::of(&self.memory.storage, self.view);
        let (target, source) = if outward { (other, own) } else { (own, other) };
        command.submit(kind, Command::CopyPixels { target, source, region: self.region })
    }

    unsafe fn with_host(
        self,
        command: Enqueue,
        kind: cl_command_type,
        pointer: *const c_void,
        row_pitch: usize,
        slice_pitch: usize,
    ) -> Result {
        // SAFETY: the contract.
        let host =
            self.linear(row_pitch, slice_pitch, |len| unsafe { application(pointer, len) })?;
        let check =
            if kind == CL_COMMAND_READ_IMAGE { check_host_may_read } else { check_host_may_write };
        check(&self.memory)?;
        self.transfer(command, kind, Operand::host(host))
    }

    unsafe fn with_buffer(
        self,
        command: Enqueue,
        kind: cl_command_type,
        buffer: cl_mem,
        offset: usize,
    ) -> Result {
        // SAFETY: the contract.
        let buffer = unsafe { command.buffer(buffer) }?;
        let is_own = self.memory.parent.as_ref().is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
        ensure(!is_own, CL_INVALID_MEM_OBJECT)?;
        let packed = self.linear(0, 0, |len| part(&buffer, offset, len))?;
        self.transfer(command, kind, Operand::of(&buffer.storage, packed))
    }
}

/// Defines a read or a write, whose signatures differ only in the constness of the pointer.
macro_rules! host_transfer {
    ($name:ident, $pointer:ty, $kind:ident) => {
        pub unsafe extern "C" fn $name(
            queue: cl_command_queue,
            image: cl_mem,
            blocking: cl_bool,
            origin: *const usize,
            region: *const usize,
            row_pitch: usize,
            slice_pitch: usize,
            pointer: $pointer,
            waits: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            // SAFETY: the contract.
            status(|| unsafe {
                let command = Enqueue::new(queue, waits, wait_list, event)?.blocking(blocking);
                let pixels = Pixels::new(&command, image, origin, region)?;
                pixels.with_host(command, $kind, pointer, row_pitch, slice_pitch)
            })
        }
    };
}

host_transfer!(read, *mut c_void, CL_COMMAND_READ_IMAGE);
host_transfer!(write, *const c_void, CL_COMMAND_WRITE_IMAGE);

pub unsafe extern "C" fn copy(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let from = Pixels::new(&command, source, source_origin, region)?;
        let to = Pixels::new(&command, target, target_origin, region)?;
        ensure(from.memory.image()?.format == to.memory.image()?.format, CL_IMAGE_FORMAT_MISMATCH)?;
        let apart = |axis: usize| {
            from.view.origin[axis].abs_diff(to.view.origin[axis]) >= from.region[axis]
        };
        ensure(source != target || (0..3).any(apart), CL_MEM_COPY_OVERLAP)?;
        // A 1D array's slices are another image's rows.
        let target = if to.region == from.region { to.view } else { to.view.transposed() };
        from.transfer(command, CL_COMMAND_COPY_IMAGE, Operand::of(&to.memory.storage, target))
    })
}

pub unsafe extern "C" fn copy_to_buffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let pixels = Pixels::new(&command, image, origin, region)?;
        pixels.with_buffer(command, CL_COMMAND_COPY_IMAGE_TO_BUFFER, buffer, offset)
    })
}

pub unsafe extern "C" fn copy_from_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let pixels = Pixels::new(&command, image, origin, region)?;
        pixels.with_buffer(command, CL_COMMAND_COPY_BUFFER_TO_IMAGE, buffer, offset)
    })
}

pub unsafe extern "C" fn fill(
    queue: cl_command_queue,
    image: cl_mem,
    color: *const c_void,
    origin: *const usize,
    region: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let Pixels { memory, view, region } = Pixels::new(&command, image, origin, region)?;
        let format = memory.image()?.format;
        let mut channels = [0u32; 4];
        let given =
            bytemuck::cast_slice_mut(&mut channels[..if format.order == CL_DEPTH { 1 } else { 4 }]);
        given.copy_from_slice(bytes(color, given.len()).ok_or_else(|| bare(CL_INVALID_VALUE))?);
        let target = Operand::of(&memory.storage, view);
        command.submit(
            CL_COMMAND_FILL_IMAGE,
            Command::FillPixels { target, pixel: format.pack(channels), region },
        )
    })
}

pub unsafe extern "C" fn map(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: *const usize,
    region: *const usize,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    error: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let command = Enqueue::new(queue, waits, wait_list, event)?.blocking(blocking);
            let Pixels { memory, view, region } = Pixels::new(&command, image, origin, region)?;
            let image = memory.image()?;
            ensure(
                !(row_pitch.is_null() || image.has_slices() && slice_pitch.is_null()),
                CL_INVALID_VALUE,
            )?;
            map::check_access(&memory, flags)?;
            let (mapping, layout) = Mapping::of_pixels(&memory, flags, view.origin, region)?;
            put(row_pitch, layout.row_pitch);
            put(slice_pitch, if image.has_slices() { layout.slice_pitch } else { 0 });
            map::begin(command, CL_COMMAND_MAP_IMAGE, &memory, mapping)
        })
    }
}
