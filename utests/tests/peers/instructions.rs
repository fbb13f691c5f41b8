//! iga64 and our decoder must read the same meaning in our code and in Intel's.

use gen_device::Encoding;
use gen_isa::{Decoded, Instruction};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::random::RandomKernel;
use utests::{VARIANTS, installation, kernel_path, succeed};

const ENCODING: Encoding = Encoding::Gen9;
const LANGUAGE: &str = "-cl-std=CL3.0";

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    assert!(!files.is_empty(), "{} holds no *{ending}", folder.display());
    files
}

/// Jumps count instructions instead of bytes, so that compaction makes no difference.
fn meaning(program: &[Decoded]) -> Vec<Instruction> {
    let index = |from: &Decoded, distance: i32| {
        let target = from.offset.wrapping_add_signed(distance as isize);
        let index = program.partition_point(|decoded| decoded.offset < target);
        assert!(
            program.get(index).is_none_or(|found| found.offset == target),
            "{from:?} jumps astray"
        );
        index as i32
    };
    let relocate = |decoded: &Decoded| {
        let Instruction { jip, uip, .. } = decoded.instruction;
        Instruction { jip: index(decoded, jip), uip: index(decoded, uip), ..decoded.instruction }
    };
    program.iter().map(relocate).collect()
}

fn assert_iga_agrees(code: &[u8], what: &str) {
    let ours =
        gen_isa::decode_all(ENCODING, code).unwrap_or_else(|error| panic!("{what}: {error}"));
    let end = ours.last().map(|last| last.offset + last.length).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &code[..end]).unwrap();
    let text = succeed(Command::new("iga64").args(["-d", "-p=9"]).arg(file.path()));

    let parsed = gen_isa::parse(&text).unwrap_or_else(|error| panic!("{what}: {error}"));
    let theirs = gen_isa::decode_all(ENCODING, &parsed.finish(ENCODING, false).unwrap()).unwrap();
    assert_eq!(ours.len(), theirs.len(), "{what}");
    for (ours, theirs) in meaning(&ours).into_iter().zip(meaning(&theirs)) {
        assert!(ours == theirs, "{what}:\n  ours: {ours}\n iga64: {theirs}\n{ours:?}\n{theirs:?}");
    }
}

fn check_our_code(source: &Path, options: &str) {
    let binary = tempfile::NamedTempFile::new().unwrap();
    let mut compile = Command::new(installation().command());
    succeed(
        compile
            .args(["compile", "-t", "skl", "--options", &format!("{LANGUAGE} {options}"), "-o"])
            .args([binary.path(), source]),
    );
    for kernel in gen_binary::Program::from_bytes(&fs::read(binary).unwrap()).unwrap().kernels {
        let what = format!("{} in {} {options}", kernel.name, source.display());
        assert_iga_agrees(&kernel.code.instructions, &what);
    }
}

#[test]
fn iga_agrees_on_our_code_for_the_test_kernels() {
    for source in files(&kernel_path(""), ".cl") {
        VARIANTS.iter().for_each(|options| check_our_code(&source, options));
    }
}

#[test]
fn iga_agrees_on_our_code_for_random_kernels() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, options) in (0..15).zip(VARIANTS.iter().cycle()) {
        let source = folder.path().join(format!("seed-{seed}.cl"));
        fs::write(&source, RandomKernel::new(seed, 25).source()).unwrap();
        check_our_code(&source, options);
    }
}

#[test]
fn iga_agrees_on_intels_code_for_the_test_kernels() {
    // Intel's runtime defines this macro, and ocloc does not.
    let options = format!("{LANGUAGE} -Dcl_intel_media_block_io");
    for source in files(&kernel_path(""), ".cl") {
        let folder = tempfile::tempdir().unwrap();
        let ocloc = |task| {
            let mut command = Command::new("ocloc");
            command.current_dir(&folder).args([task, "-q", "-device", "skl", "-file"]);
            command
        };
        succeed(ocloc("compile").arg(&source).args(["-options", &options]));
        succeed(ocloc("disasm").arg(&files(folder.path(), ".bin")[0]).args(["-dump", "parts"]));
        for heap in files(&folder.path().join("parts"), "_KernelHeap.dat") {
            let what = format!("{} of {}", heap.file_name().unwrap().display(), source.display());
            assert_iga_agrees(&fs::read(heap).unwrap(), &what);
        }
    }
}
