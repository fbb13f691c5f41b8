//! Instructions, with their operands left as words.
//!
//! Operands are read only when they are needed. Intel's compiler writes invalid ones into debug
//! information, and that is no reason to refuse its modules.

use crate::error::{Error, Place, Result};
use gen_binary::il::Spirv;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    /// The other operands.
    pub words: &'a [u32],
    /// In words, from the start of the module.
    pub word: usize,
}

pub fn decode(module: &Spirv) -> Result<Vec<Instruction<'_>>> {
    let grammar: FxHashMap<u32, _> =
        INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u32, entry)).collect();
    let decode = |(word, opcode, mut words): (usize, u32, _)| {
        let Some(entry) = grammar.get(&opcode) else {
            return Err(Error::UnknownOpcode { opcode, word });
        };
        let mut take = |kind| {
            if entry.operands.iter().all(|operand| operand.kind != kind) {
                return Ok(0);
            }
            match <[u32]>::split_off_first(&mut words) {
                Some(&id @ 1..) => Ok(id),
                _ => Err(Error::NoResult(Place { op: entry.opcode, word })),
            }
        };
        let ty = take(OperandKind::IdResultType)?;
        let id = take(OperandKind::IdResult)?;
        Ok(Instruction { op: entry.opcode, ty, id, words, word })
    };
    module.instructions().map(decode).collect()
}

impl<'a> Instruction<'a> {
    /// The first `N` operands.
    pub fn operands<const N: usize>(&self) -> Result<[u32; N]> {
        self.words.first_chunk().copied().ok_or(Error::MissingOperand)
    }

    /// The operands from number `start` on, if any.
    pub fn rest(&self, start: usize) -> &'a [u32] {
        self.words.get(start..).unwrap_or_default()
    }

    /// The string that starts at operand `start`, and the operands after it.
    pub fn text(&self, start: usize) -> Result<(String, &'a [u32])> {
        let bytes = self.rest(start).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        let Some(rest) = self.words.get(start + bytes.len() / 4 + 1..) else {
            return Err(Error::EndlessString);
        };
        Ok((String::from_utf8_lossy(&bytes).into_owned(), rest))
    }

    /// Adds this place to an error.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(self.place()))
    }

    pub fn place(&self) -> Place {
        Place { op: self.op, word: self.word }
    }
}

impl Display for Instruction<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.place().fmt(out)
    }
}

/// A number of one or more words, the lowest first.
pub fn literal(words: &[u32]) -> u128 {
    words.iter().rev().fold(0, |high, &word| high << 32 | u128::from(word))
}

/// An enumerant's name, or its number if it has none.
pub fn name_of<T: fmt::Debug>(number: u32, from_u32: fn(u32) -> Option<T>) -> String {
    from_u32(number).map_or(number.to_string(), |known| format!("{known:?}"))
}
