//! Draws the workloads' ratios as an SVG bar chart.

use anyhow::{Context, Result};
use std::path::Path;

const ROW: usize = 16;
/// Where the bars start, and the length of a ratio of 1.
const LEFT: f64 = 150.0;
const UNIT: f64 = 300.0;
const LONGEST: f64 = 1.6;

pub fn draw(path: &Path, mut ratios: Vec<(&str, f64)>) -> Result<()> {
    ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
    let width = LEFT + UNIT * LONGEST + 50.0;
    let height = (ratios.len() + 3) * ROW;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='sans-serif' font-size='11'>\n<rect width='100%' height='100%' fill='white'/>\n\
         <text x='{LEFT}' y='{ROW}' font-size='13'>Modelled cycles, Cruller / Intel (shorter is faster)</text>\n"
    );
    for (index, (name, ratio)) in ratios.into_iter().enumerate() {
        let name = name.replace('&', "&amp;").replace('<', "&lt;");
        let top = (index + 2) * ROW;
        let length = UNIT * ratio.min(LONGEST);
        let line = top + ROW - 6;
        let colour = if ratio <= 1.0 { "#2a7ab0" } else { "#d08030" };
        svg += &format!(
            "<text x='{}' y='{line}' text-anchor='end'>{name}</text>\
             <rect x='{LEFT}' y='{top}' width='{length:.0}' height='{}' fill='{colour}'/>\
             <text x='{:.0}' y='{line}'>{ratio:.2}</text>\n",
            LEFT - 6.0,
            ROW - 4,
            LEFT + length + 4.0,
        );
    }
    svg += &format!(
        "<path d='M{} {}V{}' stroke='#444'/>\n</svg>\n",
        LEFT + UNIT,
        2 * ROW - 4,
        height - ROW
    );
    std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))
}
