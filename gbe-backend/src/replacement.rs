//! The user's own definitions of built-in functions.

use crate::builtins::LIBRARY_PREFIX;
use crate::error::{Error, Result};
use crate::llvm::Module;
use crate::optimize::{DATA_LAYOUT, PREPARE};

/// The mangled names of what a replacement library defines.
pub struct Replacements(Vec<String>);

impl Replacements {
    /// Adds `library`, which answers the program's own calls of the overloads that it defines.
    pub fn link(module: &mut Module, library: Option<Module>) -> Result<Replacements> {
        let Some(mut library) = library else { return Ok(Replacements(Vec::new())) };
        library.set_layout(DATA_LAYOUT);
        if let Some(kernel) = library.kernels().next() {
            return Err(Error::at(kernel, "a replacement library cannot have kernels"));
        }
        library.run_passes(PREPARE);
        let defined = library.functions().filter(|function| !function.is_declaration());
        let names = defined.map(|function| function.name()).collect();
        module.link(library).map_err(Error::new)?;
        Ok(Replacements(names))
    }

    /// Makes the generated overloads, such as those for vectors, use the replaced scalar ones.
    pub fn redirect(&self, module: &Module) {
        for name in &self.0 {
            let standard = module.function(&format!("{LIBRARY_PREFIX}{name}"));
            if let Some((standard, own)) = standard.zip(module.function(name))
                && standard.value_type() == own.value_type()
            {
                standard.users().for_each(|call| call.adopt_convention_of(own));
                standard.replace_with(own);
            }
        }
    }
}
