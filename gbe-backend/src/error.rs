//! What makes a build fail, worded as clang's errors are.

use crate::llvm::{Complaint, Opcode, Value};
use gen_binary::features::Feature;
use gen_binary::options::OptionError;
use std::path::PathBuf;
use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

/// It is displayed as whole lines of the build log.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Clang's own messages.
    #[error("{0}")]
    Clang(String),
    #[error("{place}error: {problem}\n")]
    Own { place: Place, problem: Box<Problem> },
}

impl Error {
    /// Names the line of an instruction, or failing that of its function.
    pub fn at(value: Value, problem: impl Into<Problem>) -> Error {
        Error::Own { place: Place::of(value), problem: Box::new(problem.into()) }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Error {
        Error::Own { place: Place::Unknown, problem: Box::new(problem) }
    }
}

/// It is displayed as the start of a line.
#[derive(Debug)]
pub enum Place {
    Unknown,
    Function { file: String, line: u32 },
    Instruction { file: String, line: u32, column: u32 },
}

impl Place {
    fn of(value: Value) -> Place {
        match value.line() {
            0 if value.is_instruction() => Place::of(value.block().function()),
            0 => Place::Unknown,
            line if value.is_function() => Place::Function { file: value.file(), line },
            line => Place::Instruction { file: value.file(), line, column: value.column() },
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Unknown => Ok(()),
            Place::Function { file, line } => write!(out, "{file}:{line}: "),
            Place::Instruction { file, line, column } => write!(out, "{file}:{line}:{column}: "),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    // The request and the environment.
    #[error(transparent)]
    Option(OptionError),
    #[error("in the variable {variable}: {cause}")]
    OptionInVariable { variable: &'static str, cause: OptionError },
    #[error("the variable {variable} is '{value}': expected {expected}")]
    BadVariable { variable: String, value: String, expected: &'static str },
    #[error("no known GPU has the id {0:#06x}")]
    UnknownGpu(u16),
    #[error("the compiler cannot read its own build id: {0}")]
    Identity(io::Error),
    #[error("cannot write the dump {path}: {cause}")]
    Dump { path: PathBuf, cause: io::Error },
    #[error("cannot read the library {path}: {cause}")]
    LibraryFile { path: PathBuf, cause: io::Error },
    #[error("cannot read the library {path}: {cause}")]
    LibraryBitcode { path: PathBuf, cause: Complaint },
    #[error("a replacement library cannot have kernels")]
    KernelInLibrary,

    // Modules that are read or linked.
    #[error(transparent)]
    Spirv(gbe_spirv::Error),
    #[error("the program uses a pipe, a queue or an event as no such object can be: {0}")]
    OpaqueTypes(Complaint),
    #[error("the SPIR module is invalid: {0}")]
    Spir(Complaint),
    #[error("the SPIR module is invalid: a kernel's metadata is malformed")]
    SpirMetadata,
    #[error("the module is for '{0}', but this device has 64-bit addresses and needs spir64")]
    Triple(String),
    #[error("the program's binary is damaged: {0}")]
    DamagedIr(Complaint),
    #[error("the program's binary is damaged: the text of its IR cannot be unpacked")]
    DamagedText,
    #[error(
        "an earlier release made the binary with LLVM {theirs}, and this Cruller has LLVM {ours}: \
         build the program from its source again"
    )]
    LaterLlvm { theirs: u32, ours: u32 },
    #[error("nothing to link")]
    NothingToLink,
    #[error(transparent)]
    Link(Complaint),

    // Faults of the program.
    #[error("the name '{0}' is reserved")]
    ReservedName(String),
    #[error("this call of '{0}' does not match its definition")]
    MismatchedCall(String),
    #[error("call of '{0}', which is not defined, nor a built-in function of this device")]
    UndefinedFunction(String),
    #[error("call of '{0}', which is recursive: OpenCL C does not allow recursion")]
    Recursion(String),
    #[error("inline assembly and calls through pointers are not supported")]
    IndirectCall,
    #[error("OpenCL C cannot use this built-in function's result")]
    UnusableResult,
    #[error("the only floating-point types are half, float and double")]
    ForeignFloat,
    #[error("the variable '{0}' is not defined")]
    UndefinedVariable(String),
    #[error("cannot initialise '{variable}': {cause}")]
    Initializer { variable: String, cause: Box<Problem> },
    #[error("its value is not a number or an address")]
    UnknownValue,
    #[error("argument {index} of kernel '{kernel}' is {fault}")]
    Argument { kernel: String, index: u32, fault: ArgumentFault },

    // What the device lacks, and limits.
    #[error("this device does not support {0}")]
    Unsupported(#[from] Unsupported),
    #[error("the program uses {what}, but {gpu} lacks {feature}")]
    AbsentFeature { what: String, gpu: &'static str, feature: Feature },
    #[error("sub-groups of {size} are not supported: the sizes on {gpu} are {sizes:?}")]
    SubGroupSize { size: u32, gpu: &'static str, sizes: &'static [u32] },
    #[error("kernel '{kernel}' is too large: over {limit} instructions once inlined")]
    TooManyInstructions { kernel: String, limit: u64 },
    #[error("kernel '{kernel}' needs over {limit} bytes of {space} memory")]
    TooMuchMemory { kernel: String, limit: u64, space: &'static str },
    #[error("the program's variables take over {limit} bytes")]
    TooMuchData { limit: u64 },

    // The code generator.
    #[error("in kernel '{kernel}': {cause}")]
    Generation { kernel: String, cause: gbe_codegen::Error },
    #[error(transparent)]
    Disassembly(gen_isa::DecodeError),
}

#[derive(Debug, thiserror::Error)]
pub enum ArgumentFault {
    #[error("a pointer to private or generic memory")]
    PrivatePointer,
    #[error("of a type that this device does not support ({0})")]
    OpaqueType(String),
    #[error("too large to pass by value")]
    TooLarge,
}

/// What LLVM IR can say, and the importer cannot translate for the device.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("the operation {0:?}")]
    Operation(Opcode),
    #[error("this call of '{0}'")]
    Call(String),
    #[error("variable arguments")]
    VariableArguments,
    #[error("over 65,536 subroutines in one kernel")]
    ManySubroutines,
    #[error("computed jumps")]
    ComputedJump,
    #[error("pointers to functions or labels")]
    CodePointer,
    #[error("vectors of pointers")]
    PointerVector,
    #[error("arrays of variable size")]
    VariableArray,
    #[error("double precision")]
    Double,
    #[error("this operation on integers of over 64 bits")]
    WideInteger,
    #[error("this atomic operation")]
    Atomic,
    #[error("atomic operations on 64 bits")]
    WideAtomic,
    #[error("this use of a mipmap's level")]
    Mipmaps,
    #[error("a block of {rows} rows of {width} bytes")]
    BlockSize { rows: u64, width: u64 },
    #[error("choosing an image, sampler or block size as the kernel runs")]
    VaryingHandle,
    #[error("CLK_IMAGE_MEM_FENCE in a kernel that writes an image and reads a read_write image")]
    ImageFence,
}
