//! The Khronos suite's offline modes, in which its harness runs a compiler for each program.

use super::Cell;
use anyhow::Result;
use std::{fs, process::Command};

/// The harness passes `--mode=`, `--source=`, `--output=` and `--cl-device-info=`, then perhaps
/// `--` and the build options. It has the shell split them all, so paths must be plain.
const SCRIPT: &str = r#"set -e
mode=${1#*=} source=${2#*=} output=${3#*=}
shift $(($# > 4 ? 5 : 4))
if [ "$mode" = binary ]; then
    exec "$OFFLINE_CRULLER" compile -t "$OFFLINE_GPU" -o "$output" --options="$*" "$source"
fi
# Clang 15 has OpenCL C 3.1's functions as extensions of 3.0.
for option; do
    shift
    if [ "$option" = -cl-std=CL3.1 ]; then option=-cl-std=CL3.0; fi
    set -- "$@" "$option"
done
clang-15 -target spir64 -O0 -c -emit-llvm -D__OPENCL_VERSION__=310 "$@" -o "$output.bc" "$source"
llvm-spirv-15 "$output.bc" -o "$output"
"#;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Offline {
    /// Binaries from `cruller compile`
    Binary,
    /// SPIR-V from clang-15 and llvm-spirv-15
    SpirV,
}

impl Offline {
    /// Each test has a folder of its own, which starts with no compiled program.
    pub fn apply(self, command: &mut Command, cell: &Cell, test: &str) -> Result<()> {
        let folder = cell.folder.join("offline").join(test);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("compile.sh"), SCRIPT)?;
        command.current_dir(folder).args(["--compilation-program", "sh compile.sh"]);
        command.args(match self {
            Offline::Binary => &["--compilation-mode", "binary"][..],
            Offline::SpirV => &["--compilation-mode", "spir-v", "--disable-spirv-validation"],
        });
        command
            .env("OFFLINE_CRULLER", cell.target.installation.command())
            .env("OFFLINE_GPU", cell.point.gpu);
        Ok(())
    }
}
