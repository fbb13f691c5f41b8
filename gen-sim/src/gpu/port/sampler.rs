//! The sampler's messages.

use gen_isa::{REGISTER_BYTES, SampleKind};
use half::f16;

use super::Port;
use super::filter::{Probe, Texture};
use super::request::Request;
use crate::base::watch::Event;
use crate::base::{Outcome, Rule, Violation, field, lanes_of};
use crate::gpu::image::surface::Shape;
use crate::gpu::state::read_sampler;
use crate::gpu::walker::Walker;

/// The first four parameters of each lane. Those that the payload leaves out are 0.
fn parameters(request: &Request, lanes: usize) -> [[u32; 16]; 4] {
    let send = request.send;
    std::array::from_fn(|index| match send.body() + index * lanes / 8 {
        register if register < send.length() => std::array::from_fn(|lane| {
            request.thread.registers.dword(send.byte(register * REGISTER_BYTES + 4 * lane))
        }),
        _ => [0; 16],
    })
}

impl Port<'_> {
    /// Each channel of the response has `channel_bytes`, which are 4 or 2.
    pub(super) fn sample(
        &mut self,
        request: &mut Request,
        kind: SampleKind,
        index: u8,
        sampler: u8,
        lanes: u8,
        channel_bytes: usize,
    ) -> Outcome {
        request.limit(lanes);
        let lanes = usize::from(lanes);
        let Walker { memory, dispatch, .. } = self.walker;
        let surface = *self.surface(index)?;
        request.report(|_| Event::Sampling {
            surface: index,
            address: surface.address,
            format: surface.format,
        })?;
        let header = request.send.header(&request.thread.registers);
        let controls = header.map_or(0, |header| header[2]);
        let offsets = [8, 4, 0].map(|low| i64::from((controls << (28 - low)) as i32 >> 28));
        let channels = !field(controls, 15, 12) & 0xf;
        let texture = &Texture { index, format: surface.format()?, surface, offsets };
        let sampler = match kind {
            SampleKind::Sample | SampleKind::SampleLod | SampleKind::SampleLevelZero => {
                let table = header.map_or(dispatch.sampler_table, |header| header[3] & !0x1f);
                Some(read_sampler(self.family, memory, dispatch, table, sampler)?)
            }
            _ => None,
        };

        let rows = parameters(request, lanes);
        for lane in lanes_of(request.mask) {
            let [a, b, c, d] = rows.map(|row| row[lane]);
            let (coordinates, level) = match kind {
                SampleKind::SampleLod => ([b, c, d], a),
                SampleKind::Load if self.family.sampling.has_level_zero_messages => ([a, b, d], c),
                SampleKind::Load => ([a, c, d], b),
                _ => ([a, b, c], 0),
            };
            let color = if kind == SampleKind::ResourceInfo {
                let [width, height, depth] = surface.extent(a.saturating_add(surface.levels[0]));
                [width, height, depth, surface.levels[1] + 1]
            } else if let Some(sampler) = &sampler {
                let at = coordinates.map(f32::from_bits);
                let probe = Probe { texture, sampler, lane: lane as u8, at };
                let color = self.filter_levels(request, probe, f32::from_bits(level))?;
                surface.swizzled(color, &texture.format)
            } else {
                let at = [0, 1, 2].map(|axis| i64::from(coordinates[axis] as i32) + offsets[axis]);
                let color = self.texel(request, texture, Some(lane as u8), at, level)?;
                surface.swizzled(color, &texture.format)
            };
            for (row, channel) in lanes_of(channels).enumerate() {
                let value = color[channel];
                if channel_bytes == 4 {
                    request.reply((row * lanes + lane) * 4, 4, value.into());
                } else {
                    let half = if texture.format.is_integer() {
                        value as u16
                    } else {
                        f16::from_f32(f32::from_bits(value)).to_bits()
                    };
                    request.reply(row * REGISTER_BYTES + lane * 2, 2, half.into());
                }
            }
        }
        Ok(())
    }

    /// SIMD mode 0, with which Beignet reads one constant from a buffer. Before Gen9 it has two
    /// slots of four channels. From then on it has eight lanes, unless a header says otherwise
    /// (Mesa's `brw_eu_defines.h`).
    pub(super) fn load_narrow(
        &mut self,
        request: &mut Request,
        kind: SampleKind,
        index: u8,
    ) -> Outcome {
        let surface = *self.surface(index)?;
        if kind != SampleKind::Load || surface.shape != Shape::Buffer || request.send.body() != 0 {
            return Err(Violation::new(
                Rule::NotSimulated,
                "SIMD4x2 is simulated only for loads from a buffer",
            ));
        } else if self.family.sampling.simd_mode_zero_has_eight_lanes {
            return self.sample(request, kind, index, 0, 8, 4);
        }
        let texture = Texture { index, format: surface.format()?, surface, offsets: [0; 3] };
        for slot in [0, 4] {
            let element = request.thread.registers.dword(request.send.payload + 4 * slot);
            let color = self.texel(request, &texture, None, [element.into(), 0, 0], 0)?;
            for (channel, value) in color.into_iter().enumerate() {
                request.reply(4 * (slot + channel), 4, value.into());
            }
        }
        Ok(())
    }
}
