//! The memory that a command names.

use crate::core::memory::shared::SharedMemory;
use crate::core::memory::storage::Storage;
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

impl Operand<Span> {
    /// In shared virtual memory, or else in the application's own.
    pub fn shared(shared: &SharedMemory, span: Span) -> Operand<Span> {
        match shared.find(span.address(), span.len()) {
            Some((buffer, _)) => Operand { place: span, owner: Owner::Shared(buffer) },
            None => Operand::host(span),
        }
    }
}
