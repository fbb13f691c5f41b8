//! The table of transfers: the host's CPU time for each, on a GPU that runs nothing.

use super::{Contenders, median};
use crate::process::cpu_seconds;
use anyhow::Result;
use cl_client::{Device, Format};
use std::env;
use utests::stack::{Target, output};

const SIZE: [usize; 2] = [1920, 1080];
/// Drivers build their own kernels, and touch pages for the first time, in these.
const WARM_UPS: u32 = 8;
const ROUNDS: u32 = 200;

/// Each operation's name and its microseconds.
type Times = Vec<(String, f64)>;

fn measure(target: &Target) -> Result<Times> {
    let mut command = target.command(env::current_exe()?, &["--no-exec".as_ref()]);
    Ok(serde_json::from_str(&output(command.arg("run-transfers"))?)?)
}

pub(super) fn report(contenders: &Contenders, repeats: u32) -> Result<()> {
    let round = |_| Ok([measure(&contenders.ours)?, measure(&contenders.peer)?]);
    let rounds: Vec<[Times; 2]> = (0..repeats).map(round).collect::<Result<_>>()?;
    println!("| Transfer of 1920 × 1080 pixels | CPU µs |\n|---|--:|");
    for (index, (name, _)) in rounds[0][0].iter().enumerate() {
        let [ours, peer] = [0, 1].map(|side| median(rounds.iter().map(|it| it[side][index].1)));
        println!("| {name} | {} |", super::ratio_cell(ours, peer));
    }
    println!();
    Ok(())
}

/// The body of the process that [`measure`] starts.
pub fn run() -> Result<bool> {
    let device = Device::open()?;
    let mut times = Times::new();
    let mut time = |name: String, operation: &mut dyn FnMut() -> cl_client::Result<()>| {
        let mut repeat = |rounds| (0..rounds).try_for_each(|_| operation().and(device.finish()));
        repeat(WARM_UPS)?;
        let start = cpu_seconds(libc::RUSAGE_SELF)?;
        repeat(ROUNDS)?;
        times.push((name, 1e6 * (cpu_seconds(libc::RUSAGE_SELF)? - start) / f64::from(ROUNDS)));
        anyhow::Ok(())
    };
    for (format, name) in [(Format::Rgba8, "RGBA8"), (Format::Rgba32Float, "RGBA32F")] {
        let mut texels = vec![1u8; SIZE[0] * SIZE[1] * format.texel_bytes()];
        let image = device.image(format, SIZE, &texels)?;
        let other = device.image(format, SIZE, &texels)?;
        let buffer = device.buffer(&texels)?;
        time(format!("Write an {name} image"), &mut || image.write(&texels))?;
        time(format!("Read an {name} image"), &mut || image.read_into(&mut texels))?;
        time(format!("Copy an {name} image"), &mut || image.copy_to(&other))?;
        time(format!("Copy an {name} image to a buffer"), &mut || image.copy_to_buffer(&buffer))?;
        time(format!("Fill an {name} image"), &mut || image.fill([0; 4]))?;
        time(format!("Map and unmap an {name} image"), &mut || image.map_and_unmap())?;
    }
    println!("{}", serde_json::to_string(&times)?);
    Ok(true)
}
