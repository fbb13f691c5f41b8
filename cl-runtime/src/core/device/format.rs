//! OpenCL's image formats, and the hardware's that stand behind them.

use super::Device;
use crate::core::error::{Result, error};
use drm_intel::{Channels, Encoding};
use gen_binary::ImageKind;
use gen_binary::features::Feature;
use half::f16;
use opencl_sys::*;

const ORDERS: [(cl_channel_order, Channels); 14] = [
    (CL_R, Channels::R),
    (CL_RG, Channels::Rg),
    (CL_RGBA, Channels::Rgba),
    (CL_BGRA, Channels::Bgra),
    (CL_DEPTH, Channels::R),
    (CL_A, Channels::Alpha),
    (CL_LUMINANCE, Channels::Luminance),
    (CL_INTENSITY, Channels::Intensity),
    (CL_sRGBA, Channels::Rgba),
    (CL_sBGRA, Channels::Bgra),
    (CL_YUYV_INTEL, Channels::Yuyv),
    (CL_UYVY_INTEL, Channels::Uyvy),
    (CL_YVYU_INTEL, Channels::Yvyu),
    (CL_VYUY_INTEL, Channels::Vyuy),
];

const TYPES: [(cl_channel_type, Encoding, usize); 12] = [
    (CL_UNORM_INT8, Encoding::Unorm, 1),
    (CL_UNORM_INT16, Encoding::Unorm, 2),
    (CL_SNORM_INT8, Encoding::Snorm, 1),
    (CL_SNORM_INT16, Encoding::Snorm, 2),
    (CL_SIGNED_INT8, Encoding::Signed, 1),
    (CL_SIGNED_INT16, Encoding::Signed, 2),
    (CL_SIGNED_INT32, Encoding::Signed, 4),
    (CL_UNSIGNED_INT8, Encoding::Unsigned, 1),
    (CL_UNSIGNED_INT16, Encoding::Unsigned, 2),
    (CL_UNSIGNED_INT32, Encoding::Unsigned, 4),
    (CL_HALF_FLOAT, Encoding::Float, 2),
    (CL_FLOAT, Encoding::Float, 4),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
    pub hardware: drm_intel::Format,
}

impl Format {
    /// Its pixels are those of its first plane.
    pub const NV12: Format = Format {
        order: CL_NV12_INTEL,
        data_type: CL_UNORM_INT8,
        hardware: drm_intel::Format {
            channels: Channels::R,
            encoding: Encoding::Unorm,
            channel_bytes: 1,
        },
    };

    /// The formats that images of this kind can have.
    pub fn storable(device: &Device, kind: ImageKind) -> impl Iterator<Item = Format> {
        let has_depth = matches!(kind, ImageKind::Image2d | ImageKind::Image2dArray)
            && device.offers(Feature::KhrDepthImages);
        let all = ORDERS.into_iter().flat_map(|(order, channels)| {
            TYPES.map(|(data_type, encoding, channel_bytes)| {
                let is_curved = is_srgb(order) && encoding == Encoding::Unorm;
                let encoding = if is_curved { Encoding::Srgb } else { encoding };
                let hardware = drm_intel::Format { channels, encoding, channel_bytes };
                Format { order, data_type, hardware }
            })
        });
        let plain = all.filter(move |format| match format.order {
            CL_DEPTH => has_depth && matches!(format.data_type, CL_UNORM_INT16 | CL_FLOAT),
            order if is_srgb(order) => format.data_type == CL_UNORM_INT8,
            _ if format.is_packed_yuv() && kind != ImageKind::Image2d => false,
            _ => format.hardware.code().is_some(),
        });
        plain.chain((kind == ImageKind::Image2d).then_some(Format::NV12))
    }

    pub fn find(
        device: &Device,
        kind: ImageKind,
        order: cl_channel_order,
        data_type: cl_channel_type,
    ) -> Result<Format> {
        Format::storable(device, kind)
            .find(|format| (format.order, format.data_type) == (order, data_type))
            .ok_or_else(|| {
                error!(
                    CL_IMAGE_FORMAT_NOT_SUPPORTED,
                    "this GPU has no {kind:?} with channel order {order:#x} and channel type \
                     {data_type:#x}; clGetSupportedImageFormats lists what it has"
                )
            })
    }

    pub fn is_planar(self) -> bool {
        self == Format::NV12
    }

    pub fn is_packed_yuv(self) -> bool {
        self.hardware.channels.is_packed_yuv()
    }

    /// Whether an image of this format may share the memory of one of the other.
    pub fn can_view(self, other: Format) -> bool {
        let linear = |format: Format| match format.hardware {
            curved if is_srgb(format.order) => {
                drm_intel::Format { encoding: Encoding::Unorm, ..curved }
            }
            plain => plain,
        };
        linear(self) == linear(other) && !self.is_planar()
    }

    pub fn pixel_bytes(self) -> usize {
        self.hardware.pixel_bytes()
    }

    /// Converts a colour as a kernel's write would. The channels are the bits of floats, or of
    /// integers for the formats that hold integers. A packed YUV format has no single pixels.
    pub fn pack(self, color: [u32; 4]) -> Option<Vec<u8>> {
        let drm_intel::Format { channels, encoding, channel_bytes } = self.hardware;
        let unsigned_max = u32::MAX >> (32 - 8 * channel_bytes);
        let signed_max = (unsigned_max >> 1) as i32;
        let scale = |bits, max: u32| (f32::from_bits(bits) * max as f32).round_ties_even();
        let convert = |bits: u32| match encoding {
            Encoding::Unorm | Encoding::Srgb => {
                (scale(bits, unsigned_max) as u32).min(unsigned_max)
            }
            Encoding::Snorm => {
                (scale(bits, signed_max as u32) as i32).clamp(!signed_max, signed_max) as u32
            }
            Encoding::Unsigned => bits.min(unsigned_max),
            Encoding::Signed => (bits as i32).clamp(!signed_max, signed_max) as u32,
            Encoding::Float if channel_bytes == 2 => {
                f16::from_f32(f32::from_bits(bits)).to_bits().into()
            }
            Encoding::Float => bits,
        };
        let curve = |bits| match encoding {
            Encoding::Srgb => to_srgb(f32::from_bits(bits)).to_bits(),
            _ => bits,
        };
        let [red, green, blue] = [color[0], color[1], color[2]].map(curve);
        let alpha = color[3];
        let stored = match channels {
            Channels::Bgra => [blue, green, red, alpha],
            Channels::Alpha => [alpha; 4],
            _ if channels.is_packed_yuv() => return None,
            _ => [red, green, blue, alpha],
        };
        let bytes = stored
            .into_iter()
            .flat_map(|bits| convert(bits).to_le_bytes().into_iter().take(channel_bytes));
        Some(bytes.take(self.pixel_bytes()).collect())
    }
}

fn is_srgb(order: cl_channel_order) -> bool {
    [CL_sRGBA, CL_sBGRA].contains(&order)
}

/// The OpenCL C specification's "Conversion Rules for sRGBA and sBGRA Images".
fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
