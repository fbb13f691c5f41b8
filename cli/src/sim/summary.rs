//! `--summary`: each kernel's totals.

use gen_sim::{Ignored, Launch, Report};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const HEADINGS: [&str; 8] =
    ["kernel", "SIMD", "launches", "work-items", "instructions", "messages", "bytes", "cycles"];
const BUSIEST_LINES: usize = 10;

/// A row for each kernel, in the order of first launch. One that was built with `-g` has its name,
/// and a row for each of its busiest lines.
pub fn summary(report: &Report) -> String {
    let mut text = row(HEADINGS.map(String::from));
    for launches in by_kernel(&report.launches) {
        text += &totals(&launches);
        text += &busiest_lines(&launches);
    }
    for Ignored { rule, breaks, first } in &report.ignored {
        text += &format!("ignored breaks of rule {rule}: {breaks}, the first: {first}\n");
    }
    text
}

fn by_kernel(launches: &[Launch]) -> Vec<Vec<&Launch>> {
    let same_kernel =
        |a: &Launch, b: &Launch| a.kernel == b.kernel && a.simd == b.simd && a.name == b.name;
    let mut kernels: Vec<Vec<&Launch>> = Vec::new();
    for launch in launches {
        match kernels.iter_mut().find(|known| same_kernel(known[0], launch)) {
            Some(launches) => launches.push(launch),
            None => kernels.push(vec![launch]),
        }
    }
    kernels
}

fn row(cells: [String; HEADINGS.len()]) -> String {
    cells.map(|cell| format!("{cell:>15}")).concat() + "\n"
}

/// The row of one kernel's launches.
fn totals(launches: &[&Launch]) -> String {
    let total = |count: fn(&Launch) -> Option<u64>| {
        let sum: Option<u64> = launches.iter().map(|launch| count(launch)).sum();
        sum.map_or("-".to_owned(), |sum| sum.to_string())
    };
    let first = launches[0];
    row([
        first.name.clone().unwrap_or(format!("{:#x}", first.kernel)),
        first.simd.to_string(),
        launches.len().to_string(),
        total(|launch| Some(launch.work_items)),
        total(|launch| Some(launch.instructions)),
        total(|launch| Some(launch.messages)),
        total(|launch| Some(launch.bytes)),
        total(|launch| launch.cycles),
    ])
}

fn busiest_lines(launches: &[&Launch]) -> String {
    let mut sums = BTreeMap::new();
    for count in launches.iter().flat_map(|launch| &launch.lines) {
        *sums.entry((&count.file, count.line)).or_insert(0) += count.instructions;
    }
    let mut lines = Vec::from_iter(sums);
    lines.sort_by_key(|&(_, instructions)| Reverse(instructions));
    let row = |((file, line), count)| format!("{:>60}{count:>15}\n", format!("{file}:{line}"));
    lines.into_iter().take(BUSIEST_LINES).map(row).collect()
}
