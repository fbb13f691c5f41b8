//! Whether the files are installed, and whether the ICD loader will find them.

use crate::environment::DRIVER_VARIABLE;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::{env, fs};

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

pub fn presence(what: &str, path: &Path) -> Result<String> {
    ensure!(path.is_file(), "the {what} {} is missing. Run `make install`.", path.display());
    Ok(format!("{what}: {}", path.display()))
}

/// Looks for the driver where the loader does: in a folder of ICD files, one such file, or a library.
pub fn registration(driver: &Path) -> Result<String> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_VENDORS.into());
    let chosen = variable(DRIVER_VARIABLE);
    let real_driver = driver.canonicalize().ok();
    let is_driver = |path: &Path| real_driver.is_some() && path.canonicalize().ok() == real_driver;
    if chosen.as_deref().is_some_and(is_driver) {
        return Ok("applications find the driver through OCL_ICD_VENDORS".into());
    }

    let place = chosen.clone().unwrap_or(folder.clone());
    let files = match fs::read_dir(&place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![folder.join(&place), place.clone()],
    };
    let names_driver = |file: &&PathBuf| {
        file.extension() == Some("icd".as_ref())
            && fs::read_to_string(file).is_ok_and(|text| is_driver(text.trim_end().as_ref()))
    };
    match files.iter().find(names_driver) {
        Some(file) => Ok(format!("applications find the driver through {}", file.display())),
        None if chosen.is_some() => {
            bail!(
                "OCL_ICD_VENDORS={} hides this driver from applications. Unset it.",
                place.display()
            )
        }
        None => bail!(
            "no ICD file in {} names this driver, so applications will not find it.\n\
             Run `make install`, or set OCL_ICD_VENDORS={}",
            place.display(),
            driver.display(),
        ),
    }
}
