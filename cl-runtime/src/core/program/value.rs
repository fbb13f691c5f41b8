//! The values of a kernel's arguments.

use crate::core::memory::storage::Storage;
use drm_intel::Buffer;
use gen_binary::ArgumentKind;
use smallvec::SmallVec;
use std::fmt;
use std::sync::{Arc, Weak};

#[derive(Clone)]
pub enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Null,
    /// Setting an argument does not keep the buffer alive.
    Memory(Weak<Storage>),
    /// In shared memory, in a buffer with a device address, or in nothing.
    Address(usize),
    LocalBytes(usize),
    /// A buffer of the driver's.
    Own(Arc<Buffer>),
}

impl Value {
    pub fn bytes(bytes: &[u8]) -> Value {
        Value::Bytes(SmallVec::from_slice(bytes))
    }

    pub fn memory(storage: &Arc<Storage>) -> Value {
        Value::Memory(Arc::downgrade(storage))
    }
}

/// An argument as the subject of a reason: `argument 1, n,`.
pub struct ArgumentName<'a> {
    pub kernel: &'a gen_binary::Kernel,
    pub index: usize,
}

impl fmt::Display for ArgumentName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        match self.kernel.arguments.get(self.index).filter(|it| !it.declared_name.is_empty()) {
            Some(argument) => write!(f, ", {},", argument.declared_name),
            None => Ok(()),
        }
    }
}

/// One value for each argument. Launches share the list until it changes.
pub type Values = Arc<Vec<Value>>;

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
