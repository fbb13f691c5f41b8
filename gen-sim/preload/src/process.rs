//! This process's device.

use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use gen_sim::{Device, Errno, Folder};

/// A device, and the process whose thread runs it. A forked child makes its own.
struct Owned {
    process: u32,
    device: Device,
}

static DEVICE: AtomicPtr<Owned> = AtomicPtr::new(std::ptr::null_mut());

/// This process's device, if it has opened the node.
pub fn device() -> Result<&'static Device, Errno> {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    let owned = unsafe { DEVICE.load(SeqCst).as_ref() };
    let ours = owned.filter(|owned| owned.process == std::process::id());
    ours.map(|owned| &owned.device).ok_or(Errno::ENODEV)
}

pub fn start_device() -> Result<&'static Device, Errno> {
    let inherited = DEVICE.load(SeqCst);
    if device().is_err() {
        let device = Device::new(Folder::current().ok_or(Errno::ENODEV)?)
            .map_err(|error| Errno::try_from(error).unwrap_or(Errno::EIO))?;
        let owned = Box::leak(Box::new(Owned { process: std::process::id(), device }));
        // If another thread was first, its device serves.
        DEVICE.compare_exchange(inherited, owned, SeqCst, SeqCst).ok();
    }
    device()
}
