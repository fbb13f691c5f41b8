//! Arithmetic, bit operations, comparisons and logic.

use super::Reader;
use super::builtin::PURE;
use crate::error::{Error, Result, require};
use crate::instruction::{Id, Instruction};
use crate::types::Sign::{Signed, Unsigned};
use crate::types::Type;
use crate::value::Value;
use rspirv::spirv::{FPFastMathMode, Op};

/// The LLVM instruction that does the same to two operands of one type.
fn counterpart(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul => "fmul",
        FDiv => "fdiv",
        FRem => "frem",
        ShiftLeftLogical => "shl",
        ShiftRightLogical => "lshr",
        ShiftRightArithmetic => "ashr",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor => "xor",
        IEqual | LogicalEqual | PtrEqual => "icmp eq",
        INotEqual | LogicalNotEqual | PtrNotEqual => "icmp ne",
        ULessThan => "icmp ult",
        ULessThanEqual => "icmp ule",
        UGreaterThan => "icmp ugt",
        UGreaterThanEqual => "icmp uge",
        SLessThan => "icmp slt",
        SLessThanEqual => "icmp sle",
        SGreaterThan => "icmp sgt",
        SGreaterThanEqual => "icmp sge",
        FOrdEqual => "fcmp oeq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FOrdLessThan => "fcmp olt",
        FOrdLessThanEqual => "fcmp ole",
        FOrdGreaterThan => "fcmp ogt",
        FOrdGreaterThanEqual => "fcmp oge",
        FUnordEqual => "fcmp ueq",
        FUnordNotEqual => "fcmp une",
        FUnordLessThan => "fcmp ult",
        FUnordLessThanEqual => "fcmp ule",
        FUnordGreaterThan => "fcmp ugt",
        FUnordGreaterThanEqual => "fcmp uge",
        Ordered => "fcmp ord",
        Unordered => "fcmp uno",
        _ => return None,
    })
}

impl Reader<'_> {
    /// `operation` may have flags after its name.
    pub(super) fn binary(&mut self, operation: &str, a: &Value, b: &Value) -> Result<Value> {
        require!(a.ty == b.ty, Error::MixedOperands(a.ty.to_string(), b.ty.to_string()));
        let ty = if operation.contains("cmp") {
            Type::bool().with_lanes(a.ty.lanes())
        } else {
            a.ty.clone()
        };
        self.emit(&ty, format_args!("{operation} {a}, {}", b.bare()))
    }

    pub(super) fn with_number(
        &mut self,
        operation: &str,
        a: &Value,
        number: u128,
    ) -> Result<Value> {
        require!(a.ty.bits() != 0, Error::WrongType { ty: a.ty.to_string(), expected: "a number" });
        self.binary(operation, a, &Value::number(&a.ty, number))
    }

    fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
        self.emit(&yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    /// As for source, no promise of finite values is used.
    fn with_flags(&self, name: &str, result: Id) -> String {
        let decorations = self.decorations_of(result);
        let math = self.options.math;
        let allows = |mode| {
            FPFastMathMode::from_bits_retain(decorations.fast_math)
                .intersects(mode | FPFastMathMode::FAST)
        };
        let contracts =
            math.mad || self.kernels.may_contract() || allows(FPFastMathMode::ALLOW_CONTRACT);
        let flags: &[(&str, bool)] = match name {
            "add" | "sub" | "mul" | "shl" => {
                &[(" nsw", decorations.no_signed_wrap), (" nuw", decorations.no_unsigned_wrap)]
            }
            "fadd" | "fsub" | "fmul" | "fdiv" => &[
                (" contract", contracts && !decorations.no_contraction),
                (" nsz", math.no_signed_zeros || allows(FPFastMathMode::NSZ)),
                (" arcp", math.unsafe_optimizations || allows(FPFastMathMode::ALLOW_RECIP)),
                (" reassoc", math.unsafe_optimizations || allows(FPFastMathMode::ALLOW_REASSOC)),
            ],
            _ => &[],
        };
        let chosen = flags.iter().filter(|(_, applies)| *applies);
        chosen.fold(name.into(), |all, (flag, _)| all + flag)
    }

    pub(super) fn arithmetic(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Option<Value>> {
        use Op::*;
        let op = instruction.op;
        if let Some(name) = counterpart(op) {
            let [a, mut b] = self.values(instruction)?;
            if matches!(op, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic) {
                b = self.resize(b, a.ty.bits(), Unsigned)?;
            }
            return self.binary(&self.with_flags(name, instruction.id), &a, &b).map(Some);
        }
        Ok(Some(match op {
            SNegate | FNegate | Not | LogicalNot | BitCount | BitReverse | IsNan | IsInf
            | IsFinite | IsNormal | SignBitSet | Any | All => {
                let [value] = self.values(instruction)?;
                self.unary(instruction, value, ty)?
            }
            SMod | FMod => {
                let [a, b] = self.values(instruction)?;
                self.modulo(op, &a, &b)?
            }
            Select => {
                let [test, yes, no] = self.values(instruction)?;
                self.select(&test, &yes, &no)?
            }
            VectorTimesScalar => {
                let [vector, scalar] = self.values(instruction)?;
                let factors = self.gather(&vector.ty, |_, _| Ok(scalar.clone()))?;
                self.binary(&self.with_flags("fmul", instruction.id), &vector, &factors)?
            }
            Dot => {
                let [a, b] = self.values(instruction)?;
                self.dot(a, b, ty)?
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                self.integer_dot(instruction, ty)?
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let [a, b] = self.values(instruction)?;
                let halves = self.extended(op, a, b)?;
                self.aggregate(ty, halves.into())?
            }
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
                self.bit_field(instruction, ty)?
            }
            _ => return Ok(None),
        }))
    }

    fn unary(&mut self, instruction: &Instruction, value: Value, ty: &Type) -> Result<Value> {
        use Op::*;
        match instruction.op {
            SNegate => {
                self.binary(&self.with_flags("sub", instruction.id), &Value::null(ty), &value)
            }
            FNegate => self.emit(&value.ty, format_args!("fneg {value}")),
            Not | LogicalNot => self.with_number("xor", &value, u128::MAX),
            BitCount | BitReverse => {
                require!(
                    value.ty.is_integer(),
                    Error::WrongType { ty: value.ty.to_string(), expected: "an integer" }
                );
                let name = if instruction.op == BitCount { "ctpop" } else { "bitreverse" };
                let result = self.intrinsic(name, &[value])?;
                self.resize(result, ty.bits(), Unsigned)
            }
            Any => self.reduce("or", &value),
            All => self.reduce("and", &value),
            op => self.classify(op, value),
        }
    }

    fn reduce(&mut self, operation: &str, vector: &Value) -> Result<Value> {
        (1..vector.ty.lanes()).try_fold(self.lane(vector, 0)?, |total, lane| {
            let lane = self.lane(vector, lane)?;
            self.binary(operation, &total, &lane)
        })
    }

    fn classify(&mut self, op: Op, value: Value) -> Result<Value> {
        require!(
            value.ty.is_float(),
            Error::WrongType { ty: value.ty.to_string(), expected: "a floating-point type" }
        );
        let name = match op {
            Op::IsNan => "isnan",
            Op::IsInf => "isinf",
            Op::IsFinite => "isfinite",
            Op::IsNormal => "isnormal",
            _ => "signbit",
        };
        let lanes = value.ty.lanes();
        let bits = value.ty.bits();
        let ty = Type::integer(if lanes == 1 { 32 } else { bits }).with_lanes(lanes);
        let answer = self.built_in(name, &ty, [value.signed()], PURE)?;
        self.with_number("icmp ne", &answer, 0)
    }

    /// The remainder that has the divisor's sign.
    fn modulo(&mut self, op: Op, a: &Value, b: &Value) -> Result<Value> {
        let is_float = op == Op::FMod;
        let [remainder, add, unequal, less] = if is_float {
            ["frem", "fadd", "fcmp une", "fcmp olt"]
        } else {
            ["srem", "add", "icmp ne", "icmp slt"]
        };
        let rest = self.binary(remainder, a, b)?;
        let signs = [self.with_number(less, &rest, 0)?, self.with_number(less, b, 0)?];
        let differ = self.binary("xor", &signs[0], &signs[1])?;
        let is_inexact = self.with_number(unequal, &rest, 0)?;
        let wraps = self.binary("and", &differ, &is_inexact)?;
        let wrapped = self.binary(add, &rest, b)?;
        let result = self.select(&wraps, &wrapped, &rest)?;
        if is_float { self.intrinsic("copysign", &[result, b.clone()]) } else { Ok(result) }
    }

    fn dot(&mut self, a: Value, b: Value, ty: &Type) -> Result<Value> {
        if a.ty.lanes() <= 4 {
            return self.built_in("dot", ty, [a.signed(), b.signed()], PURE);
        }
        let products = self.binary("fmul", &a, &b)?;
        self.reduce("fadd", &products)
    }

    fn integer_dot(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        use Op::*;
        require!(
            ty.is_integer() && ty.lanes() == 1,
            Error::WrongType { ty: ty.to_string(), expected: "a scalar integer" }
        );
        let signs = match instruction.op {
            SDot | SDotAccSat => [Signed, Signed],
            UDot | UDotAccSat => [Unsigned, Unsigned],
            _ => [Signed, Unsigned],
        };
        let [a, b] = self.values(instruction)?;
        let mut widen = |mut factors: Value, sign| {
            // The one packed format has four bytes in a word.
            if factors.ty == Type::integer(32) {
                factors = self.cast("bitcast", factors, &Type::integer(8).with_lanes(4))?;
            }
            self.resize(factors, ty.bits(), sign)
        };
        let a = widen(a, signs[0])?;
        let b = widen(b, signs[1])?;
        let products = self.binary("mul", &a, &b)?;
        let sum = self.reduce("add", &products)?;
        if matches!(instruction.op, SDot | UDot | SUDot) {
            return Ok(sum);
        }
        let [_, _, accumulator] = self.values(instruction)?;
        let name = if signs[0] == Signed { "sadd.sat" } else { "uadd.sat" };
        self.intrinsic(name, &[sum, accumulator.retyped(ty)?])
    }

    /// The low and the high half of the result.
    fn extended(&mut self, op: Op, a: Value, b: Value) -> Result<[Value; 2]> {
        let (low, carries) = match op {
            Op::IAddCarry => {
                let sum = self.binary("add", &a, &b)?;
                (sum.clone(), self.binary("icmp ult", &sum, &a)?)
            }
            Op::ISubBorrow => (self.binary("sub", &a, &b)?, self.binary("icmp ult", &a, &b)?),
            _ => {
                let low = self.binary("mul", &a, &b)?;
                let sign = if op == Op::SMulExtended { Signed } else { Unsigned };
                let factors = [a, b].map(|factor| factor.with_sign(sign));
                return Ok([low.clone(), self.built_in("mul_hi", &low.ty, factors, PURE)?]);
            }
        };
        Ok([low, self.cast("zext", carries, &a.ty)?])
    }

    fn bit_field(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        require!(ty.is_integer(), Error::WrongType { ty: ty.to_string(), expected: "an integer" });
        let mut operands = self.all_values(instruction.words)?;
        let width = Value::number(ty, ty.bits().into());
        let mut take_amount = |reader: &mut Self| {
            let Some(amount) = operands.pop() else { return Err(Error::MissingOperand) };
            let amount = reader.resize(amount, ty.bits(), Unsigned)?;
            reader.gather(ty, |_, _| Ok(amount.clone()))
        };
        let count = take_amount(self)?;
        let offset = take_amount(self)?;
        let unused = self.binary("sub", &width, &count)?;
        // An empty field may need a shift by the whole width, whose result is not taken.
        let (field, if_empty) = match (instruction.op, &operands[..]) {
            (Op::BitFieldInsert, [base, inserted]) => {
                let ones = self.binary("lshr", &Value::number(ty, u128::MAX), &unused)?;
                let mask = self.binary("shl", &ones, &offset)?;
                let moved = self.binary("shl", inserted, &offset)?;
                let changes = self.binary("xor", base, &moved)?;
                let changes = self.binary("and", &changes, &mask)?;
                (self.binary("xor", base, &changes)?, base.clone())
            }
            (op @ (Op::BitFieldSExtract | Op::BitFieldUExtract), [base]) => {
                let above = self.binary("sub", &unused, &offset)?;
                let at_top = self.binary("shl", base, &above)?;
                let shift = if op == Op::BitFieldSExtract { "ashr" } else { "lshr" };
                (self.binary(shift, &at_top, &unused)?, Value::null(ty))
            }
            _ => return Err(Error::WrongOperandCount),
        };
        let is_empty = self.with_number("icmp eq", &count, 0)?;
        self.select(&is_empty, &if_empty, &field)
    }
}
