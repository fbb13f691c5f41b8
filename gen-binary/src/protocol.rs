//! How the runtime and the `cruller` command talk to the compiler process.
//!
//! The compiler's standard input and standard error are one socket, over which it reads a
//! [`Request`] and writes a [`Reply`]. A message is a zero byte and then counted sections: JSON,
//! followed by the binary data that JSON leaves out. Before the zero come the compiler's log
//! entries, each between two marks. Any other text there is what a dying compiler had to say.

use crate::il::Il;
use crate::{Dependency, Fact, Kernel, Program, logging};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::path::Path;
use std::process::{Child, Command};

/// The compiler's file name. It is installed beside the driver's library.
pub const COMPILER_FILE: &str = "cruller-gbe";

const MESSAGE_START: u8 = 0;
const ENTRY_START: u8 = 2;
const ENTRY_END: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// What messages call the file; for a header, what `#include` calls it.
    pub name: String,
    #[serde(skip)]
    pub text: Vec<u8>,
}

/// The [`Program::portable`] of an earlier job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Portable(#[serde(skip)] pub Vec<u8>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Job {
    /// From source to an executable.
    Build(Source),
    /// From source to an object. Of headers with one name, the first counts.
    Compile { source: Source, headers: Vec<Source> },
    /// From SPIR-V or SPIR to an executable.
    BuildIl(Il),
    /// From SPIR-V or SPIR to an object.
    CompileIl(Il),
    /// From objects and libraries to an executable, or with `-create-library` to a library.
    Link(Vec<Portable>),
    /// From a program of another release, GPU or kind to an executable.
    Rebuild(Portable),
    /// The same, but no argument becomes a surface, so each may be larger than one.
    /// The kernels keep these SIMD widths, which the application may have asked about.
    RebuildFlat { program: Portable, widths: Vec<u32> },
    /// From a kernel's template to a program with only its variant for these facts.
    Specialize { kernel: Box<Kernel>, facts: Vec<Fact> },
}

/// A form of the program for people and tools to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Emit {
    /// After linking the built-ins and optimising.
    LlvmText,
    LlvmBitcode,
    GenIr,
    Assembly,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub pci_id: u16,
    /// As the user typed them.
    pub options: String,
    pub job: Job,
    pub emit: Option<Emit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    InvalidOptions,
    /// The program has errors, or the compiler died on it.
    Build,
    /// The portable IR is only bitcode, and of a later LLVM than the compiler's.
    LaterBinary,
    /// The compiler could not be started.
    Unavailable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// Warnings and errors. Never empty after a failure.
    pub log: String,
    pub program: Result<Program, Failure>,
    /// What [`Request::emit`] asked for.
    #[serde(skip)]
    pub emitted: Vec<u8>,
    /// The files that the job looked at, if the same request gives the same reply while they and
    /// the environment stay as they are.
    pub dependencies: Option<Vec<Dependency>>,
}

impl Reply {
    pub fn failed(failure: Failure, log: String) -> Reply {
        Reply { log, program: Err(failure), emitted: Vec::new(), dependencies: None }
    }
}

/// Something that crosses the socket.
pub trait Message: Serialize + DeserializeOwned {
    /// The fields that JSON skips.
    fn binary_fields(&mut self) -> Vec<&mut Vec<u8>>;

    fn send(mut self, stream: &mut impl Write) -> io::Result<()> {
        let mut json = serde_json::to_vec(&self)?;
        let mut bytes = vec![MESSAGE_START];
        for section in [&mut json].into_iter().chain(self.binary_fields()) {
            bytes.extend((section.len() as u64).to_le_bytes());
            bytes.append(section);
        }
        stream.write_all(&bytes)
    }

    /// Reads one message. Log entries before it go to standard error as they arrive, if a log is
    /// wanted, and any other text is added to `preamble`.
    fn receive(stream: &mut impl BufRead, preamble: &mut Vec<u8>) -> io::Result<Self> {
        read_preamble(stream, preamble, |entry| {
            if logging::level().is_some() {
                // The application may have closed the stream, which is no reason to fail.
                io::stderr().write_all(entry).ok();
            }
        })?;
        let mut message: Self = serde_json::from_slice(&read_section(stream)?)?;
        for field in message.binary_fields() {
            *field = read_section(stream)?;
        }
        Ok(message)
    }
}

/// Reads up to and including the start of a message.
fn read_preamble(
    stream: &mut impl BufRead,
    text: &mut Vec<u8>,
    mut log: impl FnMut(&[u8]),
) -> io::Result<()> {
    loop {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        match byte {
            [MESSAGE_START] => return Ok(()),
            [ENTRY_START] => {
                let mut entry = Vec::new();
                stream.read_until(ENTRY_END, &mut entry)?;
                log(entry.strip_suffix(&[ENTRY_END]).unwrap_or(&entry));
            }
            [other] => text.push(other),
        }
    }
}

/// The compiler's end of its log. Each write is one entry.
pub struct LogWriter<W>(pub W);

impl<W: Write> Write for LogWriter<W> {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let mut framed = vec![ENTRY_START];
        framed.extend(entry.iter().filter(|&&byte| byte != ENTRY_END));
        framed.push(ENTRY_END);
        self.0.write_all(&framed)?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn read_section(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut section = Vec::new();
    if stream.take(length).read_to_end(&mut section)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(section)
}

impl Message for Request {
    fn binary_fields(&mut self) -> Vec<&mut Vec<u8>> {
        match &mut self.job {
            Job::Build(source) => vec![&mut source.text],
            Job::Compile { source, headers } => {
                [source].into_iter().chain(headers).map(|file| &mut file.text).collect()
            }
            Job::BuildIl(il) | Job::CompileIl(il) => vec![&mut il.module],
            Job::Link(inputs) => inputs.iter_mut().map(|input| &mut input.0).collect(),
            Job::Rebuild(input) | Job::RebuildFlat { program: input, .. } => vec![&mut input.0],
            Job::Specialize { .. } => Vec::new(),
        }
    }
}

impl Message for Reply {
    fn binary_fields(&mut self) -> Vec<&mut Vec<u8>> {
        let mut fields = vec![&mut self.emitted];
        if let Ok(program) = &mut self.program {
            fields.extend([&mut program.portable, &mut program.constants.bytes]);
            fields.extend(program.kernels.iter_mut().map(|kernel| &mut kernel.code.instructions));
        }
        fields
    }
}

/// Runs the executable `compiler` on one request. Whatever goes wrong is a failure with a log.
pub fn run_compiler(compiler: &Path, request: Request) -> Reply {
    Invocation::new(compiler).run(request)
}

/// A run of the compiler that has taken its copy of the environment, and so can be left to a
/// thread while the application changes its own.
pub struct Invocation(Command);

impl Invocation {
    pub fn new(compiler: &Path) -> Invocation {
        let mut command = Command::new(compiler);
        // What is preloaded into the application has no business in the compiler.
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name != "LD_PRELOAD"));
        Invocation(command)
    }

    pub fn run(self, request: Request) -> Reply {
        let compiler = self.0.get_program().to_owned();
        let (mut socket, mut child) = match self.start() {
            Ok(started) => started,
            Err(error) => {
                let log =
                    format!("error: cannot start the compiler {}: {error}\n", compiler.display());
                return Reply::failed(Failure::Unavailable, log);
            }
        };
        // A compiler that stops reading may still have said why. The standard library sends with
        // MSG_NOSIGNAL, so the application sees no SIGPIPE.
        if request.send(&mut socket).is_err() {
            socket.shutdown(std::net::Shutdown::Write).ok();
        }
        let mut last_words = Vec::new();
        let reply = Reply::receive(&mut BufReader::new(socket), &mut last_words);
        // Only a whole reply means success: the application may have reaped the child already.
        let status = child.wait();
        reply.unwrap_or_else(|error| {
            let cause = status.map_or(error.to_string(), |status| status.to_string());
            let last_words = String::from_utf8_lossy(&last_words);
            let log =
                format!("{last_words}error: the compiler stopped without an answer ({cause})\n");
            Reply::failed(Failure::Build, log)
        })
    }

    fn start(mut self) -> io::Result<(UnixStream, Child)> {
        // Where the application has closed its standard streams the pair takes their numbers, and what
        // it prints would join the request. A copy has a higher number.
        let pair = UnixStream::pair()?;
        let ours = pair.0.try_clone()?;
        let theirs = OwnedFd::from(pair.1.try_clone()?);
        drop(pair);

        let child = self.0.stdin(theirs.try_clone()?).stderr(theirs).spawn()?;
        Ok((ours, child))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(text: Vec<u8>) -> Request {
        let source = Source { name: "é.cl".into(), text };
        let job = Job::Compile { headers: vec![source.clone()], source };
        Request { pci_id: 0x1912, options: "-w".into(), job, emit: Some(Emit::GenIr) }
    }

    #[test]
    fn only_a_whole_message_is_received() {
        let sent = request(vec![0, 0xff, 1]);
        let mut bytes = b"noise".to_vec();
        sent.clone().send(&mut bytes).unwrap();
        let mut preamble = Vec::new();
        assert_eq!(Request::receive(&mut &bytes[..], &mut preamble).unwrap(), sent);
        assert_eq!(preamble, b"noise");
        for length in 0..bytes.len() {
            assert!(Request::receive(&mut &bytes[..length], &mut Vec::new()).is_err());
        }
    }

    #[test]
    fn log_entries_stay_apart_from_last_words() {
        let mut bytes = b"last ".to_vec();
        LogWriter(&mut bytes).write_all(b"any\0\x02\x03\nbytes").unwrap();
        bytes.extend(b"words\0");
        let mut text = Vec::new();
        let mut entries = Vec::new();
        read_preamble(&mut &bytes[..], &mut text, |entry| entries.push(entry.to_vec())).unwrap();
        assert_eq!(text, b"last words");
        assert_eq!(entries, [b"any\0\x02\nbytes"]);
    }

    #[test]
    fn a_missing_or_dying_compiler_gives_a_log() {
        let missing = run_compiler(Path::new("/nonexistent/compiler"), request(Vec::new()));
        assert_eq!(missing.program, Err(Failure::Unavailable));
        assert!(missing.log.contains("/nonexistent/compiler"));
        let died = run_compiler(Path::new("/bin/false"), request(vec![b' '; 1 << 20]));
        assert_eq!(died.program, Err(Failure::Build));
        assert!(died.log.contains("exit status: 1"), "{}", died.log);
    }
}
