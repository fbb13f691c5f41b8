//! Buffers and images of OpenGL's objects: in their own memory where Mesa tells how that is laid
//! out, and otherwise in a copy.

use super::dma_buf::{self, Plane};
use super::gl_format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Error, Result, bail, ensure, error};
use crate::core::memory::image::{Image, linear_layout, native_layout};
use crate::core::memory::origin::{GlObject, GlSharing, Source};
use crate::core::memory::shared::SharedMemory;
use crate::core::memory::storage::{Contents, Naming, Storage};
use crate::os::gl::{self, Export, ExportedImage, Object, Refusal, Texture};
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

pub struct Importer<'a> {
    pub gpu: &'a Arc<Gpu>,
    pub gl: &'a gl::Context,
    pub object: Object,
}

impl Importer<'_> {
    fn source(&self, sharing: GlSharing) -> Source {
        Source::Gl(GlObject { object: self.object, sharing })
    }

    /// Gives nothing where Mesa is too old.
    fn export(&self) -> Result<Option<(OwnedFd, Export)>> {
        match self.gl.export(self.object) {
            Ok(exported) => Ok(Some(exported)),
            Err(Refusal::Unsupported) => Ok(None),
            Err(Refusal::Object) => Err(self.unknown()),
            Err(Refusal::Level) => {
                bail!(CL_INVALID_MIP_LEVEL, "it has no level {}", self.object.level)
            }
            Err(Refusal::Multisampled) => bail!(CL_INVALID_OPERATION, "it is multisampled"),
            Err(Refusal::NoMemory) => bail!(CL_OUT_OF_RESOURCES, "Mesa could not export it"),
        }
    }

    fn unknown(&self) -> Error {
        error!(CL_INVALID_GL_OBJECT, "there is no such object, or it is empty or multisampled")
    }

    fn check_is_current(&self) -> Result {
        ensure!(
            self.gl.is_current(),
            CL_INVALID_OPERATION,
            "this Mesa cannot share it unless its OpenGL context is current in the calling thread"
        );
        Ok(())
    }

    pub fn buffer(&self, shared: &SharedMemory) -> Result<Storage> {
        if let Some((memory, Export { offset, bytes, .. })) = self.export()? {
            let buffer = dma_buf::import(self.gpu, memory.as_fd())?;
            let source = self.source(GlSharing::InPlace);
            return dma_buf::buffer_storage(self.gpu, source, buffer, offset, bytes);
        }
        self.check_is_current()?;
        let size = self.gl.buffer_size(self.object.name).ok_or_else(|| self.unknown())?;
        let copy =
            Storage::for_buffer(self.gpu, shared, size, Contents::Undefined, Naming::Handle)?;
        Ok(copy.standing_for(self.source(GlSharing::CopyOfBytes)))
    }

    pub fn image(&self, kind: ImageKind) -> Result<Storage> {
        let exported = self.export()?;
        if kind == ImageKind::Image1dBuffer {
            return self.buffer_image(exported);
        }
        let Object { target, level, .. } = self.object;
        // Mesa does not tell where other levels, layers or faces lie.
        let mut is_first_plane =
            kind == ImageKind::Image2d && level == 0 && !gl::CUBE_FACES.contains(&target);
        if let Some((memory, export)) = exported {
            let Export { internal_format, size, modifier, pitch, .. } = export;
            is_first_plane &= export.first_level == 0 && export.first_layer == 0;
            if is_first_plane && !gl_format::is_unsized(internal_format) {
                let pitch = pitch as usize;
                let place = ExportedImage { memory, fourcc: [0; 4], modifier, offset: 0, pitch };
                return self.in_place(Texture { internal_format, size }, place);
            }
        }
        self.check_is_current()?;
        let texture = self.gl.describe(self.object).ok_or_else(|| self.unknown())?;
        gl_format::find(self.gpu.device, kind, texture.internal_format)?;
        if let Some(place) = is_first_plane.then(|| self.gl.export_image(self.object)).flatten() {
            let is_unsized = gl_format::is_unsized(texture.internal_format);
            let stored = if is_unsized {
                gl_format::of_fourcc(place.fourcc)
            } else {
                Some(texture.internal_format)
            };
            if let Some(internal_format) = stored {
                return self.in_place(Texture { internal_format, ..texture }, place);
            }
        }
        self.copy(kind, texture)
    }

    fn in_place(&self, texture: Texture, place: ExportedImage) -> Result<Storage> {
        let ExportedImage { memory, modifier, offset, pitch, .. } = place;
        let device = self.gpu.device;
        let (format, _) = gl_format::find(device, ImageKind::Image2d, texture.internal_format)?;
        let size = [texture.size[0] as usize, texture.size[1] as usize];
        let plane = Plane { size, tiling: dma_buf::tiling_of(modifier)?, offset, pitch };
        let image = plane.image(device, format)?;
        let buffer = dma_buf::import(self.gpu, memory.as_fd())?;
        dma_buf::image_storage(self.gpu, self.source(GlSharing::InPlace), buffer, offset, image)
    }

    fn buffer_image(&self, exported: Option<(OwnedFd, Export)>) -> Result<Storage> {
        let Some((memory, export)) = exported else {
            bail!(CL_INVALID_OPERATION, "a buffer texture can be shared only from Mesa 23.3 on");
        };
        let kind = ImageKind::Image1dBuffer;
        let (format, _) = gl_format::find(self.gpu.device, kind, export.internal_format)?;
        let size = [export.bytes / format.pixel_bytes(), 1, 1];
        let fits = (1..=self.gpu.device.max_buffer_pixels()).contains(&size[0]);
        ensure!(fits, CL_INVALID_IMAGE_SIZE, "it has {} pixels", size[0]);
        let layout = linear_layout(format, size, 0, 0).expect("the size is within the limit");
        let buffer = dma_buf::import(self.gpu, memory.as_fd())?;
        let image = Image::new(kind, format, size, layout, layout);
        dma_buf::image_storage(
            self.gpu,
            self.source(GlSharing::InPlace),
            buffer,
            export.offset,
            image,
        )
    }

    fn copy(&self, kind: ImageKind, texture: Texture) -> Result<Storage> {
        ensure!(
            self.object.target != gl::RENDERBUFFER && self.gl.can_copy_textures(),
            CL_INVALID_OPERATION,
            "this Mesa does not tell how it is laid out, and only a texture of desktop OpenGL can \
             be copied"
        );
        let device = self.gpu.device;
        let (format, pixels) = gl_format::find(device, kind, texture.internal_format)?;
        let [width, height, depth] = texture.size.map(|side| side as usize);
        let size = if kind == ImageKind::Image1dArray {
            [width, 1, height]
        } else {
            [width, height, depth]
        };
        let packed = linear_layout(format, size, 0, 0).expect("OpenGL's limits are the GPU's");
        let tiling = self.gpu.node.tiling_for((packed.slice_pitch * size[2]) as u64);
        let image = Image::new(
            kind,
            format,
            size,
            native_layout(device, tiling, kind, format, size),
            packed,
        );
        let copy = Storage::for_image(self.gpu, image, Contents::Undefined)?;
        Ok(copy.standing_for(self.source(GlSharing::CopyOfPixels(pixels))))
    }
}
