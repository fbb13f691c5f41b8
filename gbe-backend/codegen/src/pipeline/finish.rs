//! The phases after emission: from native code to bytes.

use super::Compiler;
use crate::error::Error;
use crate::native;
use gen_binary::controls::Dump;
use gen_isa::Compaction;

impl Compiler<'_> {
    /// Runs the native passes that the GPU needs, and completes `binary` with their result.
    pub(super) fn finish(
        &mut self,
        mut code: native::Code,
        mut binary: gen_binary::Code,
    ) -> Result<gen_binary::Code, Error> {
        let family = self.family;
        self.after_native_pass("emit", &code);
        for pass in native::PASSES.iter().filter(|pass| (pass.is_needed)(family)) {
            (pass.run)(&mut code, family);
            self.after_native_pass(pass.name, &code);
        }
        let compaction = if self.controls.compaction { Compaction::On } else { Compaction::Off };
        native::encode(code, family, compaction, &mut binary)?;
        Ok(binary)
    }

    /// Shows what a pass has left, and in debug builds checks it.
    fn after_native_pass(&mut self, name: &str, code: &native::Code) {
        (self.observer)(Dump::Native, name, code);
        if cfg!(debug_assertions)
            && let Err(error) = code.verify()
        {
            panic!("after {name}: {error}\n{code}");
        }
    }
}
