//! What a kernel's pointer and image arguments refer to during one launch.

use crate::core::error::{Error, Result};
use crate::core::objects::{Context, Memory, Ref};
use crate::core::program::value::Value;
use drm_intel::{Adapter, Binding, Buffer};
use gen_binary::{Argument, ArgumentKind, BUFFER_ARGUMENT_ALIGNMENT, ImageAccess};
use opencl_sys::{CL_INVALID_KERNEL_ARGS, CL_MEM_READ_ONLY};
use std::sync::Arc;

pub enum Pointer {
    Memory(Ref<Memory>),
    /// An address in shared virtual memory. A kernel may be given one that it never follows, so
    /// it need not lie in any allocation.
    Shared {
        address: u64,
        allocation: Option<Arc<Buffer>>,
    },
}

impl Pointer {
    /// `None` for values that are not pointers, or are null.
    pub fn resolve(value: &Value, context: &Context) -> Result<Option<Pointer>> {
        Ok(match *value {
            Value::Unset => return Err(Error::new(CL_INVALID_KERNEL_ARGS, "a check failed")),
            Value::Memory(ref memory) => {
                let memory = memory
                    .upgrade()
                    .ok_or_else(|| Error::new(CL_INVALID_KERNEL_ARGS, "a check failed"))?;
                memory.check_acquired()?;
                Some(Pointer::Memory(memory))
            }
            Value::Shared(address) => {
                let allocation = context.shared.find(address, 0).map(|(buffer, _)| buffer);
                Some(Pointer::Shared { address: address as u64, allocation })
            }
            Value::Own(ref buffer) => {
                let (address, allocation) = (buffer.gpu_address(), Some(buffer.clone()));
                Some(Pointer::Shared { address, allocation })
            }
            Value::Null | Value::Bytes(_) | Value::LocalBytes(_) => None,
        })
    }

    pub fn memory(&self) -> Option<&Ref<Memory>> {
        if let Pointer::Memory(memory) = self { Some(memory) } else { None }
    }

    pub fn buffer(&self) -> Option<&Arc<Buffer>> {
        match self {
            Pointer::Memory(memory) => Some(&memory.buffer),
            Pointer::Shared { allocation, .. } => allocation.as_ref(),
        }
    }

    pub fn binding(&self) -> Binding {
        match *self {
            Pointer::Memory(ref memory) => {
                let (address, is_foreign) =
                    (memory.gpu_address(), memory.buffer.dma_buf().is_some());
                match &memory.image {
                    Some(image) => Binding::Image(image.surface(address, is_foreign)),
                    None => Binding::Bytes { address, len: memory.size() as u64, is_foreign },
                }
            }
            Pointer::Shared { address, ref allocation } => {
                let end = allocation.as_ref().map_or(address, |all| all.gpu_address() + all.size());
                Binding::Bytes { address, len: end - address, is_foreign: false }
            }
        }
    }

    /// Whether the pointer is as aligned as ordinary code takes it to be.
    pub fn is_aligned(&self) -> bool {
        let address = match self {
            Pointer::Memory(memory) if memory.image.is_some() => return true,
            Pointer::Memory(memory) => memory.gpu_address(),
            Pointer::Shared { address, .. } => *address,
        };
        address.is_multiple_of(BUFFER_ARGUMENT_ALIGNMENT.into())
    }

    /// Whether a surface that starts at the pointer covers all that the kernel may reach by it.
    pub fn suits_a_surface(&self, adapter: &Adapter) -> bool {
        let fits = |size| size <= adapter.max_surface_bytes();
        match self {
            Pointer::Memory(memory) => memory.image.is_some() || fits(memory.size() as u64),
            Pointer::Shared { address, allocation } => allocation
                .as_ref()
                .is_none_or(|all| all.gpu_address() == *address && fits(all.size())),
        }
    }

    /// Programs in the wild write to read-only buffers, and C lets them cast `const` away, so
    /// only the two together count as a promise.
    pub fn is_read_only(&self, argument: &Argument) -> bool {
        let flagged = self.memory().is_some_and(|memory| memory.flags & CL_MEM_READ_ONLY != 0);
        matches!(
            argument.kind,
            ArgumentKind::Constant | ArgumentKind::Image { access: ImageAccess::ReadOnly, .. }
        ) || flagged && argument.type_qualifiers.contains("const")
    }
}
