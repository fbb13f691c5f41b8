//! Starts a test binary on the freshly built driver: on a real GPU if there is one, else on the
//! simulator. `runner.sh` sends the binaries here.

use anyhow::{Context, Result};
use std::env;
use std::os::unix::process::CommandExt;
use utests::Installation;
use utests::stack::{self, DEFAULT_GPU, Settings, Target};

fn main() -> Result<()> {
    let settings = Settings::read();
    if let Err(advice) = settings.kernels() {
        eprintln!("error: {advice}");
        std::process::exit(1);
    }
    let simulated_gpu = match settings.gpu {
        Some(gpu) => Some(gpu).filter(|gpu| gpu != "real"),
        None => stack::real_gpu().is_none().then(|| DEFAULT_GPU.to_owned()),
    };
    let installation = if simulated_gpu.is_none() && settings.other_driver.is_some() {
        Installation::current()?
    } else {
        stack::build(&stack::profile_folder()?)?
    };
    let driver = settings.other_driver.unwrap_or_else(|| installation.driver().into());
    let target = Target { installation, driver, simulated_gpu };

    let mut arguments = env::args_os().skip(1);
    let test = arguments.next().context("no test binary was named")?;
    Err(target.command(test, &[]).args(arguments).exec()).context("cannot start the tests")
}
