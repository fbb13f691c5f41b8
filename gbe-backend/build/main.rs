//! Builds the C++ shim and the built-in library, and links clang and LLVM.

mod library;
mod link;
mod toolchain;

use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{fs, thread};
use toolchain::{Toolchain, files_in, run};

fn main() -> Result<()> {
    let toolchain = &Toolchain::find()?;
    let objects = thread::scope(|scope| {
        let sources = files_in("shim")?.into_iter();
        let jobs: Vec<_> =
            sources.map(|source| scope.spawn(move || compile_shim(toolchain, &source))).collect();
        library::build(toolchain)?;
        jobs.into_iter().map(|job| job.join().expect("no panic")).collect::<Result<Vec<_>>>()
    })?;
    link::with_llvm(toolchain, &objects)?;
    println!("cargo::rustc-env=CLANG_HEADERS={}", toolchain.clang_headers()?.display());
    println!("cargo::rustc-env=LLVM_RELEASE={}", toolchain.release);
    println!("cargo::rerun-if-changed=library\ncargo::rerun-if-changed=shim");
    Ok(())
}

fn compile_shim(toolchain: &Toolchain, source: &Path) -> Result<PathBuf> {
    let mut command = toolchain.tool("clang++");
    command.args(["-c", "-O1", "-DNDEBUG", "-ffunction-sections", "-fno-pic"]);
    command.args(toolchain.config(&["--cxxflags"])?.split_whitespace()).arg(source);
    let key = (format!("{command:?}"), fs::read(source)?);
    toolchain.cached(source, key, |output| run(command.arg("-o").arg(output)).map(drop))
}
