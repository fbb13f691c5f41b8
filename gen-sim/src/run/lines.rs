//! Sums what a walker's instructions did by their source lines.

use std::collections::BTreeMap;

use gen_binary::Record;
use gen_binary::lines::Location;

use crate::base::profile::Profile;
use crate::base::report::LineCount;

/// `executed` gives each instruction's line and how often it ran.
pub fn by_line(
    record: &Record,
    executed: impl Iterator<Item = (Option<Location>, u64)>,
    mut profiles: BTreeMap<Option<Location>, Profile>,
) -> Vec<LineCount> {
    let mut sums = BTreeMap::new();
    for (location, count) in executed {
        location.into_iter().for_each(|location| *sums.entry(location).or_insert(0) += count);
    }
    let entry = |(location, instructions): (Location, u64)| LineCount {
        file: record.file_of(location).to_owned(),
        line: location.line,
        instructions,
        profile: profiles.remove(&Some(location)),
    };
    let mut lines = Vec::from_iter(sums.into_iter().map(entry));
    lines.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    lines
}
