//! The kernels for copies and fills.

use super::launch::Launch;
use super::operand::Operand;
use super::range::Range;
use super::transfer::{Source, Transfer};
use crate::core::device::gpu::Gpu;
use crate::core::memory::addresses::Addresses;
use crate::core::memory::view::View;
use crate::core::program::executable::Executable;
use crate::core::program::value::Value;
use drm_intel::Tiling;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The kernels are built once they would have saved this many nanoseconds.
const PRICE: u64 = 6_400_000;
/// The bytes that a work-item can move, the most first.
const ELEMENTS: [usize; 2] = [16, 4];
/// A group that is this many elements wide covers whole cache lines of tiles, and of rows.
const NARROW_GROUP: u32 = 8;

/// The arguments for one side of a transfer, if it consists of aligned elements.
fn side(operand: &Operand<View>, element: usize) -> Option<[Value; 2]> {
    let (memory, whole) = operand.as_argument()?;
    let view @ View { span, layout, origin: [x, y, slice], .. } = &operand.place;
    let start = span.address() - whole.address();
    // The kernels count in 32 bits.
    if start + span.len() > whole.len() || whole.len() > i32::MAX as usize {
        return None;
    }
    let first_byte = x * layout.pixel_bytes;
    let grid = if layout.is_tiled() {
        let rows_per_slice = layout.slice_pitch / layout.row_pitch;
        let swizzled_bit = if layout.tiling == Tiling::SwizzledY { 64 } else { 0 };
        let tile = [layout.along_row(0).1, layout.tiling.tile()[1]].map(|it| it.ilog2() as usize);
        let place = [start, first_byte, slice * rows_per_slice + y, layout.row_pitch];
        [&place[..], &view.arrange([1, rows_per_slice]), &[0, 0], &tile, &[swizzled_bit]].concat()
    } else {
        let steps = view.arrange([layout.row_pitch, layout.slice_pitch]);
        [&[view.address() - whole.address(), 0, 0, 0, 0, 0][..], &steps, &[0, 0, 0]].concat()
    };
    let is_aligned = (whole.address() | view.address()).is_multiple_of(4)
        && (layout.row_pitch | layout.slice_pitch).is_multiple_of(4)
        && (!layout.is_tiled() || first_byte.is_multiple_of(element));
    let grid = Vec::from_iter(grid.into_iter().flat_map(|field| (field as u32).to_le_bytes()));
    is_aligned.then(|| [memory, Value::bytes(&grid)])
}

/// A kernel's name, and its arguments.
fn call(transfer: &Transfer, element: usize) -> Option<(String, Vec<Value>)> {
    if transfer.bytes() == 0 || !transfer.row_bytes().is_multiple_of(element) {
        return None;
    }
    let mut values = Vec::from(side(&transfer.target, element)?);
    let operation = match &transfer.source {
        Source::Memory(source) => {
            values.extend(side(source, element)?);
            if transfer.is_tiled() { "copy_tiled" } else { "copy_linear" }
        }
        Source::Pattern(pattern) if element.is_multiple_of(pattern.len()) => {
            values.push(Value::bytes(&pattern.repeat(element / pattern.len())));
            "fill"
        }
        Source::Pattern(_) => return None,
    };
    Some((format!("{operation}_{element}"), values))
}

/// A context's kernels for copies and fills.
pub struct Mover {
    savings: AtomicU64,
    /// `None` inside if the build failed, and the CPU carries on.
    executable: OnceLock<Option<Arc<Executable>>>,
    addresses: Arc<Addresses>,
    pub gpu: Arc<Gpu>,
}

impl Mover {
    pub fn new(gpu: Arc<Gpu>, addresses: Arc<Addresses>) -> Mover {
        Mover { savings: AtomicU64::default(), executable: OnceLock::new(), addresses, gpu }
    }

    /// Notes a transfer on which the kernels would save that long. Tells whether to use them.
    pub fn pays(&self, nanoseconds: u64) -> bool {
        self.savings.fetch_add(nanoseconds, Relaxed).saturating_add(nanoseconds) > PRICE
    }

    pub fn launch(&self, transfer: &Transfer) -> Option<Launch> {
        let (element, (name, values)) =
            ELEMENTS.into_iter().find_map(|element| Some((element, call(transfer, element)?)))?;
        let build = || {
            let built = Executable::own(&self.gpu, "mover.cl", include_str!("mover.cl"));
            built.inspect_err(|error| tracing::warn!("{}", error.reason())).ok()
        };
        let executable = self.executable.get_or_init(build).as_ref()?;
        let kernels = &executable.binary.kernels;
        let index = kernels.iter().position(|kernel| kernel.name == name)?;
        let [_, rows, slices] = transfer.region;
        let global = [transfer.row_bytes() / element, rows, slices].map(|side| side as u32);
        let items = self.gpu.device.max_group_size(&kernels[index].code);
        let width = if transfer.is_tiled() { NARROW_GROUP } else { global[0].next_power_of_two() };
        let tallest = (items / width).clamp(1, global[1]);
        // Partial groups would need a walker of their own.
        let mut heights = (tallest.div_ceil(2)..=tallest).rev();
        let height = heights.find(|&it| global[1].is_multiple_of(it)).unwrap_or(tallest);
        let local = [(items / tallest).min(global[0]), height, 1];
        let range = Range { dimensions: 3, offset: [0; 3], global, local };
        Launch::new(&self.gpu, &self.addresses, executable, index, Arc::new(values), range).ok()
    }
}
