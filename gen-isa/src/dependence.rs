//! How instructions depend on each other, for those who write or check their annotations.

use std::ops::Range;

use crate::{
    Instruction, Opcode, Operand, Place, REGISTER_BYTES, SyncFunction, TokenSet, TokenUse,
};

/// A bit for each general register.
pub type RegisterSet = u128;

/// The registers that hold these bytes of the file.
pub fn registers_of(bytes: Range<usize>) -> RegisterSet {
    let below = |register: usize| 1u128.unbounded_shl(register as u32).wrapping_sub(1);
    below(bytes.end.div_ceil(REGISTER_BYTES)) & !below(bytes.start / REGISTER_BYTES)
}

/// The tokens that an instruction waits for. Those of `results` have had their sources read too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AwaitedTokens {
    pub sources: TokenSet,
    pub results: TokenSet,
}

impl Instruction {
    /// Whether it reads and writes its registers at times of its own, and so needs a token.
    pub fn is_out_of_order(&self) -> bool {
        self.opcode.is_send() || self.opcode == Opcode::Math
    }

    /// Whether distances count it.
    pub fn is_in_order(&self) -> bool {
        !self.is_out_of_order() && !matches!(self.opcode, Opcode::Sync | Opcode::Wait)
    }

    /// The token that it takes.
    pub fn own_token(&self) -> Option<usize> {
        let (token, usage) = self.annotation.token?;
        (usage == TokenUse::Set).then_some(token.into())
    }

    pub fn awaited_tokens(&self) -> AwaitedTokens {
        let mut awaited = AwaitedTokens::default();
        match self.annotation.token {
            Some((token, TokenUse::Sources)) => awaited.sources = 1 << token,
            Some((token, TokenUse::Set | TokenUse::Result)) => awaited.results = 1 << token,
            None => {}
        }
        let listed = match self.src[0].place {
            Place::Immediate(tokens) => tokens as TokenSet,
            _ => TokenSet::MAX,
        };
        match self.sync_function {
            Some(SyncFunction::Sources) => awaited.sources |= listed,
            Some(SyncFunction::Results) => awaited.results |= listed,
            _ => {}
        }
        awaited
    }

    /// The general registers that it reads, and those that it writes. Indirect operands are left
    /// out, and a send whose descriptor is in a register counts one register for each operand.
    pub fn registers_used(&self) -> (RegisterSet, RegisterSet) {
        let whole = |operand: Operand, count: u8| match operand.place {
            Place::Grf(start) if count > 0 => {
                registers_of(start.into()..usize::from(start) + usize::from(count) * REGISTER_BYTES)
            }
            _ => 0,
        };
        if self.opcode.is_send() {
            let [payload, data, response] = self
                .message()
                .map_or([1; 3], |sent| [sent.payload, sent.split_payload, sent.response]);
            return (
                whole(self.src[0], payload) | whole(self.src[1], data),
                whole(self.dst, response),
            );
        }
        let lanes = if self.opcode.is_branch() { 1 } else { self.lanes };
        let spanned = |operand: &Operand| operand.grf_span(lanes).map_or(0, registers_of);
        (self.sources().iter().fold(0, |read, source| read | spanned(source)), spanned(&self.dst))
    }
}
