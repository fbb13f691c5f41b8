//! The Gen instruction set: a model of instructions, their binary and text forms, the rules that
//! they must obey, and the messages that they send.
//!
//! ```
//! use gen_isa::{Assembler, Condition, Flag, Instruction, Opcode, Operand, Type};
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
//! let bytes = code.finish(family.encoding, true).unwrap();
//!
//! let program = gen_isa::decode_all(family.encoding, &bytes).unwrap();
//! assert!(gen_isa::validate_program(family, &program).is_empty());
//! assert_eq!(program[1].instruction.to_string(), "(f0.0) while (16|M0) -8");
//! ```
#![forbid(unsafe_code)]

mod assembler;
mod binary;
mod instruction;
mod message;
mod opcode;
mod operand;
mod text;
mod validate;

pub use assembler::{Assembler, Label};
pub use binary::{DecodeError, Decoded, EncodeError, decode, decode_all, encode};
pub use instruction::{
    Condition, DescriptorSource, Flag, Instruction, Options, Predicate, Reduction,
};
pub use message::{
    AtomicOp, Descriptor, Direction, LOCAL_MEMORY_INDEX, Message, STATELESS_INDEX,
    STATELESS_NON_COHERENT_INDEX, SampleKind, Space, UnknownMessage,
};
pub use opcode::{MathFunction, Opcode};
pub use operand::{Arf, Operand, Place, Region, Type};
pub use text::{ParseError, listing, parse};
pub use validate::{
    BROKEN_BY_PEERS, Violation, WORDS_IN_SRC1, validate, validate_program, validate_send,
    validate_successor,
};

/// The size of a general register.
pub const REGISTER_BYTES: usize = 32;
/// How many general registers a thread has.
pub const REGISTER_COUNT: usize = 128;

/// Declares an enum whose variants each have a binary code and a name in the text form.
macro_rules! coded_enum {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $code:literal $text:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $code,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name)
            }

            #[allow(dead_code, reason = "the codes of types differ between generations")]
            pub(crate) fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
use coded_enum;
