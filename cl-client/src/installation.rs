//! Where Cruller's files are, in an installed tree or in cargo's target folder.

use std::path::{Path, PathBuf};
use std::{env, io};

#[derive(Clone, Debug)]
pub struct Installation {
    programs: PathBuf,
    libraries: PathBuf,
}

impl Installation {
    /// The installation that the running program, or test binary, belongs to.
    pub fn current() -> io::Result<Self> {
        let mut folder = env::current_exe()?;
        folder.pop();
        if folder.ends_with("deps") {
            folder.pop();
        }
        Ok(Self::at(&folder))
    }

    /// The installation whose `cruller` command is in `programs`.
    pub fn at(programs: &Path) -> Self {
        let installed = programs.with_file_name("lib").join("cruller");
        let libraries = if installed.is_dir() { installed } else { programs.to_owned() };
        Self { programs: programs.to_owned(), libraries }
    }

    pub fn command(&self) -> PathBuf {
        self.programs.join("cruller")
    }

    pub fn driver(&self) -> PathBuf {
        self.libraries.join("libcruller.so")
    }

    pub fn compiler(&self) -> PathBuf {
        self.libraries.join("cruller-gbe")
    }

    pub fn simulator(&self) -> PathBuf {
        self.libraries.join("libcruller_sim.so")
    }
}
