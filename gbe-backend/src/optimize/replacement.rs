//! The user's own definitions of built-in functions.

use super::{DEFINE, SHRINK};
use crate::builtins::LIBRARY_PREFIX;
use crate::error::{Error, Problem, Result};
use crate::llvm::{DATA_LAYOUT, Module};

/// The mangled names of what a replacement library defines.
pub struct Replacements(Vec<String>);

impl Replacements {
    /// Adds `library`, which answers the program's own calls of the overloads that it defines.
    pub fn link(module: &mut Module, library: Option<Module>) -> Result<Replacements> {
        let Some(mut library) = library else { return Ok(Replacements(Vec::new())) };
        library.set_layout(DATA_LAYOUT);
        if let Some(kernel) = library.kernels().next() {
            return Err(Error::at(kernel, Problem::KernelInLibrary));
        }
        library.run_passes(&format!("function({DEFINE},sroa,settle),{SHRINK}"));
        let names = library.definitions().map(|function| function.name()).collect();
        module.link(library).map_err(Problem::Link)?;
        Ok(Replacements(names))
    }

    /// Makes the generated overloads, such as those for vectors, use the replaced scalar ones.
    pub fn redirect(&self, module: &Module) {
        for name in &self.0 {
            let standard = module.function(&format!("{LIBRARY_PREFIX}{name}"));
            if let Some((standard, own)) = standard.zip(module.function(name))
                && standard.value_type() == own.value_type()
            {
                for call in standard.calls().collect::<Vec<_>>() {
                    call.set_callee(own);
                }
            }
        }
    }
}
