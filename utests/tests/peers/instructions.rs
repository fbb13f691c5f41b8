//! iga64 and our decoder must read the same meaning in our code and in Intel's.

use crate::intel::INTEL_GPUS;
use gen_device::{Encoding, Gpu};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::random::RandomKernel;
use utests::{VARIANTS, installation, kernel_path, stack, succeed};

/// With Skylake, one GPU for each encoding that iga64 knows.
const OTHER_GPUS: [&str; 4] = ["hsw", "bdw", "icl", "tgl"];
const LANGUAGE: &str = "-cl-std=CL3.0";

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    assert!(!files.is_empty(), "{} holds no *{ending}", folder.display());
    files.sort();
    files
}

/// The GPU to build `source` for instead of `gpu`. The medley needs features that others lack.
fn able_gpu<'a>(source: &Path, gpu: &'a str) -> &'a str {
    if source.ends_with("medley.cl") { "skl" } else { gpu }
}

/// The labels that a listing's jumps name. Both tools name a label after its offset.
fn targets(listing: &str) -> Vec<&str> {
    let code = listing.lines().filter_map(|line| line.split("//").next());
    code.flat_map(str::split_whitespace)
        .filter(|word| word.starts_with('L') && !word.ends_with(':'))
        .collect()
}

fn assert_iga_agrees(gpu: &str, code: &[u8], what: &str) {
    let encoding = Gpu::by_name(gpu).unwrap().family.encoding;
    let platform = match encoding {
        Encoding::Gen7 | Encoding::Gen75 => "-p=7p5",
        Encoding::Gen8 => "-p=8",
        Encoding::Gen9 => "-p=9",
        Encoding::Gen11 => "-p=11",
        Encoding::Gen12 => "-p=12p1",
    };
    let program =
        gen_isa::decode_all(encoding, code).unwrap_or_else(|error| panic!("{what}: {error}"));
    let end = program.last().map(|last| last.offset + last.length).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &code[..end]).unwrap();
    let texts = [
        gen_isa::listing(&program),
        succeed(Command::new("iga64").args(["-d", platform]).arg(file.path())),
    ];

    let [ours, theirs] = texts
        .each_ref()
        .map(|text| gen_isa::parse(text).unwrap_or_else(|error| panic!("{what}: {error}")));
    assert_eq!(ours.instructions().len(), theirs.instructions().len(), "{what}");
    for (ours, theirs) in ours.instructions().iter().zip(theirs.instructions()) {
        assert!(
            ours == theirs,
            "{what} for {gpu}:\n  ours: {ours}\n iga64: {theirs}\n{ours:?}\n{theirs:?}"
        );
    }
    assert_eq!(targets(&texts[0]), targets(&texts[1]), "{what}");
}

fn check_our_code(gpu: &str, source: &Path, options: &str) {
    let binary = tempfile::NamedTempFile::new().unwrap();
    let mut compile = Command::new(installation().command());
    succeed(
        compile
            .args(["compile", "-t", gpu, "--options", &format!("{LANGUAGE} {options}"), "-o"])
            .args([binary.path(), source]),
    );
    for kernel in gen_binary::Program::from_bytes(&fs::read(binary).unwrap()).unwrap().kernels {
        let what = format!("{} in {} {options} for {gpu}", kernel.name, source.display());
        assert_iga_agrees(gpu, &kernel.code.instructions, &what);
    }
}

#[test]
fn iga_agrees_on_our_code_for_the_test_kernels() {
    for source in files(&kernel_path(""), ".cl") {
        VARIANTS.iter().for_each(|options| check_our_code("skl", &source, options));
        OTHER_GPUS.iter().for_each(|gpu| check_our_code(able_gpu(&source, gpu), &source, ""));
    }
}

#[test]
fn iga_agrees_on_our_code_for_random_kernels() {
    let folder = tempfile::tempdir().unwrap();
    let gpus = OTHER_GPUS.into_iter().chain(["skl"]).cycle();
    for ((seed, options), gpu) in (0..16).zip(VARIANTS.iter().cycle()).zip(gpus) {
        let source = folder.path().join(format!("seed-{seed}.cl"));
        fs::write(&source, RandomKernel::new(seed, 25).source()).unwrap();
        check_our_code(gpu, &source, options);
    }
}

#[test]
fn iga_agrees_on_intels_code_for_the_test_kernels() {
    // Intel's runtime defines this macro, and ocloc does not.
    let options = format!("{LANGUAGE} -Dcl_intel_media_block_io");
    for (source, gpu) in
        files(&kernel_path(""), ".cl").into_iter().zip(INTEL_GPUS.into_iter().cycle())
    {
        let gpu = able_gpu(&source, gpu);
        let folder = tempfile::tempdir().unwrap();
        let ocloc = |task| {
            let mut command = stack::ocloc(task, gpu).unwrap();
            command.current_dir(&folder).arg("-file");
            command
        };
        succeed(ocloc("compile").arg(&source).args(["-options", &options]));
        succeed(ocloc("disasm").arg(&files(folder.path(), ".bin")[0]).args(["-dump", "parts"]));
        for heap in files(&folder.path().join("parts"), "_KernelHeap.dat") {
            let what = format!("{} of {}", heap.file_name().unwrap().display(), source.display());
            assert_iga_agrees(gpu, &fs::read(heap).unwrap(), &what);
        }
    }
}
