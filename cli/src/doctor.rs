//! `cruller doctor`: explains and tests this machine's set-up.

use anyhow::Result;
use cl_client::Installation;
use std::process::ExitCode;

pub fn run() -> Result<ExitCode> {
    let installation = Installation::current()?;
    let mut status = ExitCode::SUCCESS;
    for file in [installation.driver(), installation.compiler(), installation.simulator()] {
        if file.is_file() {
            println!("ok       {}", file.display());
        } else {
            println!("missing  {}", file.display());
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
