//! Runs programs with a simulated GPU: a folder stands in for parts of `/dev` and `/sys`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::base::folder::{FOLDER_VARIABLE, Folder};
use crate::base::report::Report;
use crate::base::settings::{Fault, Settings};
use crate::i915::Descriptor;

pub const NODE_MAJOR: u32 = 226;
pub const NODE_MINOR: u32 = 128;
/// The node that [`Fault::ForeignFirst`] adds.
pub const FOREIGN_NODE: &str = "dev/dri/renderD127";

const SLOT: &str = "0000:00:02.0";
const PCI_DEVICE: &str = "sys/devices/pci0000:00/0000:00:02.0";
const FOREIGN_VENDOR_ID: u16 = 0x1002;

/// Filling the folder.
impl Folder {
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

    fn populate(&self, settings: &Settings) -> io::Result<()> {
        self.write("settings.json", &serde_json::to_string(settings)?)?;
        fs::write(self.journal(), "")?;

        if settings.faults.contains(&Fault::Absent) {
            return Ok(());
        }
        let node = format!("dev/dri/renderD{NODE_MINOR}");
        self.write(&node, "")?;
        fs::set_permissions(
            self.0.join(&node),
            fs::Permissions::from_mode(Descriptor::Node.mode()),
        )?;
        if settings.faults.contains(&Fault::ForeignFirst) {
            fs::hard_link(self.0.join(&node), self.0.join(FOREIGN_NODE))?;
        }
        self.link(&format!("dev/dri/by-path/pci-{SLOT}-render"), &node)?;

        let device = settings.reported_pci_id();
        let driver = crate::i915::driver_name(settings.is_foreign());
        let vendor =
            if settings.is_foreign() { FOREIGN_VENDOR_ID } else { gen_device::INTEL_VENDOR_ID };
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

/// One simulated machine, which any number of processes can use. Dropping it removes its folder.
#[derive(Debug)]
pub struct Session {
    folder: Folder,
    library: PathBuf,
    _temporary: tempfile::TempDir,
}

impl Session {
    /// `library` is `libcruller_sim.so`. This empties the settings' trace and dump files.
    pub fn new(library: impl AsRef<Path>, mut settings: Settings) -> io::Result<Self> {
        let named = |path: &Path, error: io::Error| {
            io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        };
        let library = library.as_ref();
        let mut library = fs::canonicalize(library).map_err(|error| named(library, error))?;
        for output in [&mut settings.trace, &mut settings.dump].into_iter().flatten() {
            fs::write(&output, "").map_err(|error| named(output, error))?;
            *output = std::path::absolute(&output)?;
        }
        let temporary = tempfile::Builder::new().prefix("cruller-sim-").tempdir()?;
        let folder = Folder(fs::canonicalize(temporary.path())?);
        folder.populate(&settings)?;
        // The loader splits LD_PRELOAD at spaces and colons, and has no way to quote them.
        if library.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
            let alias = folder.0.join("libcruller_sim.so");
            symlink(&library, &alias)?;
            library = alias;
        }
        Ok(Self { folder, library, _temporary: temporary })
    }

    /// Makes `command` and its descendants see the simulated GPU, in place of any other.
    pub fn apply(&self, command: &mut Command) {
        let mut preload = OsString::new();
        // Sanitizers insist on being first. An enclosing session's library must not be loaded too.
        for other in env::split_paths(&env::var_os("LD_PRELOAD").unwrap_or_default()) {
            if other.file_name().is_some_and(|name| Some(name) != self.library.file_name()) {
                preload.extend([other.as_os_str(), ":".as_ref()]);
            }
        }
        preload.push(&self.library);
        command.env("LD_PRELOAD", preload).env(FOLDER_VARIABLE, &self.folder.0);
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn report(&self) -> io::Result<Report> {
        Report::read(&self.folder)
    }
}
