//! What owns the types and constants of all modules.

use inkwell::llvm_sys::prelude::LLVMContextRef;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use std::ffi::CStr;

/// It lasts as long as the process, which does one job.
#[derive(Clone, Copy)]
pub struct Context(pub(super) &'static inkwell::context::Context);

impl Context {
    pub fn create() -> Context {
        Context(Box::leak(Box::new(inkwell::context::Context::create())))
    }

    /// Sets one of the options of LLVM's tools, for the rest of the process.
    pub fn set_option(self, option: &'static CStr) {
        let arguments = [c"".as_ptr(), option.as_ptr()];
        // SAFETY: there are two arguments, and their strings are static.
        unsafe { LLVMParseCommandLineOptions(2, arguments.as_ptr(), std::ptr::null()) };
    }

    pub(super) fn raw(self) -> LLVMContextRef {
        self.0.raw()
    }
}
