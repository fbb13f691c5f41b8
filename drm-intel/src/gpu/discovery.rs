//! Finds the render nodes, and says why each one that cannot be used was refused.

use super::adapter::Adapter;
use super::pci::PciAddress;
use crate::error::Error;
use crate::image::Tiling;
use crate::kernel::uapi::{self, ContextParam, Param};
use crate::kernel::{DrmFile, PAGE_BYTES};
use drm::node::{DrmNode, NodeType};
use gen_device::{Family, Gpu, L3Control};
use nix::unistd::{SysconfVar, sysconf};
use std::path::{Path, PathBuf};
use std::{fs, io};

const NODE_FOLDER: &str = "/dev/dri";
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
    #[error("the kernel's i915 driver lacks {missing}")]
    OldKernel { missing: &'static str },
    #[error(transparent)]
    Request(#[from] Error),
}

/// Examines every render node, in order of name. It leaves none open.
pub fn discover() -> Vec<Node> {
    let mut paths = nodes_in(Path::new(NODE_FOLDER), NodeType::Render);
    paths.sort();
    paths.into_iter().map(|path| Node { adapter: probe(&path), path }).collect()
}

fn nodes_in(folder: &Path, kind: NodeType) -> Vec<PathBuf> {
    let prefix = kind.minor_name_prefix();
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
    let pci_id = file.parameter(Param::ChipsetId)? as u16;
    let gpu = Gpu::by_pci_id(pci_id).ok_or(Refusal::UnknownGpu { pci_id })?;
    check_kernel(&file, gpu.family)?;
    let optional = |param| file.parameter(param).ok().filter(|&value| value != 0);
    // Linux 5.5 to 5.7 took Cherry Trail's own address spaces away (commit 0b718ba1e884).
    let pins_objects =
        gpu.family.has_private_address_space && file.parameter(Param::HasAliasingPpgtt)? >= 2;
    let reach = if pins_objects { u64::MAX } else { 1 << 32 };
    let query =
        uapi::ContextGetParam { context: 0, size: 0, param: ContextParam::GttSize, value: 0 };
    let address_space_bytes = file.request(query)?.value.min(reach) / PAGE_BYTES * PAGE_BYTES;
    if address_space_bytes < MIN_ADDRESS_SPACE {
        return Err(Refusal::OldKernel { missing: "an address space of 256 MiB" });
    }
    let fused = optional(Param::EuTotal).zip(optional(Param::SubsliceTotal));
    let (eus, subslices) = fused.unwrap_or((gpu.topology.eus(), gpu.topology.subslices()));
    let threads_per_group = match fused {
        Some(_) => eus / subslices * gpu.topology.threads_per_eu,
        None => gpu.family.min_threads_per_group,
    };
    let sysfs = sysfs_folder(&file);
    Ok(Adapter {
        path: path.to_owned(),
        gpu,
        revision: optional(Param::Revision).unwrap_or(0) as u8,
        pci_address: sysfs.as_deref().and_then(pci_address),
        eus,
        subslices,
        threads_per_group: threads_per_group.min(gpu.topology.threads_per_group()),
        tiling: tiling(&file, gpu.family),
        max_frequency_mhz: sysfs.as_deref().and_then(max_frequency_mhz),
        timestamp_hz: optional(Param::CsTimestampFrequency).unwrap_or(gpu.family.timestamp_hz),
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
        require(Param::CmdParserVersion, least, "a command parser that admits the L3's registers")?;
    }
    if family.has_private_address_space {
        require(Param::HasExecSoftpin, 1, "fixed GPU addresses (soft-pinning)")?;
    }
    Ok(())
}

/// Before Gen8, a machine with two memory channels may swizzle every tiled surface. The kernel
/// tells only when an object is given a tiling. A pattern that we cannot follow leaves images linear.
fn tiling(file: &DrmFile, family: &Family) -> Tiling {
    if !family.sampling.may_swizzle_tiles {
        return Tiling::Y;
    }
    // Closing the node frees the object.
    let tiled = file.create(PAGE_BYTES).and_then(|handle| {
        file.request(uapi::GemSetTiling { handle, mode: uapi::TILING_Y, stride: 128, swizzle: 0 })
    });
    match tiled.map(|tiled| (tiled.mode, tiled.swizzle)) {
        Ok((uapi::TILING_Y, uapi::SWIZZLE_NONE)) => Tiling::Y,
        Ok((uapi::TILING_Y, uapi::SWIZZLE_BIT_9)) => Tiling::SwizzledY,
        _ => Tiling::Linear,
    }
}

/// Where sysfs describes the node's device.
fn sysfs_folder(file: &DrmFile) -> Option<PathBuf> {
    let node = DrmNode::from_file(file).ok()?;
    Some(format!("/sys/dev/char/{}:{}/device", node.major(), node.minor()).into())
}

fn pci_address(device: &Path) -> Option<PciAddress> {
    PciAddress::from_uevent(&fs::read_to_string(device.join("uevent")).ok()?)
}

/// The frequency is an attribute of the card node that shares the render node's device. It is
/// found through sysfs, because a container often has no card in `/dev/dri`.
fn max_frequency_mhz(device: &Path) -> Option<u32> {
    let card = nodes_in(&device.join("drm"), NodeType::Primary).pop()?;
    fs::read_to_string(card.join("gt_max_freq_mhz")).ok()?.trim().parse().ok()
}

fn system_memory_bytes() -> u64 {
    let pages = sysconf(SysconfVar::_PHYS_PAGES).ok().flatten().unwrap_or(0);
    pages as u64 * PAGE_BYTES
}
