//! `cruller compile`: the offline compiler.

mod controls;
mod header;
mod output;

use anyhow::{Context, Result, ensure};
use cl_client::Installation;
use gen_binary::il::{self, Il};
use gen_binary::protocol::{self, Emit, Job, Request, Source};
use gen_binary::{Program, Statistics};
use gen_device::Gpu;
use output::{Output, is_standard_output, same_file};
use std::collections::HashSet;
use std::io::{self, Write};
use std::{fs, path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// The GPUs to compile for, separated by commas: names such as skl, or PCI ids
    #[arg(short, long, value_name = "GPU", required = true, value_delimiter = ',')]
    #[arg(value_parser = crate::gpu_name::parse)]
    target: Vec<&'static Gpu>,
    /// Where the result goes; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Build options, as clBuildProgram takes them
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
    /// What to write
    #[arg(long, value_name = "KIND", value_enum, default_value_t = Kind::Binary)]
    emit: Kind,
    /// Also write a C header that describes each kernel
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
    /// Print each kernel's SIMD width, instructions, registers and spills
    #[arg(long)]
    stats: bool,
    /// OpenCL C source, a SPIR-V module or SPIR bitcode
    file: PathBuf,
    #[command(flatten)]
    controls: controls::ControlFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// What clCreateProgramWithBinary loads
    Binary,
    /// Linked and optimised LLVM IR, as text
    LlvmIr,
    /// The same, as bitcode
    LlvmBc,
    /// Gen IR
    GenIr,
    /// Gen assembly
    Asm,
}

impl Kind {
    fn emit(self) -> Option<Emit> {
        match self {
            Kind::Binary => None,
            Kind::LlvmIr => Some(Emit::LlvmText),
            Kind::LlvmBc => Some(Emit::LlvmBitcode),
            Kind::GenIr => Some(Emit::GenIr),
            Kind::Asm => Some(Emit::Assembly),
        }
    }
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    let mut families = HashSet::new();
    arguments.target.retain(|gpu| families.insert(gpu.family.name));
    arguments.check()?;
    let Some(Compiled { programs, emitted }) = arguments.compile()? else {
        return Ok(ExitCode::FAILURE);
    };

    let bytes = emitted.unwrap_or_else(|| gen_binary::write_binary(&programs));
    let mut outputs = vec![Output::prepare(&arguments.output, bytes)?];
    if let Some(path) = &arguments.header {
        let namesake = if is_standard_output(path) { &arguments.file } else { path };
        let text = header::write(namesake, &arguments.file, &programs);
        outputs.push(Output::prepare(path, text.into())?);
    }
    outputs.into_iter().try_for_each(Output::finish)?;
    if arguments.stats {
        let lines = statistics(&programs);
        if arguments.outputs().any(|path| is_standard_output(path)) {
            io::stderr().write_all(lines.as_bytes())?;
        } else {
            io::stdout().write_all(lines.as_bytes())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Default)]
struct Compiled {
    /// One for each GPU.
    programs: Vec<Program>,
    /// What `--emit` asked for, unless that is the binary.
    emitted: Option<Vec<u8>>,
}

impl Arguments {
    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.output].into_iter().chain(&self.header)
    }

    fn check(&self) -> Result<()> {
        let Arguments { target, output, emit, header, file, .. } = self;
        ensure!(
            !self.outputs().any(|path| same_file(path, file)),
            "the output would overwrite the source {}",
            file.display()
        );
        ensure!(
            !header.as_ref().is_some_and(|header| same_file(header, output)),
            "the header would overwrite the output {}",
            output.display()
        );
        ensure!(
            target.len() == 1 || emit.emit().is_none(),
            "only a binary can be for several GPUs"
        );
        Ok(())
    }

    fn job(&self) -> Result<Job> {
        let name = self.file.display().to_string();
        let text = fs::read(&self.file).with_context(|| format!("cannot read {name}"))?;
        if il::is_spirv(&text) || il::is_bitcode(&text) {
            Ok(Job::BuildIl(Il { module: text, ..Il::default() }))
        } else {
            Ok(Job::Build(Source { name, text }))
        }
    }

    /// Prints the compiler's messages, and gives nothing if there were errors.
    fn compile(&self) -> Result<Option<Compiled>> {
        let compiler = Installation::current()?.compiler();
        let job = self.job()?;
        let emit = self.emit.emit();
        let mut options = self.controls.after(self.options.clone());
        if self.header.is_some() {
            options.insert_str(0, "-cl-kernel-arg-info ");
        }
        let mut compiled = Compiled::default();
        // GPUs usually give the same warnings, which are printed once.
        let mut logs = HashSet::new();
        for gpu in &self.target {
            let request =
                Request { pci_id: gpu.pci_id, options: options.clone(), job: job.clone(), emit };
            let reply = protocol::run_compiler(&compiler, request);
            if logs.insert(reply.log.clone()) {
                io::stderr().write_all(reply.log.as_bytes())?;
            }
            let Ok(program) = reply.program else {
                if self.target.len() > 1 {
                    writeln!(io::stderr(), "note: while compiling for {}", gpu.family.name)?;
                }
                return Ok(None);
            };
            compiled.programs.push(program);
            compiled.emitted = emit.map(|_| reply.emitted);
        }
        Ok(Some(compiled))
    }
}

fn statistics(programs: &[Program]) -> String {
    let mut lines = String::new();
    for Program { target, kernels, .. } in programs {
        for kernel in kernels {
            let name = kernel.name.escape_debug();
            let simd = kernel.code.simd;
            let Statistics { instructions, registers, spills, fills, .. } = kernel.code.statistics;
            lines += &format!(
                "{name} for {target}: SIMD{simd}, {instructions} instructions, \
                 {registers} registers, {spills} spills, {fills} fills\n"
            );
        }
    }
    lines
}
