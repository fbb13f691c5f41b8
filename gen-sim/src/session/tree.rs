//! The files that stand in for parts of `/dev` and `/sys`.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::base::settings::{Fault, Settings};
use crate::i915::Descriptor;

pub const NODE_MAJOR: u32 = 226;
pub const NODE_MINOR: u32 = 128;
/// The node that [`Fault::ForeignFirst`] adds.
pub const FOREIGN_NODE: &str = "dev/dri/renderD127";

const SLOT: &str = "0000:00:02.0";
const PCI_DEVICE: &str = "sys/devices/pci0000:00/0000:00:02.0";

/// Fills the folder at its path.
pub struct Tree<'a>(pub &'a Path);

impl Tree<'_> {
    fn write(&self, path: &str, text: &str) -> io::Result<()> {
        fs::write(self.with_parents(path)?, text)
    }

    fn link(&self, path: &str, target: &str) -> io::Result<()> {
        symlink("../".repeat(path.matches('/').count()) + target, self.with_parents(path)?)
    }

    fn with_parents(&self, path: &str) -> io::Result<PathBuf> {
        let path = self.0.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(path)
    }

    /// The render node, under `/dev`.
    pub fn add_node(&self, settings: &Settings) -> io::Result<()> {
        let node = format!("dev/dri/renderD{NODE_MINOR}");
        self.write(&node, "")?;
        fs::set_permissions(
            self.0.join(&node),
            fs::Permissions::from_mode(Descriptor::Node.mode()),
        )?;
        if settings.faults.contains(&Fault::ForeignFirst) {
            fs::hard_link(self.0.join(&node), self.0.join(FOREIGN_NODE))?;
        }
        self.link(&format!("dev/dri/by-path/pci-{SLOT}-render"), &node)
    }

    /// The PCI device, under `/sys`.
    pub fn add_device(&self, settings: &Settings) -> io::Result<()> {
        let device = settings.reported_pci_id();
        let driver = settings.driver().name();
        let vendor = settings.driver().vendor_id();
        let uevent =
            format!("DRIVER={driver}\nPCI_ID={vendor:04X}:{device:04X}\nPCI_SLOT_NAME={SLOT}");
        for (name, value) in [
            ("vendor", format!("{vendor:#06x}")),
            ("device", format!("{device:#06x}")),
            ("subsystem_vendor", format!("{vendor:#06x}")),
            ("subsystem_device", format!("{device:#06x}")),
            ("revision", format!("{:#04x}", settings.part().revision)),
            ("uevent", uevent),
            ("drm/card0/gt_max_freq_mhz", settings.part().clock_mhz.to_string()),
        ] {
            self.write(&format!("{PCI_DEVICE}/{name}"), &(value + "\n"))?;
        }
        let driver = format!("sys/bus/pci/drivers/{driver}");
        fs::create_dir_all(self.0.join(&driver))?;
        self.link(&format!("{PCI_DEVICE}/driver"), &driver)?;
        self.link(&format!("{PCI_DEVICE}/subsystem"), "sys/bus/pci")?;
        self.link(&format!("sys/bus/pci/devices/{SLOT}"), PCI_DEVICE)?;
        for (name, minor) in [("card0".to_owned(), 0), (format!("renderD{NODE_MINOR}"), NODE_MINOR)]
        {
            let folder = format!("{PCI_DEVICE}/drm/{name}");
            let uevent = format!("MAJOR={NODE_MAJOR}\nMINOR={minor}\nDEVNAME=dri/{name}\n");
            self.write(&format!("{folder}/uevent"), &uevent)?;
            self.link(&format!("{folder}/device"), PCI_DEVICE)?;
            self.link(&format!("sys/class/drm/{name}"), &folder)?;
            self.link(&format!("sys/dev/char/{NODE_MAJOR}:{minor}"), &folder)?;
        }
        Ok(())
    }
}
