//! The types that a field can have: a scalar, an array of fields, or a group of named ones.

use std::fmt::{self, Display};

use super::position::{self, Position};

pub trait Field: Copy {
    /// A [`Position`] for each scalar in it.
    type Layout: Copy + 'static;

    const ZERO: Self;
    const ABSENT: Self::Layout;

    fn read(layout: &Self::Layout, dwords: &[u32]) -> Self;

    /// Calls `visitor` with each scalar in it, whose names go on from `name`.
    fn visit(&self, layout: &Self::Layout, name: Name, visitor: &mut impl FnMut(Leaf));

    #[inline(always)]
    fn for_each_leaf(&self, layout: &Self::Layout, mut visitor: impl FnMut(Leaf)) {
        self.visit(layout, Name::Root, &mut visitor);
    }
}

/// A field that has one position.
pub trait Scalar: Copy {
    const ZERO: Self;

    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;

    #[inline(always)]
    fn notation(self) -> Notation {
        Notation::Number
    }
}

/// How a scalar's value is shown.
#[derive(Clone, Copy)]
pub enum Notation {
    Flag,
    Number,
    Code(&'static str),
}

/// A scalar within a structure.
pub struct Leaf<'a> {
    pub name: Name<'a>,
    pub position: Position,
    pub value: u64,
    pub notation: Notation,
}

/// The path from a structure to a field, such as `general.base` or `size[2]`.
#[derive(Clone, Copy)]
pub enum Name<'a> {
    Root,
    Member(&'a Name<'a>, &'static str),
    Element(&'a Name<'a>, usize),
}

impl Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Name::Root => Ok(()),
            Name::Member(Name::Root, member) => out.write_str(member),
            Name::Member(group, member) => write!(out, "{group}.{member}"),
            Name::Element(array, index) => write!(out, "{array}[{index}]"),
        }
    }
}

impl<T: Scalar> Field for T {
    type Layout = Position;

    const ZERO: T = <T as Scalar>::ZERO;
    const ABSENT: Position = position::ABSENT;

    #[inline(always)]
    fn read(position: &Position, dwords: &[u32]) -> T {
        T::from_bits(position.decode(dwords))
    }

    #[inline(always)]
    fn visit(&self, &position: &Position, name: Name, visitor: &mut impl FnMut(Leaf)) {
        visitor(Leaf { name, position, value: self.to_bits(), notation: self.notation() });
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    type Layout = [T::Layout; N];

    const ZERO: Self = [T::ZERO; N];
    const ABSENT: Self::Layout = [T::ABSENT; N];

    #[inline(always)]
    fn read(layouts: &Self::Layout, dwords: &[u32]) -> Self {
        std::array::from_fn(|index| T::read(&layouts[index], dwords))
    }

    #[inline(always)]
    fn visit(&self, layouts: &Self::Layout, name: Name, visitor: &mut impl FnMut(Leaf)) {
        for index in 0..N {
            self[index].visit(&layouts[index], Name::Element(&name, index), visitor);
        }
    }
}

impl Scalar for bool {
    const ZERO: bool = false;

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> bool {
        bits != 0
    }

    #[inline(always)]
    fn notation(self) -> Notation {
        Notation::Flag
    }
}

impl Scalar for u32 {
    const ZERO: u32 = 0;

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> u32 {
        bits as u32
    }
}

impl Scalar for u64 {
    const ZERO: u64 = 0;

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> u64 {
        bits
    }
}
