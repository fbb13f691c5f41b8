//! The Gen instruction set: a model of instructions, their binary and text forms, the rules that
//! they must obey, and the messages that they send.
//!
//! ```
//! use gen_isa::{Assembler, Compaction, Condition, Flag, Instruction, Opcode, Operand, Type};
//!
//! let family = gen_device::Gpu::by_name("skl").unwrap().family;
//! let count = Operand::grf(2, 0, Type::D);
//! let mut code = Assembler::new();
//! let again = code.label();
//! code.place(again);
//! code.push(
//!     Instruction::new(Opcode::Add, 16, count, &[count, Operand::d(-1)])
//!         .with_condition(Condition::Greater, Flag::F0_0),
//! );
//! code.jump(Instruction::branch(Opcode::While, 16).predicated(Flag::F0_0), again, again);
//! let bytes = code.finish(family.encoding, Compaction::On).unwrap().bytes;
//!
//! let program = gen_isa::decode_all(family.encoding, &bytes).unwrap();
//! assert!(gen_isa::validate_program(family, &program).is_empty());
//! assert_eq!(program[1].instruction.to_string(), "(f0.0) while (16|M0) -8");
//! ```
#![forbid(unsafe_code)]

// Layer: the macro that names the variants of enums
mod names;

// Layer: the model, which is the same for every GPU
mod annotation;
mod dependence;
mod instruction;
mod message;
mod opcode;
mod operand;

// Layer: the binary form
mod assembler;
mod binary;

// Layer: the text form, and the hardware's rules
mod text;
mod validate;

pub use annotation::{
    Annotation, LONGEST_DISTANCE, PIPE_DEPTH, SyncFunction, TOKEN_COUNT, TokenSet, TokenUse,
};
pub use assembler::{Assembled, Assembler, Label};
pub use binary::{Compaction, DecodeError, Decoded, EncodeError, decode, decode_all, encode};
pub use dependence::{AwaitedTokens, RegisterSet, registers_of};
pub use instruction::{
    Condition, DescriptorSource, Flag, Instruction, Options, Predicate, Reduction,
};
pub use message::{
    AtomicOp, Descriptor, Direction, LOCAL_MEMORY_INDEX, Message, STATELESS_INDEX,
    STATELESS_NON_COHERENT_INDEX, SampleKind, Space, UnfitMessage, UnknownMessage,
};
pub use opcode::{MathFunction, Opcode};
pub use operand::{Arf, Operand, Place, REGISTER_BYTES, REGISTER_COUNT, Region, Type};
pub use text::{ParseError, listing, parse, parse_instruction};
pub use validate::{
    BROKEN_BY_PEERS, Violation, WORDS_IN_SRC1, validate, validate_program, validate_send,
    validate_successor,
};
