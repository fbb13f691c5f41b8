//! Finds the render nodes, and says why each one that cannot be used was refused.

use crate::file::DrmFile;
use crate::uapi::{self, param};
use crate::{Error, PAGE_BYTES};
use gen_device::Gpu;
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
    #[error("its GPU, PCI id {pci_id:#06x}, is not supported")]
    UnknownGpu { pci_id: u16 },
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
    /// How much one [`Device`](crate::Device) may allocate.
    pub memory_bytes: u64,
    pub address_space_bytes: u64,
    pub(crate) maps_by_offset: bool,
}

impl Adapter {
    /// Whether the GPU's addresses reach as far as the process's, which
    /// [`Placement::Shared`](crate::Placement::Shared) needs.
    pub fn can_share_addresses(&self) -> bool {
        self.address_space_bytes >= 1 << 47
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
    let optional = |param| file.parameter(param).ok().filter(|&value| value != 0);
    if optional(param::HAS_EXEC_SOFTPIN).is_none() {
        return Err(Refusal::OldKernel { missing: "fixed GPU addresses (soft-pinning)" });
    }
    let size = uapi::ContextGetParam { param: uapi::context_param::GTT_SIZE, ..Default::default() };
    let address_space_bytes = file.request(size)?.value / PAGE_BYTES * PAGE_BYTES;
    if address_space_bytes < MIN_ADDRESS_SPACE {
        return Err(Refusal::OldKernel { missing: "an address space of 256 MiB" });
    }
    Ok(Adapter {
        path: path.to_owned(),
        gpu,
        eus: optional(param::EU_TOTAL).unwrap_or(gpu.topology.eus()),
        subslices: optional(param::SUBSLICE_TOTAL).unwrap_or(gpu.topology.subslices()),
        max_frequency_mhz: max_frequency_mhz(path),
        timestamp_hz: optional(param::CS_TIMESTAMP_FREQUENCY).unwrap_or(gpu.family.timestamp_hz),
        memory_bytes: (system_memory_bytes() / 4 * 3).min(address_space_bytes / 2),
        address_space_bytes,
        maps_by_offset: optional(param::MMAP_GTT_VERSION) >= Some(4),
    })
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
