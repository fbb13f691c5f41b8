//! The steps from a request to its reply.

use crate::builtins::replace_opaque_types;
use crate::check::{needs, refusals};
use crate::describe;
use crate::error::{Error, Problem, Result};
use crate::executable::{self, Executable};
use crate::llvm::{Compilation, Context, Module, Scope};
use crate::portable;
use crate::process::{inputs, phase};
use crate::read::clang::{self, Detail};
use crate::read::il;
use crate::settings::{self, Settings};
use crate::signature;
use gen_binary::features::{self, FP64_VALUES, FP64_VARIABLE, Feature};
use gen_binary::il::{Il, is_bitcode};
use gen_binary::options::{Options, OutputFiles, Stage};
use gen_binary::protocol::{Emit, Failure, Job, Portable, Reply, Request, Source};
use gen_binary::{Constants, Fact, Kernel, Program, ProgramKind};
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
        Err(error) => return Reply::failed(Failure::InvalidOptions, error.to_string()),
    };
    let Some(&Gpu { family, .. }) = Gpu::by_pci_id(request.pci_id) else {
        let error = Error::from(Problem::UnknownGpu(request.pci_id));
        return Reply::failed(Failure::Build, error.to_string());
    };
    let family = match features::with_requested_fp64(family) {
        Ok(family) => family,
        Err(value) => {
            let variable = FP64_VARIABLE.into();
            let error =
                Error::from(Problem::BadVariable { variable, value, expected: FP64_VALUES });
            return Reply::failed(Failure::Build, error.to_string());
        }
    };
    let stored = match &request.job {
        Job::Link(inputs) => &inputs[..],
        Job::Rebuild(input) | Job::RebuildFlat { program: input, .. } => {
            std::slice::from_ref(input)
        }
        _ => &[],
    };
    if let Err(error) = stored.iter().try_for_each(|input| portable::check_readable(&input.0)) {
        return Reply::failed(Failure::LaterBinary, error.to_string());
    }
    let is_quiet = options.no_warnings || matches!(request.job, Job::Rebuild(_));
    let warn = |word| format!("warning: ignoring the unknown option '{word}'\n");
    let log = options.ignored.iter().filter(|_| !is_quiet).map(warn).collect();
    let context = Context::create();
    let mut build = Build { request: &request, options, family, context, log, emitted: Vec::new() };
    match build.program() {
        Ok(program) => Reply {
            log: build.log,
            program: Ok(program),
            emitted: build.emitted,
            dependencies: inputs::dependencies(),
        },
        Err(error) => {
            Reply::failed(Failure::Build, with_advice(format!("{}{error}", build.log), family))
        }
    }
}

fn with_advice(mut log: String, family: &Family) -> String {
    let wants_doubles = ["fp64", "Float64", "'double"].iter().any(|sign| log.contains(sign));
    if wants_doubles && !features::offers(family, Feature::KhrFp64) {
        log +=
            &format!("note: this GPU has no doubles, and {FP64_VARIABLE}=emulate adds slow ones\n");
    }
    log
}

impl Build<'_> {
    fn program(&mut self) -> Result<Program> {
        let (kind, mut module) = match &self.request.job {
            Job::Build(source) => {
                (ProgramKind::Executable, self.compile(source, &[], Scope::WholeProgram)?)
            }
            Job::Compile { source, headers } => {
                (ProgramKind::Object, self.compile(source, headers, Scope::Part)?)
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
            Job::Specialize { kernel, facts } => return self.variant(kernel, facts),
        };
        let files = self.output_files();
        write_file(&files.llvm_text, || module.text())?;
        write_file(&files.llvm_bitcode, || module.bitcode())?;
        let portable = phase("storing the IR", || portable::write(&module));
        let mut program = Program { portable, ..self.empty_program(kind)? };
        if kind == ProgramKind::Executable {
            self.generate_code(&mut module, &mut program)?;
            if files.assembly.is_some() {
                let listing = executable::listing(self.family, &program.kernels)?;
                write_file(&files.assembly, || listing.into_bytes())?;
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

    /// A rebuild has the options that its binary holds, which are not the application's wish.
    fn output_files(&self) -> OutputFiles {
        match self.request.job {
            Job::Rebuild(_) | Job::RebuildFlat { .. } => OutputFiles::default(),
            _ => self.options.files.clone(),
        }
    }

    fn empty_program(&self, kind: ProgramKind) -> Result<Program> {
        Ok(Program {
            kind,
            compiler: identity()?,
            target: self.family.name.into(),
            options: self.request.options.clone(),
            portable: Vec::new(),
            constants: Constants::default(),
            kernels: Vec::new(),
        })
    }

    fn variant(&self, general: &Kernel, facts: &[Fact]) -> Result<Program> {
        let settings = Settings::new(&self.options, &[], self.family)?;
        let kernels = vec![executable::specialize(general, facts, self.family, &settings)?];
        Ok(Program { kernels, ..self.empty_program(ProgramKind::Executable)? })
    }

    fn compile(&mut self, source: &Source, headers: &[Source], scope: Scope) -> Result<Module> {
        let settings = Settings::new(&self.options, &[], self.family)?;
        let names_variables = settings.places_variables || settings.sends_probes();
        let detail = if names_variables { Detail::Variables } else { Detail::Lines };
        let Compilation { messages, module } = clang::compile(
            self.context,
            self.family,
            &self.options,
            source,
            headers,
            scope,
            detail,
        );
        let Some(mut module) = module else { return Err(Error::Clang(messages)) };
        self.log += &messages;
        refusals::check_casts(&module)?;
        replace_opaque_types(&mut module)?;
        if !self.options.kernel_argument_info {
            module.kernels().for_each(signature::hide_argument_names);
        }
        if !settings.controls.probes.is_empty() {
            [source].into_iter().chain(headers).for_each(|it| describe::keep_source(&module, it));
        }
        module.add_note(OPTIONS_NOTE, &self.request.options);
        Ok(module)
    }

    fn translate(&self, il: &Il) -> Result<Module> {
        let read = || il::read(self.context, self.family, &self.options, il);
        let mut module = phase("reading the IL", read)?;
        replace_opaque_types(&mut module)?;
        module.add_note(OPTIONS_NOTE, &self.request.options);
        Ok(module)
    }

    fn read(&self, stored: &[u8]) -> Result<Module> {
        phase("reading stored IR", || portable::read(self.context, stored))
    }

    fn link(&self, inputs: &[Portable]) -> Result<Module> {
        let (first, rest) = inputs.split_first().ok_or(Problem::NothingToLink)?;
        let mut module = self.read(&first.0)?;
        for input in rest {
            module.link(self.read(&input.0)?).map_err(Problem::Link)?;
        }
        Ok(module)
    }

    fn generate_code(&mut self, module: &mut Module, program: &mut Program) -> Result<()> {
        if !matches!(self.request.job, Job::Build(_) | Job::RebuildFlat { .. }) {
            needs::check(module, self.family)?;
        }
        let mut objects = Vec::new();
        for text in module.notes(OPTIONS_NOTE) {
            objects.push(Options::parse(&text, Stage::Translate).map_err(Problem::Option)?);
        }
        let mut settings = Settings::new(&self.options, &objects, self.family)?;
        settings.controls.stateless |= matches!(self.request.job, Job::RebuildFlat { .. });
        if settings.print_assembly || !settings.controls.dump.is_empty() {
            inputs::forbid_caching();
        }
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
        inputs::note_file(path);
        let text = std::fs::read(path)
            .map_err(|cause| Problem::LibraryFile { path: path.into(), cause })?;
        let mut module = if is_bitcode(&text) {
            Module::read(self.context, &text)
                .map_err(|cause| Problem::LibraryBitcode { path: path.into(), cause })?
        } else {
            let options = Options { language: Some((3, 0)), ..Options::default() };
            let source = Source { name: path.display().to_string(), text };
            let Compilation { messages, module } = clang::compile(
                self.context,
                self.family,
                &options,
                &source,
                &[],
                Scope::Part,
                Detail::Lines,
            );
            module.ok_or(Error::Clang(messages))?
        };
        module.forget_lines();
        Ok(module)
    }
}

fn write_file(path: &Option<String>, contents: impl FnOnce() -> Vec<u8>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    inputs::forbid_caching();
    Ok(std::fs::write(path, contents())
        .map_err(|cause| Problem::Dump { path: path.into(), cause })?)
}

fn identity() -> Result<String> {
    // A sandbox may have no /proc. The driver starts the compiler by its full path.
    let started_as = std::env::args_os().next().unwrap_or_default();
    let identity = gen_binary::compiler_identity("/proc/self/exe".as_ref())
        .or_else(|_| gen_binary::compiler_identity(started_as.as_ref()));
    Ok(identity.map_err(Problem::Identity)?)
}
