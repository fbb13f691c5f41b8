//! Pixel formats. The codes are those of Mesa's `isl.h`.

use half::f16;

/// Red, green, blue and alpha, as the dwords that a message carries.
pub type Color = [u32; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    Unorm,
    /// As `Unorm`, with a gamma curve on all but alpha.
    Srgb,
    Snorm,
    Uint,
    Sint,
    Float,
}

#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The stored channels, lowest bits first. L is red, green and blue; I is all four; X is
    /// unused.
    channels: &'static str,
    bits: [u32; 4],
    number: Number,
    /// Where two pixels share four bytes: the places of their V, first Y and U.
    pub pair: Option<[usize; 3]>,
}

/// The codes of the packed YUV formats, from the Skylake manual's volume 5, "Packed Memory
/// Organization".
const PAIRS: [(u32, [usize; 3]); 4] =
    [(0x182, [3, 0, 1]), (0x183, [0, 1, 2]), (0x18f, [1, 0, 3]), (0x190, [2, 1, 0])];

/// Channels, their widths, and the codes for unorm, sRGB, snorm, uint, sint and float.
const FAMILIES: &[(&str, [u32; 4], [i16; 6])] = &[
    ("RGBA", [32; 4], [3, -1, 4, 2, 1, 0]),
    ("RGBX", [32; 4], [-1, -1, -1, -1, -1, 6]),
    ("RGB", [32; 4], [67, -1, 68, 66, 65, 64]),
    ("RG", [32; 4], [139, -1, 140, 135, 134, 133]),
    ("RX", [32; 4], [-1, -1, -1, -1, -1, 136]),
    ("R", [32; 4], [241, -1, 242, 215, 214, 216]),
    ("A", [32; 4], [222, -1, -1, -1, -1, 229]),
    ("L", [32; 4], [221, -1, -1, -1, -1, 228]),
    ("I", [32; 4], [-1, -1, -1, -1, -1, 227]),
    ("RGBA", [16; 4], [128, -1, 129, 131, 130, 132]),
    ("RGBX", [16; 4], [142, -1, -1, -1, -1, 143]),
    ("RG", [16; 4], [204, -1, 205, 207, 206, 208]),
    ("R", [16; 4], [266, -1, 267, 269, 268, 270]),
    ("A", [16; 4], [275, -1, -1, -1, -1, 279]),
    ("L", [16; 4], [274, -1, -1, -1, -1, 278]),
    ("I", [16; 4], [273, -1, -1, -1, -1, 277]),
    ("RGBA", [8; 4], [199, 200, 201, 203, 202, -1]),
    ("RGBX", [8; 4], [235, 236, -1, -1, -1, -1]),
    ("BGRA", [8; 4], [192, 193, -1, -1, -1, -1]),
    ("BGRX", [8; 4], [233, 234, -1, -1, -1, -1]),
    ("RG", [8; 4], [262, -1, 263, 265, 264, -1]),
    ("R", [8; 4], [320, -1, 321, 323, 322, -1]),
    ("A", [8; 4], [324, -1, -1, -1, -1, -1]),
    ("L", [8; 4], [326, 332, -1, 338, 339, -1]),
    ("I", [8; 4], [325, -1, -1, 340, 341, -1]),
    ("RX", [24, 8, 0, 0], [217, -1, -1, -1, -1, -1]),
    ("RGBA", [10, 10, 10, 2], [194, 195, 435, 196, 438, -1]),
    ("BGRA", [10, 10, 10, 2], [209, 210, 439, 442, 443, -1]),
    ("BGRX", [10, 10, 10, 2], [238, -1, -1, -1, -1, -1]),
    ("BGR", [5, 6, 5, 0], [256, 257, -1, -1, -1, -1]),
    ("BGRA", [5, 5, 5, 1], [258, 259, -1, -1, -1, -1]),
    ("BGRX", [5, 5, 5, 1], [282, 283, -1, -1, -1, -1]),
];

/// The parts of a colour that a stored channel gives. It is written from the first.
fn components(channel: u8) -> std::ops::Range<usize> {
    match channel {
        b'R' => 0..1,
        b'G' => 1..2,
        b'B' => 2..3,
        b'A' => 3..4,
        b'L' => 0..3,
        b'I' => 0..4,
        _ => 0..0,
    }
}

impl Format {
    pub fn from_code(code: u32) -> Option<Self> {
        use Number::*;
        if let Some(&(_, pair)) = PAIRS.iter().find(|pair| pair.0 == code) {
            return Some(Self { channels: "RGB", bits: [8; 4], number: Unorm, pair: Some(pair) });
        }
        FAMILIES.iter().find_map(|&(channels, bits, codes)| {
            let index = codes.iter().position(|&known| i64::from(known) == i64::from(code))?;
            let number = [Unorm, Srgb, Snorm, Uint, Sint, Float][index];
            Some(Self { channels, bits, number, pair: None })
        })
    }

    pub fn bytes(&self) -> usize {
        let bits: u32 = self.bits[..self.channels.len()].iter().sum();
        if self.pair.is_some() { 2 } else { bits as usize / 8 }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.number, Number::Uint | Number::Sint)
    }

    pub fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// Each stored channel's components, width and position.
    fn fields(&self) -> impl Iterator<Item = (std::ops::Range<usize>, u32, u32)> {
        self.channels.bytes().zip(self.bits).scan(0, |next, (channel, bits)| {
            *next += bits;
            Some((components(channel), bits, *next - bits))
        })
    }

    /// A border colour as the format shows it: what it does not store reads as usual.
    pub fn restrict(&self, border: Color) -> Color {
        let mut color = [0, 0, 0, self.one()];
        for (components, ..) in self.fields().filter(|(components, ..)| !components.is_empty()) {
            color[components.clone()].fill(border[components.start]);
        }
        color
    }

    pub fn unpack(&self, pixel: u128) -> Color {
        let mut color = [0, 0, 0, self.one()];
        for (components, bits, position) in self.fields() {
            let most = u32::MAX >> (32 - bits);
            let raw = (pixel >> position) as u32 & most;
            let signed = (raw << (32 - bits)) as i32 >> (32 - bits);
            let unit = f64::from(raw) / f64::from(most);
            let value = match self.number {
                Number::Srgb if components.start < 3 && unit > 0.04045 => {
                    float_bits(((unit + 0.055) / 1.055).powf(2.4))
                }
                Number::Srgb if components.start < 3 => float_bits(unit / 12.92),
                Number::Unorm | Number::Srgb => float_bits(unit),
                Number::Snorm => float_bits((f64::from(signed) / f64::from(most / 2)).max(-1.0)),
                Number::Sint => signed as u32,
                Number::Float if bits == 16 => f16::from_bits(raw as u16).to_f32().to_bits(),
                Number::Uint | Number::Float => raw,
            };
            match components.len() {
                1 => color[components.start] = value,
                _ => color[components].fill(value),
            }
        }
        color
    }

    /// Clamps to the format's range, and rounds to nearest.
    pub fn pack(&self, color: Color) -> u128 {
        self.fields().fold(0, |pixel, (components, bits, position)| {
            let value = color[components.start];
            let most = u32::MAX >> (32 - bits);
            let float = f64::from(f32::from_bits(value));
            let scaled =
                |unit: f64, scale: u32| (unit * f64::from(scale)).round_ties_even() as i64 as u32;
            let unit = float.clamp(0.0, 1.0);
            let raw = match self.number {
                Number::Srgb if components.start < 3 && unit > 0.003_130_8 => {
                    scaled(1.055 * unit.powf(1.0 / 2.4) - 0.055, most)
                }
                Number::Srgb if components.start < 3 => scaled(12.92 * unit, most),
                Number::Unorm | Number::Srgb => scaled(unit, most),
                Number::Snorm => scaled(float.clamp(-1.0, 1.0), most / 2),
                Number::Uint => value.min(most),
                Number::Sint => (value as i32).clamp(!(most / 2) as i32, (most / 2) as i32) as u32,
                Number::Float if bits == 16 => {
                    f16::from_f32(f32::from_bits(value)).to_bits().into()
                }
                Number::Float => value,
            };
            pixel | u128::from(raw & most) << position
        })
    }
}

fn float_bits(value: f64) -> u32 {
    (value as f32).to_bits()
}
