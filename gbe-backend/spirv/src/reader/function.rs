//! Functions, and the writing of their instructions.

use super::builtin::Variable;
use super::composite::MOST_SCALARS;
use super::{Entity, Reader};
use crate::error::{Error, Limit, Result, Unsupported, require};
use crate::instruction::{Id, Instruction};
use crate::output::list;
use crate::types::{Kind, Space, Type};
use crate::value::{Form, Value};
use rspirv::spirv::{FunctionControl, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Display, Write};
use std::mem;
use std::rc::Rc;

#[derive(Clone)]
pub struct Function {
    pub symbol: Rc<str>,
    linkage: &'static str,
    pub result: Type,
    pub parameters: Rc<[(Id, Type)]>,
    /// The first `OpLine`'s operands.
    pub line: Option<[u32; 3]>,
}

/// The function that is being written.
#[derive(Default)]
pub struct Body {
    pub text: String,
    /// What follows each instruction: where it came from.
    pub place: String,
    /// Results are numbered in the order of the text, but for those of the prologue.
    in_prologue: bool,
    results: usize,
    /// What the prologue must make.
    pub built_ins: BTreeMap<Id, Variable>,
    pub samplers: BTreeSet<u32>,
    /// The pointer of each load.
    pub loaded_from: FxHashMap<Id, Id>,
    /// Pointers into packed structs.
    pub unaligned: FxHashSet<Id>,
}

impl Body {
    pub fn fresh_result(&mut self, ty: &Type) -> Value {
        self.results += 1;
        let prefix = if self.in_prologue { "first." } else { "" };
        Value::text(ty, format_args!("%{prefix}{}", self.results - 1))
    }
}

impl Reader<'_> {
    /// Writes an instruction. It has a result unless `ty` is void.
    pub(super) fn emit(&mut self, ty: &Type, instruction: impl Display) -> Result<Value> {
        let start = self.body.text.len();
        let result = if ty.is_void() { Value::undefined(ty) } else { self.body.fresh_result(ty) };
        let Body { text, place, .. } = &mut self.body;
        if let Form::Text(name) = &result.form {
            text.extend([name, " = "]);
        }
        writeln!(text, "{instruction}{}{place}", self.lines.current)
            .expect("a string takes anything");
        self.output.spend(text.len() - start)?;
        Ok(result)
    }

    pub(super) fn function(&self, id: Id) -> Result<Function> {
        let Entity::Function(function) = self.entity(id)? else {
            return Err(Error::WrongEntity { id, expected: "a function" });
        };
        Ok(function.clone())
    }

    /// A function may be called before it is defined.
    pub(super) fn declare_function(&mut self, instructions: &[Instruction]) -> Result {
        let Instruction { id, ty, .. } = instructions[0];
        let parameters = instructions.iter().filter(|it| it.op == Op::FunctionParameter);
        let parameters =
            parameters.map(|it| Ok((it.id, self.value_type(it.ty)?))).collect::<Result<_>>()?;
        let line = instructions.iter().find(|it| it.op == Op::Line);
        let line = line.map(Instruction::operands).transpose()?;
        let (symbol, linkage) = self.symbol(id)?;
        let result = self.value_type(ty)?;
        let function = Function { symbol: symbol.into(), linkage, result, parameters, line };
        self.define(id, Entity::Function(function))
    }

    pub(super) fn value_type(&self, id: Id) -> Result<Type> {
        let ty = self.ty(id)?;
        require!(
            ty.scalars <= MOST_SCALARS,
            Limit::Scalars { ty: ty.to_string(), most: MOST_SCALARS }.into()
        );
        Ok(ty)
    }

    /// Each parameter as the function's first line states it, and as a value.
    pub(super) fn parameters(&mut self, function: &Function) -> Result<(Vec<String>, Vec<Value>)> {
        let parameter = |(id, ty): &(Id, Type)| {
            let decorations = self.decorations_of(*id);
            let mut words = ty.to_string();
            if let Ok(space) = ty.space() {
                let pointee = self.pointee(ty)?;
                if decorations.by_value {
                    write!(words, " byval({pointee})").expect("a string takes anything");
                } else if decorations.restrict {
                    words += " noalias";
                }
                // The driver places a local argument, and must know what it needs.
                let natural = (space == Space::Local).then_some(pointee.alignment);
                if let Some(bytes) = self.stated_alignment(*id)?.or(natural) {
                    words += &format!(" align {bytes}");
                }
            }
            self.output.spend(words.len())?;
            Ok((format!("{words} %p{id}"), Value::text(ty, format_args!("%p{id}"))))
        };
        function.parameters.iter().map(parameter).collect()
    }

    pub(super) fn define_function(&mut self, instructions: &[Instruction]) -> Result {
        let first = &instructions[0];
        let function = self.function(first.id)?;
        let Function { symbol, linkage, result, .. } = &function;
        let (stated, parameters) = first.blame(self.parameters(&function))?;
        let signature =
            format!("spir_func {result} {symbol}({}) convergent nounwind", list(&stated));
        let Some(start) = instructions.iter().position(|it| it.op == Op::Label) else {
            require!(linkage.is_empty(), Error::NoBody.at(first.place()));
            self.output.add(format_args!("declare {signature} ; {first}"));
            return Ok(());
        };

        self.body = Body::default();
        let scope = first.blame(self.enter_scope(&function))?;
        for ((id, _), value) in function.parameters.iter().zip(parameters) {
            first.blame(self.define(*id, Entity::Value(value)))?;
        }
        let blocks = self.blocks(&instructions[start..])?;
        first.blame(self.prologue(instructions[start].id))?;
        let inlining = self.inlining(first)?;
        let prologue = mem::take(&mut self.body.text);
        self.output.add(format_args!(
            "define {linkage} {signature} {inlining}{scope} {{ ; {first}\n\
             entry:\n{prologue}{blocks}}}"
        ));
        // What this function defined means nothing in the next.
        for instruction in instructions[1..].iter().filter(|it| it.id != 0) {
            self.entities.remove(&instruction.id);
        }
        Ok(())
    }

    fn inlining(&self, function: &Instruction) -> Result<&'static str> {
        let [control] = function.blame(function.operands())?;
        let control = FunctionControl::from_bits_retain(control);
        let exported_as = self.decorations_of(function.id).linkage;
        let is_kernel = self.kernels.has_body(function.id)
            || exported_as.is_some_and(|(name, _)| self.kernels.has_name(&name));
        Ok(if is_kernel || control.contains(FunctionControl::INLINE) {
            "alwaysinline"
        } else if control.contains(FunctionControl::DONT_INLINE) {
            "noinline"
        } else {
            ""
        })
    }

    /// Written last, when it is known what the function needs.
    fn prologue(&mut self, first_block: Id) -> Result {
        self.body.in_prologue = true;
        self.body.place.clear();
        self.set_line(None)?;
        for variable in mem::take(&mut self.body.built_ins).into_values() {
            self.copy_built_in(&variable)?;
        }
        for bits in mem::take(&mut self.body.samplers) {
            let ty = Kind::Sampler.into();
            let made =
                self.call("__translate_sampler_initializer", &ty, &[Value::int(bits)], "")?;
            let name = Value { ty, form: Form::Sampler(bits) };
            self.emit(&Type::void(), format_args!("{} = freeze {made}", name.bare()))?;
        }
        self.emit(&Type::void(), format_args!("br label %b{first_block}")).map(drop)
    }

    /// Any instruction that is not about control flow.
    pub(super) fn operation(&mut self, instruction: &Instruction) -> Result {
        use Op::*;
        let ty = &if instruction.ty == 0 { Type::void() } else { self.value_type(instruction.ty)? };
        let result = match instruction.op {
            Undef => Value::undefined(ty),
            CopyObject | ExpectKHR => {
                let [value] = self.values(instruction)?;
                value.retyped(ty)?
            }
            FunctionCall => self.call_function(instruction)?.retyped(ty)?,
            ExtInst => self.opencl_std(instruction, ty)?,
            _ => {
                let families = [
                    Self::arithmetic,
                    Self::memory,
                    Self::composite,
                    Self::conversion,
                    Self::synchronization,
                    Self::group,
                    Self::non_uniform,
                    Self::image,
                    Self::pipe,
                    Self::enqueue,
                ];
                let mut results =
                    families.iter().map(|family| family(self, instruction, ty).transpose());
                let Some(result) = results.find_map(|result| result) else {
                    return Err(Unsupported::InFunction.into());
                };
                result?
            }
        };
        match instruction.id {
            0 => Ok(()),
            // A pointer into a built-in variable is private, whatever its type says.
            id if result.ty.is_pointer() && ty.is_pointer() => {
                self.define(id, Entity::Value(result))
            }
            id => self.define(id, Entity::Value(result.retyped(ty)?)),
        }
    }

    fn call_function(&mut self, instruction: &Instruction) -> Result<Value> {
        let Function { symbol, result, parameters, .. } =
            self.function(instruction.operands::<1>()?[0])?;
        let arguments = self.all_values(instruction.rest(1))?;
        require!(
            arguments.iter().map(|argument| &argument.ty).eq(parameters.iter().map(|it| &it.1)),
            Error::Arguments { function: symbol.to_string() }
        );
        self.emit(&result, format_args!("call spir_func {result} {symbol}({})", list(&arguments)))
    }
}
