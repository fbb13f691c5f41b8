//! How the sampler makes a colour of a texture's texels.

use super::Port;
use super::access::Aim;
use super::locate::Location;
use super::request::Request;
use crate::base::watch::{Address, ReadOnlyCache};
use crate::base::{Outcome, Rule, require};
use crate::gpu::image::format::{Color, Format};
use crate::gpu::image::sampler::{AddressMode, Sampler};
use crate::gpu::image::surface::Surface;
use crate::gpu::state::read_border;

/// Linear filtering places a sample to this fraction of a texel.
const SUBTEXELS: f64 = 256.0;

/// What one message's lanes have in common.
pub struct Texture {
    /// In the binding table.
    pub index: u8,
    pub surface: Surface,
    pub format: Format,
    /// Whole texels that the header adds to each coordinate.
    pub offsets: [i64; 3],
}

impl Texture {
    fn address(&self, at: [i64; 3], level: u32) -> Option<u64> {
        let [first, following] = self.surface.levels;
        (level <= following).then(|| self.surface.pixel(at, first + level, self.format.bytes()))?
    }
}

/// Where one lane samples a texture.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub texture: &'a Texture,
    pub sampler: &'a Sampler,
    pub lane: u8,
    pub at: [f32; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Filter {
    Nearest,
    Linear,
}

/// A texel's coordinate on one axis, or `None` for the border, with its weight.
type Tap = (Option<i64>, f64);

impl Probe<'_> {
    /// The two nearest texels on an axis of `size` texels.
    fn taps(&self, axis: usize, size: i64, filter: Filter) -> [Tap; 2] {
        let Self { texture, sampler, .. } = *self;
        let at = self.at[axis];
        if axis >= texture.surface.dimensions() {
            let layer = (at.round_ties_even() as i64).clamp(0, size - 1);
            return [(Some(layer), 1.0), (None, 0.0)];
        }
        let position = f64::from(if sampler.normalized { at * size as f32 } else { at });
        let position = match filter {
            Filter::Nearest => position.floor(),
            Filter::Linear => ((position - 0.5) * SUBTEXELS).round() / SUBTEXELS,
        };
        let position =
            if position.is_nan() { 0.0 } else { position.clamp(i32::MIN.into(), i32::MAX.into()) };
        let first = position.floor() as i64 + texture.offsets[axis];
        let fraction = position - position.floor();
        [(0, 1.0 - fraction), (1, fraction)]
            .map(|(step, weight)| (sampler.modes[axis].apply(first + step, size), weight))
    }
}

fn blend(sum: &mut [f64; 4], color: Color, weight: f64) {
    (0..4).for_each(|channel| sum[channel] += weight * f64::from(f32::from_bits(color[channel])));
}

impl Port<'_> {
    #[inline(always)]
    pub(super) fn texel(
        &mut self,
        request: &mut Request,
        texture: &Texture,
        lane: Option<u8>,
        at: [i64; 3],
        level: u32,
    ) -> Outcome<Color> {
        let aim = |at: [i64; 3]| Aim {
            lane,
            address: Address::Pixel { surface: texture.index, coordinates: at.map(|at| at as i32) },
            location: Location::of_pixel(texture.address(at, level), Some(ReadOnlyCache::Texture)),
        };
        let Some([v, y, u]) = texture.format.pair else {
            return self.read_pixel(request, &texture.format, &aim(at));
        };
        let mut pair = [0; 4];
        self.read(request, &aim([at[0] & !1, at[1], at[2]]), &mut pair)?;
        let own_y = pair[y + 2 * (at[0] & 1) as usize];
        Ok(texture.format.unpack(u32::from_le_bytes([pair[v], own_y, pair[u], 0]).into()))
    }

    pub(super) fn filter_levels(
        &mut self,
        request: &mut Request,
        probe: Probe,
        level: f32,
    ) -> Outcome<Color> {
        let Probe { texture, sampler, .. } = probe;
        let level = level.max(sampler.level_range[0]).min(sampler.level_range[1]);
        let is_linear = sampler.linear[usize::from(level > 0.0)] && !texture.format.is_integer();
        let filter = if is_linear { Filter::Linear } else { Filter::Nearest };
        let level = level.min(texture.surface.levels[1] as f32);
        match sampler.mipmaps {
            None => self.filter(request, probe, 0, filter),
            Some(true) if level.fract() != 0.0 => {
                let mut sum = [0.0; 4];
                for (step, weight) in [(0, 1.0 - level.fract()), (1, level.fract())] {
                    let color = self.filter(request, probe, level as u32 + step, filter)?;
                    blend(&mut sum, color, weight.into());
                }
                Ok(sum.map(|channel| (channel as f32).to_bits()))
            }
            Some(_) => self.filter(request, probe, level.round() as u32, filter),
        }
    }

    fn filter(
        &mut self,
        request: &mut Request,
        probe: Probe,
        level: u32,
        filter: Filter,
    ) -> Outcome<Color> {
        let probe = self.limited(probe)?;
        let Probe { texture, sampler, lane, .. } = probe;
        let extent = texture.surface.extent(texture.surface.levels[0] + level);
        let taps: [[Tap; 2]; 3] =
            std::array::from_fn(|axis| probe.taps(axis, extent[axis].max(1).into(), filter));
        let mut sum = [0.0; 4];
        for corner in 0..8 {
            let (u, across) = taps[0][corner & 1];
            let (v, down) = taps[1][corner >> 1 & 1];
            let (r, deep) = taps[2][corner >> 2];
            let weight = across * down * deep;
            if weight == 0.0 {
                continue;
            }
            let color = match (u, v, r) {
                (Some(u), Some(v), Some(r)) => {
                    self.texel(request, texture, Some(lane), [u, v, r], level)?
                }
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

    /// What the sampler makes of the coordinates, where it has Ivy Bridge's limits.
    fn limited<'a>(&self, probe: Probe<'a>) -> Outcome<Probe<'a>> {
        const TINY: f32 = 1.0 / (1 << 20) as f32;
        let Probe { texture, sampler, at, .. } = probe;
        let sampling = &self.family.sampling;
        let modes = &sampler.modes[..texture.surface.dimensions()];
        let clamps_to_border = || modes.iter().any(|mode| matches!(mode, AddressMode::Border));
        require!(
            sampling.has_integer_border || !(clamps_to_border() && texture.format.is_integer()),
            Rule::IntegerBorder,
            "integer formats are not clamped to the border"
        );
        let is_lost = |at| sampling.rounds_small_negatives_to_zero && (-TINY..0.0).contains(&at);
        Ok(Probe { at: at.map(|at| if is_lost(at) { 0.0 } else { at }), ..probe })
    }
}
