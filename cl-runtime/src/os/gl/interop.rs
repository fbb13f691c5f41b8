//! Mesa's calls for OpenCL drivers, from 23.3 on (`mesa_glinterop.h`).

use super::Object;
use super::context::{Context, Pointer, WindowSystem};
use libc::{c_int, c_void};
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::{self, NonNull};

/// `mesa_glinterop_device_info`, to version 1.
#[repr(C)]
#[derive(Default)]
struct DeviceInfo {
    version: u32,
    pci_address: [u32; 4],
    vendor: u32,
    device: u32,
}

/// `mesa_glinterop_flush_out`.
#[repr(C)]
struct Fence {
    version: u32,
    sync: Pointer,
    descriptor: *mut c_int,
}

/// The first whose flush takes a [`Fence`].
const REQUEST_VERSION: u32 = 2;

/// `mesa_glinterop_export_in`.
#[repr(C)]
struct Request {
    version: u32,
    target: u32,
    name: u32,
    level: i32,
    /// Zeros: for reading and writing, with no room for the driver's own data.
    rest: [u64; 3],
}

impl From<Object> for Request {
    fn from(Object { target, name, level }: Object) -> Request {
        Request { version: REQUEST_VERSION, target, name, level, rest: [0; 3] }
    }
}

/// `mesa_glinterop_export_out`, to version 2.
#[repr(C)]
#[derive(Default)]
pub struct Export {
    version: u32,
    descriptor: c_int,
    pub internal_format: u32,
    pub offset: usize,
    pub bytes: usize,
    /// These four are of a texture that is a view of another.
    pub first_level: u32,
    levels: u32,
    pub first_layer: u32,
    layers: u32,
    driver_bytes: u32,
    pub size: [u32; 3],
    pub pitch: u32,
    pub modifier: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// This Mesa lacks the calls.
    Unsupported,
    NoMemory,
    Multisampled,
    Object,
    Level,
}

fn check(status: c_int) -> Result<(), Refusal> {
    Err(match status {
        0 => return Ok(()),
        1 | 2 => Refusal::NoMemory,
        3 => Refusal::Multisampled,
        7 | 8 => Refusal::Object,
        9 => Refusal::Level,
        _ => Refusal::Unsupported,
    })
}

/// What a function has that GLX makes up for an unknown name.
const NOT_WRITTEN: u32 = 0;

impl Context {
    /// # Safety
    /// `T` is the type of the function.
    unsafe fn interop<T: Copy>(&self, name: &str) -> Result<T, Refusal> {
        let prefix = if self.system == WindowSystem::Egl { "egl" } else { "glX" };
        let address = self.address(&format!("{prefix}GLInterop{name}MESA\0"));
        let address = address.ok_or(Refusal::Unsupported)?;
        // SAFETY: the caller vouches that `T` is a pointer to such a function.
        Ok(unsafe { std::mem::transmute_copy::<NonNull<c_void>, T>(&address) })
    }

    /// The PCI ids of the vendor and the device, if this Mesa has the calls.
    pub fn pci_ids(&self) -> Option<[u32; 2]> {
        type Query = unsafe extern "C" fn(Pointer, Pointer, *mut DeviceInfo) -> c_int;
        let mut info = DeviceInfo { version: 1, ..DeviceInfo::default() };
        // SAFETY: this is its type, the handles are valid, and it writes no more than version 1.
        let status = unsafe {
            self.interop::<Query>("QueryDeviceInfo").ok()?(self.display, self.raw, &mut info)
        };
        (status == 0 && info.vendor != NOT_WRITTEN).then_some([info.vendor, info.device])
    }

    /// Ends the objects' compression. Gives the version of the requests that Mesa understood.
    fn flush(&self, objects: &[Object], fence: Option<&mut Fence>) -> Result<u32, Refusal> {
        type Flush =
            unsafe extern "C" fn(Pointer, Pointer, u32, *mut Request, Option<&mut Fence>) -> c_int;
        self.pci_ids().ok_or(Refusal::Unsupported)?;
        let mut requests = Vec::from_iter(objects.iter().copied().map(Request::from));
        let count = requests.len() as u32;
        // SAFETY: this is its type, the handles are valid, and there are that many requests. Only
        // a Mesa that has shown that it knows the structure is given a fence.
        check(unsafe {
            self.interop::<Flush>("FlushObjects")?(
                self.display,
                self.raw,
                count,
                requests.as_mut_ptr(),
                fence,
            )
        })?;
        Ok(requests.first().map_or(0, |request| request.version))
    }

    /// Returns once the kernel has all of the context's commands. `glFlush` does not promise that.
    pub fn submit(&self, objects: &[Object]) -> Result<(), Refusal> {
        if self.flush(objects, None)? < REQUEST_VERSION {
            return Err(Refusal::Unsupported);
        }
        let mut descriptor = -1;
        let mut fence = Fence { version: 1, sync: ptr::null_mut(), descriptor: &mut descriptor };
        self.flush(objects, Some(&mut fence))?;
        if descriptor < 0 {
            return Err(Refusal::Unsupported);
        }
        // SAFETY: the call has opened this descriptor for us.
        drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
        Ok(())
    }

    pub fn export(&self, object: Object) -> Result<(OwnedFd, Export), Refusal> {
        type Call = unsafe extern "C" fn(Pointer, Pointer, *mut Request, *mut Export) -> c_int;
        // The driver's thread may have yet to give the object its latest storage.
        match self.submit(&[object]) {
            Err(Refusal::Unsupported) => self.finish_current(),
            submitted => submitted?,
        }
        let mut export = Export { version: 2, ..Export::default() };
        // SAFETY: this is its type, the handles are valid, and it writes no more than version 2.
        check(unsafe {
            self.interop::<Call>("ExportObject")?(
                self.display,
                self.raw,
                &mut object.into(),
                &mut export,
            )
        })?;
        // SAFETY: the call has opened this descriptor for us.
        let memory = unsafe { OwnedFd::from_raw_fd(export.descriptor) };
        // An earlier version tells no pitch.
        if export.version < 2 { Err(Refusal::Unsupported) } else { Ok((memory, export)) }
    }
}
