//! Recognises the image functions, which have no bodies: the importer translates their calls.

use super::mangling::{Parameter, Signature};
use gen_binary::{ImageAccess, ImageKind};

#[derive(Clone, Copy)]
pub struct ImageType {
    pub kind: ImageKind,
    pub access: ImageAccess,
}

impl ImageType {
    /// From a type's name without its `_t`, such as `image2d_array`. A depth image has the kind
    /// of a colour one.
    pub fn new(name: &str, access: ImageAccess) -> Option<ImageType> {
        let kind = match name.trim_end_matches("_depth") {
            "image1d" => ImageKind::Image1d,
            "image1d_buffer" => ImageKind::Image1dBuffer,
            "image1d_array" => ImageKind::Image1dArray,
            "image2d" => ImageKind::Image2d,
            "image2d_array" => ImageKind::Image2dArray,
            "image3d" => ImageKind::Image3d,
            _ => return None,
        };
        Some(ImageType { kind, access })
    }

    fn from_mangled(name: &str) -> Option<ImageType> {
        let (name, access) = name.strip_prefix("ocl_")?.rsplit_once('_')?;
        let access = match access {
            "ro" => ImageAccess::ReadOnly,
            "wo" => ImageAccess::WriteOnly,
            _ => ImageAccess::ReadWrite,
        };
        ImageType::new(name, access)
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray)
    }

    /// With an array's index.
    pub fn coordinate_count(self) -> usize {
        match self.kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer => 1,
            ImageKind::Image1dArray | ImageKind::Image2d => 2,
            ImageKind::Image2dArray | ImageKind::Image3d => 3,
        }
    }
}

#[derive(Clone, Copy)]
pub enum OnImage {
    Read,
    Write,
    /// Along this axis. An array's size is the third.
    Size(u8),
    Levels,
    ChannelType,
    ChannelOrder,
    Dimensions,
    /// Either direction, with one element of each row for each lane.
    Block,
    MediaBlock,
}

impl OnImage {
    /// Whether it has an overload whose parameters, apart from the image, are these.
    fn takes(self, image: ImageType, others: &[Parameter]) -> bool {
        let is = |parameter: &Parameter, scalars: &[&str], lanes: u32| {
            !parameter.is_pointer && scalars.contains(&parameter.scalar) && parameter.lanes == lanes
        };
        let is_data = |data: &[Parameter]| {
            data.len() <= 1 && data.iter().all(|it| it.is_number() && !it.is_pointer)
        };
        let is_texel = |it: &Parameter| is(it, &["f", "i", "j", "Dh"], 4) || is(it, &["f"], 1);
        let axes = image.coordinate_count().next_power_of_two() as u32;
        match (self, others) {
            (OnImage::Read, [sampler, position, level]) => {
                is(sampler, &["ocl_sampler"], 1)
                    && is(position, &["f"], axes)
                    && is(level, &["f"], 1)
            }
            (OnImage::Read, [sampler, position, across, down]) => {
                let spatial = (image.coordinate_count() - usize::from(image.is_array())) as u32;
                is(sampler, &["ocl_sampler"], 1)
                    && is(position, &["f"], axes)
                    && [across, down].iter().all(|it| is(it, &["f"], spatial.next_power_of_two()))
            }
            (OnImage::Write, [position, level, texel]) => {
                is(position, &["i"], axes) && is(level, &["i"], 1) && is_texel(texel)
            }
            (OnImage::Read, [position]) => is(position, &["i"], axes),
            (OnImage::Read, [sampler, position]) => {
                is(sampler, &["ocl_sampler"], 1) && is(position, &["i", "f"], axes)
            }
            (OnImage::Write, [position, texel]) => is(position, &["i"], axes) && is_texel(texel),
            (OnImage::Block, [position, data @ ..]) => is(position, &["i"], 2) && is_data(data),
            (OnImage::MediaBlock, [position, width, rows, data @ ..]) => {
                is(position, &["i"], 2)
                    && is(width, &["i"], 1)
                    && is(rows, &["i"], 1)
                    && is_data(data)
            }
            (OnImage::Read | OnImage::Write | OnImage::Block | OnImage::MediaBlock, _) => false,
            _ => others.is_empty(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum ImageFunction {
    /// What clang calls to turn `CLK_` bits into a sampler.
    MakeSampler,
    /// The image is argument number `place`.
    On { function: OnImage, place: usize, ty: ImageType },
}

impl ImageFunction {
    pub fn from_symbol(symbol: &str) -> Option<ImageFunction> {
        if symbol == "__translate_sampler_initializer" {
            return Some(ImageFunction::MakeSampler);
        }
        let Signature { name, mut parameters } = Signature::parse(symbol)?;
        let mut types = parameters.iter().map(|p| ImageType::from_mangled(p.scalar)).enumerate();
        let (place, ty) = types.find_map(|(place, ty)| Some((place, ty?)))?;
        let function = match name {
            "read_imagef" | "read_imagei" | "read_imageui" | "read_imageh" => OnImage::Read,
            "write_imagef" | "write_imagei" | "write_imageui" | "write_imageh" => OnImage::Write,
            "get_image_width" => OnImage::Size(0),
            "get_image_height" => OnImage::Size(1),
            "get_image_depth" | "get_image_array_size" => OnImage::Size(2),
            "get_image_channel_data_type" => OnImage::ChannelType,
            "get_image_channel_order" => OnImage::ChannelOrder,
            "get_image_num_mip_levels" => OnImage::Levels,
            "get_image_dim" => OnImage::Dimensions,
            _ if name.starts_with("intel_sub_group_block_") => OnImage::Block,
            _ if name.starts_with("intel_sub_group_media_block_") => OnImage::MediaBlock,
            _ => return None,
        };
        parameters.remove(place);
        let usual_place =
            if matches!(function, OnImage::MediaBlock) { parameters.len() } else { 0 };
        let exists = place == usual_place && function.takes(ty, &parameters);
        exists.then_some(ImageFunction::On { function, place, ty })
    }
}
