//! `EGL_MESA_image_dma_buf_export`, for 2D textures and renderbuffers in the formats of displays.

use super::context::{Context, Pointer, WindowSystem, call};
use super::{Object, RENDERBUFFER, TEXTURE_2D};
use std::os::fd::{FromRawFd, OwnedFd};

pub struct ExportedImage {
    pub memory: OwnedFd,
    pub fourcc: [u8; 4],
    pub modifier: u64,
    pub offset: usize,
    pub pitch: usize,
}

impl Context {
    pub fn export_image(&self, object: Object) -> Option<ExportedImage> {
        const PRESERVED: [i32; 3] = [0x30d2, 1, 0x3038];
        let target: u32 = match (self.system, object.target, object.level) {
            (WindowSystem::Egl, TEXTURE_2D, 0) => 0x30b1,
            (WindowSystem::Egl, RENDERBUFFER, _) => 0x30b9,
            _ => return None,
        };
        let name = object.name as usize;
        // SAFETY: the handles are valid, and the list ends with `EGL_NONE`.
        let image = unsafe {
            call!(self, eglCreateImageKHR(self.display, self.raw, target, name, PRESERVED.as_ptr()) -> Pointer)
        };
        let image = image.filter(|image| !image.is_null())?;
        let exported = self.export_only_plane(image);
        // SAFETY: the image is ours, and is not used again.
        unsafe { call!(self, eglDestroyImageKHR(self.display, image) -> u32) };
        exported
    }

    fn export_only_plane(&self, image: Pointer) -> Option<ExportedImage> {
        const MOST_PLANES: usize = 4;
        let mut fourcc = 0u32;
        let mut planes = 0i32;
        let mut modifiers = [0u64; MOST_PLANES];
        // SAFETY: the image is alive, and there is room for each plane's modifier.
        let is_described = unsafe {
            call!(self, eglExportDMABUFImageQueryMESA(self.display, image, &raw mut fourcc, &raw mut planes, modifiers.as_mut_ptr()) -> u32)
        };
        if is_described? == 0 || planes != 1 {
            return None;
        }
        let [mut descriptor, mut pitch, mut offset] = [-1i32, 0, 0];
        // SAFETY: the image is alive, and has one plane.
        let is_exported = unsafe {
            call!(self, eglExportDMABUFImageMESA(self.display, image, &raw mut descriptor, &raw mut pitch, &raw mut offset) -> u32)
        };
        (is_exported? != 0 && descriptor >= 0).then(|| ExportedImage {
            // SAFETY: the call has opened this descriptor for us.
            memory: unsafe { OwnedFd::from_raw_fd(descriptor) },
            fourcc: fourcc.to_le_bytes(),
            modifier: modifiers[0],
            offset: offset as usize,
            pitch: pitch as usize,
        })
    }
}
