//! Floating-point arithmetic.

use super::Importer;
use super::emit::Sign::{self, Signed, Unsigned};
use super::emit::{Emitter, Parts, container, lane_type, one};
use crate::error::{Result, Unsupported};
use crate::llvm::{Opcode, Value};
use gbe_codegen::ir::{Alu, Cond, Convert, Operand, Type};
use smallvec::SmallVec;

/// The outcomes of a comparison, which are the bits of [`Value::float_predicate`].
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;
const UNORDERED: u32 = 8;
const AT_LEAST: u32 = GREATER | EQUAL;
const AT_MOST: u32 = LESS | EQUAL;
const LESS_OR_GREATER: u32 = LESS | GREATER;
const ORDERED: u32 = LESS_OR_GREATER | EQUAL;
const UNEQUAL: u32 = LESS_OR_GREATER | UNORDERED;

impl<'m> Importer<'m> {
    pub(super) fn float_operation(&mut self, value: Value<'m>, opcode: Opcode) -> Result<Parts> {
        use Opcode::*;
        let is_double = |it: Value| lane_type(it.ty()) == Type::F64;
        if !self.family.has_conformant_fp64 && (is_double(value) || is_double(value.operand(0))) {
            return self.unsupported(Unsupported::Double);
        }
        if let Some(parts) = self.fused(value, opcode)? {
            return Ok(parts);
        }
        let operands: SmallVec<[Value; 2]> = value.operands().collect();
        let from = operands[0].ty().bits();
        let to = value.ty().bits();
        let ty = lane_type(value.ty());
        self.by_lane(value, &operands, |emit, x| {
            let x: Parts = x.iter().map(|lane| lane[0]).collect();
            (from.max(to) <= 64).then(|| {
                one(match opcode {
                    LLVMFAdd => emit.float(Alu::FAdd, &x),
                    LLVMFSub => emit.float(Alu::FSub, &x),
                    LLVMFMul => emit.float(Alu::FMul, &x),
                    LLVMFDiv => emit.float(Alu::FDiv, &x),
                    LLVMFNeg => emit.float(Alu::FNeg, &x),
                    LLVMFCmp => emit.compare_floats(value.float_predicate(), x[0], x[1]),
                    LLVMFPToSI => emit.saturate_to_integer(x[0], to, Signed),
                    LLVMFPToUI => emit.saturate_to_integer(x[0], to, Unsigned),
                    LLVMSIToFP => emit.integer_to_float(x[0], from, ty, Signed),
                    LLVMUIToFP => emit.integer_to_float(x[0], from, ty, Unsigned),
                    _ => emit.resize_float(x[0], ty),
                })
            })
        })
    }

    /// A sum or difference with a product that nothing else needs, where the options allow it.
    fn fused(&mut self, value: Value<'m>, opcode: Opcode) -> Result<Option<Parts>> {
        if !matches!(opcode, Opcode::LLVMFAdd | Opcode::LLVMFSub) || !value.may_contract() {
            return Ok(None);
        }
        let fusible =
            |term: Value| term.is(Opcode::LLVMFMul) && term.may_contract() && term.has_one_use();
        let Some(side) = (0..2).find(|&side| fusible(value.operand(side))) else { return Ok(None) };
        let product = value.operand(side);
        let terms = [product.operand(0), product.operand(1), value.operand(1 - side)];
        let parts = self.by_lane(value, &terms, |emit, x| {
            let mut terms = [x[0][0], x[1][0], x[2][0]];
            if opcode == Opcode::LLVMFSub {
                let negated = &mut terms[if side == 0 { 2 } else { 0 }];
                *negated = emit.float(Alu::FNeg, &[*negated]);
            }
            Some(one(emit.float(Alu::Fma, &terms)))
        });
        parts.map(Some)
    }
}

impl Emitter {
    fn promoted(&mut self, value: Operand) -> Operand {
        match self.type_of(value) {
            Type::F16 => self.convert(Convert::FloatResize, value, Type::F32),
            _ => value,
        }
    }

    /// The math unit's accuracy for halves is not documented, so it is given floats.
    pub fn float(&mut self, alu: Alu, arguments: &[Operand]) -> Operand {
        if !alu.is_single_precision() {
            return self.alu(alu, arguments);
        }
        let promoted: Parts = arguments.iter().map(|&argument| self.promoted(argument)).collect();
        let result = self.alu(alu, &promoted);
        self.convert(Convert::FloatResize, result, self.type_of(arguments[0]))
    }

    fn resize_float(&mut self, value: Operand, ty: Type) -> Operand {
        let single = self.convert(Convert::FloatResize, value, Type::F32);
        self.convert(Convert::FloatResize, single, ty)
    }

    pub fn saturate_to_integer(&mut self, value: Operand, bits: u32, sign: Sign) -> Operand {
        let convert = match sign {
            Signed => Convert::FloatToSigned,
            Unsigned => Convert::FloatToUnsigned,
        };
        let value = self.promoted(value);
        let mut whole = self.convert(convert, value, container(bits.max(8)));
        if bits < self.type_of(whole).bits() {
            let ones = (1u64 << bits) - 1;
            if sign == Signed {
                whole = self.with_constant(Alu::MinS, whole, ones >> 1);
                whole = self.with_constant(Alu::MaxS, whole, !(ones >> 1));
            } else {
                whole = self.with_constant(Alu::MinU, whole, ones);
            }
        }
        self.narrowed(whole, bits)
    }

    fn integer_to_float(&mut self, value: Operand, bits: u32, ty: Type, sign: Sign) -> Operand {
        let convert = match sign {
            Signed => Convert::SignedToFloat,
            Unsigned => Convert::UnsignedToFloat,
        };
        let value = self.widened(value, bits, sign);
        // A float holds exactly every integer that does not overflow a half.
        let float = self.convert(convert, value, if ty == Type::F16 { Type::F32 } else { ty });
        self.convert(Convert::FloatResize, float, ty)
    }

    /// Whether the comparison has one of `outcomes`.
    fn compare_floats(&mut self, outcomes: u32, a: Operand, b: Operand) -> Operand {
        let a = self.promoted(a);
        let b = self.promoted(b);
        // Nothing is greater than infinity, so that test can go.
        let is_infinity = b == Operand::constant(Type::F32, f32::INFINITY.to_bits().into());
        let outcomes = if is_infinity && outcomes == LESS_OR_GREATER { LESS } else { outcomes };
        let mut both = |join, tests: [(Cond, Operand, Operand); 2]| {
            let tests = tests.map(|(cond, a, b)| self.compare(cond, a, b));
            self.alu(join, &tests)
        };
        match outcomes {
            0 => Operand::constant(Type::Bool, 0),
            EQUAL => self.compare(Cond::FEq, a, b),
            GREATER => self.compare(Cond::FGt, a, b),
            AT_LEAST => self.compare(Cond::FGe, a, b),
            LESS => self.compare(Cond::FLt, a, b),
            AT_MOST => self.compare(Cond::FLe, a, b),
            LESS_OR_GREATER => both(Alu::Or, [(Cond::FLt, a, b), (Cond::FGt, a, b)]),
            ORDERED => both(Alu::And, [(Cond::FEq, a, a), (Cond::FEq, b, b)]),
            UNORDERED => both(Alu::Or, [(Cond::FNe, a, a), (Cond::FNe, b, b)]),
            UNEQUAL => self.compare(Cond::FNe, a, b),
            _ => {
                let opposite = self.compare_floats(outcomes ^ (ORDERED | UNORDERED), a, b);
                self.not(opposite)
            }
        }
    }

    pub fn copy_sign(&mut self, magnitude: Operand, sign: Operand) -> Operand {
        let ty = self.type_of(magnitude);
        let halves = [(magnitude, !ty.sign_bit()), (sign, ty.sign_bit())].map(|(value, mask)| {
            let bits = self.bits_of(value);
            self.with_constant(Alu::And, bits, mask)
        });
        let bits = self.alu(Alu::Or, &halves);
        self.convert(Convert::Bitcast, bits, ty)
    }

    /// `classes` is the mask of `llvm.is.fpclass`. Neighbouring classes are one range of bits.
    pub fn is_of_class(&mut self, value: Operand, classes: u64) -> Operand {
        let ty = self.type_of(value);
        let least_normal: u64 = match ty {
            Type::F16 => 1 << 10,
            Type::F32 => 1 << 23,
            _ => 1 << 52,
        };
        let infinity = ty.sign_bit() - least_normal;
        // Zero, subnormal, normal, infinity, signalling NaN and quiet NaN.
        let starts = [
            0,
            1,
            least_normal,
            infinity,
            infinity + 1,
            infinity + least_normal / 2,
            ty.sign_bit(),
        ];
        let halves = [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]]
            .map(|flags| flags.map(|flag| classes >> flag & 1 != 0));
        let mut bits = self.bits_of(value);
        let is_symmetric = halves[0] == halves[1];
        if is_symmetric {
            bits = self.with_constant(Alu::And, bits, !ty.sign_bit());
        }
        let mut result = Operand::constant(Type::Bool, 0);
        let signs = if is_symmetric { &[0][..] } else { &[0, ty.sign_bit()] };
        for (sign, chosen) in signs.iter().zip(halves) {
            let mut first = 0;
            for run in chosen.chunk_by(|a, b| a == b) {
                let start = starts[first];
                let end = starts[first + run.len()];
                first += run.len();
                if run[0] {
                    let above = self.with_constant(Alu::Sub, bits, sign | start);
                    let inside = self.compare_with(Cond::LtU, above, end - start);
                    result = self.alu(Alu::Or, &[result, inside]);
                }
            }
        }
        result
    }
}
