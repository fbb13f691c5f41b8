//! Copies and fills on the GPU.
//!
//! The CPU moves bytes about as fast, but must first wait for the GPU to run dry. Kernels spare
//! that wait, and cost one build. So they are used only behind unfinished commands, and only once a
//! context has met enough of those for the build to pay.

use crate::core::command::launch::Dispatch;
use crate::core::command::range::Range;
use crate::core::objects::{Memory, Queue, Ref};
use crate::core::program::executable::Executable;
use crate::core::program::value::Value;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

const WAITS_BEFORE_BUILDING: u64 = 64;
/// The kernels' element types, widest first.
const ELEMENTS: [(usize, &str); 2] = [(16, "uint4"), (4, "uint")];

#[derive(Default)]
pub struct Mover {
    waits: AtomicU64,
    /// `None` inside if the build failed, and the CPU carries on.
    executable: OnceLock<Option<Arc<Executable>>>,
}

/// A place in a buffer.
pub type Place<'a> = (&'a Ref<Memory>, usize);

/// The launch that does a copy, if that is the better way.
pub fn copy(queue: &Queue, target: Place, (source, start): Place, size: usize) -> Option<Dispatch> {
    launch(queue, "copy", target, size, start | source.start(), |element| {
        let first =
            u32::try_from((start + size) / element).map(|_| (start / element) as u32).ok()?;
        Some(vec![Value::Memory(Arc::downgrade(source)), bytes(&first.to_le_bytes())])
    })
}

/// The launch that does a fill, if that is the better way.
pub fn fill(queue: &Queue, target: Place, pattern: &[u8], size: usize) -> Option<Dispatch> {
    launch(queue, "fill", target, size, 0, |element| {
        (pattern.len() <= element).then(|| vec![bytes(&pattern.repeat(element / pattern.len()))])
    })
}

fn bytes(value: &[u8]) -> Value {
    Value::Bytes(value.into())
}

/// `offsets` are further ones that the element size must divide, combined with `|`.
fn launch(
    queue: &Queue,
    operation: &str,
    (target, start): Place,
    size: usize,
    offsets: usize,
    other_arguments: impl FnOnce(usize) -> Option<Vec<Value>>,
) -> Option<Dispatch> {
    let offsets = offsets | start | size | target.start();
    let (element, type_name) =
        ELEMENTS.into_iter().find(|&(bytes, _)| offsets.is_multiple_of(bytes))?;
    u32::try_from((start + size) / element).ok()?;
    let mut values = other_arguments(element)?;
    values.insert(0, Value::Memory(Arc::downgrade(target)));

    let context = &queue.context;
    if size == 0
        || queue.is_idle()
        || context.mover.waits.fetch_add(1, Relaxed) < WAITS_BEFORE_BUILDING
    {
        return None;
    }
    let build = || Executable::own(context, "mover.cl", include_str!("mover.cl")).ok();
    let executable = context.mover.executable.get_or_init(build).as_ref()?;
    let name = format!("{operation}_{type_name}");
    let index = executable.binary.kernels.iter().position(|kernel| kernel.name == name)?;
    let range = Range {
        dimensions: 1,
        offset: [(start / element) as u32, 0, 0],
        global: [(size / element) as u32, 1, 1],
        local: [context.device.max_group_size(&executable.binary.kernels[index].code), 1, 1],
    };
    Dispatch::new(context, executable, index, Arc::new(values), range).ok()
}
