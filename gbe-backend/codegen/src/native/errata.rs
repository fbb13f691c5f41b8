//! The workarounds for the hardware's faults, one pass for each. Emission knows of none of them.
//!
//! A name that starts with `Wa` is Intel's for an erratum, and IGC is Intel's compiler.

use super::Pass;
use super::code::{Code, Inst, branch_reach};
use crate::machine::reserved::HEADER_REGISTER;
use gen_device::Family;
use gen_isa::{
    Arf, Condition, Flag, Instruction, Message, Opcode, Operand, Options, Place, REGISTER_BYTES,
    Type,
};

/// A thread copies its group's offset in local memory from r0.0 to sr0.1, or else all groups share
/// one (Beignet, commits `db86e874` and `effba636`).
pub const LOCAL_OFFSET: Pass = Pass {
    name: "local_offset",
    is_needed: |family, _| family.messages.needs_local_offset_copy,
    run: |code, _| copy_local_offset(code),
};

fn copy_local_offset(code: &mut Code) {
    let Some(&first) = code.insts().next().filter(|_| code.uses_local_memory) else { return };
    let offset = Operand::grf(0, 1, Type::Uw);
    let copy = first.companion(switching_move(Operand::arf(Arf::State, 2, Type::Uw), offset));
    // The first block may be a loop's, so the copy has its own.
    let block = code.new_block(vec![copy]);
    code.blocks.insert(0, block);
}

/// A comparison to null has Switch (WaCMPInstNullDstForcesThreadSwitch, Mesa's `brw_eu_emit.c`).
/// One of more than eight dwords or floats also has the type `:d` (WaCMPInstFlagDepClearedEarly,
/// Mesa's `brw_fs_generator.cpp`).
pub const NULL_COMPARE: Pass = Pass {
    name: "null_compare",
    is_needed: |family, _| {
        family.alu.needs_switch_on_null_compare || family.alu.needs_split_compare
    },
    run: mend_null_compares,
};

fn mend_null_compares(code: &mut Code, family: &Family) {
    // The parts of a comparison that was split are all treated as the whole would be.
    let are_parts_of_one = |first: &Inst, next: &Inst| {
        is_null_compare(&first.instruction)
            && is_null_compare(&next.instruction)
            && next.instruction.first_lane == first.instruction.first_lane + first.instruction.lanes
    };
    for parts in code.blocks.iter_mut().flat_map(|block| block.insts.chunk_by_mut(are_parts_of_one))
    {
        let lanes = parts.iter().map(|part| part.instruction.lanes).sum();
        for part in parts {
            mend_null_compare(&mut part.instruction, lanes, family);
        }
    }
}

fn is_null_compare(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Cmp && instruction.dst.is_null()
}

fn mend_null_compare(instruction: &mut Instruction, lanes: u8, family: &Family) {
    if !is_null_compare(instruction) {
        return;
    }
    if family.alu.needs_switch_on_null_compare {
        instruction.options |= Options::SWITCH;
    }
    if family.alu.needs_split_compare && lanes > 8 && instruction.dst.ty.bytes() == 4 {
        instruction.dst.ty = Type::D;
    }
}

/// Whether an instruction keeps the hardware's rules, once the passes here have mended it.
pub fn will_be_legal(mut instruction: Instruction, family: &Family) -> bool {
    let lanes = instruction.lanes;
    mend_null_compare(&mut instruction, lanes, family);
    gen_isa::validate(family, &instruction).is_empty()
}

/// An instruction with Switch follows each call (WaThreadSwitchAfterCall).
pub const SWITCH_AFTER_CALL: Pass = Pass {
    name: "switch_after_call",
    is_needed: |family, _| family.flow.needs_switch_after_call,
    run: |code, _| switch_after_calls(code),
};

fn switch_after_calls(code: &mut Code) {
    let idle = switching_move(Operand::null(Type::Ud), Operand::ud(0));
    for block in std::mem::take(&mut code.blocks) {
        let call = block.insts.last().filter(|last| last.instruction.opcode.is_call());
        // Jumps to the next block need not run it.
        let switch = call.map(|call| code.new_block(vec![call.companion(idle)]));
        code.blocks.push(block);
        code.blocks.extend(switch);
    }
}

/// n0 is cleared before each barrier message (WaResetN0BeforeGatewayMessage, in IGC).
pub const NOTIFICATION_RESET: Pass = Pass {
    name: "notification_reset",
    is_needed: |family, _| family.needs_notification_reset,
    run: |code, _| reset_notifications(code),
};

fn reset_notifications(code: &mut Code) {
    let reset = switching_move(Operand::arf(Arf::Notification, 0, Type::Ud), Operand::ud(0));
    insert_before(code, reset, |instruction| {
        instruction.opcode.is_send()
            && instruction.message().is_some_and(|sent| sent.message == Message::Barrier)
    });
}

/// A thread fences its writes before it ends (Wa_1807084924, in IGC 1.0.17537).
pub const FINAL_FENCE: Pass = Pass {
    name: "final_fence",
    is_needed: |family, _| family.messages.needs_fence_before_eot,
    run: |code, _| fence_before_the_end(code),
};

fn fence_before_the_end(code: &mut Code) {
    let global = Message::Fence { commit: true, flushes: 0 };
    let local = code.uses_local_memory.then_some(Message::LocalFence);
    insert_before_the_end(code, |payload| {
        // The replies go to the last message's payload, whose writing then waits for them.
        let send = |fence| Instruction::send(fence, 8, Some(payload), 0, None);
        let fences = [global].into_iter().chain(local);
        fences.map(|fence| send(fence).expect("a fence has a descriptor").no_mask()).collect()
    });
}

/// A flag that was written is read before the thread ends (WaClearArfDependenciesBeforeEot).
pub const UNREAD_FLAGS: Pass = Pass {
    name: "unread_flags",
    is_needed: |family, _| family.needs_flag_read_before_eot,
    run: |code, _| read_flags_before_the_end(code),
};

fn read_flags_before_the_end(code: &mut Code) {
    let unread = maybe_unread_flags(code);
    let flags = Flag::ALL.iter().filter(|&&flag| unread & 1 << flag as u8 != 0);
    let read = |flag: &Flag| Instruction::mov(1, Operand::null(Type::Uw), flag.operand()).no_mask();
    insert_before_the_end(code, |_| flags.clone().map(read).collect());
}

/// One bit for each flag that a block of the kernel's machine code writes and leaves unread.
fn maybe_unread_flags(code: &Code) -> u8 {
    const FLAG_LANES: u8 = 16;
    let mut unread = 0;
    let mut left_unread = 0;
    for block in &code.blocks {
        if block.origin.is_some() {
            left_unread |= unread;
        }
        for inst @ Inst { instruction, .. } in &block.insts {
            let first = instruction.flag as u8 + instruction.first_lane / FLAG_LANES;
            let used = ((1 << instruction.lanes.div_ceil(FLAG_LANES)) - 1) << first;
            if inst.ends_thread() {
                return left_unread | unread;
            } else if instruction.opcode.is_call() {
                // A subroutine may do anything with them.
                return u8::MAX;
            } else if instruction.writes_flag() {
                unread |= used;
            } else if instruction.predicate.is_some() {
                unread &= !used;
            }
        }
    }
    left_unread | unread
}

/// A `csel` that changes nothing comes before each branch and each load that has a predicate
/// (Wa_16012061344, in IGC).
pub const IDLE_CSEL: Pass = Pass {
    name: "idle_csel",
    is_needed: |family, _| family.flow.needs_idle_csel,
    run: |code, _| add_idle_csels(code),
};

fn add_idle_csels(code: &mut Code) {
    // IGC's is of r0, for which messages that take that as their header would have to wait.
    let words = Operand::grf(HEADER_REGISTER, 0, Type::W);
    let csel = Instruction::new(Opcode::Csel, 4, words, &[words; 3]);
    insert_before(code, csel.with_condition(Condition::Equal, Flag::ALL[0]).no_mask(), |next| {
        let is_load = next.opcode.is_send() && !next.dst.is_null();
        next.predicate.is_some() && (is_load || next.opcode.is_branch())
    });
}

/// The message that ends the thread is not the last instruction (Wa_16013338947, in IGC).
pub const FINAL_NOP: Pass = Pass {
    name: "final_nop",
    is_needed: |family, _| family.flow.needs_nop_after_eot,
    run: |code, _| add_final_nop(code),
};

fn add_final_nop(code: &mut Code) {
    let last = code.blocks.last().and_then(|block| block.insts.last());
    if let Some(&end) = last.filter(|last| last.ends_thread()) {
        let block = code.new_block(vec![end.companion(Instruction::bare(Opcode::Nop, 1))]);
        code.blocks.push(block);
    }
}

/// No two-register destination directly follows `pow` or `fdiv` (`hasFdivPowWA`, in IGC).
pub const POW_GAP: Pass = Pass {
    name: "pow_gap",
    is_needed: |family, _| family.alu.needs_gap_after_pow,
    run: leave_gaps_after_pow,
};

fn leave_gaps_after_pow(code: &mut Code, family: &Family) {
    let mut last_math = None;
    insert_before(code, Instruction::bare(Opcode::Nop, 1), |next| {
        let clashes = |math| !gen_isa::validate_successor(family, math, next).is_empty();
        let needs_gap = last_math.as_ref().is_some_and(clashes);
        last_math = (next.opcode == Opcode::Math).then_some(*next);
        needs_gap
    });
}

/// A `jmpi` that does not reach is encoded as an addition to `ip`. Beignet gives that no predicate,
/// and jumps over it instead (`GenEncoder::patchJMPI`).
pub const FAR_JUMPS: Pass = Pass {
    name: "far_jumps",
    is_needed: |family, _| family.flow.has_short_jmpi,
    run: split_far_jumps,
};

/// Whether [`FAR_JUMPS`] makes two instructions of each `jmpi` that has a predicate.
pub fn splits_jumps(code: &Code, family: &Family) -> bool {
    family.flow.has_short_jmpi && code.instruction_count() > branch_reach(family)
}

fn split_far_jumps(code: &mut Code, family: &Family) {
    if !splits_jumps(code, family) {
        return;
    }
    let mut blocks = std::mem::take(&mut code.blocks).into_iter().peekable();
    while let Some(mut block) = blocks.next() {
        let mut far = None;
        if let Some(jump) = block.insts.last_mut()
            && jump.instruction.opcode == Opcode::Jmpi
            && let Some(predicate) = jump.instruction.predicate
            && let Some(next) = blocks.peek()
        {
            let instruction = Instruction::branch(Opcode::Jmpi, 1);
            far = Some(code.new_block(vec![Inst { instruction, ..*jump }]));
            jump.instruction.predicate = Some(!predicate);
            jump.targets = Some(next.label.into());
        }
        code.blocks.push(block);
        code.blocks.extend(far);
    }
}

/// An unmasked scalar move, after which the EU turns to another thread.
fn switching_move(to: Operand, from: Operand) -> Instruction {
    Instruction::mov(1, to, from).no_mask().with_options(Options::SWITCH)
}

/// Puts `added` before each instruction that `needs_it`, which sees them all in order.
fn insert_before(
    code: &mut Code,
    added: Instruction,
    mut needs_it: impl FnMut(&Instruction) -> bool,
) {
    for block in &mut code.blocks {
        let needy = |&index: &usize| needs_it(&block.insts[index].instruction);
        let mut places =
            Vec::from_iter((0..block.insts.len()).filter(needy)).into_iter().peekable();
        if places.peek().is_none() {
            continue;
        }
        for (index, inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
            block.insts.extend(places.next_if_eq(&index).map(|_| inst.companion(added)));
            block.insts.push(inst);
        }
    }
}

/// Adds instructions before the message that ends the thread, and before the writing of its
/// payload. `added` is given the number of the payload's register.
fn insert_before_the_end(code: &mut Code, added: impl Fn(usize) -> Vec<Instruction>) {
    for block in &mut code.blocks {
        let Some((end, earlier)) = block.insts.split_last() else { continue };
        if end.ends_thread()
            && let payload @ Place::Grf(offset) = end.instruction.src[0].place
        {
            let writes_payload = |inst: &Inst| inst.instruction.dst.place == payload;
            let place = earlier.len() - usize::from(earlier.last().is_some_and(writes_payload));
            let next = block.insts[place];
            let added = added(usize::from(offset) / REGISTER_BYTES);
            block.insts.splice(place..place, added.into_iter().map(|new| next.companion(new)));
        }
    }
}
