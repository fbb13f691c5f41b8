//! The steps from a request to its reply.

use crate::error::{Error, Result};
use crate::import::{self, Data};
use crate::llvm::{Context, Module};
use crate::settings::Settings;
use crate::{clang, optimize, signature};
use gen_binary::options::{Options, Stage};
use gen_binary::protocol::{Emit, Failure, Job, Portable, Reply, Request, Source};
use gen_binary::{Constants, Kernel, Program, ProgramKind};
use gen_device::{Family, Gpu};
use std::io::Write;

/// The note in portable IR that holds the options of each source in it.
const OPTIONS_NOTE: &str = "cruller.options";

struct Build<'a> {
    request: &'a Request,
    options: Options,
    family: &'static Family,
    context: Context,
    log: String,
    emitted: Vec<u8>,
}

pub fn run(request: Request) -> Reply {
    let stage = if matches!(request.job, Job::Link(_)) { Stage::Link } else { Stage::Compile };
    let options = match Options::parse(&request.options, stage) {
        Ok(options) => options,
        Err(error) => return Reply::failed(Failure::InvalidOptions, Error::new(error).0),
    };
    let Some(&Gpu { family, .. }) = Gpu::by_pci_id(request.pci_id) else {
        let error = Error::new(format_args!("no known GPU has the id {:#06x}", request.pci_id));
        return Reply::failed(Failure::Build, error.0);
    };
    let (context, log, emitted) = (Context::create(), String::new(), Vec::new());
    let mut build = Build { request: &request, options, family, context, log, emitted };
    match build.program() {
        Ok(program) => Reply { log: build.log, program: Ok(program), emitted: build.emitted },
        Err(Error(lines)) => Reply::failed(Failure::Build, build.log + &lines),
    }
}

impl Build<'_> {
    fn program(&mut self) -> Result<Program> {
        let (kind, mut module) = match &self.request.job {
            Job::Build(source) => (ProgramKind::Executable, self.compile(source, None)?),
            Job::Compile { source, headers } => {
                (ProgramKind::Object, self.compile(source, Some(headers))?)
            }
            Job::Link(inputs) if self.options.create_library => {
                (ProgramKind::Library, self.link(inputs)?)
            }
            Job::Link(inputs) => (ProgramKind::Executable, self.link(inputs)?),
            Job::Rebuild(input) | Job::RebuildFlat(input) => {
                (ProgramKind::Executable, self.read(&input.0)?)
            }
        };
        let mut program = Program {
            kind,
            compiler: identity()?,
            target: self.family.name.into(),
            options: self.request.options.clone(),
            portable: module.bitcode(),
            constants: Constants::default(),
            kernels: Vec::new(),
        };
        if kind == ProgramKind::Executable {
            // Carrying lines through inlining costs a tenth of the time, and only errors use them.
            module.forget_lines();
            if let Err(error) = self.generate_code(&mut module, &mut program) {
                let mut with_lines = self.read(&program.portable)?;
                return Err(self
                    .generate_code(&mut with_lines, &mut program)
                    .err()
                    .unwrap_or(error));
            }
        }
        match self.request.emit {
            Some(Emit::LlvmText) => self.emitted = module.text(),
            Some(Emit::LlvmBitcode) => self.emitted = module.bitcode(),
            _ => {}
        }
        // The process is about to end, which frees it faster.
        std::mem::forget(module);
        Ok(program)
    }

    fn compile(&mut self, source: &Source, headers: Option<&[Source]>) -> Result<Module> {
        let (log, module) =
            clang::compile(self.context, self.family, &self.options, source, headers);
        self.log += &log;
        let module = module.ok_or(Error(String::new()))?;
        module.add_note(OPTIONS_NOTE, &self.request.options);
        Ok(module)
    }

    fn read(&self, bitcode: &[u8]) -> Result<Module> {
        let damaged = |cause| Error::new(format_args!("the program's binary is damaged: {cause}"));
        self.context.read(bitcode).map_err(damaged)
    }

    fn link(&self, inputs: &[Portable]) -> Result<Module> {
        let (first, rest) = inputs.split_first().ok_or_else(|| Error::new("nothing to link"))?;
        let mut module = self.read(&first.0)?;
        for input in rest {
            module.link(self.read(&input.0)?).map_err(Error::new)?;
        }
        Ok(module)
    }

    fn generate_code(&mut self, module: &mut Module, program: &mut Program) -> Result<()> {
        let notes = module.notes(OPTIONS_NOTE);
        let objects =
            notes.iter().map(|text| Options::parse(text, Stage::Compile).map_err(Error::new));
        let settings = Settings::new(&self.options, &objects.collect::<Result<Vec<_>>>()?)?;
        program.kernels =
            module.kernels().map(|k| signature::describe(module, k)).collect::<Result<_>>()?;
        optimize::run(module, &settings)?;
        let data = Data::lay_out(module)?;
        for kernel in &mut program.kernels {
            let source = module.function(&kernel.name).expect("kernels are never deleted");
            let flat_arguments = matches!(self.request.job, Job::RebuildFlat(_));
            let function = import::kernel(module, source, kernel, &data, flat_arguments)?;
            if self.request.emit == Some(Emit::GenIr) {
                let mut optimized = function.clone();
                gbe_codegen::optimize(&mut optimized);
                self.emitted.extend(format!("{optimized}\n").bytes());
            }
            let simd = kernel.required_sub_group_size.or(settings.codegen.simd);
            let choices = gbe_codegen::Settings { simd, ..settings.codegen };
            kernel.code =
                gbe_codegen::compile(function, self.family, &choices).map_err(|error| {
                    Error::at(source, format_args!("in kernel '{}': {error}", kernel.name))
                })?;
            if self.request.emit == Some(Emit::Assembly) {
                self.emitted.extend(self.assembly(kernel)?.bytes());
            }
            if settings.print_assembly {
                // The application may have closed its output, which is no reason to fail.
                std::io::stdout().write_all(self.assembly(kernel)?.as_bytes()).ok();
            }
        }
        program.constants = data.constants;
        Ok(())
    }

    fn assembly(&self, Kernel { name, code, .. }: &Kernel) -> Result<String> {
        let instructions =
            gen_isa::decode_all(self.family.encoding, &code.instructions).map_err(Error::new)?;
        Ok(format!("// kernel {name}, SIMD{}\n{}\n", code.simd, gen_isa::listing(&instructions)))
    }
}

fn identity() -> Result<String> {
    gen_binary::compiler_identity("/proc/self/exe".as_ref()).map_err(Error::new)
}
