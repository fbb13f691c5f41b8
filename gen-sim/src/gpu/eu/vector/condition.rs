//! Tests a condition on all lanes at once.

use gen_isa::{Condition, Type};

use super::input::SIGN;
use crate::gpu::eu::general::meets;
use crate::gpu::thread::{Registers, each_lane, zip};

/// A condition, as its answers for less, equal, greater and unordered.
#[derive(Clone, Copy)]
pub struct Test {
    answers: [bool; 4],
    /// `None` for floats, else what to flip so that a signed comparison serves.
    pub bias: Option<u32>,
}

impl Test {
    pub fn new(condition: Condition, ty: Type) -> Option<Self> {
        use std::cmp::Ordering::*;
        let orders = [Some(Less), Some(Equal), Some(Greater), None];
        let bias = (ty != Type::F).then_some(if ty == Type::Ud { SIGN } else { 0 });
        (condition != Condition::Overflow)
            .then(|| Self { answers: orders.map(|order| meets(condition, order)), bias })
    }

    /// Stores all ones in the lanes where it holds.
    #[inline(always)]
    pub fn apply<const N: usize>(&self, registers: &mut Registers, [a, b]: [usize; 2], to: usize) {
        let ones = |holds: bool| u32::from(holds).wrapping_neg();
        let [less, equal, greater, unordered] = each_lane(|order| ones(self.answers[order]));
        let answer = |is_less, is_equal, is_greater| {
            let [is_less, is_equal, is_greater] = [ones(is_less), ones(is_equal), ones(is_greater)];
            less & is_less
                | equal & is_equal
                | greater & is_greater
                | unordered & !(is_less | is_equal | is_greater)
        };
        match self.bias {
            Some(bias) => registers.store::<N>(
                to,
                zip(registers.dwords(a), registers.dwords(b), |a, b| {
                    let a = (a ^ bias) as i32;
                    let b = (b ^ bias) as i32;
                    answer(a < b, a == b, a > b)
                }),
            ),
            None => registers.store::<N>(
                to,
                zip(registers.dwords(a), registers.dwords(b), |a, b| {
                    let a = f32::from_bits(a);
                    let b = f32::from_bits(b);
                    answer(a < b, a == b, a > b)
                }),
            ),
        }
    }
}
