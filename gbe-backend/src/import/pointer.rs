//! Arguments, variables and the arithmetic of pointers.

use super::Importer;
use super::emit::{Parts, one};
use super::image::{image_argument, sampler_argument};
use super::integer::condition;
use super::memory::Place;
use crate::error::{Error, Result};
use crate::llvm::{self, AddressSpace, Layout, Opcode, Value};
use gbe_codegen::ir::{Access, Alu, BlockId, Cond, Input, Inst, Op, Operand, Space, Surface, Type};
use gen_binary::{ArgumentKind, MAX_GROUP_SIZE};

/// The high halves of local and private addresses. No GPU address has either.
pub const LOCAL_TAG: u32 = 0x2000_0000;
pub const PRIVATE_TAG: u32 = 0x4000_0000;

/// The most private memory that a work-item may have, and a bound on local variables that is far
/// above any GPU's.
const VARIABLE_LIMIT: u64 = 1 << 24;

/// Variables start on whole dwords, which is what messages move best.
const LEAST_ALIGNMENT: u32 = 4;

/// Both forms are computed, and the optimiser deletes the one that nothing uses.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: Operand,
    pub offset: Operand,
}

/// What a `getelementptr` adds: a constant, and indices with their strides.
pub fn displacement(layout: Layout, value: Value) -> (u64, Vec<(Value, u64)>) {
    let (mut constant, mut scaled) = (0u64, Vec::new());
    let mut outer: Option<llvm::Type> = None;
    for index in value.operands().skip(1) {
        let unused = 64u32.saturating_sub(index.ty().bits());
        let known = index.as_integer().map(|bits| ((bits << unused) as i64 >> unused) as u64);
        let inner = outer.map_or(value.indexed_type(), |outer| outer.member(known.unwrap_or(0)));
        constant = constant.wrapping_add(match (known, outer) {
            (Some(field), Some(outer)) if outer.is_struct() => layout.member_offset(outer, field),
            (Some(count), _) => count.wrapping_mul(layout.size(inner)),
            (None, _) => {
                scaled.push((index, layout.size(inner)));
                0
            }
        });
        outer = Some(inner);
    }
    (constant, scaled)
}

impl Importer<'_> {
    pub(super) fn pointer(&mut self, value: Value) -> Result<Pointer> {
        let address = self.scalar(value)?;
        let offset = self.offsets.get(&value).copied();
        Ok(Pointer {
            address,
            offset: offset.unwrap_or_else(|| self.emit.resize(address, Type::I32, false)),
        })
    }

    pub(super) fn define_pointer(&mut self, value: Value, pointer: Pointer) -> Parts {
        self.offsets.insert(value, pointer.offset);
        one(pointer.address)
    }

    pub(super) fn point_into(&mut self, value: Value, surface: Surface, offset: u32) -> Parts {
        let base = self.emit.op(Op::Input(Input::Address(surface)), Type::I64, &[]);
        let address = self.emit.with_constant(Alu::Add, base, offset);
        self.define_pointer(value, Pointer { address, offset: Operand::i32(offset) })
    }

    fn tagged(&mut self, value: Value, tag: u32, offset: Operand) -> Parts {
        let address = self.emit.op(Op::Pack, Type::I64, &[offset, Operand::i32(tag)]);
        self.define_pointer(value, Pointer { address, offset })
    }

    pub(super) fn arguments(&mut self, function: Value) -> Result<()> {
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
    pub(super) fn argument(&mut self, parameter: Value, index: u16) -> Parts {
        match self.kernel.arguments[usize::from(index)].kind {
            ArgumentKind::Value { .. } => {
                self.read(Place::Argument { index, offset: 0 }, parameter.ty())
            }
            ArgumentKind::Local { .. } => {
                let offset = self.emit.op(Op::Input(Input::LocalOffset { index }), Type::I32, &[]);
                self.tagged(parameter, LOCAL_TAG, offset)
            }
            ArgumentKind::Image { .. } => image_argument(index),
            ArgumentKind::Sampler => sampler_argument(index),
            _ => self.point_into(parameter, Surface::Argument(index), 0),
        }
    }

    /// A struct is read where it is, unless it is written, indexed or has its address used.
    fn struct_argument(&mut self, parameter: Value, index: u16, ty: llvm::Type) -> Result<Parts> {
        let size = self.layout.size(ty);
        if let Some(fields) = self.fixed_reads(parameter, size) {
            self.argument_fields
                .extend(fields.into_iter().map(|(field, at)| (field, (index, at as u32))));
            return Ok(Parts::new());
        }
        let offset = self.reserve_copy(ty)?;
        self.copy_to_private(parameter, offset, Place::Argument { index, offset: 0 }, ty)
    }

    /// The offset of new private memory for a struct that is passed by value.
    pub(super) fn reserve_copy(&mut self, ty: llvm::Type) -> Result<u32> {
        self.reserve(Space::Private, self.layout.size(ty), self.layout.alignment(ty))
    }

    pub(super) fn point_to_private(&mut self, pointer: Value, offset: u32) -> Parts {
        self.tagged(pointer, PRIVATE_TAG, Operand::i32(offset))
    }

    /// Leaves `pointer` at the copy, which is made at `offset`.
    pub(super) fn copy_to_private(
        &mut self,
        pointer: Value,
        offset: u32,
        from: Place,
        ty: llvm::Type,
    ) -> Result<Parts> {
        let parts = self.point_to_private(pointer, offset);
        self.parts.insert(pointer, parts.clone());
        let copy = self.place_of(pointer, self.layout.alignment(ty).max(LEAST_ALIGNMENT), false)?;
        self.copy_any_length(copy, from, self.layout.size(ty) as u32);
        Ok(parts)
    }

    /// Every pointer derived from `base`, with its offset, if all are only read within `size`.
    fn fixed_reads(&self, base: Value, size: u64) -> Option<Vec<(Value, u64)>> {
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
            let message = format!(
                "kernel '{}' needs over {VARIABLE_LIMIT} bytes of {name} memory",
                function.name
            );
            return Err(Error::at(self.place, message));
        }
        *used = end as u32;
        Ok(start as u32)
    }

    pub(super) fn private_variable(&mut self, value: Value) -> Result<Parts> {
        let Some(count) = value.operand(0).as_integer() else {
            return self.unsupported("arrays of variable size");
        };
        let size = self.layout.size(value.allocated_type()).saturating_mul(count);
        let offset = self.reserve(Space::Private, size, value.alignment())?;
        Ok(self.tagged(value, PRIVATE_TAG, Operand::i32(offset)))
    }

    /// A variable outside any function, as local variables are to LLVM.
    pub(super) fn variable(&mut self, value: Value) -> Result<Parts> {
        if value.ty().space() != AddressSpace::Local {
            let offset =
                self.data.offset(value).map_err(|message| Error::at(self.place, message))?;
            return Ok(self.point_into(value, Surface::Constants, offset));
        }
        self.local_variable(value, value, self.layout.size(value.value_type()), value.alignment())
    }

    /// The memory through which work-group functions exchange values.
    pub(super) fn group_scratch(&mut self, call: Value) -> Result<Parts> {
        let (owner, slot) = (call.callee().expect("a direct call"), Type::I64.bytes());
        self.local_variable(call, owner, (MAX_GROUP_SIZE * slot).into(), slot)
    }

    /// The lock of 64-bit atomics in local memory, which the kernel opens before all else.
    pub(super) fn group_lock(&mut self, call: Value) -> Result<Parts> {
        let (owner, slot) = (call.callee().expect("a direct call"), Type::I64.bytes());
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
        value: Value,
        owner: Value,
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

    /// Where a sub-group's block starts: at the first lane's pointer, less the `dropped` bits of
    /// its offset. They are kept if the buffer itself has any, as a pointer into shared memory may.
    pub(super) fn block_start(&mut self, call: Value, dropped: Operand) -> Result<Parts> {
        let own = self.pointer(call.operand(0))?;
        let address = self.emit.op(Op::FirstLane, Type::I64, &[own.address]);
        let mut offset = self.emit.op(Op::FirstLane, Type::I32, &[own.offset]);
        if let Some(Space::Surface(buffer @ Surface::Argument(_))) = self.origins.space(call) {
            let base = self.emit.op(Op::Input(Input::Address(buffer)), Type::I64, &[]);
            let base = self.emit.resize(base, Type::I32, false);
            let [of_base, excess] = [base, offset].map(|x| self.emit.alu(Alu::And, &[x, dropped]));
            let is_aligned = self.emit.compare_with(Cond::Eq, of_base, 0);
            let excess = self.emit.select(is_aligned, excess, Operand::i32(0));
            offset = self.emit.alu(Alu::Sub, &[offset, excess]);
        }
        Ok(self.define_pointer(call, Pointer { address, offset }))
    }

    pub(super) fn element_address(&mut self, value: Value) -> Result<Parts> {
        if value.ty().is_vector() {
            return self.unsupported("vectors of pointers");
        }
        let base = self.pointer(value.operand(0))?;
        let (constant, scaled) = displacement(self.layout, value);
        let mut advance = |mut sum: Operand| {
            let bits = self.emit.type_of(sum).bits();
            for &(index, stride) in &scaled {
                let parts = self.parts(index)?;
                let index = self.emit.resize_integer(&parts, index.ty().bits(), bits, true)[0];
                let bytes = match stride.is_power_of_two() && stride.ilog2() < bits {
                    true => self.emit.with_constant(Alu::Shl, index, stride.ilog2()),
                    false => self.emit.with_constant(Alu::Mul, index, stride),
                };
                sum = self.emit.alu(Alu::Add, &[sum, bytes]);
            }
            // The constant comes last, so that neighbouring elements share the rest.
            Ok(self.emit.with_constant(Alu::Add, sum, constant))
        };
        let pointer = Pointer { address: advance(base.address)?, offset: advance(base.offset)? };
        Ok(self.define_pointer(value, pointer))
    }

    /// Of integers or pointers.
    pub(super) fn compare(&mut self, value: Value) -> Result<Parts> {
        let (cond, a, b) =
            (condition(value.integer_predicate()), value.operand(0), value.operand(1));
        if matches!(cond, Cond::Eq | Cond::Ne) && self.origins.share_base(a, b) {
            let (a, b) = (self.pointer(a)?, self.pointer(b)?);
            return Ok(one(self.emit.compare(cond, a.offset, b.offset)));
        }
        let bits = a.ty().bits();
        self.by_lane(value, &[a, b], |emit, x| {
            Some(one(emit.compare_integers(cond, x[0], x[1], bits)))
        })
    }
}
