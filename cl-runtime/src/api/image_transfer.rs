//! Reading, writing, copying, filling and mapping images.

use super::image_description::host_layout;
use super::map;
use super::support::command::Enqueue;
use super::support::entry::{apply, entry_point};
use super::support::flags::{HostAccess, check_host_access, check_map_access};
use super::support::handle::Named;
use super::support::input::Coordinates;
use super::support::output::Out;
use super::support::pointers::host_memory;
use super::transfer::part;
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::Triple;
use crate::core::memory::image::{Image, check_box};
use crate::core::memory::mapping::Mapping;
use crate::core::memory::view::View;
use crate::core::objects::Memory;
use crate::os::span::Span;
use gen_binary::ImageKind;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

/// A box of an image's pixels.
struct Pixels<'a> {
    memory: &'a Named<Memory>,
    image: &'a Image,
    view: View,
    level: usize,
    origin: Triple,
    region: Triple,
}

/// The level and the pixel. A mipmap's level follows the coordinates that its kind of image uses.
fn split_origin(image: &Image, given: &Coordinates) -> Result<(usize, Triple)> {
    let mut origin = *given.required(CL_INVALID_VALUE)?;
    let level = match image.kind {
        _ if image.level_count() == 1 => 0,
        ImageKind::Image1d | ImageKind::Image1dBuffer => std::mem::take(&mut origin[1]),
        ImageKind::Image1dArray | ImageKind::Image2d => std::mem::take(&mut origin[2]),
        // SAFETY: `cl_khr_mipmap_image` has the application give these a fourth coordinate.
        ImageKind::Image2dArray | ImageKind::Image3d => unsafe { given.following() },
    };
    Ok((level, image.arrange(origin)))
}

impl<'a> Pixels<'a> {
    fn new(
        enqueue: &Enqueue,
        memory: &'a Named<Memory>,
        origin: &Coordinates,
        region: &Coordinates,
    ) -> Result<Pixels<'a>> {
        let name = memory.name;
        enqueue.uses(memory)?;
        let image = memory.image().map_err(|error| error.about(name))?;
        ensure!(
            !image.format.is_planar(),
            CL_INVALID_OPERATION,
            "{name} is an NV12 image, whose pixels are reached through images of its planes"
        );
        let (level, origin) = split_origin(image, origin)?;
        let place = image.level(level).map_err(|error| error.about(name))?;
        let region = image.arrange(*region.required(CL_INVALID_VALUE)?);
        check_box(place.size, origin, region).map_err(|error| error.about(name))?;
        let view = View::of_level(memory.data.clone(), &place, origin);
        Ok(Pixels { memory, image, view, level, origin, region })
    }

    fn operand(self) -> Operand<View> {
        Operand::of(&self.memory.storage, self.view)
    }

    fn copy_to(self, target: Operand<View>) -> Command {
        Command::CopyPixels { region: self.region, source: self.operand(), target }
    }

    fn copy_from(self, source: Operand<View>) -> Command {
        Command::CopyPixels { region: self.region, target: self.operand(), source }
    }

    /// A box of the same size in linear memory, which `span` provides given its length.
    fn linear(
        &self,
        [row_pitch, slice_pitch]: [usize; 2],
        span: impl FnOnce(usize) -> Result<Span>,
    ) -> Result<View> {
        let pitches = [row_pitch, if self.image.has_slices() { slice_pitch } else { 0 }];
        let layout = host_layout(self.image.format, self.region, pitches, CL_INVALID_VALUE)?;
        let len = layout.extent(self.region).expect("`host_layout` refuses what overflows");
        Ok(View::new(span(len)?, layout, [0; 3]))
    }

    /// A box of the same size, tightly packed in a buffer.
    fn packed_in(
        &self,
        enqueue: &Enqueue,
        buffer: &Named<Memory>,
        offset: usize,
    ) -> Result<Operand<View>> {
        enqueue.uses_buffer(buffer)?;
        ensure!(
            !self.memory.parent.as_ref().is_some_and(|parent| Arc::ptr_eq(parent, buffer)),
            CL_INVALID_MEM_OBJECT,
            "{} was made from {}",
            self.memory.name,
            buffer.name
        );
        let view = self.linear([0, 0], |len| part(buffer, offset, len))?;
        Ok(Operand::of(&buffer.storage, view))
    }
}

#[apply(entry_point)]
fn clEnqueueReadImage(
    enqueue: Enqueue,
    image: Named<Memory>,
    blocking_read: cl_bool,
    origin: Coordinates,
    region: Coordinates,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *mut c_void,
) -> Result {
    let pixels = Pixels::new(&enqueue, &image, &origin, &region)?;
    // SAFETY: the application promises the box that it describes at `ptr`, until the read has
    // finished.
    let host = |len| unsafe { host_memory(ptr, len, "ptr") };
    let target = enqueue.at_pointer(ptr, pixels.linear([row_pitch, slice_pitch], host)?);
    check_host_access(&image, HostAccess::Read)?;
    enqueue.blocking(blocking_read).submit(CL_COMMAND_READ_IMAGE, pixels.copy_to(target))
}

#[apply(entry_point)]
fn clEnqueueWriteImage(
    enqueue: Enqueue,
    image: Named<Memory>,
    blocking_write: cl_bool,
    origin: Coordinates,
    region: Coordinates,
    input_row_pitch: usize,
    input_slice_pitch: usize,
    ptr: *const c_void,
) -> Result {
    let pixels = Pixels::new(&enqueue, &image, &origin, &region)?;
    // SAFETY: the application promises the box that it describes at `ptr`, until the write has
    // finished.
    let host = |len| unsafe { host_memory(ptr, len, "ptr") };
    let source =
        enqueue.at_pointer(ptr, pixels.linear([input_row_pitch, input_slice_pitch], host)?);
    check_host_access(&image, HostAccess::Write)?;
    enqueue.blocking(blocking_write).submit(CL_COMMAND_WRITE_IMAGE, pixels.copy_from(source))
}

#[apply(entry_point)]
#[recorded_as(clCommandCopyImageKHR)]
fn clEnqueueCopyImage(
    enqueue: Enqueue,
    src_image: Named<Memory>,
    dst_image: Named<Memory>,
    src_origin: Coordinates,
    dst_origin: Coordinates,
    region: Coordinates,
) -> Result {
    let from = Pixels::new(&enqueue, &src_image, &src_origin, &region)?;
    let to = Pixels::new(&enqueue, &dst_image, &dst_origin, &region)?;
    ensure!(
        from.image.format == to.image.format,
        CL_IMAGE_FORMAT_MISMATCH,
        "src_image has order {:#x} and data type {:#x}, but dst_image has {:#x} and {:#x}",
        from.image.format.order,
        from.image.format.data_type,
        to.image.format.order,
        to.image.format.data_type
    );
    let region = from.region;
    let is_apart = |axis: usize| from.origin[axis].abs_diff(to.origin[axis]) >= region[axis];
    ensure!(
        !Arc::ptr_eq(&src_image, &dst_image) || from.level != to.level || (0..3).any(is_apart),
        CL_MEM_COPY_OVERLAP,
        "src_image is dst_image, and region {region:?} at {:?} overlaps that at {:?}",
        from.origin,
        to.origin
    );
    // A 1D array's slices are another image's rows.
    let target = if to.region == region { to.view } else { to.view.transposed() };
    enqueue.submit(CL_COMMAND_COPY_IMAGE, from.copy_to(Operand::of(&dst_image.storage, target)))
}

#[apply(entry_point)]
#[recorded_as(clCommandCopyImageToBufferKHR)]
fn clEnqueueCopyImageToBuffer(
    enqueue: Enqueue,
    src_image: Named<Memory>,
    dst_buffer: Named<Memory>,
    src_origin: Coordinates,
    region: Coordinates,
    dst_offset: usize,
) -> Result {
    let pixels = Pixels::new(&enqueue, &src_image, &src_origin, &region)?;
    let target = pixels.packed_in(&enqueue, &dst_buffer, dst_offset)?;
    enqueue.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, pixels.copy_to(target))
}

#[apply(entry_point)]
#[recorded_as(clCommandCopyBufferToImageKHR)]
fn clEnqueueCopyBufferToImage(
    enqueue: Enqueue,
    src_buffer: Named<Memory>,
    dst_image: Named<Memory>,
    src_offset: usize,
    dst_origin: Coordinates,
    region: Coordinates,
) -> Result {
    let pixels = Pixels::new(&enqueue, &dst_image, &dst_origin, &region)?;
    let source = pixels.packed_in(&enqueue, &src_buffer, src_offset)?;
    enqueue.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, pixels.copy_from(source))
}

#[apply(entry_point)]
#[recorded_as(clCommandFillImageKHR)]
fn clEnqueueFillImage(
    enqueue: Enqueue,
    image: Named<Memory>,
    fill_color: *const c_void,
    origin: Coordinates,
    region: Coordinates,
) -> Result {
    let pixels = Pixels::new(&enqueue, &image, &origin, &region)?;
    let format = pixels.image.format;
    ensure!(!fill_color.is_null(), CL_INVALID_VALUE, "fill_color is null");
    let given = if format.order == CL_DEPTH { 1 } else { 4 };
    let mut color = [0; 4];
    for (index, channel) in color[..given].iter_mut().enumerate() {
        // SAFETY: the application promises four 32-bit channels at `fill_color`, or one for a
        // depth.
        *channel = unsafe { fill_color.cast::<u32>().add(index).read_unaligned() };
    }
    let Some(pixel) = format.pack(color) else {
        bail!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "a packed YUV image cannot be filled");
    };
    let fill = Command::FillPixels { region: pixels.region, target: pixels.operand(), pixel };
    enqueue.submit(CL_COMMAND_FILL_IMAGE, fill)
}

#[apply(entry_point)]
fn clEnqueueMapImage(
    enqueue: Enqueue,
    image: Named<Memory>,
    blocking_map: cl_bool,
    map_flags: cl_map_flags,
    origin: Coordinates,
    region: Coordinates,
    image_row_pitch: Out<usize>,
    image_slice_pitch: Out<usize>,
) -> Result<*mut c_void> {
    let Pixels { memory, image, level, origin, region, .. } =
        Pixels::new(&enqueue, &image, &origin, &region)?;
    image_row_pitch.require()?;
    if image.has_slices() {
        image_slice_pitch.require()?;
    }
    check_map_access(memory, map_flags)?;
    let (mapping, layout) = Mapping::of_pixels(memory, map_flags, level, origin, region)?;
    image_row_pitch.put(layout.row_pitch);
    image_slice_pitch.put(if image.has_slices() { layout.slice_pitch } else { 0 });
    map::begin(enqueue.blocking(blocking_map), CL_COMMAND_MAP_IMAGE, memory, mapping)
}
