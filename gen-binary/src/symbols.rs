//! The variables of an unoptimised kernel, and the scopes that its inlined functions leave.

use crate::lines::Location;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    /// Empty for an array, and for a struct with no name.
    pub name: String,
    pub bytes: u64,
    pub shape: Shape,
}

/// Other types go by their places in the kernel's list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Signed,
    Unsigned,
    Float,
    Boolean,
    Pointer(usize),
    Array {
        element: usize,
        length: u64,
    },
    Vector {
        element: usize,
        length: u64,
    },
    /// Or a union.
    Struct(Vec<Member>),
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub ty: usize,
    pub offset: u64,
}

/// A block, or one inlined call of a function. The kernel's own is the first, and each comes after
/// its parent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub parent: Option<usize>,
    pub function: Option<String>,
    /// Where in the parent the function is called.
    pub call: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub ty: usize,
    pub scope: usize,
    pub declared: Location,
    /// Its place among its function's parameters, from 1, or else 0.
    pub parameter: u32,
    /// Absent if it has no fixed place.
    pub home: Option<Home>,
}

/// The offset at which a variable's value can be read throughout the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    Private(u32),
    Local(u32),
    Constants(u32),
}
