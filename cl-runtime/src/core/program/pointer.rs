//! What a kernel's pointer and image arguments refer to during one launch.

use super::value::{ArgumentName, Value};
use crate::core::error::{Result, bail};
use crate::core::memory::addresses::Addresses;
use crate::core::memory::storage::Storage;
use drm_intel::{Binding, Buffer};
use gen_binary::{Argument, ArgumentKind, Extent, ImageAccess, SURFACE_ALIGNMENT};
use opencl_sys::CL_INVALID_KERNEL_ARGS;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub struct Pointer {
    pub address: u64,
    target: Target,
}

/// All that a kernel may reach by a pointer.
#[derive(Clone)]
enum Target {
    Object(Arc<Storage>),
    /// With the bytes that were asked for.
    Allocation(Arc<Buffer>, u64),
    /// A kernel may be given any address that it never follows.
    Nothing,
}

/// Where a pointer's surface starts.
#[derive(Clone, Copy)]
pub enum Base {
    /// With its target, for code that adds [`Pointer::offset`].
    Target,
    Pointer,
}

impl Pointer {
    /// `None` for values that are not pointers, or are null.
    pub fn resolve(
        value: &Value,
        name: ArgumentName,
        addresses: &Addresses,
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
                Some(Pointer { address: storage.gpu_address(), target: Target::Object(storage) })
            }
            Value::Address(address) => Some(Pointer::at(address, addresses)),
            Value::Own(ref buffer) => Some(Pointer::to_start_of(buffer.clone())),
            Value::Null | Value::Bytes(_) | Value::LocalBytes(_) => None,
        })
    }

    pub fn at(address: usize, addresses: &Addresses) -> Pointer {
        let target = match addresses.shared.find(address, 0) {
            Some(allocation) => Target::Allocation(allocation.buffer, allocation.size as u64),
            None => addresses.buffer_at(address as u64).map_or(Target::Nothing, Target::Object),
        };
        Pointer { address: address as u64, target }
    }

    pub fn to_start_of(buffer: Arc<Buffer>) -> Pointer {
        let size = buffer.size();
        Pointer { address: buffer.gpu_address(), target: Target::Allocation(buffer, size) }
    }

    pub fn storage(&self) -> Option<&Arc<Storage>> {
        if let Target::Object(storage) = &self.target { Some(storage) } else { None }
    }

    pub fn buffer(&self) -> Option<&Arc<Buffer>> {
        match &self.target {
            Target::Object(storage) => Some(&storage.buffer),
            Target::Allocation(buffer, _) => Some(buffer),
            Target::Nothing => None,
        }
    }

    /// The addresses of a surface that has the whole target.
    fn extent(&self) -> Range<u64> {
        let (start, len) = match &self.target {
            Target::Object(storage) => (storage.gpu_address(), storage.size() as u64),
            Target::Allocation(buffer, _) => (buffer.gpu_address(), buffer.size()),
            Target::Nothing => return 0..0,
        };
        surface_start(start)..start + len
    }

    pub fn extent_part(&self, part: Extent) -> u64 {
        let (start, len) = match &self.target {
            Target::Object(storage) => (storage.gpu_address(), storage.size() as u64),
            Target::Allocation(buffer, len) => (buffer.gpu_address(), *len),
            Target::Nothing => return 0,
        };
        match part {
            Extent::BytesBefore => self.address - start,
            Extent::BytesAfter => start + len - self.address,
            Extent::IsReadOnly => self.storage().is_some_and(|it| it.is_read_only).into(),
        }
    }

    /// From the start of a surface with [`Base::Target`].
    pub fn offset(&self) -> u64 {
        self.address - self.extent().start
    }

    pub fn image(&self) -> Option<Binding> {
        let storage = self.storage()?;
        let image = storage.as_image()?;
        Some(Binding::Image(drm_intel::Image {
            address: self.address,
            shape: image.shape(),
            format: image.format.hardware,
            size: image.size.map(|size| size as u32),
            layout: image.layout,
            levels: image.level_count(),
            is_foreign: storage.buffer.dma_buf().is_some(),
        }))
    }

    pub fn bytes(&self, base: Base) -> Binding {
        let Some(buffer) = self.buffer() else { return Binding::NULL };
        let is_foreign = buffer.dma_buf().is_some();
        let Range { start, end } = self.extent();
        let address = match base {
            Base::Target => start,
            Base::Pointer => surface_start(self.address),
        };
        Binding::Bytes { address, len: end - address, is_foreign }
    }

    /// Whether the application or another driver can reach the memory directly.
    pub fn is_exposed(&self) -> bool {
        match &self.target {
            Target::Object(storage) => storage.is_exposed(),
            Target::Allocation(buffer, _) => buffer.gpu_address() == buffer.as_ptr() as u64,
            Target::Nothing => false,
        }
    }

    /// Whether it points into a buffer that is larger than `limit`.
    pub fn outgrows(&self, limit: u64) -> bool {
        let Range { start, end } = self.extent();
        end - start > limit && self.storage().is_none_or(|storage| storage.as_image().is_none())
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

fn surface_start(address: u64) -> u64 {
    address - address % u64::from(SURFACE_ALIGNMENT)
}
