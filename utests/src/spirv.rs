//! Makes SPIR-V with other people's tools.

use crate::stack::{checkout, output};
use anyhow::Result;
use std::fs;
use std::process::Command;

#[derive(Clone, Copy, Debug)]
pub enum Producer {
    /// clang 15 with this optimisation flag, then Khronos's translator.
    Translator(&'static str),
    /// Intel's offline compiler.
    Ocloc,
}

pub const PRODUCERS: [Producer; 3] =
    [Producer::Translator("-O0"), Producer::Translator("-O2"), Producer::Ocloc];

impl Producer {
    /// `O0`, `O2` or `ocloc`.
    pub fn named(name: &str) -> Option<Producer> {
        match name {
            "O0" => Some(Producer::Translator("-O0")),
            "O2" => Some(Producer::Translator("-O2")),
            "ocloc" => Some(Producer::Ocloc),
            _ => None,
        }
    }

    /// `options` are split at spaces, and Cruller's own are left out.
    pub fn compile(self, source: &str, options: &str) -> Result<Vec<u8>> {
        let options: Vec<&str> =
            options.split_whitespace().filter(|it| !it.starts_with("-cruller-")).collect();
        in_folder("k.cl", source, |run| match self {
            Producer::Translator(level) => {
                let fixed =
                    ["-target", "spir64", "-cl-std=CL1.2", "-c", "-emit-llvm", level, "k.cl"];
                // Clang declares none of Intel's functions.
                let intel =
                    checkout().join("gbe-backend/src/builtins/intel.h").display().to_string();
                run("clang-15", &[&fixed[..], &["-include", &intel], &options].concat())?;
                let extensions = "--spirv-ext=+SPV_INTEL_subgroups,+SPV_INTEL_media_block_io,\
                                  +SPV_KHR_subgroup_rotate,\
                                  +SPV_KHR_bit_instructions,+SPV_INTEL_arbitrary_precision_integers";
                run("llvm-spirv-15", &["k.bc", extensions, "-o", "k.spv"])
            }
            Producer::Ocloc => {
                let fixed = ["compile", "-q", "-device", "skl", "-spv_only", "-output_no_suffix"];
                run(
                    "ocloc",
                    &[&fixed[..], &["-file", "k.cl", "-options", &options.join(" ")]].concat(),
                )
            }
        })
    }
}

/// `version` is such as `1.4`. The result need not be valid.
pub fn assemble(text: &str, version: &str) -> Result<Vec<u8>> {
    let target = format!("spv{version}");
    in_folder("k.txt", text, |run| {
        run("spirv-as", &["--target-env", &target, "k.txt", "-o", "k.spv"])
    })
}

type Run<'a> = &'a dyn Fn(&str, &[&str]) -> Result<()>;

/// `make` runs programs that turn the file `name` into `k.spv`.
fn in_folder(name: &str, text: &str, make: impl FnOnce(Run) -> Result<()>) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(name), text)?;
    make(&|program, words| {
        output(Command::new(program).args(words).current_dir(&folder).env_remove("LD_PRELOAD"))
            .map(drop)
    })?;
    Ok(fs::read(folder.path().join("k.spv"))?)
}
