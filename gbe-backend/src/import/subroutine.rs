//! Calls of the functions that were not inlined, and their parameters and results.
//!
//! A pointer travels as a phi's does: its address and, if its space is known, its offset. A
//! 64-bit integer travels as two dwords, of which the callee often needs only one, and so
//! does an emulated double. Neither a struct, which its caller copies to a known place, nor a bound
//! parameter travels at all.

use super::Importer;
use super::emit::{Emitter, Parts, one, part_types, zeros};
use crate::error::{Result, Unsupported};
use crate::llvm::{Opcode, Value};
use gbe_codegen::ir::{BlockId, Convert, Edge, Inst, Op, Operand, Terminator, Type};

pub struct Subroutine {
    pub index: usize,
    /// Of its variables and its callees'.
    pub private_end: u32,
}

impl Emitter {
    /// A value of type `ty`, from the one or two that `next` gives of the types that travel.
    fn receive(
        &mut self,
        ty: Type,
        mut next: impl FnMut(&mut Emitter, Type) -> Operand,
    ) -> Operand {
        if !self.travels_in_halves(ty) {
            return next(self, ty);
        }
        let halves = [(); 2].map(|()| next(self, Type::I32));
        let whole = self.op(Op::Pack, Type::I64, &halves);
        self.convert(Convert::Bitcast, whole, ty)
    }

    fn travels_in_halves(&self, ty: Type) -> bool {
        ty == Type::I64 || ty == Type::F64 && self.emulates_doubles
    }

    fn travelling(&mut self, parts: &[Operand]) -> Parts {
        let split = |&part: &Operand| {
            if !self.travels_in_halves(self.type_of(part)) {
                return one(part);
            }
            let whole = self.bits_of(part);
            self.function.append_halves(self.block, whole)[..].into()
        };
        parts.iter().flat_map(split).collect()
    }
}

impl<'m> Importer<'m> {
    /// Nothing is recursive, so a function's variables have one place: after those of its callees.
    pub(super) fn private_start(&self, function: Value<'m>) -> u32 {
        let callees = function.instructions().filter_map(|i| self.subroutines.get(&i.callee()?));
        callees.map(|callee| callee.private_end).max().unwrap_or(0)
    }

    pub(super) fn parameters(&mut self, function: Value<'m>) -> Result<()> {
        let mut count = 0;
        let mut next = |emit: &mut Emitter, ty| {
            count += 1;
            emit.op(Op::Parameter(count - 1), ty, &[])
        };
        for (index, parameter) in (0..).zip(function.parameters()) {
            let parts = if let Some(ty) = function.by_value_type(index) {
                let offset = self.reserve_copy(ty)?;
                self.copies.insert(parameter, offset);
                self.point_to_private(parameter, offset)
            } else if let Some(source) = self.bindings.get(parameter) {
                self.bound_parameter(parameter, source)?
            } else {
                let receive = |ty| self.emit.receive(ty, &mut next);
                let parts = part_types(parameter.ty()).into_iter().map(receive).collect();
                if self.origins.has_offset(parameter) {
                    self.offsets.insert(parameter, next(&mut self.emit, Type::I32));
                }
                parts
            };
            self.parts.insert(parameter, parts);
        }
        Ok(())
    }

    fn bound_parameter(&mut self, parameter: Value<'m>, source: Value<'m>) -> Result<Parts> {
        match self.argument_indices.get(&source) {
            Some(&index) => Ok(self.argument(parameter, index)),
            None if !source.is_constant() => self.call(source),
            None if source.ty().is_pointer() => {
                let pointer = self.pointer(source)?;
                Ok(self.define_pointer(parameter, pointer))
            }
            None => self.parts(source),
        }
    }

    /// Makes the one block that returns.
    pub(super) fn exit_block(&mut self, function: Value<'m>) -> BlockId {
        let ir = &mut self.emit.function;
        let exit = ir.add_block();
        let results: Parts =
            result_types(function).into_iter().map(|ty| ir.add_param(exit, ty).into()).collect();
        let entry = std::mem::replace(&mut self.emit.block, exit);
        let results = self.emit.travelling(&results);
        self.emit.function.append_effect(exit, Op::Results, &results);
        self.emit.block = entry;
        exit
    }

    /// What `ret` or `unreachable` becomes in a subroutine.
    pub(super) fn leave(&mut self, last: Value<'m>, exit: BlockId) -> Result<Terminator> {
        let ty = last.block().function().value_type().result();
        let results = if ty.is_void() {
            Parts::new()
        } else if last.is(Opcode::LLVMRet) {
            self.parts(last.operand(0))?
        } else {
            zeros(ty)
        };
        Ok(Terminator::Jump(Edge { target: exit, args: results.into_vec() }))
    }

    pub(super) fn call_subroutine(
        &mut self,
        call: Value<'m>,
        function: Value<'m>,
    ) -> Result<Parts> {
        let mut arguments = Parts::new();
        for ((index, argument), parameter) in (0..).zip(call.arguments()).zip(function.parameters())
        {
            if let Some(ty) = function.by_value_type(index) {
                let from = self.place_of(argument, self.layout.alignment(ty))?;
                self.copy_to_private(parameter, self.copies[&parameter], from, ty)?;
            } else if self.bindings.get(parameter).is_none() {
                arguments.extend(self.parts(argument)?);
                if self.origins.has_offset(parameter) {
                    arguments.push(self.pointer(argument)?.offset);
                }
            }
        }
        let Ok(callee) = u16::try_from(self.subroutines[&function].index) else {
            return self.unsupported(Unsupported::ManySubroutines);
        };
        let arguments = self.emit.travelling(&arguments);
        let block = self.emit.block;
        let mut inst = Inst::new(Op::Call { callee, uniform: 0 }, &arguments, &[]);
        let place = self.emit.function[block].insts.len();
        let mut next = |emit: &mut Emitter, ty| {
            let result = emit.function.add_value(ty);
            inst.results.push(result);
            result.into()
        };
        let parts =
            result_types(function).into_iter().map(|ty| self.emit.receive(ty, &mut next)).collect();
        self.emit.function[block].insts.insert(place, inst);
        Ok(parts)
    }
}

fn result_types(function: Value) -> Vec<Type> {
    let ty = function.value_type().result();
    if ty.is_void() { Vec::new() } else { part_types(ty).into_vec() }
}
