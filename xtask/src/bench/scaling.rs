//! The table of growth: our compiler's time and memory for kernels of several shapes, at two sizes.

use super::{Contenders, builds, ratio_cell};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use utests::random::RandomKernel;

const GROWTH: usize = 10;

/// Its name, how many parts the smaller kernel has, and the source for a number of parts.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 8] = [
    ("Lines of arithmetic", 1000, |count| {
        kernel("", count, |i| format!("x = rotate(x ^ y, {}u) + {i}; y += x >> 3;", i % 31))
    }),
    ("Loads and stores", 300, |count| {
        kernel("", count, |i| format!("x += v[g + {}]; v[{i} * n + g] = x;", 7 * i))
    }),
    ("Branches", 200, |count| {
        kernel("", count, |i| format!("if (x % {} < y) y = v[x / n + {i}]; else x += y;", i + 2))
    }),
    ("Cases of a switch", 200, |count| {
        let cases = (0..count).map(|i| format!("case {}: x = v[y + {i}] * {i}; break;", 3 * i));
        kernel(&format!("switch (x) {{ {} }}", cases.collect::<String>()), 0, |_| String::new())
    }),
    ("Loops in a row", 50, |count| {
        kernel("", count, |i| format!("for (uint i = y & 3; i < n; i++) x = x * v[i + {i}] + y;"))
    }),
    ("Values live across a loop", 100, |count| {
        let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
        let start = each(&|i| format!("uint a{i} = v[g + {i}];"));
        let turn = each(&|i| format!("a{i} ^= a{} + i;", (i + 1) % count));
        let before = format!("{start} for (uint i = 0; i < n; i++) {{ {turn} }}");
        kernel(&before, count, |i| format!("x = x * 31 + a{i};"))
    }),
    ("Calls of maths functions", 20, |count| {
        kernel("float f = x;", count, |i| format!("f = sin(f + {i}) * pow(f, y); x += f;"))
    }),
    ("Random statements", 200, |count| RandomKernel::new(1, count as u32).source()),
];

fn kernel(start: &str, count: usize, part: fn(usize) -> String) -> String {
    let parts: Vec<String> = (0..count).map(part).collect();
    format!(
        "kernel void k(global uint *v, uint n) {{
            uint g = get_global_id(0), x = v[g], y = v[g + 1];
            {start}\n{}\nv[g] = x + y;\n}}",
        parts.join("\n")
    )
}

pub fn report(contenders: &Contenders, repeats: u32, folder: &Path) -> Result<()> {
    println!("| Kernel | Parts | Compile CPU ms | Peak MiB |\n|---|--:|--:|--:|");
    for (index, (name, small, source)) in SHAPES.into_iter().enumerate() {
        let command = |count: usize| {
            let file = folder.join(format!("shape-{index}-{count}.cl"));
            fs::write(&file, source(count)).map(|()| builds::compile(&contenders.ours, &file, "-w"))
        };
        let commands = [command(GROWTH * small)?, command(small)?];
        let cells = builds::measure(commands, repeats, folder).context(name)?;
        let cells = cells.map(|[large, small]| ratio_cell(large, small)).join(" | ");
        println!("| {name} | {} / {small} | {cells} |", GROWTH * small);
    }
    println!();
    Ok(())
}
