//! `cruller disasm`: shows the code in a program binary.

use anyhow::{Context, Result, ensure};
use gen_binary::{Code, Program, ProgramKind, Statistics};
use gen_device::Gpu;
use std::io::{self, Write};
use std::{fs, path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// A binary from `cruller compile` or from CL_PROGRAM_BINARIES
    file: PathBuf,
}

pub fn run(Arguments { file }: Arguments) -> Result<ExitCode> {
    let name = file.display();
    let bytes = fs::read(&file).with_context(|| format!("cannot read {name}"))?;
    let program = Program::from_bytes(&bytes).with_context(|| name.to_string())?;
    ensure!(program.kind == ProgramKind::Executable, "{name} is not linked, so it has no Gen code");
    let target = &program.target;
    let gpu = Gpu::by_name(target)
        .with_context(|| format!("{name} is for {target:?}, an unknown GPU"))?;

    let mut out = io::stdout().lock();
    for kernel in &program.kernels {
        let kernel_name = kernel.name.escape_debug();
        let instructions = gen_isa::decode_all(gpu.family.encoding, &kernel.code.instructions)
            .with_context(|| format!("{name}: kernel {kernel_name}"))?;
        writeln!(out, "// kernel {kernel_name} for {target}: {}", summary(&kernel.code))?;
        writeln!(out, "{}", gen_isa::listing(&instructions))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn summary(code: &Code) -> String {
    let Statistics { instructions, registers, spills, fills, software_masks, .. } = code.statistics;
    let masks = if software_masks { "software" } else { "hardware" };
    format!(
        "SIMD{}, {masks} masks, {instructions} instructions, {registers} registers, {spills} spills, {fills} fills\n\
         // bytes of memory: {} local per group, {} private per work-item, {} scratch per thread",
        code.simd, code.local_bytes, code.private_bytes_per_lane, code.scratch_bytes_per_thread,
    )
}
