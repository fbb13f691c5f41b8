//! Private variables, addresses, loads, stores and copies.

use super::Reader;
use super::decoration::checked_alignment;
use crate::error::{Error, Result, require};
use crate::instruction::{Id, Instruction};
use crate::output::list;
use crate::types::Sign::{Signed, Unsigned};
use crate::types::{Kind, Packing, Space, Type};
use crate::value::{Form, Value};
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

/// Takes one set of memory operands off `words`. Gives its alignment and whether it is volatile.
fn memory_operands(words: &mut &[u32]) -> Result<(Option<u64>, bool)> {
    let mask = MemoryAccess::from_bits_retain(words.split_off_first().copied().unwrap_or(0));
    let mut parameter = |of| mask.contains(of).then(|| words.split_off_first().copied()).flatten();
    let alignment = parameter(MemoryAccess::ALIGNED).unwrap_or(0);
    parameter(MemoryAccess::ALIAS_SCOPE_INTEL_MASK);
    parameter(MemoryAccess::NO_ALIAS_INTEL_MASK);
    Ok((checked_alignment(alignment.into())?, mask.contains(MemoryAccess::VOLATILE)))
}

impl Reader<'_> {
    pub(super) fn memory(&mut self, instruction: &Instruction, ty: &Type) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match instruction.op {
            Variable => self.private_variable(instruction, ty)?,
            Load => {
                let from = self.access(instruction.operands::<1>()?[0], instruction.rest(1))?;
                let volatile = from.volatile_word();
                let Access { pointer, alignment, .. } = from;
                self.body.loaded_from.insert(instruction.id, instruction.words[0]);
                require!(!ty.is_void(), Error::VoidLoad);
                self.emit(ty, format_args!("load {volatile}{ty}, {pointer}, align {alignment}"))?
            }
            Store => {
                let [pointer, value] = instruction.operands()?;
                let to = self.access(pointer, instruction.rest(2))?;
                let value = self.value(value)?;
                self.store(value, &to)?
            }
            CopyMemory | CopyMemorySized => self.copy_memory(instruction)?,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                let Chain { ty, operands, enters_packed_struct } =
                    self.access_chain(instruction, ty)?;
                if enters_packed_struct || self.body.unaligned.contains(&instruction.words[0]) {
                    self.body.unaligned.insert(instruction.id);
                }
                let promise = match instruction.op {
                    InBoundsAccessChain | InBoundsPtrAccessChain => "inbounds ",
                    _ => "",
                };
                self.emit(&ty, format_args!("getelementptr {promise}{operands}"))?
            }
            SizeOf => {
                let [pointer] = self.values(instruction)?;
                self.resize(Value::long(self.pointee(&pointer.ty)?.size), ty.bits(), Unsigned)?
            }
            PtrDiff => {
                let [a, b] = self.values(instruction)?;
                let stride = self.pointee(&a.ty)?.size.max(1);
                let address = Type::integer(64);
                let a = self.cast("ptrtoint", a, &address)?;
                let b = self.cast("ptrtoint", b, &address)?;
                let bytes = self.binary("sub", &a, &b)?;
                let elements = self.with_number("sdiv exact", &bytes, stride.into())?;
                self.resize(elements, ty.bits(), Signed)?
            }
            _ => return Ok(None),
        }))
    }

    fn private_variable(&mut self, instruction: &Instruction, pointer: &Type) -> Result<Value> {
        require!(pointer.space()? == Space::Private, Error::FunctionVariableClass);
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
        let pointer = self.value(id)?;
        let (stated, volatile) = memory_operands(&mut operands)?;
        let natural = self.pointee(&pointer.ty)?.alignment;
        let alignment =
            stated.unwrap_or(if self.body.unaligned.contains(&id) { 1 } else { natural });
        Ok(Access { pointer, alignment, volatile: volatile || self.decorations_of(id).volatile })
    }

    /// As clang does, this copies a constant array or struct from constant memory.
    fn store(&mut self, value: Value, to: &Access) -> Result<Value> {
        let Access { pointer, alignment, .. } = to;
        let size = Value::long(value.ty.size);
        match value.form {
            Form::Undefined if value.ty.is_aggregate() => Ok(value),
            Form::Null if value.ty.is_aggregate() => {
                let zero = Value::null(&Type::integer(8));
                self.block_operation(format!("memset.{}", pointer.ty.suffix()), to, &zero, "", size)
            }
            Form::Members(..) if value.ty.is_aggregate() => {
                let alignment = value.ty.alignment;
                let symbol = format!("@.initial.value.{}", self.output.fresh_number());
                self.output.add(format_args!(
                    "{symbol} = private unnamed_addr addrspace(2) constant {value}, \
                     align {alignment}"
                ));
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
        let [to, from] = instruction.operands()?;
        let first = instruction.rest(2 + usize::from(is_sized));
        // From SPIR-V 1.4 the source may have operands of its own.
        let mut second = first;
        memory_operands(&mut second)?;
        let mut to = self.access(to, first)?;
        let from = self.access(from, if second.is_empty() { first } else { second })?;
        to.volatile |= from.volatile;
        let size = if is_sized {
            let [_, _, size] = self.values(instruction)?;
            self.scalar(size, 64)?
        } else {
            Value::long(self.pointee(&to.pointer.ty)?.size)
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
        let symbol = format!("llvm.{name}.i64");
        let Access { pointer, alignment, volatile } = to;
        let to = &pointer.ty;
        let from = &source.ty;
        self.output.declare(&symbol, format_args!("declare void @{symbol}({to}, {from}, i64, i1)"));
        let pointer = pointer.bare();
        let source = source.bare();
        let call = format_args!(
            "call void @{symbol}({to} align {alignment} {pointer}, \
             {from} {attributes}{source}, {size}, i1 {volatile})"
        );
        self.emit(&Type::void(), call)
    }

    pub(super) fn access_chain(&mut self, instruction: &Instruction, ty: &Type) -> Result<Chain> {
        let [base] = self.values(instruction)?;
        let mut indices = self.all_values(instruction.rest(1))?;
        if matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain) {
            indices.insert(0, Value::int(0));
        }
        require!(!indices.is_empty(), Error::MissingOperand);
        require!(
            indices.iter().all(|it| it.ty.is_integer() && it.ty.lanes() == 1),
            Error::NonIntegerIndex
        );
        let start = self.pointee(&base.ty)?;
        let mut reached = &start;
        let mut enters_packed_struct = false;
        let mut used = indices.len();
        for (depth, index) in indices.iter_mut().enumerate().skip(1) {
            reached = match &reached.kind {
                // The lane of a vector that has only one.
                _ if reached.is_scalar() && depth + 1 == used => {
                    used = depth;
                    reached
                }
                Kind::Array(element, _) | Kind::Vector(element, _) => element,
                Kind::Struct { packing, .. } => {
                    let Some(number) = index.bits() else { return Err(Error::VaryingStructIndex) };
                    *index = Value::int(number as u32);
                    enters_packed_struct |= *packing == Packing::Packed;
                    reached.member(number as u64)?
                }
                _ => return Err(Error::NoMembers(reached.to_string())),
            };
        }
        let start = if start.is_void() { Type::integer(8) } else { start };
        self.output.spend(start.text_length())?;
        let operands = format!("{start}, {base}, {}", list(&indices[..used]));
        Ok(Chain { ty: ty.in_space(base.ty.space()?), operands, enters_packed_struct })
    }
}
