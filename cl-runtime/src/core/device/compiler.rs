//! Calls of the compiler's process, and what to do with a binary that another compiler made.

use super::Device;
use super::cache::Slot;
use gen_binary::protocol::{Failure, Invocation, Job, Request};
use gen_binary::{ProgramKind, features};
use gen_device::{Family, Gpu};
use std::sync::Arc;

pub type Binary = Arc<gen_binary::Program>;
/// A compiler's log, and a binary or the reason for none.
pub type Outcome = (String, Result<Binary, Failure>);

/// The line of a log that best says why a build failed.
pub fn first_error(log: &str) -> &str {
    let line = log.lines().find(|line| line.contains("error"));
    line.or(log.lines().next()).unwrap_or("the compiler gave no reason")
}

/// A job that has read all that it needs of the environment.
pub struct Compilation {
    request: Request,
    slot: Option<Slot>,
    invocation: Invocation,
}

impl Compilation {
    pub fn run(self) -> Outcome {
        let Compilation { request, slot, invocation } = self;
        let cached = slot.as_ref().and_then(Slot::read);
        let reply = cached.inspect(|_| tracing::info!("took a build from the cache"));
        let reply = reply.unwrap_or_else(|| {
            let reply = invocation.run(request);
            slot.inspect(|slot| slot.write(&reply));
            reply
        });
        (reply.log, reply.program.map(Arc::new))
    }
}

impl Device {
    /// Of a binary's programs, the one for this GPU, or else the likeliest to rebuild for it.
    pub fn choose(&self, programs: Vec<gen_binary::Program>) -> gen_binary::Program {
        let ours = self.family();
        let lacking = |from: &Family, to: &Family| {
            features::extensions(from).filter(|&it| !features::offers(to, it)).count()
        };
        let distance = |program: &gen_binary::Program| match Gpu::by_name(&program.target) {
            Some(Gpu { family, .. }) => {
                (lacking(family, ours), lacking(ours, family), family.name != ours.name)
            }
            None => (usize::MAX, 0, true),
        };
        programs.into_iter().min_by_key(distance).expect("a binary has a program")
    }

    pub fn run_compiler(&self, options: &str, job: Job) -> Outcome {
        self.prepare(options, job).run()
    }

    pub fn prepare(&self, options: &str, job: Job) -> Compilation {
        let request =
            Request { pci_id: self.adapter.gpu.pci_id, options: options.into(), job, emit: None };
        let slot = self.compiler_identity().and_then(|compiler| Slot::new(&request, compiler));
        Compilation { request, slot, invocation: Invocation::new(&self.compiler) }
    }

    /// Read each time, because an upgrade may replace the compiler under a running application.
    pub fn compiler_identity(&self) -> Option<String> {
        let identity = gen_binary::compiler_identity(&self.compiler);
        identity.inspect_err(|error| tracing::warn!("{}: {error}", self.compiler.display())).ok()
    }
}

/// The options with which to make an executable from a binary's portable IR.
pub fn rebuild_options(binary: &gen_binary::Program) -> &str {
    // A library's options only tell the linker what to make.
    if binary.kind == ProgramKind::Library { "" } else { &binary.options }
}
