//! The compiler process: it reads one request from the driver, and answers it.

mod builtins;
mod calls;
mod clang;
mod dump;
mod error;
mod executable;
mod extras;
mod il;
mod import;
mod inputs;
mod job;
mod limits;
mod llvm;
mod needs;
mod optimize;
mod portable;
mod refusals;
mod replacement;
mod settings;
mod signature;

use gen_binary::protocol::{Message, Request};
use std::io::{self, IsTerminal};
use std::process::ExitCode;

/// Clang and LLVM recurse as deeply as the source nests. Only the pages used cost anything.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    if io::stdin().is_terminal() || std::env::args_os().len() > 1 {
        eprintln!("The driver runs this program. To compile a file, use `cruller compile`.");
        return ExitCode::FAILURE;
    }
    // SAFETY: no other thread exists yet. One arena that grows in large steps saves system calls.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
    }
    match run_within_limits() {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(error))) | Err(error) => eprintln!("error: {error}"),
        Ok(Err(_panic)) => eprintln!("error: this is a fault in the compiler"),
    }
    ExitCode::FAILURE
}

fn run_within_limits() -> io::Result<std::thread::Result<io::Result<()>>> {
    limits::check_variables().map_err(io::Error::other)?;
    let (running, ended) = std::sync::mpsc::channel();
    let job = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _running = running;
        serve()
    })?;
    if let Err(reason) = limits::watch(&ended) {
        eprintln!("error: {reason}");
        // SAFETY: this ends the process at once. `exit` would destroy LLVM under the running job.
        unsafe { libc::_exit(1) };
    }
    Ok(job.join())
}

fn serve() -> io::Result<()> {
    let mut request = Request::receive(&mut io::stdin().lock(), &mut Vec::new())?;
    limits::check_input(&mut request).map_err(io::Error::other)?;
    job::run(request).send(&mut io::stderr())
}
