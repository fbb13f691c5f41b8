//! Names the source lines of a kernel whose code is preceded by a line record, in the format that
//! `docs/controls.md` gives.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Deserialize;

use crate::base::report::LineCount;
use crate::gpu::walker::Walker;

const MARK: &[u8; 8] = b"GenLines";

#[derive(Clone, Copy, Deserialize)]
struct Location {
    file: usize,
    line: u32,
}

#[derive(Deserialize)]
pub struct Source {
    pub kernel: String,
    files: Vec<String>,
    rows: Vec<(u32, Location)>,
}

impl Source {
    pub fn of(walker: &Walker) -> Option<Source> {
        let before = |bytes: u32| {
            let start = walker.dispatch.kernel.checked_sub(bytes.into())?;
            let mut found = Vec::new();
            walker
                .memory
                .is_mapped(start, bytes as usize)
                .then(|| found.resize(bytes as usize, 0))?;
            walker.memory.read(start, &mut found).ok().map(|()| found)
        };
        let size = before(16)?.strip_suffix(MARK)?.first_chunk().copied()?;
        let record = before(u32::from_le_bytes(size))?;
        serde_json::Deserializer::from_slice(&record).into_iter().next()?.ok()
    }

    /// The file and line of the instruction this far into the kernel.
    pub fn at(&self, distance: u64) -> Option<(&str, u32)> {
        let row = self.rows.partition_point(|row| u64::from(row.0) <= distance).checked_sub(1)?;
        let Location { file, line } = self.rows[row].1;
        Some((self.files.get(file)?, line))
    }

    /// Adds up, by line, how often the instruction at each distance ran.
    pub fn profile(&self, executed: impl Iterator<Item = (u64, u64)>) -> Vec<LineCount> {
        let mut sums = BTreeMap::new();
        for (distance, count) in executed {
            self.at(distance)
                .into_iter()
                .for_each(|place| *sums.entry(place).or_insert(0) += count);
        }
        let entry = |((file, line), instructions): ((&str, u32), u64)| LineCount {
            file: file.to_owned(),
            line,
            instructions,
        };
        sums.into_iter().map(entry).collect()
    }
}

/// Names an instruction by its distance from the kernel's start.
pub fn locate(walker: &Walker, offset: usize, what: &dyn Display) -> String {
    let distance = walker.distance_into_kernel(offset);
    let line = Source::of(walker)
        .and_then(|source| source.at(distance).map(|(file, line)| format!(" ({file}:{line})")));
    let kernel = walker.dispatch.kernel;
    format!("kernel {kernel:#x}{:+}{}: {what}", distance as i64, line.unwrap_or_default())
}
