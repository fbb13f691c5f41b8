//! What fences need to know of the whole kernel.

use crate::ir::{Function, ImageOp, Op, Space};

/// What a kernel, or any of its subroutines, does that fences must allow for.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    pub uses_local_memory: bool,
    pub writes_images: bool,
    /// It reads an image that it may write.
    pub rereads_images: bool,
}

impl Habits {
    pub fn of(functions: &[Function]) -> Habits {
        let mut habits = Habits::default();
        for inst in functions.iter().flat_map(Function::insts) {
            habits.uses_local_memory |= inst.op.space() == Some(Space::Local);
            habits.writes_images |= matches!(inst.op, Op::Image(..)) && inst.op.has_effect();
            habits.rereads_images |= matches!(inst.op, Op::Image(_, ImageOp::Read));
        }
        habits
    }
}
