//! The compiler process: it reads one request from the driver, and answers it.

// Layer: the process, and its boundary with LLVM
mod llvm;
mod process;

// Layer: what all steps share
mod builtins;
mod describe;
mod dump;
mod error;
mod settings;

// Layer: reading, checking and storing a program's LLVM IR
mod check;
mod portable;
mod read;
mod signature;

// Layer: from LLVM IR to Gen IR
mod calls;
mod import;
mod optimize;

// Layer: whole jobs
mod executable;
mod job;

use gen_binary::protocol::{LogWriter, Message, Request};
use process::limits::{self, Stop};
use std::io::{self, IsTerminal};
use std::process::ExitCode;

/// Clang and LLVM recurse as deeply as the source nests. Only the pages used cost anything.
const STACK_BYTES: usize = 512 << 20;

/// Why the process gives no reply.
#[derive(Debug, thiserror::Error)]
enum NoReply {
    #[error(transparent)]
    Stop(#[from] Stop),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is a fault in the compiler")]
    Panic,
}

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
    gen_binary::logging::start(|| LogWriter(io::stderr()));
    match run_within_limits() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_within_limits() -> Result<(), NoReply> {
    limits::check_variables()?;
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
    job.join().unwrap_or(Err(NoReply::Panic))
}

fn serve() -> Result<(), NoReply> {
    let mut request = Request::receive(&mut io::stdin().lock(), &mut Vec::new())?;
    limits::check_input(&mut request)?;
    let reply = process::phase("the whole job", || job::run(request));
    Ok(reply.send(&mut io::stderr())?)
}
