//! OpenCL C itself: what builds, what the log says of the rest, and what the constructs do.

mod constructs;
mod diagnostics;
mod dialect;
mod extensions;
mod optimizer;
mod options;

use std::process::Command;
use tempfile::NamedTempFile;
use utests::{buffer, build, installation, read, run};

/// What `count` work-items of kernel `k` leave in its one argument, `words` ints that start as 0.
fn results(source: &str, options: &str, count: usize, words: usize) -> Vec<i32> {
    let out = buffer(&vec![0; words]);
    run(&build(source, options), "k", &[&out], &[count], &[count]);
    read(&out)
}

/// A file for the offline compiler.
struct Source(NamedTempFile);

impl Source {
    fn new(text: &str) -> Source {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Source(file)
    }

    /// The command that prints it in the form `emit`.
    fn compile(&self, emit: &str, options: &str) -> Command {
        let mut command = Command::new(installation().command());
        command.args(["compile", "-t", "skl", "-o", "-", "--emit", emit]);
        command.arg(format!("--options={options}")).arg(self.0.path());
        command
    }
}
