//! The GPU: its limits and formats, its compiler, and the allocation of its memory.

mod cache;
pub mod compiler;
pub mod format;
pub mod gpu;

use crate::os;
use drm_intel::Adapter;
use gen_binary::features::{self, FP64_VALUES, FP64_VARIABLE, Feature};
use gen_binary::protocol::COMPILER_FILE;
use gen_binary::{Code, MAX_GROUP_SIZE};
use gen_device::Family;
use std::path::PathBuf;

/// The alignment of buffers and sub-buffers: that of the largest built-in type.
pub const BUFFER_ALIGNMENT: usize = 128;
pub const CACHE_LINE_BYTES: usize = 64;
/// The limit of a buffer surface's fields.
const MAX_BUFFER_PIXELS: usize = 1 << 27;

pub struct Device {
    pub adapter: Adapter,
    pub compiler: PathBuf,
    family: &'static Family,
}

impl Device {
    /// The first GPU that can be used. They are part of the processor, so a machine has one.
    pub fn find() -> Option<Device> {
        let adapter = drm_intel::discover().into_iter().find_map(|node| {
            let path = node.path.display();
            node.adapter.inspect_err(|why| tracing::warn!("not using {path}: {why}")).ok()
        })?;
        tracing::info!("using {} at {}", adapter.gpu.marketing_name, adapter.path.display());
        let compiler = os::library_path()?.with_file_name(COMPILER_FILE);
        let family = features::with_requested_fp64(adapter.gpu.family).unwrap_or_else(|value| {
            tracing::warn!("{FP64_VARIABLE}={value} will fail each build: it takes {FP64_VALUES}");
            adapter.gpu.family
        });
        Some(Device { adapter, compiler, family })
    }

    pub fn family(&self) -> &'static Family {
        self.family
    }

    /// Changes whenever the compiler's code does.
    pub fn driver_version(&self) -> String {
        let compiler = self.compiler_identity().map(|identity| format!("+{identity}"));
        format!("{}{}", env!("CARGO_PKG_VERSION"), compiler.unwrap_or_default())
    }

    pub fn offers(&self, feature: Feature) -> bool {
        // A pointer kept in a variable would go stale when the kernel moved its target.
        let needs_pins =
            matches!(feature, Feature::ProgramScopeGlobalVariables | Feature::DeviceEnqueue);
        features::offers(self.family(), feature) && (self.adapter.pins_objects || !needs_pins)
    }

    pub fn has_read_write_images(&self) -> bool {
        self.offers(Feature::ReadWriteImages)
    }

    /// The most work-items in one of the kernel's groups.
    pub fn max_group_size(&self, code: &Code) -> u32 {
        let Code { simd, local_id_dimensions, cross_thread_bytes, .. } = *code;
        let fits = self.adapter.max_group_size(simd, local_id_dimensions, cross_thread_bytes);
        let private_bytes = (self.adapter.memory_bytes / 2).min(self.adapter.max_surface_bytes());
        fits.min(MAX_GROUP_SIZE).min(items_within(private_bytes, code))
    }

    /// The same, where the driver chooses the size.
    pub fn max_chosen_group_size(&self, code: &Code) -> u32 {
        self.max_group_size(code).min(items_within(self.usual_private_bytes(), code))
    }

    /// A launch's large private variables take more only if a single group needs it.
    pub fn usual_private_bytes(&self) -> u64 {
        const USUAL_BYTES: u64 = 256 << 20;
        USUAL_BYTES.min(self.adapter.memory_bytes / 4)
    }

    pub fn max_allocation(&self) -> u64 {
        // hashcat halves this limit, and runs only if over 256 MiB remain.
        const WANTED_BYTES: u64 = 768 << 20;
        let memory = self.adapter.memory_bytes;
        WANTED_BYTES.clamp(memory / 2, memory / 4 * 3).min(self.adapter.max_surface_bytes())
    }

    /// The width of the widest buffer image, in any format.
    pub fn max_buffer_pixels(&self) -> usize {
        const LARGEST_PIXEL_BYTES: usize = 16;
        MAX_BUFFER_PIXELS.min(self.max_allocation() as usize / LARGEST_PIXEL_BYTES)
    }

    pub fn allows_allocation(&self, size: usize) -> bool {
        (1..=self.max_allocation()).contains(&(size as u64))
    }
}

/// The most work-items, as a power of two, whose large private variables fit `bytes`.
fn items_within(bytes: u64, code: &Code) -> u32 {
    let items = bytes.checked_div(code.large_private_bytes.into());
    items.map_or(u32::MAX, |items| 1 << items.max(1).ilog2())
}
