//! Binaries that other builds of Cruller made. The files are never made again.

#[path = "../../../../gbe-backend/src/portable/dialect.rs"]
mod dialect;

use super::{binary_of, build_raw, from_binary, link, one_step};
use crate::support::*;
use gen_binary::{Program, compiler_identity, read_binary};

/// An object, a library, and the two linked, all from `parts.cl`.
type Parts = [&'static [u8]; 3];

/// From a release that had faults in its machine code.
const EARLIER: Parts = [
    include_bytes!("earlier-object.bin"),
    include_bytes!("earlier-library.bin"),
    include_bytes!("earlier-executable.bin"),
];
const LLVM_22: Parts = [
    include_bytes!("llvm22-object.bin"),
    include_bytes!("llvm22-library.bin"),
    include_bytes!("llvm22-executable.bin"),
];
/// Twice the string's 47 characters from `a` up, plus 4.
const RESULT: u32 = 98;

#[test]
fn objects_and_libraries_of_any_build_link_with_each_other() {
    for (object, library) in [(LLVM_22, LLVM_22), (LLVM_22, EARLIER), (EARLIER, LLVM_22)] {
        let parts = [object[0], library[1]].map(|file| from_binary(file).unwrap());
        let (whole, status) = link(c"", &parts);
        assert_eq!((status, one_step(whole)), (CL_SUCCESS, RESULT));
    }
}

#[test]
fn executables_of_any_build_keep_their_signatures_and_lines() {
    for [_, _, file] in [EARLIER, LLVM_22] {
        let program = from_binary(file).unwrap();
        assert_eq!((build_raw(program, c""), one_step(program)), (CL_SUCCESS, RESULT));
        let kernel = Program::from_bytes(&binary_of(program)).unwrap().kernels.remove(0);
        assert_eq!(kernel.attributes, "work_group_size_hint(1,1,1)");
        assert_eq!(Vec::from_iter(kernel.arguments.iter().map(|it| &it.name)), ["x", "y"]);
        assert_eq!(kernel.code.lines.files, ["program.cl"]);
    }
}

#[test]
fn the_code_of_an_earlier_release_never_runs() {
    let ours = compiler_identity(&installation().compiler()).unwrap();
    let files = [EARLIER[2], include_bytes!("../format1.bin"), include_bytes!("../format2.bin")];
    for file in files {
        let mut programs = read_binary(file).unwrap();
        let kernels = programs.iter_mut().flat_map(|program| &mut program.kernels);
        kernels.for_each(|kernel| kernel.code.instructions.fill(0xff));
        let built = device().build_binary(&gen_binary::write_binary(&programs)).unwrap();
        let built = Program::from_bytes(&built.binary().unwrap()).unwrap();
        assert_eq!(built.compiler, ours);
        assert!(built.kernels[0].code.instructions.iter().any(|&byte| byte != 0xff));
    }
}

#[test]
fn stored_text_loses_what_llvm_19_lacks_and_nothing_else() {
    for (later, oldest) in [
        (
            "declare void @f(ptr captures(address, provenance) dead_on_return %captures)",
            "declare void @f(ptr %captures)",
        ),
        ("%3 = icmp samesign ult i32 %1, %2", "%3 = icmp ult i32 %1, %2"),
        ("%2 = fptrunc reassoc nsz double %1 to float", "%2 = fptrunc double %1 to float"),
        ("%1 = call nsz { float, float } @f()", "%1 = call { float, float } @f()"),
        ("%2 = ptrtoaddr ptr %1 to i64", "%2 = ptrtoint ptr %1 to i64"),
        ("call void @llvm.lifetime.start.p0(ptr %1)", ""),
        (
            "attributes #0 = { nocreateundeforpoison memory(read, errnomem: write) }",
            "attributes #0 = { memory(readwrite) }",
        ),
        (
            "!7 = !DILocation(line: 1, column: 2, scope: !3, atomGroup: 1, atomRank: 2)",
            "!7 = !DILocation(line: 1, column: 2, scope: !3)",
        ),
    ] {
        assert!(dialect::oldest(later).split_whitespace().eq(oldest.split_whitespace()), "{later}");
    }
    let same =
        "samesign:\n%2 = fmul nsz float %1, %noext\n@\"é noext\" = constant [5 x i8] c\"noext\"
        attributes #1 = { memory(argmem: read) }";
    assert_eq!(dialect::oldest(same), same);
}
