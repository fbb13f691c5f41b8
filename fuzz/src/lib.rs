//! The fuzzing targets. Each may refuse its input, but must not panic, hang or use up memory.

use gen_binary::Record;
use gen_binary::controls::Controls;
use gen_binary::il::{Il, Spirv};
use gen_binary::options::{Options, Stage};
use gen_binary::{Program, read_binary};
use gen_device::Gpu;
use std::sync::LazyLock;

/// Where a binary that Cruller wrote keeps its checksum.
const CHECKSUM: std::ops::Range<usize> = 68..72;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("spirv") => spirv,
        Ok("container") => container,
        Ok("options") => options,
        other => panic!("FUZZ_TARGET is {other:?}"),
    });

/// libFuzzer's entry point. A panic here aborts, which libFuzzer reports.
///
/// # Safety
/// `data` points to `size` bytes.
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
pub unsafe extern "C" fn test_one_input(data: *const u8, size: usize) -> i32 {
    // SAFETY: libFuzzer keeps its `size` bytes at `data` unchanged until this returns.
    TARGET(unsafe { std::slice::from_raw_parts(data, size) });
    0
}

/// Both what the driver reads and what the compiler does.
fn spirv(data: &[u8]) {
    let Ok(module) = Spirv::new(data) else { return };
    let constants =
        module.constant_sizes().into_keys().filter(|id| id % 2 == 0).map(|id| (id, id.into()));
    let il = Il { module: data.to_vec(), constants: constants.collect() };
    let family = Gpu::by_name("skl").expect("the table has Skylake").family;
    gbe_spirv::translate(&il, family, &Options::default()).ok();
}

/// The checksum is mended, or no change would get past it. JSON stands for a binary with those
/// kernels, since inside one it could not change its length.
fn container(data: &[u8]) {
    let mut file = serde_json::from_slice(data).map_or(data.to_vec(), |it: Program| it.to_bytes());
    if file.len() >= CHECKSUM.end {
        file[CHECKSUM].fill(0);
        let sum = crc32fast::hash(&file);
        file[CHECKSUM].copy_from_slice(&sum.to_le_bytes());
    }
    for program in read_binary(&file).unwrap_or_default() {
        program.kernels.iter().for_each(|kernel| drop(Record::bytes_of(kernel, 64)));
        assert_eq!(Program::from_bytes(&program.to_bytes()), Ok(program));
    }
}

/// A control that was read must also come back from the option that `cruller compile` makes of it.
fn options(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    for stage in [Stage::Compile, Stage::Translate, Stage::Link] {
        match Options::parse(&text, stage) {
            Ok(Options { controls, .. }) => {
                drop(Controls::from_iter(&controls));
                let again = Vec::from_iter(controls.iter().map(|choice| choice.option())).join(" ");
                assert_eq!(Options::parse(&again, stage).map(|it| it.controls), Ok(controls));
            }
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
}
