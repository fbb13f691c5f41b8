//! Moves an operand's lanes between a thread and a row.

use gen_isa::{Operand, Place};

use super::pass::{CHUNK, MOST_LANES, Row};
use crate::base::lanes_of;
use crate::gpu::eu::operands::accumulator_index;
use crate::gpu::thread::Thread;

/// Where an operand's lanes are.
#[derive(Clone, Copy)]
pub enum Column {
    Null,
    Immediate(u64),
    /// With the bytes between lanes.
    Even {
        start: u16,
        step: u8,
    },
    Uneven {
        start: u16,
        offsets: [u8; MOST_LANES],
    },
    /// Each lane has the element after its neighbour's.
    Accumulator {
        first: u8,
    },
}

impl Column {
    pub fn new(operand: Operand, lanes: u8) -> Option<Self> {
        Some(match (operand.place, operand.region.stride(lanes)) {
            (Place::Null, _) => Self::Null,
            (Place::Immediate(bits), _) if !operand.ty.is_vector() => Self::Immediate(bits),
            (Place::Grf(start), Some(stride)) => Self::Even {
                start,
                step: u8::try_from(usize::from(stride) * operand.ty.bytes()).ok()?,
            },
            (Place::Grf(start), None) => {
                let offset = |lane: usize| operand.lane_offset(lane % usize::from(lanes)) as u8;
                Self::Uneven { start, offsets: std::array::from_fn(offset) }
            }
            (Place::Arf(register, offset), _) if operand.is_accumulator() => {
                Self::accumulator(lanes, |lane| accumulator_index(operand, register, offset, lane))?
            }
            _ => return None,
        })
    }

    pub fn accumulator(lanes: u8, index: impl Fn(usize) -> usize) -> Option<Self> {
        let first = index(0);
        let consecutive = (0..lanes.into()).all(|lane| index(lane) == first + lane);
        consecutive.then_some(Self::Accumulator { first: first as u8 })
    }

    /// Returns `false` if an enabled lane's element was never written. Above an element's own
    /// bytes, its lane holds any bits.
    #[inline(always)]
    pub fn gather(&self, thread: &Thread, row: &mut Row, chunks: usize, mask: u32) -> bool {
        let registers = &thread.registers;
        let row = &mut row[..chunks];
        macro_rules! packed {
            ($start:expr, $element:ty) => {{
                const BYTES: usize = size_of::<$element>();
                for (index, chunk) in row.iter_mut().enumerate() {
                    let bytes: [u8; CHUNK * BYTES] =
                        registers.bytes(usize::from($start) + index * CHUNK * BYTES);
                    for lane in 0..CHUNK {
                        chunk[lane] = <$element>::from_le_bytes(bytes.as_chunks().0[lane]).into();
                    }
                }
            }};
        }
        match *self {
            Self::Null => {}
            Self::Immediate(bits) => row.fill([bits; CHUNK]),
            Self::Even { start, step: 0 } => row.fill([registers.element(start.into(), 8); CHUNK]),
            Self::Even { start, step: 2 } => packed!(start, u16),
            Self::Even { start, step: 4 } => packed!(start, u32),
            Self::Even { start, step: 8 } => packed!(start, u64),
            Self::Even { start, step } => {
                for lane in lanes_of(mask) {
                    row.as_flattened_mut()[lane] =
                        registers.element(usize::from(start) + lane * usize::from(step), 8);
                }
            }
            Self::Uneven { start, ref offsets } => {
                for (value, &offset) in row.as_flattened_mut().iter_mut().zip(offsets) {
                    *value = registers.element(usize::from(start) + usize::from(offset), 8);
                }
            }
            Self::Accumulator { first } => {
                let elements = &thread.accumulator[first.into()..];
                for (value, &element) in row.as_flattened_mut().iter_mut().zip(elements) {
                    *value = element as u64;
                }
                return mask & !(thread.accumulator_defined >> first) == 0;
            }
        }
        true
    }

    /// Writes the enabled lanes. The accumulator keeps all 64 bits, and registers the low `bytes`.
    #[inline(always)]
    pub fn scatter(&self, thread: &mut Thread, row: &Row, bytes: usize, mask: u32) {
        let whole_chunks = (mask == 0xff || mask == 0xffff).then_some(1 + (mask >> 15) as usize);
        macro_rules! packed {
            ($start:expr, $chunks:expr, $element:ty) => {{
                let elements = thread.registers.0[usize::from($start)..].as_chunks_mut().0;
                let into: &mut [[_; CHUNK]] = &mut elements.as_chunks_mut().0[..$chunks];
                for (into, chunk) in into.iter_mut().zip(row) {
                    for lane in 0..CHUNK {
                        into[lane] = (chunk[lane] as $element).to_le_bytes();
                    }
                }
            }};
        }
        match (self, bytes, whole_chunks) {
            (&Self::Even { start, step: 2 }, 2, Some(chunks)) => packed!(start, chunks, u16),
            (&Self::Even { start, step: 4 }, 4, Some(chunks)) => packed!(start, chunks, u32),
            (&Self::Even { start, step: 8 }, 8, Some(chunks)) => packed!(start, chunks, u64),
            (&Self::Even { start, step }, ..) => {
                for lane in lanes_of(mask) {
                    let offset = usize::from(start) + lane * usize::from(step);
                    thread.registers.set_element(offset, bytes, row.as_flattened()[lane]);
                }
            }
            (&Self::Accumulator { first }, ..) => {
                for lane in lanes_of(mask) {
                    thread.accumulator[usize::from(first) + lane] = row.as_flattened()[lane] as i64;
                }
                thread.accumulator_defined |= mask << first;
            }
            _ => {}
        }
    }
}
