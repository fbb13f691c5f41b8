//! `cl_khr_pci_bus_info`: the GPU's address, where sysfs tells it.

use super::extension::{Extension, Identity, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use drm_intel::PciAddress;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    identity: Identity::Api {
        name: "cl_khr_pci_bus_info",
        version: (1, 0, 0),
        is_offered: |device| device.adapter.pci_address.is_some(),
    },
    functions: &[],
    answer,
};

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let fields = |PciAddress { domain, bus, device, function }| {
        Info::array(&[domain, bus.into(), device.into(), function.into()])
    };
    Ok(match (subject, name) {
        (Subject::Device(device), CL_DEVICE_PCI_BUS_INFO_KHR) => {
            device.adapter.pci_address.map(fields)
        }
        _ => None,
    })
}
