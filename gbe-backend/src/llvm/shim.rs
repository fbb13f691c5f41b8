//! The functions of the C++ shim.

use super::{Context, Module, c_string};
use crate::inputs;
use gen_binary::protocol::Source;
use inkwell::llvm_sys::{core::LLVMDisposeMessage, prelude::*};
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

#[repr(C)]
struct File {
    name: *const c_char,
    text: *const u8,
    length: usize,
}

/// What clang reports as it works.
#[repr(C)]
struct Observer {
    will_look_at: unsafe extern "C" fn(path: *const c_char),
    read_clock: extern "C" fn(),
}

unsafe extern "C" fn will_look_at(path: *const c_char) {
    // SAFETY: the shim passes a terminated string.
    inputs::note_file(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()).as_ref());
}

extern "C" fn read_clock() {
    inputs::forbid_caching();
}

unsafe extern "C" {
    fn gbe_compile(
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
    pub(super) fn gbe_run_passes(module: LLVMModuleRef, pipeline: *const c_char);
    pub(super) fn gbe_limit_unrolling(module: LLVMModuleRef, threshold: u32, obey_pragmas: bool);
    pub(super) fn gbe_bound_loop_work(module: LLVMModuleRef);
    pub(super) fn gbe_link_needed(module: LLVMModuleRef, library: LLVMModuleRef) -> bool;
    fn gbe_producer_release(bitcode: *const u8, length: usize) -> u32;
    pub(super) fn gbe_function_metadata(
        function: LLVMValueRef,
        kind: *const c_char,
    ) -> LLVMValueRef;
    pub(super) fn gbe_constant_bits(constant: LLVMValueRef, start: u32, count: u32) -> u64;
}

/// The release of LLVM that wrote the bitcode, or 0 if it does not say.
pub fn producer_release(bitcode: &[u8]) -> u32 {
    // SAFETY: the bytes have the stated length.
    unsafe { gbe_producer_release(bitcode.as_ptr(), bitcode.len()) }
}

/// Runs `clang -cc1`, and gives its messages and, unless there were errors, a module. That of a
/// whole program lacks the functions that no kernel calls.
pub fn run_clang(
    context: Context,
    arguments: &[String],
    source: &Source,
    headers: &[Source],
    whole_program: bool,
) -> (String, Option<Module>) {
    let arguments: Vec<CString> = arguments.iter().map(|argument| c_string(argument)).collect();
    let arguments: Vec<*const c_char> =
        arguments.iter().map(|argument| argument.as_ptr()).collect();
    let sources = || [source].into_iter().chain(headers);
    let names: Vec<CString> = sources().map(|source| c_string(&source.name)).collect();
    let files: Vec<File> = (sources().zip(&names))
        .map(|(Source { text, .. }, name)| File {
            name: name.as_ptr(),
            text: text.as_ptr(),
            length: text.len(),
        })
        .collect();
    let mut messages = std::ptr::null_mut();
    // SAFETY: the arrays have the stated lengths and outlive the call. It always sets `messages`,
    // and hands over both that string and the module.
    unsafe {
        let module = gbe_compile(
            context.raw(),
            arguments.as_ptr(),
            arguments.len(),
            &files[0],
            files[1..].as_ptr(),
            headers.len(),
            whole_program,
            &Observer { will_look_at, read_clock },
            &mut messages,
        );
        let log = CStr::from_ptr(messages).to_string_lossy().into_owned();
        LLVMDisposeMessage(messages);
        (log, (!module.is_null()).then(|| Module::adopt(context, module)))
    }
}
