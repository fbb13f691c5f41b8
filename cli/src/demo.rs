//! `cruller demo`: builds, runs and checks real kernels.

use crate::environment::is_simulated;
use anyhow::{Context, Result, ensure};
use cl_client::{Device, Installation};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};
use workloads::{WORKLOADS, Workload, mandelbrot};

const WIDTH: usize = 640;
const HEIGHT: usize = 480;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the picture goes
    #[arg(short, long, value_name = "PNG", default_value = "mandelbrot.png")]
    output: PathBuf,
}

pub fn run(Arguments { output }: Arguments) -> Result<ExitCode> {
    let driver = Installation::current()?.driver();
    ensure!(driver.is_file(), "the driver {} is missing", driver.display());
    if drm_intel::discover().iter().any(|node| node.adapter.is_ok()) {
        // A bare container has no ICD loader.
        cl_client::use_without_loader(&driver)?;
        demonstrate(&output)?;
        return Ok(ExitCode::SUCCESS);
    }

    ensure!(!is_simulated(), "the driver cannot use the simulated GPU");
    println!("No usable Intel GPU was found (`cruller doctor` says why), so one is simulated.");
    let cruller = env::current_exe()?;
    let mut again = Command::new(&cruller);
    again.args(["sim", "--"]).arg(cruller).args(env::args_os().skip(1));
    Err(again.exec()).context("cannot start the demo")
}

fn demonstrate(output: &Path) -> Result<()> {
    let device = Device::open()?;
    let place = if is_simulated() { "simulated" } else { "real" };
    println!("{} on a {place} {}", device.platform_name()?, device.name()?);
    for workload in WORKLOADS {
        workload.run(&device, "").context(workload.name)?;
        println!("  right  {:<11} {}", workload.name, workload.summary);
    }
    let kernel = Workload::named("mandelbrot")?.build(&device, "")?;
    let counts = mandelbrot::draw(&device, &kernel, WIDTH, HEIGHT).context("the picture")?;
    fs::write(output, picture(&counts)?)
        .with_context(|| format!("cannot write {}", output.display()))?;
    println!("Every result matches the CPU's. The kernel's picture is in {}", output.display());
    Ok(())
}

fn picture(counts: &[u8]) -> Result<Vec<u8>> {
    let colour = |count: u8| {
        let heat = (f32::from(count % mandelbrot::LIMIT) / f32::from(mandelbrot::LIMIT)).sqrt();
        let red = 1.8 * heat;
        let green = 1.2 * heat * heat.sqrt();
        let blue = 1.6 * heat * (1.0 - heat);
        [red, green, blue].map(|level| (255.0 * level) as u8)
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette((0..=mandelbrot::LIMIT).flat_map(colour).collect::<Vec<_>>());
    encoder.write_header()?.write_image_data(counts)?;
    Ok(file)
}
