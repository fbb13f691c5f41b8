//! What owns the types and constants of all modules.

use inkwell::llvm_sys::prelude::LLVMContextRef;

/// It lasts as long as the process, which does one job.
#[derive(Clone, Copy)]
pub struct Context(pub(super) &'static inkwell::context::Context);

impl Context {
    pub fn create() -> Context {
        Context(Box::leak(Box::new(inkwell::context::Context::create())))
    }

    pub(super) fn raw(self) -> LLVMContextRef {
        self.0.raw()
    }
}
