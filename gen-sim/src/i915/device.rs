//! One process's device, and the descriptors that lead to it.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use gen_device::Family;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use rustc_hash::FxHashMap;

use super::descriptor::{Descriptor, Identity, identity};
use super::engine::Engine;
use super::file::{File, Opened};
use super::object::Object;
use super::reply::Reply;
use crate::base::folder::Folder;
use crate::base::report::Journal;
use crate::base::settings::{Driver, Fault, KernelVersion, Settings};
use crate::base::{Rule, Violation, lock};
use crate::run::{Machine, MakeWatcher};

/// The simulated GPU and its kernel driver, in one process.
pub struct Device {
    pub(super) engine: Arc<Engine>,
    opened: Mutex<FxHashMap<Identity, Opened>>,
    /// For each fault of the settings, how many calls have had its name.
    fault_counts: Vec<AtomicU64>,
}

impl Device {
    pub fn new(folder: &Folder) -> io::Result<Self> {
        Self::watched(folder, Vec::new())
    }

    /// A device whose walkers have more watchers than those that check the rules.
    pub fn watched(folder: &Folder, watchers: Vec<MakeWatcher>) -> io::Result<Self> {
        let settings = folder.settings()?;
        let fault_counts = settings.faults.iter().map(|_| AtomicU64::new(0)).collect();
        let journal = Journal { path: folder.journal(), quiet: settings.quiet };
        let engine = Engine::new(Machine::new(settings, journal, watchers));
        Ok(Self { engine, opened: Mutex::default(), fault_counts })
    }

    /// Opens the render node, with the flags of `open`.
    pub fn open(&self, flags: i32) -> Result<OwnedFd, Errno> {
        self.open_as(self.engine.machine.settings.driver(), flags)
    }

    /// Opens the node that [`Fault::ForeignFirst`] adds.
    pub fn open_foreign(&self, flags: i32) -> Result<OwnedFd, Errno> {
        self.open_as(Driver::Foreign, flags)
    }

    fn open_as(&self, driver: Driver, flags: i32) -> Reply<OwnedFd> {
        self.inject_faults("open")?;
        let file = Arc::new(File { driver, ..File::default() });
        self.register(Descriptor::Node.create(OFlag::from_bits_retain(flags))?, Opened::Node(file))
    }

    /// Frees what `fd` stands for, unless another descriptor does too. The caller then closes it.
    pub fn release(&self, fd: RawFd) {
        let Ok(closing) = identity(fd) else { return };
        let Ok(descriptors) = std::fs::read_dir("/proc/self/fd") else { return };
        let mut others =
            descriptors.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        if !others.any(|other: RawFd| other != fd && identity(other) == Ok(closing)) {
            // Dropping it may close descriptors, which comes back here, so the lock goes first.
            let released = lock(&self.opened).remove(&closing);
            drop(released);
        }
    }

    /// Records a call that breaks a rule, which Linux would refuse.
    pub(super) fn refuse(&self, rule: Rule, message: &str, call: &str) -> Errno {
        self.engine.machine.journal.violation(*Violation::new(rule, message).at(call));
        Errno::EINVAL
    }

    /// The same, unless the rule is ignored.
    pub(super) fn object_to(&self, rule: Rule, message: &str, call: &str) -> Reply {
        if !self.engine.machine.waivers.excuse(rule, message) {
            return Err(self.refuse(rule, message, call));
        }
        self.engine.machine.record_ignored();
        Ok(())
    }

    pub(super) fn register(&self, fd: OwnedFd, opened: Opened) -> Reply<OwnedFd> {
        let identity = identity(fd.as_raw_fd())?;
        lock(&self.opened).insert(identity, opened);
        Ok(fd)
    }

    pub(super) fn lookup(&self, fd: RawFd) -> Reply<Opened> {
        let identity = identity(fd)?;
        lock(&self.opened).get(&identity).cloned().ok_or(Errno::ENODEV)
    }

    pub(super) fn inject_faults(&self, name: &str) -> Reply {
        let mut reply = Ok(());
        for (fault, count) in self.engine.machine.settings.faults.iter().zip(&self.fault_counts) {
            if let Fault::Call { call, errno, first, last } = fault
                && (call == name || call == Fault::ANY_CALL)
                && (*first..=*last).contains(&(count.fetch_add(1, SeqCst) + 1))
            {
                reply = Err(Errno::from_raw(*errno));
            }
        }
        reply
    }
}

/// One ioctl in progress.
pub struct Call<'a> {
    pub device: &'a Device,
    pub engine: &'a Arc<Engine>,
    pub file: &'a File,
}

impl Call<'_> {
    pub fn settings(&self) -> &Settings {
        &self.engine.machine.settings
    }

    pub fn family(&self) -> &'static Family {
        self.settings().gpu().family
    }

    /// Whether the simulated Linux is at least this release.
    pub fn since(&self, major: u8, minor: u8) -> bool {
        self.settings().kernel >= KernelVersion(major, minor)
    }

    pub fn object(&self, handle: u32) -> Reply<Arc<Object>> {
        lock(&self.file.objects).get(handle)
    }
}
