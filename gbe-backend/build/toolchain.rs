//! LLVM's programs, and a cache of what they make.

use anyhow::{Context, Result, ensure};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub struct Toolchain {
    pub release: u32,
    version: String,
    programs: PathBuf,
    /// Shared by every profile and by clippy, each of which runs this script afresh.
    cache: PathBuf,
}

impl Toolchain {
    pub fn find() -> Result<Toolchain> {
        let llvm_config = locate("llvm.sh", &["config"], "CRULLER_LLVM")?;
        let config = |flag| run(Command::new(&llvm_config).arg(flag));
        let version = config("--version")?;
        let release = version.split('.').next().unwrap_or_default().parse()?;
        println!("cargo::rerun-if-changed={}", llvm_config.display());
        let output = output_folder()?;
        let cache = output.ancestors().nth(4).context("OUT_DIR is too shallow")?.join("gbe-cache");
        fs::create_dir_all(&cache)?;
        Ok(Toolchain { release, version, programs: config("--bindir")?.into(), cache })
    }

    pub fn config(&self, arguments: &[&str]) -> Result<String> {
        run(self.tool("llvm-config").args(arguments))
    }

    pub fn tool(&self, name: &str) -> Command {
        Command::new(self.programs.join(name))
    }

    pub fn clang_headers(&self) -> Result<PathBuf> {
        Ok(PathBuf::from(run(self.tool("clang").arg("-print-resource-dir"))?).join("include"))
    }

    /// The file that `make` writes for `source`. It runs only when `key` is new.
    pub fn cached(
        &self,
        source: &Path,
        key: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (&self.version, &self.programs, key).hash(&mut hasher);
        let name = source.file_stem().context("a source has a name")?.display();
        let path = self.cache.join(format!("{name}-{:016x}", hasher.finish()));
        if !path.exists() {
            let partial = path.with_extension(std::process::id().to_string());
            make(&partial)?;
            fs::rename(partial, &path)?;
        }
        Ok(path)
    }
}

/// Asks one of the project's scripts where something is. `variable` is the user's way to say.
pub fn locate(script: &str, arguments: &[&str], variable: &str) -> Result<PathBuf> {
    let script = format!("../scripts/{script}");
    println!("cargo::rerun-if-changed={script}\ncargo::rerun-if-env-changed={variable}");
    Ok(run(Command::new(script).args(arguments))?.into())
}

pub fn output_folder() -> Result<PathBuf> {
    Ok(env::var_os("OUT_DIR").context("cargo sets OUT_DIR")?.into())
}

/// Gives the command's output.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

/// The files at any depth, sorted.
pub fn files_in(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_in(path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}
