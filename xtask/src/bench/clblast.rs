//! Calls routines of the installed CLBlast, which chooses and builds its own kernels.

use anyhow::{Context, Result, bail, ensure};
use cl_client::{Buffer, Device};
use std::ffi::c_void;
use std::ptr::null_mut;

type Handle = *mut c_void;

const ROW_MAJOR: i32 = 101;
const NOT_TRANSPOSED: i32 = 111;

/// Calls a function of `clblast_c.h`, whose last parameters are a queue and an event.
macro_rules! routine {
    ($library:ident, $name:literal, $queue:ident, $($argument:expr => $ty:ty),*) => {{
        let function = $library.get::<unsafe extern "C" fn($($ty,)* *mut Handle, *mut Handle) -> i32>($name)?;
        function($($argument,)* &mut $queue, null_mut())
    }};
}

/// Computes `c` from `a` and `b`, which are square matrices or vectors of side `n`.
pub fn run(device: &Device, name: &str, n: usize, buffers: [&Buffer<u8>; 3]) -> Result<()> {
    let [a, b, c] = buffers.map(Buffer::raw);
    let mut queue = device.queue();
    // SAFETY: the signatures are those of CLBlast 1.5, which checks the buffers' sizes. It stays
    // loaded, since it releases its programs when the process exits.
    let status = unsafe {
        let library = libloading::Library::new("libclblast.so.1").context("cannot load CLBlast")?;
        let library = std::mem::ManuallyDrop::new(library);
        match name {
            "Sgemm" => routine!(library, "CLBlastSgemm", queue,
                ROW_MAJOR => i32, NOT_TRANSPOSED => i32, NOT_TRANSPOSED => i32,
                n => usize, n => usize, n => usize, 1.0 => f32,
                a => Handle, 0 => usize, n => usize, b => Handle, 0 => usize, n => usize,
                0.0 => f32, c => Handle, 0 => usize, n => usize),
            "Sgemv" => routine!(library, "CLBlastSgemv", queue,
                ROW_MAJOR => i32, NOT_TRANSPOSED => i32, n => usize, n => usize, 1.0 => f32,
                a => Handle, 0 => usize, n => usize, b => Handle, 0 => usize, 1 => usize,
                0.0 => f32, c => Handle, 0 => usize, 1 => usize),
            "Sdot" => routine!(library, "CLBlastSdot", queue,
                n => usize, c => Handle, 0 => usize,
                a => Handle, 0 => usize, 1 => usize, b => Handle, 0 => usize, 1 => usize),
            _ => bail!("the routines are Sgemm, Sgemv and Sdot"),
        }
    };
    ensure!(status == 0, "CLBlast's {name} failed with status {status}");
    Ok(())
}

/// The body of a process that does little but build a routine's kernels.
pub fn run_alone(name: &str) -> Result<bool> {
    const SIDE: usize = 256;
    let device = Device::open()?;
    let buffer = || device.buffer(&vec![0u8; 4 * SIDE * SIDE]);
    run(&device, name, SIDE, [&buffer()?, &buffer()?, &buffer()?])?;
    device.finish()?;
    Ok(true)
}
