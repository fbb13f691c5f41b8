//! The values that are instructions.

use super::{Block, Value};
use crate::llvm::ffi::{calls, counted_text};
use crate::llvm::types::Type;
use crate::llvm::{IntPredicate, Opcode, ValueKind};
use inkwell::llvm_sys::LLVMFastMathAllowContract;
use inkwell::llvm_sys::LLVMOpcode::*;
use inkwell::llvm_sys::core::*;

impl<'m> Value<'m> {
    calls! {
        pub(super) fn next_instruction(self) -> Option<Value<'m>> where self.is_instruction()
            => LLVMGetNextInstruction(self.0);
        pub fn block(self) -> Block<'m> where self.is_instruction()
            => LLVMGetInstructionParent(self.0);
        // A constant that is changed is freed and made anew, and no constant uses an instruction.
        pub fn replace_with(self, other: Value<'m>)
            where self.is_instruction() && self != other && self.ty() == other.ty()
            => LLVMReplaceAllUsesWith(self.0, other.0);
        pub fn set_operand(self, index: u32, to: Value<'m>)
            where self.is_instruction() && self.operand(index).ty() == to.ty()
            => LLVMSetOperand(self.0, index, to.0);
        pub fn alignment(self) -> u32
            where self.is_any(&[LLVMLoad, LLVMStore, LLVMAlloca]) || self.is_variable()
            => LLVMGetAlignment(self.0);
        pub fn is_volatile(self) -> bool where self.is_any(&[LLVMLoad, LLVMStore])
            => LLVMGetVolatile(self.0);
        pub fn integer_predicate(self) -> IntPredicate where self.is(LLVMICmp)
            => LLVMGetICmpPredicate(self.0);
        /// The outcomes for which it is true, as bits: 1 equal, 2 greater, 4 less, 8 unordered.
        pub fn float_predicate(self) -> u32 where self.is(LLVMFCmp)
            => LLVMGetFCmpPredicate(self.0) as u32;
        pub fn may_contract(self) -> bool where self.is_any(&[LLVMFAdd, LLVMFSub, LLVMFMul])
            => LLVMGetFastMathFlags(self.0) & LLVMFastMathAllowContract != 0;
        /// Whether the operands have no set bit in common.
        pub fn is_disjoint(self) -> bool where self.is_any(&[LLVMOr]) => LLVMGetIsDisjoint(self.0);
        pub fn allocated_type(self) -> Type where self.is(LLVMAlloca)
            => LLVMGetAllocatedType(self.0);
        pub fn indexed_type(self) -> Type where self.is(LLVMGetElementPtr)
            => LLVMGetGEPSourceElementType(self.0);
        /// The source lane, or a negative number if any will do.
        pub fn mask_lane(self, lane: u32) -> i32
            where self.is_any(&[LLVMShuffleVector]) && lane < self.ty().lanes()
            => LLVMGetMaskValue(self.0, lane);
        fn called(self) -> Value<'m> where self.is(LLVMCall) => LLVMGetCalledValue(self.0);
        fn argument_count(self) -> u32 where self.is(LLVMCall) => LLVMGetNumArgOperands(self.0);
        fn set_convention(self, convention: u32) where self.is(LLVMCall)
            => LLVMSetInstructionCallConv(self.0, convention);
        fn incoming_block(self, index: u32) -> Block<'m>
            where self.is(LLVMPHI) && index < self.operand_count()
            => LLVMGetIncomingBlock(self.0, index);
        fn is_terminator(self) -> bool => LLVMIsATerminatorInst(self.0);
        pub(super) fn successor_count(self) -> u32 where self.is_terminator()
            => LLVMGetNumSuccessors(self.0);
        pub(super) fn successor(self, index: u32) -> Block<'m> where index < self.successor_count()
            => LLVMGetSuccessor(self.0, index);
        /// 0 if unknown.
        pub fn line(self) -> u32 where self.is_instruction() || self.is_function()
            => LLVMGetDebugLocLine(self.0);
        pub fn column(self) -> u32 where self.is_instruction() => LLVMGetDebugLocColumn(self.0);
        pub fn file(self) -> String where self.is_instruction() || self.is_function()
            => counted_text(|length| LLVMGetDebugLocFilename(self.0, length));
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == ValueKind::LLVMInstructionValueKind
    }

    /// Whether this is an instruction with one of these opcodes.
    fn is_any(self, opcodes: &[Opcode]) -> bool {
        self.is_instruction() && self.opcode().is_some_and(|own| opcodes.contains(&own))
    }

    /// The path to the member that is extracted or inserted.
    pub fn indices(self) -> Vec<u32> {
        assert!(self.is_any(&[LLVMExtractValue, LLVMInsertValue]));
        // SAFETY: these two instructions own an array of that many indices, at least one.
        unsafe {
            let count = LLVMGetNumIndices(self.0) as usize;
            std::slice::from_raw_parts(LLVMGetIndices(self.0), count).to_vec()
        }
    }

    /// The function, if this is a direct call.
    pub fn callee(self) -> Option<Value<'m>> {
        self.is(LLVMCall).then(|| self.called()).filter(|called| called.is_function())
    }

    /// A call is undefined unless it has its callee's calling convention, so it takes that too.
    pub fn set_callee(self, callee: Value<'m>) {
        self.set_convention(callee.convention());
        self.set_operand(self.operand_count() - 1, callee);
    }

    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(self.argument_count() as usize)
    }

    /// A phi's choices.
    pub fn incoming(self) -> impl Iterator<Item = (Block<'m>, Value<'m>)> {
        (0..).zip(self.operands()).map(move |(index, value)| (self.incoming_block(index), value))
    }
}
