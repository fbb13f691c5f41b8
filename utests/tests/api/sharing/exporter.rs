//! Another driver on the same GPU, as far as it takes to share an object.

use crate::support::*;
use libc::{ioctl, mmap, munmap};
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};

pub const LINEAR: u32 = 0;
pub const X_TILED: u32 = 1;
pub const Y_TILED: u32 = 2;

pub struct Object {
    node: File,
    handle: u32,
    bytes: usize,
}

/// Makes the request of this number in `drm.h` or `i915_drm.h`.
fn request<const N: usize>(node: &File, number: u64, mut words: [u32; N]) -> [u32; N] {
    let code = 0xc000_6400 | (4 * N as u64) << 16 | number;
    check!(ioctl(node.as_raw_fd(), code, words.as_mut_ptr()));
    words
}

impl Object {
    pub fn new(bytes: usize, tiling: u32, pitch: usize) -> Object {
        let node = drm_intel::discover().into_iter().find(|node| node.adapter.is_ok()).unwrap();
        let node = File::options().read(true).write(true).open(node.path).unwrap();
        let handle = request(&node, 0x5b, [bytes as u32, 0, 0, 0])[2];
        request(&node, 0x61, [handle, tiling, pitch as u32, 0]);
        Object { node, handle, bytes }
    }

    pub fn export(&self, flags: i32) -> RawFd {
        request(&self.node, 0x2d, [self.handle, (libc::O_CLOEXEC | flags) as u32, 0])[2] as RawFd
    }

    /// Lends the object's rows, which the aperture takes out of their tiles, once the GPU is done.
    pub fn with_rows<T>(&self, body: impl FnOnce(&mut [u8]) -> T) -> T {
        const GTT_DOMAIN: u32 = 0x40;
        let [_, _, low, high] = request(&self.node, 0x64, [self.handle, 0, 0, 0]);
        let offset = i64::from(high) << 32 | i64::from(low);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let rows = call!(mmap(
            null_mut(),
            self.bytes,
            access,
            libc::MAP_SHARED,
            self.node.as_raw_fd(),
            offset
        ));
        assert_ne!(rows, libc::MAP_FAILED);
        request(&self.node, 0x5f, [self.handle, GTT_DOMAIN, GTT_DOMAIN]);
        // SAFETY: the mapping has this length, and lasts for the call.
        let result = body(unsafe { std::slice::from_raw_parts_mut(rows.cast(), self.bytes) });
        check!(munmap(rows, self.bytes));
        result
    }

    /// The first words, read by the kernel so that the object gains no mapping.
    pub fn words(&self, count: usize) -> Vec<u32> {
        let mut words = vec![0u32; count];
        let place = words.as_mut_ptr() as u64;
        let length = 4 * count as u32;
        request(
            &self.node,
            0x5c,
            [self.handle, 0, 0, 0, length, 0, place as u32, (place >> 32) as u32],
        );
        words
    }
}
