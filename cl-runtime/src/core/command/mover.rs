//! Copies and fills on the GPU.
//!
//! The CPU moves bytes about as fast, but must first wait for the GPU to run dry. Kernels spare
//! that wait, and cost one build. So they are used only behind unfinished commands, and only once a
//! context has met enough of those for the build to pay.

use super::launch::Launch;
use super::operand::Operand;
use super::range::Range;
use crate::core::device::gpu::Gpu;
use crate::core::memory::addresses::Addresses;
use crate::core::program::executable::Executable;
use crate::core::program::value::Value;
use crate::os::span::Span;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

const WAITS_BEFORE_BUILDING: u64 = 64;
/// The kernels' element types, widest first.
const ELEMENTS: [(usize, &str); 2] = [(16, "uint4"), (4, "uint")];

/// Some bytes of a buffer object, or of shared memory.
pub struct Bytes {
    /// The argument for all of that memory, which lies at `base`.
    whole: Value,
    base: usize,
    start: usize,
    len: usize,
}

impl Bytes {
    /// `span` is a part of the operand's memory. Kernels cannot reach the application's own.
    pub fn new<T>(operand: &Operand<T>, span: &Span) -> Option<Bytes> {
        let (whole, base) = match operand.storage() {
            Some(storage) => (Value::memory(storage), storage.data.address()),
            None => {
                let allocation = operand.allocation()?;
                let base = allocation.as_ptr() as usize;
                if span.address() - base + span.len() > allocation.size() as usize {
                    return None;
                }
                (Value::Address(base), base)
            }
        };
        Some(Bytes { whole, base, start: span.address() - base, len: span.len() })
    }

    /// Whether they are whole, aligned elements of that size.
    fn are_elements(&self, element: usize) -> bool {
        (self.base | self.start | self.len).is_multiple_of(element)
    }

    /// The index of the first element, if every index fits 32 bits.
    fn first(&self, element: usize) -> Option<u32> {
        u32::try_from((self.start + self.len) / element).ok()?;
        Some((self.start / element) as u32)
    }
}

/// A copy or a fill that one of the kernels can do.
pub struct Move {
    operation: &'static str,
    type_name: &'static str,
    values: Vec<Value>,
    first: u32,
    count: u32,
}

impl Move {
    pub fn copy(target: Bytes, source: Bytes) -> Option<Move> {
        let suits = |element| target.are_elements(element) && source.are_elements(element);
        let (element, type_name) = ELEMENTS.into_iter().find(|&(bytes, _)| suits(bytes))?;
        let source_start = Value::bytes(&source.first(element)?.to_le_bytes());
        let values = vec![target.whole.clone(), source.whole, source_start];
        Move::new("copy", (element, type_name), target, values)
    }

    pub fn fill(target: Bytes, pattern: &[u8]) -> Option<Move> {
        let (element, type_name) =
            ELEMENTS.into_iter().find(|&(bytes, _)| target.are_elements(bytes))?;
        if pattern.len() > element {
            return None;
        }
        let pattern = Value::bytes(&pattern.repeat(element / pattern.len()));
        let values = vec![target.whole.clone(), pattern];
        Move::new("fill", (element, type_name), target, values)
    }

    fn new(
        operation: &'static str,
        (element, type_name): (usize, &'static str),
        target: Bytes,
        values: Vec<Value>,
    ) -> Option<Move> {
        let first = target.first(element)?;
        let count = (target.len / element) as u32;
        (count != 0).then_some(Move { operation, type_name, values, first, count })
    }
}

/// A context's kernels for copies and fills.
pub struct Mover {
    waits: AtomicU64,
    /// `None` inside if the build failed, and the CPU carries on.
    executable: OnceLock<Option<Arc<Executable>>>,
    addresses: Arc<Addresses>,
    gpu: Arc<Gpu>,
}

impl Mover {
    pub fn new(gpu: Arc<Gpu>, addresses: Arc<Addresses>) -> Mover {
        Mover { waits: AtomicU64::default(), executable: OnceLock::new(), addresses, gpu }
    }

    /// For a move that the CPU would have to wait for: the launch that does it, once that pays.
    pub fn launch(&self, wanted: Move) -> Option<Launch> {
        if self.waits.fetch_add(1, Relaxed) < WAITS_BEFORE_BUILDING {
            return None;
        }
        let build = || {
            let built = Executable::own(&self.gpu, "mover.cl", include_str!("mover.cl"));
            built.inspect_err(|error| tracing::warn!("{}", error.reason())).ok()
        };
        let executable = self.executable.get_or_init(build).as_ref()?;
        let Move { operation, type_name, values, first, count } = wanted;
        let name = format!("{operation}_{type_name}");
        let kernels = &executable.binary.kernels;
        let index = kernels.iter().position(|kernel| kernel.name == name)?;
        let range = Range {
            dimensions: 1,
            offset: [first, 0, 0],
            global: [count, 1, 1],
            local: [self.gpu.device.max_group_size(&kernels[index].code), 1, 1],
        };
        Launch::new(&self.gpu, &self.addresses, executable, index, Arc::new(values), range).ok()
    }
}
