//! What can be wrong with a module. Types are given as LLVM spells them.

use gen_binary::features::Feature;
use gen_binary::il::FramingError;
use rspirv::spirv::{ImageOperands, Op};
use std::fmt;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Returns the error unless the condition holds.
macro_rules! require {
    ($condition:expr, $error:expr $(,)?) => {
        if let false = $condition {
            return Err($error);
        }
    };
}
pub(crate) use require;

/// Where an instruction is.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub op: Op,
    /// From the start of the module.
    pub word: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Op{:?} at word {}", self.op, self.word)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{error} ({place})")]
    At { error: Box<Error>, place: Place },
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Limit(#[from] Limit),
    #[error("the SPIR-V capability {capability} needs {feature}, which {gpu} lacks")]
    AbsentFeature { capability: String, feature: Feature, gpu: &'static str },
    /// What LLVM's parser or verifier found in the translation.
    #[error("the SPIR-V module is invalid: {0}")]
    Invalid(String),

    // The module's form.
    #[error(transparent)]
    Framing(#[from] FramingError),
    #[error("the SPIR-V module has the unknown opcode {opcode} at word {word}")]
    UnknownOpcode { opcode: u32, word: usize },
    #[error("the SPIR-V module has no OpMemoryModel")]
    NoMemoryModel,
    #[error("the SPIR-V module is cut short: {0} has no OpFunctionEnd")]
    NoFunctionEnd(Place),
    #[error("{0} lacks its result")]
    NoResult(Place),
    #[error("an operand is missing")]
    MissingOperand,
    #[error("the number of operands is wrong")]
    WrongOperandCount,
    #[error("a string has no end")]
    EndlessString,
    /// An operand that is none of its enumerants.
    #[error("{0} is unknown")]
    Unknown(&'static str),
    #[error("the rounding mode {0} is unknown")]
    UnknownRounding(u32),
    #[error("'{0}' has an unknown kind of linkage")]
    UnknownLinkage(String),
    #[error("the alignment {0} is not a power of two")]
    Alignment(u64),

    // Ids and names.
    #[error("%{0} is not defined")]
    Undefined(u32),
    #[error("%{0} is defined twice")]
    Redefined(u32),
    #[error("%{id} is not {expected}")]
    WrongEntity { id: u32, expected: &'static str },
    #[error("%{0} cannot be a part of a constant")]
    NotConstant(u32),
    #[error("two things have the name '{0}'")]
    SharedName(String),

    // Types.
    #[error("found {found} where {needed} is needed")]
    Mismatch { found: String, needed: String },
    #[error("{ty} is not {expected}")]
    WrongType { ty: String, expected: &'static str },
    #[error("the operands are {0} and {1}")]
    MixedOperands(String, String),
    #[error("the operation cannot take {0}")]
    UnsuitableOperand(String),
    #[error("the operands do not make {0}")]
    UnsuitableResult(String),
    #[error("an operand has no value")]
    VoidOperand,
    #[error("the literal does not suit {0}")]
    Literal(String),
    #[error("{0} cannot be resized as an integer")]
    NotResizable(String),
    #[error("this cannot convert {from} to {to}")]
    Conversion { from: String, to: String },
    #[error("{0} and {1} differ in size")]
    SizesDiffer(String, String),
    #[error("{0} has no members")]
    NoMembers(String),
    #[error("{ty} has no member {index}")]
    NoSuchMember { ty: String, index: u64 },
    #[error("{ty} does not have {count} members")]
    MemberCount { ty: String, count: u64 },
    #[error("{ty} does not have {count} lanes")]
    LaneCount { ty: String, count: usize },

    // Memory.
    #[error("a function's variable must be of the class Function")]
    FunctionVariableClass,
    #[error("a variable outside functions must be global, constant or local")]
    GlobalVariableClass,
    #[error("this built-in variable cannot be {0}")]
    BuiltInType(String),
    #[error("a generic pointer cannot be cast to {0}")]
    GenericCast(String),
    #[error("void cannot be loaded")]
    VoidLoad,
    #[error("an index is not an integer")]
    NonIntegerIndex,
    #[error("a struct's index is not a constant")]
    VaryingStructIndex,

    // Kernels, functions and blocks.
    #[error("an entry point has no name")]
    NamelessKernel,
    #[error("the kernel '{0}' returns a value")]
    KernelResult(String),
    #[error("{0} cannot be a group's size")]
    GroupSize(u64),
    #[error("a function has no body, and is not imported")]
    NoBody,
    #[error("the arguments do not match the parameters of {function}")]
    Arguments { function: String },
    #[error("a block does not end with a branch or a return")]
    NoTerminator,
    #[error("a branch leads to %{0}, which is not a block of its function")]
    ForeignBlock(u32),
    #[error("the phi has no value for the block %{0}")]
    IncompletePhi(u32),
    #[error("the cases do not suit a selector of type {0}")]
    Cases(String),

    // Images.
    #[error("{ty} is no position in an {image}_t")]
    ImagePosition { ty: String, image: String },
    #[error("{ty} is not the size of an {image}_t")]
    ImageSize { ty: String, image: String },
    #[error("{0} cannot be a texel")]
    Texel(String),
    #[error("an {image}_t has no blocks")]
    NoBlocks { image: String },

    // The functions of OpenCL.std.
    #[error("OpenCL.std has no instruction {0}")]
    UnknownFunction(u32),
    #[error("{function} takes {count} operands")]
    FunctionOperandCount { function: String, count: usize },
    #[error("the operands of {function} do not suit {ty}")]
    FunctionOperands { function: String, ty: String },
    #[error("{function} cannot give {ty}")]
    FunctionResult { function: String, ty: String },
    #[error("{function} cannot write to {ty}")]
    FunctionTarget { function: String, ty: String },
    #[error("{function} cannot move {ty}")]
    FunctionData { function: String, ty: String },
    #[error("printf's format is not in constant memory")]
    PrintfFormat,
}

impl Error {
    pub(crate) fn at(self, place: Place) -> Error {
        Error::At { error: Box::new(self), place }
    }

    /// Rewords a complaint of LLVM's parser or verifier about a translation.
    pub fn from_complaint(complaint: &str) -> Error {
        let mut lines = complaint.lines();
        let first = lines.next().unwrap_or_default();
        let problem = first.split_once("error: ").map_or(first, |(_, problem)| problem);
        // The parser quotes the line, whose comment tells where it came from.
        Error::Invalid(match lines.next().and_then(|line| line.rsplit_once(" ; ")) {
            Some((_, place)) => format!("{problem} ({place})"),
            None => problem.into(),
        })
    }
}

/// What SPIR-V can say, and no device here can do.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("SPIR-V {major}.{minor} is not supported: the versions are 1.0 to 1.4")]
    Version { major: u32, minor: u32 },
    #[error("the SPIR-V capability {0} is not supported")]
    Capability(String),
    #[error("the SPIR-V extension {0} is not supported")]
    Extension(String),
    #[error("the instruction set {0} is not supported")]
    InstructionSet(String),
    #[error(
        "the module's addressing model is {0}, but this device has 64-bit addresses and needs \
         Physical64"
    )]
    AddressingModel(String),
    #[error("the module's memory model is {0}, not OpenCL")]
    MemoryModel(String),
    #[error("the entry point '{name}' is a {model} shader, not a kernel")]
    Shader { name: String, model: String },
    #[error("the execution mode {0} is not supported")]
    ExecutionMode(String),
    #[error("this instruction is not supported outside a function")]
    OutsideFunction,
    #[error("this instruction is not supported in a function")]
    InFunction,
    #[error("inline assembly is not supported")]
    Assembly,

    #[error("a type with the operands {0:?} is not supported")]
    Type(Vec<u32>),
    #[error("there are no vectors of {0}")]
    VectorElement(String),
    #[error("the storage class {0} is not supported")]
    StorageClass(String),
    #[error("the built-in variable {0} is not supported")]
    BuiltIn(String),
    #[error("OpenCL has no built-in functions for {0}")]
    BuiltInOperand(String),
    #[error("there are no atomics on {0}")]
    AtomicType(String),

    #[error("Op{op:?} with {operands} operands cannot make a constant")]
    ConstantOperation { op: Op, operands: usize },
    #[error("arithmetic on addresses is not supported in constants")]
    AddressArithmetic,
    #[error("a value that depends on an address has no constant members")]
    MemberOfAddress,

    #[error("the execution scope {0} is not supported")]
    Scope(String),
    #[error("the group operation {0} is not supported")]
    GroupOperation(String),
    #[error("only a work-group can copy asynchronously")]
    SubGroupCopy,
    #[error("{0} cannot be copied asynchronously")]
    CopiedElement(String),
    #[error("blocks of {0} are not supported")]
    BlockElement(String),

    #[error("OpenCL has no such image of {0}")]
    ImageShape(String),
    #[error("multisampled images are not supported")]
    Multisampling,
    #[error("{0:?} is not supported")]
    ImageOperands(ImageOperands),
}

/// What is too large for the reader.
#[derive(Debug, thiserror::Error)]
pub enum Limit {
    #[error("the module is too large once its constants and types are written out")]
    Text,
    #[error("types nest more than {0} deep")]
    Nesting(u32),
    #[error("a type is larger than {0} bytes")]
    TypeBytes(u64),
    #[error("{ty} has over {most} scalars, so it must stay in memory")]
    Scalars { ty: String, most: u64 },
    #[error("{0} is too large to change")]
    ChangedConstant(String),
}
