//! `cl_khr_gl_sharing`: contexts and memory objects of OpenGL's.

use super::extension::{Extension, functions};
use super::khr_gl_event::clCreateEventFromGLsyncKHR;
use super::khr_gl_handover::{
    clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects, gl_of, object_of,
};
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::info::Info;
use crate::api::support::input::PropertyList;
use crate::api::support::output::Out;
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::memory::import::gl::Importer;
use crate::core::objects::{Context, Memory, Platform, Ref};
use crate::os::gl::{self, Object, WindowSystem};
use gen_binary::ImageKind;
use libc::c_void;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    functions: functions![
        clGetGLContextInfoKHR,
        clCreateFromGLBuffer,
        clCreateFromGLTexture,
        clCreateFromGLRenderbuffer,
        clGetGLObjectInfo,
        clGetGLTextureInfo,
        clEnqueueAcquireGLObjects,
        clEnqueueReleaseGLObjects,
        clCreateEventFromGLsyncKHR,
    ],
    ..Extension::of_api("cl_khr_gl_sharing", (1, 0, 0))
};

pub const CONTEXT_PROPERTIES: [cl_context_properties; 3] =
    [CL_GL_CONTEXT_KHR, CL_EGL_DISPLAY_KHR, CL_GLX_DISPLAY_KHR];

/// A cube's face is like the first.
const TEXTURES: [(u32, ImageKind, cl_gl_object_type); 7] = [
    (gl::TEXTURE_2D, ImageKind::Image2d, CL_GL_OBJECT_TEXTURE2D),
    (gl::TEXTURE_RECTANGLE, ImageKind::Image2d, CL_GL_OBJECT_TEXTURE2D),
    (gl::TEXTURE_1D, ImageKind::Image1d, CL_GL_OBJECT_TEXTURE1D),
    (gl::TEXTURE_1D_ARRAY, ImageKind::Image1dArray, CL_GL_OBJECT_TEXTURE1D_ARRAY),
    (gl::TEXTURE_BUFFER, ImageKind::Image1dBuffer, CL_GL_OBJECT_TEXTURE_BUFFER),
    (gl::TEXTURE_2D_ARRAY, ImageKind::Image2dArray, CL_GL_OBJECT_TEXTURE2D_ARRAY),
    (gl::TEXTURE_3D, ImageKind::Image3d, CL_GL_OBJECT_TEXTURE3D),
];

fn texture_kind(target: u32) -> Option<(ImageKind, cl_gl_object_type)> {
    let target = if gl::CUBE_FACES.contains(&target) { gl::TEXTURE_2D } else { target };
    TEXTURES.into_iter().find(|it| it.0 == target).map(|(_, kind, object_type)| (kind, object_type))
}

/// The OpenGL context that the list names, if any.
///
/// # Safety
/// The handles in the list are what their names say, and last as long as the result.
unsafe fn named_context(properties: &[cl_context_properties]) -> Result<Option<gl::Context>> {
    const INVALID: cl_int = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
    let [context, egl, glx] = CONTEXT_PROPERTIES.map(|wanted| {
        let found =
            properties.as_chunks().0.iter().find(|&&[name, value]| name == wanted && value != 0);
        found.map(|&[_, value]| value as *mut c_void)
    });
    let (system, display, context) = match (egl, glx, context) {
        (Some(_), Some(_), _) => {
            bail!(CL_INVALID_OPERATION, "properties has displays of both EGL and GLX")
        }
        (None, None, None) => return Ok(None),
        (Some(display), _, Some(context)) => (WindowSystem::Egl, display, context),
        (_, Some(display), Some(context)) => (WindowSystem::Glx, display, context),
        _ => bail!(INVALID, "properties needs both an OpenGL context and its display"),
    };
    // SAFETY: the caller vouches for the two handles.
    let found = unsafe { gl::Context::new(system, display, context) };
    found.map(Some).ok_or_else(|| {
        error!(INVALID, "{context:p} is no OpenGL context of the display {display:p}")
    })
}

/// The drivers that do not tell know no GPU but the processor's own.
fn is_on(context: &gl::Context, device: &Device) -> bool {
    let ours = [gen_device::INTEL_VENDOR_ID, device.adapter.gpu.pci_id].map(u32::from);
    context.pci_ids().map_or_else(|| context.has_intel_driver().unwrap_or(true), |ids| ids == ours)
}

/// # Safety
/// The handles in the list are what their names say, and last as long as the result.
pub unsafe fn context(
    properties: &[cl_context_properties],
    device: &Device,
) -> Result<Option<gl::Context>> {
    // SAFETY: `named_context` asks just what this function does.
    let context = unsafe { named_context(properties) }?;
    ensure!(
        context.as_ref().is_none_or(|context| is_on(context, device)),
        CL_INVALID_OPERATION,
        "the OpenGL context is not one of Mesa's on this GPU"
    );
    Ok(context)
}

#[apply(entry_point)]
fn clGetGLContextInfoKHR(
    properties: PropertyList<cl_context_properties>,
    param_name: cl_gl_context_info,
) -> Result<Info> {
    ensure!(
        [CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, CL_DEVICES_FOR_GL_CONTEXT_KHR].contains(&param_name),
        CL_INVALID_VALUE,
        "param_name {param_name:#x} is not a query about an OpenGL context"
    );
    let Some(platform) = Platform::get() else { bail!(CL_INVALID_PLATFORM, "no GPU can be used") };
    // SAFETY: the application promises that the handles are alive for the length of the call.
    let Some(context) = (unsafe { named_context(&properties.read(CL_INVALID_VALUE)?) })? else {
        bail!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "properties names no OpenGL context");
    };
    Ok(if is_on(&context, &platform.device) {
        Info::handle(&platform.device)
    } else {
        Info::empty()
    })
}

/// `kind` is absent for a buffer.
fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    object: Object,
    kind: Option<ImageKind>,
) -> Result<Ref<Memory>> {
    let importer = Importer { gpu: &context.gpu, gl: gl_of(&context)?, object };
    ensure!(
        [0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].contains(&flags),
        CL_INVALID_VALUE,
        "flags are {flags:#x}, but may only give kernels one kind of access"
    );
    let storage = kind
        .map_or_else(|| importer.buffer(&context.addresses.shared), |kind| importer.image(kind));
    let storage =
        storage.map_err(|error| error.about(format_args!("OpenGL object {}", object.name)))?;
    ensure!(
        flags == CL_MEM_READ_ONLY
            || storage.as_image().is_none_or(|it| it.format.hardware.is_writable()),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "kernels cannot write the object's format, so flags need CL_MEM_READ_ONLY"
    );
    Ok(Memory::new(context, flags, Vec::new(), storage, None))
}

#[apply(entry_point)]
fn clCreateFromGLBuffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    bufobj: cl_GLuint,
) -> Result<Ref<Memory>> {
    create(context, flags, Object { target: gl::ARRAY_BUFFER, name: bufobj, level: 0 }, None)
}

#[apply(entry_point)]
fn clCreateFromGLRenderbuffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    renderbuffer: cl_GLuint,
) -> Result<Ref<Memory>> {
    let object = Object { target: gl::RENDERBUFFER, name: renderbuffer, level: 0 };
    create(context, flags, object, Some(ImageKind::Image2d))
}

/// It serves for the 2D and 3D calls of OpenCL 1.1 too.
#[apply(entry_point)]
fn clCreateFromGLTexture(
    context: Ref<Context>,
    flags: cl_mem_flags,
    texture_target: cl_GLenum,
    miplevel: cl_GLint,
    texture: cl_GLuint,
) -> Result<Ref<Memory>> {
    const MOST_LEVELS: cl_GLint = 15;
    let Some((kind, _)) = texture_kind(texture_target) else {
        bail!(CL_INVALID_VALUE, "texture_target {texture_target:#x} cannot be shared");
    };
    ensure!((0..MOST_LEVELS).contains(&miplevel), CL_INVALID_MIP_LEVEL, "miplevel is {miplevel}");
    create(
        context,
        flags,
        Object { target: texture_target, name: texture, level: miplevel },
        Some(kind),
    )
}

#[apply(entry_point)]
fn clGetGLObjectInfo(
    memobj: Ref<Memory>,
    gl_object_type: Out<cl_gl_object_type>,
    gl_object_name: Out<cl_GLuint>,
) -> Result {
    let Object { target, name, .. } = object_of(&memobj)?.object;
    gl_object_name.put(name);
    gl_object_type.put(match texture_kind(target) {
        Some((_, object_type)) => object_type,
        None if target == gl::RENDERBUFFER => CL_GL_OBJECT_RENDERBUFFER,
        None => CL_GL_OBJECT_BUFFER,
    });
    Ok(())
}

#[apply(entry_point)]
fn clGetGLTextureInfo(memobj: Ref<Memory>, param_name: cl_gl_texture_info) -> Result<Info> {
    let Object { target, level, .. } = object_of(&memobj)?.object;
    ensure!(texture_kind(target).is_some(), CL_INVALID_GL_OBJECT, "memobj is of no texture");
    Ok(match param_name {
        CL_GL_TEXTURE_TARGET => Info::uint(target),
        CL_GL_MIPMAP_LEVEL => Info::int(level),
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query about a texture"),
    })
}
