//! The `OpenCL.std` instructions, nearly all of which have the name of an OpenCL C function.

use super::builtin::ANY_EFFECT;
use super::conversion::rounding_suffix;
use super::{Entity, Reader};
use crate::error::{Error, Result, require};
use crate::instruction::Instruction;
use crate::output::list;
use crate::types::Sign::{Signed, Unsigned};
use crate::types::{Space, Type};
use crate::value::Value;
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;

impl Reader<'_> {
    pub(super) fn opencl_std(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let [set, number] = instruction.operands()?;
        require!(
            matches!(self.entity(set)?, Entity::Instructions(_)),
            Error::WrongEntity { id: set, expected: "a set of instructions" }
        );
        let Some(grammar) = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number) else {
            return Err(Error::UnknownFunction(number));
        };
        let name = grammar.opname;
        let instruction = &Instruction { words: instruction.rest(2), ..*instruction };
        if name == "printf" {
            return self.printf(instruction);
        }
        let count = grammar.operands.len();
        require!(
            instruction.words.len() == count,
            Error::FunctionOperandCount { function: name.into(), count }
        );
        match name {
            "prefetch" => Ok(Value::undefined(&Type::void())),
            _ if name.starts_with("vload") => self.vector_load(instruction, name, ty),
            _ if name.starts_with("vstore") => self.vector_store(instruction, name),
            _ => self.same_name(instruction, name, ty),
        }
    }

    fn same_name(&mut self, instruction: &Instruction, name: &str, ty: &Type) -> Result<Value> {
        let (function, sign) = match (name, name.split_once('_')) {
            (_, Some(("s", function))) => (function, Signed),
            (_, Some(("u", function))) => (function, Unsigned),
            ("fclamp", _) => ("clamp", Signed),
            ("fmin_common", _) => ("min", Signed),
            ("fmax_common", _) => ("max", Signed),
            ("nan" | "shuffle" | "shuffle2", _) => (name, Unsigned),
            _ => (name, Signed),
        };
        let values = self.all_values(instruction.words)?;
        require!(
            ty.bits() > 1,
            Error::FunctionResult { function: name.into(), ty: ty.to_string() }
        );
        check_lanes(function, &values, ty)?;
        let argument = |(index, value): (usize, Value)| {
            let pointee = self.pointee(&value.ty);
            let is_low_half = function == "upsample" && index == 1;
            let argument = value.with_sign(if is_low_half { Unsigned } else { sign });
            let Ok(pointee) = pointee else { return Ok(argument) };
            require!(
                pointee.lanes() == ty.lanes(),
                Error::FunctionTarget { function: name.into(), ty: pointee.to_string() }
            );
            Ok(argument.pointing_to(&pointee))
        };
        let arguments = values.into_iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        self.built_in(function, ty, arguments, ANY_EFFECT)
    }

    fn vector_load(&mut self, instruction: &Instruction, name: &str, ty: &Type) -> Result<Value> {
        let [offset, pointer] = self.values(instruction)?;
        let (name, element) = vector_access(name, ty)?;
        let arguments =
            [self.scalar(offset, 64)?.unsigned(), pointer.unsigned().pointing_to(&element)];
        self.built_in(&name, ty, arguments, ANY_EFFECT)
    }

    fn vector_store(&mut self, instruction: &Instruction, name: &str) -> Result<Value> {
        let [data, offset, pointer] = self.values(instruction)?;
        let (name, element) = vector_access(name.trim_end_matches("_r"), &data.ty)?;
        let name = name + instruction.rest(3).first().copied().map_or(Ok(""), rounding_suffix)?;
        let arguments = [
            data.unsigned(),
            self.scalar(offset, 64)?.unsigned(),
            pointer.unsigned().pointing_to(&element),
        ];
        self.built_in(&name, &Type::void(), arguments, ANY_EFFECT)
    }

    fn printf(&mut self, instruction: &Instruction) -> Result<Value> {
        let [format] = self.values(instruction)?;
        require!(format.ty.space()? == Space::Constant, Error::PrintfFormat);
        let arguments = self.all_values(instruction.words)?;
        self.output.declare("printf", "declare spir_func i32 @printf(ptr addrspace(2), ...)");
        self.emit(
            &Type::integer(32),
            format_args!(
                "call spir_func i32 (ptr addrspace(2), ...) @printf({})",
                list(&arguments)
            ),
        )
    }
}

/// The library finds a function by its scalar types alone.
fn check_lanes(function: &str, operands: &[Value], result: &Type) -> Result {
    let has_result_lanes =
        |value: &Value| value.ty.lanes() == 1 || value.ty.lanes() == result.lanes();
    let fits = match operands {
        [sources @ .., mask] if function.starts_with("shuffle") => {
            let is_source = |it: &Value| {
                it.ty == sources[0].ty && it.ty.lanes() > 1 && it.ty.scalar() == result.scalar()
            };
            sources.iter().all(is_source)
                && mask.ty.is_integer()
                && mask.ty.lanes() == result.lanes()
        }
        _ => {
            function.ends_with("length")
                || function.ends_with("distance")
                || operands.iter().all(has_result_lanes)
        }
    };
    require!(fits, Error::FunctionOperands { function: function.into(), ty: result.to_string() });
    Ok(())
}

/// The function that loads or stores `data`, and the type that memory holds.
fn vector_access(name: &str, data: &Type) -> Result<(String, Type)> {
    let is_half = name.contains("half");
    require!(
        if is_half { data.is_float() } else { data.bits() > 1 },
        Error::FunctionData { function: name.into(), ty: data.to_string() }
    );
    let function = format!("{}{}", name.trim_end_matches('n'), data.lanes_suffix());
    Ok((function, if is_half { Type::float(16) } else { data.scalar().clone() }))
}
