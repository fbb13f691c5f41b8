//! Runs one workload on one driver, and compares what two drivers computed.

use super::clblast;
use super::list::{Argument, Element, Workload};
use anyhow::{Context, Result, ensure};
use cl_client::{Buffer, Device, Image, Local};
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs};
use utests::stack::{Launch, Report, Target, output};

/// A launch of this many work-items stands before and after the workload, which tells its
/// launches from a driver's own copy kernels.
const MARKER_ITEMS: usize = 7;
/// Relative to the larger of the value and 1. Sums are reordered, and functions differ by ulps.
const TOLERANCE: f32 = 2e-3;
const MEMORY_FILE: &str = "memory";

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Of the longest launch.
    pub simd: u32,
    pub cycles: u64,
    pub instructions: u64,
    pub messages: u64,
    pub bytes: u64,
    pub spills: u64,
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
    let launches = Report::read(&report)?.launches;
    let is_marker = |launch: &Launch| launch.work_items == MARKER_ITEMS as u64;
    let own = launches.split(is_marker).nth(1).unwrap_or_default();
    let longest = own.iter().max_by_key(|launch| launch.cycles).context("no kernel ran")?;
    let sum = |count: fn(&Launch) -> u64| own.iter().map(count).sum();
    let cost = Cost {
        simd: longest.simd,
        cycles: sum(|launch| launch.cycles.unwrap_or(0)),
        instructions: sum(|launch| launch.instructions),
        messages: sum(|launch| launch.messages),
        bytes: sum(|launch| launch.bytes),
        spills: sum(|launch| launch.scratch_messages),
    };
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
        let size = if element == Element::Float { 4 } else { 1 };
        let float = |bytes: &[u8]| bytes.try_into().map_or(f32::NAN, f32::from_le_bytes);
        let differs = |(x, y): (&[u8], &[u8])| match element {
            Element::Exact => x != y,
            Element::NormalizedByte => x[0].abs_diff(y[0]) > 1,
            Element::Float => {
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

/// The body of the process that [`command`] starts.
pub fn run(description: &str, memory: &Path) -> Result<bool> {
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
        program.kernel(&workload.kernel)?.run(&arguments, &workload.global, &workload.local)?;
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
