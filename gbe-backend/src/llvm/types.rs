//! Types and their layout in memory.

use super::{Context, FromLlvm, TypeKind, Value, counted_text};
use inkwell::llvm_sys::{core::*, prelude::*, target::*};

/// The numbering of SPIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl AddressSpace {
    pub fn from_number(number: u32) -> AddressSpace {
        use AddressSpace::*;
        [Private, Global, Constant, Local].get(number as usize).copied().unwrap_or(Generic)
    }
}

impl FromLlvm<u32> for AddressSpace {
    fn from_llvm(number: u32) -> AddressSpace {
        AddressSpace::from_number(number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Context {
    calls! {
        pub fn integer(self, bits: u32) -> Type = LLVMIntTypeInContext(self.raw(), bits);
        pub fn half(self) -> Type = LLVMHalfTypeInContext(self.raw());
        pub fn float(self) -> Type = LLVMFloatTypeInContext(self.raw());
        pub fn double(self) -> Type = LLVMDoubleTypeInContext(self.raw());
        pub fn pointer(self, space: AddressSpace) -> Type =
            LLVMPointerTypeInContext(self.raw(), space as u32);
    }
}

impl Type {
    calls! {
        pub fn kind(self) -> TypeKind = LLVMGetTypeKind(self.0);
        fn integer_bits(self) -> u32 = LLVMGetIntTypeWidth(self.0);
        fn vector_length(self) -> u32 = LLVMGetVectorSize(self.0);
        fn array_length(self) -> u64 = LLVMGetArrayLength2(self.0);
        fn field_count(self) -> u32 = LLVMCountStructElementTypes(self.0);
        fn field(self, index: u32) -> Type = LLVMStructGetTypeAtIndex(self.0, index);
        /// Of a vector or an array.
        pub fn element(self) -> Type = LLVMGetElementType(self.0);
        /// Of a pointer.
        pub fn space(self) -> AddressSpace = LLVMGetPointerAddressSpace(self.0);
        /// Of a function type.
        pub fn result(self) -> Type = LLVMGetReturnType(self.0);
        /// Of a target's opaque type, such as `spirv.Image`.
        pub fn opaque_name(self) -> String = counted_text(|length: *mut usize| {
            let name = LLVMGetTargetExtTypeName(self.0);
            *length = std::ffi::CStr::from_ptr(name).count_bytes();
            name
        });
        pub fn function_of(self, parameters: &[Type]) -> Type =
            LLVMFunctionType(self.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0);
        /// One lane leaves a scalar.
        pub fn with_lanes(self, lanes: u32) -> Type = if lanes == 1 { self.0 } else { LLVMVectorType(self.0, lanes) };
        pub fn poison(self) -> Value = LLVMGetPoison(self.0);
        pub fn zero(self) -> Value = LLVMConstNull(self.0);
        /// Of an integer type.
        pub fn constant(self, bits: u64) -> Value = LLVMConstInt(self.0, bits, 0);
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
pub struct Layout(pub(super) LLVMTargetDataRef);

impl Layout {
    calls! {
        /// With the padding that an array would need.
        pub fn size(self, ty: Type) -> u64 = LLVMABISizeOfType(self.0, ty.0);
        pub fn alignment(self, ty: Type) -> u32 = LLVMABIAlignmentOfType(self.0, ty.0);
        fn field_offset(self, ty: Type, index: u32) -> u64 = LLVMOffsetOfElement(self.0, ty.0, index);
    }

    pub fn member_offset(self, ty: Type, index: u64) -> u64 {
        if ty.is_struct() {
            self.field_offset(ty, index as u32)
        } else {
            self.size(ty.element()) * index
        }
    }
}
