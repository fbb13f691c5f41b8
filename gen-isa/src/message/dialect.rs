//! The descriptors that Gen7 and Gen7.5 spell otherwise than the model (Mesa's `brw_eu.h`).

use gen_device::Encoding;

use super::codes::{DATA_CACHE_0, DATA_CACHE_1, RENDER_CACHE, SCRATCH, port1};
use super::{STATELESS_INDEX, STATELESS_NON_COHERENT_INDEX};

/// A descriptor and its extended descriptor.
type Pair = (u32, u32);

const KIND: u32 = 0x1f << 14;
const SCRATCH_SIZE: u32 = 3 << 12;
/// Which eight lanes a typed message serves.
const SLOT_GROUP: u32 = 3 << 12;
const LOW_SLOTS: u32 = 1 << 12;

/// Ivy Bridge has no second data cache port. These are that port's message types, with the shared
/// function and the type that they have instead.
const IVY_BRIDGE: [(u32, (u32, u32)); 8] = [
    (port1::UNTYPED[0], (DATA_CACHE_0, 5)),
    (port1::UNTYPED[1], (DATA_CACHE_0, 13)),
    (port1::ATOMIC[0], (DATA_CACHE_0, 6)),
    (port1::TYPED[0], (RENDER_CACHE, 5)),
    (port1::TYPED[1], (RENDER_CACHE, 13)),
    (port1::TYPED_ATOMIC, (RENDER_CACHE, 6)),
    (port1::MEDIA_BLOCK[0], (RENDER_CACHE, 4)),
    (port1::MEDIA_BLOCK[1], (RENDER_CACHE, 10)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// Haswell's, and without the second data cache port.
    IvyBridge,
    /// Scratch messages count registers, and there is one stateless surface.
    Haswell,
    Model,
}

impl Dialect {
    fn of(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Gen7 => Self::IvyBridge,
            Encoding::Gen75 => Self::Haswell,
            Encoding::Gen8 | Encoding::Gen9 | Encoding::Gen11 | Encoding::Gen12 => Self::Model,
        }
    }
}

fn kind(descriptor: u32) -> u32 {
    (descriptor & KIND) >> 14
}

fn is_non_coherent((descriptor, function): Pair) -> bool {
    matches!(function, DATA_CACHE_0 | DATA_CACHE_1)
        && descriptor as u8 == STATELESS_NON_COHERENT_INDEX
}

/// The descriptors for this generation, if it has the message.
pub fn to_native(encoding: Encoding, (mut descriptor, function): Pair) -> Option<Pair> {
    let dialect = Dialect::of(encoding);
    if dialect == Dialect::Model {
        return Some((descriptor, function));
    } else if function == DATA_CACHE_0 && descriptor & SCRATCH != 0 {
        // The size counts registers from 1, where later generations give its logarithm.
        let size = [Some(0), Some(1), Some(3), None][(descriptor >> 12 & 3) as usize]?;
        return Some((descriptor & !SCRATCH_SIZE | size << 12, function));
    } else if is_non_coherent((descriptor, function)) {
        descriptor |= u32::from(STATELESS_INDEX);
    }
    if dialect == Dialect::Haswell || function != DATA_CACHE_1 {
        return Some((descriptor, function));
    }
    let &(later, (function, own)) =
        IVY_BRIDGE.iter().find(|(later, _)| *later == kind(descriptor))?;
    if port1::TYPED.contains(&later) {
        descriptor &= !LOW_SLOTS;
    }
    Some((descriptor & !KIND | own << 14, function))
}

/// The model's descriptors for those of this generation, if it has the message.
pub fn from_native(encoding: Encoding, (mut descriptor, function): Pair) -> Option<Pair> {
    let dialect = Dialect::of(encoding);
    if dialect == Dialect::Model {
        return Some((descriptor, function));
    } else if function == DATA_CACHE_0 && descriptor & SCRATCH != 0 {
        let size = [Some(0), Some(1), None, Some(2)][(descriptor >> 12 & 3) as usize]?;
        return Some((descriptor & !SCRATCH_SIZE | size << 12, function));
    } else if is_non_coherent((descriptor, function))
        || dialect == Dialect::IvyBridge && function == DATA_CACHE_1
    {
        return None;
    }
    let moved = IVY_BRIDGE.iter().find(|(_, own)| *own == (function, kind(descriptor)));
    let Some(&(later, _)) = moved.filter(|_| dialect == Dialect::IvyBridge) else {
        return Some((descriptor, function));
    };
    if port1::TYPED.contains(&later) && descriptor & SLOT_GROUP == 0 {
        descriptor |= LOW_SLOTS;
    }
    Some((descriptor & !KIND | later << 14, DATA_CACHE_1))
}
