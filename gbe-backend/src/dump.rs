//! Writes the stages of a build to files, as `docs/controls.md` describes.

use crate::error::{Problem, Result};
use gen_binary::controls::{Controls, Dump};
use rustc_hash::FxHasher;
use std::fmt::{Display, Write};
use std::hash::Hasher;
use std::{collections::BTreeMap, fs};

/// Leaves room in a file name's 255 bytes for the rest of it.
const LONGEST_KERNEL_NAME: usize = 128;

pub struct Dumps<'a> {
    controls: &'a Controls,
    name: String,
    /// By the end of their names.
    files: BTreeMap<String, String>,
}

impl<'a> Dumps<'a> {
    /// Unless a name is chosen, each program gets its own from its `portable` form.
    pub fn new(controls: &'a Controls, portable: &[u8]) -> Dumps<'a> {
        let name = controls.dump_name.clone().unwrap_or_else(|| {
            let mut hasher = FxHasher::default();
            hasher.write(portable);
            format!("program-{:08x}", hasher.finish() as u32)
        });
        Dumps { controls, name, files: BTreeMap::new() }
    }

    pub fn wants(&self, stage: Dump) -> bool {
        self.controls.dump.contains(&stage)
    }

    /// Adds one step to the file of a stage. LLVM IR belongs to no one kernel.
    pub fn add(&mut self, stage: Dump, kernel: &str, step: &str, text: &dyn Display) {
        if !self.wants(stage) {
            return;
        }
        let safe = |c: char| if c.is_alphanumeric() { c } else { '_' };
        let kernel: String =
            kernel[..kernel.floor_char_boundary(LONGEST_KERNEL_NAME)].chars().map(safe).collect();
        let (ending, heading) = match stage {
            Dump::LlvmIr => (format!("{step}.ll"), String::new()),
            Dump::GenIr => (format!("{kernel}.gir"), format!("; after {step}\n")),
            Dump::Machine => (format!("{kernel}.mir"), format!("; after {step}\n")),
            Dump::Registers => (format!("{kernel}.registers"), String::new()),
            Dump::Native => (format!("{kernel}.native"), format!("// after {step}\n")),
            Dump::Assembly => (format!("{kernel}.asm"), String::new()),
        };
        writeln!(self.files.entry(ending).or_default(), "{heading}{text}").expect("a string");
    }

    pub fn write(self) -> Result<()> {
        let folder = &self.controls.dump_folder;
        for (ending, text) in self.files {
            let path = folder.join(format!("{}.{ending}", self.name));
            let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
            written.map_err(|cause| Problem::Dump { path, cause })?;
        }
        Ok(())
    }
}
