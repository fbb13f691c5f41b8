//! The operations that `shim/probes.cpp` leaves for checkers and debuggers.

use super::Importer;
use super::emit::{Parts, one};
use crate::error::Result;
use crate::llvm::Value;
use gbe_codegen::ir::{AtomicOp, Input, Inst, Op, Operand, Space, Surface, Type};
use gen_binary::Extent;
use gen_binary::symbols::Home;

impl<'m> Importer<'m> {
    /// Takes the offset, the two operands, and the condition under which it is sent.
    pub(super) fn probe(&mut self, arguments: &[Operand]) -> Parts {
        let (&condition, operands) = arguments.split_last().expect("a probe has a condition");
        let op = Op::Atomic(AtomicOp::CompareExchange, Space::Surface(Surface::Probe));
        let reply = self.emit.function.add_value(Type::I32);
        let guard = (condition.bits() != Some(1)).then_some(condition);
        let inst = Inst { guard, ..Inst::new(op, operands, &[reply]) };
        self.emit.function[self.emit.block].insts.push(inst);
        one(reply.into())
    }

    pub(super) fn extent(&mut self, name: &str, index: Operand) -> Parts {
        let index = index.bits().expect("the argument is a constant") as u16;
        let part = Extent::from_name(name).expect("the shim names a part");
        one(self.emit.op(Op::Input(Input::Extent { index, part }), Type::I32, &[]))
    }

    /// Notes where the variable with this number lives, if that is the same throughout the kernel.
    pub(super) fn place_variable(&mut self, pointer: Value<'m>, number: Operand) -> Result<Parts> {
        let offset = self.pointer(pointer)?.offset.bits().map(|offset| offset as u32);
        let home = match self.origins.space(pointer) {
            Some(Space::Private) => offset.map(Home::Private),
            Some(Space::Local) => offset.map(Home::Local),
            Some(Space::Surface(Surface::Constants)) => offset.map(Home::Constants),
            _ => None,
        };
        let variables = &mut self.description.variables;
        if let Some(variable) = number.bits().and_then(|it| variables.get_mut(it as usize)) {
            variable.home = home;
        }
        Ok(Parts::new())
    }
}
