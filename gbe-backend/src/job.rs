//! The steps from a request to its reply.

use crate::error::{Error, Result};
use crate::executable::Executable;
use crate::llvm::{Context, Module};
use crate::settings::{self, Settings};
use crate::{clang, il, inputs, needs, portable, refusals};
use gen_binary::il::{Il, is_bitcode};
use gen_binary::options::{Options, Stage};
use gen_binary::protocol::{Emit, Failure, Job, Portable, Reply, Request, Source};
use gen_binary::{Constants, Program, ProgramKind};
use gen_device::{Family, Gpu};
use std::path::Path;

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
    let stage = match request.job {
        Job::Build(_) | Job::Compile { .. } => Stage::Compile,
        Job::Link(_) => Stage::Link,
        _ => Stage::Translate,
    };
    let options = match settings::parse_options(&request.options, stage) {
        Ok(options) => options,
        Err(error) => return Reply::failed(Failure::InvalidOptions, Error::new(error).0),
    };
    let Some(&Gpu { family, .. }) = Gpu::by_pci_id(request.pci_id) else {
        let error = Error::new(format_args!("no known GPU has the id {:#06x}", request.pci_id));
        return Reply::failed(Failure::Build, error.0);
    };
    let stored = match &request.job {
        Job::Link(inputs) => &inputs[..],
        Job::Rebuild(input) | Job::RebuildFlat { program: input, .. } => {
            std::slice::from_ref(input)
        }
        _ => &[],
    };
    if let Err(cause) = stored.iter().try_for_each(|input| portable::check_readable(&input.0)) {
        return Reply::failed(Failure::LaterBinary, Error::new(cause).0);
    }
    let is_quiet = options.no_warnings || matches!(request.job, Job::Rebuild(_));
    let warn = |word| format!("warning: ignoring the unknown option '{word}'\n");
    let log = options.ignored.iter().filter(|_| !is_quiet).map(warn).collect();
    let (context, emitted) = (Context::create(), Vec::new());
    let mut build = Build { request: &request, options, family, context, log, emitted };
    match build.program() {
        Ok(program) => Reply {
            log: build.log,
            program: Ok(program),
            emitted: build.emitted,
            dependencies: inputs::dependencies(),
        },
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
            Job::BuildIl(il) => (ProgramKind::Executable, self.translate(il)?),
            Job::CompileIl(il) => (ProgramKind::Object, self.translate(il)?),
            Job::Link(inputs) if self.options.create_library => {
                (ProgramKind::Library, self.link(inputs)?)
            }
            Job::Link(inputs) => (ProgramKind::Executable, self.link(inputs)?),
            Job::Rebuild(input) | Job::RebuildFlat { program: input, .. } => {
                (ProgramKind::Executable, self.read(&input.0)?)
            }
        };
        let mut program = Program {
            kind,
            compiler: identity()?,
            target: self.family.name.into(),
            options: self.request.options.clone(),
            portable: portable::write(&module),
            constants: Constants::default(),
            kernels: Vec::new(),
        };
        if kind == ProgramKind::Executable {
            self.generate_code(&mut module, &mut program)?;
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
        refusals::check_casts(&module)?;
        module.add_note(OPTIONS_NOTE, &self.request.options);
        Ok(module)
    }

    fn translate(&self, il: &Il) -> Result<Module> {
        let module = il::read(self.context, self.family, &self.options, il)?;
        module.add_note(OPTIONS_NOTE, &self.request.options);
        Ok(module)
    }

    fn read(&self, stored: &[u8]) -> Result<Module> {
        let damaged = |cause| Error::new(format_args!("the program's binary is damaged: {cause}"));
        portable::read(self.context, stored).map_err(damaged)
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
        if !matches!(self.request.job, Job::Build(_) | Job::RebuildFlat { .. }) {
            needs::check(module, self.family)?;
        }
        let notes = module.notes(OPTIONS_NOTE);
        let objects =
            notes.iter().map(|text| Options::parse(text, Stage::Translate).map_err(Error::new));
        let mut settings = Settings::new(&self.options, &objects.collect::<Result<Vec<_>>>()?)?;
        settings.controls.stateless |= matches!(self.request.job, Job::RebuildFlat { .. });
        if settings.print_assembly || !settings.controls.dump.is_empty() {
            inputs::forbid_caching();
        }
        settings.flushes_subnormals = !self.family.alu.has_float_denormals;
        settings.has_call_instruction = self.family.flow.has_wide_call;
        // Carrying lines through inlining costs a tenth of the time, so errors get theirs by
        // trying again.
        if !settings.debug_info {
            module.forget_lines();
        }
        self.emitted = self.make_executable(module, &settings, program).map_err(|error| {
            let again = self.read(&program.portable);
            let again =
                again.and_then(|mut lined| self.make_executable(&mut lined, &settings, program));
            again.err().unwrap_or(error)
        })?;
        Ok(())
    }

    fn make_executable(
        &self,
        module: &mut Module,
        settings: &Settings,
        program: &mut Program,
    ) -> Result<Vec<u8>> {
        let library = settings.controls.library.as_deref().map(|path| self.library(path));
        let widths = match &self.request.job {
            Job::RebuildFlat { widths, .. } => &widths[..],
            _ => &[],
        };
        let executable =
            Executable { family: self.family, settings, emit: self.request.emit, widths };
        executable.make(module, library.transpose()?, program)
    }

    /// Like the built-in library, a replacement has no lines of its own.
    fn library(&self, path: &Path) -> Result<Module> {
        let name = path.display().to_string();
        let blame = |cause| Error::new(format_args!("cannot read the library {name}: {cause}"));
        inputs::note_file(path);
        let text = std::fs::read(path).map_err(|error| blame(error.to_string()))?;
        let mut module = if is_bitcode(&text) {
            self.context.read(&text).map_err(blame)?
        } else {
            let options = Options { language: Some((3, 0)), ..Options::default() };
            let source = Source { name, text };
            let (log, module) =
                clang::compile(self.context, self.family, &options, &source, Some(&[]));
            module.ok_or(Error(log))?
        };
        module.forget_lines();
        Ok(module)
    }
}

fn identity() -> Result<String> {
    // A sandbox may have no /proc. The driver starts the compiler by its full path.
    let started_as = std::env::args_os().next().unwrap_or_default();
    (gen_binary::compiler_identity("/proc/self/exe".as_ref()))
        .or_else(|_| gen_binary::compiler_identity(started_as.as_ref()))
        .map_err(Error::new)
}
