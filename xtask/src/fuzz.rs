//! `cargo xtask fuzz`: runs libFuzzer on one of the targets in `fuzz/`.

use crate::process;
use crate::stack::{self, Profile};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use utests::spirv::PRODUCERS;
use utests::stack::{DEFAULT_GPU, checkout, output};

/// Stable Rust's own instrumentation, which is what libFuzzer reads.
const COVERAGE_FLAGS: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";
/// For each input.
const SECONDS_ALLOWED: u32 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_enum)]
    target: Target,
    /// How long to run
    #[arg(long, default_value_t = 600)]
    seconds: u32,
    /// Folders of more inputs to start from
    #[arg(long, value_name = "FOLDER")]
    seeds: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    /// The SPIR-V reader. The inputs that it keeps then go through the whole compiler
    Spirv,
    /// The reader of program binaries
    Container,
    /// The parser of build options
    Options,
}

pub fn run(Arguments { target, seconds, seeds }: &Arguments) -> Result<bool> {
    let name = target.to_possible_value().expect("no target is hidden").get_name().to_owned();
    let folder = stack::work_folder("fuzz")?;
    let cruller = stack::build(Profile::Dev)?.command();
    let fuzzer = build_fuzzer(&folder, &name)?;
    let corpus = folder.join(&name);
    if !corpus.exists() {
        let inputs = first_inputs(*target, &cruller)?;
        fs::create_dir(&corpus)?;
        (0..)
            .zip(inputs)
            .try_for_each(|(n, input)| fs::write(corpus.join(format!("seed-{n}")), input))?;
    }
    let mut command = Command::new(fuzzer);
    command.env("FUZZ_TARGET", &name).arg(&corpus).args(seeds);
    command.args([format!("-max_total_time={seconds}"), format!("-timeout={SECONDS_ALLOWED}")]);
    command.arg(format!("-artifact_prefix={}-", corpus.display()));
    let before = process::cpu_seconds(libc::RUSAGE_CHILDREN)?;
    let survived = command
        .args(["-verbosity=0", "-print_funcs=0", "-print_final_stats=1"])
        .status()?
        .success();
    println!("{name}: {:.0} s of CPU time", process::cpu_seconds(libc::RUSAGE_CHILDREN)? - before);
    Ok(survived && (*target != Target::Spirv || compile_all(&cruller, &corpus)?))
}

fn build_fuzzer(folder: &Path, name: &str) -> Result<PathBuf> {
    // With a target named, the flags stay away from build scripts and macros.
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned();
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(checkout()).env("RUSTFLAGS", COVERAGE_FLAGS);
    cargo.args(["rustc", "--quiet", "-p", "fuzz", "--crate-type", "staticlib", "--target", &host]);
    ensure!(cargo.status()?.success(), "the fuzzing targets did not build");
    let library = folder.with_file_name(host).join("debug/libfuzz.a");
    let fuzzer = folder.join(format!("{name}-fuzzer"));
    output(
        utests::stack::llvm_tool("clang++")
            .arg("-fsanitize=fuzzer")
            .arg(library)
            .arg("-o")
            .arg(&fuzzer),
    )?;
    Ok(fuzzer)
}

fn first_inputs(target: Target, cruller: &Path) -> Result<Vec<Vec<u8>>> {
    let kernel = |name: &str| checkout().join(format!("kernels/{name}.cl"));
    match target {
        Target::Spirv => {
            let mut modules = Vec::new();
            for (name, options) in [("saxpy", "-g"), ("reduce", ""), ("medley", "-cl-std=CL2.0")] {
                for producer in PRODUCERS {
                    modules.push(producer.compile(&fs::read_to_string(kernel(name))?, options)?);
                }
            }
            Ok(modules)
        }
        Target::Container => {
            let mut compile = Command::new(cruller);
            compile
                .args(["compile", "-t", DEFAULT_GPU, "--options=-g", "-o", "-"])
                .arg(kernel("reduce"));
            let lined = compile.output()?.stdout;
            let json = serde_json::to_vec(&gen_binary::Program::from_bytes(&lined)?)?;
            let fixture =
                |format| fs::read(checkout().join(format!("utests/tests/api/format{format}.bin")));
            Ok(vec![lined, json, fixture(1)?, fixture(2)?])
        }
        Target::Options => {
            let usual =
                r#"-D "A=b c" -I 'é f' -Ug\ h -cl-std=CL3.0 -cl-mad-enable -x spir -spir-std=1.2"#;
            let controls =
                gen_binary::controls::CONTROLS.iter().map(|it| format!("-cruller-{}=8", it.name));
            let others = [usual, "-create-library -enable-link-options -cruller-dump=asm,gen-ir"];
            Ok(controls.chain(others.map(String::from)).map(Vec::from).collect())
        }
    }
}

/// Tells whether the compiler answered in time for each module.
fn compile_all(cruller: &Path, corpus: &Path) -> Result<bool> {
    let log = corpus.with_extension("log");
    let [mut built, mut refused, mut died] = [0; 3];
    for entry in fs::read_dir(corpus)? {
        let module = entry?.path();
        let mut command = Command::new(cruller);
        command.args(["compile", "-t", DEFAULT_GPU, "-o", "/dev/null"]).arg(&module);
        let finished = process::run(&command, SECONDS_ALLOWED, &log)?;
        if finished.timed_out() || finished.output.contains("stopped without an answer") {
            died += 1;
            println!("{}: {}\n{}", module.display(), finished.status, finished.output);
        } else if finished.status.success() {
            built += 1;
        } else {
            refused += 1;
        }
    }
    println!(
        "the whole compiler built {built} of the inputs, refused {refused} and died on {died}"
    );
    Ok(died == 0)
}
