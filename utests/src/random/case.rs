//! A random kernel's launch: the geometry that its first line states, and fixed inputs.

use super::interface::{ATOMICS, Geometry, INPUT_ELEMENTS, OUTPUTS_PER_ITEM};
use super::types::{Int, MIXED_BYTES};
use crate::printed::printed_by;
use anyhow::{Context, Result, ensure};
use cl_client::{Argument, Device, Error, Local};
use fastrand::Rng;
use workloads::compare;

/// The names of the buffers that a kernel writes, with the size of their elements.
const WRITTEN: [(&str, usize); 4] =
    [("out", OUTPUTS_PER_ITEM * 8), ("a", MIXED_BYTES), ("b", MIXED_BYTES), ("counters", 4)];

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Driver(#[from] Error),
    #[error(
        "buffer `{buffer}` is wrong, first in element {element} at byte {byte}; as 32-bit words, {words}"
    )]
    Wrong { buffer: &'static str, element: usize, byte: usize, words: anyhow::Error },
    #[error("the printed lines are wrong; sorted by work-item, {0}")]
    Printed(anyhow::Error),
    #[error("cannot collect what is printed: {0}")]
    Output(#[from] std::io::Error),
}

/// What a kernel leaves.
pub struct Answer {
    /// The buffers that it writes, end to end.
    pub words: Vec<u32>,
    pub printed: String,
}

/// Only the lines of one work-item have an order.
fn by_work_item(printed: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = printed.lines().collect();
    lines.sort_by_key(|&line| line.split(':').next());
    lines
}

/// A parameter after the fixed ones. The nth is made of the input's nth element.
#[derive(Clone, Copy)]
enum Extra {
    Value(Int),
    Buffer,
}

fn extra_parameters(source: &str) -> Result<Vec<Extra>> {
    let (_, rest) = source.split_once("Mixed struct_argument").context("a parameter is missing")?;
    let parse = |text: &str| match text.split_whitespace().next() {
        Some("global") => Ok(Extra::Buffer),
        name => {
            name.and_then(Int::named).map(Extra::Value).context("a parameter's type is unknown")
        }
    };
    let list = rest.split(')').next().unwrap_or_default();
    list.split(',').skip(1).map(parse).collect()
}

struct Bytes(Vec<u8>);

impl Argument for Bytes {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        (self.0.len(), Some(self.0.clone()))
    }
}

/// A kernel's text with its inputs.
pub struct Case {
    pub source: String,
    pub(super) geometry: Geometry,
    extras: Vec<Extra>,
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
        let a = words(items * MIXED_BYTES);
        let b = words(items * MIXED_BYTES);
        let counters = words(ATOMICS.len() * 4);
        let out = vec![0; items * OUTPUTS_PER_ITEM * 2];
        Ok(Self {
            extras: extra_parameters(&source)?,
            source,
            geometry,
            buffers: [out, a, b, counters, input],
        })
    }

    fn input(&self) -> &[u32] {
        let [.., input] = &self.buffers;
        input
    }

    pub(super) fn written_bytes(&self) -> usize {
        self.buffers[..WRITTEN.len()].iter().map(|words| size_of_val(&words[..])).sum()
    }

    /// For `host_entry.cl`, each after a comma.
    pub(super) fn extra_arguments_on_host(&self) -> String {
        let argument = |(extra, element): (&Extra, u32)| match extra {
            Extra::Value(ty) => format!(", *(global {ty} *)(in + {element})"),
            Extra::Buffer => format!(", in + {element}"),
        };
        self.extras.iter().zip((0..INPUT_ELEMENTS).cycle()).map(argument).collect()
    }

    fn extra_arguments(&self, device: &Device) -> Result<Vec<Box<dyn Argument>>, Error> {
        let argument = |(extra, element): (&Extra, &[u32])| -> Result<Box<dyn Argument>, Error> {
            Ok(match extra {
                Extra::Value(ty) => {
                    let bytes = ty.bits as usize / 8 * ty.lanes;
                    Box::new(Bytes(bytemuck::cast_slice(element)[..bytes].into()))
                }
                Extra::Buffer => Box::new(device.buffer(element)?),
            })
        };
        let elements = self.input().chunks(MIXED_BYTES / 4).cycle();
        self.extras.iter().zip(elements).map(argument).collect()
    }

    /// Builds and runs the kernel, and compares what it wrote with [`Host::run`](super::Host::run)'s answer.
    pub fn check(&self, device: &Device, options: &str, answer: &Answer) -> Result<(), Failure> {
        let kernel = device.build(&self.source, options)?.kernel("random")?;
        let buffers: Vec<_> =
            self.buffers.iter().map(|data| device.buffer(data)).collect::<Result<_, _>>()?;
        let first: [u32; MIXED_BYTES / 4] =
            *self.input().first_chunk().expect("the input has an element");
        let Geometry { local, offset, .. } = self.geometry;
        let fixed: [&dyn Argument; _] = [
            &buffers[0],
            &buffers[1],
            &buffers[2],
            &buffers[3],
            &buffers[4],
            &device.buffer(self.input())?,
            &Local(self.geometry.group_size() * MIXED_BYTES),
            &first[0],
            &(first[1] as u8),
            &[first[2], first[3]],
            &first,
        ];
        let extras = self.extra_arguments(device)?;
        let arguments = Vec::from_iter(fixed.into_iter().chain(extras.iter().map(|it| &**it)));
        let launch = || kernel.run_at(&arguments, &offset, &self.geometry.global(), &local);
        let (outcome, printed) = if self.source.contains("printf") {
            printed_by(launch)?
        } else {
            (launch(), String::new())
        };
        outcome?;
        let mut expected = &answer.words[..];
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
        compare(&by_work_item(&printed), &by_work_item(&answer.printed)).map_err(Failure::Printed)
    }
}
