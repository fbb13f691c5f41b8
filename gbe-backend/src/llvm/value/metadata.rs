//! A function's metadata, whose nodes and strings are values too.

use super::Value;
use crate::llvm::ffi::{c_string, calls, counted_text};
use crate::llvm::shim::gbe_function_metadata;
use inkwell::llvm_sys::core::*;

impl<'m> Value<'m> {
    calls! {
        pub(super) fn is_node(self) -> bool => LLVMIsAMDNode(self.0);
        fn node_item(self, index: u32) -> Option<Value<'m>> where index < self.operand_count()
            => LLVMGetOperand(self.0, index);
        fn metadata_node(self, kind: &str) -> Option<Value<'m>> where self.is_function()
            => gbe_function_metadata(self.0, c_string(kind).as_ptr());
        /// Empty unless this is a string.
        pub fn metadata_text(self) -> String
            => counted_text(|length| LLVMGetMDString(self.0, length));
    }

    /// Gives nothing unless this is a node of metadata with no null in it.
    pub fn node_items(self) -> Option<Vec<Value<'m>>> {
        if !self.is_node() {
            return None;
        }
        (0..self.operand_count()).map(|index| self.node_item(index)).collect()
    }

    /// The strings or constants of a function's metadata; none if it is absent.
    pub fn metadata(self, kind: &str) -> Vec<Value<'m>> {
        self.metadata_node(kind).and_then(Value::node_items).unwrap_or_default()
    }

    pub fn set_metadata(self, kind: &str, items: &[Value<'m>]) {
        assert!(self.is_function());
        // SAFETY: any value converts to metadata, the name and the array have the stated lengths,
        // and a function takes nodes. The context keeps any node that this one replaces.
        unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let mut items = Vec::from_iter(items.iter().map(|item| LLVMValueAsMetadata(item.0)));
            let node = LLVMMDNodeInContext2(context, items.as_mut_ptr(), items.len());
            let kind = LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32);
            LLVMGlobalSetMetadata(self.0, kind, node);
        }
    }
}
