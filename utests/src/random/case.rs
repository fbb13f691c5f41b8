//! A random kernel's launch: the geometry that its first line states, and fixed inputs.

use super::types::{INT, Int, MIXED_BYTES, UINT};
use crate::{Device, Error, Local, compare};
use anyhow::{Context, Result, ensure};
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

/// `host_entry.cl` passes the same arguments as [`Case::check`].
pub const PARAMETERS: &str = "global ulong *out, global Mixed *a, global Mixed *b, global uint *counters,
                   global const Mixed *in, constant Mixed *table, local Mixed *dynamic,
                   int int_argument, char char_argument, ulong ulong_argument, Mixed struct_argument";

/// The names of the buffers that a kernel writes, with the size of their elements.
const WRITTEN: [(&str, usize); 4] =
    [("out", OUTPUTS_PER_ITEM * 8), ("a", MIXED_BYTES), ("b", MIXED_BYTES), ("counters", 4)];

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

    fn parse(line: &str) -> Result<Self> {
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

    fn global(&self) -> [usize; 3] {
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

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Driver(#[from] Error),
    #[error(
        "buffer `{buffer}` is wrong, first in element {element} at byte {byte}; as 32-bit words, {words}"
    )]
    Wrong { buffer: &'static str, element: usize, byte: usize, words: anyhow::Error },
}

/// A kernel's text with its inputs.
pub struct Case {
    pub source: String,
    pub(super) geometry: Geometry,
    /// `out`, `a`, `b`, `counters` and `in`, as they start.
    pub(super) buffers: [Vec<u32>; 5],
}

impl Case {
    pub fn new(source: String) -> Result<Self> {
        let geometry = Geometry::parse(source.lines().next().context("the kernel is empty")?)?;
        let items: usize = geometry.global().iter().product();
        ensure!(items > 0, "the kernel has no work-items");
        let mut rng = Rng::with_seed(0);
        // Edge values are common, as two adjacent ones then make a 64-bit edge value.
        let mut word = || match rng.u32(..12) {
            0 => [0, u32::MAX, 1 << 31, u32::MAX >> 1][rng.usize(..4)],
            1 => rng.i32(-100..100) as u32,
            _ => rng.u32(..),
        };
        let mut words = |bytes: usize| (0..bytes / 4).map(|_| word()).collect();
        let input = words(INPUT_ELEMENTS as usize * MIXED_BYTES);
        let (a, b, counters) =
            (words(items * MIXED_BYTES), words(items * MIXED_BYTES), words(ATOMICS.len() * 4));
        Ok(Self {
            source,
            geometry,
            buffers: [vec![0; items * OUTPUTS_PER_ITEM * 2], a, b, counters, input],
        })
    }

    /// Builds and runs the kernel, and compares what it wrote with [`Host::run`](super::Host::run)'s answer.
    pub fn check(
        &self,
        device: &Device,
        options: &str,
        mut expected: &[u32],
    ) -> Result<(), Failure> {
        let kernel = device.build(&self.source, options)?.kernel("random")?;
        let buffers: Vec<_> =
            self.buffers.iter().map(|data| device.buffer(data)).collect::<Result<_, _>>()?;
        let first: [u32; MIXED_BYTES / 4] =
            *self.buffers[4].first_chunk().expect("the input has an element");
        let Geometry { local, offset, .. } = self.geometry;
        kernel.run_at(
            &[
                &buffers[0],
                &buffers[1],
                &buffers[2],
                &buffers[3],
                &buffers[4],
                &device.buffer(&self.buffers[4])?,
                &Local(self.geometry.group_size() * MIXED_BYTES),
                &first[0],
                &(first[1] as u8),
                &[first[2], first[3]],
                &first,
            ],
            &offset,
            &self.geometry.global(),
            &local,
        )?;
        for ((buffer, element_bytes), actual) in WRITTEN.into_iter().zip(&buffers) {
            let actual = actual.read()?;
            let expected = expected.split_off(..actual.len()).expect("the host wrote every buffer");
            compare(&actual, expected).map_err(|words| {
                let at = 4 * actual.iter().zip(expected).take_while(|(a, b)| a == b).count();
                Failure::Wrong {
                    buffer,
                    element: at / element_bytes,
                    byte: at % element_bytes,
                    words,
                }
            })?;
        }
        Ok(())
    }
}
