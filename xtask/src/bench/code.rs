//! Tables of generated code: modelled cycles and exact counts.

use super::launch::{self, Cost};
use super::list::Workload;
use super::{Contenders, chart, geometric_mean, ratio_cell};
use anyhow::{Context, Error, Result};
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

pub struct Row {
    name: String,
    ours: Cost,
    peer: Cost,
    earlier: Option<Cost>,
}

impl Row {
    pub fn new(name: &str, ours: Cost, peer: Cost) -> Row {
        Row { name: name.into(), ours, peer, earlier: None }
    }

    fn ratio(&self, (_, count): Column) -> f64 {
        count(&self.ours) as f64 / count(&self.peer) as f64
    }
}

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
    failures: Vec<Error>,
}

fn measure(contenders: &Contenders, workload: &Workload, folder: &Path) -> Result<Vec<Row>> {
    let run = |target, name| launch::measure(target, workload, &folder.join(name)).context(name);
    let ours = run(&contenders.ours, "Cruller")?;
    let peer = run(&contenders.peer, "peer")?;
    launch::compare(workload, &ours, &peer)?;
    let earlier =
        contenders.earlier.as_ref().map(|other| run(&other.driver, "earlier")).transpose()?;
    let earlier = earlier.map(|outcome| outcome.cost);
    Ok(vec![Row { earlier, ..Row::new(&workload.name, ours.cost, peer.cost) }])
}

impl Table {
    pub fn of(outcomes: Vec<Result<Vec<Row>>>) -> Table {
        let mut table = Table::default();
        for outcome in outcomes {
            match outcome {
                Ok(rows) => table.rows.extend(rows),
                Err(error) => table.failures.push(error),
            }
        }
        table
    }

    pub fn of_workloads(contenders: &Contenders, workloads: &[Workload], folder: &Path) -> Table {
        let row = |(index, workload): (usize, &Workload)| {
            let folder = folder.join(format!("{index}-{}", workload.kernel));
            measure(contenders, workload, &folder).with_context(|| workload.name.clone())
        };
        Table::of(workloads.par_iter().enumerate().map(row).collect())
    }

    pub fn draw(&self, path: &Path) -> Result<()> {
        chart::draw(path, self.rows.iter().map(|row| (&*row.name, row.ratio(COLUMNS[0]))).collect())
    }

    /// Tells whether everything ran right, and nothing got slower.
    pub fn print(&self, subject: &str) -> bool {
        let headings = COLUMNS.map(|column| column.0).join(" | ");
        println!("| {subject} | SIMD | {headings} | Spill messages |");
        println!("|---|--:|{}--:|", "--:|".repeat(COLUMNS.len()));
        for Row { name, ours, peer, .. } in &self.rows {
            let cells =
                COLUMNS.map(|(_, count)| ratio_cell(count(ours) as f64, count(peer) as f64));
            let widths = format!("{} / {}", ours.simd, peer.simd);
            let spills = format!("{} / {}", ours.spills, peer.spills);
            println!("| {name} | {widths} | {} | {spills} |", cells.join(" | "));
        }
        let ratios = |column| self.rows.iter().map(move |row| row.ratio(column));
        let mean = |column| format!("{:.2}", geometric_mean(ratios(column)));
        println!("| Geometric mean | | {} | |", COLUMNS.map(mean).join(" | "));
        println!("| Highest | | {:.2} | | | | |\n", ratios(COLUMNS[0]).fold(0.0, f64::max));

        self.failures.iter().for_each(|error| println!("Failed: {error:#}"));
        let mut is_good = self.failures.is_empty();
        for row in &self.rows {
            let now = row.ours.cycles as f64;
            let before = row.earlier.unwrap_or(row.ours).cycles as f64;
            if now > before * REGRESSION {
                let cell = ratio_cell(now, before);
                println!("Slower than the other revision: {}, {cell}", row.name);
                is_good = false;
            }
        }
        is_good
    }
}
