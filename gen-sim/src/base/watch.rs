//! Accesses to memory.

/// A cache that never sees writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadOnlyCache {
    Constant,
    Texture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}
