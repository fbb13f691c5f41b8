//! Turns IR operands into regions, source modifiers and immediates.

use self::Spread::{Uniform, Varying};
use super::Selector;
use crate::ir::Sign::{self, Signed, Unsigned};
use crate::ir::{Alu, Const, Convert, Op, Operand, Type};
use crate::machine::{Inst, Kind, Lanes, Ref, VReg};
use gen_isa::{Opcode, Operand as GenOperand, Type as GenType};

/// How many elements a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// One, which all lanes share.
    Uniform,
    /// One for each lane.
    Varying,
}

/// Where a value's bytes are, before they are given a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// `None` for r0, which is never allocated.
    pub vreg: Option<VReg>,
    pub offset: u32,
    /// The bytes from one lane to the next.
    pub step: u32,
    pub spread: Spread,
}

impl Slot {
    pub fn new(vreg: VReg, step: u32, spread: Spread) -> Slot {
        Slot { vreg: Some(vreg), offset: 0, step, spread }
    }

    /// A dword of the thread's header.
    pub fn header(dword: u32) -> Slot {
        Slot { vreg: None, offset: 4 * dword, step: 4, spread: Uniform }
    }

    pub fn is_uniform(self) -> bool {
        self.spread == Uniform
    }

    pub fn offset_by(self, bytes: u32) -> Slot {
        Slot { offset: self.offset + bytes, ..self }
    }

    pub fn write(self, ty: GenType) -> Ref {
        let stride = self.step as usize / ty.bytes();
        let operand = GenOperand::at(self.offset as usize, ty).strided(stride as u8);
        Ref { vreg: self.vreg, operand, merges: false }
    }

    pub fn read(self, ty: GenType) -> Ref {
        self.write(ty).map(|operand| if self.is_uniform() { operand.scalar() } else { operand })
    }
}

/// The type in which to read a value.
pub fn gen_type(ty: Type, sign: Sign) -> GenType {
    let integer = if sign == Signed { GenType::signed } else { GenType::unsigned };
    match ty {
        Type::F16 => GenType::Hf,
        Type::F32 => GenType::F,
        Type::F64 => GenType::Df,
        Type::Bool => integer(4),
        _ => integer(ty.bytes() as usize),
    }
}

/// The type in which to write one: a byte fills its word.
pub fn slot_type(ty: Type, sign: Sign) -> GenType {
    gen_type(if ty == Type::I8 { Type::I16 } else { ty }, sign)
}

/// An immediate that reads as `constant` does in type `ty`, in at most 32 bits if it can be.
fn immediate(constant: Const, ty: GenType) -> GenOperand {
    let is_signed = ty.is_signed_integer() || constant.ty() == Type::Bool;
    let bits = if is_signed { constant.signed() as u64 } else { constant.bits() };
    let ty = match ty {
        GenType::B => GenType::W,
        GenType::Ub => GenType::Uw,
        GenType::Q if i32::try_from(bits as i64).is_ok() => GenType::D,
        GenType::Uq if u32::try_from(bits).is_ok() => GenType::Ud,
        other => other,
    };
    GenOperand::immediate(bits, ty)
}

impl Selector<'_> {
    /// Finds `operand`'s bytes, inside a wider value if it is a part of one.
    pub(super) fn locate(&mut self, operand: Operand) -> Slot {
        let value = match operand {
            Operand::Value(value) => value,
            Operand::Const(constant) => return self.load_constant(constant),
        };
        let Some(inst) = self.nearby(operand) else { return self.slot(value) };
        // A quadword region takes twice the instructions, so several users share one move.
        let is_cheap = || {
            self.function.type_of(inst.args[0]) != Type::I64
                || self.has_one_use(operand)
                || self.layout.uniformity.is_uniform(operand)
        };
        match inst.op {
            Op::Convert(Convert::Bitcast) => self.locate(inst.args[0]),
            Op::Shuffle if let Some(lane) = inst.args[1].bits() => {
                self.locate_lane(inst.args[0], lane)
            }
            // A Boolean is a dword of equal bits already.
            Op::Convert(Convert::SignExtend)
                if [inst.args[0], operand].map(|x| self.function.type_of(x))
                    == [Type::Bool, Type::I32] =>
            {
                self.locate(inst.args[0])
            }
            Op::Convert(Convert::High) if is_cheap() => self.locate(inst.args[0]).offset_by(4),
            Op::Convert(Convert::Truncate) if is_cheap() => {
                self.locate_low_part(inst.args[0], self.function.type_of(value).bytes())
            }
            _ => self.slot(value),
        }
    }

    /// Finds the lowest `bytes` of `whole`, which may be some higher bytes of another value.
    pub(super) fn locate_low_part(&mut self, whole: Operand, bytes: u32) -> Slot {
        if let Some(shift) = self.nearby(whole)
            && let Op::Alu(Alu::ShrU | Alu::ShrS) = shift.op
            && let Some(count) = shift.args[1].bits().and_then(|bits| u32::try_from(bits).ok())
            && count % (8 * bytes) == 0
            && count < self.function.type_of(whole).bits()
        {
            return self.locate(shift.args[0]).offset_by(count / 8);
        }
        self.locate(whole)
    }

    fn load_constant(&mut self, constant: Const) -> Slot {
        let block = (self.layout.loop_depths[self.block.index()] == 0).then_some(self.block);
        if let Some(&slot) = self.constants.get(&(constant, block)) {
            return slot;
        }
        let slot = self.temporary(constant.ty().slot_bytes(), Uniform);
        let ty = slot_type(constant.ty().as_integer(), Unsigned);
        let load = Inst::mov(Lanes::SCALAR, slot.write(ty), immediate(constant, ty).into());
        match block {
            Some(_) => self.push(load),
            None => self.loop_constants.push(load),
        }
        self.constants.insert((constant, block), slot);
        slot
    }

    /// `operand` in a register, with no modifier.
    pub(super) fn register(&mut self, operand: Operand, ty: GenType) -> Ref {
        self.locate(operand).read(ty)
    }

    /// The same, or an immediate where a second source can be one.
    pub(super) fn register_or_immediate(&mut self, operand: Operand, ty: GenType) -> Ref {
        match operand.as_const().map(|constant| immediate(constant, ty)) {
            Some(immediate) if immediate.ty.bytes() <= 4 => immediate.into(),
            _ => self.register(operand, ty),
        }
    }

    /// Strips negations and absolute values from a float. Gives what is left, and a function that
    /// puts them back as source modifiers.
    pub(super) fn strip_signs(&self, mut x: Operand) -> (Operand, impl Fn(Ref) -> Ref + use<>) {
        let mut negate = false;
        let mut abs = false;
        while let Some(inst) = self.nearby(x) {
            match inst.op {
                Op::Alu(Alu::FNeg) => negate ^= !abs,
                Op::Alu(Alu::FAbs) => abs = true,
                _ => break,
            }
            x = inst.args[0];
        }
        (x, move |source: Ref| source.map(|operand| GenOperand { negate, abs, ..operand }))
    }

    pub(super) fn float(&mut self, operand: Operand) -> Ref {
        let (plain, with_signs) = self.strip_signs(operand);
        with_signs(self.register(plain, gen_type(self.function.type_of(operand), Signed)))
    }

    pub(super) fn float_or_immediate(&mut self, operand: Operand) -> Ref {
        match operand {
            Operand::Const(c) => self.register_or_immediate(operand, gen_type(c.ty(), Signed)),
            Operand::Value(_) => self.float(operand),
        }
    }

    /// The narrower region that `operand` extends, which an instruction can extend for itself.
    /// One that reads unsigned numbers can extend only with zeros.
    pub(super) fn unextended(&mut self, operand: Operand, read_as: Sign) -> Option<Ref> {
        let inst = self.nearby(operand)?;
        let inner = *inst.args.first()?;
        let (narrow, sign) = match (inst.op, inst.args.get(1).and_then(|mask| mask.bits())) {
            (Op::Convert(Convert::ZeroExtend), _) => (self.function.type_of(inner), Unsigned),
            (Op::Convert(Convert::SignExtend), _) => (self.function.type_of(inner), Signed),
            (Op::Alu(Alu::And), Some(0xff)) => (Type::I8, Unsigned),
            (Op::Alu(Alu::And), Some(0xffff)) => (Type::I16, Unsigned),
            _ => return None,
        };
        let is_legal = match self.function.type_of(operand) {
            Type::I32 => narrow != Type::Bool,
            Type::I64 => narrow == Type::I32,
            _ => false,
        };
        (is_legal && (read_as == Signed || sign == Unsigned))
            .then(|| self.locate_low_part(inner, narrow.bytes()).read(gen_type(narrow, sign)))
    }

    /// Two integer sources, of which one may be narrower than the other and the second immediate.
    pub(super) fn integer_pair(&mut self, x: Operand, y: Operand, sign: Sign) -> [Ref; 2] {
        let ty = gen_type(self.function.type_of(x), sign);
        if let Some(second) = self.unextended(y, sign) {
            return [self.register(x, ty), second];
        }
        let second = self.register_or_immediate(y, ty);
        let first = self.unextended(x, sign).filter(|_| second.operand.ty.bytes() == ty.bytes());
        [first.unwrap_or_else(|| self.register(x, ty)), second]
    }

    /// Makes `source` read a word in place of a byte.
    pub(super) fn widen_byte(&mut self, source: &mut Ref) {
        let GenOperand { ty, negate, .. } = source.operand;
        if ty.bytes() == 1 {
            let word = ty.resized(2);
            let spread = if source.operand.lane_offset(1) == 0 { Uniform } else { Varying };
            let slot = self.temporary(2, spread);
            self.mov(
                slot,
                slot.write(word),
                source.map(|byte| GenOperand { negate: false, ..byte }),
            );
            *source = slot.read(word).map(|word| GenOperand { negate, ..word });
        }
    }

    pub(super) fn copy(&mut self, to: Slot, from: Operand) {
        let ty = self.function.type_of(from);
        match from {
            Operand::Const(constant) => {
                let raw = slot_type(ty.as_integer(), Unsigned);
                self.mov(to, to.write(raw), immediate(constant, raw).into());
            }
            Operand::Value(_) => {
                let from = self.locate(from);
                self.copy_slot(to, from, ty);
            }
        }
    }

    /// Copies as integers, which keeps every bit of a float.
    pub(super) fn copy_slot(&mut self, to: Slot, from: Slot, ty: Type) {
        let raw = slot_type(ty.as_integer(), Unsigned);
        let is_odd_byte = from.offset % 2 == 1;
        self.mov(to, to.write(raw), from.read(if is_odd_byte { GenType::Ub } else { raw }));
    }

    pub(super) fn mov(&mut self, slot: Slot, dst: Ref, src: Ref) {
        self.compute(Kind::Alu(Opcode::Mov), slot, dst, &[src]);
    }
}
