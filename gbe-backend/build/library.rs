//! Compiles each file of `library/` to a self-contained unit of bitcode, and indexes the units.

use crate::toolchain::{Toolchain, files_in, locate, output_folder, run};
use anyhow::Result;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

/// Casts saturate, as Gen's do, and nothing is fused unless the source says `fma`.
const CLANG_FLAGS: &str = "-cc1 -triple spir64 -cl-std=CL2.0 -include opencl-c-base.h -O2 \
    -emit-llvm -fno-builtin -fno-unroll-loops -ffp-contract=off \
    -fno-strict-float-cast-overflow -relaxed-aliasing -Wall -Werror \
    -Wno-unused-function -o -";

/// Keeps the library's names apart from a program's.
const PREFIX: &str = "gbe.";

pub fn build(toolchain: &Toolchain) -> Result<()> {
    let libclc = &locate("libclc.sh", &[], "CRULLER_LIBCLC")?;
    println!("cargo::rerun-if-changed={}", libclc.display());
    let (sources, headers): (Vec<_>, Vec<_>) =
        files_in("library")?.into_iter().partition(|file| file.extension() == Some("cl".as_ref()));
    let headers = headers.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let shared_key = (headers, include_str!("library.rs"), libclc.metadata()?.len());

    let mut index = String::from("&[\n");
    for source in sources {
        let key = (&shared_key, fs::read(&source)?);
        let unit =
            toolchain.cached(&source, key, |unit| compile(toolchain, &source, libclc, unit))?;
        let list = toolchain.cached(&source, &unit, |list| {
            let flags = ["--defined-only", "--extern-only", "--just-symbol-name"];
            Ok(fs::write(list, run(toolchain.tool("llvm-nm").args(flags).arg(&unit))?)?)
        })?;
        let list = fs::read_to_string(list)?;
        let mut names: Vec<_> = list.lines().filter_map(|line| line.strip_prefix(PREFIX)).collect();
        names.sort_unstable();
        let late = source.starts_with("library/late");
        writeln!(
            index,
            "Unit {{ late: {late}, bitcode: include_bytes!({unit:?}), names: &{names:?} }},"
        )?;
    }
    Ok(fs::write(output_folder()?.join("units.rs"), index + "]")?)
}

fn compile(toolchain: &Toolchain, source: &Path, libclc: &Path, unit: &Path) -> Result<()> {
    let mut clang = toolchain.tool("clang");
    clang.args(CLANG_FLAGS.split_whitespace()).arg("-Ilibrary");
    clang.args((toolchain.release == 19).then_some("-fpreserve-vec3-type"));
    let text = run(clang.arg("-isystem").arg(toolchain.clang_headers()?).arg(source))?;
    // libclc has the C calling convention, and a call with another is undefined.
    let text = text.replace("spir_func ", "").replace("@_Z", &format!("@{PREFIX}_Z"));
    let text = without_assumptions(&text);

    let mut link = toolchain.tool("llvm-link");
    link.arg(write_text("own.ll", &text)?).args(["--internalize", "--suppress-warnings"]);
    let borrowed: Vec<&str> = (text.lines().filter(|line| line.starts_with("declare")))
        .filter_map(|line| Some(line.split_once("@clc_")?.1.split_once('(')?.0))
        .collect();
    if !borrowed.is_empty() {
        link.arg(write_text("libclc.ll", &extract(toolchain, libclc, &borrowed)?)?);
    }
    run(link.arg("-o").arg(unit)).map(drop)
}

fn write_text(name: &str, text: &str) -> Result<PathBuf> {
    let path = output_folder()?.join(name);
    fs::write(&path, text)?;
    Ok(path)
}

/// The functions and all they need, as text in our dialect. `_Z3powff` becomes `clc_powff`.
fn extract(toolchain: &Toolchain, libclc: &Path, functions: &[&str]) -> Result<String> {
    let mut command = toolchain.tool("llvm-extract");
    command.args(["-S", "--recursive", "--rglob=TBL|TWO_TO|SUBNORMAL"]).arg(libclc);
    let text = run(command.arg(format!("--rfunc=^_Z[0-9]+({})$", functions.join("|"))))?;
    let mut result = String::new();
    for line in text.lines().filter(|line| !line.starts_with("target ")) {
        let mut pieces = line.split("@_Z");
        let mut line = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            write!(line, "@clc_{}", piece.trim_start_matches(|c: char| c.is_ascii_digit()))?;
        }
        // One table is declared as bytes, and read at any offset as if it were aligned.
        if line.contains("load <4 x i32>, ptr addrspace(4)") {
            line = line.replace("align 16", "align 1");
        }
        let line = saturating(&line).unwrap_or(line);
        writeln!(result, "{}", line.replace("addrspace(4)", "addrspace(2)"))?;
    }
    Ok(without_assumptions(&result))
}

/// Clang takes every function for a barrier. The compiler marks the real one. Clang also takes
/// every argument to be set, which a lane that the program never uses need not be.
fn without_assumptions(text: &str) -> String {
    let text = text.replace("{ convergent }", "{ nounwind }").replace(" convergent ", " ");
    text.replace(" noundef", "")
}

/// libclc indexes tables with conversions that it expects to saturate.
fn saturating(line: &str) -> Option<String> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [result, "=", cast @ ("fptosi" | "fptoui"), from, value, "to", to] => {
            let suffix = if from == "float" { "f32" } else { "f64" };
            Some(format!("{result} = call {to} @llvm.{cast}.sat.{to}.{suffix}({from} {value})"))
        }
        _ => None,
    }
}
