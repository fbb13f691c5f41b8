//! Another revision of Cruller, built in a clone of its own.

use crate::stack::Profile;
use anyhow::{Context, Result};
use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use utests::Installation;
use utests::stack::{Target, checkout, output};

pub struct Revision {
    /// Its command, compiler, driver and simulator.
    pub whole: Target,
    /// Its driver and compiler, on the checkout's simulator.
    pub driver: Target,
    /// Its simulator, under the checkout's driver.
    pub simulator: Target,
}

impl Revision {
    pub fn build(name: &str, profile: Profile, ours: &Target, folder: &Path) -> Result<Revision> {
        let commit = format!("{name}^{{commit}}");
        let commit = git(checkout(), ["rev-parse", "--verify", "--end-of-options", &commit])
            .with_context(|| format!("there is no revision `{name}`"))?;
        let clone = folder.join("revision");
        if !clone.exists() {
            git(
                folder,
                [OsStr::new("clone"), "--shared".as_ref(), checkout().as_ref(), clone.as_ref()],
            )?;
            // It may hold the only libclc that fits.
            std::os::unix::fs::symlink(checkout().join(".deps"), clone.join(".deps"))?;
        }
        git(&clone, ["checkout", "--quiet", "--detach", commit.trim()])?;

        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(&clone);
        cargo.args(["build", "--target-dir", "target", "--profile", profile.name()]);
        output(cargo.args(["--workspace", "--exclude", "utests", "--exclude", "xtask"]))?;

        let installation = Installation::at(&clone.join("target").join(profile.folder()));
        let driver = Target { driver: installation.driver().into(), ..ours.clone() };
        Ok(Revision {
            whole: Target { installation: installation.clone(), ..driver.clone() },
            driver,
            simulator: Target { installation, ..ours.clone() },
        })
    }
}

fn git(folder: &Path, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
    output(Command::new("git").current_dir(folder).args(words))
}
