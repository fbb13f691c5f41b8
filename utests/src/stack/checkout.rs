//! Finds the checkout, and builds the driver stack in it.

use anyhow::{Context, Result, ensure};
use cl_client::Installation;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("utests is inside the workspace")
}

/// The folder of the cargo profile that the running program was built in, such as `target/debug`.
pub fn profile_folder() -> Result<PathBuf> {
    let mut folder = Installation::current()?.command();
    folder.pop();
    Ok(folder)
}

/// Brings the command, driver, compiler and simulator in a profile's folder up to date.
/// `cargo test` alone would not, since no test links them.
pub fn build(folder: &Path) -> Result<Installation> {
    let (target, profile) = folder.parent().zip(folder.file_name()).context("no target folder")?;
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .current_dir(checkout())
        .args(["build", "--quiet", "--target-dir"])
        .arg(target)
        .arg("--profile")
        .arg(if profile == "debug" { OsStr::new("dev") } else { profile })
        .args(["--workspace", "--exclude", "utests", "--exclude", "xtask"])
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "the driver stack did not build");
    Ok(Installation::at(folder))
}
