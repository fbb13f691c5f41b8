//! Types and their layout in memory.

use super::TypeKind;
use super::context::Context;
use super::ffi::{FromLlvm, calls, handle};
use inkwell::llvm_sys::{core::*, prelude::*, target::*};
use std::ffi::CStr;
use std::marker::PhantomData;

/// SPIR's, with no native 64-bit integers, so that nothing is widened to them.
pub const DATA_LAYOUT: &str = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-\
                               v512:512-v1024:1024-n8:16:32-G1";

/// The numbering of SPIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl FromLlvm<u32> for AddressSpace {
    fn from_llvm(number: u32) -> AddressSpace {
        use AddressSpace::*;
        [Private, Global, Constant, Local].get(number as usize).copied().unwrap_or(Generic)
    }
}

/// It belongs to the [`Context`], and so never goes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

handle!(Type, LLVMTypeRef, Type);

impl Context {
    calls! {
        pub fn integer(self, bits: u32) -> Type where bits != 0
            => LLVMIntTypeInContext(self.raw(), bits);
        pub fn half(self) -> Type => LLVMHalfTypeInContext(self.raw());
        pub fn float(self) -> Type => LLVMFloatTypeInContext(self.raw());
        pub fn double(self) -> Type => LLVMDoubleTypeInContext(self.raw());
        pub fn pointer(self, space: AddressSpace) -> Type
            => LLVMPointerTypeInContext(self.raw(), space as u32);
    }
}

impl Type {
    calls! {
        pub fn kind(self) -> TypeKind => LLVMGetTypeKind(self.0);
        fn is_sized(self) -> bool => LLVMTypeIsSized(self.0);
        fn integer_bits(self) -> u32 where self.is_integer() => LLVMGetIntTypeWidth(self.0);
        fn vector_length(self) -> u32 where self.is_vector() => LLVMGetVectorSize(self.0);
        fn array_length(self) -> u64 where self.is_array() => LLVMGetArrayLength2(self.0);
        fn field_count(self) -> u32 where self.is_struct() => LLVMCountStructElementTypes(self.0);
        fn field(self, index: u32) -> Type where index < self.field_count()
            => LLVMStructGetTypeAtIndex(self.0, index);
        pub fn element(self) -> Type where self.is_vector() || self.is_array()
            => LLVMGetElementType(self.0);
        pub fn space(self) -> AddressSpace where self.is_pointer()
            => LLVMGetPointerAddressSpace(self.0);
        pub fn result(self) -> Type where self.is_function() => LLVMGetReturnType(self.0);
        fn vector_of(self, lanes: u32) -> Type where lanes != 0 && self.member_count().is_none()
            => LLVMVectorType(self.0, lanes);
    }

    /// Such as `spirv.Image`.
    pub fn opaque_name(self) -> String {
        assert!(self.is_opaque());
        // SAFETY: a target's type has a terminated name, which the context owns.
        let name = unsafe { CStr::from_ptr(LLVMGetTargetExtTypeName(self.0)) };
        name.to_string_lossy().into_owned()
    }

    pub fn function_of(self, parameters: &[Type]) -> Type {
        let start = parameters.as_ptr().cast_mut().cast();
        // SAFETY: a `Type` is laid out as LLVM's pointer, and LLVM only reads the array.
        Type(unsafe { LLVMFunctionType(self.0, start, parameters.len() as u32, 0) })
    }

    /// One lane leaves a scalar.
    pub fn with_lanes(self, lanes: u32) -> Type {
        if lanes == 1 { self } else { self.vector_of(lanes) }
    }

    pub fn is_integer(self) -> bool {
        self.kind() == TypeKind::LLVMIntegerTypeKind
    }

    fn is_array(self) -> bool {
        self.kind() == TypeKind::LLVMArrayTypeKind
    }

    pub(super) fn is_function(self) -> bool {
        self.kind() == TypeKind::LLVMFunctionTypeKind
    }

    /// An image, a sampler or an event.
    pub fn is_opaque(self) -> bool {
        self.kind() == TypeKind::LLVMTargetExtTypeKind
    }

    /// LLVM lays out even a struct that has no body, as an empty one.
    fn has_layout(self) -> bool {
        self.member_count().is_some() || self.is_sized()
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == TypeKind::LLVMVectorTypeKind
    }

    pub fn is_struct(self) -> bool {
        self.kind() == TypeKind::LLVMStructTypeKind
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::LLVMVoidTypeKind
    }

    pub fn is_float(self) -> bool {
        use TypeKind::*;
        matches!(self.kind(), LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind)
    }

    /// A floating-point type that OpenCL C lacks.
    pub fn is_foreign_float(self) -> bool {
        use TypeKind::*;
        matches!(
            self.kind(),
            LLVMBFloatTypeKind | LLVMX86_FP80TypeKind | LLVMFP128TypeKind | LLVMPPC_FP128TypeKind
        )
    }

    pub fn lanes(self) -> u32 {
        if self.is_vector() { self.vector_length() } else { 1 }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Type {
        if self.is_vector() { self.element() } else { self }
    }

    /// The width of a lane. Pointers and opaque types have 64 bits.
    pub fn bits(self) -> u32 {
        match self.kind() {
            TypeKind::LLVMVectorTypeKind => self.element().bits(),
            TypeKind::LLVMIntegerTypeKind => self.integer_bits(),
            TypeKind::LLVMHalfTypeKind => 16,
            TypeKind::LLVMFloatTypeKind => 32,
            _ => 64,
        }
    }

    /// How many members a vector, array or struct has; `None` for a scalar.
    pub fn member_count(self) -> Option<u64> {
        match self.kind() {
            TypeKind::LLVMVectorTypeKind => Some(self.vector_length().into()),
            TypeKind::LLVMArrayTypeKind => Some(self.array_length()),
            TypeKind::LLVMStructTypeKind => Some(self.field_count().into()),
            _ => None,
        }
    }

    pub fn member(self, index: u64) -> Type {
        if self.is_struct() { self.field(index as u32) } else { self.element() }
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

handle!(Layout<'_>, LLVMTargetDataRef, |raw| Layout(raw, PhantomData));

impl Layout<'_> {
    calls! {
        /// With the padding that an array would need.
        pub fn size(self, ty: Type) -> u64 where ty.has_layout() => LLVMABISizeOfType(self.0, ty.0);
        pub fn alignment(self, ty: Type) -> u32 where ty.has_layout()
            => LLVMABIAlignmentOfType(self.0, ty.0);
        fn field_offset(self, ty: Type, index: u32) -> u64 where index < ty.field_count()
            => LLVMOffsetOfElement(self.0, ty.0, index);
    }

    pub fn member_offset(self, ty: Type, index: u64) -> u64 {
        if ty.is_struct() {
            self.field_offset(ty, index as u32)
        } else {
            self.size(ty.element()) * index
        }
    }
}
