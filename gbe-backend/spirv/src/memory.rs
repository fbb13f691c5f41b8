//! Private variables, addresses, loads, stores and copies.

use crate::decoration::checked_alignment;
use crate::instruction::{Id, Instruction};
use crate::output::list;
use crate::types::{Kind, Space, Type};
use crate::value::{Form, Value};
use crate::{Reader, Result};
use rspirv::spirv::{MemoryAccess, Op};

pub struct Chain {
    pub ty: Type,
    /// Those of `getelementptr`.
    pub operands: String,
    enters_packed_struct: bool,
}

/// A pointer, with what is known of one use of it.
struct Access {
    pointer: Value,
    alignment: u64,
    volatile: bool,
}

impl Access {
    fn volatile_word(&self) -> &'static str {
        if self.volatile { "volatile " } else { "" }
    }
}

/// Takes one set of memory operands off `words`, and gives its alignment and whether it is volatile.
fn memory_operands(words: &mut &[u32]) -> Result<(Option<u64>, bool)> {
    let mask = MemoryAccess::from_bits_retain(words.split_off_first().copied().unwrap_or(0));
    let mut parameter = |of| mask.contains(of).then(|| words.split_off_first().copied()).flatten();
    let alignment = parameter(MemoryAccess::ALIGNED).unwrap_or(0);
    parameter(MemoryAccess::ALIAS_SCOPE_INTEL_MASK);
    parameter(MemoryAccess::NO_ALIAS_INTEL_MASK);
    Ok((checked_alignment(alignment.into())?, mask.contains(MemoryAccess::VOLATILE)))
}

impl Reader<'_> {
    pub(crate) fn memory(&mut self, instruction: &Instruction, ty: &Type) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match instruction.op {
            Variable => self.private_variable(instruction, ty)?,
            Load => {
                let from = self.access(instruction.operands::<1>()?[0], instruction.rest(1))?;
                let (volatile, Access { pointer, alignment, .. }) = (from.volatile_word(), from);
                self.body.loaded_from.insert(instruction.id, instruction.words[0]);
                require!(!ty.is_void(), "void cannot be loaded");
                self.emit(ty, format_args!("load {volatile}{ty}, {pointer}, align {alignment}"))?
            }
            Store => {
                let [pointer, value] = instruction.operands()?;
                let (to, value) = (self.access(pointer, instruction.rest(2))?, self.value(value)?);
                self.store(value, &to)?
            }
            CopyMemory | CopyMemorySized => self.copy_memory(instruction)?,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                let Chain { ty, operands, enters_packed_struct } =
                    self.access_chain(instruction, ty)?;
                if enters_packed_struct || self.body.unaligned.contains(&instruction.words[0]) {
                    self.body.unaligned.insert(instruction.id);
                }
                let in_bounds =
                    matches!(instruction.op, InBoundsAccessChain | InBoundsPtrAccessChain);
                self.emit(
                    &ty,
                    format_args!(
                        "getelementptr {}{operands}",
                        if in_bounds { "inbounds " } else { "" }
                    ),
                )?
            }
            SizeOf => {
                let [pointer] = self.values(instruction)?;
                self.resize(Value::long(self.pointee(&pointer.ty)?.size), ty.bits(), false)?
            }
            PtrDiff => {
                let [a, b] = self.values(instruction)?;
                let (stride, address) = (self.pointee(&a.ty)?.size.max(1), Type::integer(64));
                let (a, b) =
                    (self.cast("ptrtoint", a, &address)?, self.cast("ptrtoint", b, &address)?);
                let bytes = self.binary("sub", &a, &b)?;
                let elements = self.with_number("sdiv exact", &bytes, stride.into())?;
                self.resize(elements, ty.bits(), true)?
            }
            _ => return Ok(None),
        }))
    }

    fn private_variable(&mut self, instruction: &Instruction, pointer: &Type) -> Result<Value> {
        require!(
            pointer.space()? == Space::Private,
            "a function's variable must be of the class Function"
        );
        let ty = self.pointee(pointer)?;
        let alignment = self.stated_alignment(instruction.id)?.unwrap_or(1).max(ty.alignment);
        let pointer = self.emit(pointer, format_args!("alloca {ty}, align {alignment}"))?;
        if let &[initializer] = instruction.rest(1) {
            let initializer = self.value(initializer)?.retyped(&ty)?;
            self.store(
                initializer,
                &Access { pointer: pointer.clone(), alignment, volatile: false },
            )?;
        }
        Ok(pointer)
    }

    fn access(&mut self, id: Id, mut operands: &[u32]) -> Result<Access> {
        let (pointer, (stated, volatile)) = (self.value(id)?, memory_operands(&mut operands)?);
        let natural = self.pointee(&pointer.ty)?.alignment;
        let alignment =
            stated.unwrap_or(if self.body.unaligned.contains(&id) { 1 } else { natural });
        Ok(Access { pointer, alignment, volatile: volatile || self.decorations_of(id).volatile })
    }

    /// As clang does, this copies a constant array or struct from constant memory.
    fn store(&mut self, value: Value, to: &Access) -> Result<Value> {
        let (Access { pointer, alignment, .. }, size) = (to, Value::long(value.ty.size));
        match value.form {
            Form::Undefined if value.ty.is_aggregate() => Ok(value),
            Form::Null if value.ty.is_aggregate() => {
                let zero = Value::null(&Type::integer(8));
                self.block_operation(format!("memset.{}", pointer.ty.suffix()), to, &zero, "", size)
            }
            Form::Members(..) if value.ty.is_aggregate() => {
                let alignment = value.ty.alignment;
                let symbol = format!("@.initial.value.{}", self.output.fresh_number());
                self.output.add(format_args!("{symbol} = private unnamed_addr addrspace(2) constant {value}, align {alignment}"));
                let pointer = Value::text(&Type::pointer(Space::Constant), symbol);
                self.copy(to, &Access { pointer, alignment, volatile: false }, size)
            }
            _ => {
                let volatile = to.volatile_word();
                self.emit(
                    &Type::void(),
                    format_args!("store {volatile}{value}, {pointer}, align {alignment}"),
                )
            }
        }
    }

    fn copy_memory(&mut self, instruction: &Instruction) -> Result<Value> {
        let is_sized = instruction.op == Op::CopyMemorySized;
        let ([to, from], first) =
            (instruction.operands()?, instruction.rest(2 + usize::from(is_sized)));
        // From SPIR-V 1.4 the source may have operands of its own.
        let mut second = first;
        memory_operands(&mut second)?;
        let (mut to, from) = (
            self.access(to, first)?,
            self.access(from, if second.is_empty() { first } else { second })?,
        );
        to.volatile |= from.volatile;
        let size = match is_sized {
            true => self.values(instruction).and_then(|[_, _, size]| self.scalar(size, 64))?,
            false => Value::long(self.pointee(&to.pointer.ty)?.size),
        };
        self.copy(&to, &from, size)
    }

    fn copy(&mut self, to: &Access, from: &Access, size: Value) -> Result<Value> {
        let name = format!("memcpy.{}.{}", to.pointer.ty.suffix(), from.pointer.ty.suffix());
        self.block_operation(name, to, &from.pointer, &format!("align {} ", from.alignment), size)
    }

    /// `attributes` are the source's.
    fn block_operation(
        &mut self,
        name: String,
        to: &Access,
        source: &Value,
        attributes: &str,
        size: Value,
    ) -> Result<Value> {
        let (symbol, Access { pointer, alignment, volatile }) = (format!("llvm.{name}.i64"), to);
        let (to, from) = (&pointer.ty, &source.ty);
        self.output.declare(&symbol, format_args!("declare void @{symbol}({to}, {from}, i64, i1)"));
        let (pointer, source) = (pointer.bare(), source.bare());
        let call = format_args!(
            "call void @{symbol}({to} align {alignment} {pointer}, {from} {attributes}{source}, {size}, i1 {volatile})"
        );
        self.emit(&Type::void(), call)
    }

    pub(crate) fn access_chain(&mut self, instruction: &Instruction, ty: &Type) -> Result<Chain> {
        let ([base], mut indices) =
            (self.values(instruction)?, self.all_values(instruction.rest(1))?);
        if matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain) {
            indices.insert(0, Value::int(0));
        }
        require!(!indices.is_empty(), "an operand is missing");
        require!(
            indices.iter().all(|it| it.ty.is_integer() && it.ty.lanes() == 1),
            "an index is not an integer"
        );
        let start = self.pointee(&base.ty)?;
        let (mut reached, mut enters_packed_struct) = (&start, false);
        let mut used = indices.len();
        for (depth, index) in indices.iter_mut().enumerate().skip(1) {
            reached = match &reached.kind {
                // The lane of a vector that has only one.
                _ if reached.is_scalar() && depth + 1 == used => {
                    used = depth;
                    reached
                }
                Kind::Array(element, _) | Kind::Vector(element, _) => element,
                Kind::Struct { packed, .. } => {
                    let Some(number) = index.bits() else {
                        refuse!("a struct's index is not a constant")
                    };
                    (*index, enters_packed_struct) =
                        (Value::int(number as u32), enters_packed_struct || *packed);
                    reached.member(number as u64)?
                }
                _ => refuse!("{reached} has no members"),
            };
        }
        let start = if start.is_void() { Type::integer(8) } else { start };
        self.output.spend(start.text_length())?;
        let operands = format!("{start}, {base}, {}", list(&indices[..used]));
        Ok(Chain { ty: ty.in_space(base.ty.space()?), operands, enters_packed_struct })
    }
}
