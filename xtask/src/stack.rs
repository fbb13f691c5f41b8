//! Turns the names that the user gave into a driver and a GPU.

use anyhow::{Context, Result, ensure};
use gen_device::Gpu;
use std::fs;
use std::path::{Path, PathBuf};
use utests::Installation;
use utests::stack::{self, INTEL_ICD, Target};

/// A folder for a task's files, inside cargo's target folder.
pub fn work_folder(name: &str) -> Result<PathBuf> {
    let folder = stack::profile_folder()?.with_file_name(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

impl Profile {
    /// As cargo and the Makefile take it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Release => "release",
        }
    }

    /// Within cargo's target folder.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Dev => "debug",
            Self::Release => "release",
        }
    }
}

pub fn build(profile: Profile) -> Result<Installation> {
    stack::build(&stack::profile_folder()?.with_file_name(profile.folder()))
}

/// As [`target`], but never on a real GPU.
pub fn simulated(installation: &Installation, driver: &str, gpu: &str) -> Result<Target> {
    Ok(Target { simulated_gpu: Some(gpu.into()), ..target(installation, driver, gpu)? })
}

/// `driver` is `cruller`, `intel` or a path. A real GPU is used if it is the one that `gpu` names.
pub fn target(installation: &Installation, driver: &str, gpu: &str) -> Result<Target> {
    let driver = match driver {
        "cruller" => installation.driver(),
        "intel" => INTEL_ICD.into(),
        path => std::path::absolute(Path::new(path))?,
    };
    ensure!(driver.exists(), "there is no driver at {}", driver.display());
    let is_real = gpu == "real" || {
        let named = Gpu::by_name(gpu).with_context(|| format!("unknown GPU `{gpu}`"))?;
        stack::real_gpu().is_some_and(|real| real == named || real.family.name == gpu)
    };
    Ok(Target::new(installation.clone(), driver, (!is_real).then(|| gpu.to_owned())))
}
