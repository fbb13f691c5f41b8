//! The micro-operations that compute.

use std::marker::PhantomData;

use super::input::{Lane, SIGN, chosen, lanes};
use super::micro::{Micro, Routine, Test};
use crate::gpu::eu::float::{KEEP_FLOAT_DENORMALS, ROUNDING_BITS};
use crate::gpu::thread::{Thread, lane_bits};

const EXPONENT: u32 = 0x7f80_0000;

/// What an operation does besides its formula.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// It takes floats, whose denormals cr0 may flush.
    Ordering,
    /// It makes floats, so it is right only when rounding to nearest.
    FromIntegers,
    ToIntegers,
    Arithmetic,
}

pub trait Operation {
    type Lane: Lane;
    const SOURCES: usize;
    const MANNER: Manner = Manner::Plain;
    const WRITES_FLAGS: bool = false;

    fn apply(sources: [Self::Lane; 3], lane: usize, predicate: u32, test: &Test) -> Self::Lane;
}

/// Bit `n` of `UNIFORM` says that source `n` is the same in all lanes.
pub struct Compute<O, const N: usize, const UNIFORM: u8>(PhantomData<O>);

impl<O: Operation, const N: usize, const UNIFORM: u8> Routine for Compute<O, N, UNIFORM> {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        let rounds = !matches!(O::MANNER, Manner::Plain | Manner::Ordering);
        let takes_floats = !matches!(O::MANNER, Manner::Plain | Manner::FromIntegers);
        if rounds && thread.control & ROUNDING_BITS != 0 {
            return false;
        }
        if takes_floats && thread.control & KEEP_FLOAT_DENORMALS == 0 {
            Self::compute(micro, thread, flushed);
        } else {
            Self::compute(micro, thread, |value| value);
        }
        true
    }
}

impl<O: Operation, const N: usize, const UNIFORM: u8> Compute<O, N, UNIFORM> {
    #[inline(always)]
    fn compute(micro: &Micro, thread: &mut Thread, flush: impl Fn(O::Lane) -> O::Lane) {
        let (mask, predicate) = micro.gate.evaluate_by_lane(thread);
        let registers = &mut thread.registers;
        macro_rules! source {
            ($index:literal) => {
                match $index < O::SOURCES {
                    true => micro.inputs[$index].read(registers, UNIFORM >> $index & 1 != 0),
                    false => [O::Lane::default(); N],
                }
            };
        }
        let [a, b, c]: [[O::Lane; N]; 3] = [source!(0), source!(1), source!(2)];
        let results: [O::Lane; N] = lanes(
            #[inline(always)]
            |lane| {
                let sources = [flush(a[lane]), flush(b[lane]), flush(c[lane])];
                let result = O::apply(sources, lane, predicate, &micro.test);
                if O::MANNER == Manner::Arithmetic { flush(result) } else { result }
            },
        );
        if mask == (1 << N) - 1 {
            Lane::store::<N>(registers, micro.output, results);
        } else {
            let old: [O::Lane; N] = Lane::load(registers, micro.output);
            let merged = lanes(|lane| chosen(mask, lane, results[lane], old[lane]));
            Lane::store::<N>(registers, micro.output, merged);
        }
        if O::WRITES_FLAGS {
            let bits = lane_bits::<N>(lanes(|lane| results[lane].widened() as u32));
            thread.flags.write(micro.gate.flag_shift, bits, mask);
        }
    }
}

#[inline(always)]
fn flushed<T: Lane>(float: T) -> T {
    let bits = float.widened() as u32;
    T::narrowed((bits & if bits & EXPONENT == 0 { SIGN } else { u32::MAX }).into())
}

#[inline(always)]
fn float(bits: u32) -> f32 {
    f32::from_bits(bits)
}

impl Test {
    #[inline(always)]
    fn answer(&self, is_less: bool, is_equal: bool, is_greater: bool) -> u32 {
        let [less, equal, greater, unordered] = self.answers;
        let ones = |holds: bool| u32::from(holds).wrapping_neg();
        let [is_less, is_equal, is_greater] = [ones(is_less), ones(is_equal), ones(is_greater)];
        less & is_less
            | equal & is_equal
            | greater & is_greater
            | unordered & !(is_less | is_equal | is_greater)
    }

    #[inline(always)]
    fn of_integers(&self, a: u32, b: u32) -> u32 {
        let [a, b] = [(a ^ self.bias) as i32, (b ^ self.bias) as i32];
        self.answer(a < b, a == b, a > b)
    }

    #[inline(always)]
    fn of_floats(&self, a: u32, b: u32) -> u32 {
        self.answer(float(a) < float(b), float(a) == float(b), float(a) > float(b))
    }
}

macro_rules! operations {
    ($($name:ident: $lane:ty, $manner:ident, |$($source:ident),+| $formula:expr;)*) => {$(
        pub struct $name;

        impl Operation for $name {
            type Lane = $lane;
            const SOURCES: usize = [$(stringify!($source)),+].len();
            const MANNER: Manner = Manner::$manner;

            #[inline(always)]
            fn apply([$($source,)+ ..]: [$lane; 3], _: usize, _: u32, _: &Test) -> $lane {
                $formula
            }
        }
    )*};
}

operations! {
    Move: u32, Plain, |a| a;
    Not: u32, Plain, |a| !a;
    And: u32, Plain, |a, b| a & b;
    Or: u32, Plain, |a, b| a | b;
    Xor: u32, Plain, |a, b| a ^ b;
    ShiftLeft: u32, Plain, |a, b| a.wrapping_shl(b);
    ShiftRight: u32, Plain, |a, b| a.wrapping_shr(b);
    ShiftRightSigned: u32, Plain, |a, b| (a as i32).wrapping_shr(b) as u32;
    Add: u32, Plain, |a, b| a.wrapping_add(b);
    Multiply: u32, Plain, |a, b| a.wrapping_mul(b);
    FloatAdd: u32, Arithmetic, |a, b| (float(a) + float(b)).to_bits();
    FloatMultiply: u32, Arithmetic, |a, b| (float(a) * float(b)).to_bits();
    FloatMultiplyAdd: u32, Arithmetic, |a, b, c| float(b).mul_add(float(c), float(a)).to_bits();
    SignedToFloat: u32, FromIntegers, |a| (a as i32 as f32).to_bits();
    UnsignedToFloat: u32, FromIntegers, |a| (a as f32).to_bits();
    FloatToSigned: u32, ToIntegers, |a| float(a) as i32 as u32;
    LongMove: u64, Plain, |a| a;
    LongAnd: u64, Plain, |a, b| a & b;
    LongOr: u64, Plain, |a, b| a | b;
    LongXor: u64, Plain, |a, b| a ^ b;
    LongShiftLeft: u64, Plain, |a, b| a << (b & 63);
    LongShiftRight: u64, Plain, |a, b| a >> (b & 63);
    LongAdd: u64, Plain, |a, b| a.wrapping_add(b);
    LongMultiply: u64, Plain, |a, b| a.wrapping_mul(b);
}

macro_rules! choices {
    ($($name:ident: $manner:ident, $flags:literal, |$a:ident, $b:ident, $lane:pat_param, $predicate:pat_param, $test:pat_param| $formula:expr;)*) => {$(
        pub struct $name;

        impl Operation for $name {
            type Lane = u32;
            const SOURCES: usize = 2;
            const MANNER: Manner = Manner::$manner;
            const WRITES_FLAGS: bool = $flags;

            #[inline(always)]
            fn apply([$a, $b, _]: [u32; 3], $lane: usize, $predicate: u32, $test: &Test) -> u32 {
                $formula
            }
        }
    )*};
}

// Each says whether it writes flags. An extreme is a `sel` with a condition.
choices! {
    Select: Plain, false, |a, b, lane, predicate, _| chosen(predicate, lane, a, b);
    Compare: Plain, true, |a, b, _, _, test| test.of_integers(a, b);
    FloatCompare: Ordering, true, |a, b, _, _, test| test.of_floats(a, b);
    Extreme: Plain, false, |a, b, _, _, test| if test.of_integers(a, b) != 0 { a } else { b };
    FloatExtreme: Ordering, false,
        |a, b, _, _, test| if (test.of_floats(a, b) != 0) | float(b).is_nan() { a } else { b };
}
