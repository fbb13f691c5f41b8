//! Probes: messages by which a kernel tells a simulator what its source does. On a GPU they have
//! no effect. `docs/probes.md` describes them.

use crate::lines::Location;
use serde::{Deserialize, Serialize};

/// What fills a new buffer while accesses are probed. As a float or a half it is nearly 0.
pub const UNSET_PATTERN: u32 = 0x0bad_0bad;

/// A shadow holds its origin's number from this bit on.
pub const ORIGIN_SHIFT: u32 = 16;
/// Lower numbers, from 1, are those of [`Description::origins`](crate::Description::origins).
pub const FIRST_FREE_ORIGIN: u16 = 1 << 15;

const SITE_SHIFT: u32 = 2;
const OBJECT_SHIFT: u32 = 22;
pub const MAX_SITES: usize = 1 << (OBJECT_SHIFT - SITE_SHIFT);

/// The site that a probe's offset names, and its object if that is known.
#[inline(always)]
pub fn decode(offset: u32) -> (usize, Option<usize>) {
    let site = (offset >> SITE_SHIFT) as usize % MAX_SITES;
    (site, ((offset >> OBJECT_SHIFT) as usize).checked_sub(1))
}

/// What [`Action::Digest`] gives for a store of these bytes.
pub fn digest_of_store(bytes: &[u8]) -> u32 {
    const ROTATION: u32 = 5;
    let word = |part: &[u8]| part.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte));
    bytes.chunks(4).fold(0, |sum: u32, part| sum.rotate_left(ROTATION) ^ word(part))
}

/// A probe in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub action: Action,
    pub location: Location,
    pub scope: usize,
}

/// What a probe tells, with its two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// The local id along this axis.
    LocalId(u8),
    /// The global offset and the enqueued local size along this axis.
    Range(u8),
    /// The low and the high half of its object's address.
    Address,
    /// The bytes that an argument has before and after that address.
    Extent,
    /// Whether an argument is read-only.
    Rights,
    /// The bytes of the accesses that follow, if they have no size of their own.
    Length,
    /// Of the value that the next access stores.
    Digest,
    /// The address of an access that is about to happen. The reply is the shadow of what is read,
    /// with a low bit for each unset lane.
    Access(Access),
    /// The address of private memory that becomes unset.
    Forget,
    /// The shadow of the value that was just stored, and a bit for each of its unset lanes.
    StoredUnset,
    /// The shadow of an unset value.
    Use(Purpose),
    /// The `CLK_` flags of the barrier that follows.
    Barrier,
    SubGroupBarrier,
    /// A line starts.
    Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub kind: AccessKind,
    pub bytes: Option<u32>,
    /// Of a vector, at most 16.
    pub lanes: u8,
    pub alignment: u32,
    pub order: Order,
    pub data: Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AccessKind {
    Read,
    Write,
    /// An atomic that does both.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    Plain,
    Volatile,
    Atomic,
    /// An atomic whose result the kernel uses.
    Acquiring,
}

/// What is known of the bytes that an access moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Data {
    /// A [`Action::Digest`] precedes it.
    Digest,
    /// It is one side of a copy. The read comes first.
    Copy,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Branch,
    Address,
    Atomic,
    Texel,
}

/// A buffer, an array or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    /// Empty if the source gives it none.
    pub name: String,
    /// Absent for a pointer argument.
    pub bytes: Option<u64>,
    /// 0 unless it is known to be an array.
    pub element_bytes: u64,
    /// The lengths of an array's dimensions after the first.
    pub rows: Vec<u64>,
    pub is_constant: bool,
    /// Some store may go to it.
    pub is_written: bool,
}

/// A part of a variable that lives in registers, before it is set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub object: Object,
    pub offset: u64,
    pub declared: Location,
}
