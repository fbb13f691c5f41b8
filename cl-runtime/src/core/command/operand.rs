//! The memory that a command names.

use crate::core::memory::shared::SharedMemory;
use crate::core::memory::storage::Storage;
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

    /// The buffer of its shared memory.
    pub fn allocation(&self) -> Option<&Arc<Buffer>> {
        if let Owner::Shared(buffer) = &self.owner { Some(buffer) } else { None }
    }

    pub fn storage(&self) -> Option<&Arc<Storage>> {
        match &self.owner {
            Owner::Object(storage) => Some(storage),
            Owner::Application | Owner::Shared(_) => None,
        }
    }

    pub fn touch(&self, access: Access) -> Option<Touch<'_>> {
        match &self.owner {
            Owner::Application => None,
            Owner::Shared(buffer) => Some(Touch { buffer, access }),
            Owner::Object(storage) => Some(Touch { buffer: &storage.buffer, access }),
        }
    }
}
