//! Reading, writing and asking about images.

use super::Reader;
use super::builtin::{ANY_EFFECT, Argument, PURE, READS};
use super::group::block_suffix;
use crate::error::{Error, Result, Unsupported, require};
use crate::image_type::Image;
use crate::instruction::Instruction;
use crate::types::Sign::{self, Signed, Unsigned};
use crate::types::{Kind, Type};
use crate::value::Value;
use rspirv::spirv::{ImageOperands, Op};

/// SPIR-V numbers channel orders and types from 0, and OpenCL C from these.
const FIRST_CHANNEL_ORDER: u128 = 0x10b0;
const FIRST_CHANNEL_TYPE: u128 = 0x10d0;

const DETAIL: ImageOperands = ImageOperands::LOD.union(ImageOperands::GRAD);

/// Only a sampler takes floats.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coordinates {
    Integers,
    Any,
}

impl Reader<'_> {
    pub(super) fn image(&mut self, instruction: &Instruction, ty: &Type) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match instruction.op {
            SampledImage => {
                let [image, sampler] = self.values(instruction)?;
                let half = self.emit(ty, format_args!("insertvalue {ty} undef, {image}, 0"))?;
                self.emit(ty, format_args!("insertvalue {half}, {sampler}, 1"))?
            }
            Image => self.image_and_sampler(instruction)?.0,
            ImageSampleExplicitLod => {
                let (image, sampler) = self.image_and_sampler(instruction)?;
                self.read_texel(instruction, ty, image, Some(sampler))?
            }
            ImageRead => {
                let [image] = self.values(instruction)?;
                self.read_texel(instruction, ty, image, None)?
            }
            ImageWrite => self.write_texel(instruction)?,
            ImageQuerySize => {
                let [image] = self.values(instruction)?;
                self.size(&image, ty, Value::int(0))?
            }
            ImageQuerySizeLod => {
                let [image, level] = self.values(instruction)?;
                let level = self.scalar(level, 32)?;
                self.size(&image, ty, level)?
            }
            ImageQueryLevels => self.property(instruction, ty, "get_image_num_mip_levels", 0)?,
            ImageQueryOrder => {
                self.property(instruction, ty, "get_image_channel_order", FIRST_CHANNEL_ORDER)?
            }
            ImageQueryFormat => {
                self.property(instruction, ty, "get_image_channel_data_type", FIRST_CHANNEL_TYPE)?
            }
            SubgroupImageBlockReadINTEL => self.block::<2>(instruction, ty)?,
            SubgroupImageBlockWriteINTEL => self.block::<3>(instruction, ty)?,
            SubgroupImageMediaBlockReadINTEL => self.block::<4>(instruction, ty)?,
            SubgroupImageMediaBlockWriteINTEL => self.block::<5>(instruction, ty)?,
            _ => return Ok(None),
        }))
    }

    /// The halves of the first operand.
    fn image_and_sampler(&mut self, instruction: &Instruction) -> Result<(Value, Value)> {
        let [pair] = self.values(instruction)?;
        let Kind::SampledImage(image) = &pair.ty.kind else {
            return Err(Error::WrongType { ty: pair.ty.to_string(), expected: "a sampled image" });
        };
        let image = self.emit(image, format_args!("extractvalue {pair}, 0"))?;
        Ok((image, self.emit(&Kind::Sampler.into(), format_args!("extractvalue {pair}, 1"))?))
    }

    /// Drops lanes, or adds zeros.
    fn with_lanes(&mut self, value: Value, lanes: u32) -> Result<Value> {
        if value.ty.lanes() == lanes {
            return Ok(value);
        }
        self.gather(&value.ty.with_lanes(lanes), |reader, lane| {
            if lane < value.ty.lanes() {
                reader.lane(&value, lane)
            } else {
                Ok(Value::null(value.ty.scalar()))
            }
        })
    }

    /// The second operand.
    fn position(
        &mut self,
        instruction: &Instruction,
        image: Image,
        coordinates: Coordinates,
    ) -> Result<Argument> {
        let [_, position] = self.values(instruction)?;
        let ty = &position.ty;
        require!(
            ty.bits() == 32
                && ty.lanes() >= image.coordinate_count()
                && (coordinates == Coordinates::Any || ty.is_integer()),
            Error::ImagePosition { ty: ty.to_string(), image: image.name() }
        );
        Ok(self.with_lanes(position, image.coordinate_count().next_power_of_two())?.signed())
    }

    /// The suffix of the function for such texels, and their sign. `operands` are
    /// the image operands.
    fn texel_kind(&mut self, texel: &Type, operands: &[u32]) -> Result<(&'static str, Sign)> {
        let mask = ImageOperands::from_bits_retain(operands.first().copied().unwrap_or(0));
        let extensions = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND;
        let others = mask - DETAIL - ImageOperands::NONTEMPORAL - extensions;
        require!(others.is_empty(), Unsupported::ImageOperands(others).into());
        Ok(match texel.scalar().kind {
            Kind::Float(32) => ("f", Signed),
            Kind::Float(16) => ("h", Signed),
            Kind::Integer(32) if mask.contains(ImageOperands::ZERO_EXTEND) => ("ui", Unsigned),
            Kind::Integer(32) => ("i", Signed),
            _ => return Err(Error::Texel(texel.to_string())),
        })
    }

    /// A level other than 0, or two gradients. `operands` are the image operands.
    fn detail(&mut self, operands: &[u32]) -> Result<Vec<Argument>> {
        let values = self.all_values(operands.get(1..).unwrap_or_default())?;
        if matches!(&values[..], [level] if level.bits() == Some(0)) {
            return Ok(Vec::new());
        }
        let padded = |value: Value| {
            let lanes = value.ty.lanes().next_power_of_two();
            self.with_lanes(value, lanes).map(Value::signed)
        };
        values.into_iter().map(padded).collect()
    }

    fn read_texel(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
        image: Value,
        sampler: Option<Value>,
    ) -> Result<Value> {
        let kind = image.ty.image()?;
        let (suffix, _) = self.texel_kind(ty, instruction.rest(2))?;
        let coordinates = if sampler.is_some() { Coordinates::Any } else { Coordinates::Integers };
        let position = self.position(instruction, kind, coordinates)?;
        let arguments = [image].into_iter().chain(sampler).map(Value::signed).chain([position]);
        let arguments = arguments.chain(self.detail(instruction.rest(2))?);
        let texel = self.built_in(
            &format!("read_image{suffix}"),
            &ty.with_lanes(kind.texel_lanes()),
            arguments,
            READS,
        )?;
        self.with_lanes(texel, ty.lanes())
    }

    fn write_texel(&mut self, instruction: &Instruction) -> Result<Value> {
        let [image, _, texel] = self.values(instruction)?;
        let kind = image.ty.image()?;
        let (suffix, sign) = self.texel_kind(&texel.ty, instruction.rest(3))?;
        let position = self.position(instruction, kind, Coordinates::Integers)?;
        let lanes = kind.texel_lanes();
        let mut arguments = vec![image.signed(), position];
        arguments.extend(self.detail(instruction.rest(3))?);
        arguments.push(self.with_lanes(texel, lanes)?.with_sign(sign));
        self.built_in(&format!("write_image{suffix}"), &Type::void(), arguments, ANY_EFFECT)
    }

    fn size(&mut self, image: &Value, ty: &Type, level: Value) -> Result<Value> {
        let kind = image.ty.image()?;
        require!(
            ty.lanes() == kind.coordinate_count(),
            Error::ImageSize { ty: ty.to_string(), image: kind.name() }
        );
        self.gather(ty, |reader, axis| {
            let (name, bits) = if axis < kind.axes() {
                (["width", "height", "depth"][axis as usize], 32)
            } else {
                ("array_size", 64)
            };
            let mut size = reader.built_in(
                &format!("get_image_{name}"),
                &Type::integer(bits),
                [image.clone().signed()],
                PURE,
            )?;
            if axis < kind.axes() && level.bits() != Some(0) {
                let halved =
                    reader.emit(&size.ty, format_args!("lshr {size}, {}", level.bare()))?;
                size = reader.intrinsic("umax", &[halved, Value::int(1)])?;
            }
            reader.resize(size, ty.bits(), Unsigned)
        })
    }

    fn property(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
        function: &str,
        first: u128,
    ) -> Result<Value> {
        let [image] = self.values(instruction)?;
        image.ty.image()?;
        let code = self.built_in(function, &Type::integer(32), [image.signed()], PURE)?;
        let code = self.with_number("sub", &code, first)?;
        self.resize(code, ty.bits(), Unsigned)
    }

    /// The `N` operands are the image and a position, then a media block's width and height, then
    /// any data to write.
    fn block<const N: usize>(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let operands = self.values::<N>(instruction)?;
        let is_media = N >= 4;
        let writes = N % 2 == 1;
        let kind = operands[0].ty.image()?;
        require!(kind.name() == "image2d", Error::NoBlocks { image: kind.name() });
        let mut arguments = vec![self.position(instruction, kind, Coordinates::Integers)?];
        for size in &operands[2..N - usize::from(writes)] {
            arguments.push(self.scalar(size.clone(), 32)?.signed());
        }
        let data = writes.then(|| operands[N - 1].clone());
        let name = format!(
            "intel_sub_group_{}block_{}{}",
            if is_media { "media_" } else { "" },
            if writes { "write" } else { "read" },
            block_suffix(data.as_ref().map_or(ty, |data| &data.ty))?
        );
        arguments.extend(data.map(Value::unsigned));
        arguments.insert(if is_media { arguments.len() } else { 0 }, operands[0].clone().signed());
        self.built_in(&name, ty, arguments, ANY_EFFECT)
    }
}
