//! An open render node, and the ioctls that the tests share.

use std::os::fd::{AsRawFd, OwnedFd};

use gen_device::Gpu;
use gen_sim::{Device, Errno, MakeWatcher, Report, Session, Settings};

pub const GEM_CREATE: u8 = 0x5b;
pub const EXECBUFFER: u8 = 0x69;
pub const GEM_WAIT: u8 = 0x6c;
pub const PINNED: u64 = 1 << 4 | 1 << 3;

pub fn settings(gpu: &str) -> Settings {
    Settings { quiet: true, ..Settings::new(Gpu::by_name(gpu).unwrap()) }
}

pub fn skylake() -> Settings {
    settings("skl")
}

/// Two dwords of an ioctl's argument.
pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub fn pointer<T>(data: &mut [T]) -> u64 {
    data.as_mut_ptr() as u64
}

/// An entry of a batch's list of objects.
pub fn listed(handle: u32, address: u64, flags: u64) -> [u64; 7] {
    [handle.into(), 0, 0, address, flags, 0, 0]
}

pub struct Node {
    pub device: Device,
    pub fd: OwnedFd,
    session: Session,
}

impl Node {
    pub fn try_open(settings: Settings, watchers: Vec<MakeWatcher>) -> Result<Self, Errno> {
        // Nothing is started, so any file will do as the library.
        let session = Session::new(std::env::current_exe().unwrap(), settings).unwrap();
        let device = Device::watched(session.folder(), watchers).unwrap();
        Ok(Self { fd: device.open(libc::O_CLOEXEC)?, device, session })
    }

    pub fn open(settings: Settings) -> Self {
        Self::try_open(settings, Vec::new()).unwrap()
    }

    /// Returns the argument as the device left it.
    pub fn ioctl<const N: usize>(
        &self,
        number: u8,
        mut argument: [u64; N],
    ) -> Result<[u64; N], Errno> {
        let request = 0xc000_6400 | (8 * N as u32) << 16 | u32::from(number);
        // SAFETY: the size is the argument's, and the tests pass pointers to live arrays.
        unsafe { self.device.ioctl(self.fd.as_raw_fd(), request, argument.as_mut_ptr().cast()) }?;
        Ok(argument)
    }

    pub fn create(&self, bytes: usize, contents: &[u32]) -> u32 {
        let handle = self.ioctl(GEM_CREATE, [bytes as u64, 0]).unwrap()[1];
        self.ioctl(0x5d, [handle, 0, 4 * contents.len() as u64, contents.as_ptr() as u64]).unwrap();
        handle as u32
    }

    /// Waits for the GPU first.
    pub fn read(&self, handle: u32, dwords: usize) -> Vec<u32> {
        let mut contents = vec![0; dwords];
        self.ioctl(0x5c, [handle.into(), 0, 4 * dwords as u64, pointer(&mut contents)]).unwrap();
        contents
    }

    /// Submits on a context. The batch is the last object.
    pub fn submit(&self, context: u64, objects: &mut [[u64; 7]]) -> Result<(), Errno> {
        self.submit_bytes(context, objects, 4096)
    }

    /// The same, with the batch's length.
    pub fn submit_bytes(
        &self,
        context: u64,
        objects: &mut [[u64; 7]],
        bytes: u64,
    ) -> Result<(), Errno> {
        self.ioctl(EXECBUFFER, [pointer(objects), objects.len() as u64, bytes, 0, 0, 0, context, 0])
            .map(drop)
    }

    pub fn resets(&self, context: u64) -> u32 {
        (self.ioctl(0x72, [context, 0, 0]).unwrap()[1] >> 32) as u32
    }

    pub fn report(&self) -> Report {
        self.session.report().unwrap()
    }
}
