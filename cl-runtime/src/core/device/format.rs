//! OpenCL's image formats, and the hardware's that stand behind them.

use super::Device;
use crate::core::error::{Result, error};
use drm_intel::{Channels, Encoding};
use gen_binary::ImageKind;
use gen_binary::features::Feature;
use half::f16;
use opencl_sys::*;

const ORDERS: [(cl_channel_order, Channels); 5] = [
    (CL_R, Channels::R),
    (CL_RG, Channels::Rg),
    (CL_RGBA, Channels::Rgba),
    (CL_BGRA, Channels::Bgra),
    (CL_DEPTH, Channels::R),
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
            TYPES.map(|(data_type, encoding, channel_bytes)| Format {
                order,
                data_type,
                hardware: drm_intel::Format { channels, encoding, channel_bytes },
            })
        });
        let plain = all.filter(move |format| match format.order {
            CL_DEPTH => has_depth && matches!(format.data_type, CL_UNORM_INT16 | CL_FLOAT),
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

    pub fn pixel_bytes(self) -> usize {
        self.hardware.pixel_bytes()
    }

    /// Converts a colour as a kernel's write would. The channels are the bits of floats, or of
    /// integers for the formats that hold integers.
    pub fn pack(self, [red, green, blue, alpha]: [u32; 4]) -> Vec<u8> {
        let drm_intel::Format { channels, encoding, channel_bytes } = self.hardware;
        let unsigned_max = u32::MAX >> (32 - 8 * channel_bytes);
        let signed_max = (unsigned_max >> 1) as i32;
        let scale = |bits, max: u32| (f32::from_bits(bits) * max as f32).round_ties_even();
        let convert = |bits: u32| match encoding {
            Encoding::Unorm => (scale(bits, unsigned_max) as u32).min(unsigned_max),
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
        let stored = if channels == Channels::Bgra {
            [blue, green, red, alpha]
        } else {
            [red, green, blue, alpha]
        };
        let bytes = stored
            .into_iter()
            .flat_map(|bits| convert(bits).to_le_bytes().into_iter().take(channel_bytes));
        bytes.take(self.pixel_bytes()).collect()
    }
}
