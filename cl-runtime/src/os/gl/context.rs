//! The application's context, and the functions of its window system.

use libc::{RTLD_LAZY, RTLD_NOLOAD, c_char, c_void};
use libloading::os::unix::Library;
use std::ffi::CStr;
use std::ptr::NonNull;

pub type Pointer = *mut c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WindowSystem {
    Egl,
    Glx,
}

pub struct Context {
    pub system: WindowSystem,
    pub(super) display: Pointer,
    pub(super) raw: Pointer,
    look_up: unsafe extern "C" fn(*const c_char) -> Pointer,
    _loaded: Library,
}

// SAFETY: the handles only go back to the window system, whose calls may come from any thread.
unsafe impl Send for Context {}
// SAFETY: the fields never change.
unsafe impl Sync for Context {}

/// Calls a function of OpenGL or of the window system, whose C types the arguments must have. Gives
/// nothing if there is no such function.
macro_rules! call {
    ($context:expr, $name:ident($($argument:expr),*) -> $result:ty) => {
        $context.address(concat!(stringify!($name), "\0")).map(|address| {
            let function: unsafe extern "C" fn($(call!(@type $argument)),*) -> $result =
                std::mem::transmute::<std::ptr::NonNull<libc::c_void>, _>(address);
            function($($argument),*)
        })
    };
    ($context:expr, $name:ident($($argument:expr),*)) => {
        _ = call!($context, $name($($argument),*) -> ())
    };
    (@type $argument:expr) => { _ };
}

pub(super) use call;

impl Context {
    /// Gives nothing unless the application has loaded the window system, and that knows the two.
    ///
    /// # Safety
    /// The display and the context are of that system, and last as long as the result is used.
    pub unsafe fn new(system: WindowSystem, display: Pointer, raw: Pointer) -> Option<Context> {
        const EGL_CONFIG_ID: i32 = 0x3028;
        const GLX_SCREEN: i32 = 0x800c;
        let (files, function) = match system {
            WindowSystem::Egl => (&["libEGL.so.1"][..], "eglGetProcAddress"),
            WindowSystem::Glx => (&["libGLX.so.0", "libGL.so.1"][..], "glXGetProcAddressARB"),
        };
        // SAFETY: a library that is loaded already runs no initialiser.
        let open =
            |file: &&str| unsafe { Library::open(Some(*file), RTLD_LAZY | RTLD_NOLOAD) }.ok();
        let library = files.iter().find_map(open)?;
        // SAFETY: both functions have this type.
        let look_up = *unsafe { library.get(function) }.ok()?;
        let context = Context { system, display, raw, look_up, _loaded: library };
        let mut value = 0i32;
        // SAFETY: the caller vouches for the handles, and each query writes one integer.
        let is_known = unsafe {
            match system {
                WindowSystem::Egl => {
                    call!(context, eglQueryContext(display, raw, EGL_CONFIG_ID, &raw mut value) -> u32)?
                        != 0
                }
                WindowSystem::Glx => {
                    call!(context, glXQueryContext(display, raw, GLX_SCREEN, &raw mut value) -> i32)?
                        == 0
                }
            }
        };
        is_known.then_some(context)
    }

    /// `name` ends with a zero.
    pub(super) fn address(&self, name: &str) -> Option<NonNull<c_void>> {
        let name = CStr::from_bytes_with_nul(name.as_bytes()).ok()?;
        // SAFETY: the name is a C string.
        NonNull::new(unsafe { (self.look_up)(name.as_ptr()) })
    }

    fn current(&self) -> Pointer {
        // SAFETY: neither takes anything.
        let current = unsafe {
            match self.system {
                WindowSystem::Egl => call!(self, eglGetCurrentContext() -> Pointer),
                WindowSystem::Glx => call!(self, glXGetCurrentContext() -> Pointer),
            }
        };
        current.unwrap_or_default()
    }

    /// Whether this thread can call OpenGL, and so reach this context's objects.
    pub fn is_current(&self) -> bool {
        self.current() == self.raw
    }

    /// Waits for the commands of whichever context this thread has.
    pub fn finish_current(&self) {
        if !self.current().is_null() {
            // SAFETY: it takes nothing, and a context is current.
            unsafe { call!(self, glFinish()) };
        }
    }

    /// Sleeps until the fence is signalled. Tells whether this thread's context knows it.
    pub fn wait_for_sync(&self, sync: Pointer) -> bool {
        const FLUSH_COMMANDS: u32 = 1;
        const WAIT_FAILED: u32 = 0x911d;
        // SAFETY: a context is current, and OpenGL looks the handle up before it follows it.
        !self.current().is_null()
            && unsafe {
                call!(self, glIsSync(sync) -> u8).is_some_and(|is_sync| is_sync != 0)
                    && call!(self, glClientWaitSync(sync, FLUSH_COMMANDS, u64::MAX) -> u32)
                        != Some(WAIT_FAILED)
            }
    }

    /// One of `glGetString`'s, if the context is current.
    pub(super) fn text(&self, name: u32) -> Option<String> {
        // SAFETY: the context is current.
        let text =
            self.is_current().then(|| unsafe { call!(self, glGetString(name) -> *const c_char) });
        // SAFETY: a string that is not null lasts as long as the context.
        text?
            .filter(|it| !it.is_null())
            .map(|it| unsafe { CStr::from_ptr(it) }.to_string_lossy().into())
    }

    /// Whether one of Mesa's drivers for Intel's GPUs is behind it, unless there is no telling.
    pub fn has_intel_driver(&self) -> Option<bool> {
        const RENDERER: u32 = 0x1f01;
        if self.system == WindowSystem::Glx {
            return Some(self.text(RENDERER)?.contains("Intel"));
        }
        // SAFETY: the display is valid, and a name that is not null lasts as long as it does.
        let name = unsafe {
            let name = call!(self, eglGetDisplayDriverName(self.display) -> *const c_char);
            name.filter(|name| !name.is_null()).map(|name| CStr::from_ptr(name))
        };
        Some(name.is_some_and(|name| [c"iris", c"crocus", c"i965"].contains(&name)))
    }
}
