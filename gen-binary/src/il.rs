//! Programs in an intermediate language, and the little of SPIR-V that the API must know without
//! starting the compiler.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// The major and minor versions of SPIR-V that the compiler reads.
pub const SPIRV_VERSIONS: [(u32, u32); 7] =
    [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

const SPIRV_MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

/// A SPIR-V module or SPIR 1.2 bitcode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Il {
    #[serde(skip)]
    pub module: Vec<u8>,
    /// The bits of the specialisation constants that were set, by their ids.
    pub constants: BTreeMap<u32, u128>,
}

pub fn is_spirv(file: &[u8]) -> bool {
    file.starts_with(&SPIRV_MAGIC.to_le_bytes()) || file.starts_with(&SPIRV_MAGIC.to_be_bytes())
}

/// Bare, or in LLVM's wrapper.
pub fn is_bitcode(file: &[u8]) -> bool {
    file.starts_with(b"BC\xc0\xde") || file.starts_with(b"\xde\xc0\x17\x0b")
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FramingError {
    #[error("this is not a SPIR-V module")]
    Foreign,
    #[error("the SPIR-V module is cut short")]
    Truncated,
    #[error("the SPIR-V module has an instruction of no length at word {0}")]
    EmptyInstruction(usize),
}

/// A module's words in the host's order, known to be a header and whole instructions.
pub struct Spirv(Vec<u32>);

impl Spirv {
    pub fn new(file: &[u8]) -> Result<Spirv, FramingError> {
        if !is_spirv(file) {
            return Err(FramingError::Foreign);
        }
        let (words, rest) = file.as_chunks();
        let is_little = words[0] == SPIRV_MAGIC.to_le_bytes();
        let read = if is_little { u32::from_le_bytes } else { u32::from_be_bytes };
        let words: Vec<u32> = words.iter().copied().map(read).collect();
        let mut at = HEADER_WORDS;
        while let Some(first) = words.get(at) {
            match first >> 16 {
                0 => return Err(FramingError::EmptyInstruction(at)),
                length => at += length as usize,
            }
        }
        if at == words.len() && rest.is_empty() {
            Ok(Spirv(words))
        } else {
            Err(FramingError::Truncated)
        }
    }

    pub fn version(&self) -> (u32, u32) {
        (self.0[1] >> 16, self.0[1] >> 8 & 0xff)
    }

    /// The place in words, opcode and operands of each.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, u32, &[u32])> {
        let mut next = HEADER_WORDS;
        std::iter::from_fn(move || {
            let at = next;
            let first = self.0.get(at)?;
            next += (first >> 16) as usize;
            Some((at, first & 0xffff, &self.0[at + 1..next]))
        })
    }

    /// The size in bytes of each specialisation constant, by its id.
    pub fn constant_sizes(&self) -> HashMap<u32, usize> {
        const TYPE_BOOL: u32 = 20;
        const TYPE_INT: u32 = 21;
        const TYPE_FLOAT: u32 = 22;
        const SPEC_CONSTANT_TRUE: u32 = 48;
        const SPEC_CONSTANT: u32 = 50;
        const DECORATE: u32 = 71;
        const GROUP_DECORATE: u32 = 74;
        const SPEC_ID: u32 = 1;
        let mut ids = HashMap::new();
        let mut types = HashMap::new();
        let mut sizes = HashMap::new();
        for (_, opcode, operands) in self.instructions() {
            match (opcode, operands) {
                (DECORATE, &[target, SPEC_ID, id]) => ids.extend([(target, id)]),
                (GROUP_DECORATE, [group, targets @ ..]) => {
                    if let Some(&id) = ids.get(group) {
                        ids.extend(targets.iter().map(|&target| (target, id)));
                    }
                }
                (TYPE_BOOL, &[ty]) => types.extend([(ty, 1)]),
                (TYPE_INT | TYPE_FLOAT, &[ty, bits, ..]) => {
                    types.extend([(ty, bits.div_ceil(8) as usize)])
                }
                (SPEC_CONSTANT_TRUE..=SPEC_CONSTANT, [ty, result, ..]) => {
                    sizes.extend(ids.get(result).copied().zip(types.get(ty).copied()));
                }
                _ => {}
            }
        }
        sizes
    }
}
