//! Runs and compiles small programs.

use std::process::Command;
use tempfile::NamedTempFile;
use utests::{Program, buffer, build, installation, read, run};

/// What `count` work-items of kernel `k` leave in its one argument, `words` ints that start as 0.
pub fn results(source: &str, options: &str, count: usize, words: usize) -> Vec<i32> {
    results_of(&build(source, options), count, words)
}

/// [`results`] of a program that is built already.
pub fn results_of(program: &Program, count: usize, words: usize) -> Vec<i32> {
    let out = buffer(&vec![0; words]);
    run(program, "k", &[&out], &[count], &[count]);
    read(&out)
}

/// A file for the offline compiler.
pub struct Source(NamedTempFile);

impl Source {
    pub fn new(text: &str) -> Source {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Source(file)
    }

    /// The command that prints it in the form `emit`.
    pub fn compile(&self, emit: &str, options: &str) -> Command {
        let mut command = Command::new(installation().command());
        command.args(["compile", "-t", "skl", "-o", "-", "--emit", emit]);
        command.arg(format!("--options={options}")).arg(self.0.path());
        command
    }
}
