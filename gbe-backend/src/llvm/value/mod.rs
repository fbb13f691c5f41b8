//! Values, of which functions, variables, constants and instructions are kinds, and blocks.

mod attribute;
mod global;
mod instruction;
mod metadata;

use super::ffi::{calls, counted_text, handle};
use super::shim::gbe_constant_bits;
use super::types::Type;
use super::{Opcode, ValueKind};
use inkwell::llvm_sys::{core::*, prelude::*};
use std::iter::successors;
use std::marker::PhantomData;

/// It borrows its module for `'m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'m>(LLVMValueRef, PhantomData<&'m ()>);

/// It borrows its module for `'m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'m>(LLVMBasicBlockRef, PhantomData<&'m ()>);

/// An operand's link in the list of a value's users.
#[derive(Clone, Copy)]
struct Use<'m>(LLVMUseRef, PhantomData<&'m ()>);

handle!(Value<'_>, LLVMValueRef, |raw| Value(raw, PhantomData));
handle!(Block<'_>, LLVMBasicBlockRef, |raw| Block(raw, PhantomData));
handle!(Use<'_>, LLVMUseRef, |raw| Use(raw, PhantomData));

impl<'m> Value<'m> {
    calls! {
        pub fn ty(self) -> Type => LLVMTypeOf(self.0);
        pub fn kind(self) -> ValueKind => LLVMGetValueKind(self.0);
        pub fn name(self) -> String => counted_text(|length| LLVMGetValueName2(self.0, length));
        pub fn is_constant(self) -> bool => LLVMIsConstant(self.0);
        /// Also true of poison.
        pub fn is_undefined(self) -> bool => LLVMIsUndef(self.0);
        pub fn is_zero(self) -> bool => LLVMIsNull(self.0);
        fn is_user(self) -> bool => LLVMIsAUser(self.0);
        fn operand_count(self) -> u32 where self.is_user() || self.is_node()
            => LLVMGetNumOperands(self.0) as u32;
        pub fn operand(self, index: u32) -> Value<'m> where index < self.operand_count()
            => LLVMGetOperand(self.0, index);
        // Other constants have users in other modules, which this handle does not borrow.
        fn first_use(self) -> Option<Use<'m>> where !self.is_constant() || self.is_global()
            => LLVMGetFirstUse(self.0);
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0
    }

    /// Tells this value from others for as long as it exists, without borrowing its module.
    pub fn identity(self) -> usize {
        self.0.addr()
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        successors(self.first_use(), |link| link.next()).map(Use::user)
    }

    pub fn has_one_use(self) -> bool {
        self.users().take(2).count() == 1
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        Some(match self.kind() {
            // SAFETY: this is an instruction.
            ValueKind::LLVMInstructionValueKind => unsafe { LLVMGetInstructionOpcode(self.0) },
            // SAFETY: this is a constant expression.
            ValueKind::LLVMConstantExprValueKind => unsafe { LLVMGetConstOpcode(self.0) },
            _ => return None,
        })
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }
}

/// Constants.
impl<'m> Value<'m> {
    calls! {
        pub fn bit_field(self, start: u32, count: u32) -> u64
            where self.is_number() && count <= 64 && start + count <= self.ty().bits()
            => gbe_constant_bits(self.0, start, count);
        /// Gives nothing past the end, or for an expression.
        pub fn member(self, index: u32) -> Option<Value<'m>>
            where self.is_constant() && self.ty().member_count().is_some()
            => LLVMGetAggregateElement(self.0, index);
        /// A constant of this value's type.
        pub fn like(self, bits: u64) -> Value<'m> where self.ty().is_integer()
            => LLVMConstInt(self.ty().0, bits, 0);
        /// The zero or null of this value's type.
        pub fn zero_like(self) -> Value<'m> where !self.ty().is_void()
            => LLVMConstNull(self.ty().0);
    }

    /// Whether this is a constant integer or float.
    pub fn is_number(self) -> bool {
        use ValueKind::*;
        matches!(self.kind(), LLVMConstantIntValueKind | LLVMConstantFPValueKind)
    }

    /// The low 64 bits of a constant integer.
    pub fn as_integer(self) -> Option<u64> {
        let is_integer = self.kind() == ValueKind::LLVMConstantIntValueKind;
        is_integer.then(|| self.bit_field(0, self.ty().bits().min(64)))
    }
}

impl<'m> Use<'m> {
    calls! {
        fn next(self) -> Option<Use<'m>> => LLVMGetNextUse(self.0);
        fn user(self) -> Value<'m> => LLVMGetUser(self.0);
    }
}

impl<'m> Block<'m> {
    calls! {
        fn next(self) -> Option<Block<'m>> => LLVMGetNextBasicBlock(self.0);
        fn first_instruction(self) -> Option<Value<'m>> => LLVMGetFirstInstruction(self.0);
        pub fn terminator(self) -> Value<'m> => LLVMGetBasicBlockTerminator(self.0);
        pub fn function(self) -> Value<'m> => LLVMGetBasicBlockParent(self.0);
    }

    pub(super) fn raw(self) -> LLVMBasicBlockRef {
        self.0
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        successors(self.first_instruction(), |instruction| instruction.next_instruction())
    }

    pub fn phis(self) -> impl Iterator<Item = Value<'m>> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block<'m>> {
        let terminator = self.terminator();
        (0..terminator.successor_count()).map(move |index| terminator.successor(index))
    }
}
