//! The instructions that declare types.

use super::{Entity, Reader};
use crate::error::{Error, Limit, Result, Unsupported, require};
use crate::image_type::Image;
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, Packing, Space, Type, struct_text};
use gen_binary::PipeEnd;
use rspirv::spirv::Op;

/// SPIR-V's own limit for structs. It bounds the reader's recursion.
const MOST_NESTING: u32 = 255;
const MOST_BYTES: u64 = 1 << 40;
/// Optimisers make vectors of lengths that OpenCL C lacks, up to the bits of its largest type.
const MOST_LANES: u32 = 1024;

impl Reader<'_> {
    pub(super) fn ty(&self, id: Id) -> Result<Type> {
        let Entity::Type(ty) = self.entity(id)? else {
            return Err(Error::WrongEntity { id, expected: "a type" });
        };
        Ok(ty.clone())
    }

    pub(super) fn pointee(&self, pointer: &Type) -> Result<Type> {
        let Kind::Pointer(_, pointee) = pointer.kind else {
            return Err(Error::WrongType { ty: pointer.to_string(), expected: "a pointer" });
        };
        self.ty(pointee)
    }

    pub(super) fn announce_pointer(&mut self, instruction: &Instruction) -> Result {
        let [id, class] = instruction.operands()?;
        self.define(id, Entity::Type(Type::pointer(Space::of_class(class)?)))
    }

    pub(super) fn declare_type(&mut self, instruction: &Instruction) -> Result {
        let id = instruction.id;
        let ty = Type::from(self.kind(instruction)?);
        require!(ty.nesting <= MOST_NESTING, Limit::Nesting(MOST_NESTING).into());
        require!(ty.size <= MOST_BYTES, Limit::TypeBytes(MOST_BYTES).into());
        match &ty.kind {
            Kind::Struct { members, packing, .. } => {
                self.output.spend(members.iter().map(Type::text_length).sum())?;
                self.output.add(format_args!("{ty} = type {}", struct_text(members, *packing)));
            }
            Kind::Opaque(_) => self.output.add(format_args!("{ty} = type opaque")),
            Kind::Pointer(..)
                if self.ty(id).is_ok_and(|it| matches!(it.kind, Kind::Pointer(_, 0))) =>
            {
                self.entities.remove(&id);
            }
            _ => {}
        }
        self.define(id, Entity::Type(ty))
    }

    fn kind(&self, instruction: &Instruction) -> Result<Kind> {
        Ok(match (instruction.op, instruction.words) {
            (Op::TypeVoid, _) => Kind::Void,
            (Op::TypeBool, _) => Kind::Bool,
            (Op::TypeInt, &[bits @ 2..=128, _]) => Kind::Integer(bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Kind::Float(bits),
            (Op::TypeVector, &[element, lanes @ 1..=MOST_LANES]) => {
                let element = self.ty(element)?;
                match element.kind {
                    // A vector of one lane is kept as a scalar, which counts as its own member.
                    Kind::Bool if lanes == 1 => Kind::Bool,
                    Kind::Integer(bits) if lanes == 1 => Kind::Integer(bits),
                    Kind::Float(bits) if lanes == 1 => Kind::Float(bits),
                    Kind::Bool | Kind::Integer(_) | Kind::Float(_) => Kind::Vector(element, lanes),
                    _ => return Err(Unsupported::VectorElement(element.to_string()).into()),
                }
            }
            (Op::TypeArray, &[element, length]) => {
                Kind::Array(self.ty(element)?, self.number(length)?)
            }
            (Op::TypeStruct, members) => Kind::Struct {
                id: instruction.id,
                members: members.iter().map(|&member| self.ty(member)).collect::<Result<_>>()?,
                packing: if self.decorations_of(instruction.id).packed {
                    Packing::Packed
                } else {
                    Packing::Aligned
                },
            },
            (Op::TypeOpaque, _) => Kind::Opaque(instruction.id),
            (Op::TypePointer, &[class, pointee]) => Kind::Pointer(Space::of_class(class)?, pointee),
            (Op::TypeFunction, _) => Kind::Function,
            (Op::TypeImage, _) => Kind::Image(Image::new(instruction)?),
            (Op::TypeSampler, _) => Kind::Sampler,
            (Op::TypeSampledImage, &[image]) => {
                let image = self.ty(image)?;
                image.image()?;
                Kind::SampledImage(image)
            }
            (Op::TypeEvent, _) => Kind::Event,
            (Op::TypePipe, [0]) => Kind::Pipe(PipeEnd::Reading),
            (Op::TypePipe, [1]) => Kind::Pipe(PipeEnd::Writing),
            (Op::TypeQueue, _) => Kind::Queue,
            (Op::TypeDeviceEvent, _) => Kind::DeviceEvent,
            (Op::TypeReserveId, _) => Kind::Reservation,
            (_, operands) => return Err(Unsupported::Type(operands.into()).into()),
        })
    }
}
