//! Builds the C++ shim and the built-in library, and links clang and LLVM.

mod library;
mod link;
mod toolchain;

use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{fs, thread};
use toolchain::{Toolchain, files_in, run};

/// A file that includes any of the shim's headers includes this one.
const OWN_HEADER: &str = "\"marks.h\"";

fn main() -> Result<()> {
    let toolchain = &Toolchain::find()?;
    let (sources, headers): (Vec<_>, Vec<_>) =
        files_in("shim")?.into_iter().partition(|file| file.extension() == Some("cpp".as_ref()));
    let headers = &headers.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let objects = thread::scope(|scope| {
        let start = |source| scope.spawn(move || compile_shim(toolchain, source, headers));
        let jobs: Vec<_> = sources.iter().map(PathBuf::as_path).map(start).collect();
        library::build(toolchain)?;
        jobs.into_iter().map(|job| job.join().expect("no panic")).collect::<Result<Vec<_>>>()
    })?;
    link::with_llvm(toolchain, &objects)?;
    println!("cargo::rustc-env=CLANG_HEADERS={}", toolchain.clang_headers()?.display());
    println!("cargo::rustc-env=LLVM_RELEASE={}", toolchain.release);
    println!("cargo::rerun-if-changed=library\ncargo::rerun-if-changed=shim");
    Ok(())
}

fn compile_shim(toolchain: &Toolchain, source: &Path, headers: &[Vec<u8>]) -> Result<PathBuf> {
    let mut command = toolchain.tool("clang++");
    command.args(["-c", "-O1", "-DNDEBUG", "-ffunction-sections", "-fno-pic"]);
    command.args(toolchain.config(&["--cxxflags"])?.split_whitespace()).arg(source);
    let text = fs::read_to_string(source)?;
    let key = (format!("{command:?}"), text.contains(OWN_HEADER).then_some(headers), &text);
    toolchain.cached(source, key, |output| run(command.arg("-o").arg(output)).map(drop))
}
