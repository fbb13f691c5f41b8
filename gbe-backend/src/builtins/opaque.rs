//! Pipes, queues and their events, which become pointers, and reservations, which become integers.

use super::{Library, UNITS, source_name};
use crate::error::{Problem, Result};
use crate::llvm::{Builder, Module, Value};

/// LLVM's spelling of each type, and of the one that the library has for it.
const SPELLINGS: [(&str, &str); 6] = [
    // `CLK_NULL_EVENT`.
    (r#"bitcast (i64 -1 to target("spirv.DeviceEvent"))"#, "inttoptr (i64 -1 to ptr addrspace(1))"),
    (r#"target("spirv.DeviceEvent")"#, "ptr addrspace(1)"),
    (r#"target("spirv.Queue")"#, "ptr addrspace(1)"),
    (r#"target("spirv.Pipe", 0)"#, "ptr addrspace(1)"),
    (r#"target("spirv.Pipe", 1)"#, "ptr addrspace(1)"),
    (r#"target("spirv.ReserveId")"#, "i64"),
];
const TYPE_NAMES: [&str; 4] = ["spirv.DeviceEvent", "spirv.Queue", "spirv.Pipe", "spirv.ReserveId"];

/// The functions of `library/enqueue.cl` that clang declares as overloads.
const ENQUEUE_OVERLOADS: [&str; 11] = [
    "capture_event_profiling_info",
    "create_user_event",
    "enqueue_marker",
    "get_default_queue",
    "is_valid_event",
    "ndrange_1D",
    "ndrange_2D",
    "ndrange_3D",
    "release_event",
    "retain_event",
    "set_user_event_status",
];

/// LLVM cannot change a value's type, so the module is read again. In its text, a quotation mark
/// within a string is escaped. Until then it may be invalid, since clang compares such values.
pub fn replace_opaque_types(module: &mut Module) -> Result<()> {
    let has_such_type = |function: Value| {
        let types = function.parameters().map(Value::ty).chain([function.value_type().result()]);
        let mut names = types.filter(|ty| ty.is_opaque()).map(|ty| ty.opaque_name());
        names.any(|name| TYPE_NAMES.contains(&name.as_str()))
            || is_enqueue_function(&function.name())
    };
    if module.functions().any(has_such_type) {
        let text = String::from_utf8_lossy(&module.text()).into_owned();
        let text = SPELLINGS.iter().fold(text, |text, (old, new)| text.replace(old, new));
        *module = Module::parse(module.context, text).map_err(Problem::OpaqueTypes)?;
    }
    Ok(())
}

pub fn is_enqueue_function(symbol: &str) -> bool {
    symbol.starts_with("__enqueue_kernel")
        || symbol.starts_with("__get_kernel_")
        || symbol.starts_with("_Z") && ENQUEUE_OVERLOADS.contains(&source_name(symbol))
}

/// The library's name for a function of such types.
pub(super) fn library_name(symbol: &str) -> Option<&str> {
    let is_known = is_enqueue_function(symbol)
        || symbol.starts_with("__") && symbol.contains("_pipe")
        || ["_Z19is_valid_reserve_id13ocl_reserveid", "__null_reserve_id"].contains(&symbol);
    is_known.then(|| source_name(symbol))
}

impl Library<'_> {
    /// Leaves the function undefined unless the library has one of that name and type.
    pub(super) fn define_by_type(&mut self, module: &Module, function: Value, name: &str) {
        let start = format!("_Z{}{name}", name.len());
        let names = UNITS.iter().flat_map(|unit| unit.names).filter(|it| it.starts_with(&start));
        let mut overloads = names.filter_map(|mangled| self.declare(module, mangled));
        if let Some(callee) = overloads.find(|it| it.value_type() == function.value_type()) {
            let builder = Builder::defining(module.context, function);
            let result = builder.call(callee, &Vec::from_iter(function.parameters()));
            builder.finish(Some(result).filter(|result| !result.ty().is_void()));
        }
    }
}
