//! Rows of lanes, and the ways to pass over them.

use gen_isa::{Condition, Instruction};

use crate::base::lanes_of;

/// Stages work on this many lanes at a time, which the host's compiler vectorises.
pub const CHUNK: usize = 8;
pub const MOST_LANES: usize = 32;

pub type Row = [[u64; CHUNK]; MOST_LANES / CHUNK];

/// The values between an instruction's stages. The result replaces the first source.
#[derive(Default)]
#[repr(align(64))]
pub struct Rows {
    pub sources: [Row; 3],
    /// What goes to the accumulator, or the side of a rounded result on which the exact one lies.
    pub extra: Row,
}

/// One execution of an instruction.
pub struct Pass<'a> {
    pub instruction: &'a Instruction,
    pub rows: &'a mut Rows,
    pub chunks: usize,
    pub mask: u32,
    pub predicate: u32,
    pub control: u32,
    pub seed: u64,
    pub flags: u32,
}

impl Pass<'_> {
    /// Replaces each lane of a source.
    #[inline(always)]
    pub fn map(&mut self, source: usize, change: impl Fn(u64) -> u64) {
        for chunk in &mut self.rows.sources[source][..self.chunks] {
            for value in chunk {
                *value = change(*value);
            }
        }
    }

    /// Makes the result from the first two sources.
    #[inline(always)]
    pub fn zip(&mut self, combine: impl Fn(u64, u64) -> u64) {
        let [a, b, _] = &mut self.rows.sources;
        for chunk in 0..self.chunks {
            for lane in 0..CHUNK {
                a[chunk][lane] = combine(a[chunk][lane], b[chunk][lane]);
            }
        }
    }

    /// Makes the result and the extra row from the sources and the extra row.
    #[inline(always)]
    pub fn zip_all(&mut self, combine: impl Fn([u64; 4]) -> (u64, u64)) {
        let Rows { sources: [a, b, c], extra } = self.rows;
        for chunk in 0..self.chunks {
            let a = &mut a[chunk];
            let b = &b[chunk];
            let c = &c[chunk];
            let extra = &mut extra[chunk];
            for lane in 0..CHUNK {
                (a[lane], extra[lane]) = combine([a[lane], b[lane], c[lane], extra[lane]]);
            }
        }
    }

    /// As [`Self::zip_all`] for costly work, so on the enabled lanes only, and with their flags.
    #[inline(always)]
    pub fn zip_enabled(&mut self, combine: impl Fn([u64; 3]) -> (u64, u64, bool)) {
        let Rows { sources: [a, b, c], extra } = self.rows;
        let [a, b, c, extra] = [a, b, c, extra].map(|row| row.as_flattened_mut());
        for lane in lanes_of(self.mask) {
            let flag;
            (a[lane], extra[lane], flag) = combine([a[lane], b[lane], c[lane]]);
            self.flags |= u32::from(flag) << lane;
        }
    }

    /// The lanes in which the first two sources pass a test.
    #[inline(always)]
    pub fn lanes_where(&self, holds: impl Fn(u64, u64) -> bool) -> u32 {
        let [a, b, _] = &self.rows.sources;
        let mut lanes = 0;
        for chunk in 0..self.chunks {
            let mut bits = 0;
            for lane in 0..CHUNK {
                bits |= u32::from(holds(a[chunk][lane], b[chunk][lane])) << lane;
            }
            lanes |= bits << (CHUNK * chunk);
        }
        lanes
    }

    /// The lanes in which `view`'s pair meets the instruction's condition.
    #[inline(always)]
    pub fn lanes_meeting<T: PartialOrd>(&self, view: impl Fn(u64, u64) -> [T; 2] + Copy) -> u32 {
        macro_rules! test {
            ($holds:path) => {
                self.lanes_where(|a, b| {
                    let [a, b] = view(a, b);
                    $holds(&a, &b)
                })
            };
        }
        match self.instruction.condition {
            Some(Condition::Equal) => test!(T::eq),
            Some(Condition::NotEqual) => !test!(T::eq),
            Some(Condition::Less) => test!(T::lt),
            Some(Condition::LessOrEqual) => test!(T::le),
            Some(Condition::Greater) => test!(T::gt),
            Some(Condition::GreaterOrEqual) => test!(T::ge),
            _ => 0,
        }
    }

    /// Makes the result by `choose`, which is given all ones in `lanes` and else zero.
    #[inline(always)]
    pub fn by_lanes(&mut self, lanes: u32, choose: impl Fn(u64, u64, u64) -> u64) {
        let [a, b, _] = &mut self.rows.sources;
        for chunk in 0..self.chunks {
            let bits = u64::from(lanes >> (CHUNK * chunk));
            for lane in 0..CHUNK {
                let ones = u64::from(bits & 1 << lane != 0).wrapping_neg();
                a[chunk][lane] = choose(ones, a[chunk][lane], b[chunk][lane]);
            }
        }
    }

    /// Keeps the first source in `lanes`, and takes the second elsewhere.
    #[inline(always)]
    pub fn select(&mut self, lanes: u32) {
        self.by_lanes(lanes, |ones, a, b| a & ones | b & !ones);
    }

    #[inline(always)]
    pub fn answer(&mut self, holds: u32) {
        self.flags = holds;
        self.by_lanes(holds, |ones, _, _| ones);
    }

    /// Sets the flags from an integer result.
    #[inline(always)]
    pub fn test_against_zero(&mut self) {
        if self.instruction.condition.is_some() {
            let ty = self.instruction.dst.ty;
            let unused = 64 - 8 * ty.bytes();
            let bias = u64::from(!ty.is_signed_integer()) << 63;
            self.flags = self.lanes_meeting(|a, _| [(a << unused ^ bias) as i64, bias as i64]);
        }
    }
}
