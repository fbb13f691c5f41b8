//! The GPU.

mod cache;
pub mod format;

use crate::core::command::private;
use crate::core::memory::image::MAX_BUFFER_PIXELS;
use cache::Slot;
use drm_intel::Adapter;
use gen_binary::features::Feature;
use gen_binary::protocol::{self, COMPILER_FILE, Failure, Job, Request};
use gen_binary::{Code, MAX_GROUP_SIZE, ProgramKind, features};
use gen_device::{Family, Gpu};
use std::path::PathBuf;
use std::sync::Arc;

/// The alignment of buffers and sub-buffers: that of the largest built-in type.
pub const BUFFER_ALIGNMENT: usize = 128;
pub const CACHE_LINE_BYTES: usize = 64;

pub type Binary = Arc<gen_binary::Program>;
/// A compiler's log, and a binary or the reason for none.
pub type Outcome = (String, Result<Binary, Failure>);

pub struct Device {
    pub adapter: Adapter,
    pub compiler: PathBuf,
}

impl Device {
    /// The first GPU that can be used. They are part of the processor, so a machine has one.
    pub fn find() -> Option<Device> {
        let adapter = drm_intel::discover().into_iter().find_map(|node| {
            let path = node.path.display();
            node.adapter.inspect_err(|why| tracing::warn!("not using {path}: {why}")).ok()
        })?;
        tracing::info!("using {} at {}", adapter.gpu.marketing_name, adapter.path.display());
        let compiler = crate::os::library_path()?.with_file_name(COMPILER_FILE);
        Some(Device { adapter, compiler })
    }

    pub fn family(&self) -> &'static Family {
        self.adapter.gpu.family
    }

    pub fn offers(&self, feature: Feature) -> bool {
        // A pointer kept in a variable would go stale when the kernel moved its target.
        let needs_pins = feature == Feature::ProgramScopeGlobalVariables;
        gen_binary::features::offers(self.family(), feature)
            && (self.adapter.pins_objects || !needs_pins)
    }

    pub fn has_read_write_images(&self) -> bool {
        self.offers(Feature::ReadWriteImages)
    }

    /// The most work-items in one of the kernel's groups.
    pub fn max_group_size(&self, code: &Code) -> u32 {
        let Code { simd, local_id_dimensions, cross_thread_bytes, .. } = *code;
        let fits = self.adapter.max_group_size(simd, local_id_dimensions, cross_thread_bytes);
        fits.min(MAX_GROUP_SIZE).min(private::max_group_size(&self.adapter, code))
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

    /// Of a binary's programs, the one for this GPU, or else the likeliest to rebuild for it.
    pub fn choose(&self, programs: Vec<gen_binary::Program>) -> gen_binary::Program {
        let ours = self.family();
        let lacking = |from: &Family, to: &Family| {
            features::extensions(from).filter(|&it| !features::offers(to, it)).count()
        };
        let distance = |program: &gen_binary::Program| match Gpu::by_name(&program.target) {
            Some(Gpu { family, .. }) => {
                (lacking(family, ours), lacking(ours, family), *family != ours)
            }
            None => (usize::MAX, 0, true),
        };
        programs.into_iter().min_by_key(distance).expect("a binary has a program")
    }

    pub fn run_compiler(&self, options: &str, job: Job) -> Outcome {
        let request =
            Request { pci_id: self.adapter.gpu.pci_id, options: options.into(), job, emit: None };
        let slot = self.compiler_identity().and_then(|compiler| Slot::new(&request, compiler));
        let cached = slot.as_ref().and_then(Slot::read);
        let reply = cached.inspect(|_| tracing::info!("took a build from the cache"));
        let reply = reply.unwrap_or_else(|| {
            let reply = protocol::run_compiler(&self.compiler, request);
            slot.inspect(|slot| slot.write(&reply));
            reply
        });
        (reply.log, reply.program.map(Arc::new))
    }

    /// Read each time, because an upgrade may replace the compiler under a running application.
    pub fn compiler_identity(&self) -> Option<String> {
        let identity = gen_binary::compiler_identity(&self.compiler);
        identity.inspect_err(|error| tracing::warn!("{}: {error}", self.compiler.display())).ok()
    }
}

/// The options with which to make an executable from a binary's portable IR.
pub fn rebuild_options(binary: &gen_binary::Program) -> &str {
    // A library's options only tell the linker what to make.
    if binary.kind == ProgramKind::Library { "" } else { &binary.options }
}
