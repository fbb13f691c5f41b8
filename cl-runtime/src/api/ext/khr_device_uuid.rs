//! `cl_khr_device_uuid`: names for the device and the driver that hold across processes.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use drm_intel::{Adapter, PciAddress};
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_api("cl_khr_device_uuid", (1, 0, 0)) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(device) = subject else { return Ok(None) };
    Ok(Some(match name {
        CL_DEVICE_UUID_KHR => Info::array(&device_uuid(&device.adapter)),
        CL_DRIVER_UUID_KHR => {
            let driver = format!("Cruller {}", device.driver_version());
            Info::array(&gen_binary::digest(driver.as_bytes()).to_le_bytes())
        }
        // Only Windows has these.
        CL_DEVICE_LUID_VALID_KHR => Info::bool(false),
        CL_DEVICE_LUID_KHR => Info::array(&[0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => Info::uint(0),
        _ => return Ok(None),
    }))
}

/// Laid out as Intel's drivers agree, so that a program can match the device with another API's
/// (NEO's `generateUuidFromPciBusInfo`).
fn device_uuid(adapter: &Adapter) -> Vec<u8> {
    let PciAddress { domain, bus, device, function } =
        adapter.pci_address.unwrap_or(PciAddress::INTEGRATED);
    let words =
        [gen_device::INTEL_VENDOR_ID, adapter.gpu.pci_id, adapter.revision.into(), domain as u16];
    let mut uuid = words.map(u16::to_le_bytes).concat();
    uuid.extend([bus, device, function]);
    uuid.resize(CL_UUID_SIZE_KHR, 0);
    uuid
}
