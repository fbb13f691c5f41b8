//! The table of generated code: each workload's modelled cycles and exact counts.

use super::launch::{self, Cost};
use super::list::Workload;
use super::{Contenders, chart, geometric_mean, ratio_cell};
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::path::Path;

type Column = (&'static str, fn(&Cost) -> u64);

const COLUMNS: [Column; 4] = [
    ("Modelled cycles", |cost| cost.cycles),
    ("Instructions", |cost| cost.instructions),
    ("Messages", |cost| cost.messages),
    ("Bytes moved", |cost| cost.bytes),
];
/// The model is exact, so this only keeps trivial changes out of the list.
const REGRESSION: f64 = 1.02;

struct Row<'a> {
    name: &'a str,
    ours: Cost,
    intel: Cost,
    earlier: Option<Cost>,
}

fn measure<'a>(contenders: &Contenders, workload: &'a Workload, folder: &Path) -> Result<Row<'a>> {
    let run = |target, name| launch::measure(target, workload, &folder.join(name)).context(name);
    let ours = run(&contenders.ours, "Cruller")?;
    let intel = run(&contenders.intel, "Intel")?;
    launch::compare(workload, &ours, &intel)?;
    let earlier =
        contenders.earlier.as_ref().map(|other| run(&other.driver, "earlier")).transpose()?;
    Ok(Row {
        name: &workload.kernel,
        ours: ours.cost,
        intel: intel.cost,
        earlier: earlier.map(|e| e.cost),
    })
}

/// Tells whether every workload ran right, and none got slower.
pub fn report(
    contenders: &Contenders,
    workloads: &[Workload],
    folder: &Path,
    picture: Option<&Path>,
) -> Result<bool> {
    let outcomes: Vec<Result<Row>> = (workloads.par_iter().enumerate())
        .map(|(index, workload)| {
            let folder = folder.join(format!("{index}-{}", workload.kernel));
            measure(contenders, workload, &folder).with_context(|| workload.kernel.clone())
        })
        .collect();
    let rows: Vec<&Row> = outcomes.iter().flatten().collect();
    let ratio = |row: &Row, (_, count): Column| count(&row.ours) as f64 / count(&row.intel) as f64;
    println!(
        "| Workload | SIMD | {} | Spill messages |",
        COLUMNS.map(|column| column.0).join(" | ")
    );
    println!("|---|--:|{}--:|", "--:|".repeat(COLUMNS.len()));
    for Row { name, ours, intel, .. } in &rows {
        let cells = COLUMNS.map(|(_, count)| ratio_cell(count(ours) as f64, count(intel) as f64));
        let widths = format!("{} / {}", ours.simd, intel.simd);
        let spills = format!("{} / {}", ours.spills, intel.spills);
        println!("| {name} | {widths} | {} | {spills} |", cells.join(" | "));
    }
    let mean = |column| format!("{:.2}", geometric_mean(rows.iter().map(|row| ratio(row, column))));
    println!("| Geometric mean | | {} | |\n", COLUMNS.map(mean).join(" | "));
    if let Some(path) = picture {
        chart::draw(path, rows.iter().map(|row| (row.name, ratio(row, COLUMNS[0]))).collect())?;
    }

    let mut is_good = rows.len() == outcomes.len();
    for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
        println!("Failed: {error:#}");
    }
    for row in &rows {
        let now = row.ours.cycles as f64;
        let before = row.earlier.unwrap_or(row.ours).cycles as f64;
        if now > before * REGRESSION {
            println!("Slower than the other revision: {}, {}", row.name, ratio_cell(now, before));
            is_good = false;
        }
    }
    Ok(is_good)
}
