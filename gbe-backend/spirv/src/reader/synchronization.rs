//! Barriers, fences and atomics.
//!
//! The device has one scope for memory, so memory scopes are not read. An atomic is one of
//! OpenCL C's that orders nothing, between the fences that its semantics ask for.

use super::builtin::ANY_EFFECT;
use super::{Entity, Reader};
use crate::error::{Result, Unsupported, require};
use crate::instruction::{Id, Instruction};
use crate::types::Sign::{self, Signed, Unsigned};
use crate::types::Type;
use crate::value::Value;
use rspirv::spirv::{MemorySemantics, Op};

const LOCAL_AND_GLOBAL_FENCE: u32 = 3;
const MEMORY_ORDER_RELAXED: u32 = 0;

impl Reader<'_> {
    /// One that is computed as the kernel runs is taken for the strongest.
    fn semantics(&self, id: Id) -> MemorySemantics {
        self.number(id)
            .map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_retain(bits as u32))
    }

    /// As `CLK_*_MEM_FENCE` bits.
    fn fence_flags(&self, semantics: Id) -> u32 {
        let kinds = [
            MemorySemantics::WORKGROUP_MEMORY,
            MemorySemantics::CROSS_WORKGROUP_MEMORY,
            MemorySemantics::IMAGE_MEMORY,
        ];
        let semantics = self.semantics(semantics);
        (0..).zip(kinds).map(|(bit, kind)| u32::from(semantics.contains(kind)) << bit).sum()
    }

    fn with_fence_flags(&mut self, function: &str, flags: u32) -> Result<Value> {
        self.built_in(function, &Type::void(), [Value::int(flags).unsigned()], ANY_EFFECT)
    }

    pub(super) fn synchronization(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Option<Value>> {
        use Op::*;
        let (name, sign) = match instruction.op {
            ControlBarrier => {
                let [scope, _, semantics] = instruction.operands()?;
                let name = if self.is_sub_group(scope)? { "sub_group_barrier" } else { "barrier" };
                return self.with_fence_flags(name, self.fence_flags(semantics)).map(Some);
            }
            MemoryBarrier => {
                let [_, semantics] = instruction.operands()?;
                return self.with_fence_flags("mem_fence", self.fence_flags(semantics)).map(Some);
            }
            AsmCallINTEL => return self.empty_assembly(instruction, ty).map(Some),
            AtomicStore | AtomicExchange | AtomicFlagTestAndSet | AtomicFlagClear => {
                ("xchg", Unsigned)
            }
            AtomicCompareExchange | AtomicCompareExchangeWeak => ("cmpxchg", Unsigned),
            AtomicIIncrement => ("inc", Unsigned),
            AtomicIDecrement => ("dec", Unsigned),
            AtomicIAdd | AtomicFAddEXT => ("add", Unsigned),
            AtomicISub => ("sub", Unsigned),
            AtomicSMin | AtomicFMinEXT => ("min", Signed),
            AtomicUMin => ("min", Unsigned),
            AtomicSMax | AtomicFMaxEXT => ("max", Signed),
            AtomicUMax => ("max", Unsigned),
            AtomicAnd => ("and", Unsigned),
            AtomicOr | AtomicLoad => ("or", Unsigned),
            AtomicXor => ("xor", Unsigned),
            _ => return Ok(None),
        };
        let [_, _, semantics] = instruction.operands()?;
        let semantics = self.semantics(semantics);
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        if semantics.intersects(MemorySemantics::RELEASE | both) {
            self.with_fence_flags("mem_fence", LOCAL_AND_GLOBAL_FENCE)?;
        }
        let [pointer] = self.values(instruction)?;
        let element = self.pointee(&pointer.ty)?;
        let is_half = element.is_float() && element.bits() == 16;
        let old =
            if is_half || matches!(instruction.op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT) {
                self.float_atomic(instruction, pointer, &element, name)?
            } else {
                self.word_atomic(instruction, pointer, &element, name, sign)?
            };
        if semantics.intersects(MemorySemantics::ACQUIRE | both) {
            self.with_fence_flags("mem_fence", LOCAL_AND_GLOBAL_FENCE)?;
        }
        Ok(Some(match instruction.op {
            AtomicStore | AtomicFlagClear => old,
            AtomicFlagTestAndSet => self.with_number("icmp ne", &old, 0)?,
            _ => self.cast("bitcast", old, ty)?,
        }))
    }

    /// Programs write one to restrain the optimiser.
    fn empty_assembly(&mut self, call: &Instruction, ty: &Type) -> Result<Value> {
        let [assembly] = call.operands()?;
        let is_empty = matches!(self.entity(assembly)?, Entity::Text(it) if it.trim().is_empty());
        require!(is_empty && ty.is_void(), Unsupported::Assembly.into());
        self.emit(ty, r#"fence syncscope("singlethread") seq_cst"#)
    }

    /// One of `cl_ext_float_atomics`. Gives the old number.
    fn float_atomic(
        &mut self,
        instruction: &Instruction,
        pointer: Value,
        element: &Type,
        name: &str,
    ) -> Result<Value> {
        use Op::*;
        let unsuitable = || Unsupported::AtomicType(element.to_string()).into();
        require!(element.is_float() && element.lanes() == 1, unsuitable());
        let function = match instruction.op {
            AtomicLoad => "atomic_load_explicit".into(),
            AtomicStore | AtomicExchange => "atomic_exchange_explicit".into(),
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                format!("atomic_fetch_{name}_explicit")
            }
            _ => return Err(unsuitable()),
        };
        let mut arguments = vec![pointer.signed().pointing_to(element)];
        if instruction.op != AtomicLoad {
            let [_, _, _, value] = self.values(instruction)?;
            arguments.push(value.retyped(element)?.signed());
        }
        arguments.push(Value::int(MEMORY_ORDER_RELAXED).signed());
        self.built_in(&function, element, arguments, ANY_EFFECT)
    }

    /// One of OpenCL C 1.1's. Gives the old bits.
    fn word_atomic(
        &mut self,
        instruction: &Instruction,
        pointer: Value,
        element: &Type,
        name: &str,
        sign: Sign,
    ) -> Result<Value> {
        use Op::*;
        require!(
            element.lanes() == 1 && matches!(element.bits(), 32 | 64),
            Unsupported::AtomicType(element.to_string()).into()
        );
        let word = Type::integer(element.bits());
        let operands = match instruction.op {
            AtomicIIncrement | AtomicIDecrement => vec![],
            AtomicLoad | AtomicFlagClear => vec![Value::null(&word)],
            AtomicFlagTestAndSet => vec![Value::number(&word, 1)],
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let [_, _, _, _, value, comparator] = self.values(instruction)?;
                vec![comparator, value]
            }
            _ => self.values(instruction).map(|[_, _, _, value]| vec![value])?,
        };
        let mut arguments = vec![pointer.with_sign(sign).pointing_to(&word)];
        for operand in operands {
            arguments.push(self.cast("bitcast", operand, &word)?.with_sign(sign));
        }
        let prefix = if word.bits() == 32 { "atomic" } else { "atom" };
        self.built_in(&format!("{prefix}_{name}"), &word, arguments, ANY_EFFECT)
    }
}
