//! The variables that choose a process's driver and simulator.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};
use tempfile::TempDir;

/// Names the driver for the ICD loader: a library, an ICD file or a folder of them.
pub const DRIVER_VARIABLE: &str = "OCL_ICD_VENDORS";

/// Offers a program one driver, given as a library or an ICD file, while the result lives.
///
/// Khronos's loader, which some programs bundle, takes only a folder.
pub fn offer_driver(command: &mut Command, driver: &Path) -> io::Result<TempDir> {
    let vendors = tempfile::Builder::new().prefix("cruller-vendors-").tempdir()?;
    let icd_file = vendors.path().join("driver.icd");
    if driver.extension() == Some("icd".as_ref()) {
        fs::copy(driver, icd_file)?;
    } else {
        let library = std::path::absolute(driver)?;
        fs::write(icd_file, [library.as_os_str().as_bytes(), b"\n"].concat())?;
    }
    // That loader would put the drivers of its other variable first.
    command.env(DRIVER_VARIABLE, vendors.path()).env_remove("OCL_ICD_FILENAMES");
    Ok(vendors)
}

/// Whether this process runs under `cruller sim`.
pub fn is_simulated() -> bool {
    env::var("LD_PRELOAD").is_ok_and(|libraries| libraries.contains("libcruller_sim"))
}
