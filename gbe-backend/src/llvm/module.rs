//! Modules, which own all functions, variables and instructions.

use super::context::Context;
use super::ffi::{FromLlvm, c_string, calls};
use super::shim::*;
use super::types::{Layout, Type};
use super::value::Value;
use inkwell::llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use inkwell::llvm_sys::{core::*, prelude::*, target::LLVMGetModuleDataLayout};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::support::LLVMString;
use rustc_hash::FxHashSet;
use std::iter::successors;

/// LLVM's own words for why it cannot read, verify or link a module.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Complaint(pub String);

impl From<LLVMString> for Complaint {
    fn from(message: LLVMString) -> Complaint {
        Complaint(message.to_string())
    }
}

/// What becomes of a `#pragma unroll` that asks for more than the threshold allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pragmas {
    Obeyed,
    Ignored,
}

/// The release of LLVM that wrote the bitcode, or 0 if it does not say.
pub fn producer_release(bitcode: &[u8]) -> u32 {
    // SAFETY: the shim reads at most the stated length, and keeps no pointer.
    unsafe { gbe_producer_release(bitcode.as_ptr(), bitcode.len()) }
}

/// A new buffer that points to `bytes`, and so may be used only while they are borrowed.
fn buffer_over(bytes: &[u8]) -> LLVMMemoryBufferRef {
    let start = bytes.as_ptr().cast();
    // SAFETY: the call only records the range, and copies the static name.
    unsafe { LLVMCreateMemoryBufferWithMemoryRange(start, bytes.len(), c"".as_ptr(), 0) }
}

pub struct Module {
    pub context: Context,
    inner: inkwell::module::Module<'static>,
}

/// The ways to get a module.
impl Module {
    /// Reads and verifies bitcode from outside the compiler.
    pub fn read(context: Context, bitcode: &[u8]) -> Result<Module, Complaint> {
        // SAFETY: the buffer is new, and is dropped here while `bitcode` is still borrowed.
        let buffer = unsafe { MemoryBuffer::new(buffer_over(bitcode)) };
        let inner = inkwell::module::Module::parse_bitcode_from_buffer(&buffer, context.0)?;
        inner.verify()?;
        Ok(Module { context, inner })
    }

    /// Reads and verifies text. A complaint of the parser's quotes the line.
    pub fn parse(context: Context, text: String) -> Result<Module, Complaint> {
        // To upgrade debug information, the parser would end the process if the module is invalid.
        context.set_option(c"-disable-auto-upgrade-debug-info");
        // SAFETY: the context is alive. Clang turns this on, and the parser needs names.
        unsafe { LLVMContextSetDiscardValueNames(context.raw(), 0) };
        let length = text.len();
        let text = text + "\0";
        // SAFETY: the buffer is new, is followed by the terminator that the parser needs, and is
        // dropped by it while `text` is still borrowed.
        let buffer = unsafe { MemoryBuffer::new(buffer_over(&text.as_bytes()[..length])) };
        let inner = context.0.create_module_from_ir(buffer)?;
        inner.verify()?;
        Ok(Module { context, inner })
    }

    /// Reads only the declarations of our own bitcode. Linking reads the bodies that it needs.
    pub fn read_lazily(context: Context, bitcode: &'static [u8]) -> Module {
        let buffer = buffer_over(bitcode);
        let mut raw = std::ptr::null_mut();
        // SAFETY: the module takes over the new buffer, whose bytes are static.
        let failed = unsafe { LLVMGetBitcodeModuleInContext2(context.raw(), buffer, &mut raw) };
        assert_eq!(failed, 0, "the built-in library is damaged");
        // SAFETY: the call succeeded, so `raw` is a new module of `context`.
        unsafe { Module::adopt(context, raw) }
    }

    /// # Safety
    /// `raw` is a module of `context` that nothing else owns.
    pub(super) unsafe fn adopt(context: Context, raw: LLVMModuleRef) -> Module {
        // SAFETY: no other owner will free `raw`, and its context is never freed.
        Module { context, inner: unsafe { inkwell::module::Module::new(raw) } }
    }
}

/// What may free or replace a module's parts, and so needs all handles to be gone.
impl Module {
    /// Runs `edit`, and then erases the instructions that it gives, which nothing may use.
    pub fn edit_and_erase(&mut self, edit: impl for<'m> FnOnce(&'m Module) -> Vec<Value<'m>>) {
        let mut unwanted = edit(self);
        let mut seen = FxHashSet::default();
        unwanted.retain(|&instruction| seen.insert(instruction));
        assert!(unwanted.iter().all(|it| it.is_instruction() && it.users().next().is_none()));
        for instruction in unwanted {
            // SAFETY: it is an unused instruction, and comes up once. No other handle of it is
            // left, because `self` is borrowed mutably and none can escape from `edit`.
            unsafe { LLVMInstructionEraseFromParent(instruction.raw()) };
        }
    }

    /// The pipeline is in the syntax of `opt -passes`.
    pub fn run_passes(&mut self, pipeline: &str) {
        // SAFETY: the string is terminated, and no handle of what the passes free is left.
        unsafe { gbe_run_passes(self.raw(), c_string(pipeline).as_ptr()) }
    }

    pub fn limit_unrolling(&mut self, threshold: u32, pragmas: Pragmas) {
        // SAFETY: no handle is left of the metadata that this replaces.
        unsafe { gbe_limit_unrolling(self.raw(), threshold, pragmas == Pragmas::Obeyed) }
    }

    pub fn bound_loop_work(&mut self) {
        // SAFETY: no handle is left of the loops that this rewrites.
        unsafe { gbe_bound_loop_work(self.raw()) }
    }

    pub fn set_layout(&mut self, layout: &str) {
        // SAFETY: the string is terminated, and no `Layout` refers to the old one.
        unsafe { LLVMSetDataLayout(self.raw(), c_string(layout).as_ptr()) }
    }

    pub fn link(&mut self, other: Module) -> Result<(), Complaint> {
        Ok(self.inner.link_in_module(other.inner)?)
    }

    /// Takes from `library` what this module declares.
    pub fn link_needed(&mut self, library: Module) {
        let library = std::mem::ManuallyDrop::new(library);
        // SAFETY: the call destroys `library`, which is not dropped again, and no handle is left
        // of the declarations that it replaces.
        let failed = unsafe { gbe_link_needed(self.raw(), library.raw()) };
        assert!(!failed, "the built-in library does not link");
    }

    pub fn forget_lines(&mut self) {
        self.inner.strip_debug_info();
    }
}

impl Module {
    fn raw(&self) -> LLVMModuleRef {
        self.inner.as_mut_ptr()
    }

    calls! {
        fn first_function(&self) -> Option<Value<'_>> => LLVMGetFirstFunction(self.raw());
        fn first_variable(&self) -> Option<Value<'_>> => LLVMGetFirstGlobal(self.raw());
        pub fn function(&self, name: &str) -> Option<Value<'_>>
            => LLVMGetNamedFunction(self.raw(), c_string(name).as_ptr());
        pub fn add_function(&self, name: &str, ty: Type) -> Value<'_> where ty.is_function()
            => LLVMAddFunction(self.raw(), c_string(name).as_ptr(), ty.0);
        pub fn layout(&self) -> Layout<'_> => LLVMGetModuleDataLayout(self.raw());
        pub fn set_triple(&self, triple: &str)
            => LLVMSetTarget(self.raw(), c_string(triple).as_ptr());
    }

    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        successors(self.first_function(), |function| function.next_function())
    }

    /// The functions that have bodies.
    pub fn definitions(&self) -> impl Iterator<Item = Value<'_>> {
        self.functions().filter(|function| !function.is_declaration())
    }

    /// The functions that have none.
    pub fn declarations(&self) -> impl Iterator<Item = Value<'_>> {
        self.functions().filter(|function| function.is_declaration())
    }

    pub fn kernels(&self) -> impl Iterator<Item = Value<'_>> {
        self.definitions().filter(|function| function.is_kernel())
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        successors(self.first_variable(), |variable| variable.next_variable())
    }

    /// Adds text to a list that bitcode keeps and linking joins.
    pub fn add_note(&self, list: &str, text: &str) {
        let context = self.context.0;
        let note = context.metadata_node(&[context.metadata_string(text).into()]);
        self.inner.add_global_metadata(list, &note).expect("a note is a node");
    }

    pub fn notes(&self, list: &str) -> Vec<String> {
        let items = self.nodes(list).into_iter().filter_map(Value::node_items).flatten();
        items.map(Value::metadata_text).collect()
    }

    /// The metadata that the module lists under a name.
    pub fn nodes(&self, list: &str) -> Vec<Value<'_>> {
        use inkwell::values::AsValueRef;
        let nodes = self.inner.get_global_metadata(list);
        nodes.iter().map(|node| Value::from_llvm(node.as_value_ref())).collect()
    }

    pub fn triple(&self) -> String {
        self.inner.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub fn bitcode(&self) -> Vec<u8> {
        self.inner.write_bitcode_to_memory().as_slice().to_vec()
    }

    pub fn text(&self) -> Vec<u8> {
        self.inner.print_to_string().to_bytes().to_vec()
    }
}
