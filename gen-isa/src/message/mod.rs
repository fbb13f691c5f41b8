//! Messages to the shared functions, and the sizes of what they carry.

mod codes;
mod descriptor;
mod dialect;

pub(crate) use codes::FUNCTION_NAMES;
pub use descriptor::{Descriptor, UnfitMessage, UnknownMessage};
pub(crate) use dialect::{from_native, to_native};

use crate::named_enum;

/// The binding-table index of shared local memory.
pub const LOCAL_MEMORY_INDEX: u8 = 254;
/// The index for 32-bit offsets from the general state base, coherent with the CPU.
pub const STATELESS_INDEX: u8 = 255;
/// The encoder makes this the other where there is only one.
pub const STATELESS_NON_COHERENT_INDEX: u8 = 253;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
}

/// What a message's addresses refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// 32-bit offsets into a binding-table entry, local memory or the general state.
    Surface(u8),
    /// The same, read through the constant cache: only blocks and scattered dwords.
    Constant(u8),
    /// 64-bit addresses.
    A64 { coherent: bool },
}

impl Space {
    pub const LOCAL: Self = Self::Surface(LOCAL_MEMORY_INDEX);
    /// 64-bit addresses, as Intel's compiler uses them.
    pub const GLOBAL: Self = Self::A64 { coherent: true };

    #[inline]
    pub const fn address_bytes(self) -> u8 {
        if matches!(self, Self::A64 { .. }) { 8 } else { 4 }
    }
}

named_enum! {
    /// An atomic update. Each returns the old value, except `PreDecrement`.
    pub enum AtomicOp {
        And = 1 "and",
        Or = 2 "or",
        Xor = 3 "xor",
        Exchange = 4 "exchange",
        Increment = 5 "increment",
        Decrement = 6 "decrement",
        Add = 7 "add",
        Subtract = 8 "subtract",
        ReverseSubtract = 9 "reverse subtract",
        SignedMax = 10 "signed max",
        SignedMin = 11 "signed min",
        UnsignedMax = 12 "unsigned max",
        UnsignedMin = 13 "unsigned min",
        /// The data holds all lanes' expected values, then all their new ones.
        CompareExchange = 14 "compare-exchange",
        PreDecrement = 15 "pre-decrement",
        FloatMax = 17 "float max",
        FloatMin = 18 "float min",
        FloatCompareExchange = 19 "float compare-exchange",
    }
}

impl AtomicOp {
    pub const fn operand_count(self) -> u8 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement => 0,
            Self::CompareExchange | Self::FloatCompareExchange => 2,
            _ => 1,
        }
    }

    pub const fn is_float(self) -> bool {
        self as u8 > 16
    }
}

named_enum! {
    /// What the sampler does, with the parameters in payload order. Trailing ones may be left out.
    pub enum SampleKind {
        /// u, v, r.
        Sample = 0 "sample",
        /// lod, u, v, r.
        SampleLod = 2 "sample_l",
        /// Integers: u, v, lod, r. Without `has_level_zero_messages`: u, lod, v, r.
        Load = 7 "ld",
        /// lod. Returns width, height, depth and the number of levels.
        ResourceInfo = 10 "resinfo",
        /// u, v, r.
        SampleLevelZero = 24 "sample_lz",
        /// Integers: u, v, r.
        LoadLevelZero = 26 "ld_lz",
    }
}

/// A request to a shared function. `lanes` is 8 or 16; a narrower send enables the first few.
///
/// Data is laid out by component: all lanes' first component, then all lanes' second, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    /// Up to four consecutive dwords per lane, chosen by the bits of `channels`.
    Untyped {
        direction: Direction,
        space: Space,
        lanes: u8,
        channels: u8,
    },
    /// 1, 2 or 4 bytes per lane at any alignment, in the low part of a dword. In A64, also 8.
    ByteScattered {
        direction: Direction,
        space: Space,
        lanes: u8,
        bytes: u8,
    },
    /// `count` elements of 4 or (in A64) 8 bytes per lane. Offsets into surfaces count dwords.
    Scattered {
        direction: Direction,
        space: Space,
        lanes: u8,
        bytes: u8,
        count: u8,
    },
    /// On 4 or (in A64) 8 bytes. A64 atomics have 8 lanes.
    Atomic {
        op: AtomicOp,
        space: Space,
        lanes: u8,
        bytes: u8,
        returns: bool,
    },
    /// 16, 32, 64 or 128 consecutive bytes (in A64, also 256). The header holds a 64-bit address
    /// in its first qword, or an offset in dword 2, which counts 16 bytes if `aligned`, else bytes.
    /// Only reads can be unaligned, and still need dword alignment.
    Block {
        direction: Direction,
        space: Space,
        bytes: u16,
        aligned: bool,
    },
    /// 1, 2, 4 or 8 registers of the thread's scratch space, `offset` registers in (below 4096).
    /// The header is r0. Each dword is written only if its lane is enabled.
    Scratch {
        direction: Direction,
        offset: u16,
        registers: u8,
    },
    /// Pixels for eight lanes, whose coordinates are u, v, r and lod.
    Typed {
        direction: Direction,
        surface: u8,
        channels: u8,
        high_lanes: bool,
    },
    TypedAtomic {
        op: AtomicOp,
        surface: u8,
        high_lanes: bool,
        returns: bool,
    },
    /// A rectangle of an image's bytes, which the header describes.
    MediaBlock {
        direction: Direction,
        surface: u8,
    },
    Sample {
        kind: SampleKind,
        surface: u8,
        sampler: u8,
        /// 8 or 16, or 4 for SIMD mode 0.
        lanes: u8,
        returns_halves: bool,
    },
    /// Orders the thread's earlier accesses. With `commit`, one register comes back when they are
    /// visible. `flushes` holds descriptor bits 12 to 8, which name caches to flush.
    Fence {
        commit: bool,
        flushes: u8,
    },
    /// A fence with commit for local memory alone, where that has its own.
    LocalFence,
    /// A fence with commit for typed writes, where they go through the render cache.
    RenderFence,
    /// Empties the sampler's cache, and answers with one register. The header is r0.
    SamplerFlush,
    /// Signals the group's barrier, whose id is in dword 2 of the payload.
    Barrier,
    EndOfThread,
}

/// Register counts that follow from a message alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub needs_header: bool,
    /// `None` where the sender chooses, here and below.
    pub addresses: Option<u8>,
    pub data: Option<u8>,
    pub response: Option<u8>,
}

impl Message {
    pub(crate) fn shape(self) -> Shape {
        let registers = |lanes: u8, bytes: u8| lanes / 8 * bytes / 4;
        let per_lane = |space: Space, lanes| Some(registers(lanes, space.address_bytes()));
        let transfer = |direction, needs_header, addresses, data| match direction {
            Direction::Read => Shape { needs_header, addresses, data: Some(0), response: data },
            Direction::Write => Shape { needs_header, addresses, data, response: Some(0) },
        };
        let update = |op: AtomicOp, addresses, size: u8, returns: bool| Shape {
            needs_header: false,
            addresses,
            data: Some(size * op.operand_count()),
            response: Some(size * u8::from(returns)),
        };
        match self {
            Self::Untyped { direction, space, lanes, channels } => {
                let data = registers(lanes, 4 * channels.count_ones() as u8);
                transfer(direction, false, per_lane(space, lanes), Some(data))
            }
            Self::ByteScattered { direction, space, lanes, bytes } => {
                let data = registers(lanes, bytes.max(4));
                transfer(direction, false, per_lane(space, lanes), Some(data))
            }
            Self::Scattered { direction, space, lanes, bytes, count } => {
                let data = registers(lanes, bytes * count);
                transfer(direction, false, per_lane(space, lanes), Some(data))
            }
            Self::Atomic { op, space, lanes, bytes, returns } => {
                update(op, per_lane(space, lanes), registers(lanes, bytes), returns)
            }
            Self::Block { direction, bytes, .. } => {
                transfer(direction, true, Some(0), Some(bytes.div_ceil(32) as u8))
            }
            Self::Scratch { direction, registers, .. } => {
                transfer(direction, true, Some(0), Some(registers))
            }
            Self::Typed { direction, channels, .. } => {
                transfer(direction, false, None, Some(channels.count_ones() as u8))
            }
            Self::TypedAtomic { op, returns, .. } => update(op, None, 1, returns),
            Self::MediaBlock { direction, .. } => transfer(direction, true, Some(0), None),
            Self::Sample { .. } => transfer(Direction::Read, false, None, None),
            Self::Fence { commit, .. } => {
                transfer(Direction::Read, true, Some(0), Some(commit.into()))
            }
            Self::LocalFence | Self::RenderFence | Self::SamplerFlush => {
                transfer(Direction::Read, true, Some(0), Some(1))
            }
            Self::Barrier | Self::EndOfThread => {
                transfer(Direction::Write, false, Some(1), Some(0))
            }
        }
    }
}
