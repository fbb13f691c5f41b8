//! What a kernel makes of the work-items that share a thread.

use super::uniformity::Uniformity;
use crate::ir::{Function, Op, Space};

/// Whether an operation's outcome may depend on which they are. Programs share memory within a
/// thread and with no barrier, knowing that its lanes keep step.
pub fn is_visible_in(op: Op) -> bool {
    op.is_about_lanes()
        || op.space() == Some(Space::Local)
        || matches!(op, Op::Atomic(..))
        || matches!(op, Op::Load(access) | Op::Store(access) if access.volatile)
}

/// Whether they had better be a square than a row. A square touches a quarter as many cache lines
/// of an image, and up to four times as many of a buffer.
pub fn prefers_squares(functions: &[Function]) -> bool {
    let ops = || functions.iter().flat_map(Function::insts).map(|inst| inst.op);
    let on_images = ops().filter(|op| matches!(op, Op::Image(..))).count();
    let on_buffers = |function: &Function| {
        let uniformity = Uniformity::estimate(function);
        let global =
            function.insts().filter(|it| it.op.space().is_some_and(|s| s.alias_class() == 0));
        global.filter(|inst| !uniformity.is_uniform(inst.args[0])).count()
    };
    on_images > 0
        && ops().any(|op| op == Op::LocalId(1))
        && !ops().any(is_visible_in)
        && on_images >= functions.iter().map(on_buffers).sum()
}
