//! Why a structure cannot be packed.

use gen_device::Encoding;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The value is too large or misaligned, or the encoding lacks the field.
    #[error("{structure}'s {field} cannot hold {value:#x} on {encoding:?}")]
    Misfit { structure: &'static str, field: String, value: u64, encoding: Encoding },
    #[error("{encoding:?} has no {structure}")]
    Absent { structure: &'static str, encoding: Encoding },
    /// A repeating command has no items, or more than a [`Packet`](super::packet::Packet) holds.
    #[error("{structure} cannot have {items} items")]
    Items { structure: &'static str, items: usize },
}
