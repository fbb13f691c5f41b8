//! A fault in a kernel's source, which `--check` has found.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// A global id.
pub type WorkItem = [u32; 3];

pub fn name_of_item([x, y, z]: WorkItem) -> String {
    format!("work-item ({x}, {y}, {z})")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BugKind {
    OutOfBounds,
    ReadOnly,
    Misaligned,
    Race,
    Uninitialised,
    Barrier,
}

impl Display for BugKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::OutOfBounds => "access out of bounds",
            Self::ReadOnly => "write to read-only memory",
            Self::Misaligned => "misaligned access",
            Self::Race => "data race",
            Self::Uninitialised => "use of an uninitialised value",
            Self::Barrier => "barrier that only some work-items reach",
        })
    }
}

/// What happens at one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub file: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<WorkItem>,
    /// What that work-item does.
    pub message: String,
    /// Of the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The `FILE:LINE` of each call that leads here, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bug {
    pub kind: BugKind,
    pub kernel: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// In elements if it is an array, and else in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<i64>,
    #[serde(flatten)]
    pub remark: Remark,
    /// The other side of a race, or where an uninitialised value came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Remark>,
    /// How often it happened. The rest describes the first time.
    pub count: u64,
}

impl Bug {
    /// The same lines, kind and variable. A race's two sides may come in either order.
    pub fn repeats(&self, earlier: &Self) -> bool {
        fn lines(bug: &Bug) -> [Option<(&str, u32)>; 2] {
            let sides = [Some(&bug.remark), bug.other.as_ref()];
            let mut lines = sides.map(|side| side.map(|it| (it.file.as_str(), it.line)));
            lines.sort();
            lines
        }
        self.kind == earlier.kind
            && self.kernel == earlier.kernel
            && self.variable == earlier.variable
            && lines(self) == lines(earlier)
    }

    /// Adds it to a list, or counts it there. Tells whether it is new.
    pub(crate) fn add_to(&self, known: &mut Vec<Self>) -> bool {
        match known.iter_mut().find(|earlier| self.repeats(earlier)) {
            Some(earlier) => {
                earlier.count += self.count;
                false
            }
            None => {
                known.push(self.clone());
                true
            }
        }
    }
}

impl Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let subject = self.work_item.map(|item| name_of_item(item) + " ").unwrap_or_default();
        write!(out, "\n  {}:{}: {subject}{}", self.file, self.line, self.message)?;
        if let Some(text) = &self.text {
            write!(out, "\n    | {}", printable(text.trim()))?;
        }
        self.callers.iter().try_for_each(|caller| write!(out, "\n    called from {caller}"))
    }
}

impl Display for Bug {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, in kernel {}{}", self.kind, self.kernel, self.remark)?;
        self.other.iter().try_for_each(|other| other.fmt(out))
    }
}

/// A line of source, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\t', "\u{fffd}")
}
