//! Runs a test's kernels under `cruller sim`, in a second process of the same test.

use crate::desk::Desk;
use std::io::Write;
use std::process::{Output, Stdio};
use std::{env, thread};
use utests::Device;

const OPTIONS_VARIABLE: &str = "GUEST_OPTIONS";

/// In the second process, the build options that the test has asked for.
pub fn guest_options() -> Option<String> {
    env::var(OPTIONS_VARIABLE).ok()
}

/// The names of a source's kernels, each of which follows `start`.
pub fn kernel_names<'a>(source: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| line.strip_prefix(start)?.split([')', '(']).next())
}

pub fn open() -> Device {
    Device::open().unwrap()
}

pub struct Visit {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

/// `flags` are for `cruller sim`, and `input` is typed at its prompt.
pub fn visit(desk: &Desk, flags: &str, options: &str, input: &str) -> Visit {
    let mut command = desk.cruller(&format!("sim {flags} --"));
    command.arg(env::current_exe().unwrap()).args(["--exact", "--nocapture"]);
    command.arg(thread::current().name().unwrap()).env(OPTIONS_VARIABLE, options);
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Visit { succeeded: status.success(), stdout, stderr }
}
