//! Runs compute shaders through EGL and OpenGL.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

pub const ITEMS: u32 = 512;
const SHADER_STORAGE_BUFFER: u32 = 0x90d2;
const TEXTURE_2D: u32 = 0x0de1;

/// What every shader starts with. `data[i]` holds `i * i` at first.
const PRELUDE: &str = "#version 430
    layout(local_size_x = 64) in;
    layout(std430, binding = 0) buffer Data { uint data[]; };
    #define i gl_GlobalInvocationID.x
    #define here ivec2(i % 32u, i / 32u)\n";

pub const MESA_VARIABLES: [(&str, &str); 3] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    // Gen7 has compute shaders, but not all else that this version demands.
    ("MESA_GL_VERSION_OVERRIDE", "4.3"),
    ("MESA_GLSL_VERSION_OVERRIDE", "430"),
];

pub struct Egl {
    library: libloading::Library,
    pub display: *mut c_void,
    pub context: *mut c_void,
    /// The name of the shaders' `data`.
    pub buffer: u32,
}

/// Calls an EGL or OpenGL function, whose C types the arguments must have.
macro_rules! call {
    ($egl:expr, $name:ident($($argument:expr),*) -> $result:ty) => {{
        let function: unsafe extern "C" fn($(call!(@type $argument)),*) -> $result =
            std::mem::transmute::<*const c_void, _>($egl.address(stringify!($name)));
        function($($argument),*)
    }};
    ($egl:expr, $name:ident($($argument:expr),*)) => { call!($egl, $name($($argument),*) -> ()) };
    (@type $argument:expr) => { _ };
}

pub(crate) use call;

impl Egl {
    /// Makes a context current that has no window, with one 32 by 16 image bound.
    pub fn start() -> Self {
        const SURFACELESS: u32 = 0x31dd;
        const OPENGL: u32 = 0x30a2;
        const VERSION_4_3: [i32; 5] = [0x3098, 4, 0x30fb, 3, 0x3038];
        const RGBA8: u32 = 0x8058;
        const READ_WRITE: u32 = 0x88ba;
        // SAFETY: each call has its function's C types, the attribute list ends with EGL_NONE, and
        // OpenGL is called only once the context is current.
        unsafe {
            let library =
                libloading::Library::new("libEGL.so.1").expect("Debian's libegl1 is needed");
            let none = null_mut::<c_void>();
            let egl = Self { library, display: none, context: none, buffer: 0 };
            let display = call!(egl, eglGetPlatformDisplay(SURFACELESS, none, none) -> *mut c_void);
            assert_eq!(call!(egl, eglInitialize(display, none, none) -> u32), 1);
            call!(egl, eglBindAPI(OPENGL) -> u32);
            let context = call!(egl, eglCreateContext(display, none, none, VERSION_4_3.as_ptr()) -> *mut c_void);
            assert_eq!(call!(egl, eglMakeCurrent(display, none, none, context) -> u32), 1);

            let [mut buffer, mut texture] = [0u32; 2];
            call!(egl, glGenBuffers(1, &raw mut buffer));
            call!(egl, glBindBufferBase(SHADER_STORAGE_BUFFER, 0, buffer));
            call!(egl, glGenTextures(1, &raw mut texture));
            call!(egl, glBindTexture(TEXTURE_2D, texture));
            call!(egl, glTexStorage2D(TEXTURE_2D, 1, RGBA8, 32, 16));
            call!(egl, glBindImageTexture(0, texture, 0, 0u8, 0, READ_WRITE, RGBA8));
            Self { display, context, buffer, ..egl }
        }
    }

    pub fn address(&self, name: &str) -> *const c_void {
        type Lookup = unsafe extern "C" fn(*const c_char) -> *const c_void;
        // SAFETY: this is the function's type, and the name is a C string.
        let address = unsafe {
            self.library.get::<Lookup>("eglGetProcAddress").unwrap()(
                CString::new(name).unwrap().as_ptr(),
            )
        };
        assert!(!address.is_null(), "{name} is missing");
        address
    }

    pub fn renderer(&self) -> String {
        const RENDERER: u32 = 0x1f01;
        // SAFETY: a current context has a renderer string.
        unsafe { CStr::from_ptr(call!(self, glGetString(RENDERER) -> *const c_char)) }
            .to_string_lossy()
            .into_owned()
    }

    /// Does not wait for the shader, or even flush it.
    pub fn dispatch(&self, shader: &str) {
        const COMPUTE_SHADER: u32 = 0x91b9;
        let source = CString::new([PRELUDE, shader].concat()).unwrap();
        // SAFETY: the context is current, and each call has its function's C types.
        unsafe {
            let program =
                call!(self, glCreateShaderProgramv(COMPUTE_SHADER, 1, &source.as_ptr()) -> u32);
            call!(self, glUseProgram(program));
            call!(self, glDispatchCompute(ITEMS / 64, 1, 1));
            call!(self, glMemoryBarrier(u32::MAX));
        }
    }

    pub fn run(&self, shaders: &[&str]) -> Vec<u32> {
        const DYNAMIC_READ: u32 = 0x88e9;
        let mut data = Vec::<u32>::from_iter((0..ITEMS).map(|i| i * i));
        let bytes = size_of_val(&data[..]);
        // SAFETY: the context is current, each call has its function's C types, and `data` has
        // `bytes`.
        unsafe {
            call!(self, glBufferData(SHADER_STORAGE_BUFFER, bytes, null::<u32>(), DYNAMIC_READ));
            call!(self, glBufferSubData(SHADER_STORAGE_BUFFER, 0usize, bytes, data.as_ptr()));
            shaders.iter().for_each(|shader| self.dispatch(shader));
            call!(self, glFinish());
            call!(
                self,
                glGetBufferSubData(SHADER_STORAGE_BUFFER, 0usize, bytes, data.as_mut_ptr())
            );
            assert_eq!(call!(self, glGetError() -> u32), 0, "{shaders:?}");
        }
        data
    }
}
