//! Every PCI id: those of Linux's `i915_pciids.h` and of Mesa's `pci_ids`, with Mesa's names and
//! topologies. Ivy Bridge GT2 has the two half-slices of eight EUs that Beignet counts.

use crate::families::{
    ADLN, ADLP, ADLS, BDW, BXT, BYT, CFL, CHV, EHL, GLK, HSW, ICL, IVB, KBL, RKL, SKL, TGL,
};
use crate::{Gpu, Topology};

/// Each block is a family, a level, and its (slices, subslices in each, EUs in each, threads on
/// each). Each line in it is a name and the ids that bear it.
macro_rules! gpus {
    ($($family:ident $level:literal $shape:tt { $($name:literal: $($id:literal)+;)+ })+) => {
        &[$($($(Gpu {
            pci_id: $id,
            marketing_name: concat!("Intel(R) ", $name),
            family: &$family,
            level: $level,
            topology: topology($shape),
        },)+)+)+]
    };
}

const fn topology(shape: (u32, u32, u32, u32)) -> Topology {
    let (slices, subslices_per_slice, eus_per_subslice, threads_per_eu) = shape;
    Topology { slices, subslices_per_slice, eus_per_subslice, threads_per_eu }
}

/// Every known GPU. The first of each family is the one that the family's name selects.
pub static GPUS: &[Gpu] = gpus! {
    IVB "GT2" (1, 2, 8, 8) {
        "HD Graphics 4000": 0x0162 0x0166;
        "HD Graphics P4000": 0x016a;
    }
    IVB "GT1" (1, 1, 6, 6) {
        "HD Graphics 2500": 0x0152 0x0156;
        "HD Graphics": 0x015a;
    }
    BYT "GT1" (1, 1, 4, 8) {
        "HD Graphics": 0x0f31 0x0f30 0x0f32 0x0f33 0x0155 0x0157;
    }
    HSW "GT2" (1, 2, 10, 7) {
        "HD Graphics 4600": 0x0412 0x0416 0x0d12;
        "HD Graphics P4600/P4700": 0x041a;
        "HD Graphics 4400": 0x041e 0x0a16;
        "HD Graphics 4200": 0x0a1e;
        "HD Graphics": 0x041b 0x0a12 0x0a1a 0x0a1b 0x0c12 0x0c16 0x0c1a 0x0c1b 0x0c1e 0x0d16
            0x0d1a 0x0d1b 0x0d1e;
    }
    HSW "GT1" (1, 1, 10, 7) {
        "HD Graphics": 0x0402 0x0406 0x040a 0x040b 0x040e 0x0a02 0x0a06 0x0a0a 0x0a0b 0x0a0e
            0x0c02 0x0c06 0x0c0a 0x0c0b 0x0c0e 0x0d02 0x0d06 0x0d0a 0x0d0b 0x0d0e;
    }
    HSW "GT3" (2, 2, 10, 7) {
        "HD Graphics 5000": 0x0a26;
        "Iris(R) Graphics 5100": 0x0a2e;
        "Iris(R) Pro Graphics 5200": 0x0d22;
        "Iris(R) Pro Graphics P5200": 0x0d26;
        "HD Graphics": 0x0422 0x0426 0x042a 0x042b 0x042e 0x0a22 0x0a2a 0x0a2b 0x0c22 0x0c26
            0x0c2a 0x0c2b 0x0c2e 0x0d2a 0x0d2b 0x0d2e;
    }
    BDW "GT2" (1, 3, 8, 7) {
        "HD Graphics 5500": 0x1616;
        "HD Graphics 5600": 0x1612;
        "HD Graphics P5700": 0x161a;
        "HD Graphics 5300": 0x161e;
        "HD Graphics": 0x161b 0x161d;
    }
    BDW "GT1" (1, 2, 6, 7) {
        "HD Graphics": 0x1602 0x1606 0x160a 0x160b 0x160d 0x160e;
    }
    BDW "GT3" (2, 3, 8, 7) {
        "Iris(R) Pro Graphics 6200": 0x1622;
        "HD Graphics 6000": 0x1626;
        "Iris(R) Pro Graphics P6300": 0x162a;
        "Iris(R) Graphics 6100": 0x162b;
        "HD Graphics": 0x162d 0x162e 0x1632 0x1636 0x163a 0x163b 0x163d 0x163e;
    }
    CHV "2x8" (1, 2, 8, 7) {
        "HD Graphics": 0x22b0 0x22b2 0x22b3;
        "HD Graphics 400/405": 0x22b1;
    }
    SKL "GT2" (1, 3, 8, 7) {
        "HD Graphics 530": 0x1912 0x191b;
        "HD Graphics 520": 0x1916 0x1921;
        "HD Graphics P530": 0x191d;
        "HD Graphics 515": 0x191e;
        "HD Graphics": 0x1913 0x1915 0x1917 0x191a;
    }
    SKL "GT1" (1, 2, 6, 7) {
        "HD Graphics 510": 0x1902 0x1906 0x190b;
        "HD Graphics": 0x190a 0x190e;
    }
    SKL "GT3" (2, 3, 8, 7) {
        "HD Graphics 535": 0x1923;
        "Iris(R) Graphics 540": 0x1926;
        "Iris(R) Graphics 550": 0x1927;
        "Iris(R) Graphics 555": 0x192b;
        "Iris(R) Graphics P555": 0x192d;
    }
    SKL "GT4" (3, 3, 8, 7) {
        "Iris(R) Pro Graphics 580": 0x1932 0x193b;
        "Iris(R) Pro Graphics P580": 0x193a 0x193d;
        "HD Graphics": 0x192a;
    }
    BXT "3x6" (1, 3, 6, 6) {
        "HD Graphics 505": 0x5a84;
        "HD Graphics": 0x0a84 0x1a84;
    }
    BXT "2x6" (1, 2, 6, 6) {
        "HD Graphics 500": 0x5a85;
        "HD Graphics": 0x1a85;
    }
    KBL "GT2" (1, 3, 8, 7) {
        "HD Graphics 630": 0x5912 0x591b;
        "HD Graphics 620": 0x5916 0x5921;
        "UHD Graphics 620": 0x5917;
        "HD Graphics P630": 0x591a 0x591d;
        "HD Graphics 615": 0x591e;
        "UHD Graphics 615": 0x591c;
        "UHD Graphics 617": 0x87c0;
    }
    KBL "GT1" (1, 2, 6, 7) {
        "HD Graphics 610": 0x5902 0x5906 0x590b;
        "HD Graphics": 0x5908 0x590a 0x590e;
    }
    KBL "GT1.5" (1, 3, 6, 7) {
        "HD Graphics": 0x5913 0x5915;
    }
    KBL "GT3" (2, 3, 8, 7) {
        "HD Graphics 635": 0x5923;
        "Iris(R) Plus Graphics 640": 0x5926;
        "Iris(R) Plus Graphics 650": 0x5927;
    }
    KBL "GT4" (3, 3, 8, 7) {
        "HD Graphics": 0x593b;
    }
    GLK "3x6" (1, 3, 6, 6) {
        "UHD Graphics 605": 0x3184;
    }
    GLK "2x6" (1, 2, 6, 6) {
        "UHD Graphics 600": 0x3185;
    }
    CFL "GT2" (1, 3, 8, 7) {
        "UHD Graphics 630": 0x3e92 0x3e91 0x3e98 0x3e9b 0x9bc5 0x9bc8;
        "UHD Graphics P630": 0x3e94 0x3e96 0x3e9a 0x9bc6 0x9be6 0x9bf6;
        "UHD Graphics 620": 0x3ea0 0x3ea9;
        "UHD Graphics": 0x3ea3 0x87ca 0x9b41 0x9bc0 0x9bc2 0x9bc4 0x9bca 0x9bcb 0x9bcc;
    }
    CFL "GT1" (1, 2, 6, 7) {
        "UHD Graphics 610": 0x3e90 0x3e93 0x3e99 0x3e9c 0x3ea1 0x9ba5 0x9ba8;
        "UHD Graphics": 0x3ea4 0x9b21 0x9ba0 0x9ba2 0x9ba4 0x9baa 0x9bab 0x9bac;
    }
    CFL "GT3" (2, 3, 8, 7) {
        "Iris(R) Plus Graphics 655": 0x3ea5 0x3ea8;
        "Iris(R) Plus Graphics 645": 0x3ea6;
        "HD Graphics": 0x3ea7;
        "UHD Graphics": 0x3ea2;
    }
    ICL "GT2" (1, 8, 8, 7) {
        "Iris(R) Plus Graphics": 0x8a52 0x8a51 0x8a53;
        "HD Graphics": 0x8a50;
    }
    ICL "GT1.5" (1, 6, 8, 7) {
        "Iris(R) Plus Graphics": 0x8a54 0x8a5a 0x8a5c;
        "HD Graphics": 0x8a57 0x8a59;
    }
    ICL "GT1" (1, 4, 8, 7) {
        "UHD Graphics": 0x8a56 0x8a58;
        "HD Graphics": 0x8a5b 0x8a5d;
    }
    ICL "GT0.5" (1, 1, 8, 7) {
        "HD Graphics": 0x8a70 0x8a71;
    }
    EHL "4x8" (1, 4, 8, 7) {
        "UHD Graphics": 0x4571 0x4500 0x4570 0x4e71;
    }
    EHL "4x6" (1, 4, 6, 7) {
        "UHD Graphics": 0x4e61;
    }
    EHL "4x5" (1, 4, 5, 7) {
        "UHD Graphics": 0x4557 0x4e57;
    }
    EHL "4x4" (1, 4, 4, 7) {
        "UHD Graphics": 0x4551 0x4e51;
    }
    EHL "2x8" (1, 2, 8, 7) {
        "UHD Graphics": 0x4555 0x4e55;
    }
    EHL "2x4" (1, 2, 4, 7) {
        "UHD Graphics": 0x4541;
    }
    TGL "GT2" (1, 6, 16, 7) {
        "Iris(R) Xe Graphics": 0x9a49 0x9a40;
        "UHD Graphics": 0x9a78 0x9ac0 0x9ac9 0x9ad9 0x9af8;
        "Graphics": 0x9a59;
    }
    TGL "GT1" (1, 2, 16, 7) {
        "UHD Graphics": 0x9a60 0x9a68 0x9a70;
    }
    RKL "GT1" (1, 2, 16, 7) {
        "Graphics": 0x4c8a 0x4c80 0x4c8b 0x4c90 0x4c9a;
    }
    RKL "GT0.5" (1, 1, 16, 7) {
        "Graphics": 0x4c8c;
    }
    ADLS "GT1" (1, 2, 16, 7) {
        "UHD Graphics 770": 0x4680 0x4690;
        "UHD Graphics 730": 0x4682 0x4692;
        "UHD Graphics 710": 0x4693;
        "UHD Graphics": 0x4688 0x468a;
        "Graphics": 0xa780 0xa781 0xa782 0xa783 0xa788 0xa789 0xa78a 0xa78b;
    }
    ADLS "GT0.5" (1, 1, 16, 7) {
        "UHD Graphics": 0x468b;
    }
    ADLP "GT2" (1, 6, 16, 7) {
        "Graphics": 0x46a6 0x4626 0x4628 0x462a 0x46a0 0x46a1 0x46a2 0x46a3 0x46a8 0x46aa 0x46b0
            0x46b1 0x46b2 0x46b3 0x46c0 0x46c1 0x46c2 0x46c3 0xa720 0xa721 0xa7a0 0xa7a1 0xa7a8
            0xa7a9 0xa7aa 0xa7ab 0xa7ac 0xa7ad;
    }
    ADLN "GT1" (1, 2, 16, 7) {
        "Graphics": 0x46d0 0x46d1 0x46d2 0x46d3 0x46d4;
    }
};

impl Gpu {
    pub fn by_pci_id(pci_id: u16) -> Option<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.pci_id == pci_id)
    }

    /// Finds a GPU by its family's short name (`skl`) or by a hexadecimal PCI id (`0x1912`).
    pub fn by_name(name: &str) -> Option<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.family.name == name).or_else(|| {
            let digits = name.strip_prefix("0x").unwrap_or(name);
            Self::by_pci_id(u16::from_str_radix(digits, 16).ok()?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FAMILIES;

    #[test]
    fn names_and_ids_find_the_same_gpu() {
        let skylake = Gpu::by_name("skl").unwrap();
        assert_eq!(skylake.topology.eus(), 24);
        assert_eq!(Gpu::by_name("0x1912"), Some(skylake));
        assert_eq!(Gpu::by_name("1912"), Some(skylake));
        assert_eq!(Gpu::by_name("0xffff"), None);
        assert_eq!(Gpu::by_name("voodoo"), None);
    }

    #[test]
    fn a_familys_name_selects_its_usual_part() {
        let eus = FAMILIES.map(|family| Gpu::by_name(family.name).unwrap().topology.eus());
        assert_eq!(eus, [16, 4, 20, 24, 16, 24, 18, 24, 18, 24, 64, 32, 96, 32, 32, 96, 32]);
    }

    #[test]
    fn ids_are_unique() {
        for gpu in GPUS {
            assert_eq!(Gpu::by_pci_id(gpu.pci_id), Some(gpu));
        }
    }

    #[test]
    fn every_thread_has_a_slot_that_its_header_can_name() {
        for gpu @ Gpu { family, topology, .. } in GPUS {
            assert!(topology.subslices_per_slice <= family.slot_subslices_per_slice, "{gpu:?}");
            let threads = topology.eus_per_subslice * topology.threads_per_eu;
            assert!(threads <= family.slots_per_subslice, "{gpu:?}");
            assert!(gpu.thread_slots() - 1 <= family.thread_slot_mask, "{gpu:?}");
            assert!(family.min_threads_per_group <= topology.threads_per_group(), "{gpu:?}");
        }
    }
}
