//! Tells cargo how to link the compiler with clang and LLVM.

use crate::toolchain::{Toolchain, output_folder, run};
use anyhow::{Result, ensure};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis \
                               ASTMatchers Edit AST Lex Basic Support";
/// Parts that clang 19 does not have apart.
const LATER_CLANG_LIBRARIES: &str = "AnalysisLifetimeSafety Options";
const LLVM_COMPONENTS: &str = "passes linker bitwriter coverage option frontenddriver \
                               frontendhlsl frontendopenmp windowsdriver target executionengine";
const SYSTEM_ARCHIVES: [&str; 3] = ["libstdc++.a", "libz.a", "libzstd.a"];

/// Links statically where it can: relocating LLVM's tables and loading shared libraries doubles the
/// time to start.
pub fn with_llvm(toolchain: &Toolchain, objects: &[PathBuf]) -> Result<()> {
    let folder = toolchain.config(&["--libdir"])?;
    let is_self_contained = env::var_os("CARGO_FEATURE_STATIC_LIBC").is_some();
    let libraries = match archives(toolchain, &folder) {
        Ok(archives) if is_self_contained => {
            // The bindings ask for libffi and use none of it. Merely finding a shared library would
            // make the linker lay the program out for a loader, which it does not have.
            let stand_ins = output_folder()?;
            std::fs::write(stand_ins.join("libffi.a"), "!<arch>\n")?;
            println!("cargo::rustc-link-search=native={}", stand_ins.display());
            format!("-Wl,-Bstatic,--start-group {archives} -lm -lc -lgcc -lgcc_eh -Wl,--end-group")
        }
        Ok(archives) => format!(
            "-Wl,-Bstatic -Wl,--start-group {archives} -Wl,--end-group \
             -Wl,-Bdynamic -lm -lc -lgcc -lgcc_s"
        ),
        Err(missing) if is_self_contained => {
            return Err(missing.context("a compiler that runs on other machines links statically"));
        }
        Err(_) => {
            println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{folder}");
            let llvm = toolchain.config(&["--link-shared", "--libs"])?;
            format!("-lclang-cpp {llvm} -lstdc++ -lm -lc -lgcc -lgcc_s")
        }
    };
    // The build id is the compiler's identity.
    let flags = [&format!("-L{folder}"), "-Wl,--build-id", "-no-pie"];
    let objects: Vec<String> = objects.iter().map(|object| object.display().to_string()).collect();
    let arguments = objects.iter().map(String::as_str).chain(flags).chain(libraries.split(' '));
    arguments.for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

/// The linker's flags for the static libraries, or the reason why there are none.
fn archives(toolchain: &Toolchain, folder: &str) -> Result<String> {
    let later = if toolchain.release > 19 { LATER_CLANG_LIBRARIES } else { "" };
    let mut flags = Vec::new();
    for part in CLANG_LIBRARIES.split_whitespace().chain(later.split_whitespace()) {
        let archive = Path::new(folder).join(format!("libclang{part}.a"));
        ensure!(archive.exists(), "there is no {}", archive.display());
        flags.push(format!("-lclang{part}"));
    }
    let mut query = vec!["--link-static", "--libs"];
    query.extend(LLVM_COMPONENTS.split_whitespace());
    flags.push(toolchain.config(&query)?);

    // A toolchain that brings a C++ library of its own may need more than the system's offers.
    let own_library = Path::new(folder).join("libstdc++.so");
    ensure!(!own_library.exists(), "this LLVM was built for {}", own_library.display());
    for archive in SYSTEM_ARCHIVES {
        let found = run(Command::new("cc").arg(format!("-print-file-name={archive}")))?;
        ensure!(Path::new(&found).is_absolute(), "the system has no {archive}");
        flags.push(format!("-l:{archive}"));
    }
    Ok(flags.join(" "))
}
