//! Runs programs with a simulated GPU.

mod tree;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

pub use tree::{FOREIGN_NODE, NODE_MAJOR, NODE_MINOR};

use crate::base::folder::{FOLDER_VARIABLE, Folder};
use crate::base::report::Report;
use crate::base::settings::{Fault, Settings};
use tree::Tree;

/// One simulated machine, which any number of processes can use. Dropping it removes its folder.
#[derive(Debug)]
pub struct Session {
    folder: Folder,
    library: PathBuf,
    _temporary: tempfile::TempDir,
}

impl Session {
    /// `library` is `libcruller_sim.so`. This empties the settings' trace and dump files.
    pub fn new(library: impl AsRef<Path>, mut settings: Settings) -> io::Result<Self> {
        let named = |path: &Path, error: io::Error| {
            io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        };
        let library = library.as_ref();
        let mut library = fs::canonicalize(library).map_err(|error| named(library, error))?;
        for output in [&mut settings.trace, &mut settings.dump].into_iter().flatten() {
            fs::write(&output, "").map_err(|error| named(output, error))?;
            *output = std::path::absolute(&output)?;
        }
        let temporary = tempfile::Builder::new().prefix("cruller-sim-").tempdir()?;
        let folder = Folder::create(fs::canonicalize(temporary.path())?, &settings)?;
        if !settings.faults.contains(&Fault::Absent) {
            let tree = Tree(folder.path());
            tree.add_node(&settings)?;
            tree.add_device(&settings)?;
        }
        // The loader splits LD_PRELOAD at spaces and colons, and has no way to quote them.
        if library.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
            let alias = folder.path().join("libcruller_sim.so");
            symlink(&library, &alias)?;
            library = alias;
        }
        Ok(Self { folder, library, _temporary: temporary })
    }

    /// Makes `command` and its descendants see the simulated GPU, in place of any other.
    pub fn apply(&self, command: &mut Command) {
        let mut preload = OsString::new();
        // Sanitizers insist on being first. An enclosing session's library must not be loaded too.
        for other in env::split_paths(&env::var_os("LD_PRELOAD").unwrap_or_default()) {
            if other.file_name().is_some_and(|name| Some(name) != self.library.file_name()) {
                preload.extend([other.as_os_str(), ":".as_ref()]);
            }
        }
        preload.push(&self.library);
        command.env("LD_PRELOAD", preload).env(FOLDER_VARIABLE, self.folder.path());
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn report(&self) -> io::Result<Report> {
        Report::read(&self.folder)
    }
}
