//! Selects the pure operations.

use super::Selector;
use super::operand::Spread::Varying;
use super::operand::{Slot, gen_type, slot_type};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{self, Alu, Cond, Convert, Op, Operand, Type};
use crate::lower::has_native_longs;
use crate::machine::{Guard, HALF, Inst, Kind, Lanes, REGISTER_BYTES, Ref};
use gen_isa::{Condition, MathFunction, Opcode, Operand as GenOperand, Type as GenType};

/// Three-source instructions write at this alignment, even one lane (Beignet, commit bd8524f1).
const THREE_SOURCE_ALIGN: u32 = 16;

impl Selector<'_> {
    pub(super) fn select_arithmetic(&mut self, inst: &ir::Inst) {
        let to = self.slot(inst.results[0]);
        let ty = self.function.type_of(inst.results[0]);
        match (inst.op, &inst.args[..]) {
            _ if let Some(unclamped) = self.clamped_to_unit(inst) => self.saturate(to, unclamped),
            (Op::Alu(op), args) if ty.is_float() => self.float_operation(op, to, ty, args),
            (Op::Alu(op), &[x]) => self.integer_unary(op, to, ty, x),
            (Op::Alu(Alu::Or), &[x, y])
                if !to.is_uniform()
                    && let Some(bytes) = self.as_bytes(ty, x, y) =>
            {
                self.join_bytes(to, ty, bytes)
            }
            (Op::Alu(op), &[x, y]) => self.integer_binary(op, to, ty, x, y),
            (Op::Alu(op), &[x, y, sum]) => self.dot(op, to, x, y, sum),
            (Op::Cmp(cond), &[x, y]) => self.store_comparison(cond, to, x, y),
            (Op::Convert(convert @ (Convert::FloatToSigned | Convert::FloatToUnsigned)), &[x])
                if ty == Type::I8 && !self.lives_long[inst.results[0].index()] =>
            {
                let spread = self.saturated(convert, to, ty, x);
                self.slots[inst.results[0].index()] = Some(spread);
            }
            (Op::Convert(convert), &[x]) => self.conversion(convert, to, ty, x),
            (Op::Select, &[condition, yes, no]) => {
                let guard = self.guard(condition);
                self.choose(to, guard, yes, no);
            }
            (Op::Pack, &[low, high]) => {
                for (half, offset) in [(low, 0), (high, 4)] {
                    let source = self.register_or_immediate(half, GenType::Ud);
                    let dst = to.offset_by(offset).write(GenType::Ud).as_part(offset);
                    self.mov(to, dst, source);
                }
            }
            (Op::MulWide { signed }, &[x, y]) => {
                let sign = if signed { Signed } else { Unsigned };
                let from = gen_type(Type::I32, sign);
                let sources = [self.register(x, from), self.register_or_immediate(y, from)];
                self.compute(Kind::Alu(Opcode::Mul), to, to.write(gen_type(ty, sign)), &sources);
            }
            (Op::Copy, &[x]) => self.copy(to, x),
            (Op::LaneId, []) => self.number_lanes(to),
            (Op::ThreadSlot, []) => {
                let mask = GenOperand::ud(self.family.thread_slot_mask).into();
                let sources = [Slot::header(5).read(GenType::Ud), mask];
                self.compute(Kind::Alu(Opcode::And), to, to.write(GenType::Ud), &sources);
            }
            _ => unreachable!("`{}` is not arithmetic", inst.op),
        }
    }

    /// The float that `inst` clamps between 0 and 1.
    fn clamped_to_unit(&self, inst: &ir::Inst) -> Option<Operand> {
        let limits = |inst: &ir::Inst, op, limit| {
            (inst.op == Op::Alu(op) && inst.args[1] == Operand::f32(limit)).then(|| inst.args[0])
        };
        limits(self.nearby(limits(inst, Alu::FMin, 1.0)?)?, Alu::FMax, 0.0)
    }

    /// Saturation also makes 0 of a NaN. It is free on the instruction that computes `x`.
    fn saturate(&mut self, to: Slot, x: Operand) {
        match self.nearby(x).filter(|_| self.has_one_use(x)).map(|inst| (inst.op, &inst.args)) {
            Some((Op::Alu(op @ (Alu::FAdd | Alu::FSub | Alu::FMul | Alu::Fma)), args)) => {
                self.float_operation(op, to, Type::F32, args);
            }
            _ => {
                let source = self.float(x);
                self.mov(to, to.write(GenType::F), source);
            }
        }
        if let Some(last) = self.program.blocks[self.block.index()].last_mut()
            && let Kind::Alu(opcode) = last.kind
        {
            last.kind = Kind::Saturating(opcode);
        }
    }

    fn number_lanes(&mut self, to: Slot) {
        let eight = Lanes::unmasked(8);
        let first = to.write(GenType::Uw);
        self.push(Inst::mov(eight, first, GenOperand::immediate(0x7654_3210, GenType::V).into()));
        for lane in (8..self.program.simd).step_by(8) {
            let dst = to.offset_by(2 * lane).write(GenType::Uw).merging();
            let sources = [first, GenOperand::uw(lane as u16).into()];
            self.push(Inst::new(Kind::Alu(Opcode::Add), eight, &[dst], &sources));
        }
        if self.is_wide() {
            let all = Lanes::unmasked(self.program.simd);
            let sources = [first, GenOperand::uw(HALF.into()).into()];
            self.push(Inst::new(Kind::AddInUpperHalf, all, &[first], &sources));
        }
    }

    fn integer_unary(&mut self, op: Alu, to: Slot, ty: Type, x: Operand) {
        let source = self.register(x, gen_type(ty, op.sign()));
        let dst = to.write(slot_type(ty, Unsigned));
        let opcode = match op {
            Alu::Abs => return self.mov(to, dst, source.map(GenOperand::absolute)),
            Alu::LeadingZeros => Opcode::Lzd,
            Alu::PopCount => Opcode::Cbit,
            Alu::BitReverse => Opcode::Bfrev,
            _ => {
                // `fbl` gives all ones for 0.
                let found = self.temporary(4, to.spread);
                self.compute(Kind::Alu(Opcode::Fbl), found, found.write(GenType::Ud), &[source]);
                let sources = [found.read(GenType::Ud), GenOperand::ud(32).into()];
                return self.compute(minimum(), to, dst, &sources);
            }
        };
        self.compute(Kind::Alu(opcode), to, dst, &[source]);
    }

    fn integer_binary(&mut self, op: Alu, to: Slot, ty: Type, x: Operand, y: Operand) {
        use Alu::*;
        let read = gen_type(ty, op.sign());
        let mut dst = to.write(slot_type(ty, op.sign()));
        let mut plain = || [self.register(x, read), self.register_or_immediate(y, read)];
        let (kind, sources) = match op {
            MinS | MinU => (minimum(), plain()),
            MaxS | MaxU => (maximum(), plain()),
            AddSatS | AddSatU => {
                dst = to.write(read);
                (Kind::Saturating(Opcode::Add), plain())
            }
            Add => (Kind::Alu(Opcode::Add), self.integer_pair(x, y, Signed)),
            Sub => {
                let negated = self.register(y, read).map(GenOperand::negated);
                (Kind::Alu(Opcode::Add), [negated, self.register_or_immediate(x, read)])
            }
            Mul => match self.factors(ty, x, y) {
                [_, second]
                    if second.operand.ty.bytes() == 4 && !self.family.alu.has_dword_multiply =>
                {
                    return self.multiply_by_words(to, x, y);
                }
                factors => (Kind::Alu(Opcode::Mul), factors),
            },
            MulWord => {
                let first = self.unextended(x, Signed).unwrap_or_else(|| self.register(x, read));
                let narrow = self.unextended(y, Unsigned);
                let word = narrow.unwrap_or_else(|| self.locate_low_part(y, 2).read(GenType::Uw));
                (Kind::Alu(Opcode::Mul), [first, word])
            }
            MulHighS | MulHighU => {
                let sources = plain();
                return self.multiply_high(to, read, sources);
            }
            Xor if y.bits() == Some(ty.mask()) => {
                let source = self.register(x, read);
                return self.compute(Kind::Alu(Opcode::Not), to, dst, &[source]);
            }
            Or if let Some((x, count)) = self.rotation(ty, x, y) => {
                dst = to.write(GenType::Ud);
                (
                    Kind::Alu(Opcode::Rol),
                    [self.register(x, GenType::Ud), GenOperand::ud(count).into()],
                )
            }
            And => (Kind::Alu(Opcode::And), self.logic_pair(ty, x, y)),
            Or => (Kind::Alu(Opcode::Or), self.logic_pair(ty, x, y)),
            Xor => (Kind::Alu(Opcode::Xor), self.logic_pair(ty, x, y)),
            Shl => (Kind::Alu(Opcode::Shl), self.shift_pair(op, read, x, y)),
            ShrS => (Kind::Alu(Opcode::Asr), self.shift_pair(op, read, x, y)),
            ShrU => (Kind::Alu(Opcode::Shr), self.shift_pair(op, read, x, y)),
            DivS | DivU => (Kind::Math(MathFunction::IntQuotient), self.packed_pair(x, y, read)),
            RemS | RemU => (Kind::Math(MathFunction::IntRemainder), self.packed_pair(x, y, read)),
            _ => unreachable!("`{}` is lowered before selection", op.name()),
        };
        self.compute(kind, to, dst, &sources);
    }

    /// Each source's type gives the sign of its bytes.
    fn dot(&mut self, op: Alu, to: Slot, x: Operand, y: Operand, sum: Operand) {
        let first = if op == Alu::DotU { GenType::Ud } else { GenType::D };
        let second = if op == Alu::DotS { GenType::D } else { GenType::Ud };
        let sources = [self.packed(sum, first), self.packed(x, first), self.packed(y, second)];
        self.align(to, THREE_SOURCE_ALIGN);
        self.compute(Kind::Alu(Opcode::Dp4a), to, to.write(first), &sources);
    }

    /// The dword of which `x` and `y` are the two parts of a left rotation, and its count.
    fn rotation(&self, ty: Type, x: Operand, y: Operand) -> Option<(Operand, u32)> {
        let shift = |op: Alu| {
            let inst =
                [x, y].into_iter().find_map(|z| self.nearby(z).filter(|i| i.op == op.into()))?;
            Some((inst.args[0], inst.args[1].bits()? as u32))
        };
        let left = shift(Alu::Shl)?;
        let right = shift(Alu::ShrU)?;
        let is_whole = left.0 == right.0 && left.1 % 32 + right.1 % 32 == 32;
        (self.family.alu.has_rotate && ty == Type::I32 && is_whole).then_some(left)
    }

    /// A dword times a word runs at twice the rate, and takes the word second.
    fn factors(&mut self, ty: Type, x: Operand, y: Operand) -> [Ref; 2] {
        let read = gen_type(ty, Signed);
        if ty != Type::I32 {
            let first = self.unextended_byte(x).unwrap_or_else(|| self.register(x, read));
            let second = self.unextended_byte(y);
            return [first, second.unwrap_or_else(|| self.register_or_immediate(y, read))];
        }
        let small = y.as_const().and_then(|constant| {
            let signed = i16::try_from(constant.signed()).map(GenOperand::w);
            signed.or(u16::try_from(constant.signed()).map(GenOperand::uw)).ok()
        });
        match (self.unextended(x, Signed), small.map(Ref::from).or(self.unextended(y, Signed))) {
            (Some(first), Some(second)) => [first, second],
            (None, Some(second)) => [self.register(x, read), second],
            (Some(second), None) => [self.register(y, read), second],
            (None, None) => [self.register(x, read), self.register_or_immediate(y, read)],
        }
    }

    /// The byte that a word extends.
    fn unextended_byte(&mut self, word: Operand) -> Option<Ref> {
        let inst = self.nearby(word)?;
        let Op::Convert(convert @ (Convert::ZeroExtend | Convert::SignExtend)) = inst.op else {
            return None;
        };
        let types = [inst.args[0], word].map(|x| self.function.type_of(x));
        (types == [Type::I8, Type::I16])
            .then(|| self.register(inst.args[0], gen_type(Type::I8, convert.sign())))
    }

    /// Of the product with `y`'s high word, only the low word matters.
    fn multiply_by_words(&mut self, to: Slot, x: Operand, y: Operand) {
        let dword = GenType::Ud;
        let word = GenType::Uw;
        let upper = self.temporary(4, to.spread);
        for (product, offset) in [(upper, 2), (to, 0)] {
            let factor = match y.bits() {
                Some(bits) => GenOperand::uw((bits >> (8 * offset)) as u16).into(),
                None => self.locate(y).offset_by(offset).read(word),
            };
            let sources = [self.register(x, dword), factor];
            self.compute(Kind::Alu(Opcode::Mul), product, product.write(dword), &sources);
        }
        let high = to.offset_by(2);
        let terms = [high.read(word), upper.read(word)];
        self.compute(Kind::Alu(Opcode::Add), to, high.write(word).merging(), &terms);
    }

    /// The result's channels must line up with the accumulator's. Gen7 needs them all enabled
    /// (Beignet, commit 2b16af28).
    fn multiply_high(&mut self, to: Slot, ty: GenType, sources: [Ref; 2]) {
        if to.is_uniform() || !self.family.alu.truncates_multiplier_implicitly {
            self.align(to, REGISTER_BYTES);
            return self.compute(Kind::MultiplyHigh, to, to.write(ty), &sources);
        }
        let lanes = Lanes::unmasked(self.program.simd);
        let all = self.elements(self.program.simd, Type::I32);
        self.push(Inst::new(Kind::MultiplyHigh, lanes, &[all.write(ty)], &sources));
        self.copy_slot(to, all, Type::I32);
    }

    fn align(&mut self, slot: Slot, bytes: u32) {
        let storage = slot.vreg.map(|vreg| &mut self.program.storage[vreg.index()]);
        storage.into_iter().for_each(|storage| storage.align = storage.align.max(bytes));
    }

    fn logic_pair(&mut self, ty: Type, x: Operand, y: Operand) -> [Ref; 2] {
        let read = gen_type(ty, Signed);
        let (x, y) = if self.complement_of(y).is_some() { (y, x) } else { (x, y) };
        match self.complement_of(x).filter(|_| self.family.alu.logic_negation_inverts) {
            Some(plain) => [
                self.register(plain, read).map(GenOperand::negated),
                self.register_or_immediate(y, read),
            ],
            None => self.integer_pair(x, y, Signed),
        }
    }

    fn shift_pair(&mut self, op: Alu, read: GenType, x: Operand, count: Operand) -> [Ref; 2] {
        let is_dword = read.bytes() == 4;
        let narrow = if op == Alu::Shl && is_dword { self.unextended(x, Signed) } else { None };
        let count_type = read.resized(read.bytes().min(4));
        let count = self.register_or_immediate(count, count_type);
        [narrow.unwrap_or_else(|| self.register(x, read)), count]
    }

    fn packed_pair(&mut self, x: Operand, y: Operand, ty: GenType) -> [Ref; 2] {
        [self.packed(x, ty), self.packed(y, ty)]
    }

    /// A source for the math unit or a three-source instruction, which take no strides. A
    /// scalar double cannot be broadcast.
    fn packed(&mut self, operand: Operand, ty: GenType) -> Ref {
        let (plain, with_signs) = self.strip_signs(operand);
        let bytes = ty.bytes() as u32;
        if bytes == 8 && self.layout.uniformity.is_uniform(plain) {
            return with_signs(self.spread_by_dwords(plain).read(ty));
        }
        let mut slot = self.locate(plain);
        let broadcasts = bytes == 4 || bytes == 2 && self.family.alu.broadcasts_halves;
        let is_usable = if slot.is_uniform() { broadcasts } else { slot.step == bytes };
        if !is_usable {
            let spread = self.temporary(bytes, Varying);
            self.copy_slot(spread, slot, self.function.type_of(plain));
            slot = spread;
        }
        with_signs(slot.read(ty))
    }

    /// Only one of the two pipes moves quadwords, and the arithmetic on doubles needs that one.
    fn spread_by_dwords(&mut self, scalar: Operand) -> Slot {
        let spread = self.temporary(8, Varying);
        for offset in [0, 4] {
            let half = match scalar.bits() {
                Some(bits) => GenOperand::ud((bits >> (8 * offset)) as u32).into(),
                None => self.locate(scalar).offset_by(offset).read(GenType::Ud),
            };
            self.mov(spread, spread.offset_by(offset).write(GenType::Ud).as_part(offset), half);
        }
        spread
    }

    fn float_operation(&mut self, op: Alu, to: Slot, ty: Type, args: &[Operand]) {
        let x = args[0];
        let y = args[args.len() - 1];
        let read = gen_type(ty, Signed);
        let mut pair = || vec![self.float(x), self.float_or_immediate(y)];
        let (kind, sources) = match op {
            Alu::FAdd => (Kind::Alu(Opcode::Add), pair()),
            Alu::FMul => (Kind::Alu(Opcode::Mul), pair()),
            Alu::FMin => (minimum(), pair()),
            Alu::FMax => (maximum(), pair()),
            Alu::FSub => {
                let sources = match y.as_const() {
                    Some(constant) => {
                        let negated = Operand::constant(ty, constant.bits() ^ ty.sign_bit());
                        vec![self.float(x), self.float_or_immediate(negated)]
                    }
                    None => {
                        vec![self.float(y).map(GenOperand::negated), self.float_or_immediate(x)]
                    }
                };
                (Kind::Alu(Opcode::Add), sources)
            }
            Alu::Fma => {
                self.align(to, THREE_SOURCE_ALIGN);
                let order = [args[2], args[0], args[1]];
                (Kind::Alu(Opcode::Mad), order.map(|arg| self.packed(arg, read)).to_vec())
            }
            Alu::FNeg => (Kind::Alu(Opcode::Mov), vec![self.float(x).map(GenOperand::negated)]),
            Alu::FAbs => (Kind::Alu(Opcode::Mov), vec![self.float(x).map(GenOperand::absolute)]),
            _ => (single_precision(op), args.iter().map(|&arg| self.packed(arg, read)).collect()),
        };
        self.compute(kind, to, to.write(read), &sources);
    }

    /// `cmp` writes all ones or zero, in the width of what it compares.
    fn store_comparison(&mut self, cond: Cond, to: Slot, x: Operand, y: Operand) {
        let test = self.comparison(cond, x, y);
        let ty = self.function.type_of(x);
        if ty.bits() == 32 {
            let dst = to.write(gen_type(ty, Signed));
            self.compute(Kind::Conditional(Opcode::Cmp, test.condition), to, dst, &test.operands);
        } else {
            let guard = Guard { tests: vec![test], any: false, inverted: false };
            self.choose(to, guard, Operand::i32(u32::MAX), Operand::i32(0));
        }
    }

    fn choose(&mut self, to: Slot, mut guard: Guard, mut yes: Operand, mut no: Operand) {
        if yes.as_const().is_some() {
            std::mem::swap(&mut yes, &mut no);
            guard.inverted = !guard.inverted;
        }
        let ty = self.function.type_of(yes).as_integer();
        let read = gen_type(ty, Signed);
        let sources = [self.register(yes, read), self.register_or_immediate(no, read)];
        let dst = to.write(slot_type(ty, Signed));
        let select = Inst::new(Kind::Alu(Opcode::Sel), self.lanes(to.spread), &[dst], &sources);
        self.push(Inst { guard: Some(guard), ..select });
    }

    fn conversion(&mut self, convert: Convert, to: Slot, ty: Type, x: Operand) {
        use Convert::*;
        let from = self.function.type_of(x);
        let sign = convert.sign();
        let source = match convert {
            Bitcast => return self.copy(to, x),
            Truncate | High => {
                let part = match convert {
                    High => self.locate(x).offset_by(4),
                    _ => self.locate_low_part(x, ty.bytes()),
                };
                return self.copy_slot(to, part, ty);
            }
            ZeroExtend | SignExtend if ty == Type::I64 && !has_native_longs(self.family) => {
                return self.extend_by_dwords(convert, to, x);
            }
            ZeroExtend | SignExtend if from == Type::Bool => {
                let guard = self.guard(x);
                let truth = Operand::constant(ty, if sign == Signed { u64::MAX } else { 1 });
                return self.choose(to, guard, truth, Operand::constant(ty, 0));
            }
            ZeroExtend | SignExtend if (from, ty) == (Type::I8, Type::I64) => {
                let byte = gen_type(from, sign);
                let dword = gen_type(Type::I32, sign);
                let source = self.register(x, byte);
                let halfway = self.temporary(4, to.spread);
                self.mov(halfway, halfway.write(dword), source);
                halfway.read(dword)
            }
            FloatToSigned | FloatToUnsigned if matches!(ty, Type::I8 | Type::I16) => {
                let spread = self.saturated(convert, to, ty, x);
                return self.mov(
                    to,
                    to.write(slot_type(ty, sign)),
                    spread.read(gen_type(ty, sign)),
                );
            }
            _ if from.is_float() => self.float(x),
            _ => {
                let narrow = if ty == Type::F32 { self.unextended(x, sign) } else { None };
                narrow.unwrap_or_else(|| self.register(x, gen_type(from, sign)))
            }
        };
        let written = slot_type(ty, sign);
        let source = self.in_qwords_for(written, source);
        if source.operand.ty.bytes() <= written.bytes() {
            return self.mov(to, to.write(written), source);
        }
        // A narrower result keeps the source's stride (Mesa, `brw_eu_validate.c`).
        let spread = self.temporary(source.operand.ty.bytes() as u32, to.spread);
        self.mov(spread, spread.write(written), source);
        self.copy_slot(to, spread, ty);
    }

    /// Converts an `f32` to a byte or a word, which keeps the float's stride.
    fn saturated(&mut self, convert: Convert, like: Slot, ty: Type, x: Operand) -> Slot {
        let source = self.float(x);
        let spread = self.temporary(4, like.spread);
        let dst = spread.write(gen_type(ty, convert.sign()));
        self.compute(Kind::Saturating(Opcode::Mov), spread, dst, &[source]);
        spread
    }

    fn extend_by_dwords(&mut self, convert: Convert, to: Slot, x: Operand) {
        let low = match self.function.type_of(x) {
            Type::I32 => self.locate(x),
            _ => {
                let dword = self.temporary(4, to.spread);
                self.conversion(convert, dword, Type::I32, x);
                dword
            }
        };
        self.copy_slot(to, low, Type::I32);
        let high = to.offset_by(4).write(GenType::D).merging();
        if convert == Convert::SignExtend {
            let sources = [low.read(GenType::D), GenOperand::d(31).into()];
            self.compute(Kind::Alu(Opcode::Asr), to, high, &sources);
        } else {
            self.mov(to, high, GenOperand::d(0).into());
        }
    }

    /// Where the GPU demands it, moves a dword source to the stride and offset of a 64-bit result.
    fn in_qwords_for(&mut self, result: GenType, source: Ref) -> Ref {
        let GenOperand { ty, .. } = source.operand;
        let widens = result.bytes() == 8 && ty.bytes() < 8 && source.operand.lane_offset(1) > 0;
        if !(widens && self.family.regions.needs_aligned_qwords) {
            return source;
        }
        let spread = self.temporary(8, Varying);
        self.mov(spread, spread.write(ty), source);
        spread.read(ty)
    }
}

pub fn minimum() -> Kind {
    Kind::Conditional(Opcode::Sel, Condition::Less)
}

pub fn maximum() -> Kind {
    Kind::Conditional(Opcode::Sel, Condition::GreaterOrEqual)
}

fn single_precision(op: Alu) -> Kind {
    match op {
        Alu::Floor => Kind::Alu(Opcode::Rndd),
        Alu::Ceil => Kind::Alu(Opcode::Rndu),
        Alu::RoundToZero => Kind::Alu(Opcode::Rndz),
        Alu::RoundToEven => Kind::Alu(Opcode::Rnde),
        Alu::Reciprocal => Kind::Math(MathFunction::Inv),
        Alu::Sqrt => Kind::Math(MathFunction::Sqrt),
        Alu::ReciprocalSqrt => Kind::Math(MathFunction::Rsqrt),
        Alu::Exp2 => Kind::Math(MathFunction::Exp),
        Alu::Log2 => Kind::Math(MathFunction::Log),
        Alu::Sin => Kind::Math(MathFunction::Sin),
        Alu::Cos => Kind::Math(MathFunction::Cos),
        Alu::FDiv => Kind::Math(MathFunction::Fdiv),
        _ => unreachable!("`{}` has more than one precision", op.name()),
    }
}
