//! `cl_intel_device_attribute_query`: the GPU's design and size, by which OpenVINO picks kernels.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use drm_intel::Adapter;
use gen_device::IpVersion;
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_api("cl_intel_device_attribute_query", (1, 0, 0)) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(device) = subject else { return Ok(None) };
    let Adapter { gpu, eus, subslices, .. } = device.adapter;
    Ok(Some(match name {
        CL_DEVICE_IP_VERSION_INTEL => Info::uint(packed(gpu.family.ip_version)),
        CL_DEVICE_ID_INTEL => Info::uint(gpu.pci_id.into()),
        CL_DEVICE_NUM_SLICES_INTEL => Info::uint(gpu.topology.slices),
        // Fusing may leave slices and subslices unequal, and these ask for the largest.
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL => {
            Info::uint(subslices.div_ceil(gpu.topology.slices))
        }
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL => Info::uint(eus.div_ceil(subslices)),
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL => Info::uint(gpu.topology.threads_per_eu),
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL => {
            Info::ulong(if gpu.family.alu.has_dp4a { CL_DEVICE_FEATURE_FLAG_DP4A_INTEL } else { 0 })
        }
        _ => return Ok(None),
    }))
}

/// The layout of Intel's driver from 2023 on. OpenVINO's oneDNN reads no other.
fn packed(IpVersion { architecture, release, revision }: IpVersion) -> cl_uint {
    architecture << 22 | release << 14 | revision
}
