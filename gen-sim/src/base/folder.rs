//! A session's folder: its settings, its journal, and stand-ins for parts of `/dev` and `/sys`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, io};

use super::settings::Settings;

pub const FOLDER_VARIABLE: &str = "CRULLER_SIM_DIR";
const SETTINGS_FILE: &str = "settings.json";

/// The paths that the folder replaces, with all that starts with them.
const REPLACED: [&str; 5] = [
    "/dev/dri",
    "/sys/bus/pci/devices/0000:00:02.0",
    "/sys/class/drm",
    "/sys/dev/char/226:",
    "/sys/devices/pci0000:00/0000:00:02.0",
];

/// A session's folder, as the processes in it see it.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Makes an empty folder a session's.
    pub(crate) fn create(path: PathBuf, settings: &Settings) -> io::Result<Self> {
        let folder = Self(path);
        fs::write(folder.0.join(SETTINGS_FILE), serde_json::to_vec(settings)?)?;
        fs::write(folder.journal(), "")?;
        Ok(folder)
    }

    /// The folder of the session that this process runs in.
    pub fn current() -> Option<&'static Self> {
        static CURRENT: OnceLock<Option<Folder>> = OnceLock::new();
        CURRENT.get_or_init(|| env::var_os(FOLDER_VARIABLE).map(|path| Self(path.into()))).as_ref()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether an absolute path is looked up under the folder.
    pub fn replaces(path: &[u8]) -> bool {
        let under = |prefix: &&str| {
            path.strip_prefix(prefix.as_bytes()).is_some_and(|rest| {
                prefix.ends_with(':') || matches!(rest.first(), None | Some(b'/'))
            })
        };
        REPLACED.iter().any(under)
    }

    pub(crate) fn settings(&self) -> io::Result<Settings> {
        Ok(serde_json::from_slice(&fs::read(self.0.join(SETTINGS_FILE))?)?)
    }

    pub(crate) fn debugger(&self) -> PathBuf {
        self.0.join("debugger")
    }

    pub(crate) fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }
}
