//! A kernel object and the arguments set on it.

use super::object::{Kind, Object, Ref};
use super::program::Program;
use super::queue::Queue;
use crate::core::command::Command;
use crate::core::command::launch::Launch;
use crate::core::command::parent::Parent;
use crate::core::command::range::{Limits, Range, Request};
use crate::core::command::specialize::specialized;
use crate::core::error::{Result, bail, error};
use crate::core::lock;
use crate::core::program::executable::Executable;
use crate::core::program::indirect::Indirect;
use crate::core::program::value::{ArgumentName, Value, Values};
use gen_binary::Surface;
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub struct Kernel {
    executable: Arc<Executable>,
    index: usize,
    values: Mutex<Values>,
    indirect: Mutex<Indirect>,
    pub program: Ref<Program>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn named(program: &Ref<Program>, name: &str) -> Result<Ref<Kernel>> {
        Kernel::new(program, |kernels| {
            kernels.iter().position(|kernel| kernel.name == name).ok_or_else(|| {
                let names = Vec::from_iter(kernels.iter().map(|kernel| &kernel.name));
                error!(CL_INVALID_KERNEL_NAME, "the program has no kernel {name:?}, only {names:?}")
            })
        })
    }

    pub fn numbered(program: &Ref<Program>, index: usize) -> Result<Ref<Kernel>> {
        Kernel::new(program, |kernels| {
            if index >= kernels.len() {
                bail!(CL_INVALID_KERNEL_NAME, "the program was rebuilt without kernel {index}");
            }
            Ok(index)
        })
    }

    /// Makes the kernel that `find` picks from the program's.
    fn new(
        program: &Ref<Program>,
        find: impl FnOnce(&[gen_binary::Kernel]) -> Result<usize>,
    ) -> Result<Ref<Kernel>> {
        let mut build = program.last_build();
        let executable = build.executable()?;
        let kernels = executable.binary.declared_kernels();
        let index = find(kernels)?;
        let values = Mutex::new(Arc::new(vec![Value::Unset; kernels[index].arguments.len()]));
        build.kernels += 1;
        Ok(Object::new(Kernel {
            executable,
            index,
            values,
            indirect: Mutex::default(),
            program: program.clone(),
        }))
    }

    pub fn duplicate(&self) -> Result<Ref<Kernel>> {
        let copy = Kernel::numbered(&self.program, self.index)?;
        *lock(&copy.values) = self.values();
        *lock(&copy.indirect) = lock(&self.indirect).clone();
        Ok(copy)
    }

    pub fn signature(&self) -> &gen_binary::Kernel {
        &self.executable.binary.kernels[self.index]
    }

    pub fn argument(&self, index: cl_uint) -> Result<&gen_binary::Argument> {
        let gen_binary::Kernel { name, arguments, .. } = self.signature();
        arguments.get(index as usize).ok_or_else(|| {
            let count = arguments.len();
            error!(CL_INVALID_ARG_INDEX, "there is no argument {index}: kernel {name} has {count}")
        })
    }

    /// How a reason starts that is about the argument: `argument 1, n,`.
    pub fn argument_name(&self, index: cl_uint) -> ArgumentName<'_> {
        ArgumentName { kernel: self.signature(), index: index as usize }
    }

    pub fn values(&self) -> Values {
        lock(&self.values).clone()
    }

    pub fn set(&self, index: usize, value: Value) {
        Arc::make_mut(&mut lock(&self.values))[index] = value;
    }

    pub fn change_indirect(&self, change: impl FnOnce(&mut Indirect)) {
        change(&mut lock(&self.indirect));
    }

    pub fn check_arguments_are_set(&self) -> Result {
        let unset = self.values().iter().position(|value| matches!(value, Value::Unset));
        if let Some(index) = unset {
            bail!(CL_INVALID_KERNEL_ARGS, "{} is not set", self.argument_name(index as cl_uint));
        }
        Ok(())
    }

    /// The work-groups that a launch would have, unless it has no work-items.
    pub fn range(&self, request: &Request) -> Result<Option<Range>> {
        Range::of(self.program.context.device, self.signature(), request)
    }

    /// The command that launches the kernel with the arguments that it has at present.
    pub fn launch(&self, request: &Request) -> Result<Command> {
        let context = &self.program.context;
        let Some(range) = self.range(request)? else { return Ok(Command::Nothing) };
        let values = self.values();
        let addresses = &context.addresses;
        let general =
            Launch::new(&context.gpu, addresses, &self.executable, self.index, values, range)?;
        let mut launch = specialized(general, &context.gpu, addresses);
        // Some runtimes allow every kernel all indirect access, though few kernels have any.
        if launch.signature().code.follows_addresses {
            launch.add_indirect(lock(&self.indirect).pointers(addresses));
        }
        if !launch.signature().code.reaches(Surface::Mailbox) {
            return Ok(Command::Launch(launch));
        }
        Ok(Command::Parent(Arc::new(Parent {
            launch,
            default_queue: Queue::default_on_device(context).and_then(|it| it.bits).unwrap_or(0),
            gpu: context.gpu.clone(),
            addresses: addresses.clone(),
        })))
    }

    pub fn limits(&self) -> Limits {
        Limits::of(self.program.context.device, self.signature())
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.last_build().kernels -= 1;
    }
}
