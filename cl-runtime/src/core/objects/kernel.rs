//! A kernel object and the arguments set on it.

use crate::core::command::range::Limits;
use crate::core::error::{Error, Result};
use crate::core::lock;
use crate::core::objects::{Kind, Object, Program, Ref};
use crate::core::program::executable::Executable;
use crate::core::program::value::{Value, Values};
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub struct Kernel {
    pub executable: Arc<Executable>,
    pub index: usize,
    values: Mutex<Values>,
    pub program: Ref<Program>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    /// Makes the kernel that `find` picks from the program's.
    pub fn new(
        program: &Ref<Program>,
        find: impl FnOnce(&[gen_binary::Kernel]) -> Option<usize>,
    ) -> Result<Ref<Kernel>> {
        let mut build = program.last_build();
        let executable = build
            .executable
            .clone()
            .ok_or_else(|| Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "a check failed"))?;
        let kernels = &executable.binary.kernels;
        let index = find(kernels)
            .filter(|&at| at < kernels.len())
            .ok_or_else(|| Error::new(CL_INVALID_KERNEL_NAME, "a check failed"))?;
        let values = Mutex::new(Arc::new(vec![Value::Unset; kernels[index].arguments.len()]));
        build.kernels += 1;
        Ok(Object::new(Kernel { executable, index, values, program: program.clone() }))
    }

    pub fn duplicate(&self) -> Result<Ref<Kernel>> {
        let copy = Kernel::new(&self.program, |_| Some(self.index))?;
        *lock(&copy.values) = self.values();
        Ok(copy)
    }

    pub fn signature(&self) -> &gen_binary::Kernel {
        &self.executable.binary.kernels[self.index]
    }

    pub fn argument(&self, index: cl_uint) -> Result<&gen_binary::Argument> {
        self.signature()
            .arguments
            .get(index as usize)
            .ok_or_else(|| Error::new(CL_INVALID_ARG_INDEX, "a check failed"))
    }

    pub fn values(&self) -> Values {
        lock(&self.values).clone()
    }

    pub fn set(&self, index: usize, value: Value) {
        Arc::make_mut(&mut lock(&self.values))[index] = value;
    }

    pub fn set_indirect(&self, addresses: &[usize]) {
        let mut values = lock(&self.values);
        let arguments = self.signature().arguments.len();
        Arc::make_mut(&mut values)
            .splice(arguments.., addresses.iter().copied().map(Value::Shared));
    }

    pub fn limits(&self) -> Limits {
        let (signature, device) = (self.signature(), &self.program.context.device);
        Limits {
            max_size: device.max_group_size(&signature.code),
            required: signature.required_group_size,
            allows_partial_groups: signature.allows_partial_groups,
            simd: signature.code.simd,
            subslices: device.adapter.subslices,
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.last_build().kernels -= 1;
    }
}
