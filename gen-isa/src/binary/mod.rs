//! The binary form: 16 bytes, or 8 when compacted.

// Layer: fields, and the codes that all generations share
mod bits;
mod codes;
mod waits;

// Layer: each generation's fields and numbers
mod align1;
mod layout;
mod opcodes;
mod short_forms;
mod ternary;

// Layer: from the model to bits, and back
mod compaction;
mod decoder;
mod dialect;
mod encoder;
mod typeless;

use gen_device::Encoding;

use crate::Instruction;
use bits::Bits;
use layout::Layout;

pub(crate) use dialect::{has_else_uip, has_typeless_operands, native};

/// The error says what the binary form demands.
type Outcome<T = ()> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

const FULL_BYTES: usize = 16;
const COMPACT_BYTES: usize = 8;

/// Whether instructions take 8 bytes where the tables allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compaction {
    Off,
    On,
}

/// An instruction that the binary form cannot express.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode `{instruction}`: {reason}")]
pub struct EncodeError {
    pub instruction: String,
    pub reason: &'static str,
}

impl EncodeError {
    pub(crate) fn new(instruction: &Instruction, reason: &'static str) -> Self {
        Self { instruction: instruction.to_string(), reason }
    }
}

/// Bytes that are not an instruction of the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot decode {bits:#034x} at offset {offset:#x}: {reason}")]
pub struct DecodeError {
    pub offset: usize,
    pub bits: u128,
    pub reason: &'static str,
}

/// An instruction with its place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub offset: usize,
    /// 16, or 8 when compacted.
    pub length: usize,
    pub encoding: Encoding,
    pub instruction: Instruction,
}

/// Appends one instruction to `code`.
pub fn encode(
    encoding: Encoding,
    instruction: &Instruction,
    compaction: Compaction,
    code: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    let layout = Layout::of(encoding);
    let bits = native(encoding, *instruction)
        .and_then(|native| encoder::encode(layout, &native))
        .map_err(|why| EncodeError::new(instruction, why))?;
    let opcode = instruction.opcode;
    let may_compact = compaction == Compaction::On && layout.may_compact(opcode);
    let form = layout.short_form(opcode).filter(|_| may_compact);
    match form.and_then(|form| compaction::compact(layout, form, bits)) {
        Some(short) => code.extend(short.to_le_bytes()),
        None => code.extend(bits.0.to_le_bytes()),
    }
    Ok(())
}

/// Reads the instruction at `offset`.
pub fn decode(encoding: Encoding, code: &[u8], offset: usize) -> Result<Decoded, DecodeError> {
    let layout = Layout::of(encoding);
    let rest = code.get(offset..).unwrap_or_default();
    let available = rest.len().min(FULL_BYTES);
    let mut window = [0; FULL_BYTES];
    window[..available].copy_from_slice(&rest[..available]);
    let mut bits = Bits(u128::from_le_bytes(window));
    let length = if bits.is_set(layout.compacted) { COMPACT_BYTES } else { FULL_BYTES };
    bits.0 &= u128::MAX >> (8 * (FULL_BYTES - length));
    let error = |reason| DecodeError { offset, bits: bits.0, reason };
    if available < length {
        return Err(error("the code ends within the instruction"));
    }
    let opcode = decoder::opcode(layout, bits).map_err(error)?;
    let full = match length {
        COMPACT_BYTES => (layout.short_form(opcode))
            .ok_or("this GPU compacts no three-source instruction")
            .and_then(|form| compaction::expand(layout, form, bits))
            .map_err(error)?,
        _ => bits,
    };
    let instruction = decoder::decode(layout, opcode, full, length)
        .and_then(|native| dialect::neutral(encoding, native))
        .map_err(error)?;
    Ok(Decoded { offset, length, encoding, instruction })
}

/// Reads a whole program, up to the zeros that may pad it.
pub fn decode_all(encoding: Encoding, code: &[u8]) -> Result<Vec<Decoded>, DecodeError> {
    let end = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let mut program = Vec::new();
    let mut offset = 0;
    while offset < end {
        let decoded = decode(encoding, code, offset)?;
        offset += decoded.length;
        program.push(decoded);
    }
    Ok(program)
}
