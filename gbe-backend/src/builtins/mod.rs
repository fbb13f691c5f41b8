//! The built-in functions.
//!
//! The library (`library/`) holds scalar functions, compiled when the compiler is built. Each
//! overload that a program uses is given a body here, which calls them.

mod doubles;
mod generated;
mod image;
mod lower;
mod mangling;
mod opaque;
mod printf;

pub use image::{ImageFunction, ImageType, OnImage};
pub use lower::INLINE_COPY_BYTES;
pub use mangling::source_name;
pub use opaque::{is_enqueue_function, replace_opaque_types};

use crate::llvm::{Builder, Context, DATA_LAYOUT, Module, Opcode, Type, Value};
use crate::settings::Settings;
use mangling::Signature;

/// The start of the library's names in a module.
pub const LIBRARY_PREFIX: &str = "gbe.";
/// The start of the names that stand for Gen IR operations.
pub const OPERATION_PREFIX: &str = "gen.";

/// One compiled file of the library.
struct Unit {
    /// Its functions are long, so they stay calls while a kernel is optimised.
    late: bool,
    bitcode: &'static [u8],
    /// Sorted.
    names: &'static [&'static str],
}

static UNITS: &[Unit] = include!(concat!(env!("OUT_DIR"), "/units.rs"));

/// Whether a function that has no body yet needs none from the program.
pub fn is_provided(name: &str) -> bool {
    [LIBRARY_PREFIX, OPERATION_PREFIX, "llvm."].iter().any(|prefix| name.starts_with(prefix))
        || ImageFunction::from_symbol(name).is_some()
}

/// The first word of the Gen IR operation that a name stands for.
pub fn operation(name: &str) -> Option<&str> {
    name.strip_prefix(OPERATION_PREFIX)?.split('.').next()
}

/// Whether a function with a body is the library's, or was generated to call it.
pub fn is_builtin(name: &str) -> bool {
    name.starts_with(LIBRARY_PREFIX)
        || name.starts_with("_Z")
        || name.starts_with("clc_")
        || opaque::library_name(name).is_some()
}

pub struct Library<'a> {
    context: Context,
    settings: &'a Settings,
    /// By unit: those whose functions have been declared and not yet linked.
    pending: Vec<Option<Module>>,
}

impl<'a> Library<'a> {
    pub fn new(context: Context, settings: &'a Settings) -> Library<'a> {
        Library { context, settings, pending: UNITS.iter().map(|_| None).collect() }
    }

    /// Gives a body to each built-in function that the module declares.
    pub fn define_builtins(&mut self, module: &mut Module) {
        module.edit_and_erase(|module| {
            let mut replaced = Vec::new();
            for function in module.declarations().collect::<Vec<_>>() {
                let name = function.name();
                if name == "printf" {
                    replaced = self.replace_printf(module, function);
                } else if let Some(name) = opaque::library_name(&name) {
                    self.define_by_type(module, function, name);
                } else if !is_provided(&name)
                    && let Some(signature) = Signature::parse(&name)
                    && signature.describes(self.context, function)
                {
                    self.define(module, function, &signature);
                }
            }
            replaced
        });
    }

    pub fn link_early(&mut self, module: &mut Module) {
        self.link(module, |unit| !unit.late);
    }

    /// Links the rest, and the functions that stand in for operations that Gen lacks. Those may
    /// use such operations in turn. Tells whether there was anything to link.
    pub fn link_late(&mut self, module: &mut Module) -> bool {
        let mut lowered = rustc_hash::FxHashSet::default();
        let mut linked = false;
        loop {
            module.edit_and_erase(|module| {
                let fresh =
                    module.definitions().filter(|function| lowered.insert(function.identity()));
                fresh.flat_map(|function| self.lower(module, function)).collect()
            });
            if !self.link(module, |_| true) {
                return linked;
            }
            linked = true;
        }
    }

    fn link(&mut self, module: &mut Module, wanted: impl Fn(&Unit) -> bool) -> bool {
        let mut linked = false;
        for (_, pending) in UNITS.iter().zip(&mut self.pending).filter(|(unit, _)| wanted(unit)) {
            if let Some(unit) = pending.take() {
                module.link_needed(unit);
                linked = true;
            }
        }
        // The library's build cannot say these in OpenCL C.
        for function in module.declarations() {
            match operation(&function.name()) {
                Some("barrier" | "shuffle" | "reduce" | "ballot") => {
                    function.add_attribute("convergent")
                }
                Some(_) if function.has_attribute("memory") => {
                    function.add_attribute("speculatable")
                }
                _ => {}
            }
        }
        linked
    }

    /// Declares the library's function of this mangled name, if it has one.
    fn declare<'m>(&mut self, module: &'m Module, mangled: &str) -> Option<Value<'m>> {
        let name = format!("{LIBRARY_PREFIX}{mangled}");
        if let Some(function) = module.function(&name) {
            return Some(function);
        }
        let index = UNITS.iter().position(|unit| unit.names.binary_search(&mangled).is_ok())?;
        let unit = self.pending[index].get_or_insert_with(|| {
            let mut unit = Module::read_lazily(self.context, UNITS[index].bitcode);
            unit.set_layout(DATA_LAYOUT);
            unit
        });
        let function = module.add_function(&name, unit.function(&name)?.value_type());
        if UNITS[index].late {
            function.add_attribute("nounwind");
            function.add_attribute("willreturn");
            if !function.parameters().any(|parameter| parameter.ty().is_pointer()) {
                function.add_attribute("memory");
            }
        }
        Some(function)
    }

    /// `parameters` are mangled.
    fn find<'m>(&mut self, module: &'m Module, name: &str, parameters: &str) -> Option<Value<'m>> {
        self.declare(module, &format!("_Z{}{name}{parameters}", name.len()))
    }
}

/// Calls `function` once for each lane of the result.
fn call_by_lane<'m>(
    builder: &Builder<'m>,
    function: Value<'m>,
    arguments: &[Value<'m>],
    result: Type,
) -> Value<'m> {
    builder.gather(result, |lane| {
        let lanes = arguments.iter().map(|&value| builder.lane(value, lane));
        call_resizing(builder, function, lanes, result.scalar())
    })
}

/// Calls a function that may work in floats where the caller has halves.
fn call_resizing<'m>(
    builder: &Builder<'m>,
    function: Value<'m>,
    arguments: impl Iterator<Item = Value<'m>>,
    result: Type,
) -> Value<'m> {
    let widen = |(value, parameter): (Value<'m>, Value<'m>)| {
        builder.cast(Opcode::LLVMFPExt, value, parameter.ty())
    };
    let arguments: Vec<_> = arguments.zip(function.parameters()).map(widen).collect();
    let call = builder.call(function, &arguments);
    builder.cast(Opcode::LLVMFPTrunc, call, result)
}
