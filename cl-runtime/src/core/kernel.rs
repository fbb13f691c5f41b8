//! A kernel object and the arguments set on it.

use super::executable::Executable;
use super::memory::Memory;
use super::object::{Kind, Object, Ref};
use super::program::Program;
use super::range::Limits;
use super::{Result, lock};
use drm_intel::Buffer;
use gen_binary::ArgumentKind;
use opencl_sys::*;
use smallvec::SmallVec;
use std::sync::{Arc, Mutex, Weak};

#[derive(Clone)]
pub enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Null,
    /// Setting an argument does not keep the buffer alive.
    Memory(Weak<Object<Memory>>),
    /// An address in shared virtual memory.
    Shared(usize),
    LocalBytes(usize),
    /// A buffer of the driver's.
    Own(Arc<Buffer>),
}

/// One value for each argument, then the shared memory that the kernel reaches in other ways.
/// Launches share the list until it changes.
pub type Values = Arc<Vec<Value>>;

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
        let executable = build.executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)?;
        let kernels = &executable.binary.kernels;
        let index = find(kernels).filter(|&at| at < kernels.len()).ok_or(CL_INVALID_KERNEL_NAME)?;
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
        self.signature().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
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

/// Lays out local memory: the kernel's own, then that of each `__local` argument in order. Returns
/// where argument `index` starts or, for an index past the last, the total.
pub fn local_offset(kernel: &gen_binary::Kernel, values: &[Value], index: usize) -> u64 {
    let mut offset = u64::from(kernel.code.local_bytes);
    for (at, (argument, value)) in kernel.arguments.iter().zip(values).enumerate() {
        if let (ArgumentKind::Local { alignment }, &Value::LocalBytes(bytes)) =
            (argument.kind, value)
        {
            // Data-port messages address dwords.
            let alignment = u64::from(alignment.max(4));
            offset = offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
            if at == index {
                break;
            }
            offset = offset.saturating_add(bytes as u64);
        }
    }
    offset
}

pub fn local_bytes(kernel: &gen_binary::Kernel, values: &[Value]) -> u64 {
    local_offset(kernel, values, usize::MAX)
}
