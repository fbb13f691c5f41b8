//! Beignet as a peer, from Debian's package `beignet-opencl-icd`.

use anyhow::{Result, ensure};
use gen_device::{Encoding, Family, Gpu};
use std::path::Path;
use utests::Installation;
use utests::stack::Target;

pub const DRIVER_NAME: &str = "beignet";

/// `package` is the folder into which the package was unpacked.
pub fn target(installation: &Installation, package: &Path, gpu: &str) -> Result<Target> {
    let libraries = format!("usr/lib/{}-linux-gnu/beignet", std::env::consts::ARCH);
    let files = std::path::absolute(package.join(libraries))?;
    let driver = files.join("libcl.so");
    ensure!(
        driver.exists(),
        "there is no {}: unpack beignet-opencl-icd, and name its folder with --beignet-package",
        driver.display()
    );
    let paths = [
        ("OCL_GBE_PATH", "libgbe.so"),
        ("OCL_INTERP_PATH", "libgbeinterp.so"),
        ("OCL_BITCODE_LIB_PATH", "beignet.bc"),
        ("OCL_BITCODE_LIB_20_PATH", "beignet_20.bc"),
        ("OCL_HEADER_FILE_DIR", "include"),
    ];
    // The precompiled headers hold the paths of an installed package.
    let no_headers = ["OCL_PCH_PATH", "OCL_PCH_20_PATH"].map(|name| (name, "none".into()));
    let variables = paths.map(|(name, file)| (name, files.join(file).into()));
    Ok(Target {
        variables: variables.into_iter().chain(no_headers).collect(),
        ignored_rules: Gpu::by_name(gpu).and_then(|gpu| broken_rules(gpu.family)),
        ..crate::stack::target(installation, &driver.display().to_string(), gpu)?
    })
}

/// The errata that Beignet's compiler does not know of (`docs/simulator.md`).
fn broken_rules(family: &Family) -> Option<&'static str> {
    match family.encoding {
        Encoding::Gen7 | Encoding::Gen75 => family.alu.needs_split_compare.then_some("20"),
        _ if family.regions.needs_aligned_qwords => Some("7,18"),
        _ => Some("18"),
    }
}
