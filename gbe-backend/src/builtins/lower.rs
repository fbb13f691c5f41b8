//! Replaces the operations that Gen IR lacks with calls of the library.

use super::{LIBRARY_PREFIX, Library, call_by_lane};
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use std::ops::RangeInclusive;

/// Longer copies and fills are loops in the library.
pub const INLINE_COPY_BYTES: u64 = 256;

/// The integers that only the library converts to and from floating point.
const WIDE_BITS: RangeInclusive<u32> = 65..=128;

/// The mangled unsigned type, of at most four bytes, in which to move this many.
pub(super) fn unit_code(bytes: u32) -> &'static str {
    match bytes {
        1 => "h",
        2 => "t",
        _ => "j",
    }
}

/// Halves count as floats.
fn type_code(ty: Type) -> &'static str {
    match (ty.scalar().is_float(), ty.bits()) {
        (true, 16 | 32) => "f",
        (true, _) => "d",
        (false, 32) => "i",
        (false, 64) => "m",
        (false, _) => "y",
    }
}

impl Library<'_> {
    /// Gives the instructions that it has replaced.
    pub(super) fn lower<'m>(&mut self, module: &'m Module, function: Value<'m>) -> Vec<Value<'m>> {
        let mut replaced = Vec::new();
        for instruction in function.instructions().collect::<Vec<_>>() {
            let stand_in = self.stand_in(module, instruction);
            let stand_in = stand_in.or_else(|| self.in_software(module, instruction));
            let Some(stand_in) = stand_in else { continue };
            if !instruction.ty().is_void() {
                instruction.replace_with(stand_in);
            }
            replaced.push(instruction);
        }
        if self.settings.flushes_subnormals {
            for call in function.instructions().collect::<Vec<_>>() {
                self.flush_arguments(module, call);
            }
        }
        replaced
    }

    /// Writes what takes the instruction's place, unless it can stay.
    fn stand_in<'m>(&mut self, module: &'m Module, old: Value<'m>) -> Option<Value<'m>> {
        let callee = old.callee().map(Value::name).unwrap_or_default();
        let intrinsic = callee.strip_prefix("llvm.").and_then(|name| name.split('.').next());
        match intrinsic {
            Some(name @ ("memcpy" | "memmove" | "memset")) => {
                self.block_operation(module, old, name)
            }
            Some(name @ ("fptosi" | "fptoui")) => self.float_to_wide(module, old, name),
            Some(name) => {
                let name = self.intrinsic_stand_in(old.ty(), name)?;
                self.call_instead(module, old, name, old.arguments().collect())
            }
            None if old.is(Opcode::LLVMSIToFP) || old.is(Opcode::LLVMUIToFP) => {
                self.wide_to_float(module, old)
            }
            None => {
                let name = self.operator_stand_in(old)?;
                self.call_instead(module, old, name, old.operands().collect())
            }
        }
    }

    /// The long functions look at a float's bits and compute with it, and the two must agree.
    fn flush_arguments(&mut self, module: &Module, call: Value) {
        let is_late =
            |callee: Value| callee.is_declaration() && callee.name().starts_with(LIBRARY_PREFIX);
        if !call.callee().is_some_and(is_late) {
            return;
        }
        for (index, argument) in (0..).zip(call.arguments().collect::<Vec<_>>()) {
            if argument.ty().is_float()
                && argument.ty().bits() == 32
                && let Some(flushed) = self.find(module, "flushed", "f")
            {
                let builder = Builder::before(self.context, call);
                call.set_operand(index, builder.call(flushed, &[argument]));
            }
        }
    }

    fn operator_stand_in(&self, instruction: Value) -> Option<&'static str> {
        let name = match instruction.opcode()? {
            Opcode::LLVMFDiv if self.must_be_exact(instruction.ty()) => return Some("exact_fdiv"),
            Opcode::LLVMFDiv if instruction.ty().bits() == 64 => return Some("fdiv"),
            Opcode::LLVMFPTrunc
                if instruction.operand(0).ty().bits() > 2 * instruction.ty().bits() =>
            {
                return Some("fptrunc");
            }
            Opcode::LLVMFRem => return Some("fmod"),
            Opcode::LLVMUDiv => "udiv",
            Opcode::LLVMSDiv => "sdiv",
            Opcode::LLVMURem => "urem",
            Opcode::LLVMSRem => "srem",
            _ => return None,
        };
        let bits = instruction.ty().bits();
        let by_constant = instruction.operand(1).as_integer().is_some_and(|divisor| divisor != 0);
        (bits > 64 || bits > 32 && !by_constant).then_some(name)
    }

    fn intrinsic_stand_in<'a>(&self, ty: Type, name: &'a str) -> Option<&'a str> {
        match name {
            "sqrt" if self.must_be_exact(ty) => Some("exact_sqrt"),
            "sqrt" | "floor" | "ceil" | "trunc" | "rint" => (ty.bits() == 64).then_some(name),
            "nearbyint" | "roundeven" => (ty.bits() == 64).then_some("rint"),
            "round" | "ldexp" | "pow" | "sin" | "cos" | "tan" | "exp" | "exp2" | "exp10"
            | "log" | "log2" | "log10" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh"
            | "tanh" => Some(name),
            "powi" => Some("pown"),
            _ => None,
        }
    }

    fn must_be_exact(&self, ty: Type) -> bool {
        self.settings.correctly_rounded_divide_sqrt && ty.bits() == 32
    }

    fn call_instead<'m>(
        &mut self,
        module: &'m Module,
        old: Value<'m>,
        name: &str,
        mut arguments: Vec<Value<'m>>,
    ) -> Option<Value<'m>> {
        let builder = Builder::before(self.context, old);
        let mut result = old.ty();
        // Integers of other widths are divided in the next width that the library has.
        if !result.scalar().is_float() {
            let bits = Some(result.bits().next_power_of_two()).filter(|&bits| bits <= 128)?;
            result = self.context.integer(bits).with_lanes(result.lanes());
            let extend = if name.starts_with('s') { Opcode::LLVMSExt } else { Opcode::LLVMZExt };
            arguments.iter_mut().for_each(|value| *value = builder.cast(extend, *value, result));
        }
        let codes: String = arguments.iter().map(|argument| type_code(argument.ty())).collect();
        let callee = self.find(module, name, &codes)?;
        let value = call_by_lane(&builder, callee, &arguments, result);
        Some(builder.cast(Opcode::LLVMTrunc, value, old.ty()))
    }

    fn float_to_wide<'m>(
        &mut self,
        module: &'m Module,
        call: Value<'m>,
        name: &str,
    ) -> Option<Value<'m>> {
        if !WIDE_BITS.contains(&call.ty().bits()) {
            return None;
        }
        let signed = name == "fptosi";
        let float = call.operand(0);
        let callee = self.find(module, "to_wide", &format!("{}j", type_code(float.ty())))?;
        let builder = Builder::before(self.context, call);
        let wide = callee.value_type().result().with_lanes(call.ty().lanes());
        let result = call_by_lane(&builder, callee, &[float, builder.int(signed.into())], wide);
        Some(builder.cast(Opcode::LLVMTrunc, result, call.ty()))
    }

    fn wide_to_float<'m>(&mut self, module: &'m Module, cast: Value<'m>) -> Option<Value<'m>> {
        if !WIDE_BITS.contains(&cast.operand(0).ty().bits()) {
            return None;
        }
        let name = if cast.ty().bits() == 64 { "wide_to_double" } else { "wide_to_float" };
        let callee = self.find(module, name, "yj")?;
        let builder = Builder::before(self.context, cast);
        let signed = cast.is(Opcode::LLVMSIToFP);
        let extend = if signed { Opcode::LLVMSExt } else { Opcode::LLVMZExt };
        let wide = callee.parameter(0).ty().with_lanes(cast.ty().lanes());
        let arguments = [builder.cast(extend, cast.operand(0), wide), builder.int(signed.into())];
        Some(call_by_lane(&builder, callee, &arguments, cast.ty()))
    }

    fn block_operation<'m>(
        &mut self,
        module: &'m Module,
        call: Value<'m>,
        name: &str,
    ) -> Option<Value<'m>> {
        let [to, from, length] = [0, 1, 2].map(|index| call.operand(index));
        let bytes = length.as_integer();
        if bytes.is_some_and(|bytes| bytes <= INLINE_COPY_BYTES) {
            return None;
        }
        let is_fill = name == "memset";
        let in_words = bytes.is_some_and(|bytes| bytes % 4 == 0)
            && call.argument_alignment(0) >= 4
            && (is_fill || call.argument_alignment(1) >= 4);
        let unit = unit_code(if in_words { 4 } else { 1 });
        let source = if is_fill { "h" } else { "S0_" };
        let callee = self.find(module, name, &format!("PU3AS4{unit}{source}m"))?;
        let builder = Builder::before(self.context, call);
        let length = builder.cast(Opcode::LLVMZExt, length, self.context.integer(64));
        let to = builder.generic(to);
        let from = if is_fill { from } else { builder.generic(from) };
        Some(builder.call(callee, &[to, from, length]))
    }
}
