//! The calls of libva that make and fill surfaces.

use crate::support::*;
use libloading::Library;
use std::fs::File;
use std::os::fd::AsRawFd;

pub struct Display {
    pub raw: *mut c_void,
    /// libva-drm, and through it libva.
    library: Library,
    _node: File,
}

/// Calls a function with the display, and then other words, which must succeed.
macro_rules! va {
    ($display:expr, $name:literal $(, $argument:expr)*) => {{
        type Function = unsafe extern "C" fn(*mut c_void $(, va!(@word $argument))*) -> i32;
        // SAFETY: each caller passes the integers and pointers that `va.h` declares.
        let status = unsafe { $display.library.get::<Function>($name).unwrap()($display.raw $(, $argument as usize)*) };
        assert_eq!(status, 0, $name);
    }};
    (@word $argument:expr) => { usize };
}

impl Display {
    /// Opens the driver that `LIBVA_DRIVER_NAME` names.
    pub fn open() -> Display {
        let node = File::options().read(true).write(true).open("/dev/dri/renderD128").unwrap();
        // SAFETY: the library and its function are libva's own.
        let display = unsafe {
            let library = Library::new("libva-drm.so.2").unwrap();
            let open = library.get::<unsafe extern "C" fn(i32) -> *mut c_void>("vaGetDisplayDRM");
            Display { raw: open.unwrap()(node.as_raw_fd()), library, _node: node }
        };
        let mut version = [0i32; 2];
        va!(display, "vaInitialize", &raw mut version[0], &raw mut version[1]);
        display
    }

    pub fn surface(&self, fourcc: &[u8; 4], [width, height]: [usize; 2]) -> u32 {
        let family = match fourcc {
            b"NV12" => 1,
            b"P010" => 0x100,
            _ => 0x2_0000,
        };
        // The pixel format, settable, as an integer.
        let attribute = [1, 2, 1, 0, u32::from_le_bytes(*fourcc), 0];
        let mut id = 0u32;
        va!(
            self,
            "vaCreateSurfaces",
            family,
            width,
            height,
            &raw mut id,
            1,
            &raw const attribute,
            1
        );
        id
    }

    /// Lends a plane's rows and their pitch, as the VA driver itself maps them.
    pub fn with_plane<T>(
        &self,
        surface: u32,
        plane: usize,
        body: impl FnOnce(&mut [u8], usize) -> T,
    ) -> T {
        // The words of a `VAImage`.
        let mut image = [0u32; 32];
        let mut start = null_mut::<u8>();
        va!(self, "vaDeriveImage", surface, &raw mut image);
        let id = image[0];
        let buffer = image[13];
        let bytes = image[15] as usize;
        let pitch = image[17 + plane] as usize;
        let offset = image[20 + plane] as usize;
        va!(self, "vaMapBuffer", buffer, &raw mut start);
        // SAFETY: the buffer has this length, and is mapped for the call.
        let result =
            body(&mut unsafe { std::slice::from_raw_parts_mut(start, bytes) }[offset..], pitch);
        va!(self, "vaUnmapBuffer", buffer);
        va!(self, "vaDestroyImage", id);
        result
    }
}
