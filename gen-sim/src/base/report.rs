//! What a session found: broken rules, bugs, and the cost of each launch.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::bug::Bug;
use super::folder::Folder;
use super::output::{append, warn};
use super::profile::Profile;
use super::rule::Violation;
use super::waiver::Ignored;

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
    /// Only in a profiled session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// This and the next two are known only of a kernel that has a line record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_bytes_per_item: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_bytes_per_thread: Option<u32>,
    /// Its key in [`Report::sources`], if the record has the text of its lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<u64>,
}

/// The instructions that one source line executed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCount {
    pub file: String,
    pub line: u32,
    pub instructions: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub text: String,
}

/// All that the processes of a session have done so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub gpu: String,
    pub violations: Vec<Violation>,
    /// One for each rule, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<Ignored>,
    /// In the order of their first happening.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bugs: Vec<Bug>,
    /// Some kernel had probes.
    #[serde(skip)]
    pub followed_probes: bool,
    pub launches: Vec<Launch>,
    /// The lines of the launches' kernels.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<u64, Vec<SourceLine>>,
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
                Entry::Launch(launch) => report.launches.push(*launch),
                Entry::Bug(bug) => _ = bug.add_to(&mut report.bugs),
                Entry::FollowedProbes => report.followed_probes = true,
                Entry::Source(key, lines) => _ = report.sources.insert(key, lines),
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
    Launch(Box<Launch>),
    Bug(Box<Bug>),
    FollowedProbes,
    Source(u64, Vec<SourceLine>),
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
        self.record(&Entry::Launch(launch.into()));
    }

    /// Only prints it.
    pub fn announce(&self, bug: &Bug) {
        if !self.quiet {
            warn(bug);
        }
    }

    pub fn bug(&self, bug: Bug) {
        self.record(&Entry::Bug(bug.into()));
    }

    pub fn followed_probes(&self) {
        self.record(&Entry::FollowedProbes);
    }

    pub fn source(&self, key: u64, lines: Vec<SourceLine>) {
        self.record(&Entry::Source(key, lines));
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
