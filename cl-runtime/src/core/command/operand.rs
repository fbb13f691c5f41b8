//! The memory that a command names.

use crate::core::memory::shared::SharedMemory;
use crate::core::memory::storage::Storage;
use crate::core::program::value::Value;
use crate::os::span::Span;
use drm_intel::Buffer;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// And perhaps read too.
    Write,
}

/// A GPU buffer that a command uses.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub access: Access,
}

#[derive(Clone)]
enum Owner {
    /// It must keep the memory until the command has finished.
    Application,
    Shared(Arc<Buffer>),
    Driver(Arc<Buffer>),
    Object(Arc<Storage>),
}

/// Some bytes, rows or pixels, with what keeps their memory alive.
#[derive(Clone)]
pub struct Operand<T> {
    pub place: T,
    owner: Owner,
}

impl<T> Operand<T> {
    /// In a memory object.
    pub fn of(storage: &Arc<Storage>, place: T) -> Operand<T> {
        Operand { place, owner: Owner::Object(storage.clone()) }
    }

    /// In the application's own memory.
    pub fn host(place: T) -> Operand<T> {
        Operand { place, owner: Owner::Application }
    }

    /// Behind a pointer: in shared memory, or else in the application's own.
    pub fn at_pointer(shared: &SharedMemory, pointer: usize, place: T) -> Operand<T> {
        match shared.find(pointer, 1) {
            Some(allocation) => Operand { place, owner: Owner::Shared(allocation.buffer) },
            None => Operand::host(place),
        }
    }

    /// In a buffer that the driver has made or imported for a transfer.
    pub fn own(buffer: &Arc<Buffer>, place: T) -> Operand<T> {
        Operand { place, owner: Owner::Driver(buffer.clone()) }
    }

    /// Another place in the same memory.
    pub fn with<U>(&self, place: U) -> Operand<U> {
        Operand { place, owner: self.owner.clone() }
    }

    pub fn is_on_host(&self) -> bool {
        matches!(self.owner, Owner::Application)
    }

    /// Whether it is memory of the GPU's that others can reach without a command.
    pub fn is_exposed(&self) -> bool {
        match &self.owner {
            Owner::Application | Owner::Driver(_) => false,
            Owner::Shared(_) => true,
            Owner::Object(storage) => storage.is_exposed(),
        }
    }

    /// A kernel's argument for all of its memory, and where that lies for the CPU.
    pub fn as_argument(&self) -> Option<(Value, Span)> {
        Some(match &self.owner {
            Owner::Application => return None,
            Owner::Shared(buffer) | Owner::Driver(buffer) => {
                (Value::Own(buffer.clone()), Span::of(buffer))
            }
            Owner::Object(storage) => (Value::memory(storage), storage.data.clone()),
        })
    }

    pub fn storage(&self) -> Option<&Arc<Storage>> {
        match &self.owner {
            Owner::Object(storage) => Some(storage),
            Owner::Application | Owner::Shared(_) | Owner::Driver(_) => None,
        }
    }

    pub fn touch(&self, access: Access) -> Option<Touch<'_>> {
        match &self.owner {
            Owner::Application => None,
            Owner::Shared(buffer) | Owner::Driver(buffer) => Some(Touch { buffer, access }),
            Owner::Object(storage) => Some(Touch { buffer: &storage.buffer, access }),
        }
    }
}
