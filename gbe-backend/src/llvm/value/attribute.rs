//! The attributes of functions and calls. Those of parameter `n` are at index `n + 1`.

use super::Value;
use crate::llvm::Opcode;
use crate::llvm::ffi::{calls, counted_text, handle};
use crate::llvm::types::Type;
use inkwell::llvm_sys::LLVMAttributeFunctionIndex as FUNCTION;
use inkwell::llvm_sys::{core::*, prelude::*};

/// It belongs to the context, and so never goes away.
#[derive(Clone, Copy)]
struct Attribute(LLVMAttributeRef);

handle!(Attribute, LLVMAttributeRef, Attribute);

impl Attribute {
    calls! {
        fn has_number(self) -> bool => LLVMIsEnumAttribute(self.0);
        fn has_type(self) -> bool => LLVMIsTypeAttribute(self.0);
        fn has_text(self) -> bool => LLVMIsStringAttribute(self.0);
        fn number(self) -> u64 where self.has_number() => LLVMGetEnumAttributeValue(self.0);
        fn ty(self) -> Type where self.has_type() => LLVMGetTypeAttributeValue(self.0);
        fn text(self) -> String where self.has_text()
            => counted_text(|length| LLVMGetStringAttributeValue(self.0, length));
    }
}

/// LLVM's number for one of its own attributes.
fn kind(name: &str) -> u32 {
    // SAFETY: the name has the stated length.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute {name}");
    kind
}

fn stated_alignment(attribute: Option<Attribute>) -> u32 {
    attribute.map_or(1, |attribute| attribute.number() as u32)
}

impl Value<'_> {
    calls! {
        fn attribute(self, index: u32, name: &str) -> Option<Attribute> where self.is_function()
            => LLVMGetEnumAttributeAtIndex(self.0, index, kind(name));
        fn call_attribute(self, index: u32, name: &str) -> Option<Attribute>
            where self.is(Opcode::LLVMCall)
            => LLVMGetCallSiteEnumAttribute(self.0, index, kind(name));
        fn text_attribute(self, key: &str) -> Option<Attribute> where self.is_function()
            => LLVMGetStringAttributeAtIndex(self.0, FUNCTION, key.as_ptr().cast(), key.len() as _);
        pub fn remove_attribute(self, name: &str) where self.is_function()
            => LLVMRemoveEnumAttributeAtIndex(self.0, FUNCTION, kind(name));
    }

    fn set_attribute(self, index: u32, name: &str, number: u64) {
        assert!(self.is_function());
        // SAFETY: the kind is one of LLVM's, and the attribute is made in the function's context.
        unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let attribute = LLVMCreateEnumAttribute(context, kind(name), number);
            LLVMAddAttributeAtIndex(self.0, index, attribute);
        }
    }

    /// Any number that the attribute takes is 0, which makes `memory` mean `memory(none)`.
    pub fn add_attribute(self, name: &str) {
        self.set_attribute(FUNCTION, name, 0);
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(FUNCTION, name).is_some()
    }

    /// Whether the string attribute of this name says `true`.
    pub fn has_flag(self, name: &str) -> bool {
        self.text_attribute(name).is_some_and(|flag| flag.text() == "true")
    }

    pub fn align_parameter(self, index: u32, alignment: u32) {
        if self.parameter_alignment(index) < alignment {
            self.set_attribute(index + 1, "align", alignment.into());
        }
    }

    pub fn parameter_alignment(self, index: u32) -> u32 {
        stated_alignment(self.attribute(index + 1, "align"))
    }

    /// Of a call.
    pub fn argument_alignment(self, index: u32) -> u32 {
        stated_alignment(self.call_attribute(index + 1, "align"))
    }

    /// The struct that a pointer parameter passes by value.
    pub fn by_value_type(self, index: u32) -> Option<Type> {
        self.attribute(index + 1, "byval").map(Attribute::ty)
    }
}
