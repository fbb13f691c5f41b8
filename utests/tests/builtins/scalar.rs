//! OpenCL C's scalar types, whose values are held as their bits.

use half::f16;
use opencl_sys::{CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM, clGetDeviceInfo};
use std::sync::LazyLock;
use utests::device;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub bits: u32,
}

const fn scalar(name: &'static str, bits: u32) -> Scalar {
    Scalar { name, bits }
}

pub const INTEGERS: [Scalar; 8] = [
    scalar("char", 8),
    scalar("uchar", 8),
    scalar("short", 16),
    scalar("ushort", 16),
    scalar("int", 32),
    scalar("uint", 32),
    scalar("long", 64),
    scalar("ulong", 64),
];
pub const HALF: Scalar = scalar("half", 16);
pub const FLOAT: Scalar = scalar("float", 32);
pub const DOUBLE: Scalar = scalar("double", 64);
pub const FLOATS: [Scalar; 3] = [HALF, FLOAT, DOUBLE];

static KEEPS_SUBNORMAL_FLOATS: LazyLock<bool> = LazyLock::new(|| {
    let mut config = 0u64;
    let value = (&raw mut config).cast();
    // SAFETY: `config` has the eight bytes that are stated.
    let status = unsafe {
        clGetDeviceInfo(device().id(), CL_DEVICE_SINGLE_FP_CONFIG, 8, value, std::ptr::null_mut())
    };
    assert_eq!(status, 0);
    config & CL_FP_DENORM != 0
});

pub fn signed(bits: u32) -> Scalar {
    INTEGERS.into_iter().find(|ty| ty.bits == bits && ty.is_signed()).unwrap()
}

pub fn unsigned(bits: u32) -> Scalar {
    INTEGERS.into_iter().find(|ty| ty.bits == bits && !ty.is_signed()).unwrap()
}

impl Scalar {
    pub fn is_float(self) -> bool {
        FLOATS.contains(&self)
    }

    pub fn is_signed(self) -> bool {
        !self.name.starts_with('u')
    }

    pub fn vector(self, lanes: usize) -> String {
        if lanes == 1 { self.name.into() } else { format!("{}{lanes}", self.name) }
    }

    /// The values as a kernel finds them in a buffer.
    pub fn bytes(self, values: impl Iterator<Item = u64>) -> Vec<u8> {
        values.flat_map(|bits| bits.to_le_bytes().into_iter().take(self.size())).collect()
    }

    pub fn size(self) -> usize {
        self.bits as usize / 8
    }

    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits)
    }

    pub fn saturate(self, number: i128) -> u64 {
        let lowest = if self.is_signed() { -1 << (self.bits - 1) } else { 0 };
        self.wrap(number.clamp(lowest, lowest + (1 << self.bits) - 1))
    }

    pub fn whole(self, bits: u64) -> i128 {
        let is_negative = self.is_signed() && bits >> (self.bits - 1) != 0;
        i128::from(bits) - (i128::from(is_negative) << self.bits)
    }

    pub fn real(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// A float of this type that is close to `number`.
    pub fn near(self, number: f64) -> u64 {
        match self.bits {
            16 => f16::from_f64(number).to_bits().into(),
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    /// Whether the device may take this number for zero.
    pub fn may_flush(self, number: f64) -> bool {
        let is_subnormal = number != 0.0 && number.abs() < f32::MIN_POSITIVE.into();
        self == FLOAT && is_subnormal && !*KEEPS_SUBNORMAL_FLOATS
    }

    pub fn edge_cases(self) -> Vec<u64> {
        if !self.is_float() {
            let top = 1i128 << (self.bits - 1);
            return [0, 1, 2, 3, -1, -2, -3, top - 1, top, top + 1].map(|n| self.wrap(n)).into();
        }
        let plain = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, f64::INFINITY, f64::NAN].map(|x| self.near(x));
        let largest = self.near(f64::INFINITY) - 1;
        // These two lie just inside the normal numbers.
        let high = self.real(largest) / 5.0;
        let low = 5.0 / self.real(largest);
        let magnitudes = plain.into_iter().chain([1, self.near(low), self.near(high), largest]);
        magnitudes.flat_map(|bits| [bits, bits | 1 << (self.bits - 1)]).collect()
    }

    pub fn random(self, rng: &mut fastrand::Rng) -> u64 {
        let any = rng.u64(..) >> (64 - self.bits);
        let sign = if rng.bool() { 1 } else { -1 };
        match (self.is_float(), rng.u8(..5)) {
            (_, 0) => any,
            (false, 1) => self.wrap(sign * ((1 << rng.u32(..self.bits)) + rng.i128(-2..3))),
            (false, _) => self.wrap(sign * i128::from(any >> rng.u32(..self.bits))),
            (true, 1) => self.near(f64::from(rng.i32(-200..200)) / 2.0),
            (true, 2) => self.near(sign as f64 * rng.f64() * 2f64.powi(rng.i32(-30..66))),
            // Subnormal numbers, and the least normal ones.
            (true, 3) if rng.u8(..3) == 0 => {
                let exponent_bits = self.near(f64::INFINITY).count_ones();
                any >> rng.u32(exponent_bits - 2..self.bits)
                    | u64::from(sign < 0) << (self.bits - 1)
            }
            (true, _) => self.near(sign as f64 * rng.f64() * 2f64.powi(rng.i32(-1..8))),
        }
    }
}
