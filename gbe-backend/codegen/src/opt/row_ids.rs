//! Where a thread lies within one row of its group, all its lanes share the second and third ids.

use super::address;
use super::builder::rewrite;
use crate::ir::{Function, Op, Operand, Type};

/// The axes along which a thread of `simd` lanes has one id, and its group several.
pub fn shared_axes(function: &Function, simd: u32) -> Vec<u8> {
    let Some([x, y, z]) = function.geometry.group_size else { return Vec::new() };
    let axes = [(1, x, y), (2, x.saturating_mul(y), z)].into_iter();
    let shared = axes.filter(|&(_, before, side)| before.is_multiple_of(simd) && side > 1);
    shared.map(|(axis, ..)| axis).collect()
}

pub fn run(function: &mut Function, simd: u32) {
    let axes = shared_axes(function, simd);
    rewrite(function, |b, inst| match inst.op {
        Op::LocalId(axis) if axes.contains(&axis) => {
            let own = b.build(inst.op, Type::I16, &[]);
            let first = b.emit(Op::Shuffle, Type::I16, &[own, Operand::i32(0)]);
            b.replace(inst.results[0], first);
        }
        _ => b.keep(inst),
    });
    address::run(function);
}
