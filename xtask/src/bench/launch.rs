//! Runs one workload on one driver, and compares what two drivers computed.

use super::clblast;
use super::list::{Argument, Element, Workload};
use crate::process::cpu_seconds;
use anyhow::{Context, Result, ensure};
use cl_client::{Buffer, Device, Image, Local};
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs};
use utests::stack::{Launch, Report, Target, output};

/// A launch of this many work-items stands before and after the workload, which tells its
/// launches from a driver's own copy kernels.
pub const MARKER_ITEMS: usize = 251;
/// Relative to the larger of the value and 1. Sums are reordered, and functions differ by ulps.
const TOLERANCE: f64 = 2e-3;
const MEMORY_FILE: &str = "memory";

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Of the last launch that outlasted all before it together.
    pub simd: u32,
    pub cycles: u64,
    pub instructions: u64,
    pub messages: u64,
    pub bytes: u64,
    pub spills: u64,
}

impl Cost {
    fn of(launch: &Launch) -> Cost {
        Cost {
            simd: launch.simd,
            cycles: launch.cycles.unwrap_or(0),
            instructions: launch.instructions,
            messages: launch.messages,
            bytes: launch.bytes,
            spills: launch.scratch_messages,
        }
    }

    pub fn add(&mut self, other: Cost) {
        if other.cycles > self.cycles {
            self.simd = other.simd;
        }
        self.cycles += other.cycles;
        self.instructions += other.instructions;
        self.messages += other.messages;
        self.bytes += other.bytes;
        self.spills += other.spills;
    }
}

/// Of the launches within each pair of markers.
pub fn marked_costs(launches: &[Launch]) -> Vec<Cost> {
    let sum = |own: &[Launch]| {
        let mut sum = Cost::default();
        own.iter().for_each(|launch| sum.add(Cost::of(launch)));
        sum
    };
    let is_marker = |launch: &Launch| launch.work_items == MARKER_ITEMS as u64;
    launches.split(is_marker).skip(1).step_by(2).map(sum).collect()
}

pub struct Outcome {
    pub cost: Cost,
    /// The buffers and images afterwards, end to end.
    memory: Vec<u8>,
}

/// Runs a workload, and leaves its memory in `folder`. `options` are for `cruller sim`.
pub fn command(
    target: &Target,
    options: &[&OsStr],
    workload: &Workload,
    folder: &Path,
) -> Result<Command> {
    fs::create_dir_all(folder)?;
    let mut command = target.command(env::current_exe()?, options);
    command.arg("run-workload").arg(serde_json::to_string(workload)?);
    command.arg(folder.join(MEMORY_FILE));
    Ok(command)
}

/// `folder` is this call's alone.
pub fn measure(target: &Target, workload: &Workload, folder: &Path) -> Result<Outcome> {
    let report = folder.join("report.json");
    let options = ["--timing".as_ref(), "--report".as_ref(), report.as_ref()];
    output(&mut command(target, &options, workload, folder)?)?;
    let cost = marked_costs(&Report::read(&report)?.launches).pop();
    let cost = cost.filter(|cost| cost.cycles > 0).context("no kernel ran")?;
    Ok(Outcome { cost, memory: fs::read(folder.join(MEMORY_FILE))? })
}

fn arguments(workload: &Workload) -> Result<Vec<Argument>> {
    (0..).zip(&workload.arguments).map(|(seed, text)| Argument::seeded(text, seed)).collect()
}

/// Fails unless the workload changed something, and both drivers agree on it.
pub fn compare(workload: &Workload, ours: &Outcome, peer: &Outcome) -> Result<()> {
    let mut start = 0;
    let mut changed = false;
    for (index, argument) in arguments(workload)?.into_iter().enumerate() {
        let (Argument::Buffer(element, before) | Argument::Image(element, _, _, before)) = argument
        else {
            continue;
        };
        let [a, b] = [ours, peer].map(|outcome| &outcome.memory[start..][..before.len()]);
        start += before.len();
        changed |= a != before;
        let size = match element {
            Element::Float => 4,
            Element::Double => 8,
            Element::Exact | Element::NormalizedByte => 1,
        };
        let float = |bytes: &[u8]| match bytes.try_into() {
            Ok(single) => f32::from_le_bytes(single).into(),
            Err(_) => bytes.try_into().map_or(f64::NAN, f64::from_le_bytes),
        };
        let differs = |(x, y): (&[u8], &[u8])| match element {
            Element::Exact => x != y,
            Element::NormalizedByte => x[0].abs_diff(y[0]) > 1,
            Element::Float | Element::Double => {
                let is_close = (float(x) - float(y)).abs() <= TOLERANCE * float(y).abs().max(1.0);
                x != y && !is_close
            }
        };
        let wrong = a.chunks(size).zip(b.chunks(size)).position(differs);
        ensure!(
            wrong.is_none(),
            "the drivers disagree on element {} of argument {index}",
            wrong.unwrap_or(0)
        );
    }
    ensure!(changed, "it wrote nothing");
    Ok(())
}

enum Made {
    Value(Vec<u8>),
    Local(Local),
    Buffer(Buffer<u8>),
    Image(Image),
}

impl cl_client::Argument for Made {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        match self {
            Made::Value(bytes) => (bytes.len(), Some(bytes.clone())),
            Made::Local(local) => local.encode(),
            Made::Buffer(buffer) => buffer.encode(),
            Made::Image(image) => image.encode(),
        }
    }
}

/// How a workload's process times its kernel, in CPU seconds of all threads.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Timing {
    Once,
    /// A driver may compile at the first launch, so the mean of later ones counts.
    Warm,
}

impl Timing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Once => "once",
            Self::Warm => "warm",
        }
    }

    fn measure(self, launch: impl Fn() -> cl_client::Result<()>) -> Result<f64> {
        let (untimed, timed) = match self {
            Self::Once => (0, 1),
            Self::Warm => (2, 8),
        };
        (0..untimed).try_for_each(|_| launch())?;
        let start = cpu_seconds(libc::RUSAGE_SELF)?;
        (0..timed).try_for_each(|_| launch())?;
        Ok((cpu_seconds(libc::RUSAGE_SELF)? - start) / f64::from(timed))
    }
}

/// The body of the process that [`command`] starts.
pub fn run(description: &str, memory: &Path, timing: Option<Timing>) -> Result<bool> {
    let workload: Workload = serde_json::from_str(description)?;
    let device = Device::open()?;
    let make = |argument| match argument {
        Argument::Value(bytes) => Ok(Made::Value(bytes)),
        Argument::Local(bytes) => Ok(Made::Local(Local(bytes))),
        Argument::Buffer(_, bytes) => device.buffer(&bytes).map(Made::Buffer),
        Argument::Image(_, format, size, bytes) => {
            device.image(format, size, &bytes).map(Made::Image)
        }
    };
    let made =
        arguments(&workload)?.into_iter().map(make).collect::<cl_client::Result<Vec<_>>>()?;
    let marker_source = "\nkernel void benchmark_marker() {}\n";
    let source = workload.program.source()?;
    let program = device.build(&(source + marker_source), &workload.program.options)?;
    let mark = || program.kernel("benchmark_marker")?.run(&[], &[MARKER_ITEMS], &[MARKER_ITEMS]);

    mark()?;
    if workload.program.file.is_some() {
        let arguments: Vec<&dyn cl_client::Argument> = made.iter().map(|made| made as _).collect();
        let kernel = program.kernel(&workload.kernel)?;
        let launch = || kernel.run(&arguments, &workload.global, &workload.local);
        match timing {
            Some(timing) => println!("{}", timing.measure(launch)?),
            None => launch()?,
        }
    } else {
        let [Made::Buffer(a), Made::Buffer(b), Made::Buffer(c)] = &made[..] else {
            anyhow::bail!("a routine of CLBlast takes three buffers");
        };
        clblast::run(&device, &workload.kernel, workload.global[0], [a, b, c])?;
    }
    mark()?;
    let contents = made.iter().map(|made| match made {
        Made::Buffer(buffer) => buffer.read(),
        Made::Image(image) => image.read(),
        _ => Ok(Vec::new()),
    });
    fs::write(memory, contents.collect::<cl_client::Result<Vec<_>>>()?.concat())?;
    Ok(true)
}
