//! Integer operations on rows, in 64 bits.

use gen_isa::{Instruction, Opcode, Operand, Options, Place, Type};

use super::pass::Pass;
use super::reals;
use crate::gpu::eu::integer;

#[derive(Clone, Copy)]
pub struct Plan {
    source_count: u8,
    /// The values are unsigned qwords. Otherwise they are signed.
    unsigned: bool,
    shifts_qwords: bool,
}

impl Plan {
    /// `None` where the outcome depends on more than 64 bits of a value.
    pub fn new(instruction: &Instruction) -> Option<Self> {
        use Opcode::*;
        let sources = instruction.sources();
        let Instruction { opcode, dst, .. } = *instruction;
        let wide = sources.iter().any(|source| source.ty.bytes() == 8);
        let unsigned = sources.iter().any(|source| source.ty == Type::Uq);
        let may_be_negative = |source: &Operand| match source.place {
            Place::Immediate(bits) => integer::extend(bits, source.ty) < 0,
            _ => source.ty.is_signed_integer(),
        };
        let modified = sources.iter().any(|source| source.negate || source.abs);
        let sources_fit = !wide || !(modified || unsigned && sources.iter().any(may_be_negative));
        let shifts_qwords = integer::shifts_qwords(instruction);
        let result_fits = match opcode {
            Mov | Sel => sources_fit,
            Mul => instruction.src[1].ty.bytes() < 4,
            Shl | Shr => !shifts_qwords && !wide,
            Mac | Mach | Mad | Bfi1 | Bfi2 => false,
            _ => !wide,
        };
        let computable = match opcode {
            Mov | Not | And | Or | Xor | Add | Mul | Shl | Shr => true,
            Cmp | Cmpn | Sel => sources_fit,
            Csel => false,
            Asr => !(wide && modified),
            Mach => dst.ty.bytes() <= 4 && !dst.is_accumulator(),
            _ => !wide,
        };
        let needs_whole_result = instruction.has(Options::SATURATE) || dst.ty.is_float();
        let is_comparison = matches!(opcode, Cmp | Cmpn);
        (computable && (is_comparison || result_fits || !needs_whole_result)).then_some(Self {
            source_count: sources.len() as u8,
            unsigned,
            shifts_qwords,
        })
    }

    /// Tells whether the extra row holds the accumulator's values.
    #[inline(always)]
    pub fn run(self, pass: &mut Pass) -> bool {
        let instruction = pass.instruction;
        for index in 0..self.source_count.into() {
            widen(pass, index);
        }
        let bias = u64::from(self.unsigned) << 63;
        let ordered = |a: u64, b: u64| [(a ^ bias) as i64, (b ^ bias) as i64];
        let (counts, kept) = if self.shifts_qwords { (63, u64::MAX) } else { (31, u64::MAX >> 32) };
        let mut has_extra = false;
        match instruction.opcode {
            Opcode::Mov => {}
            Opcode::Cmp | Opcode::Cmpn | Opcode::Sel => {
                let holds = match instruction.condition {
                    Some(_) => pass.lanes_meeting(ordered),
                    None => pass.predicate,
                };
                if instruction.opcode != Opcode::Sel {
                    pass.answer(holds);
                    return false;
                }
                pass.select(holds);
            }
            Opcode::Not => pass.map(0, |a| !a),
            Opcode::And => pass.zip(|a, b| a & b),
            Opcode::Or => pass.zip(|a, b| a | b),
            Opcode::Xor => pass.zip(|a, b| a ^ b),
            Opcode::Add => pass.zip(u64::wrapping_add),
            Opcode::Mul => pass.zip(u64::wrapping_mul),
            Opcode::Shl => pass.zip(|a, b| a << (b & counts)),
            Opcode::Shr => pass.zip(|a, b| (a & kept) >> (b & counts)),
            Opcode::Asr if instruction.src[0].ty == Type::Uq => pass.zip(|a, b| a >> (b & counts)),
            Opcode::Asr => pass.zip(|a, b| (a as i64 >> (b & counts)) as u64),
            opcode => {
                has_extra =
                    matches!(opcode, Opcode::Mach | Opcode::Addc | Opcode::Subb | Opcode::Math);
                pass.zip_all(
                    #[inline(always)]
                    |[a, b, c, accumulator]| {
                        let value = |bits: u64| i128::from(bits as i64);
                        let sources = [value(a), value(b), value(c)];
                        let (result, extra) =
                            integer::compute(instruction, sources, value(accumulator));
                        (result as u64, extra.unwrap_or(0) as u64)
                    },
                );
            }
        }
        self.finish(pass);
        has_extra
    }

    #[inline(always)]
    fn finish(self, pass: &mut Pass) {
        let ty = pass.instruction.dst.ty;
        if ty.is_float() {
            return reals::from_integers(pass, if self.unsigned { Type::Uq } else { Type::Q });
        }
        if pass.instruction.has(Options::SATURATE) {
            let (least, most) = integer::range(ty);
            if self.unsigned {
                pass.map(0, |value| value.min(most as u64));
            } else {
                let least = least as i64;
                let most = most.min(i64::MAX.into()) as i64;
                pass.map(0, |value| (value as i64).max(least).min(most) as u64);
            }
        }
        pass.test_against_zero();
    }
}

/// Extends a source to 64 bits, and applies its modifiers.
#[inline(always)]
fn widen(pass: &mut Pass, index: usize) {
    let Operand { ty, negate, abs, .. } = pass.instruction.src[index];
    if ty.bytes() < 8 {
        let kept = u64::MAX >> (64 - 8 * ty.bytes());
        let sign = if ty.is_signed_integer() { kept ^ kept >> 1 } else { 0 };
        pass.map(index, |bits| (bits & kept ^ sign).wrapping_sub(sign));
    }
    if abs && ty.is_signed_integer() {
        pass.map(index, |value| (value as i64).unsigned_abs());
    }
    if negate {
        let carry = u64::from(!pass.instruction.negation_inverts());
        pass.map(index, |value| (!value).wrapping_add(carry));
    }
}
