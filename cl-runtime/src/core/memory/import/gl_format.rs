//! OpenGL's internal formats, and OpenCL's for them.

use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::error::{Result, bail};
use crate::os::gl::Pixels;
use gen_binary::ImageKind;
use opencl_sys::*;

const BYTE: u32 = 0x1400;
const UNSIGNED_BYTE: u32 = 0x1401;
const SHORT: u32 = 0x1402;
const UNSIGNED_SHORT: u32 = 0x1403;
const INT: u32 = 0x1404;
const UNSIGNED_INT: u32 = 0x1405;
const FLOAT: u32 = 0x1406;
const HALF_FLOAT: u32 = 0x140b;

const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80e1;
const SRGB8_ALPHA8: u32 = 0x8c43;

/// These two are for one, two and four channels, as are the internal formats below.
const OF_FLOATS: [u32; 3] = [0x1903, 0x8227, RGBA];
const OF_INTEGERS: [u32; 3] = [0x8d94, 0x8228, 0x8d99];

const SIZED: [([u32; 3], cl_channel_type, [u32; 3], u32); 12] = [
    ([0x8229, 0x822b, 0x8058], CL_UNORM_INT8, OF_FLOATS, UNSIGNED_BYTE),
    ([0x822a, 0x822c, 0x805b], CL_UNORM_INT16, OF_FLOATS, UNSIGNED_SHORT),
    ([0x8f94, 0x8f95, 0x8f97], CL_SNORM_INT8, OF_FLOATS, BYTE),
    ([0x8f98, 0x8f99, 0x8f9b], CL_SNORM_INT16, OF_FLOATS, SHORT),
    ([0x822d, 0x822f, 0x881a], CL_HALF_FLOAT, OF_FLOATS, HALF_FLOAT),
    ([0x822e, 0x8230, 0x8814], CL_FLOAT, OF_FLOATS, FLOAT),
    ([0x8231, 0x8237, 0x8d8e], CL_SIGNED_INT8, OF_INTEGERS, BYTE),
    ([0x8232, 0x8238, 0x8d7c], CL_UNSIGNED_INT8, OF_INTEGERS, UNSIGNED_BYTE),
    ([0x8233, 0x8239, 0x8d88], CL_SIGNED_INT16, OF_INTEGERS, SHORT),
    ([0x8234, 0x823a, 0x8d76], CL_UNSIGNED_INT16, OF_INTEGERS, UNSIGNED_SHORT),
    ([0x8235, 0x823b, 0x8d82], CL_SIGNED_INT32, OF_INTEGERS, INT),
    ([0x8236, 0x823c, 0x8d70], CL_UNSIGNED_INT32, OF_INTEGERS, UNSIGNED_INT),
];

/// Mesa stores such a texture in whatever order and type its first pixels came in.
pub fn is_unsized(internal_format: u32) -> bool {
    [4, RGBA].contains(&internal_format)
}

/// The internal format that an unsized texture has in memory, from the code of `drm_fourcc.h`.
pub fn of_fourcc(fourcc: [u8; 4]) -> Option<u32> {
    [(b"AB24", RGBA), (b"AR24", BGRA)].into_iter().find(|it| *it.0 == fourcc).map(|it| it.1)
}

pub fn find(device: &Device, kind: ImageKind, internal_format: u32) -> Result<(Format, Pixels)> {
    let sized = SIZED.into_iter().find_map(|(internal, channel_type, formats, data_type)| {
        let column = internal.iter().position(|&known| known == internal_format)?;
        Some(([CL_R, CL_RG, CL_RGBA][column], channel_type, formats[column], data_type))
    });
    let (order, channel_type, format, data_type) = match (sized, internal_format) {
        (Some(sized), _) => sized,
        (_, BGRA) => (CL_BGRA, CL_UNORM_INT8, BGRA, UNSIGNED_BYTE),
        (_, SRGB8_ALPHA8) => (CL_sRGBA, CL_UNORM_INT8, RGBA, UNSIGNED_BYTE),
        _ if is_unsized(internal_format) => (CL_RGBA, CL_UNORM_INT8, RGBA, UNSIGNED_BYTE),
        _ => bail!(
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "its internal format, {internal_format:#x}, is no colour of 1, 2 or 4 equal channels"
        ),
    };
    let found = Format::find(device, kind, order, channel_type)?;
    Ok((found, Pixels { format, data_type, bytes: found.pixel_bytes() }))
}
