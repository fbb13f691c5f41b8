//! A kernel's arguments, and the variables in private and local memory.

use super::Importer;
use super::emit::{Parts, one};
use super::image::{image_argument, sampler_argument};
use super::memory::Place;
use super::pointer::{Pointer, displacement};
use crate::error::{Error, Problem, Result, Unsupported};
use crate::llvm::{self, AddressSpace, Opcode, Value};
use gbe_codegen::ir::{Access, BlockId, Input, Inst, Op, Operand, Space, Surface, Type};
use gen_binary::{ArgumentKind, LOCAL_TAG, MAX_GROUP_SIZE, PRIVATE_TAG};

/// The most private memory that a work-item may have, and a bound on local variables that is far
/// above any GPU's.
const VARIABLE_LIMIT: u64 = 1 << 24;

/// Variables start on whole dwords, which is what messages move best.
const LEAST_ALIGNMENT: u32 = 4;

impl<'m> Importer<'m> {
    pub(super) fn arguments(&mut self, function: Value<'m>) -> Result<()> {
        for (index, parameter) in (0..).zip(function.parameters()) {
            let parts = match function.by_value_type(index.into()) {
                Some(ty) => self.struct_argument(parameter, index, ty)?,
                None => self.argument(parameter, index),
            };
            self.parts.insert(parameter, parts);
        }
        Ok(())
    }

    /// Gives `parameter` the value of the kernel's argument with this index, which is no struct.
    pub(super) fn argument(&mut self, parameter: Value<'m>, index: u16) -> Parts {
        match self.kernel.arguments[usize::from(index)].kind {
            ArgumentKind::Value { .. } => {
                self.read(Place::Argument { index, offset: 0 }, parameter.ty())
            }
            ArgumentKind::Queue => {
                one(self.emit.op(Op::Input(Input::Argument { index, offset: 0 }), Type::I64, &[]))
            }
            ArgumentKind::Local { .. } => {
                let offset = self.emit.op(Op::Input(Input::LocalOffset { index }), Type::I32, &[]);
                self.tagged(parameter, LOCAL_TAG, offset)
            }
            ArgumentKind::Image { .. } => image_argument(index),
            ArgumentKind::Sampler => sampler_argument(index),
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Pipe(_) => {
                self.buffer_argument(parameter, index)
            }
        }
    }

    fn buffer_argument(&mut self, parameter: Value<'m>, index: u16) -> Parts {
        let address = Op::Input(Input::Address(Surface::Argument(index)));
        let address = self.emit.op(address, Type::I64, &[]);
        let offset = if self.arguments_with_offsets.contains(&index) {
            self.emit.op(Op::Input(Input::SurfaceOffset { index }), Type::I32, &[])
        } else {
            Operand::i32(0)
        };
        self.define_pointer(parameter, Pointer { address, offset })
    }

    /// A struct is read where it is, unless it is written, indexed or has its address used.
    fn struct_argument(
        &mut self,
        parameter: Value<'m>,
        index: u16,
        ty: llvm::Type,
    ) -> Result<Parts> {
        let size = self.layout.size(ty);
        if let Some(fields) = self.fixed_reads(parameter, size) {
            for (field, offset) in fields {
                self.argument_fields.insert(field, (index, offset as u32));
            }
            return Ok(Parts::new());
        }
        let offset = self.reserve_copy(ty)?;
        self.copy_to_private(parameter, offset, Place::Argument { index, offset: 0 }, ty)
    }

    /// The offset of new private memory for a struct that is passed by value.
    pub(super) fn reserve_copy(&mut self, ty: llvm::Type) -> Result<u32> {
        self.reserve(Space::Private, self.layout.size(ty), self.layout.alignment(ty))
    }

    pub(super) fn point_to_private(&mut self, pointer: Value<'m>, offset: u32) -> Parts {
        self.tagged(pointer, PRIVATE_TAG, Operand::i32(offset))
    }

    /// Leaves `pointer` at the copy, which is made at `offset`.
    pub(super) fn copy_to_private(
        &mut self,
        pointer: Value<'m>,
        offset: u32,
        from: Place,
        ty: llvm::Type,
    ) -> Result<Parts> {
        let parts = self.point_to_private(pointer, offset);
        self.parts.insert(pointer, parts.clone());
        let copy = self.place_of(pointer, self.layout.alignment(ty).max(LEAST_ALIGNMENT))?;
        self.copy_any_length(copy, from, self.layout.size(ty) as u32);
        Ok(parts)
    }

    /// Every pointer derived from `base`, with its offset, if all are only read within `size`.
    fn fixed_reads(&self, base: Value<'m>, size: u64) -> Option<Vec<(Value<'m>, u64)>> {
        let mut fields = vec![(base, 0u64)];
        let mut next = 0;
        while let Some(&(field, offset)) = fields.get(next) {
            next += 1;
            for user in field.users() {
                let bytes = match user.opcode()? {
                    Opcode::LLVMLoad => self.layout.size(user.ty()),
                    Opcode::LLVMGetElementPtr => {
                        let (constant, scaled) = displacement(self.layout, user);
                        fields.push((user, offset.wrapping_add(constant)));
                        scaled.is_empty().then_some(0)?
                    }
                    _ if user.callee()?.name().starts_with("llvm.memcpy")
                        && user.operand(0) != field =>
                    {
                        user.operand(2).as_integer()?
                    }
                    _ => return None,
                };
                offset.checked_add(bytes).filter(|&end| end <= size)?;
            }
        }
        Some(fields)
    }

    fn reserve(&mut self, space: Space, size: u64, alignment: u32) -> Result<u32> {
        let function = &mut self.emit.function;
        let (used, name) = match space {
            Space::Local => (&mut function.local_bytes, "local"),
            _ => (&mut function.private_bytes, "private"),
        };
        let start = u64::from(*used).next_multiple_of(alignment.max(LEAST_ALIGNMENT).into());
        let end = start.saturating_add(size);
        if end > VARIABLE_LIMIT {
            let kernel = function.name.clone();
            let problem = Problem::TooMuchMemory { kernel, limit: VARIABLE_LIMIT, space: name };
            return Err(Error::at(self.place, problem));
        }
        *used = end as u32;
        Ok(start as u32)
    }

    pub(super) fn private_variable(&mut self, value: Value<'m>) -> Result<Parts> {
        let Some(count) = value.operand(0).as_integer() else {
            return self.unsupported(Unsupported::VariableArray);
        };
        let size = self.layout.size(value.allocated_type()).saturating_mul(count);
        let offset = self.reserve(Space::Private, size, value.alignment())?;
        Ok(self.tagged(value, PRIVATE_TAG, Operand::i32(offset)))
    }

    /// A variable outside any function, as local variables are to LLVM.
    pub(super) fn variable(&mut self, value: Value<'m>) -> Result<Parts> {
        if value.ty().space() != AddressSpace::Local {
            let offset =
                self.data.offset(value).map_err(|problem| Error::at(self.place, problem))?;
            return Ok(self.point_into(value, Surface::Constants, offset));
        }
        self.local_variable(value, value, self.layout.size(value.value_type()), value.alignment())
    }

    /// The memory through which work-group functions exchange values.
    pub(super) fn group_scratch(&mut self, call: Value<'m>) -> Result<Parts> {
        let owner = call.callee().expect("a direct call");
        let slot = Type::I64.bytes();
        self.local_variable(call, owner, (MAX_GROUP_SIZE * slot).into(), slot)
    }

    /// The lock of 64-bit atomics in local memory, which the kernel opens before all else.
    pub(super) fn group_lock(&mut self, call: Value<'m>) -> Result<Parts> {
        let owner = call.callee().expect("a direct call");
        let slot = Type::I64.bytes();
        let is_new = !self.local_variables.contains_key(&owner);
        let parts = self.local_variable(call, owner, (2 * slot).into(), slot)?;
        if is_new {
            let store = Op::Store(Access::new(Space::Local, slot));
            let open = Inst::new(store, &[self.offsets[&call], Operand::i32(0)], &[]);
            let wait = Inst::new(Op::Barrier { global: false }, &[], &[]);
            self.emit.function[BlockId::ENTRY].insts.splice(..0, [open, wait]);
        }
        Ok(parts)
    }

    /// Points `value` at the local memory of `owner`, which gets it when first used.
    fn local_variable(
        &mut self,
        value: Value<'m>,
        owner: Value<'m>,
        size: u64,
        alignment: u32,
    ) -> Result<Parts> {
        let offset = match self.local_variables.get(&owner) {
            Some(&offset) => offset,
            None => self.reserve(Space::Local, size, alignment)?,
        };
        self.local_variables.insert(owner, offset);
        Ok(self.tagged(value, LOCAL_TAG, Operand::i32(offset)))
    }
}
