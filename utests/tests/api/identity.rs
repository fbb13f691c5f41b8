//! The queries that say which GPU the device is: its design, size, address and UUID.

use crate::support::*;
use gen_device::{FAMILIES, GPUS, Gpu};
use std::collections::BTreeSet;

fn number(name: cl_device_info) -> cl_uint {
    query!(clGetDeviceInfo(device().id(), name))
}

fn uuid(name: cl_device_info) -> [u8; CL_UUID_SIZE_KHR] {
    query!(clGetDeviceInfo(device().id(), name))
}

#[test]
fn each_family_has_the_ip_version_of_intels_driver() {
    let test = isolated(|| println!("{:#010x}", number(CL_DEVICE_IP_VERSION_INTEL)));
    let versions = [
        ("ivb", 0x01c0_0000),
        ("byt", 0x01c0_4000),
        ("hsw", 0x01c1_4000),
        ("bdw", 0x0200_0000),
        ("chv", 0x0200_4000),
        ("skl", 0x0240_0009),
        ("bxt", 0x0240_c000),
        ("kbl", 0x0240_4009),
        ("glk", 0x0241_0000),
        ("cfl", 0x0240_8009),
        ("icl", 0x02c0_0000),
        ("ehl", 0x02c0_8000),
        ("tgl", 0x0300_0000),
        ("rkl", 0x0300_4000),
        ("adls", 0x0300_8000),
        ("adlp", 0x0300_c000),
        ("adln", 0x0301_0000),
    ];
    assert_eq!(versions.map(|(name, _)| name), FAMILIES.map(|family| family.name));
    for (name, version) in versions {
        assert_eq!(test.run(&["--gpu", name]), format!("{version:#010x}\n"), "{name}");
    }
}

#[test]
fn every_size_of_gpu_tells_its_topology() {
    let test = isolated(|| {
        assert!(device().offers("cl_intel_device_attribute_query").unwrap());
        let gpu = Gpu::by_pci_id(number(CL_DEVICE_ID_INTEL).try_into().unwrap()).unwrap();
        let topology = gen_device::Topology {
            slices: number(CL_DEVICE_NUM_SLICES_INTEL),
            subslices_per_slice: number(CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL),
            eus_per_subslice: number(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL),
            threads_per_eu: number(CL_DEVICE_NUM_THREADS_PER_EU_INTEL),
        };
        assert_eq!(topology, gpu.topology);
        assert_eq!(topology.eus(), number(CL_DEVICE_MAX_COMPUTE_UNITS));
        let features: cl_ulong =
            query!(clGetDeviceInfo(device().id(), CL_DEVICE_FEATURE_CAPABILITIES_INTEL));
        assert_eq!(features, u64::from(gpu.family.ip_version.architecture == 12));
        print!("{:#06x}", gpu.pci_id);
    });
    let mut sizes = Vec::from_iter(GPUS);
    sizes.dedup_by_key(|gpu| (gpu.family.name, gpu.level));
    for gpu in sizes {
        let id = format!("{:#06x}", gpu.pci_id);
        assert_eq!(test.run(&["--gpu", &id]), id);
    }
}

#[test]
fn the_uuid_is_made_of_the_pci_ids_and_address() {
    let test = isolated(|| {
        for extension in ["cl_khr_device_uuid", "cl_khr_pci_bus_info"] {
            assert!(device().offers(extension).unwrap(), "{extension}");
        }
        let address: [cl_uint; 4] =
            query!(clGetDeviceInfo(device().id(), CL_DEVICE_PCI_BUS_INFO_KHR));
        assert_eq!(address, [0, 0, 2, 0]);
        let [low, high, ..] = number(CL_DEVICE_ID_INTEL).to_le_bytes();
        let revision = std::fs::read_to_string("/sys/class/drm/card0/device/revision").unwrap();
        let revision = u8::from_str_radix(&revision[2..4], 16).unwrap();
        let expected = [0x86, 0x80, low, high, revision, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0];
        assert_eq!(uuid(CL_DEVICE_UUID_KHR), expected);

        assert_eq!(number(CL_DEVICE_LUID_VALID_KHR), CL_FALSE);
        assert_eq!(number(CL_DEVICE_NODE_MASK_KHR), 0);
        let luid = query_bytes!(clGetDeviceInfo(device().id(), CL_DEVICE_LUID_KHR));
        assert_eq!(luid.unwrap().len(), CL_LUID_SIZE_KHR);
        assert_ne!(uuid(CL_DRIVER_UUID_KHR), [0; CL_UUID_SIZE_KHR]);
        println!("{:x?}", uuid(CL_DRIVER_UUID_KHR));
    });
    let drivers = BTreeSet::from(FAMILIES.map(|family| test.run(&["--gpu", family.name])));
    assert_eq!(drivers.len(), 1, "{drivers:?}");
}
