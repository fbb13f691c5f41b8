//! `cruller disasm`: shows the code in a program binary.

use anyhow::{Context, Result, ensure};
use gen_binary::{Code, Program, ProgramKind, Statistics};
use gen_device::Gpu;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// A binary from `cruller compile` or from CL_PROGRAM_BINARIES
    file: PathBuf,
}

pub fn run(Arguments { file }: Arguments) -> Result<ExitCode> {
    let name = file.display().to_string();
    let bytes = fs::read(&file).with_context(|| format!("cannot read {name}"))?;
    for program in gen_binary::read_binary(&bytes).with_context(|| name.clone())? {
        show(&program, &name)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn show(program: &Program, name: &str) -> Result<()> {
    ensure!(program.kind == ProgramKind::Executable, "{name} is not linked, so it has no Gen code");
    let target = &program.target;
    let gpu = Gpu::by_name(target)
        .with_context(|| format!("{name} is for {target:?}, an unknown GPU"))?;

    let mut sources = Sources::default();
    let mut out = io::stdout().lock();
    let mut start = 0;
    for kernel in &program.kernels {
        let kernel_name = kernel.name.escape_debug();
        let mut instructions = gen_isa::decode_all(gpu.family.encoding, &kernel.code.instructions)
            .with_context(|| format!("{name}: kernel {kernel_name}"))?;
        writeln!(out, "// kernel {kernel_name} for {target}: {}", summary(&kernel.code))?;
        let offsets = Vec::from_iter(instructions.iter().map(|decoded| decoded.offset));
        // Labels count from the start of the program, so that none repeats.
        for decoded in &mut instructions {
            decoded.offset += start;
        }
        start += kernel.code.instructions.len();
        let listing = gen_isa::listing(&instructions);
        write_with_sources(&mut out, &listing, offsets, &kernel.code, &mut sources)?;
        writeln!(out)?;
    }
    Ok(())
}

/// Writes a kernel's listing, with each source line above the instruction that starts it.
/// `offsets` are those of the listing's instructions within the kernel.
fn write_with_sources(
    out: &mut impl Write,
    listing: &str,
    offsets: Vec<usize>,
    code: &Code,
    sources: &mut Sources,
) -> io::Result<()> {
    let mut offsets = offsets.into_iter();
    let mut rows = code.lines.rows.iter().peekable();
    for line in listing.lines() {
        let is_instruction = line.starts_with(' ');
        if is_instruction
            && let Some(offset) = offsets.next()
            && let Some((_, location)) = rows.next_if(|(start, _)| *start as usize == offset)
            && let Some(file) = code.lines.files.get(usize::from(location.file))
        {
            writeln!(out, "// {}", sources.describe(file, location.line))?;
        }
        writeln!(out, "{line}")?;
    }
    Ok(())
}

/// Nothing for a file that is gone, or for a pipe or device, whose reading might never end.
fn read_lines(path: &Path) -> Vec<String> {
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).lines().map(String::from).collect()
}

/// The lines of each source file that is still there.
#[derive(Default)]
struct Sources(HashMap<String, Vec<String>>);

impl Sources {
    fn describe(&mut self, file: &str, line: u32) -> String {
        let lines = self.0.entry(file.to_owned()).or_insert_with(|| read_lines(Path::new(file)));
        let text = (line as usize).checked_sub(1).and_then(|index| lines.get(index));
        let text = text.map_or(String::new(), |text| format!(": {}", text.trim()));
        format!("{file}:{line}{text}").replace(char::is_control, " ")
    }
}

fn summary(code: &Code) -> String {
    let Statistics { instructions, registers, spills, fills, software_masks, .. } = code.statistics;
    let masks = if software_masks { "software" } else { "hardware" };
    format!(
        "SIMD{}, {masks} masks, {instructions} instructions, {registers} registers, {spills} spills, {fills} fills\n\
         // bytes of memory: {} local per group, {} private per work-item, {} scratch per thread",
        code.simd,
        code.local_bytes,
        code.private_bytes(),
        code.scratch_bytes_per_thread,
    )
}
