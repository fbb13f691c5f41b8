//! The data port's messages on images: typed pixels and media blocks.

use gen_commands::state::Channel;
use gen_isa::{AtomicOp, Direction, REGISTER_BYTES};

use super::access::Location;
use super::texels::Texel;
use super::{Port, Request};
use crate::base::watch::{Access, ReadOnlyCache};
use crate::base::{Outcome, Rule, field, lanes_of, require};
use crate::gpu::image::format::{Color, Format};
use crate::gpu::image::surface::{Shape, Surface};

/// Applies a surface's channel selects to what was read.
pub fn swizzled(color: Color, surface: &Surface, format: &Format) -> Color {
    surface.swizzle.map(|select| match select.index() {
        Some(channel) => color[channel],
        None if select == Channel::ONE => format.one(),
        None => 0,
    })
}

/// Where each lane's pixel is. The payload holds up to four coordinates, then `data` registers.
fn pixel_locations(
    request: &Request,
    surface: &Surface,
    format: &Format,
    data: usize,
) -> [Location; 8] {
    let send = request.send;
    let given = send.length() - send.body() - data;
    let [u, v, r, level]: [[u32; 8]; 4] = std::array::from_fn(|index| match index < given {
        true => request.thread.registers.dwords(send.register(send.body() + index)),
        false => [0; 8],
    });
    std::array::from_fn(|lane| {
        let level = level[lane].min(15) + surface.levels[0];
        let address =
            surface.pixel([u[lane], v[lane], r[lane]].map(i64::from), level, format.bytes());
        address.map_or(Location::Outside, |address| Location::Global(address, None))
    })
}

impl Port<'_> {
    pub(super) fn read_pixel(
        &mut self,
        request: &mut Request,
        format: &Format,
        address: Option<u64>,
        cache: Option<ReadOnlyCache>,
    ) -> Outcome<Color> {
        let mut pixel = [0; 16];
        let location =
            address.map_or(Location::Outside, |address| Location::Global(address, cache));
        self.read(request, location, &mut pixel[..format.bytes()])?;
        Ok(format.unpack(u128::from_le_bytes(pixel)))
    }

    /// Rule 39: what the sampler makes of coordinates, where it has Ivy Bridge's limits.
    pub(super) fn limited_coordinates(
        &self,
        format: &Format,
        clamps_to_border: bool,
        at: [f32; 3],
    ) -> Outcome<[f32; 3]> {
        const TINY: f32 = 1.0 / (1 << 20) as f32;
        let sampling = &self.family.sampling;
        require!(
            sampling.has_integer_border || !(clamps_to_border && format.is_integer()),
            Rule::IntegerBorder,
            "integer formats are not clamped to the border"
        );
        let is_lost = |at| sampling.rounds_small_negatives_to_zero && (-TINY..0.0).contains(&at);
        Ok(at.map(|at| if is_lost(at) { 0.0 } else { at }))
    }

    pub(super) fn typed(
        &mut self,
        request: &mut Request,
        direction: Direction,
        index: u8,
        channels: u8,
    ) -> Outcome {
        let (surface, send) = (*self.surface(index)?, request.send);
        let format = surface.format()?;
        let access = if direction == Direction::Write { Access::Write } else { Access::Read };
        require!(
            access == Access::Write
                || self.family.sampling.has_typed_read_conversion
                || surface.has_raw_channels(),
            Rule::MessageForm,
            "typed reads of surface {index} would have to convert its format"
        );
        let place = usize::from(index)..usize::from(index) + 1;
        request.shared.typed_writes.observe(request.thread.index, place, access, "this image")?;
        let data = if direction == Direction::Write { channels.count_ones() as usize } else { 0 };
        let locations = pixel_locations(request, &surface, &format, data);
        for lane in lanes_of(request.mask) {
            let rows = lanes_of(channels.into()).enumerate();
            if direction == Direction::Write {
                if let Location::Global(address, _) = locations[lane] {
                    let (writer, texel) =
                        (request.work_item(lane), Texel { surface: index, address });
                    request.shared.texels.write(writer, texel, &request.thread.replies)?;
                }
                let mut color = [0; 4];
                for (row, channel) in rows {
                    color[channel] = request
                        .thread
                        .registers
                        .dword(send.register(send.length() - data + row) + 4 * lane);
                }
                self.write(
                    request,
                    locations[lane],
                    &format.pack(color).to_le_bytes()[..format.bytes()],
                )?;
            } else {
                let address = if let Location::Global(address, _) = locations[lane] {
                    Some(address)
                } else {
                    None
                };
                let color =
                    swizzled(self.read_pixel(request, &format, address, None)?, &surface, &format);
                rows.for_each(|(row, channel)| {
                    request.reply(row * REGISTER_BYTES + 4 * lane, 4, color[channel].into())
                });
            }
        }
        Ok(())
    }

    pub(super) fn typed_atomic(
        &mut self,
        request: &mut Request,
        op: AtomicOp,
        index: u8,
    ) -> Outcome {
        let surface = *self.surface(index)?;
        let (format, data) = (surface.format()?, usize::from(op.operand_count()));
        require!(format.bytes() == 4, Rule::MessageForm, "typed atomics need 32-bit pixels");
        let locations = pixel_locations(request, &surface, &format, data);
        self.update_lanes(
            request,
            op,
            &locations,
            (request.send.length() - data) * REGISTER_BYTES,
            4,
        )
    }

    /// The header gives the corner, in bytes and rows, and the size. In registers, rows are padded
    /// to a power of two. Reads outside the image repeat its edge, and writes there vanish.
    /// The surface's width counts dwords here (Broxton manual, volume 2c, RENDER_SURFACE_STATE).
    pub(super) fn media_block(
        &mut self,
        request: &mut Request,
        direction: Direction,
        index: u8,
    ) -> Outcome {
        let (surface, send) = (*self.surface(index)?, request.send);
        require!(
            surface.shape == Shape::Plane,
            Rule::MessageForm,
            "media blocks need a 2D surface"
        );
        let [left, top, size]: [u32; 3] = request.thread.registers.dwords(send.payload);
        let (width, height) = (field(size, 5, 0) as usize + 1, field(size, 21, 16) as usize + 1);
        let pitch = width.next_power_of_two().max(4);
        let carried = if direction == Direction::Read {
            send.descriptor.response.into()
        } else {
            send.length() - 1
        };
        require!(
            pitch * height <= carried * REGISTER_BYTES,
            Rule::MessageForm,
            "a block of {width} by {height} bytes passes the message's length"
        );
        let [dwords, rows, _] = surface.extent(0).map(i64::from);
        let pixel_bytes = surface.format()?.bytes().min(4) as i64;
        let columns = 4 * dwords / pixel_bytes;
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let (x, y) =
                (i64::from(left as i32) + column as i64, i64::from(top as i32) + row as i64);
            let nearest_x = x.div_euclid(pixel_bytes).clamp(0, columns - 1) * pixel_bytes
                + x.rem_euclid(pixel_bytes);
            let nearest_y = y.clamp(0, rows - 1);
            let location = Location::Global(
                surface.byte(nearest_x as u64, nearest_y as u64, pixel_bytes as u64),
                None,
            );
            let place = row * pitch + column;
            if direction == Direction::Read {
                let mut byte = [0];
                self.read(request, location, &mut byte)?;
                request.reply(place, 1, byte[0].into());
            } else if (x, y) == (nearest_x, nearest_y) {
                let byte: [u8; 1] =
                    request.thread.registers.bytes(send.byte(REGISTER_BYTES + place));
                self.write(request, location, &byte)?;
            }
        }
        Ok(())
    }
}
