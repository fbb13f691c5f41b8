//! The values that are functions and variables.

use super::{Block, Value};
use crate::llvm::ValueKind;
use crate::llvm::ffi::calls;
use crate::llvm::types::Type;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};
use std::iter::successors;

impl<'m> Value<'m> {
    calls! {
        pub(super) fn is_global(self) -> bool => LLVMIsAGlobalValue(self.0);
        pub fn is_declaration(self) -> bool where self.is_global() => LLVMIsDeclaration(self.0);
        /// What the function or variable is, as opposed to its address.
        pub fn value_type(self) -> Type where self.is_global() => LLVMGlobalGetValueType(self.0);
        pub fn make_internal(self) where self.is_global()
            => LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage);
        pub fn rename(self, name: &str) where self.is_global()
            => LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len());

        pub fn initializer(self) -> Option<Value<'m>> where self.is_variable()
            => LLVMGetInitializer(self.0);
        pub fn is_read_only(self) -> bool where self.is_variable() => LLVMIsGlobalConstant(self.0);
        pub(in crate::llvm) fn next_variable(self) -> Option<Value<'m>> where self.is_variable()
            => LLVMGetNextGlobal(self.0);

        pub(super) fn convention(self) -> u32 where self.is_function()
            => LLVMGetFunctionCallConv(self.0);
        fn parameter_count(self) -> u32 where self.is_function() => LLVMCountParams(self.0);
        pub fn parameter(self, index: u32) -> Value<'m> where index < self.parameter_count()
            => LLVMGetParam(self.0, index);
        fn first_block(self) -> Option<Block<'m>> where self.is_function()
            => LLVMGetFirstBasicBlock(self.0);
        pub(in crate::llvm) fn next_function(self) -> Option<Value<'m>> where self.is_function()
            => LLVMGetNextFunction(self.0);
    }

    pub fn is_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::LLVMFunctionValueKind
    }

    pub fn is_kernel(self) -> bool {
        self.convention() == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.parameter_count()).map(move |index| self.parameter(index))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        successors(self.first_block(), |block| block.next())
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The direct calls of this function.
    pub fn calls(self) -> impl Iterator<Item = Value<'m>> {
        self.users().filter(move |user| user.callee() == Some(self))
    }
}
