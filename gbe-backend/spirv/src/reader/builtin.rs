//! Calls of OpenCL C's functions and LLVM's intrinsics, and the built-in variables.

use super::{Entity, Reader};
use crate::error::{Error, Result, Unsupported, require};
use crate::instruction::{Id, Instruction, name_of};
use crate::output::list;
use crate::types::Sign::{self, Signed, Unsigned};
use crate::types::{Kind, Space, Type};
use crate::value::Value;
use rspirv::spirv::{BuiltIn, Op};

/// Attributes of a built-in function, as in clang's declarations.
pub const ANY_EFFECT: &str = "convergent nounwind";
pub const READS: &str = "convergent nounwind willreturn memory(read)";
pub const PURE: &str = "convergent nounwind willreturn memory(none)";

/// Of the vector of dwords that has a bit for each work-item of a sub-group.
pub const BALLOT_LANES: u32 = 4;

/// An argument, with what picks the overload but is not in its LLVM type.
pub struct Argument {
    value: Value,
    sign: Sign,
    pointee: Option<Type>,
}

impl Value {
    pub fn with_sign(self, sign: Sign) -> Argument {
        Argument { value: self, sign, pointee: None }
    }

    pub fn signed(self) -> Argument {
        self.with_sign(Signed)
    }

    pub fn unsigned(self) -> Argument {
        self.with_sign(Unsigned)
    }
}

impl Argument {
    pub fn pointing_to(self, pointee: &Type) -> Argument {
        Argument { pointee: Some(pointee.clone()), ..self }
    }
}

/// The Itanium C++ mangling of parameters, in which a compound type that recurs is a reference.
#[derive(Default)]
struct Mangler {
    seen: Vec<String>,
}

/// A type's mangling in full, and as it is written here.
type Mangled = (String, String);

impl Mangler {
    fn compound(&mut self, prefix: &str, (full, written): Mangled) -> Mangled {
        let full = format!("{prefix}{full}");
        let written = match self.seen.iter().position(|earlier| *earlier == full) {
            Some(0) => "S_".into(),
            Some(index) => format!("S{:X}_", index - 1),
            None => {
                self.seen.push(full.clone());
                format!("{prefix}{written}")
            }
        };
        (full, written)
    }

    fn plain(&mut self, ty: &Type, sign: Sign) -> Result<Mangled> {
        let mut named =
            |name: &str| Ok(self.compound(&format!("{}{name}", name.len()), Mangled::default()));
        let codes = match &ty.kind {
            Kind::Void => ["v", "v"],
            Kind::Integer(8) => ["h", "c"],
            Kind::Integer(16) => ["t", "s"],
            Kind::Integer(32) => ["j", "i"],
            Kind::Integer(64) => ["m", "l"],
            Kind::Float(16) => ["Dh", "Dh"],
            Kind::Float(32) => ["f", "f"],
            Kind::Float(_) => ["d", "d"],
            Kind::Vector(element, lanes) => {
                let element = self.plain(element, sign)?;
                return Ok(self.compound(&format!("Dv{lanes}_"), element));
            }
            Kind::Image(image) => return named(&image.mangled_name()),
            Kind::Sampler => return named("ocl_sampler"),
            Kind::Event => return named("ocl_event"),
            _ => return Err(Error::UnsuitableOperand(ty.to_string())),
        };
        let code = codes[sign as usize];
        Ok((code.into(), code.into()))
    }

    fn argument(&mut self, Argument { value, sign, pointee }: &Argument) -> Result<String> {
        let Some(pointee) = pointee else { return Ok(self.plain(&value.ty, *sign)?.1) };
        let pointee = self.plain(pointee, *sign)?;
        let qualified = match value.ty.space()? {
            Space::Private => pointee,
            space => self.compound(&format!("U3AS{}", space as u32), pointee),
        };
        Ok(self.compound("P", qualified).1)
    }
}

#[derive(Clone)]
pub struct Variable {
    /// The address of a function's own copy.
    pub copy: Value,
    ty: Type,
    /// What gives each lane, and the width of its result.
    function: (&'static str, u32),
}

impl Reader<'_> {
    pub(super) fn call(
        &mut self,
        symbol: &str,
        ty: &Type,
        arguments: &[Value],
        attributes: &str,
    ) -> Result<Value> {
        let convention = if symbol.starts_with("llvm.") { "" } else { "spir_func " };
        let types: Vec<&Type> = arguments.iter().map(|argument| &argument.ty).collect();
        self.output.declare(
            symbol,
            format_args!("declare {convention}{ty} @{symbol}({}) {attributes}", list(&types)),
        );
        self.emit(ty, format_args!("call {convention}{ty} @{symbol}({})", list(arguments)))
    }

    /// One that is overloaded on its result.
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let ty = arguments[0].ty.clone();
        self.call(&format!("llvm.{name}.{}", ty.suffix()), &ty, arguments, "")
    }

    pub(super) fn built_in(
        &mut self,
        name: &str,
        ty: &Type,
        arguments: impl IntoIterator<Item = Argument>,
        attributes: &str,
    ) -> Result<Value> {
        let mut mangler = Mangler::default();
        let mut parameters = String::new();
        let mut values = Vec::new();
        for argument in arguments {
            require!(!argument.value.ty.is_void(), Error::VoidOperand);
            parameters += &mangler.argument(&argument)?;
            values.push(argument.value);
        }
        let parameters = if values.is_empty() { "v" } else { &parameters };
        self.call(&format!("_Z{}{name}{parameters}", name.len()), ty, &values, attributes)
    }

    pub(super) fn built_in_variable(&mut self, id: Id, pointer: &Type, number: u32) -> Result {
        use BuiltIn::*;
        let (function, bits, lanes) = match BuiltIn::from_u32(number) {
            Some(GlobalInvocationId) => ("get_global_id", 64, 3),
            Some(LocalInvocationId) => ("get_local_id", 64, 3),
            Some(WorkgroupId) => ("get_group_id", 64, 3),
            Some(GlobalSize) => ("get_global_size", 64, 3),
            Some(GlobalOffset) => ("get_global_offset", 64, 3),
            Some(WorkgroupSize) => ("get_local_size", 64, 3),
            Some(EnqueuedWorkgroupSize) => ("get_enqueued_local_size", 64, 3),
            Some(NumWorkgroups) => ("get_num_groups", 64, 3),
            Some(GlobalLinearId) => ("get_global_linear_id", 64, 1),
            Some(LocalInvocationIndex) => ("get_local_linear_id", 64, 1),
            Some(WorkDim) => ("get_work_dim", 32, 1),
            Some(SubgroupSize) => ("get_sub_group_size", 32, 1),
            Some(SubgroupMaxSize) => ("get_max_sub_group_size", 32, 1),
            Some(NumSubgroups) => ("get_num_sub_groups", 32, 1),
            Some(NumEnqueuedSubgroups) => ("get_enqueued_num_sub_groups", 32, 1),
            Some(SubgroupId) => ("get_sub_group_id", 32, 1),
            Some(SubgroupLocalInvocationId) => ("get_sub_group_local_id", 32, 1),
            Some(SubgroupEqMask) => ("get_sub_group_eq_mask", 32, BALLOT_LANES),
            Some(SubgroupGeMask) => ("get_sub_group_ge_mask", 32, BALLOT_LANES),
            Some(SubgroupGtMask) => ("get_sub_group_gt_mask", 32, BALLOT_LANES),
            Some(SubgroupLeMask) => ("get_sub_group_le_mask", 32, BALLOT_LANES),
            Some(SubgroupLtMask) => ("get_sub_group_lt_mask", 32, BALLOT_LANES),
            _ => return Err(Unsupported::BuiltIn(name_of(number, BuiltIn::from_u32)).into()),
        };
        let ty = self.pointee(pointer)?;
        require!(ty.is_integer() && ty.lanes() == lanes, Error::BuiltInType(ty.to_string()));
        let copy = Value::text(&pointer.in_space(Space::Private), format_args!("%built.in.{id}"));
        self.define(id, Entity::BuiltIn(Variable { copy, ty, function: (function, bits) }))
    }

    fn ask_built_in(&mut self, variable: &Variable, axis: Option<Value>) -> Result<Value> {
        let (name, bits) = variable.function;
        let ty = Type::integer(bits);
        let answer = match axis {
            // A mask's function gives all its lanes.
            Some(lane) if variable.ty.lanes() == BALLOT_LANES => {
                let mask = self.built_in(name, &ty.with_lanes(BALLOT_LANES), [], PURE)?;
                self.emit(&ty, format_args!("extractelement {mask}, {lane}"))?
            }
            _ => self.built_in(name, &ty, axis.map(Value::unsigned), PURE)?,
        };
        self.resize(answer, variable.ty.bits(), Unsigned)
    }

    /// Producers turn `get_global_size(n)` into a load and an extraction, even if `n` is past the
    /// vector's end, where OpenCL C has an answer. So that pair becomes the call again.
    pub(super) fn lane_of_built_in(&mut self, instruction: &Instruction) -> Result<Option<Value>> {
        let &[vector, index] = instruction.words else { return Ok(None) };
        let loaded = self.body.loaded_from.get(&vector).and_then(|id| self.body.built_ins.get(id));
        let Some(variable) = loaded.filter(|it| it.ty.lanes() > 1).cloned() else {
            return Ok(None);
        };
        let axis = match instruction.op {
            Op::CompositeExtract => Value::int(index),
            Op::VectorExtractDynamic => {
                let index = self.value(index)?;
                self.scalar(index, 32)?
            }
            _ => return Ok(None),
        };
        self.ask_built_in(&variable, Some(axis)).map(Some)
    }

    /// A copy can be indexed and cast like any variable, and the optimiser removes it.
    pub(super) fn copy_built_in(&mut self, variable: &Variable) -> Result {
        let Variable { copy, ty, .. } = variable;
        let value = self.gather(ty, |reader, axis| {
            reader.ask_built_in(variable, (ty.lanes() > 1).then(|| Value::int(axis)))
        })?;
        self.emit(&Type::void(), format_args!("{} = alloca {ty}", copy.bare()))?;
        self.emit(&Type::void(), format_args!("store {value}, {copy}")).map(drop)
    }
}
