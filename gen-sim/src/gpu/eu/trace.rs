//! The lines of `--trace`.

use gen_isa::{Decoded, Instruction, Place, Type};

use crate::gpu::source::locate;
use crate::gpu::thread::Thread;
use crate::gpu::walker::Walker;

/// An instruction that has just executed, with the active lanes and what its destination holds.
pub fn trace_line(walker: &Walker, thread: &Thread, decoded: &Decoded) -> String {
    let Instruction { dst, lanes, .. } = decoded.instruction;
    let mut line = format!(
        "  {:08x} {}",
        thread.lanes.active,
        locate(walker, decoded.offset, &decoded.instruction)
    );
    if let Place::Grf(start) = dst.place {
        let (dst, count) = match decoded.instruction.message() {
            Some(descriptor) => (dst.retyped(Type::Ud), 8 * usize::from(descriptor.response)),
            None => (dst, lanes.into()),
        };
        line += " =>";
        for lane in 0..count {
            let element = thread
                .registers
                .element(usize::from(start) + dst.lane_offset(lane), dst.ty.bytes());
            line += &format!(" {element:x}");
        }
    }
    line + "\n"
}
