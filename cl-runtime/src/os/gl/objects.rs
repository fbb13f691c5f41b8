//! Describes and copies objects with OpenGL's own calls, and leaves its state as it was. Each
//! function gives nothing unless the context is current and has such an object.

use super::context::{Context, call};
use super::{
    CUBE_FACES, Object, RENDERBUFFER, TEXTURE_1D, TEXTURE_1D_ARRAY, TEXTURE_2D, TEXTURE_2D_ARRAY,
    TEXTURE_3D, TEXTURE_RECTANGLE,
};

const COPY_READ_BUFFER: u32 = 0x8f36;
const CUBE_MAP: u32 = 0x8513;

/// Each target, and the query for what is bound to it.
const BINDINGS: [(u32, u32); 11] = [
    (COPY_READ_BUFFER, COPY_READ_BUFFER),
    (PACK.buffer, 0x88ed),
    (UNPACK.buffer, 0x88ef),
    (RENDERBUFFER, 0x8ca7),
    (CUBE_MAP, 0x8514),
    (TEXTURE_1D, 0x8068),
    (TEXTURE_1D_ARRAY, 0x8c1c),
    (TEXTURE_2D, 0x8069),
    (TEXTURE_2D_ARRAY, 0x8c1d),
    (TEXTURE_3D, 0x806a),
    (TEXTURE_RECTANGLE, 0x84f6),
];

/// The state that says where pixels lie in the application's memory.
struct PixelStore {
    buffer: u32,
    alignment: u32,
    /// Swapped bytes, the length of rows and images, and what is skipped.
    zeroed: [u32; 6],
}

const PACK: PixelStore = PixelStore {
    buffer: 0x88eb,
    alignment: 0x0d05,
    zeroed: [0x0d00, 0x0d02, 0x0d03, 0x0d04, 0x806b, 0x806c],
};
const UNPACK: PixelStore = PixelStore {
    buffer: 0x88ec,
    alignment: 0x0cf5,
    zeroed: [0x0cf0, 0x0cf2, 0x0cf3, 0x0cf4, 0x806d, 0x806e],
};

/// One level of a texture, or a renderbuffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Texture {
    pub internal_format: u32,
    /// A 1D array's layers are its rows.
    pub size: [u32; 3],
}

/// How a copy's pixels are stored.
#[derive(Clone, Copy)]
pub struct Pixels {
    pub format: u32,
    pub data_type: u32,
    pub bytes: usize,
}

impl Context {
    fn integer(&self, name: u32) -> u32 {
        let mut value = 0u32;
        // SAFETY: the context is current, and each of this file's queries has one integer.
        unsafe { call!(self, glGetIntegerv(name, &raw mut value)) };
        value
    }

    /// Runs `body` while the object, or else 0, is bound.
    fn with_bound<T>(&self, target: u32, name: u32, body: impl FnOnce() -> Option<T>) -> Option<T> {
        let target = if CUBE_FACES.contains(&target) { CUBE_MAP } else { target };
        let (_, query) = BINDINGS.into_iter().find(|&(known, _)| known == target)?;
        let is_buffer = [COPY_READ_BUFFER, PACK.buffer, UNPACK.buffer].contains(&target);
        // SAFETY: the context is current, and these take only numbers.
        let bind = |name: u32| unsafe {
            match target {
                _ if is_buffer => call!(self, glBindBuffer(target, name)),
                RENDERBUFFER => call!(self, glBindRenderbuffer(target, name)),
                _ => call!(self, glBindTexture(target, name)),
            }
        };
        // SAFETY: the same.
        let exists = || unsafe {
            match target {
                _ if is_buffer => call!(self, glIsBuffer(name) -> u8),
                RENDERBUFFER => call!(self, glIsRenderbuffer(name) -> u8),
                _ => call!(self, glIsTexture(name) -> u8),
            }
        };
        if !self.is_current() || target != PACK.buffer && target != UNPACK.buffer && exists()? == 0
        {
            return None;
        }
        let before = self.integer(query);
        bind(name);
        let result = (self.integer(query) == name).then(body).flatten();
        bind(before);
        result
    }

    fn with_tight_pixels(&self, store: &PixelStore, body: impl FnOnce()) -> Option<()> {
        // SAFETY: the context is current, and this takes only numbers.
        let set = |&(name, value): &(u32, u32)| unsafe { call!(self, glPixelStorei(name, value)) };
        self.with_bound(store.buffer, 0, || {
            let wanted =
                store.zeroed.map(|name| (name, 0)).into_iter().chain([(store.alignment, 1)]);
            let before = Vec::from_iter(wanted.clone().map(|(name, _)| (name, self.integer(name))));
            wanted.for_each(|setting| set(&setting));
            body();
            before.iter().for_each(set);
            Some(())
        })
    }

    /// OpenGL ES cannot read a texture.
    pub fn can_copy_textures(&self) -> bool {
        const VERSION: u32 = 0x1f02;
        self.text(VERSION).is_some_and(|version| !version.starts_with("OpenGL ES"))
    }

    pub fn buffer_size(&self, name: u32) -> Option<usize> {
        const BUFFER_SIZE: u32 = 0x8764;
        self.with_bound(COPY_READ_BUFFER, name, || {
            let mut size = 0i64;
            // SAFETY: the context is current, and the query has one integer.
            unsafe {
                call!(self, glGetBufferParameteri64v(COPY_READ_BUFFER, BUFFER_SIZE, &raw mut size))
            };
            usize::try_from(size).ok().filter(|&size| size != 0)
        })
    }

    pub fn read_buffer(&self, name: u32) -> Option<Vec<u8>> {
        const MAP_READ: u32 = 1;
        let size = self.buffer_size(name)?;
        // SAFETY: the context is current. A mapping has the buffer's size, and lasts until its end.
        self.with_bound(COPY_READ_BUFFER, name, || unsafe {
            let start = call!(self, glMapBufferRange(COPY_READ_BUFFER, 0usize, size, MAP_READ) -> *const u8)?;
            let bytes = (!start.is_null()).then(|| std::slice::from_raw_parts(start, size).to_vec())?;
            call!(self, glUnmapBuffer(COPY_READ_BUFFER) -> u8);
            Some(bytes)
        })
    }

    pub fn write_buffer(&self, name: u32, bytes: &[u8]) -> Option<()> {
        // SAFETY: the context is current, and the call reads as many bytes as it is told.
        self.with_bound(COPY_READ_BUFFER, name, || unsafe {
            call!(self, glBufferSubData(COPY_READ_BUFFER, 0usize, bytes.len(), bytes.as_ptr()) -> ())
        })
    }

    /// A multisampled renderbuffer has no description.
    pub fn describe(&self, Object { target, name, level }: Object) -> Option<Texture> {
        const OF_TEXTURES: [u32; 4] = [0x1003, 0x1000, 0x1001, 0x8071];
        const OF_RENDERBUFFERS: [u32; 4] = [0x8d44, 0x8d42, 0x8d43, 0x8cab];
        let ask = |query: u32| {
            let mut value = 0u32;
            // SAFETY: the context is current, and each query has one integer.
            unsafe {
                match target {
                    RENDERBUFFER => {
                        call!(self, glGetRenderbufferParameteriv(target, query, &raw mut value))
                    }
                    _ => {
                        call!(self, glGetTexLevelParameteriv(target, level, query, &raw mut value))
                    }
                }
            }
            value
        };
        self.with_bound(target, name, || {
            let (internal_format, size) = if target == RENDERBUFFER {
                let [format, width, height, samples] = OF_RENDERBUFFERS.map(ask);
                (format, [width, height, u32::from(samples <= 1)])
            } else {
                let [format, width, height, depth] = OF_TEXTURES.map(ask);
                (format, [width, height, depth])
            };
            (!size.contains(&0)).then_some(Texture { internal_format, size })
        })
    }

    /// The size of a level, and its bytes in a copy.
    fn extent(&self, object: Object, pixels: Pixels) -> Option<([u32; 3], usize)> {
        let Texture { size, .. } = self.describe(object).filter(|_| self.can_copy_textures())?;
        Some((size, size.iter().map(|&side| side as usize).product::<usize>() * pixels.bytes))
    }

    pub fn read_texture(&self, object: Object, pixels: Pixels) -> Option<Vec<u8>> {
        let Object { target, name, level } = object;
        let mut bytes = vec![0u8; self.extent(object, pixels)?.1];
        // SAFETY: the context is current, and there is room for the whole level, tightly packed.
        let read = || unsafe {
            call!(
                self,
                glGetTexImage(target, level, pixels.format, pixels.data_type, bytes.as_mut_ptr())
            )
        };
        self.with_bound(target, name, || self.with_tight_pixels(&PACK, read))?;
        Some(bytes)
    }

    pub fn write_texture(&self, object: Object, pixels: Pixels, bytes: &[u8]) -> Option<()> {
        let Object { target, name, level } = object;
        let Pixels { format, data_type, .. } = pixels;
        let ([width, height, depth], _) =
            self.extent(object, pixels).filter(|it| it.1 == bytes.len())?;
        let start = bytes.as_ptr();
        // SAFETY: the context is current, and `bytes` has the whole level, tightly packed.
        let write = || unsafe {
            match target {
                TEXTURE_1D => {
                    call!(self, glTexSubImage1D(target, level, 0, width, format, data_type, start))
                }
                TEXTURE_3D | TEXTURE_2D_ARRAY => call!(
                    self,
                    glTexSubImage3D(
                        target, level, 0, 0, 0, width, height, depth, format, data_type, start
                    )
                ),
                _ => call!(
                    self,
                    glTexSubImage2D(target, level, 0, 0, width, height, format, data_type, start)
                ),
            }
        };
        self.with_bound(target, name, || self.with_tight_pixels(&UNPACK, write))
    }
}
