//! Finds the render nodes, and says why each one that cannot be used was refused.

use crate::file::DrmFile;
use crate::launch::{REGISTER_BYTES, local_id_bytes};
use crate::uapi::{self, param};
use crate::{Error, PAGE_BYTES, Tiling, surface};
use gen_device::{Encoding, Family, Gpu, L3Control};
use std::path::{Path, PathBuf};
use std::{fs, io};

const NODE_FOLDER: &str = "/dev/dri";
const NODE_PREFIX: &str = "renderD";
const DRM_MAJOR: u32 = 226;
/// Smaller address spaces cannot hold the buffers that OpenCL promises.
const MIN_ADDRESS_SPACE: u64 = 256 << 20;

/// A render node, usable or not.
#[derive(Debug)]
pub struct Node {
    pub path: PathBuf,
    pub adapter: Result<Adapter, Refusal>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it cannot be opened: {0}")]
    Open(io::Error),
    #[error("it belongs to the {driver} driver, not to i915")]
    ForeignDriver { driver: String },
    #[error("its GPU, PCI id {pci_id:#06x}, is not one that this driver knows")]
    UnknownGpu { pci_id: u16 },
    #[error("its GPU, PCI id {:#06x}, is a {}, which is not supported", .0.pci_id, .0.family.long_name)]
    Unsupported(&'static Gpu),
    #[error("the kernel's i915 driver lacks {missing}")]
    OldKernel { missing: &'static str },
    #[error(transparent)]
    Request(#[from] Error),
}

/// A usable GPU, as the kernel describes it.
#[derive(Clone, Debug)]
pub struct Adapter {
    pub path: PathBuf,
    pub gpu: &'static Gpu,
    /// The execution units that fusing has left.
    pub eus: u32,
    pub subslices: u32,
    pub max_frequency_mhz: Option<u32>,
    pub timestamp_hz: u32,
    /// How much one [`Device`](crate::Device) may allocate for the application.
    pub memory_bytes: u64,
    pub address_space_bytes: u64,
    /// How images of two and three dimensions are stored.
    pub tiling: Tiling,
    /// The most that the smallest subslice runs.
    threads_per_group: u32,
    /// A context has its own address space, and chooses its objects' addresses. Otherwise the
    /// kernel places and relocates them.
    pub pins_objects: bool,
}

impl Adapter {
    /// Whether the GPU's addresses reach as far as the process's, which
    /// [`Placement::Shared`](crate::Placement::Shared) needs.
    pub fn can_share_addresses(&self) -> bool {
        self.address_space_bytes >= 1 << 47
    }

    /// How another driver's tiles lie in this machine's memory, if the CPU can follow that.
    pub fn swizzled(&self, tiling: Tiling) -> Option<Tiling> {
        match (tiling, self.tiling) {
            (Tiling::Linear, _) | (_, Tiling::Y) => Some(tiling),
            (Tiling::Y, Tiling::SwizzledY) => Some(Tiling::SwizzledY),
            _ => None,
        }
    }

    pub fn max_surface_bytes(&self) -> u64 {
        surface::max_bytes(self.gpu.family)
    }

    /// Whether a walker can cover a box of groups that starts anywhere. Otherwise a box that is
    /// offset along one axis must be a single group thick along all later ones.
    pub fn walks_any_box(&self) -> bool {
        !self.gpu.family.commands.restarts_rows_at_zero
    }

    /// The threads that can run at once.
    pub fn threads(&self) -> u32 {
        self.eus * self.gpu.topology.threads_per_eu
    }

    /// The most work-items in a group of a kernel with this payload.
    pub fn max_group_size(&self, simd: u32, id_dimensions: u32, cross_thread_bytes: u32) -> u32 {
        /// The longest Constant URB Entry Read Length.
        const MAX_REGISTERS: u32 = 63;
        let registers = (local_id_bytes(simd, id_dimensions) + cross_thread_bytes) / REGISTER_BYTES;
        simd * match registers {
            _ if self.gpu.family.commands.has_indirect_payload => self.threads_per_group,
            1..=MAX_REGISTERS => self.threads_per_group.min(self.constant_registers() / registers),
            _ => 0,
        }
    }

    /// The room for all of a group's payloads, where they are loaded as constants (Ivy Bridge's
    /// manual, volume 2 part 2, "CURBE Allocation Size").
    pub(crate) fn constant_registers(&self) -> u32 {
        if self.gpu.topology.subslices() == 1 { 480 } else { 2016 }
    }
}

/// Examines every render node, in order of name. It leaves none open.
pub fn discover() -> Vec<Node> {
    let mut paths = entries(Path::new(NODE_FOLDER), NODE_PREFIX);
    paths.sort();
    paths.into_iter().map(|path| Node { adapter: probe(&path), path }).collect()
}

fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect()
}

fn probe(path: &Path) -> Result<Adapter, Refusal> {
    let file = DrmFile::open(path).map_err(Refusal::Open)?;
    // Request numbers past this one mean other things to other drivers.
    let driver = file.driver_name()?;
    if driver != "i915" {
        return Err(Refusal::ForeignDriver { driver });
    }
    let pci_id = file.parameter(param::CHIPSET_ID)? as u16;
    let gpu = Gpu::by_pci_id(pci_id).ok_or(Refusal::UnknownGpu { pci_id })?;
    if !gpu.family.is_offered() {
        return Err(Refusal::Unsupported(gpu));
    }
    check_kernel(&file, gpu.family)?;
    let optional = |param| file.parameter(param).ok().filter(|&value| value != 0);
    let size = uapi::ContextGetParam { param: uapi::context_param::GTT_SIZE, ..Default::default() };
    // Linux 5.5 to 5.7 took Cherry Trail's own address spaces away (commit 0b718ba1e884).
    let pins_objects =
        gpu.family.has_private_address_space && file.parameter(param::HAS_ALIASING_PPGTT)? >= 2;
    let reach = if pins_objects { u64::MAX } else { 1 << 32 };
    let address_space_bytes = file.request(size)?.value.min(reach) / PAGE_BYTES * PAGE_BYTES;
    if address_space_bytes < MIN_ADDRESS_SPACE {
        return Err(Refusal::OldKernel { missing: "an address space of 256 MiB" });
    }
    let fused = optional(param::EU_TOTAL).zip(optional(param::SUBSLICE_TOTAL));
    let (eus, subslices) = fused.unwrap_or((gpu.topology.eus(), gpu.topology.subslices()));
    let threads_per_group = match fused {
        Some(_) => eus / subslices * gpu.topology.threads_per_eu,
        None => gpu.family.min_threads_per_group,
    };
    Ok(Adapter {
        path: path.to_owned(),
        gpu,
        eus,
        subslices,
        threads_per_group: threads_per_group.min(gpu.topology.threads_per_group()),
        tiling: tiling(&file, gpu.family),
        max_frequency_mhz: max_frequency_mhz(path),
        timestamp_hz: optional(param::CS_TIMESTAMP_FREQUENCY).unwrap_or(gpu.family.timestamp_hz),
        memory_bytes: (system_memory_bytes() / 4 * 3).min(address_space_bytes / 2),
        address_space_bytes,
        pins_objects,
    })
}

fn check_kernel(file: &DrmFile, family: &Family) -> Result<(), Refusal> {
    let require = |param, least, missing| match file.parameter(param) {
        Ok(value) if value >= least => Ok(()),
        Err(error) if error.is_out_of_memory() => Err(error.into()),
        _ => Err(Refusal::OldKernel { missing }),
    };
    if family.commands.has_command_parser {
        // Version 4 added the registers that allow Haswell's atomics in L3 (`i915_cmd_parser.c`).
        let least = if family.commands.l3 == L3Control::Haswell { 4 } else { 2 };
        require(
            param::CMD_PARSER_VERSION,
            least,
            "a command parser that admits the L3's registers",
        )?;
    }
    if family.has_private_address_space {
        require(param::HAS_EXEC_SOFTPIN, 1, "fixed GPU addresses (soft-pinning)")?;
    }
    Ok(())
}

/// Before Gen8, a machine with two memory channels may swizzle every tiled surface. The kernel
/// tells only when an object is given a tiling. A pattern that we cannot follow leaves images linear.
fn tiling(file: &DrmFile, family: &Family) -> Tiling {
    if family.encoding >= Encoding::Gen8 {
        return Tiling::Y;
    }
    // Closing the node frees the object.
    let object = file.request(uapi::GemCreate { size: PAGE_BYTES, ..Default::default() });
    let tiled = object.and_then(|uapi::GemCreate { handle, .. }| {
        file.request(uapi::GemSetTiling { handle, mode: uapi::TILING_Y, stride: 128, swizzle: 0 })
    });
    match tiled.map(|tiled| (tiled.mode, tiled.swizzle)) {
        Ok((uapi::TILING_Y, uapi::SWIZZLE_NONE)) => Tiling::Y,
        Ok((uapi::TILING_Y, uapi::SWIZZLE_BIT_9)) => Tiling::SwizzledY,
        _ => Tiling::Linear,
    }
}

/// The frequency is an attribute of the card node that shares the render node's device.
fn max_frequency_mhz(node: &Path) -> Option<u32> {
    let minor = node.file_name()?.to_str()?.strip_prefix(NODE_PREFIX)?;
    let siblings = format!("/sys/dev/char/{DRM_MAJOR}:{minor}/device/drm");
    let card = entries(Path::new(&siblings), "card").pop()?;
    fs::read_to_string(card.join("gt_max_freq_mhz")).ok()?.trim().parse().ok()
}

fn system_memory_bytes() -> u64 {
    // SAFETY: `sysconf` takes any name.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    pages.max(0) as u64 * PAGE_BYTES
}
