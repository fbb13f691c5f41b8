//! What the runtime needs from the application's OpenGL, behind safe functions.

// Layer: the context and its functions
mod context;
// Layer: the ways to reach its objects
mod egl_image;
mod interop;
mod objects;

pub use context::{Context, WindowSystem};
pub use egl_image::ExportedImage;
pub use interop::{Export, Refusal};
pub use objects::{Pixels, Texture};

pub const ARRAY_BUFFER: u32 = 0x8892;
pub const RENDERBUFFER: u32 = 0x8d41;
pub const TEXTURE_1D: u32 = 0x0de0;
pub const TEXTURE_1D_ARRAY: u32 = 0x8c18;
pub const TEXTURE_2D: u32 = 0x0de1;
pub const TEXTURE_2D_ARRAY: u32 = 0x8c1a;
pub const TEXTURE_3D: u32 = 0x806f;
pub const TEXTURE_BUFFER: u32 = 0x8c2a;
pub const TEXTURE_RECTANGLE: u32 = 0x84f5;
pub const CUBE_FACES: std::ops::RangeInclusive<u32> = 0x8515..=0x851a;

/// A buffer, a renderbuffer, or one level of a texture.
#[derive(Clone, Copy)]
pub struct Object {
    pub target: u32,
    pub name: u32,
    pub level: i32,
}
