//! Writes instructions.

use super::{AddressSpace, Block, Context, IntPredicate, Opcode, Type, Value};
use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use inkwell::llvm_sys::{core::*, prelude::*};

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

pub struct Builder {
    pub context: Context,
    raw: LLVMBuilderRef,
}

impl Builder {
    /// Starts the body of a function that has none.
    pub fn defining(context: Context, function: Value) -> Builder {
        let builder = Builder::new(context);
        builder.continue_in(builder.add_block(function));
        builder
    }

    /// Writes before `instruction`, as if from the same line.
    pub fn before(context: Context, instruction: Value) -> Builder {
        let builder = Builder::new(context);
        builder.move_before(instruction);
        builder
    }

    calls! {
        fn new(context: Context) -> Builder =
            Builder { context, raw: LLVMCreateBuilderInContext(context.raw()) };
        fn move_before(&self, instruction: Value) = {
            LLVMPositionBuilderBefore(self.raw, instruction.0);
            LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.0))
        };
        pub fn add_block(&self, function: Value) -> Block =
            LLVMAppendBasicBlockInContext(self.context.raw(), function.0, NO_NAME);
        pub fn continue_in(&self, block: Block) = LLVMPositionBuilderAtEnd(self.raw, block.0);
        pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value =
            LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0);
        pub fn finish(&self, result: Option<Value>) -> Value = match result {
            Some(result) => LLVMBuildRet(self.raw, result.0),
            None => LLVMBuildRetVoid(self.raw),
        };
        pub fn call(&self, function: Value, arguments: &[Value]) -> Value = {
            let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
            LLVMBuildCall2(self.raw, function.value_type().0, function.0, start, count, NO_NAME)
        };
        pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value =
            LLVMBuildBinOp(self.raw, opcode, a.0, b.0, NO_NAME);
        pub fn compare(&self, predicate: IntPredicate, a: Value, b: Value) -> Value =
            LLVMBuildICmp(self.raw, predicate, a.0, b.0, NO_NAME);
        pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value =
            LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, NO_NAME);
        /// Does nothing if the value has the type already.
        pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value =
            LLVMBuildCast(self.raw, opcode, value.0, ty.0, NO_NAME);
        pub fn extract(&self, vector: Value, index: Value) -> Value =
            LLVMBuildExtractElement(self.raw, vector.0, index.0, NO_NAME);
        fn insert(&self, vector: Value, lane: Value, index: Value) -> Value =
            LLVMBuildInsertElement(self.raw, vector.0, lane.0, index.0, NO_NAME);
        /// The address of element `index` of an array of `element`.
        pub fn index(&self, element: Type, pointer: Value, mut index: Value) -> Value =
            LLVMBuildInBoundsGEP2(self.raw, element.0, pointer.0, &mut index.0, 1, NO_NAME);
        pub fn load(&self, ty: Type, pointer: Value, alignment: u32) -> Value = {
            let load = LLVMBuildLoad2(self.raw, ty.0, pointer.0, NO_NAME);
            LLVMSetAlignment(load, alignment);
            load
        };
        pub fn store(&self, value: Value, pointer: Value, alignment: u32) =
            LLVMSetAlignment(LLVMBuildStore(self.raw, value.0, pointer.0), alignment);
        fn dispose(&mut self) = LLVMDisposeBuilder(self.raw);
    }

    pub fn int(&self, value: u32) -> Value {
        self.context.integer(32).constant(value.into())
    }

    pub fn long(&self, value: u64) -> Value {
        self.context.integer(64).constant(value)
    }

    pub fn generic(&self, pointer: Value) -> Value {
        self.cast(Opcode::LLVMAddrSpaceCast, pointer, self.context.pointer(AddressSpace::Generic))
    }

    /// A scalar stands for itself in every lane.
    pub fn lane(&self, value: Value, lane: u32) -> Value {
        if value.ty().is_vector() { self.extract(value, self.int(lane)) } else { value }
    }

    /// A vector or scalar of type `ty` from its lanes.
    pub fn gather(&self, ty: Type, mut lane: impl FnMut(u32) -> Value) -> Value {
        if !ty.is_vector() {
            return lane(0);
        }
        (0..ty.lanes()).fold(ty.poison(), |vector, i| self.insert(vector, lane(i), self.int(i)))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        self.dispose();
    }
}
