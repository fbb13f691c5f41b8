//! From an instruction to its micro-operations.

use std::cmp::Ordering;

use gen_isa::{Arf, Condition, Instruction, Opcode, Operand, Options, Place, Type};

use super::choice::{Choice, Role, Width};
use super::input::{Adjustment, Input, Lane, SIGN};
use super::micro::{Compiled, Micro, Test};
use super::transfer::{
    AddModes, Gather, ReadAccumulator, Scatter, SetNotifications, TouchFlags, WriteAccumulator,
};
use crate::gpu::eu::general::meets;
use crate::gpu::eu::operands::accumulator_index;
use crate::gpu::thread::temporary;

/// Each source has the temporary with its own number.
const RESULT: usize = temporary(3);
const ACCUMULATOR_ELEMENTS: usize = 32;

/// The routine of a type that has the number of lanes as `N`.
macro_rules! for_width {
    ($width:expr, $routine:ty) => {
        match $width {
            Width::One => {
                const N: usize = 1;
                Compiled::of::<$routine>()
            }
            Width::Eight => {
                const N: usize = 8;
                Compiled::of::<$routine>()
            }
            Width::Sixteen => {
                const N: usize = 16;
                Compiled::of::<$routine>()
            }
        }
    };
}

/// `blank` has the instruction's place and gate. Gives nothing if the instruction does not fit.
pub fn translate(instruction: &Instruction, blank: Micro) -> Option<Vec<Micro>> {
    let special = Options::SATURATE | Options::ACCUMULATOR_WRITE | Options::NO_DEPENDENCY_CHECK;
    let width = match instruction.lanes {
        _ if instruction.options.intersects(special) || !blank.gate.is_by_lane() => return None,
        1 => Width::One,
        ..=8 => Width::Eight,
        16 => Width::Sixteen,
        _ => return None,
    };
    let mut translation = Translation { instruction, width, blank, micros: Vec::new() };
    if let Some((routine, input)) = on_thread_state(instruction) {
        translation.push(routine, input, 0);
    } else {
        translation.compute(Choice::of(instruction)?)?;
    }
    Some(translation.micros)
}

/// The routine and input of the usual scalar instructions on cr0.0, n0.0 and the flags.
fn on_thread_state(instruction: &Instruction) -> Option<(Compiled, Input)> {
    let Instruction { opcode, dst, src, .. } = *instruction;
    let is = |register, it: Operand| {
        it.place == Place::Arf(register, 0) && it.ty == Type::Ud && !it.negate
    };
    let immediate = |value: Operand| {
        let is_unsigned = value.is_immediate() && matches!(value.ty, Type::Uw | Type::Ud);
        Some(Input {
            offset: 0,
            adjustment: Adjustment::of(value, instruction).filter(|_| is_unsigned)?,
        })
    };
    let is_plain = instruction.lanes == 1
        && instruction.has(Options::NO_MASK)
        && instruction.predicate.is_none()
        && instruction.condition.is_none();
    Some(match (opcode, src[0].place) {
        _ if !is_plain => return None,
        (Opcode::Or, _) if is(Arf::Control, dst) && is(Arf::Control, src[0]) => {
            (Compiled::of::<AddModes>(), immediate(src[1])?)
        }
        (Opcode::Mov, _) if is(Arf::Notification, dst) => {
            (Compiled::of::<SetNotifications>(), immediate(src[0])?)
        }
        (Opcode::Mov, Place::Arf(flag @ (Arf::Flag0 | Arf::Flag1), 0 | 2))
            if dst.is_null() && src[0].ty == Type::Uw =>
        {
            (Compiled::of::<TouchFlags>(), Input::packed(if flag == Arf::Flag0 { 0 } else { 32 }))
        }
        _ => return None,
    })
}

fn test(condition: Condition, ty: Type) -> Test {
    let orders = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
    Test {
        answers: orders.map(|order| u32::from(meets(condition, order)).wrapping_neg()),
        bias: if ty == Type::Ud { SIGN } else { 0 },
    }
}

struct Translation<'a> {
    instruction: &'a Instruction,
    width: Width,
    blank: Micro,
    micros: Vec<Micro>,
}

impl Translation<'_> {
    fn push(&mut self, routine: Compiled, input: Input, output: usize) {
        let inputs = [input, Input::default(), Input::default()];
        self.micros.push(Micro {
            routine: Some(routine),
            inputs,
            output: output as u16,
            ..self.blank
        });
    }

    fn compute(&mut self, choice: Choice) -> Option<()> {
        let Instruction { dst, condition, .. } = *self.instruction;
        let mut micro = self.blank;
        let mut uniform = 0;
        for (index, &source) in self.instruction.sources().iter().enumerate() {
            let is_uniform;
            (micro.inputs[index], is_uniform) =
                self.source(source, choice.lane_bytes, temporary(index))?;
            uniform |= u8::from(is_uniform) << index;
        }
        let is_packed = dst.ty.bytes() == choice.lane_bytes
            && (self.width == Width::One || dst.lane_offset(1) == choice.lane_bytes);
        let direct = if let Place::Grf(offset) = dst.place
            && is_packed
        {
            Some(offset)
        } else {
            None
        };
        micro.routine = Some((choice.routine)(self.width, uniform));
        micro.output = direct.unwrap_or(RESULT as u16);
        micro.test = condition.map(|it| test(it, choice.tested)).unwrap_or_default();
        self.micros.push(micro);
        if direct.is_none() && !dst.is_null() {
            // A comparison has changed the flags by now, which may be the predicate too.
            let has_lost_mask =
                choice.role == Role::Compares && self.instruction.predicate.is_some();
            self.scatter(dst).filter(|()| !has_lost_mask && choice.lane_bytes == 4)?;
        }
        if choice.role == Role::Computes && condition.is_some() {
            let routine = Some((Choice::comparison(choice.tested).routine)(self.width, 0b10));
            let inputs = [Input::packed(micro.output.into()), Input::default(), Input::default()];
            self.micros.push(Micro { routine, inputs, output: RESULT as u16, ..micro });
        }
        Some(())
    }

    /// The number of a float operand's first element, if the others follow it.
    fn in_accumulator(&self, operand: Operand) -> Option<usize> {
        let Place::Arf(register, offset) = operand.place else { return None };
        let index = |lane| accumulator_index(operand, register, offset, lane);
        let is_in_order =
            (0..self.instruction.lanes.into()).all(|lane| index(lane) == index(0) + lane);
        let fits = index(0) + 16 <= ACCUMULATOR_ELEMENTS;
        (operand.is_accumulator() && operand.ty == Type::F && is_in_order && fits).then(|| index(0))
    }

    /// Also tells whether it is the same in all lanes.
    fn source(
        &mut self,
        operand: Operand,
        lane_bytes: usize,
        spare: usize,
    ) -> Option<(Input, bool)> {
        let adjustment = Adjustment::of(operand, self.instruction)?;
        let step = usize::from(operand.region.stride(self.instruction.lanes)?) * operand.ty.bytes();
        let (routine, offset) = match operand.place {
            Place::Immediate(_) if operand.ty.is_vector() => return None,
            Place::Immediate(_) => return Some((Input { offset: 0, adjustment }, true)),
            Place::Grf(offset) if step == 0 || self.width == Width::One => {
                return Some((Input { offset, adjustment }, true));
            }
            Place::Grf(offset) => {
                let is_plain = operand.ty.bytes() == lane_bytes && !operand.negate && !operand.abs;
                if is_plain && step == lane_bytes {
                    return Some((Input::packed(offset.into()), false));
                }
                let gather = if lane_bytes == 4 { gather::<u32> } else { gather::<u64> };
                (gather(self.width, step)?, offset)
            }
            _ => (for_width!(self.width, ReadAccumulator<N>), self.in_accumulator(operand)? as u16),
        };
        self.push(routine, Input { offset, adjustment }, spare);
        Some((Input::packed(spare), false))
    }

    fn scatter(&mut self, dst: Operand) -> Option<()> {
        let width = self.width;
        let (routine, output) = match (dst.place, dst.ty.bytes(), dst.lane_offset(1)) {
            (Place::Grf(offset), bytes, step) => {
                let routine = match (bytes, if width == Width::One { bytes.max(2) } else { step }) {
                    (1, 2) => for_width!(width, Scatter<u16, 1, N>),
                    (2, 2) => for_width!(width, Scatter<u16, 2, N>),
                    (1, 4) => for_width!(width, Scatter<u32, 1, N>),
                    (2, 4) => for_width!(width, Scatter<u32, 2, N>),
                    (4, 8) if width == Width::Eight => Compiled::of::<Scatter<u64, 4, 8>>(),
                    _ => return None,
                };
                (routine, offset.into())
            }
            _ if self.instruction.opcode == Opcode::Cmp => return None,
            _ => (for_width!(width, WriteAccumulator<N>), self.in_accumulator(dst)?),
        };
        self.push(routine, Input::packed(RESULT), output);
        Some(())
    }
}

/// `step` is the bytes from one lane's element to the next.
fn gather<T: Lane>(width: Width, step: usize) -> Option<Compiled> {
    Some(match (step, width) {
        (1, Width::Eight) => Compiled::of::<Gather<u8, T, 8>>(),
        (2, Width::Eight) => Compiled::of::<Gather<u16, T, 8>>(),
        (4, Width::Eight) => Compiled::of::<Gather<u32, T, 8>>(),
        (8, Width::Eight) => Compiled::of::<Gather<u64, T, 8>>(),
        (1, Width::Sixteen) => Compiled::of::<Gather<u8, u32, 16>>(),
        (2, Width::Sixteen) => Compiled::of::<Gather<u16, u32, 16>>(),
        (4, Width::Sixteen) => Compiled::of::<Gather<u32, u32, 16>>(),
        _ => return None,
    })
}
