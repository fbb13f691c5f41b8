//! What every random kernel is given: its parameters, its inputs' sizes and its range.

use super::types::{INT, Int, UINT};
use anyhow::Result;
use fastrand::Rng;
use std::fmt;

pub const INPUT_ELEMENTS: u32 = 64;
pub const OUTPUTS_PER_ITEM: usize = 16;

/// The operation of each shared counter.
pub const ATOMICS: [(&str, Int); 8] = [
    ("add", UINT),
    ("xor", UINT),
    ("or", UINT),
    ("and", UINT),
    ("min", UINT),
    ("max", UINT),
    ("min", INT),
    ("max", INT),
];

/// `host_entry.cl` passes the same arguments as `Case::check`.
pub const PARAMETERS: &str = "global ulong *out, global Mixed *a, global Mixed *b, global uint *counters,
                   global const Mixed *in, constant Mixed *table, local Mixed *dynamic,
                   int int_argument, char char_argument, ulong ulong_argument, Mixed struct_argument";

#[derive(Clone, Copy)]
pub struct Geometry {
    pub local: [usize; 3],
    pub groups: [usize; 3],
    pub offset: [usize; 3],
}

impl Geometry {
    pub fn random(rng: &mut Rng) -> Self {
        let local = match rng.u32(..10) {
            0 | 1 => [8 << rng.u32(..4), 1, 1],
            2 | 3 => [rng.usize(1..10), rng.usize(2..8), 1],
            4 => [rng.usize(1..6), rng.usize(1..5), rng.usize(2..5)],
            5 => [rng.usize(1..=256), 1, 1],
            _ => [rng.usize(1..50), 1, 1],
        };
        let mut groups = [1; 3];
        groups[rng.usize(..5).saturating_sub(2)] = rng.usize(1..=3);
        let offset = if rng.u32(..4) == 0 { [(); 3].map(|()| rng.usize(..1000)) } else { [0; 3] };
        Self { local, groups, offset }
    }

    pub fn parse(line: &str) -> Result<Self> {
        let numbers: Vec<usize> = line.split([' ', ',']).flat_map(str::parse).collect();
        match *numbers.as_chunks().0 {
            [local, groups, offset] => Ok(Self { local, groups, offset }),
            _ => anyhow::bail!(
                "the first line must read `// local X Y Z, groups X Y Z, offset X Y Z`"
            ),
        }
    }

    pub fn group_size(&self) -> usize {
        self.local.iter().product()
    }

    pub fn global(&self) -> [usize; 3] {
        [0, 1, 2].map(|dimension| self.local[dimension] * self.groups[dimension])
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [local, groups, offset] =
            [self.local, self.groups, self.offset].map(|[x, y, z]| format!("{x} {y} {z}"));
        write!(f, "// local {local}, groups {groups}, offset {offset}")
    }
}
