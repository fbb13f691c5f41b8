//! Branches. Each lane has its own instruction pointer, and runs when the thread's equals it.
//!
//! Sources: the Ivy Bridge manual, volume 4 part 3, and for `goto` Intel's `FlowGraph.cpp`.

use gen_isa::{Decoded, Opcode, Operand, Options, Place};

use super::gate::Gate;
use crate::base::{Outcome, Rule, Violation};
use crate::gpu::thread::Thread;

fn register_offset(operand: Operand) -> Outcome<usize> {
    match operand.place {
        Place::Grf(offset) => Ok(offset.into()),
        _ => Err(Violation::new(
            Rule::Branches,
            "a branch's registers are general and directly addressed",
        )),
    }
}

/// Executes a branch, and returns the offset of the thread's next instruction.
#[inline(always)]
pub fn branch(thread: &mut Thread, decoded: &Decoded, gate: &Gate) -> Outcome<u32> {
    let instruction = &decoded.instruction;
    let here = decoded.offset as u32;
    let next = here.wrapping_add(decoded.length as u32);
    let mut jip = here.wrapping_add_signed(instruction.jip);
    let uip = here.wrapping_add_signed(instruction.uip);
    if instruction.opcode.has_jip() && !instruction.src[0].is_null() {
        let distance = thread.registers.dword(register_offset(instruction.src[0])?);
        jip = distance.wrapping_add(if instruction.opcode == Opcode::Jmpi { next } else { here });
    }
    thread.lanes.wake(here);

    // A scalar branch decides for the whole thread.
    let (_, predicate) = gate.evaluate(thread)?;
    let lanes = &mut thread.lanes;
    let (covered, holds) = match instruction.lanes {
        1 => (lanes.active, (predicate & 1).wrapping_neg()),
        _ => {
            (lanes.active & gate.all << instruction.first_lane, predicate << instruction.first_lane)
        }
    };
    let taken = covered & holds;
    let others = covered & !holds;
    let scalar_taken = instruction.lanes == 1 && holds != 0;

    let target = match instruction.opcode {
        Opcode::Jmpi => Some(if scalar_taken { jip } else { next }),
        Opcode::If => {
            lanes.park(lanes.active & !taken, jip);
            None
        }
        Opcode::Else => {
            let joins = instruction.has(Options::BRANCH_CONTROL);
            lanes.park(lanes.active, if joins { uip } else { jip });
            None
        }
        Opcode::Break => {
            lanes.park(taken, uip);
            lanes.broken |= taken;
            None
        }
        Opcode::Cont | Opcode::Halt => {
            lanes.park(taken, uip);
            None
        }
        Opcode::While if taken != 0 => {
            lanes.park(others, next);
            Some(jip)
        }
        Opcode::While => {
            let leaving = lanes.waiting_at(here);
            lanes.park(leaving, next);
            lanes.broken &= !leaving;
            Some(next)
        }
        Opcode::Goto if !instruction.has(Options::BRANCH_CONTROL) => {
            lanes.park(if thread.family.forward_goto_inverts { others } else { taken }, uip);
            None
        }
        Opcode::Goto if taken != 0 => {
            lanes.park(others, next);
            Some(uip)
        }
        Opcode::Call | Opcode::Calla if taken != 0 || scalar_taken => {
            lanes.park(lanes.active & !taken, next);
            let link = [next, std::mem::replace(&mut lanes.called, taken)];
            thread.registers.set_dwords(register_offset(instruction.dst)?, link, 0b11);
            Some(if instruction.opcode == Opcode::Calla { jip.wrapping_sub(here) } else { jip })
        }
        Opcode::Call | Opcode::Calla => Some(next),
        Opcode::Ret => {
            let [back, called] = thread.registers.dwords(register_offset(instruction.src[0])?);
            lanes.park(taken, back);
            lanes.called &= !taken;
            let returns = lanes.called == 0;
            if returns {
                lanes.called = called;
            }
            Some(if returns { back } else { next })
        }
        _ => None,
    };
    // The others go on if any lane does, and else skip to where lanes may be waiting.
    let target = target.unwrap_or_else(|| {
        lanes.wake(next);
        if lanes.active == 0 { jip } else { next }
    });
    lanes.wake(target);
    Ok(target)
}
