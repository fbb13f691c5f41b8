//! The image functions. An image's one part is its argument's index, and a sampler's is a constant
//! too, because OpenCL C lets neither be chosen while the kernel runs.

use super::Importer;
use super::emit::Sign::Unsigned;
use super::emit::{Parts, lane_type, one, part_types};
use super::long_rows::Side;
use crate::builtins::{ImageFunction, ImageType, OnImage::*};
use crate::calls::sampler_bits;
use crate::error::{Error, Result, Unsupported};
use crate::llvm::Value;
use gbe_codegen::MAX_SAMPLERS;
use gbe_codegen::ir::{
    Alu, Cond, Convert, Function, ImageOp, Input, Inst, Op, Operand, Rectangle, Sampler, Type,
};
use gen_binary::features::{self, Feature};
use gen_binary::{ArgumentKind, ImageAccess, ImageKind, Kernel};
use rustc_hash::FxHashSet;

/// Tells a sampler argument's index from a sampler's `CLK_` bits.
const SAMPLER_ARGUMENT: u64 = 1 << 32;
const ADDRESSING_AND_FILTER: u32 = 0x3e;
const CLAMP_NEAREST: u32 = 0x14;
const CLAMP_TO_EDGE_NEAREST: u32 = 0x12;

pub fn image_argument(index: u16) -> Parts {
    one(Operand::constant(Type::I64, index.into()))
}

pub fn sampler_argument(index: u16) -> Parts {
    one(Operand::constant(Type::I64, SAMPLER_ARGUMENT | u64::from(index)))
}

/// Whether the samplers that the kernel names leave a place for that of reads without one.
pub fn has_spare_sampler(kernel: &Kernel, functions: &[Value]) -> bool {
    let count =
        |is: fn(ArgumentKind) -> bool| kernel.arguments.iter().filter(|a| is(a.kind)).count();
    if count(|kind| matches!(kind, ArgumentKind::Image { .. })) == 0 {
        return true;
    }
    let instructions = functions.iter().flat_map(|function| function.instructions());
    let mut constants: FxHashSet<u64> = instructions.filter_map(sampler_bits).collect();
    constants.insert(CLAMP_TO_EDGE_NEAREST.into());
    constants.len() + count(|kind| kind == ArgumentKind::Sampler) <= MAX_SAMPLERS as usize
}

pub fn float(value: f32) -> Operand {
    Operand::constant(Type::F32, value.to_bits().into())
}

#[derive(Clone, Copy)]
struct Image {
    index: u16,
    ty: ImageType,
}

impl<'m> Importer<'m> {
    pub(super) fn image_call(&mut self, call: Value<'m>, function: ImageFunction) -> Result<Parts> {
        let arguments: Vec<Value> = call.arguments().collect();
        let (function, place, ty) = match function {
            ImageFunction::MakeSampler => {
                return Ok(one(Operand::constant(Type::I64, self.fixed(arguments[0])?)));
            }
            ImageFunction::On { function, place, ty } => (function, place, ty),
        };
        let index = self.fixed(arguments[place])? as u16;
        let image = Image { index, ty };
        let has_levels = features::offers(self.family, Feature::KhrMipmapImage)
            && (ty.access != ImageAccess::ReadWrite || matches!(function, Write));
        match (function, &arguments[..]) {
            (Size(axis), _) => Ok(one(self.query(call, Input::ImageSize { index, axis }))),
            (Levels, _) => Ok(one(self.query(call, Input::ImageLevels { index }))),
            (ChannelType, _) => Ok(one(self.query(call, Input::ChannelType { index }))),
            (ChannelOrder, _) => Ok(one(self.query(call, Input::ChannelOrder { index }))),
            (Dimensions, _) => {
                let sizes =
                    [0, 1, 2].map(|axis| self.query(call, Input::ImageSize { index, axis }));
                let padded = sizes.into_iter().chain([Operand::i32(0)]);
                Ok(padded.take(call.ty().lanes() as usize).collect())
            }
            (Read, &[_, position]) => self.read_texel(call, image, None, position, &[]),
            (Read | Write, [_, _, _, _, ..]) if !has_levels => {
                self.unsupported(Unsupported::Mipmaps)
            }
            (Read, &[_, sampler, position, ref detail @ ..]) => {
                let sampler = match self.fixed(sampler)? {
                    bits @ ..SAMPLER_ARGUMENT => Sampler::Constant(bits as u32),
                    index => Sampler::Argument(index as u16),
                };
                self.read_texel(call, image, Some(sampler), position, detail)
            }
            (Write, &[_, position, ref level @ .., texel]) => {
                let mut args = self.coordinates(image, position)?;
                if let &[level] = level {
                    args.resize(3, Operand::i32(0));
                    args.push(self.scalar(level)?);
                }
                let coordinates = args.len();
                for channel in self.parts(texel)? {
                    let is_half = self.emit.type_of(channel) == Type::F16;
                    let ty = if is_half { Type::F32 } else { self.emit.type_of(channel) };
                    args.push(self.emit.convert(Convert::FloatResize, channel, ty));
                }
                // A depth is a texel's first channel.
                args.resize(coordinates + 4, float(0.0));
                Ok(self.image_op(image, ImageOp::Write, &args, &[]))
            }
            (Block, &[_, position, ref data @ ..]) => {
                let rows = data.first().unwrap_or(&call).ty().lanes() as u8;
                self.block_transfer(call, image, position, Rectangle { width: None, rows }, data)
            }
            (MediaBlock, &[position, width, rows, ref data @ .., _]) => {
                let bytes = u64::from(data.first().unwrap_or(&call).ty().bits() / 8);
                let width = self.fixed(width)? * bytes;
                let rows = self.fixed(rows)?;
                if !(4..=32).contains(&width) || width % 4 != 0 || !(1..=64).contains(&rows) {
                    return self.unsupported(Unsupported::BlockSize { rows, width });
                }
                let size = Rectangle { width: Some(width as u8), rows: rows as u8 };
                self.block_transfer(call, image, position, size, data)
            }
            _ => self.unsupported(Unsupported::Mipmaps),
        }
    }

    /// Only a fence with `CLK_IMAGE_MEM_FENCE` must show a kernel the texels that it has written,
    /// and that takes a flush of the sampler's cache. Two arguments may be the same image.
    pub(super) fn check_image_fence(&self, functions: &[Function]) -> Result<()> {
        let Some(fence) = self.image_fence else { return Ok(()) };
        if self.family.sampling.has_flush_message {
            return Ok(());
        }
        let operations = || {
            let blocks = functions.iter().flat_map(|function| &function.blocks);
            blocks.flat_map(|block| &block.insts).map(|inst| inst.op)
        };
        let rereads = operations().any(|op| matches!(op, Op::Image(_, ImageOp::Read)));
        let writes = operations()
            .any(|op| matches!(op, Op::Image(_, ImageOp::Write | ImageOp::WriteBlock(_))));
        if rereads && writes { Err(Error::at(fence, Unsupported::ImageFence)) } else { Ok(()) }
    }

    fn fixed(&mut self, value: Value<'m>) -> Result<u64> {
        match self.scalar(value)?.bits() {
            Some(bits) => Ok(bits),
            None => self.unsupported(Unsupported::VaryingHandle),
        }
    }

    fn query(&mut self, call: Value<'m>, input: Input) -> Operand {
        let value = self.emit.op(Op::Input(input), Type::I32, &[]);
        self.emit.resize(value, lane_type(call.ty()), Unsigned)
    }

    fn coordinates(&mut self, image: Image, position: Value<'m>) -> Result<Parts> {
        Ok(self.parts(position)?[..image.ty.coordinate_count()].into())
    }

    fn image_op(&mut self, image: Image, op: ImageOp, args: &[Operand], types: &[Type]) -> Parts {
        let function = &mut self.emit.function;
        let results: Vec<_> = types.iter().map(|&ty| function.add_value(ty)).collect();
        function[self.emit.block].insts.push(Inst::new(Op::Image(image.index, op), args, &results));
        results.into_iter().map(Operand::from).collect()
    }

    fn read_texel(
        &mut self,
        call: Value<'m>,
        image: Image,
        sampler: Option<Sampler>,
        position: Value<'m>,
        detail: &[Value<'m>],
    ) -> Result<Parts> {
        let mut coordinates = self.coordinates(image, position)?;
        let wanted = lane_type(call.ty());
        let is_read_only = image.ty.access == ImageAccess::ReadOnly;
        // Sampling flushes subnormals and fetching does not, yet the two must agree.
        let can_sample = is_read_only && image.ty.kind != ImageKind::Image1dBuffer;
        let plain = (wanted.is_float() && can_sample && self.has_spare_sampler)
            .then_some(CLAMP_TO_EDGE_NEAREST);
        let op = match sampler.or(plain.map(Sampler::Constant)) {
            Some(sampler) if !wanted.is_float() && !self.family.sampling.has_integer_border => {
                let bits = self.sampler_bits(sampler);
                self.emit.find_texel(image.index, image.ty, bits, &mut coordinates);
                ImageOp::Fetch
            }
            Some(sampler) => {
                let spatial = coordinates.len() - usize::from(image.ty.is_array());
                for (axis, coordinate) in coordinates.iter_mut().enumerate() {
                    if self.emit.type_of(*coordinate) != Type::F32 {
                        *coordinate =
                            self.emit.op(Convert::SignedToFloat, Type::F32, &[*coordinate]);
                    } else if axis < spatial {
                        *coordinate = self.snap_outside(sampler, *coordinate);
                    }
                }
                match self.level_of_detail(image, detail)? {
                    Some(level) => {
                        coordinates.insert(0, level);
                        ImageOp::SampleLevel(sampler)
                    }
                    None => ImageOp::Sample(sampler),
                }
            }
            None if is_read_only => ImageOp::Fetch,
            None => ImageOp::Read,
        };
        let ty = if wanted.is_float() { Type::F32 } else { Type::I32 };
        let texel = self.image_op(image, op, &coordinates, &[ty; 4]);
        let channels = texel.into_iter().take(call.ty().lanes() as usize);
        let resize = |channel| self.emit.convert(Convert::FloatResize, channel, wanted);
        Ok(channels.map(resize).collect())
    }

    /// `detail` is nothing, a level, or two gradients. For those the level is the logarithm of the
    /// longer, in texels (OpenGL 4.6, section 8.14.1).
    fn level_of_detail(&mut self, image: Image, detail: &[Value<'m>]) -> Result<Option<Operand>> {
        if detail.len() < 2 {
            return detail.first().map(|&level| self.scalar(level)).transpose();
        }
        let spatial = image.ty.coordinate_count() - usize::from(image.ty.is_array());
        let mut longest = float(0.0);
        for &gradient in detail {
            let mut square = float(0.0);
            for (axis, step) in (0..).zip(self.parts(gradient)?).take(spatial) {
                let size = Op::Input(Input::ImageSize { index: image.index, axis });
                let size = self.emit.op(size, Type::I32, &[]);
                let size = self.emit.op(Convert::SignedToFloat, Type::F32, &[size]);
                let texels = self.emit.alu(Alu::FMul, &[step, size]);
                square = self.emit.alu(Alu::Fma, &[texels, texels, square]);
            }
            longest = self.emit.alu(Alu::FMax, &[longest, square]);
        }
        let twice = self.emit.alu(Alu::Log2, &[longest]);
        Ok(Some(self.emit.alu(Alu::FMul, &[twice, float(0.5)])))
    }

    fn sampler_bits(&mut self, sampler: Sampler) -> Operand {
        match sampler {
            Sampler::Constant(bits) => Operand::i32(bits),
            Sampler::Argument(index) => {
                self.emit.op(Op::Input(Input::Argument { index, offset: 0 }), Type::I32, &[])
            }
        }
    }

    /// The sampler rounds a tiny negative coordinate to 0, where the nearest texel is the border.
    /// Intel's driver moves it to -1 too (`getSnapWaValue`).
    fn snap_outside(&mut self, sampler: Sampler, coordinate: Operand) -> Operand {
        let limit = match sampler {
            Sampler::Constant(bits) if bits & ADDRESSING_AND_FILTER == CLAMP_NEAREST => float(0.0),
            Sampler::Constant(_) => return coordinate,
            Sampler::Argument(_) => {
                let bits = self.sampler_bits(sampler);
                let mode = self.emit.with_constant(Alu::And, bits, ADDRESSING_AND_FILTER);
                let snaps = self.emit.compare_with(Cond::Eq, mode, CLAMP_NEAREST.into());
                self.emit.select(snaps, float(0.0), float(f32::NEG_INFINITY))
            }
        };
        let is_outside = self.emit.compare(Cond::FLt, coordinate, limit);
        self.emit.select(is_outside, float(-1.0), coordinate)
    }

    fn block_transfer(
        &mut self,
        call: Value<'m>,
        image: Image,
        position: Value<'m>,
        size: Rectangle,
        data: &[Value<'m>],
    ) -> Result<Parts> {
        let own = self.parts(position)?;
        let mut args: Parts =
            own.into_iter().map(|axis| self.emit.op(Op::FirstLane, Type::I32, &[axis])).collect();
        if data.first().unwrap_or(&call).ty().bits() == 64 {
            let data = data.first().map(|&data| self.parts(data)).transpose()?;
            return Ok(self.long_block_transfer(image, [args[0], args[1]], size, data));
        }
        let Some(&data) = data.first() else {
            let types = part_types(call.ty());
            return Ok(self.image_op(image, ImageOp::ReadBlock(size), &args, &types));
        };
        args.extend(self.parts(data)?);
        Ok(self.image_op(image, ImageOp::WriteBlock(size), &args, &[]))
    }

    /// Rows with a long for each lane are two blocks of dwords, side by side.
    fn long_block_transfer(
        &mut self,
        image: Image,
        [x, y]: [Operand; 2],
        size: Rectangle,
        data: Option<Parts>,
    ) -> Parts {
        let sides = [(Side::Left, x), (Side::Right, self.emit.start_of_right_side(x))];
        let Some(longs) = data else {
            let types = vec![Type::I32; size.rows.into()];
            let [left, right] =
                sides.map(|(_, x)| self.image_op(image, ImageOp::ReadBlock(size), &[x, y], &types));
            return left.into_iter().zip(right).map(|row| self.emit.long_in(row.into())).collect();
        };
        for (side, x) in sides {
            let dwords = longs.iter().map(|&long| self.emit.dword_in(side, long));
            let args: Parts = [x, y].into_iter().chain(dwords).collect();
            self.image_op(image, ImageOp::WriteBlock(size), &args, &[]);
        }
        Parts::new()
    }
}
