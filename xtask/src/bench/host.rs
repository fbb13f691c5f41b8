//! The table of host costs, on a GPU that runs nothing: starting up, building and enqueueing.

use super::{Contenders, median};
use crate::process::cpu_seconds;
use anyhow::Result;
use cl_client::Device;
use std::env;
use std::path::Path;
use std::time::Instant;
use utests::stack::{Target, output};

const LAUNCHES: usize = 20_000;
const SOURCE: &str = include_str!("../../../kernels/saxpy.cl");

/// Milliseconds on the clock, but for the last, which is microseconds of CPU.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Times {
    pub first_result: f64,
    pub build: f64,
    pub launch: f64,
}

/// With a `cache`, builds may come from that folder.
pub fn measure(target: &Target, cache: Option<&Path>) -> Result<Times> {
    let mut command = target.command(env::current_exe()?, &["--no-exec".as_ref()]);
    command.env("CRULLER_CACHE", if cache.is_some() { "1" } else { "0" });
    command.envs(cache.map(|folder| ("CRULLER_CACHE_DIR", folder)));
    Ok(serde_json::from_str(&output(command.arg("run-host-costs"))?)?)
}

pub(super) fn report(contenders: &Contenders, repeats: u32, folder: &Path) -> Result<()> {
    let cache = folder.join("cache");
    measure(&contenders.ours, Some(&cache))?;
    let round = |_| {
        let cached = measure(&contenders.ours, Some(&cache))?;
        Ok([measure(&contenders.ours, None)?, cached, measure(&contenders.peer, None)?])
    };
    let rounds: Vec<[Times; 3]> = (0..repeats).map(round).collect::<Result<_>>()?;
    let row = |name: &str, ours: usize, figure: fn(&Times) -> f64| {
        let [ours, intel] =
            [ours, 2].map(|who| median(rounds.iter().map(|round| figure(&round[who]))));
        println!("| {name} | {ours:.2} / {intel:.2} = {:.3} |", ours / intel);
    };
    println!("| Host cost | Cruller / Intel |\n|---|--:|");
    row("From start to the first result, uncached, ms", 0, |times| times.first_result);
    row("A build of SAXPY, uncached, ms", 0, |times| times.build);
    row("Cruller's cached build of it against Intel's uncached, ms", 1, |times| times.build);
    row("CPU for each enqueued kernel, µs", 0, |times| times.launch);
    Ok(())
}

/// The body of the process that [`measure`] starts.
pub fn run() -> Result<bool> {
    let milliseconds = |since: Instant| 1e3 * since.elapsed().as_secs_f64();
    let start = Instant::now();
    let device = Device::open()?;
    let before_build = Instant::now();
    let program = device.build(SOURCE, "")?;
    let build = milliseconds(before_build);
    let kernel = program.kernel("saxpy")?;
    let x = device.buffer(&[1f32; 256])?;
    let y = device.buffer(&[2f32; 256])?;
    kernel.run(&[&3f32, &x, &y], &[256], &[256])?;
    y.read()?;
    let first_result = milliseconds(start);

    let before = cpu_seconds(libc::RUSAGE_SELF)?;
    (0..LAUNCHES).try_for_each(|_| kernel.enqueue(&[&3f32, &x, &y], &[], &[256], &[256]))?;
    device.finish()?;
    let launch = 1e6 * (cpu_seconds(libc::RUSAGE_SELF)? - before) / LAUNCHES as f64;
    println!("{}", serde_json::to_string(&Times { first_result, build, launch })?);
    Ok(true)
}
