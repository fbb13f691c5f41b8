//! The call of clang.

use super::context::Context;
use super::ffi::c_string;
use super::module::Module;
use super::shim::{File, Observer, gbe_compile};
use crate::process::inputs;
use gen_binary::protocol::Source;
use inkwell::llvm_sys::core::LLVMDisposeMessage;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

/// What a source is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Its module lacks the functions that no kernel calls.
    WholeProgram,
    /// It will be linked with others.
    Part,
}

pub struct Compilation {
    pub messages: String,
    /// `None` after an error.
    pub module: Option<Module>,
}

/// # Safety
/// `path` is a terminated string.
unsafe extern "C" fn will_look_at(path: *const c_char) {
    // SAFETY: the string is terminated, and is copied before the shim frees it.
    let path = unsafe { CStr::from_ptr(path) };
    inputs::note_file(OsStr::from_bytes(path.to_bytes()).as_ref());
}

extern "C" fn read_clock() {
    inputs::forbid_caching();
}

/// Runs `clang -cc1`.
pub fn run_clang(
    context: Context,
    arguments: &[String],
    source: &Source,
    headers: &[Source],
    scope: Scope,
) -> Compilation {
    let arguments: Vec<CString> = arguments.iter().map(|argument| c_string(argument)).collect();
    let pointers: Vec<*const c_char> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let sources = || [source].into_iter().chain(headers);
    let names: Vec<CString> = sources().map(|source| c_string(&source.name)).collect();
    let file = |(Source { text, .. }, name): (&Source, &CString)| File {
        name: name.as_ptr(),
        text: text.as_ptr(),
        length: text.len(),
    };
    let files: Vec<File> = sources().zip(&names).map(file).collect();
    let mut text = std::ptr::null_mut();
    // SAFETY: the arrays have the stated lengths, and they and their strings outlive the call.
    let module = unsafe {
        gbe_compile(
            context.raw(),
            pointers.as_ptr(),
            pointers.len(),
            &files[0],
            files[1..].as_ptr(),
            headers.len(),
            scope == Scope::WholeProgram,
            &Observer { will_look_at, read_clock },
            &mut text,
        )
    };
    // SAFETY: the shim always sets `text` to a terminated string.
    let messages = unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned();
    // SAFETY: the string is from `LLVMCreateMessage`, and has been copied.
    unsafe { LLVMDisposeMessage(text) };
    // SAFETY: clang made the module in `context`, and has released it.
    let module = (!module.is_null()).then(|| unsafe { Module::adopt(context, module) });
    Compilation { messages, module }
}
