//! Writes instructions.

use super::context::Context;
use super::ffi::{FromLlvm, calls};
use super::types::{AddressSpace, Type};
use super::value::{Block, Value};
use super::{IntPredicate, Opcode};
use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use inkwell::llvm_sys::{core::*, prelude::*};
use std::marker::PhantomData;

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

/// It always has a place in a module, which it borrows for `'m`.
pub struct Builder<'m> {
    pub context: Context,
    raw: LLVMBuilderRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Builder<'m> {
    fn new(context: Context) -> Builder<'m> {
        // SAFETY: the context is never freed.
        let raw = unsafe { LLVMCreateBuilderInContext(context.raw()) };
        Builder { context, raw, module: PhantomData }
    }

    /// Starts the body of a function that has none.
    pub fn defining(context: Context, function: Value<'m>) -> Builder<'m> {
        let builder = Builder::new(context);
        builder.continue_in(builder.add_block(function));
        builder
    }

    /// Writes before `instruction`, as if from the same line.
    pub fn before(context: Context, instruction: Value<'m>) -> Builder<'m> {
        assert!(instruction.is_instruction());
        let builder = Builder::new(context);
        // SAFETY: it is an instruction, and the builder takes a null location for none.
        unsafe {
            LLVMPositionBuilderBefore(builder.raw, instruction.raw());
            LLVMSetCurrentDebugLocation2(
                builder.raw,
                LLVMInstructionGetDebugLoc(instruction.raw()),
            );
        }
        builder
    }

    calls! {
        pub fn add_block(&self, function: Value<'m>) -> Block<'m> where function.is_function()
            => LLVMAppendBasicBlockInContext(self.context.raw(), function.raw(), NO_NAME);
        pub fn continue_in(&self, block: Block<'m>)
            => LLVMPositionBuilderAtEnd(self.raw, block.raw());
        pub fn branch(&self, condition: Value<'m>, yes: Block<'m>, no: Block<'m>) -> Value<'m>
            => LLVMBuildCondBr(self.raw, condition.raw(), yes.raw(), no.raw());
        pub fn finish(&self, result: Option<Value<'m>>) -> Value<'m>
            => LLVMBuildRet(self.raw, result.map_or(std::ptr::null_mut(), Value::raw));
        pub fn binary(&self, opcode: Opcode, a: Value<'m>, b: Value<'m>) -> Value<'m>
            where a.ty() == b.ty()
            => LLVMBuildBinOp(self.raw, opcode, a.raw(), b.raw(), NO_NAME);
        pub fn compare(&self, predicate: IntPredicate, a: Value<'m>, b: Value<'m>) -> Value<'m>
            where a.ty() == b.ty()
            => LLVMBuildICmp(self.raw, predicate, a.raw(), b.raw(), NO_NAME);
        pub fn select(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m>
            where yes.ty() == no.ty()
            => LLVMBuildSelect(self.raw, condition.raw(), yes.raw(), no.raw(), NO_NAME);
        /// Does nothing if the value has the type already.
        pub fn cast(&self, opcode: Opcode, value: Value<'m>, ty: Type) -> Value<'m>
            => LLVMBuildCast(self.raw, opcode, value.raw(), ty.0, NO_NAME);
        pub fn extract(&self, vector: Value<'m>, index: Value<'m>) -> Value<'m>
            where vector.ty().is_vector()
            => LLVMBuildExtractElement(self.raw, vector.raw(), index.raw(), NO_NAME);
        fn insert(&self, vector: Value<'m>, lane: Value<'m>, index: Value<'m>) -> Value<'m>
            where vector.ty().is_vector()
            => LLVMBuildInsertElement(self.raw, vector.raw(), lane.raw(), index.raw(), NO_NAME);
        /// The address of element `index` of an array of `ty`.
        pub fn index(&self, ty: Type, pointer: Value<'m>, index: Value<'m>) -> Value<'m>
            where pointer.ty().is_pointer()
            => LLVMBuildInBoundsGEP2(self.raw, ty.0, pointer.raw(), &mut index.raw(), 1, NO_NAME);
        fn constant(&self, ty: Type, bits: u64) -> Value<'m> where ty.is_integer()
            => LLVMConstInt(ty.0, bits, 0);
        fn poison(&self, ty: Type) -> Value<'m> => LLVMGetPoison(ty.0);
    }

    pub fn call(&self, function: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        assert!(function.is_function());
        let ty = function.value_type().0;
        let start = arguments.as_ptr().cast_mut().cast();
        let count = arguments.len() as u32;
        // SAFETY: `ty` is a function's type. A `Value` is laid out as LLVM's pointer, and LLVM only
        // reads the array.
        let call = unsafe { LLVMBuildCall2(self.raw, ty, function.raw(), start, count, NO_NAME) };
        Value::from_llvm(call)
    }

    pub fn load(&self, ty: Type, pointer: Value<'m>, alignment: u32) -> Value<'m> {
        assert!(pointer.ty().is_pointer() && alignment.is_power_of_two());
        // SAFETY: the operand is a pointer. No load is folded, so the result has an alignment.
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.0, pointer.raw(), NO_NAME);
            LLVMSetAlignment(load, alignment);
            Value::from_llvm(load)
        }
    }

    pub fn store(&self, value: Value<'m>, pointer: Value<'m>, alignment: u32) {
        assert!(pointer.ty().is_pointer() && alignment.is_power_of_two());
        // SAFETY: the operand is a pointer, and the result is a store, which has an alignment.
        unsafe { LLVMSetAlignment(LLVMBuildStore(self.raw, value.raw(), pointer.raw()), alignment) }
    }

    pub fn int(&self, value: u32) -> Value<'m> {
        self.constant(self.context.integer(32), value.into())
    }

    pub fn long(&self, value: u64) -> Value<'m> {
        self.constant(self.context.integer(64), value)
    }

    pub fn generic(&self, pointer: Value<'m>) -> Value<'m> {
        self.cast(Opcode::LLVMAddrSpaceCast, pointer, self.context.pointer(AddressSpace::Generic))
    }

    /// A scalar stands for itself in every lane.
    pub fn lane(&self, value: Value<'m>, lane: u32) -> Value<'m> {
        if value.ty().is_vector() { self.extract(value, self.int(lane)) } else { value }
    }

    /// A vector or scalar of type `ty` from its lanes.
    pub fn gather(&self, ty: Type, mut lane: impl FnMut(u32) -> Value<'m>) -> Value<'m> {
        if !ty.is_vector() {
            return lane(0);
        }
        (0..ty.lanes()).fold(self.poison(ty), |vector, i| self.insert(vector, lane(i), self.int(i)))
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made this builder, and nothing else refers to it.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
