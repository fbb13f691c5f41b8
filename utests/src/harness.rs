//! Builds and runs kernels on the device under test, and panics where that fails.

use crate::spirv;
use crate::stack::{self, Settings};
use cl_client::{Argument, Buffer, Device, Installation, Pod, Program};
use std::fmt::{Debug, Display};
use std::path::PathBuf;
use std::process::Command;
use workloads::compare;

/// Build options that between them take a kernel down each path of the code generator.
pub const VARIANTS: [&str; 7] = [
    "-cruller-simd=8",
    "-cruller-simd=16",
    "-cruller-simd=32",
    "-cruller-simd=16 -cruller-software-masks",
    "-cruller-simd=16 -cruller-registers=48",
    "-cruller-simd=8 -cruller-software-masks -cruller-registers=32",
    "-cruller-simd=32 -cruller-software-masks -cruller-registers=48",
];

#[track_caller]
pub(crate) fn expect<T>(result: Result<T, impl Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// The device under test. Each thread has its own context, so one test's GPU reset spares the rest.
pub fn device() -> Device {
    thread_local!(static DEVICE: Device = open());
    DEVICE.with(Device::clone)
}

fn open() -> Device {
    let settings = Settings::read();
    expect(settings.kernels());
    let device = expect(Device::open());
    if settings.other_driver.is_none() {
        assert_eq!(expect(device.platform_name()), "Cruller", "run the tests with `cargo test`");
    }
    device
}

/// The [`variants_of`] the device under test.
pub fn variants() -> &'static [&'static str] {
    variants_of(&device())
}

/// [`VARIANTS`], or just no options on another driver, which would refuse them.
pub fn variants_of(device: &Device) -> &'static [&'static str] {
    if expect(device.platform_name()) == "Cruller" { &VARIANTS } else { &[""] }
}

/// The freshly built command, driver, compiler and simulator.
pub fn installation() -> Installation {
    expect(Settings::read().kernels());
    expect(Installation::current())
}

/// The path of a file in `kernels/`.
pub fn kernel_path(file: &str) -> PathBuf {
    expect(Settings::read().kernels()).join(file)
}

/// The text of a file in `kernels/`.
#[track_caller]
pub fn kernel_source(file: &str) -> String {
    let path = kernel_path(file);
    expect(std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display())))
}

#[track_caller]
pub fn build(source: &str, options: &str) -> Program {
    let Some(name) = Settings::read().spirv else { return expect(device().build(source, options)) };
    let producer = spirv::Producer::named(&name).expect("CRULLER_TEST_SPIRV is O0, O2 or ocloc");
    expect(device().build_il(&expect(producer.compile(source, options)), options))
}

#[track_caller]
pub fn buffer<T: Pod>(data: &[T]) -> Buffer<T> {
    expect(device().buffer(data))
}

#[track_caller]
pub fn read<T: Pod>(buffer: &Buffer<T>) -> Vec<T> {
    expect(buffer.read())
}

/// Runs a kernel and waits. An empty `local` leaves the group size to the driver.
#[track_caller]
pub fn run(
    program: &Program,
    kernel: &str,
    arguments: &[&dyn Argument],
    global: &[usize],
    local: &[usize],
) {
    let outcome = program.kernel(kernel).and_then(|kernel| kernel.run(arguments, global, local));
    expect(outcome.map_err(|error| format!("kernel {kernel}: {error}")));
}

/// Like `assert_eq!` on slices, with a message that stays short.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T], what: impl Display) {
    expect(compare(actual, expected).map_err(|error| format!("{what}: {error}")));
}

/// What a program that must succeed prints on its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    expect(stack::output(command).map_err(|error| format!("{error:#}")))
}

/// The library that `cruller sim` offers this process.
pub fn offered_driver() -> PathBuf {
    let named = PathBuf::from(std::env::var_os("OCL_ICD_VENDORS").expect("it is set"));
    std::fs::read_to_string(named.join("driver.icd")).map_or(named, |line| line.trim_end().into())
}
