//! Mesa's objects pass through kernels and back.

use crate::egl::{Egl, ITEMS, MESA_VARIABLES, call};
use crate::rerun::rerun;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use utests::{assert_same, installation};

const IN_CHILD: &str = "CRULLER_TEST_GL";
const TEXTURE_2D: u32 = 0x0de1;
const TEXTURE_3D: u32 = 0x806f;
const CUBE_MAP: u32 = 0x8513;
const RGBA: u32 = 0x1908;
const BGRA: u32 = 0x80e1;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;

const KERNELS: &str = "kernel void buffer(global uint *data) { data[get_global_id(0)] *= 3; }
kernel void image(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1 - read_imagef(from, at));
}";

/// iris packs objects of up to 1 MiB together, and draws to move one out when it is exported.
const SIDE: u32 = 640;

struct Shared {
    context: cl_context,
    queue: cl_command_queue,
    program: cl_program,
}

fn made(create: impl FnOnce(*mut cl_int) -> *mut c_void) -> Result<*mut c_void, cl_int> {
    let mut status = 1;
    let made = create(&mut status);
    if status == CL_SUCCESS { Ok(made) } else { Err(status) }
}

/// Calls a function whose last argument, left out here, receives the status.
macro_rules! make {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the tests pass pointers that are null or valid for the call.
        made(|status| unsafe { $function($($argument,)* status) })
    };
}

macro_rules! check {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the same.
        assert_eq!(unsafe { $function($($argument),*) }, CL_SUCCESS, stringify!($function))
    };
}

macro_rules! gl {
    ($egl:expr, $($function:ident($($argument:expr),*));* $(;)?) => {
        // SAFETY: the context is current, and each call has its function's C types.
        unsafe { $(call!($egl, $function($($argument),*));)* }
    };
}

impl Shared {
    fn new(egl: &Egl) -> Shared {
        let list = |context: *mut c_void| {
            let platform = utests::device().platform() as isize;
            let display = egl.display as isize;
            [
                CL_CONTEXT_PLATFORM,
                platform,
                CL_EGL_DISPLAY_KHR,
                display,
                CL_GL_CONTEXT_KHR,
                context as isize,
                0,
            ]
        };
        let properties = list(egl.context);
        let mut device: cl_device_id = null_mut();
        let place = (&raw mut device).cast();
        check!(clGetGLContextInfoKHR(
            properties.as_ptr(),
            CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
            8,
            place,
            null_mut()
        ));
        let create =
            |list: [isize; 7]| make!(clCreateContext(list.as_ptr(), 1, &device, None, null_mut()));
        assert_eq!(create(list(place)), Err(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR));
        let context = create(properties).unwrap();
        let queue = make!(clCreateCommandQueueWithProperties(context, device, null())).unwrap();
        let program = make!(clCreateProgramWithSource(
            context,
            1,
            &mut KERNELS.as_ptr().cast(),
            &KERNELS.len()
        ))
        .unwrap();
        check!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        Shared { context, queue, program }
    }

    /// Neither API is told to finish.
    fn borrow(&self, objects: &[cl_mem], body: impl FnOnce()) {
        let count = objects.len() as u32;
        check!(clEnqueueAcquireGLObjects(
            self.queue,
            count,
            objects.as_ptr(),
            0,
            null(),
            null_mut()
        ));
        body();
        check!(clEnqueueReleaseGLObjects(
            self.queue,
            count,
            objects.as_ptr(),
            0,
            null(),
            null_mut()
        ));
    }

    fn launch(&self, name: &std::ffi::CStr, objects: &[cl_mem], size: [usize; 2]) {
        let kernel = make!(clCreateKernel(self.program, name.as_ptr())).unwrap();
        for (index, object) in (0..).zip(objects) {
            check!(clSetKernelArg(kernel, index, 8, std::ptr::from_ref(object).cast()));
        }
        check!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            2,
            null(),
            size.as_ptr(),
            null(),
            0,
            null(),
            null_mut()
        ));
    }

    fn texture(&self, target: u32, level: i32, name: u32) -> Result<cl_mem, cl_int> {
        make!(clCreateFromGLTexture(self.context, CL_MEM_READ_WRITE, target, level, name))
    }

    fn pixels(&self, image: cl_mem, region: [usize; 3]) -> Vec<u32> {
        let mut pixels = vec![0u32; region.iter().product()];
        let place = pixels.as_mut_ptr().cast();
        check!(clEnqueueReadImage(
            self.queue,
            image,
            CL_TRUE,
            [0; 3].as_ptr(),
            region.as_ptr(),
            0,
            0,
            place,
            0,
            null(),
            null_mut()
        ));
        pixels
    }
}

fn new_texture(egl: &Egl, target: u32) -> u32 {
    let mut name = 0u32;
    gl!(egl, glGenTextures(1, &raw mut name); glBindTexture(target, name));
    name
}

fn a_shader_and_a_kernel_share_images(egl: &Egl, shared: &Shared) {
    const READ_WRITE: u32 = 0x88ba;
    let [from, to] = [0, 1].map(|unit| {
        let name = new_texture(egl, TEXTURE_2D);
        gl!(egl, glTexStorage2D(TEXTURE_2D, 1, RGBA8, SIDE, SIDE));
        let image = shared.texture(TEXTURE_2D, 0, name).unwrap();
        gl!(egl, glBindImageTexture(unit, name, 0, 0u8, 0, READ_WRITE, RGBA8));
        image
    });
    let expected =
        |seed: u32| Vec::from_iter((0..ITEMS).map(|i| (i + seed).wrapping_mul(0x0101_0307)));
    let write = |seed: u32| {
        egl.dispatch(&format!(
            "layout(rgba8, binding = 0) writeonly uniform image2D image;
             void main() {{ imageStore(image, here, unpackUnorm4x8((i + {seed}u) * 0x01010307u)); }}"
        ));
    };
    write(1);
    shared.borrow(&[from, to], || shared.launch(c"image", &[from, to], [32, 16]));
    let read = "layout(rgba8, binding = 1) readonly uniform image2D image;
        void main() { data[i] = ~packUnorm4x8(imageLoad(image, here)); }";
    assert_same(&egl.run(&[read]), &expected(1), "images");

    // A copy would be stale here, since nothing is acquired.
    write(2);
    gl!(egl, glFinish());
    assert_same(&shared.pixels(from, [32, 16, 1]), &expected(2), "in place");
}

fn a_shader_and_a_kernel_share_a_buffer(egl: &Egl, shared: &Shared) {
    const SHADER_STORAGE_BUFFER: u32 = 0x90d2;
    const DYNAMIC_READ: u32 = 0x88e9;
    let mut data = vec![0u32; ITEMS as usize];
    let bytes = size_of_val(&data[..]);
    gl!(
        egl,
        glBufferData(
            SHADER_STORAGE_BUFFER,
            (4 * SIDE * SIDE) as usize,
            null::<u32>(),
            DYNAMIC_READ
        )
    );
    let buffer =
        make!(clCreateFromGLBuffer(shared.context, CL_MEM_READ_WRITE, egl.buffer)).unwrap();
    egl.dispatch("void main() { data[i] = i; }");
    shared.borrow(&[buffer], || shared.launch(c"buffer", &[buffer], [ITEMS as usize, 1]));
    egl.dispatch("void main() { data[i] += 5u; }");
    gl!(egl, glGetBufferSubData(SHADER_STORAGE_BUFFER, 0usize, bytes, data.as_mut_ptr()));
    assert_same(&data, &Vec::from_iter((0..ITEMS).map(|i| 3 * i + 5)), "buffer");
}

fn other_levels_and_layouts_have_the_right_pixels(egl: &Egl, shared: &Shared) {
    const PACK_ROW_LENGTH: u32 = 0x0d02;
    const NEGATIVE_Y: u32 = 0x8518;
    let given = Vec::from_iter((0..8 * 8 * 3u32).map(|i| i.wrapping_mul(0x9e37_79b9)));
    let start = given.as_ptr();
    let volume = new_texture(egl, TEXTURE_3D);
    gl!(egl, glTexStorage3D(TEXTURE_3D, 2, RGBA8, 16, 16, 6); glTexSubImage3D(TEXTURE_3D, 1, 0, 0, 0, 8, 8, 3, RGBA, UNSIGNED_BYTE, start));
    let cube = new_texture(egl, CUBE_MAP);
    gl!(egl, glTexStorage2D(CUBE_MAP, 1, RGBA8, 8, 8); glTexSubImage2D(NEGATIVE_Y, 0, 0, 0, 8, 8, RGBA, UNSIGNED_BYTE, start));
    for (target, level, name, depth) in [(TEXTURE_3D, 1, volume, 3), (NEGATIVE_Y, 0, cube, 1)] {
        let image = shared.texture(target, level, name).unwrap();
        let region = [8, 8, depth];
        gl!(egl, glPixelStorei(PACK_ROW_LENGTH, 9));
        shared.borrow(&[image], || {
            assert_eq!(shared.pixels(image, region), given[..64 * depth]);
            let red = [1f32, 0.0, 0.0, 0.0];
            check!(clEnqueueFillImage(
                shared.queue,
                image,
                red.as_ptr().cast(),
                [0; 3].as_ptr(),
                region.as_ptr(),
                0,
                null(),
                null_mut()
            ));
        });
        let mut row_length = 0;
        let mut found = vec![0u32; 64 * depth];
        gl!(egl, glGetIntegerv(PACK_ROW_LENGTH, &raw mut row_length); glPixelStorei(PACK_ROW_LENGTH, 0));
        gl!(egl, glGetTexImage(target, level, RGBA, UNSIGNED_BYTE, found.as_mut_ptr()));
        assert_eq!((row_length, found), (9, vec![0xff; 64 * depth]));
    }

    // Mesa stores an unsized texture in the order of its first pixels.
    const MIN_FILTER: u32 = 0x2801;
    const NEAREST: u32 = 0x2600;
    let [swapped, plain] = [BGRA, RGBA].map(|order| {
        let name = new_texture(egl, TEXTURE_2D);
        gl!(egl, glTexParameteri(TEXTURE_2D, MIN_FILTER, NEAREST); glTexImage2D(TEXTURE_2D, 0, RGBA, 8, 8, 0, order, UNSIGNED_BYTE, null::<u8>()));
        let image = shared.texture(TEXTURE_2D, 0, name).unwrap();
        gl!(egl, glTexSubImage2D(TEXTURE_2D, 0, 0, 0, 8, 8, order, UNSIGNED_BYTE, start));
        image
    });
    shared.borrow(&[swapped, plain], || shared.launch(c"image", &[swapped, plain], [8, 8]));
    let mut found = [0u32; 64];
    gl!(egl, glGetTexImage(TEXTURE_2D, 0, RGBA, UNSIGNED_BYTE, found.as_mut_ptr()));
    assert_eq!(found.map(|pixel| (!pixel).swap_bytes().rotate_right(8)), given[..64]);
}

fn renderbuffers_fences_and_refusals(egl: &Egl, shared: &Shared) {
    const RENDERBUFFER: u32 = 0x8d41;
    const RGB565: u32 = 0x8d62;
    const COMMANDS_COMPLETE: u32 = 0x9117;
    let mut name = 0u32;
    gl!(egl, glGenRenderbuffers(1, &raw mut name); glBindRenderbuffer(RENDERBUFFER, name); glRenderbufferStorage(RENDERBUFFER, RGBA8, SIDE, SIDE));
    let image = make!(clCreateFromGLRenderbuffer(shared.context, CL_MEM_READ_ONLY, name)).unwrap();
    let [mut kind, mut told] = [0; 2];
    check!(clGetGLObjectInfo(image, &mut kind, &mut told));
    assert_eq!([kind, told], [CL_GL_OBJECT_RENDERBUFFER, name]);
    // SAFETY: the context is current, and the call has its function's C types.
    let fence = unsafe { call!(egl, glFenceSync(COMMANDS_COMPLETE, 0) -> cl_GLsync) };
    let event = make!(clCreateEventFromGLsyncKHR(shared.context, fence)).unwrap();
    check!(clEnqueueAcquireGLObjects(shared.queue, 1, &image, 1, &event, null_mut()));
    assert_eq!(shared.pixels(image, [40, 24, 1]).len(), 960);

    assert_eq!(shared.texture(TEXTURE_2D, 0, 999), Err(CL_INVALID_GL_OBJECT));
    assert_eq!(make!(clCreateFromGLBuffer(shared.context, 0, 999)), Err(CL_INVALID_GL_OBJECT));
    let packed = new_texture(egl, TEXTURE_2D);
    gl!(egl, glTexStorage2D(TEXTURE_2D, 1, RGB565, 2 * SIDE, SIDE));
    assert_eq!(shared.texture(TEXTURE_2D, 0, packed), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    assert_eq!(shared.texture(CUBE_MAP, 0, packed), Err(CL_INVALID_VALUE));
}

#[test]
fn objects_pass_between_the_two() {
    if let Some(gpu) = std::env::var_os(IN_CHILD) {
        let egl = Egl::start();
        let shared = Shared::new(&egl);
        a_shader_and_a_kernel_share_images(&egl, &shared);
        a_shader_and_a_kernel_share_a_buffer(&egl, &shared);
        // Skylake's Mesa may draw to copy a texture, and the simulator does not draw.
        if gpu == "hsw" {
            other_levels_and_layouts_have_the_right_pixels(&egl, &shared);
        }
        renderbuffers_fences_and_refusals(&egl, &shared);
        // SAFETY: the context is current.
        assert_eq!(unsafe { call!(egl, glGetError() -> u32) }, 0);
        return std::mem::forget(egl);
    }
    let driver = installation().driver().display().to_string();
    for gpu in ["hsw", "skl"] {
        let variables =
            [&MESA_VARIABLES[..], &[(IN_CHILD, gpu), ("INTEL_DEBUG", "noccs")]].concat();
        rerun("gl_sharing::objects_pass_between_the_two", gpu, &driver, &variables);
    }
}
