//! What a kernel's pointer and image arguments refer to during one launch.

use super::value::{ArgumentName, Value};
use crate::core::error::{Result, bail};
use crate::core::memory::shared::SharedMemory;
use crate::core::memory::storage::{MemoryKind, Storage};
use drm_intel::{Adapter, Binding, Buffer};
use gen_binary::{Argument, ArgumentKind, BUFFER_ARGUMENT_ALIGNMENT, ImageAccess};
use opencl_sys::CL_INVALID_KERNEL_ARGS;
use std::sync::Arc;

#[derive(Clone)]
pub enum Pointer {
    Memory(Arc<Storage>),
    /// An address in shared virtual memory. A kernel may be given one that it never follows, so
    /// it need not lie in any allocation.
    Shared {
        address: u64,
        allocation: Option<Arc<Buffer>>,
    },
}

impl Pointer {
    /// `None` for values that are not pointers, or are null.
    pub fn resolve(
        value: &Value,
        name: ArgumentName,
        shared: &SharedMemory,
    ) -> Result<Option<Pointer>> {
        Ok(match *value {
            Value::Unset => bail!(CL_INVALID_KERNEL_ARGS, "{name} is not set"),
            Value::Memory(ref storage) => {
                let Some(storage) = storage.upgrade() else {
                    bail!(CL_INVALID_KERNEL_ARGS, "{name} is a memory object that was released");
                };
                storage
                    .check_acquired()
                    .map_err(|error| error.about(format_args!("{name} cannot be used")))?;
                Some(Pointer::Memory(storage))
            }
            Value::Shared(address) => {
                let allocation = shared.find(address, 0).map(|(buffer, _)| buffer);
                Some(Pointer::Shared { address: address as u64, allocation })
            }
            Value::Own(ref buffer) => Some(Pointer::Shared {
                address: buffer.gpu_address(),
                allocation: Some(buffer.clone()),
            }),
            Value::Null | Value::Bytes(_) | Value::LocalBytes(_) => None,
        })
    }

    pub fn storage(&self) -> Option<&Arc<Storage>> {
        if let Pointer::Memory(storage) = self { Some(storage) } else { None }
    }

    pub fn buffer(&self) -> Option<&Arc<Buffer>> {
        match self {
            Pointer::Memory(storage) => Some(&storage.buffer),
            Pointer::Shared { allocation, .. } => allocation.as_ref(),
        }
    }

    pub fn binding(&self) -> Binding {
        match *self {
            Pointer::Memory(ref storage) => {
                let address = storage.gpu_address();
                let is_foreign = storage.buffer.dma_buf().is_some();
                match &storage.kind {
                    MemoryKind::Buffer => {
                        Binding::Bytes { address, len: storage.size() as u64, is_foreign }
                    }
                    MemoryKind::Image(image) => Binding::Image(drm_intel::Image {
                        address,
                        shape: image.shape(),
                        format: image.format.hardware,
                        size: image.size.map(|size| size as u32),
                        layout: image.layout,
                        is_foreign,
                    }),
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
            Pointer::Memory(storage) if storage.as_image().is_some() => return true,
            Pointer::Memory(storage) => storage.gpu_address(),
            Pointer::Shared { address, .. } => *address,
        };
        address.is_multiple_of(BUFFER_ARGUMENT_ALIGNMENT.into())
    }

    /// Whether a surface that starts at the pointer covers all that the kernel may reach by it.
    pub fn suits_a_surface(&self, adapter: &Adapter) -> bool {
        let fits = |size| size <= adapter.max_surface_bytes();
        match self {
            Pointer::Memory(storage) => storage.as_image().is_some() || fits(storage.size() as u64),
            Pointer::Shared { address, allocation } => allocation
                .as_ref()
                .is_none_or(|all| all.gpu_address() == *address && fits(all.size())),
        }
    }

    /// Programs in the wild write to read-only buffers, and C lets them cast `const` away, so
    /// only the two together count as a promise.
    pub fn is_read_only(&self, argument: &Argument) -> bool {
        let flagged = self.storage().is_some_and(|storage| storage.is_read_only);
        matches!(
            argument.kind,
            ArgumentKind::Constant | ArgumentKind::Image { access: ImageAccess::ReadOnly, .. }
        ) || flagged && argument.type_qualifiers.contains("const")
    }
}
