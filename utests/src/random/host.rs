//! The reference: a kernel's own text, compiled unoptimised for this machine's CPU.

use super::case::{Answer, Case};
use crate::stack::llvm_tool;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

const BUILTINS: &str = include_str!("host_builtins.cl");
const ENTRY: &str = include_str!("host_entry.cl");
const SCHEDULER: &str = include_str!("host_scheduler.c");

/// A kernel that the generator got wrong traps instead of giving an answer.
const TRAPS: [&str; 2] = [
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,array-bounds,float-cast-overflow",
    "-fsanitize-trap=all",
];

/// Keeps its answers in a folder, which several processes may share.
pub struct Host {
    cache: PathBuf,
    scheduler: PathBuf,
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} ended with {}:\n{errors}", output.status);
    Ok(output.stdout)
}

/// The file for `key`. If it is missing, `make` writes `made` in the scratch folder that it gets.
fn cached(cache: &Path, key: impl Hash, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let path = cache.join(format!("{:016x}", hasher.finish()));
    if !path.exists() {
        let scratch = tempfile::tempdir_in(cache)?;
        make(scratch.path())?;
        fs::rename(scratch.path().join("made"), &path)?;
    }
    Ok(path)
}

/// The host's tools have no use for the simulator that the caller may be running on.
fn command(mut command: Command, folder: &Path) -> Command {
    command.current_dir(folder).env_remove("LD_PRELOAD");
    command
}

impl Host {
    pub fn new(cache: &Path) -> Result<Self> {
        fs::create_dir_all(cache)?;
        let cache = cache.canonicalize()?;
        let scheduler = cached(&cache, SCHEDULER, |folder| {
            fs::write(folder.join("scheduler.c"), SCHEDULER)?;
            let mut clang = command(llvm_tool("clang"), folder);
            run(clang.args(["-O1", "-c", "scheduler.c", "-o", "made"])).map(drop)
        })?;
        Ok(Self { cache, scheduler })
    }

    pub fn run(&self, case: &Case) -> Result<Answer> {
        let key = (BUILTINS, ENTRY, SCHEDULER, &case.source, &case.buffers);
        let answer = cached(&self.cache, key, |folder| {
            let program = self.compile(case, folder)?;
            let output = execute(&program, case, folder)?;
            Ok(fs::write(folder.join("made"), output)?)
        })?;
        let bytes = fs::read(answer)?;
        let start = bytes.len().checked_sub(case.written_bytes()).context("the answer is short")?;
        let (printed, words) = bytes.split_at(start);
        Ok(Answer {
            words: words.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect(),
            printed: String::from_utf8(printed.into())?,
        })
    }

    /// Makes a program of the kernel, in `folder`.
    fn compile(&self, case: &Case, folder: &Path) -> Result<PathBuf> {
        let extra = case.extra_arguments_on_host();
        let source = &case.source;
        let text = format!("{BUILTINS}#define EXTRA_ARGUMENTS {extra}\n#line 1\n{source}{ENTRY}");
        fs::write(folder.join("host.cl"), text)?;
        let mut clang = command(llvm_tool("clang"), folder);
        clang.args(["-O0", "-w", "-cl-std=CL1.2", "-cl-no-stdinc", "-include", "opencl-c-base.h"]);
        clang.args(TRAPS);
        clang.args(["host.cl", "-o", "host", "-lm"]).arg(&self.scheduler);
        run(&mut clang)?;
        Ok(folder.join("host"))
    }
}

/// What the kernel prints, followed by the buffers that it writes.
fn execute(program: &Path, case: &Case, folder: &Path) -> Result<Vec<u8>> {
    let input = folder.join("input");
    fs::write(&input, bytemuck::cast_slice(&case.buffers.concat()))?;
    let geometry = [case.geometry.local, case.geometry.groups, case.geometry.offset];
    let sizes = case.buffers.iter().map(|buffer| size_of_val(&buffer[..]));
    let numbers = geometry.into_iter().flatten().chain(sizes);
    let mut host = command(Command::new(program), folder);
    run(host.args(numbers.map(|number| number.to_string())).stdin(File::open(input)?))
}
