//! The data port's messages on images: typed pixels and media blocks.

use gen_isa::{AtomicOp, Direction, REGISTER_BYTES};

use super::Port;
use super::access::Aim;
use super::atomics::Operands;
use super::locate::Location;
use super::request::Request;
use crate::base::watch::{Address, Place};
use crate::base::{Outcome, Rule, field, lanes_of, require};
use crate::gpu::image::format::{Color, Format};
use crate::gpu::image::surface::{Shape, Surface};

/// Each lane's pixel of the surface at `index`. The payload holds up to four coordinates, then
/// `data` registers.
fn pixels(
    request: &Request,
    index: u8,
    surface: &Surface,
    format: &Format,
    data: usize,
) -> [Aim; 8] {
    let send = request.send;
    let given = send.length() - send.body() - data;
    let [u, v, r, level]: [[u32; 8]; 4] = std::array::from_fn(|row| match row < given {
        true => request.thread.registers.dwords(send.register(send.body() + row)),
        false => [0; 8],
    });
    std::array::from_fn(|lane| {
        let at = [u[lane], v[lane], r[lane]];
        let level = level[lane].min(15) + surface.levels[0];
        let address = surface.pixel(at.map(i64::from), level, format.bytes());
        Aim {
            lane: Some(lane as u8),
            address: Address::Pixel { surface: index, coordinates: at.map(u32::cast_signed) },
            location: Location::of_pixel(address, None),
        }
    })
}

impl Port<'_> {
    pub(super) fn read_pixel(
        &mut self,
        request: &mut Request,
        format: &Format,
        aim: &Aim,
    ) -> Outcome<Color> {
        let mut pixel = [0; 16];
        self.read(request, aim, &mut pixel[..format.bytes()])?;
        Ok(format.unpack(u128::from_le_bytes(pixel)))
    }

    pub(super) fn typed(
        &mut self,
        request: &mut Request,
        direction: Direction,
        index: u8,
        channels: u8,
    ) -> Outcome {
        let surface = *self.surface(index)?;
        let format = surface.format()?;
        require!(format.pair.is_none(), Rule::MessageForm, "only the sampler takes packed YUV");
        let rows = lanes_of(channels.into()).enumerate();
        if direction == Direction::Write {
            let send = request.send;
            let data = channels.count_ones() as usize;
            let pixels = pixels(request, index, &surface, &format, data);
            for lane in lanes_of(request.mask) {
                let mut color = [0; 4];
                for (row, channel) in rows.clone() {
                    let register = send.register(send.length() - data + row);
                    color[channel] = request.thread.registers.dword(register + 4 * lane);
                }
                let packed = format.pack(color).to_le_bytes();
                self.write(request, &pixels[lane], &packed[..format.bytes()])?;
            }
            return Ok(());
        }
        require!(
            self.family.sampling.has_typed_read_conversion || surface.has_raw_channels(),
            Rule::MessageForm,
            "typed reads of surface {index} would have to convert its format"
        );
        let pixels = pixels(request, index, &surface, &format, 0);
        for lane in lanes_of(request.mask) {
            let color =
                surface.swizzled(self.read_pixel(request, &format, &pixels[lane])?, &format);
            for (row, channel) in rows.clone() {
                request.reply(row * REGISTER_BYTES + 4 * lane, 4, color[channel].into());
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
        let format = surface.format()?;
        require!(format.bytes() == 4, Rule::MessageForm, "typed atomics need 32-bit pixels");
        let data = usize::from(op.operand_count());
        let pixels = pixels(request, index, &surface, &format, data);
        let start = (request.send.length() - data) * REGISTER_BYTES;
        self.update_lanes(request, op, Operands { start, lanes: 8, bytes: 4 }, |lane| pixels[lane])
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
        let surface = *self.surface(index)?;
        let send = request.send;
        require!(
            surface.shape == Shape::Plane,
            Rule::MessageForm,
            "media blocks need a 2D surface"
        );
        let [left, top, size]: [u32; 3] = request.thread.registers.dwords(send.payload);
        let width = field(size, 5, 0) as usize + 1;
        let height = field(size, 21, 16) as usize + 1;
        let pitch = width.next_power_of_two().max(4);
        let carried = if direction == Direction::Read {
            send.site.descriptor.response.into()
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
        let address = |x: i64, y: i64| Address::Pixel {
            surface: index,
            coordinates: [x as i32, y as i32, 0],
        };
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let x = i64::from(left as i32) + column as i64;
            let y = i64::from(top as i32) + row as i64;
            let nearest_x = x.div_euclid(pixel_bytes).clamp(0, columns - 1) * pixel_bytes
                + x.rem_euclid(pixel_bytes);
            let nearest_y = y.clamp(0, rows - 1);
            if (x, y) != (nearest_x, nearest_y) {
                let outside =
                    Aim { lane: None, address: address(x, y), location: Location::Outside };
                outside.report(request, direction.into(), Place::Outside, 0..1)?;
                if direction == Direction::Write {
                    continue;
                }
            }
            let byte = surface.byte(nearest_x as u64, nearest_y as u64, pixel_bytes as u64);
            let location = Location::Global(byte, None);
            let aim = Aim { lane: None, address: address(nearest_x, nearest_y), location };
            let place = row * pitch + column;
            if direction == Direction::Read {
                let mut value = [0];
                self.read(request, &aim, &mut value)?;
                request.reply(place, 1, value[0].into());
            } else {
                let value = request.thread.registers.bytes::<1>(send.byte(REGISTER_BYTES + place));
                self.write(request, &aim, &value)?;
            }
        }
        Ok(())
    }
}
