//! Replaces arithmetic on doubles with calls of `library/late/double/software.cl`, which takes
//! their bits.

use super::{Library, OPERATION_PREFIX, call_by_lane};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Type, Value};

fn is_double(value: Value) -> bool {
    value.ty().scalar().is_float() && value.ty().bits() == 64
}

/// One instruction's replacement, while it is written.
struct Softener<'a, 'b, 'm> {
    library: &'a mut Library<'b>,
    module: &'m Module,
    builder: Builder<'m>,
    old: Value<'m>,
}

impl Library<'_> {
    /// Writes what takes the instruction's place, unless it only moves bits.
    pub(super) fn in_software<'m>(
        &mut self,
        module: &'m Module,
        old: Value<'m>,
    ) -> Option<Value<'m>> {
        if !self.settings.emulates_doubles || !old.operands().chain([old]).any(is_double) {
            return None;
        }
        let builder = Builder::before(self.context, old);
        let mut softener = Softener { library: self, module, builder, old };
        let bits = match old.callee() {
            Some(callee) => softener.call(&callee.name()),
            None => softener.operator(),
        }?;
        Some(softener.builder.cast(Opcode::LLVMBitCast, bits, old.ty()))
    }
}

impl<'m> Softener<'_, '_, 'm> {
    fn integers(&self, bits: u32) -> Type {
        self.module.context.integer(bits).with_lanes(self.old.ty().lanes())
    }

    fn bits_of(&self, float: Value<'m>) -> Value<'m> {
        self.builder.cast(Opcode::LLVMBitCast, float, self.integers(float.ty().bits()))
    }

    fn apply(&mut self, name: &str, arguments: &[Value<'m>]) -> Option<Value<'m>> {
        let code = |argument: &Value| if argument.ty().bits() == 64 { 'm' } else { 'j' };
        let codes: String = arguments.iter().map(code).collect();
        let callee = self.library.find(self.module, &format!("soft_{name}"), &codes)?;
        let result = self.integers(callee.value_type().result().bits());
        Some(call_by_lane(&self.builder, callee, arguments, result))
    }

    fn apply_to_operands(&mut self, name: &str, count: u32) -> Option<Value<'m>> {
        let bits = Vec::from_iter((0..count).map(|index| self.bits_of(self.old.operand(index))));
        self.apply(name, &bits)
    }

    fn operator(&mut self) -> Option<Value<'m>> {
        use Opcode::*;
        let Softener { old, ref builder, .. } = *self;
        match old.opcode()? {
            LLVMFAdd => self.apply_to_operands("add", 2),
            LLVMFSub => self.apply_to_operands("subtract", 2),
            LLVMFMul => self.apply_to_operands("multiply", 2),
            LLVMFNeg => self.apply_to_operands("negate", 1),
            LLVMFPTrunc => self.apply_to_operands("to_float", 1),
            LLVMFPExt => {
                let floats = self.module.context.float().with_lanes(old.ty().lanes());
                let float = builder.cast(LLVMFPExt, old.operand(0), floats);
                self.apply("from_float", &[self.bits_of(float)])
            }
            LLVMFCmp => {
                let [a, b] = [0, 1].map(|index| self.bits_of(old.operand(index)));
                let holds = self.apply("compare", &[a, b, builder.int(old.float_predicate())])?;
                Some(self.builder.compare(IntPredicate::LLVMIntNE, holds, holds.zero_like()))
            }
            LLVMSIToFP => {
                let long = builder.cast(LLVMSExt, old.operand(0), self.integers(64));
                self.apply("from_signed", &[long])
            }
            LLVMUIToFP => {
                let long = builder.cast(LLVMZExt, old.operand(0), self.integers(64));
                self.apply("from_unsigned", &[long])
            }
            LLVMFPToSI => self.convert_to_integer("to_signed", 1),
            LLVMFPToUI => self.convert_to_integer("to_unsigned", 0),
            _ => None,
        }
    }

    fn call(&mut self, symbol: &str) -> Option<Value<'m>> {
        let name = symbol.strip_prefix("llvm.").or(symbol.strip_prefix(OPERATION_PREFIX))?;
        match name.split('.').collect::<Vec<_>>()[..] {
            ["fma" | "fmuladd", ..] => self.apply_to_operands("fma", 3),
            ["fabs", ..] => self.apply_to_operands("magnitude", 1),
            ["minnum", ..] => self.apply_to_operands("fmin", 2),
            ["maxnum", ..] => self.apply_to_operands("fmax", 2),
            ["fptosi", ..] => self.convert_to_integer("to_signed", 1),
            ["fptoui", ..] => self.convert_to_integer("to_unsigned", 0),
            ["reduce", operation, ..] => self.apply_to_operands(&format!("reduce_{operation}"), 1),
            _ => None,
        }
    }

    /// It saturates, at the greatest value of the result's type.
    fn convert_to_integer(&mut self, name: &str, sign_bits: u32) -> Option<Value<'m>> {
        let ty = self.old.ty();
        let highest = u64::MAX.unbounded_shr(64u32.checked_sub(ty.bits())? + sign_bits);
        let arguments = [self.bits_of(self.old.operand(0)), self.builder.long(highest)];
        let long = self.apply(name, &arguments)?;
        Some(self.builder.cast(Opcode::LLVMTrunc, long, ty))
    }
}
