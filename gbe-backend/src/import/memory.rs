//! Loads, stores, atomics and short copies.

use super::Importer;
use super::bits::Piece;
use super::emit::Sign::Unsigned;
use super::emit::{Parts, container, lane_type, one, part_types};
use super::pointer::Pointer;
use crate::builtins::{INLINE_COPY_BYTES, operation};
use crate::error::{Result, Unsupported};
use crate::llvm::{self, Opcode, Value};
use gbe_codegen::ir::{
    Access, Alu, AtomicOp, Cond, Convert, Edge, Input, Inst, Op, Operand, Space, Terminator, Type,
};
use gen_binary::features::{self, Feature};
use gen_binary::{LOCAL_TAG, PRIVATE_TAG};
use smallvec::SmallVec;

/// A copy reads this many dwords before it writes them, which one message can move.
const COPY_BATCH: usize = 4;

/// Whether the two sides of a copy may have bytes in common.
#[derive(Clone, Copy)]
enum Overlap {
    Never,
    Possible,
}

#[derive(Clone, Copy)]
pub enum Place {
    Argument { index: u16, offset: u32 },
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub struct Memory {
    pointer: Pointer,
    /// `None` if only the address's tag tells.
    space: Option<Space>,
    /// Of the pointer, before the displacement.
    alignment: u32,
    displacement: u32,
    volatile: bool,
    invariant: bool,
    is_row: bool,
}

impl Place {
    fn plus(mut self, bytes: u64) -> Place {
        let (Place::Argument { offset, .. } | Place::Memory(Memory { displacement: offset, .. })) =
            &mut self;
        *offset += bytes as u32;
        self
    }

    fn volatile(self) -> Place {
        match self {
            Place::Memory(memory) => Place::Memory(memory.volatile()),
            Place::Argument { .. } => self,
        }
    }
}

impl Memory {
    fn volatile(self) -> Memory {
        Memory { volatile: true, invariant: false, ..self }
    }

    fn access(&self, space: Space) -> Access {
        let align = 1 << (self.alignment | self.displacement).trailing_zeros();
        Access {
            space,
            align,
            volatile: self.volatile,
            invariant: self.invariant,
            is_row: self.is_row,
        }
    }
}

/// Cuts a run of bytes into dwords and a tail: the offset and type of each.
fn chunks(bytes: u32) -> impl Iterator<Item = (u64, Type)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let size = 1 << (bytes - offset).min(4).checked_ilog2()?;
        offset += size;
        Some(((offset - size).into(), container(8 * size)))
    })
}

/// Whether each lane of a scalar or vector fills a type of Gen IR.
fn is_plain(ty: llvm::Type) -> bool {
    matches!(ty.bits(), 8 | 16 | 32 | 64)
}

/// Whether the library has made `pointer` for a sub-group's block read or write.
fn is_in_block(mut pointer: Value) -> bool {
    // An index, and casts on either side of it.
    const STEPS: usize = 5;
    for _ in 0..STEPS {
        if pointer.is(Opcode::LLVMGetElementPtr) || pointer.is(Opcode::LLVMAddrSpaceCast) {
            pointer = pointer.operand(0);
        }
    }
    pointer.callee().is_some_and(|callee| operation(&callee.name()) == Some("block_start"))
}

impl<'m> Importer<'m> {
    pub(super) fn place_of(&mut self, pointer: Value<'m>, alignment: u32) -> Result<Place> {
        if let Some(&(index, offset)) = self.argument_fields.get(&pointer) {
            return Ok(Place::Argument { index, offset });
        }
        self.memory(pointer, alignment).map(Place::Memory)
    }

    fn memory(&mut self, pointer: Value<'m>, alignment: u32) -> Result<Memory> {
        Ok(Memory {
            pointer: self.pointer(pointer)?,
            space: self.origins.space(pointer),
            alignment,
            displacement: 0,
            volatile: false,
            invariant: self.origins.is_read_only(pointer),
            is_row: is_in_block(pointer),
        })
    }

    fn accessed_place(&mut self, access: Value<'m>, pointer: Value<'m>) -> Result<Place> {
        let place = self.place_of(pointer, access.alignment())?;
        Ok(if access.is_volatile() { place.volatile() } else { place })
    }

    pub(super) fn load(&mut self, load: Value<'m>) -> Result<Parts> {
        let place = self.accessed_place(load, load.operand(0))?;
        Ok(self.read(place, load.ty()))
    }

    pub(super) fn store(&mut self, store: Value<'m>) -> Result<Parts> {
        let parts = self.parts(store.operand(0))?;
        let place = self.accessed_place(store, store.operand(1))?;
        self.write(place, store.operand(0).ty(), &parts);
        Ok(Parts::new())
    }

    pub(super) fn read(&mut self, place: Place, ty: llvm::Type) -> Parts {
        let layout = self.layout;
        match ty.member_count() {
            _ if !is_plain(ty) => {
                let piece = |(offset, ty): (u64, Type)| Piece {
                    value: self.read_part(place.plus(offset), ty),
                    bits: ty.bits(),
                };
                let string: Vec<Piece> =
                    chunks((ty.lanes() * ty.bits()).div_ceil(8)).map(piece).collect();
                self.emit.assemble(&string, ty)
            }
            Some(count) => (0..count)
                .flat_map(|index| {
                    self.read(place.plus(layout.member_offset(ty, index)), ty.member(index))
                })
                .collect(),
            None => one(self.read_part(place, lane_type(ty))),
        }
    }

    fn write(&mut self, place: Place, ty: llvm::Type, mut parts: &[Operand]) {
        match ty.member_count() {
            _ if !is_plain(ty) => {
                let string = self.emit.pieces(parts, ty.bits());
                for (offset, chunk) in chunks((ty.lanes() * ty.bits()).div_ceil(8)) {
                    let value = self.emit.field(&string, 8 * offset as u32, chunk.bits(), chunk);
                    self.write_part(place.plus(offset), value);
                }
            }
            Some(count) => {
                for index in 0..count {
                    let own;
                    (own, parts) = parts.split_at(part_types(ty.member(index)).len());
                    let offset = self.layout.member_offset(ty, index);
                    self.write(place.plus(offset), ty.member(index), own);
                }
            }
            None => self.write_part(place, parts[0]),
        }
    }

    fn read_part(&mut self, place: Place, ty: Type) -> Operand {
        match place {
            Place::Argument { index, offset } => {
                self.emit.op(Op::Input(Input::Argument { index, offset }), ty, &[])
            }
            Place::Memory(memory) => {
                let load = |space| Some(Op::Load(memory.access(space)));
                self.access(memory, load, &[], Some(ty)).expect("a load has a result")
            }
        }
    }

    fn write_part(&mut self, place: Place, value: Operand) {
        let Place::Memory(memory) = place else {
            unreachable!("a struct that is written is copied")
        };
        let store = |space| Some(Op::Store(Access { invariant: false, ..memory.access(space) }));
        self.access(memory, store, &[value], None);
    }

    /// Emits `op` for each space that the memory may be in and that has such an operation.
    fn access(
        &mut self,
        memory: Memory,
        op: impl Fn(Space) -> Option<Op>,
        data: &[Operand],
        result_type: Option<Type>,
    ) -> Option<Operand> {
        let mut result = None;
        for (space, guard) in self.possible_spaces(memory) {
            let Some(op) = op(space) else { continue };
            let base =
                if space == Space::Flat { memory.pointer.address } else { memory.pointer.offset };
            let mut arguments = one(self.emit.with_constant(Alu::Add, base, memory.displacement));
            arguments.extend_from_slice(data);
            let value = result_type.map(|ty| self.emit.function.add_value(ty));
            let inst = Inst { guard, ..Inst::new(op, &arguments, value.as_slice()) };
            self.emit.function[self.emit.block].insts.push(inst);
            result = match (guard, value, result) {
                (Some(guard), Some(value), Some(other)) => {
                    Some(self.emit.select(guard, value.into(), other))
                }
                _ => value.map(Operand::from),
            };
        }
        result
    }

    fn possible_spaces(&mut self, memory: Memory) -> SmallVec<[(Space, Option<Operand>); 3]> {
        if let Some(space) = memory.space {
            return smallvec::smallvec![(space, None)];
        }
        let tag = self.emit.op(Convert::High, Type::I32, &[memory.pointer.address]);
        let [local, private] =
            [LOCAL_TAG, PRIVATE_TAG].map(|own| self.emit.compare_with(Cond::Eq, tag, own.into()));
        let tagged = self.emit.alu(Alu::Or, &[local, private]);
        let guards = [
            (Space::Flat, self.emit.not(tagged)),
            (Space::Local, local),
            (Space::Private, private),
        ];
        guards.into_iter().map(|(space, guard)| (space, Some(guard))).collect()
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        pointer: Value<'m>,
        data: &[Operand],
    ) -> Result<Parts> {
        let ty = data.first().map_or(Type::I32, |&value| self.emit.type_of(value));
        let mut memory = self.memory(pointer, ty.bytes())?.volatile();
        if ty == Type::I64 {
            if !features::offers(self.family, Feature::KhrInt64BaseAtomics) {
                return self.unsupported(Unsupported::WideAtomic);
            }
            // Only messages with whole addresses have these. The library sees to local memory.
            memory.space = Some(Space::Flat);
        }
        let atomic = |space| (space != Space::Private).then_some(Op::Atomic(op, space));
        let shared = self.access(memory, atomic, data, Some(ty));
        let private = self.possible_spaces(memory).into_iter().find(|it| it.0 == Space::Private);
        let Some((_, guard)) = private else { return Ok(Parts::from_iter(shared)) };
        let own = self.private_atomic(op, memory, data);
        Ok(one(guard.zip(shared).map_or(own, |(guard, other)| self.emit.select(guard, own, other))))
    }

    /// A generic pointer may lead here. Nobody else sees the memory, so a read and a write serve.
    fn private_atomic(&mut self, op: AtomicOp, memory: Memory, data: &[Operand]) -> Operand {
        let only_private = |op| move |space| (space == Space::Private).then_some(op);
        let access = memory.access(Space::Private);
        let old = self.access(memory, only_private(Op::Load(access)), &[], Some(Type::I32));
        let old = old.expect("the memory may be private");
        let new = match op {
            AtomicOp::Increment => self.emit.with_constant(Alu::Add, old, 1u32),
            AtomicOp::Decrement => self.emit.with_constant(Alu::Sub, old, 1u32),
            AtomicOp::Exchange => data[0],
            AtomicOp::CompareExchange => {
                let is_expected = self.emit.compare(Cond::Eq, old, data[0]);
                self.emit.select(is_expected, data[1], old)
            }
            _ => {
                let alu = Alu::from_name(op.name()).expect("the rest are named as arithmetic is");
                self.emit.alu(alu, &[old, data[0]])
            }
        };
        self.access(memory, only_private(Op::Store(access)), &[new], None);
        old
    }

    /// Whether a generic pointer points into the same kind of memory as `space`.
    pub(super) fn is_in(&mut self, pointer: Value<'m>, space: Space) -> Result<Parts> {
        let memory = self.memory(pointer, 1)?;
        let mut spaces = self.possible_spaces(memory).into_iter();
        let found = spaces.find(|possible| possible.0.alias_class() == space.alias_class());
        let known = Operand::constant(Type::Bool, found.is_some().into());
        Ok(one(found.and_then(|(_, guard)| guard).unwrap_or(known)))
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, of at most [`INLINE_COPY_BYTES`].
    pub(super) fn block_operation(&mut self, call: Value<'m>, name: &str) -> Result<Parts> {
        let bytes = call.operand(2).as_integer().expect("other lengths were lowered") as u32;
        let to = self.block_place(call, 0)?;
        if name == "memset" {
            let byte = Piece { value: self.scalar(call.operand(1))?, bits: 8 };
            let word = match byte.value.bits() {
                Some(byte) => Operand::i32(byte as u32 * 0x0101_0101),
                None => self.emit.field(&[byte; 4], 0, 32, Type::I32),
            };
            for (offset, ty) in chunks(bytes) {
                let value = self.emit.resize(word, ty, Unsigned);
                self.write_part(to.plus(offset), value);
            }
        } else {
            let from = self.block_place(call, 1)?;
            let overlap = if name == "memmove" { Overlap::Possible } else { Overlap::Never };
            self.copy(to, from, bytes, overlap);
        }
        Ok(Parts::new())
    }

    /// The memory behind one of a block operation's pointers.
    fn block_place(&mut self, call: Value<'m>, index: u32) -> Result<Place> {
        let place = self.place_of(call.operand(index), call.argument_alignment(index))?;
        let is_volatile = !call.operand(3).is_zero();
        Ok(if is_volatile { place.volatile() } else { place })
    }

    /// Of memory that does not overlap. A long copy is a loop, and so ends the current block.
    pub(super) fn copy_any_length(&mut self, to: Place, from: Place, bytes: u32) {
        const STEP: u32 = 4 * COPY_BATCH as u32;
        let is_long = u64::from(bytes) > INLINE_COPY_BYTES;
        let sides = match [to, from] {
            [Place::Memory(target), Place::Memory(source)] if is_long => [target, source],
            _ => return self.copy(to, from, bytes, Overlap::Never),
        };
        let function = &mut self.emit.function;
        let looped = bytes / STEP * STEP;
        let body = function.add_block();
        let after = function.add_block();
        let done = function.add_param(body, Type::I32).into();
        let round = |done| Edge { target: body, args: vec![done] };
        function[self.emit.block].terminator = Terminator::Jump(round(Operand::i32(0)));
        self.emit.block = body;
        let [target, source] = sides.map(|memory| {
            let distance = self.emit.resize(done, Type::I64, Unsigned);
            let address = self.emit.alu(Alu::Add, &[memory.pointer.address, distance]);
            let offset = self.emit.alu(Alu::Add, &[memory.pointer.offset, done]);
            let alignment = memory.alignment.min(STEP);
            Place::Memory(Memory { pointer: Pointer { address, offset }, alignment, ..memory })
        });
        self.copy(target, source, STEP, Overlap::Never);
        let done = self.emit.with_constant(Alu::Add, done, STEP);
        let goes_on = self.emit.compare_with(Cond::LtU, done, looped.into());
        self.emit.function[body].terminator =
            Terminator::Branch(goes_on, [round(done), Edge::to(after)]);
        self.emit.block = after;
        self.copy(to.plus(looped.into()), from.plus(looped.into()), bytes - looped, Overlap::Never);
    }

    fn copy(&mut self, to: Place, from: Place, bytes: u32, overlap: Overlap) {
        let all: Vec<_> = chunks(bytes).collect();
        let batch_length = match overlap {
            Overlap::Never => COPY_BATCH,
            Overlap::Possible => usize::MAX,
        };
        for batch in all.chunks(batch_length) {
            let values: Parts =
                batch.iter().map(|&(offset, ty)| self.read_part(from.plus(offset), ty)).collect();
            for (&(offset, _), value) in batch.iter().zip(values) {
                self.write_part(to.plus(offset), value);
            }
        }
    }
}
