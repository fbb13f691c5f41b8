//! The functions of the C++ shim.

use inkwell::llvm_sys::prelude::*;
use std::ffi::c_char;

#[repr(C)]
pub struct File {
    pub name: *const c_char,
    pub text: *const u8,
    pub length: usize,
}

/// What clang reports as it works.
#[repr(C)]
pub struct Observer {
    pub will_look_at: unsafe extern "C" fn(path: *const c_char),
    pub read_clock: extern "C" fn(),
}

unsafe extern "C" {
    pub fn gbe_compile(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        argument_count: usize,
        source: *const File,
        headers: *const File,
        header_count: usize,
        whole_program: bool,
        observer: &Observer,
        messages: *mut *mut c_char,
    ) -> LLVMModuleRef;
    pub fn gbe_run_passes(module: LLVMModuleRef, pipeline: *const c_char);
    pub fn gbe_limit_unrolling(module: LLVMModuleRef, threshold: u32, obey_pragmas: bool);
    pub fn gbe_bound_loop_work(module: LLVMModuleRef);
    pub fn gbe_link_needed(module: LLVMModuleRef, library: LLVMModuleRef) -> bool;
    pub fn gbe_producer_release(bitcode: *const u8, length: usize) -> u32;
    pub fn gbe_function_metadata(function: LLVMValueRef, kind: *const c_char) -> LLVMValueRef;
    pub fn gbe_constant_bits(constant: LLVMValueRef, start: u32, count: u32) -> u64;
}
