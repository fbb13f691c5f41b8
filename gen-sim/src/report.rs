//! What a session found: broken rules, and the cost of each launch.

use std::fmt::{self, Display};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Folder;

/// A broken rule of `docs/simulator.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub rule: u8,
    pub message: String,
    /// The instruction, command or system call at fault.
    pub location: Option<String>,
    pub thread: Option<String>,
}

impl Violation {
    #[cold]
    pub(crate) fn new(rule: u8, message: impl Display) -> Box<Self> {
        Box::new(Self { rule, message: message.to_string(), location: None, thread: None })
    }

    /// Names the culprit, unless a closer one is known.
    #[cold]
    pub(crate) fn at(mut self: Box<Self>, location: impl Display) -> Box<Self> {
        self.location.get_or_insert_with(|| location.to_string());
        self
    }
}

impl Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "rule {} is broken: {}", self.rule, self.message)?;
        for (preposition, detail) in [("at", &self.location), ("in", &self.thread)] {
            if let Some(detail) = detail {
                write!(out, "\n  {preposition} {detail}")?;
            }
        }
        Ok(())
    }
}

/// The breaks of a rule that is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ignored {
    pub rule: u8,
    pub breaks: u64,
    /// The message of the first.
    pub first: String,
}

/// One walker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// The GPU address of the kernel's code.
    pub kernel: u64,
    pub work_items: u64,
    pub groups: u64,
    pub simd: u32,
    pub threads: u64,
    /// Executed, over all threads.
    pub instructions: u64,
    pub messages: u64,
    /// Those of them that move spilled registers.
    pub scratch_messages: u64,
    /// Read and written by enabled lanes, local memory and scratch included.
    pub bytes: u64,
    /// Modelled, and only with timing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    /// This and the lines are known only of a kernel that has a line record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<LineCount>,
}

/// The instructions that one source line executed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCount {
    pub file: String,
    pub line: u32,
    pub instructions: u64,
}

/// All that the processes of a session have done so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub gpu: String,
    pub violations: Vec<Violation>,
    /// One for each rule, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<Ignored>,
    pub launches: Vec<Launch>,
}

impl Report {
    pub(crate) fn read(folder: &Folder) -> io::Result<Self> {
        let gpu = folder.settings()?.gpu().family.name.to_owned();
        let mut report = Self { gpu, ..Self::default() };
        // A process may be in the middle of the last line.
        let journal = fs::read_to_string(folder.journal())?;
        for line in journal.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            match serde_json::from_str(line)? {
                Entry::Violation(violation) => report.violations.push(violation),
                Entry::Ignored(more) => {
                    match report.ignored.binary_search_by_key(&more.rule, |known| known.rule) {
                        Ok(index) => report.ignored[index].breaks += more.breaks,
                        Err(index) => report.ignored.insert(index, more),
                    }
                }
                Entry::Launch(launch) => report.launches.push(launch),
            }
        }
        Ok(report)
    }

    /// The report of the session that this process runs in, if it runs in one.
    pub fn current() -> Option<Self> {
        Self::read(Folder::current()?).ok()
    }
}

#[derive(Serialize, Deserialize)]
enum Entry {
    Violation(Violation),
    Ignored(Ignored),
    Launch(Launch),
}

/// The file to which every process of a session appends its findings, one to a line.
#[derive(Clone, Debug)]
pub(crate) struct Journal {
    pub path: PathBuf,
    pub quiet: bool,
}

impl Journal {
    pub fn violation(&self, violation: Violation) {
        if !self.quiet {
            warn(&violation);
        }
        self.record(&Entry::Violation(violation));
    }

    pub fn ignored(&self, ignored: Ignored) {
        self.record(&Entry::Ignored(ignored));
    }

    pub fn launch(&self, launch: Launch) {
        self.record(&Entry::Launch(launch));
    }

    fn record(&self, entry: &Entry) {
        // A test may have removed its session while a batch was running.
        if !self.quiet || self.path.exists() {
            append(
                &self.path,
                &(serde_json::to_string(entry).expect("entries are plain data") + "\n"),
            );
        }
    }
}

/// The file is not kept open, so the application never meets a descriptor of ours.
pub(crate) fn append(path: &Path, text: &str) {
    let file = OpenOptions::new().append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        warn(&format_args!("cannot write {}: {error}", path.display()));
    }
}

fn warn(message: &dyn Display) {
    // With standard error closed there is nobody to tell.
    io::stderr().write_all(format!("cruller sim: {message}\n").as_bytes()).ok();
}
