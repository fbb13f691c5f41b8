//! Lanes in the register file, and how a source's bits become their values.

use gen_isa::{Instruction, Operand, Place, Type};

use crate::gpu::thread::{Registers, spread, temporary};

pub const SIGN: u32 = 1 << 31;

/// A dword or a qword.
pub trait Lane: Copy + Default {
    const BYTES: usize;

    fn narrowed(bits: u64) -> Self;
    fn widened(self) -> u64;
    fn adjusted(self, adjustment: &Adjustment) -> Self;
    fn load<const N: usize>(registers: &Registers, offset: u16) -> [Self; N];
    fn store<const N: usize>(registers: &mut Registers, offset: u16, lanes: [Self; N]);
}

macro_rules! lane {
    ($($ty:ty),*) => {$(
        impl Lane for $ty {
            const BYTES: usize = size_of::<Self>();

            #[inline(always)]
            fn narrowed(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn widened(self) -> u64 {
                self.into()
            }

            #[inline(always)]
            fn adjusted(self, &Adjustment { keep, flip, add }: &Adjustment) -> Self {
                (self & keep as Self ^ flip as Self).wrapping_add(add as Self)
            }

            #[inline(always)]
            fn load<const N: usize>(registers: &Registers, offset: u16) -> [Self; N] {
                let start = usize::from(offset).min(temporary(3));
                let elements = registers.0[start..][..N * Self::BYTES].as_chunks().0;
                lanes(|lane| Self::from_le_bytes(elements[lane]))
            }

            #[inline(always)]
            fn store<const N: usize>(registers: &mut Registers, offset: u16, lanes: [Self; N]) {
                let start = usize::from(offset).min(temporary(3));
                let elements = registers.0[start..][..N * Self::BYTES].as_chunks_mut().0;
                for lane in 0..N {
                    elements[lane] = lanes[lane].to_le_bytes();
                }
            }
        }
    )*};
}

lane!(u8, u16, u32, u64);

/// As `std::array::from_fn`, but always inlined, and so compiled for the caller's vector unit.
#[inline(always)]
pub fn lanes<T: Copy + Default, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut values = [T::default(); N];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// `set` if `mask` has the bit for `lane`, and else `clear`.
#[inline(always)]
pub fn chosen<T: Lane>(mask: u32, lane: usize, set: T, clear: T) -> T {
    let ones = i64::from(spread(mask, lane) as i32) as u64;
    T::narrowed(set.widened() & ones | clear.widened() & !ones)
}

/// An element's extension and its modifiers, or an immediate, as `(x & keep ^ flip) + add`.
#[derive(Clone, Copy, Default)]
pub struct Adjustment {
    keep: u64,
    flip: u64,
    add: u64,
}

impl Adjustment {
    pub const NONE: Self = Self { keep: u64::MAX, flip: 0, add: 0 };

    /// Gives nothing for the magnitude of an integer.
    pub fn of(operand: Operand, instruction: &Instruction) -> Option<Self> {
        let Operand { ty, negate, abs, .. } = operand;
        let keep = u64::MAX >> (64 - 8 * ty.bytes());
        let sign = keep ^ keep >> 1;
        let of_register = if ty == Type::F {
            Self { keep: if abs { sign - 1 } else { keep }, flip: u64::from(negate) * sign, add: 0 }
        } else if abs {
            return None;
        } else {
            let extension = if ty.is_signed_integer() { sign } else { 0 };
            let carry = u64::from(!instruction.negation_inverts());
            match negate {
                false => Self { keep, flip: extension, add: extension.wrapping_neg() },
                true => Self { keep, flip: !extension, add: extension.wrapping_add(carry) },
            }
        };
        Some(match operand.place {
            Place::Immediate(bits) => Self { keep: 0, flip: bits.adjusted(&of_register), add: 0 },
            _ => of_register,
        })
    }
}

/// Where a source starts in the register file.
#[derive(Clone, Copy, Default)]
pub struct Input {
    pub offset: u16,
    /// Not applied to packed lanes.
    pub adjustment: Adjustment,
}

impl Input {
    pub fn packed(offset: usize) -> Self {
        Self { offset: offset as u16, adjustment: Adjustment::NONE }
    }

    /// One value for all lanes, or else packed lanes.
    #[inline(always)]
    pub fn read<T: Lane, const N: usize>(&self, registers: &Registers, is_uniform: bool) -> [T; N] {
        if is_uniform {
            [T::load::<1>(registers, self.offset)[0].adjusted(&self.adjustment); N]
        } else {
            T::load(registers, self.offset)
        }
    }
}
