//! Where a GPU is on the PCI bus.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u8,
    pub device: u8,
    pub function: u8,
}

impl PciAddress {
    /// Where Intel's processors have their GPU. A virtual machine may show it elsewhere.
    pub const INTEGRATED: PciAddress = PciAddress { domain: 0, bus: 0, device: 2, function: 0 };

    /// Finds the address in the text of a device's `uevent` file in sysfs.
    pub(super) fn from_uevent(text: &str) -> Option<PciAddress> {
        let slot = text.lines().find_map(|line| line.strip_prefix("PCI_SLOT_NAME="))?;
        let [domain, bus, device, function] = Vec::from_iter(slot.split([':', '.']))[..] else {
            return None;
        };
        Some(PciAddress {
            domain: u32::from_str_radix(domain, 16).ok()?,
            bus: u8::from_str_radix(bus, 16).ok()?,
            device: u8::from_str_radix(device, 16).ok()?,
            function: function.parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slots_name_is_hexadecimal_and_has_four_parts() {
        let read = |slot| PciAddress::from_uevent(&format!("DRIVER=i915\nPCI_SLOT_NAME={slot}\n"));
        let far = PciAddress { domain: 0x10000, bus: 0xa1, device: 0x1f, function: 3 };
        assert_eq!(read("10000:a1:1f.3"), Some(far));
        assert_eq!(read("0000:00:02.0"), Some(PciAddress::INTEGRATED));
        assert_eq!(read("00:02.0"), None);
        assert_eq!(PciAddress::from_uevent("DRIVER=i915\n"), None);
    }
}
