//! Which source line each instruction came from, for programs built with `-g`.

use serde::{Deserialize, Serialize};

/// A line of one of [`LineTable::files`]. Line 0 is none.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Location {
    pub file: u16,
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineTable {
    pub files: Vec<String>,
    /// Rising offsets into the kernel's code. Each location holds until the next.
    pub rows: Vec<(u32, Location)>,
}
