//! `--summary`: each kernel's totals, and with timing, why it takes as long as it does.

use super::explanation::{Finding, facts, findings, name_of_cause, percent};
use super::kernels::{Kernel, name_of_line};
use gen_sim::profile::Profile;
use gen_sim::{Ignored, Report, printable};
use std::cmp::Reverse;

const HEADINGS: [&str; 8] =
    ["kernel", "SIMD", "launches", "work-items", "instructions", "messages", "bytes", "cycles"];
const BUSIEST_LINES: usize = 10;
/// Of a line's text.
const MOST_CHARACTERS: usize = 70;

/// A row for each kernel, in the order of first launch, and then what is known of each.
pub fn summary(report: &Report) -> String {
    let kernels = Kernel::all_in(report);
    let mut text = row(HEADINGS.map(String::from));
    text.extend(kernels.iter().map(totals));
    for kernel in kernels.iter().filter(|it| it.profile.is_some() || !it.lines.is_empty()) {
        text += &format!("\n{}\n", printable(&kernel.name()));
        text.extend(kernel.profile.iter().map(|whole| explanation(kernel, whole)));
        text += &busiest_lines(kernel);
    }
    for Ignored { rule, breaks, first } in &report.ignored {
        text += &format!("ignored breaks of rule {rule}: {breaks}, the first: {first}\n");
    }
    text
}

fn row(cells: [String; HEADINGS.len()]) -> String {
    cells.map(|cell| format!("{cell:>15}")).concat() + "\n"
}

fn totals(kernel: &Kernel) -> String {
    let cycles: Option<u64> = kernel.launches.iter().map(|launch| launch.cycles).sum();
    row([
        printable(&kernel.name()),
        kernel.first().simd.to_string(),
        kernel.launches.len().to_string(),
        kernel.total(|launch| launch.work_items).to_string(),
        kernel.total(|launch| launch.instructions).to_string(),
        kernel.total(|launch| launch.messages).to_string(),
        kernel.total(|launch| launch.bytes).to_string(),
        cycles.map_or("-".into(), |cycles| cycles.to_string()),
    ])
}

fn explanation(kernel: &Kernel, whole: &Profile) -> String {
    let mut text = String::new();
    for (number, Finding { cause, percent, place, advice }) in (1..).zip(findings(kernel, whole)) {
        let place =
            place.map(|place| format!(", most at {}", printable(&place))).unwrap_or_default();
        let cause = name_of_cause(cause);
        text += &format!("  {number}. {cause}: {percent}% of the modelled cycles{place}\n");
        text += &format!("     {advice}\n");
    }
    if text.is_empty() {
        text += "  No finding.\n";
    }
    text.extend(facts(kernel, whole).map(|(name, value)| format!("  {name:<16}{value}\n")));
    text
}

/// By cycles if they are modelled, and else by instructions.
fn busiest_lines(kernel: &Kernel) -> String {
    let mut lines = Vec::from_iter(&kernel.lines);
    lines.sort_by_key(|(_, line)| Reverse((line.profile.cycles, line.instructions)));
    lines.truncate(BUSIEST_LINES);
    let width = lines.iter().map(|&(&at, _)| name_of_line(at).chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for (&at, line) in lines {
        let amount = match &kernel.profile {
            Some(whole) => {
                let cycles = line.profile.cycles;
                format!("{:>4}%{cycles:>12} cycles", percent(cycles, whole.cycles))
            }
            None => format!("{:>12} instructions", line.instructions),
        };
        let source = kernel.text_of(at).unwrap_or_default().trim();
        let row = format!("  {amount}  {:<width$}  {source:.MOST_CHARACTERS$}", name_of_line(at));
        text += &(printable(row.trim_end()) + "\n");
    }
    text
}
