//! Programs, and building them in the compiler's process.

use super::context::Context;
use super::object::{Kind, Object, Ref};
use crate::core::device::compiler::{Binary, Outcome, first_error, rebuild_options};
use crate::core::error::{Result, bail, ensure, error};
use crate::core::lock;
use crate::core::program::executable::Executable;
use crate::os::settings::SETTINGS;
use gen_binary::ProgramKind;
use gen_binary::il::Il;
use gen_binary::options::{Options, Stage};
use gen_binary::protocol::{Failure, Job, Portable, Source};
use opencl_sys::*;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};

/// What compiler messages call the application's source.
const SOURCE_NAME: &str = "program.cl";

pub enum Origin {
    Source(Vec<u8>),
    /// With the size of each specialisation constant, by its id.
    Spirv(Vec<u8>, HashMap<u32, usize>),
    Spir(Vec<u8>),
    Binary(Binary),
    Link,
}

/// The result of the last build, compilation or link.
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Binary>,
    executable: Option<Arc<Executable>>,
    /// The kernel objects in existence, which forbid a new build.
    pub(super) kernels: usize,
}

impl Build {
    pub(super) fn executable(&self) -> Result<Arc<Executable>> {
        self.executable.clone().ok_or_else(|| {
            let reason = match self.status {
                CL_BUILD_NONE => "the program has not been built",
                CL_BUILD_IN_PROGRESS => "the program is still being built",
                CL_BUILD_ERROR => "the program's last build failed: see its log",
                _ => "the program is an object or a library, and must be linked first",
            };
            error!(CL_INVALID_PROGRAM_EXECUTABLE, "{reason}")
        })
    }
}

pub struct Program {
    pub origin: Origin,
    build: Mutex<Build>,
    /// For the next build.
    specializations: Mutex<BTreeMap<u32, u128>>,
    pub context: Ref<Context>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

/// The error codes of one of the three calls that run the compiler.
struct Step {
    bad_options: cl_int,
    unavailable: cl_int,
    failure: cl_int,
}

const BUILD: Step = Step {
    bad_options: CL_INVALID_BUILD_OPTIONS,
    unavailable: CL_COMPILER_NOT_AVAILABLE,
    failure: CL_BUILD_PROGRAM_FAILURE,
};
const COMPILE: Step =
    Step { bad_options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE, ..BUILD };
const LINK: Step = Step {
    bad_options: CL_INVALID_LINKER_OPTIONS,
    unavailable: CL_LINKER_NOT_AVAILABLE,
    failure: CL_LINK_PROGRAM_FAILURE,
};

impl Program {
    pub fn new(context: Ref<Context>, origin: Origin) -> Ref<Program> {
        let build = Build {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary: origin.binary(),
            executable: None,
            kernels: 0,
        };
        Object::new(Program {
            origin,
            build: Mutex::new(build),
            specializations: Mutex::default(),
            context,
        })
    }

    pub fn last_build(&self) -> MutexGuard<'_, Build> {
        lock(&self.build)
    }

    pub fn executable(&self) -> Result<Arc<Executable>> {
        self.last_build().executable()
    }

    /// The program's text under the name by which the compiler is to know it.
    pub fn source(&self, name: &str) -> Option<Source> {
        let Origin::Source(text) = &self.origin else { return None };
        Some(Source { name: name.into(), text: text.clone() })
    }

    fn il(&self) -> Option<Il> {
        let (Origin::Spirv(module, _) | Origin::Spir(module)) = &self.origin else { return None };
        Some(Il { module: module.clone(), constants: lock(&self.specializations).clone() })
    }

    /// `value` is absent if the application's pointer is null.
    pub fn specialize(&self, id: u32, value: Option<&[u8]>) -> Result {
        let Origin::Spirv(_, sizes) = &self.origin else {
            bail!(
                CL_INVALID_PROGRAM,
                "the program was made from {}, not SPIR-V",
                self.origin.name()
            );
        };
        let Some(&size) = sizes.get(&id) else {
            bail!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}");
        };
        let Some(value) = value else { bail!(CL_INVALID_VALUE, "the value is null") };
        ensure!(
            value.len() == size,
            CL_INVALID_VALUE,
            "specialisation constant {id} has {size} bytes, not {}",
            value.len()
        );
        let bits = value.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
        lock(&self.specializations).insert(id, bits);
        Ok(())
    }

    pub fn build(&self, options: &str) -> Result {
        if let Origin::Binary(binary) = &self.origin {
            return self.run(&BUILD, options, || self.refresh(binary));
        }
        let job = self.source(SOURCE_NAME).map(Job::Build).or_else(|| self.il().map(Job::BuildIl));
        let job = job.ok_or_else(|| {
            error!(CL_INVALID_OPERATION, "a program made from a link cannot be built")
        })?;
        self.run(&BUILD, options, || self.context.device.run_compiler(options, job))
    }

    /// Applications take kernels from an executable binary without building it first, because
    /// other drivers let them.
    pub fn build_if_ready(&self) {
        let is_executable =
            self.origin.binary().is_some_and(|it| it.kind == ProgramKind::Executable);
        if is_executable && self.last_build().status == CL_BUILD_NONE {
            self.build("").ok();
        }
    }

    pub fn compile(&self, options: &str, headers: Vec<Source>) -> Result {
        let job = self.source(SOURCE_NAME).map(|source| Job::Compile { source, headers });
        let job = job.or_else(|| self.il().map(Job::CompileIl)).ok_or_else(|| {
            let origin = self.origin.name();
            error!(CL_INVALID_OPERATION, "a program made from {origin} cannot be compiled")
        })?;
        self.run(&COMPILE, options, || self.context.device.run_compiler(options, job))
    }

    pub fn link(&self, options: &str, inputs: &[Ref<Program>]) -> Result {
        let portable = |(index, input): (usize, &Ref<Program>)| match &input.last_build().binary {
            Some(binary) if binary.kind != ProgramKind::Executable => {
                Ok(Portable(binary.portable.clone()))
            }
            Some(_) => bail!(CL_INVALID_OPERATION, "input {index} is an executable already"),
            None => bail!(CL_INVALID_OPERATION, "input {index} has not been compiled"),
        };
        let inputs = inputs.iter().enumerate().map(portable).collect::<Result<_>>()?;
        self.run(&LINK, options, || self.context.device.run_compiler(options, Job::Link(inputs)))
    }

    /// Uses a stored binary's code only if this compiler made it for this GPU.
    fn refresh(&self, binary: &Binary) -> Outcome {
        let device = &self.context.device;
        if binary.kind == ProgramKind::Executable
            && binary.target == device.family().name
            && Some(&binary.compiler) == device.compiler_identity().as_ref()
        {
            return (String::new(), Ok(binary.clone()));
        }
        tracing::info!("rebuilding a binary that {:?} made for {}", binary.compiler, binary.target);
        device
            .run_compiler(rebuild_options(binary), Job::Rebuild(Portable(binary.portable.clone())))
    }

    /// Runs `make` with the program marked as busy but not locked, and records what came of it.
    fn run(&self, step: &Step, options: &str, make: impl FnOnce() -> Outcome) -> Result {
        self.begin_build(options)?;
        let stage = match self.origin {
            Origin::Source(_) => Stage::Compile,
            Origin::Spirv(..) | Origin::Spir(_) | Origin::Binary(_) => Stage::Translate,
            Origin::Link => Stage::Link,
        };
        let (mut log, binary) = match Options::parse(options, stage) {
            Ok(_) => make(),
            Err(error) => (format!("error: {error}\n"), Err(Failure::InvalidOptions)),
        };
        let binary = binary.map_err(|failure| {
            let status = match failure {
                Failure::InvalidOptions => step.bad_options,
                Failure::Unavailable => step.unavailable,
                Failure::LaterBinary if stage != Stage::Link => CL_INVALID_BINARY,
                Failure::LaterBinary | Failure::Build => step.failure,
            };
            error!(status, "{}", first_error(&log))
        });
        let loaded = binary.and_then(|binary| {
            let executable = self.load(&binary).map_err(|error| {
                const UNLOADED: &str = "the program could not be loaded into the GPU's memory";
                log += &format!("error: {UNLOADED}\n");
                error.with_status(CL_OUT_OF_RESOURCES).about(UNLOADED)
            })?;
            Ok((binary, executable))
        });
        if SETTINGS.print_build_logs {
            std::io::stderr().write_all(log.as_bytes()).ok();
        }

        let mut build = self.last_build();
        build.log = log;
        build.status = if loaded.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
        let (binary, executable) = loaded?;
        build.binary = Some(binary);
        build.executable = executable;
        Ok(())
    }

    fn begin_build(&self, options: &str) -> Result {
        let mut build = self.last_build();
        ensure!(
            build.kernels == 0,
            CL_INVALID_OPERATION,
            "the program still has kernel objects: release all {} first",
            build.kernels
        );
        ensure!(
            build.status != CL_BUILD_IN_PROGRESS,
            CL_INVALID_OPERATION,
            "another thread is building the program"
        );
        build.status = CL_BUILD_IN_PROGRESS;
        build.options = options.into();
        build.binary = self.origin.binary();
        build.executable = None;
        Ok(())
    }

    fn load(&self, binary: &Binary) -> Result<Option<Arc<Executable>>> {
        let load = || Executable::load(&self.context.gpu, binary.clone()).map(Arc::new);
        (binary.kind == ProgramKind::Executable).then(load).transpose()
    }
}

impl Origin {
    fn name(&self) -> &'static str {
        match self {
            Origin::Source(_) => "source",
            Origin::Spirv(..) => "SPIR-V",
            Origin::Spir(_) => "SPIR",
            Origin::Binary(_) => "a binary",
            Origin::Link => "a link",
        }
    }

    fn binary(&self) -> Option<Binary> {
        if let Origin::Binary(binary) = self { Some(binary.clone()) } else { None }
    }
}
