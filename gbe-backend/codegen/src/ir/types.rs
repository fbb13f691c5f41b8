//! Scalar types and constants.

use gen_isa::named_enum;

named_enum! {
    /// Integers have no sign: operations do.
    pub enum Type {
        Bool = "bool",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
    }
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
        }
    }

    /// The size in memory, where there are no Booleans.
    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// The size in a register. A Boolean is a dword of equal bits, and a byte has a word to itself
    /// because arithmetic cannot write packed bytes.
    pub(crate) fn slot_bytes(self) -> u32 {
        if self == Type::Bool { 4 } else { self.bytes().max(2) }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// The integer type of the same width.
    pub fn as_integer(self) -> Type {
        match self {
            Type::F16 => Type::I16,
            Type::F32 => Type::I32,
            Type::F64 => Type::I64,
            other => other,
        }
    }

    /// All of the type's bits, set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }
}

/// How an operation reads an integer's highest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Const {
    ty: Type,
    bits: u64,
}

impl Const {
    /// Cuts `bits` to the type's width.
    pub fn new(ty: Type, bits: u64) -> Const {
        Const { ty, bits: bits & ty.mask() }
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    pub fn signed(self) -> i64 {
        let unused = 64 - self.ty.bits();
        ((self.bits << unused) as i64) >> unused
    }
}
