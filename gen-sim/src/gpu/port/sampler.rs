//! The sampler: address modes, and nearest and linear filtering.

use gen_isa::{REGISTER_BYTES, SampleKind};
use half::f16;

use super::images::swizzled;
use super::replies::Answer;
use super::texels::{Fetch, Texel};
use super::{Port, Request};
use crate::base::watch::ReadOnlyCache;
use crate::base::{Outcome, Rule, Violation, field, lanes_of, require};
use crate::check::hazards::View;
use crate::gpu::image::format::{Color, Format};
use crate::gpu::image::sampler::{AddressMode, Sampler};
use crate::gpu::image::surface::{Shape, Surface};
use crate::gpu::state::{read_border, read_sampler};
use crate::gpu::walker::Walker;

/// Linear filtering places a sample to this fraction of a texel.
const SUBTEXELS: f64 = 256.0;

/// What one message's lanes have in common.
struct Texture {
    surface: Surface,
    format: Format,
    /// Whole texels that the header adds to each coordinate.
    offsets: [i64; 3],
}

fn blend(sum: &mut [f64; 4], color: Color, weight: f64) {
    (0..4).for_each(|channel| sum[channel] += weight * f64::from(f32::from_bits(color[channel])));
}

impl Texture {
    fn address(&self, at: [i64; 3], level: u32) -> Option<u64> {
        let [first, following] = self.surface.levels;
        (level <= following).then(|| self.surface.pixel(at, first + level, self.format.bytes()))?
    }
}

impl Port<'_> {
    pub(super) fn sample(
        &mut self,
        request: &mut Request,
        kind: SampleKind,
        index: u8,
        sampler: u8,
        lanes: usize,
        halves: bool,
    ) -> Outcome {
        let (send, surface) = (request.send, *self.surface(index)?);
        self.check_format(index, &surface)?;
        let mut fetch = Fetch { surface: index, addresses: [None; 16] };
        let header = send.header(&request.thread.registers);
        let controls = header.map_or(0, |header| header[2]);
        let offsets = [8, 4, 0].map(|low| i64::from((controls << (28 - low)) as i32 >> 28));
        let texture = Texture { format: surface.format()?, surface, offsets };
        let filters = matches!(
            kind,
            SampleKind::Sample | SampleKind::SampleLod | SampleKind::SampleLevelZero
        );
        let table = header.map_or(self.walker.dispatch.sampler_table, |header| header[3] & !0x1f);
        let sampler = filters
            .then(|| {
                read_sampler(self.family, self.walker.memory, self.walker.dispatch, table, sampler)
            })
            .transpose()?;

        let rows: [[u32; 16]; 4] =
            std::array::from_fn(|index| match send.body() + index * lanes / 8 {
                register if register < send.length() => std::array::from_fn(|lane| {
                    request.thread.registers.dword(send.byte(register * REGISTER_BYTES + 4 * lane))
                }),
                _ => [0; 16],
            });
        for lane in lanes_of(request.mask) {
            let [a, b, c, d] = rows.map(|row| row[lane]);
            let (coordinates, level) = match kind {
                SampleKind::SampleLod => ([b, c, d], a),
                SampleKind::Load if self.family.sampling.has_level_zero_messages => ([a, b, d], c),
                SampleKind::Load => ([a, c, d], b),
                _ => ([a, b, c], 0),
            };
            let color = match &sampler {
                Some(sampler) => self.filter_levels(
                    request,
                    &texture,
                    sampler,
                    coordinates.map(f32::from_bits),
                    f32::from_bits(level),
                )?,
                None if kind == SampleKind::ResourceInfo => {
                    let [width, height, depth] =
                        surface.extent(a.saturating_add(surface.levels[0]));
                    [width, height, depth, surface.levels[1] + 1]
                }
                None => {
                    let at = std::array::from_fn(|axis| {
                        i64::from(coordinates[axis] as i32) + offsets[axis]
                    });
                    fetch.addresses[lane] = texture.address(at, level);
                    if let Some(address) = fetch.addresses[lane] {
                        self.check_fetch(request, lane, Texel { surface: index, address })?;
                    }
                    self.texel(request, &texture, at, level)?
                }
            };
            let color = if kind == SampleKind::ResourceInfo {
                color
            } else {
                swizzled(color, &surface, &texture.format)
            };
            for (row, channel) in lanes_of(!field(controls, 15, 12) & 0xf).enumerate() {
                let value = color[channel];
                if !halves {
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
        if filters { Ok(()) } else { request.expect(Answer::Fetch(Box::new(fetch))) }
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
            request.limit(8, None);
            return self.sample(request, kind, index, 0, 8, false);
        }
        let texture = Texture { format: surface.format()?, surface, offsets: [0; 3] };
        for slot in [0, 4] {
            let element = request.thread.registers.dword(request.send.payload + 4 * slot);
            let color = self.texel(request, &texture, [element.into(), 0, 0], 0)?;
            for (channel, value) in color.into_iter().enumerate() {
                request.reply(4 * (slot + channel), 4, value.into());
            }
        }
        Ok(())
    }

    /// Rule 45, at the sampler's first use of a surface.
    fn check_format(&mut self, index: u8, surface: &Surface) -> Outcome {
        if !self.family.sampling.confuses_formats || self.sampled.contains(&index) {
            return Ok(());
        }
        self.sampled.push(index);
        let Walker { memory, dispatch, .. } = self.walker;
        let Some((mapping, offset)) = memory.find(surface.address) else { return Ok(()) };
        let view = View { offset, format: surface.format, walker: dispatch.number };
        self.history.check_view(mapping, view, &dispatch.maintenance)
    }

    fn check_fetch(&self, request: &mut Request, lane: usize, texel: Texel) -> Outcome {
        let reader = request.work_item(lane);
        let rereads = request.shared.texels.fetch(reader, texel)?;
        require!(
            !(rereads && self.walker.dispatch.takes_l3_shortcut),
            Rule::StaleCache,
            "bit 27 of register 0xb118 is set while a kernel reads back what it wrote to an image"
        );
        Ok(())
    }

    fn texel(
        &mut self,
        request: &mut Request,
        texture: &Texture,
        at: [i64; 3],
        level: u32,
    ) -> Outcome<Color> {
        let address = texture.address(at, level);
        self.read_pixel(request, &texture.format, address, Some(ReadOnlyCache::Texture))
    }

    fn filter_levels(
        &mut self,
        request: &mut Request,
        texture: &Texture,
        sampler: &Sampler,
        at: [f32; 3],
        level: f32,
    ) -> Outcome<Color> {
        let level = level.max(sampler.level_range[0]).min(sampler.level_range[1]);
        let linear = sampler.linear[usize::from(level > 0.0)];
        let level = level.min(texture.surface.levels[1] as f32);
        match sampler.mipmaps {
            None => self.filter(request, texture, sampler, at, 0, linear),
            Some(true) if level.fract() != 0.0 => {
                let mut sum = [0.0; 4];
                for (step, weight) in [(0, 1.0 - level.fract()), (1, level.fract())] {
                    blend(
                        &mut sum,
                        self.filter(request, texture, sampler, at, level as u32 + step, linear)?,
                        weight.into(),
                    );
                }
                Ok(sum.map(|channel| (channel as f32).to_bits()))
            }
            Some(_) => self.filter(request, texture, sampler, at, level.round() as u32, linear),
        }
    }

    fn filter(
        &mut self,
        request: &mut Request,
        texture: &Texture,
        sampler: &Sampler,
        at: [f32; 3],
        level: u32,
        linear: bool,
    ) -> Outcome<Color> {
        let surface = &texture.surface;
        let (extent, dimensions) = (
            surface.extent(surface.levels[0] + level).map(|size| size.max(1)),
            surface.dimensions(),
        );
        let linear = linear && !texture.format.is_integer();
        let clamps_to_border =
            sampler.modes[..dimensions].iter().any(|mode| matches!(mode, AddressMode::Border));
        let at = self.limited_coordinates(&texture.format, clamps_to_border, at)?;
        // For each axis, the two nearest texels with their weights.
        let taps: [[(Option<i64>, f64); 2]; 3] = std::array::from_fn(|axis| {
            let size = i64::from(extent[axis]);
            if axis >= dimensions {
                return [
                    (Some((at[axis].round_ties_even() as i64).clamp(0, size - 1)), 1.0),
                    (None, 0.0),
                ];
            }
            let position =
                f64::from(if sampler.normalized { at[axis] * size as f32 } else { at[axis] });
            let position = if linear {
                ((position - 0.5) * SUBTEXELS).round() / SUBTEXELS
            } else {
                position.floor()
            };
            let position = if position.is_nan() {
                0.0
            } else {
                position.clamp(i32::MIN.into(), i32::MAX.into())
            };
            let (first, fraction) =
                (position.floor() as i64 + texture.offsets[axis], position - position.floor());
            [(0, 1.0 - fraction), (1, fraction)]
                .map(|(step, weight)| (sampler.modes[axis].apply(first + step, size), weight))
        });
        let mut sum = [0.0; 4];
        for corner in 0..8 {
            let [(u, across), (v, down), (r, deep)] =
                [0, 1, 2].map(|axis| taps[axis][corner >> axis & 1]);
            let weight = across * down * deep;
            if weight == 0.0 {
                continue;
            }
            let color = match (u, v, r) {
                (Some(u), Some(v), Some(r)) => self.texel(request, texture, [u, v, r], level)?,
                _ => read_border(
                    self.family,
                    self.walker.memory,
                    &texture.format,
                    sampler.border_address,
                )?,
            };
            if weight == 1.0 {
                return Ok(color);
            }
            blend(&mut sum, color, weight);
        }
        Ok(sum.map(|channel| (channel as f32).to_bits()))
    }
}
