//! Executes a block's instructions, each in the fastest way that takes it.

use std::ops::Range;

use gen_isa::{Decoded, Descriptor, DescriptorSource};

use super::block::{Action, Block};
use super::general;
use super::wide::{Job, Rows, Wide};
use crate::base::watch::RegisterSet;
use crate::base::{Outcome, Rule, Violation, waiver};
use crate::gpu::port::{Port, Send, Surroundings};
use crate::gpu::source::locate;
use crate::gpu::thread::Thread;

#[inline(always)]
pub fn run_steps(
    port: &mut Port,
    rows: &mut Rows,
    thread: &mut Thread,
    around: &mut Surroundings,
    block: &Block,
    steps: Range<usize>,
) -> Outcome {
    let end_of = |steps: usize| steps.checked_sub(1).map_or(0, |last| block.steps[last].micros_end);
    let micros = &block.micros[..end_of(steps.end)];
    let mut next = end_of(steps.start);
    while let Some(micro) = micros.get(next) {
        next += 1;
        if micro.run(thread) {
            continue;
        }
        let index = micro.step as usize;
        let step = &block.steps[index];
        let outcome = match (step.gate.evaluate(thread), &step.action) {
            (Err(violation), _) => Err(violation),
            (Ok((mask, _)), Action::Send(send)) => port.send(thread, around, send, mask),
            (Ok(lanes), _) => {
                next = step.micros_end;
                run_rare_step(port, rows, thread, around, block, index, lanes)
            }
        };
        if let Err(violation) = outcome {
            let decoded = &block.instructions[index];
            return Err(violation.at(locate(&port.walker, decoded.offset, &decoded.instruction)));
        }
    }
    Ok(())
}

#[inline(never)]
fn run_rare_step(
    port: &mut Port,
    rows: &mut Rows,
    thread: &mut Thread,
    around: &mut Surroundings,
    block: &Block,
    index: usize,
    (mask, predicate): (u32, u32),
) -> Outcome {
    let step = &block.steps[index];
    let decoded = &block.instructions[index];
    match step.action {
        Action::IndirectSend(named) => send_indirect(port, thread, around, decoded, named, mask),
        Action::Nothing => Ok(()),
        _ => {
            if matches!(step.action, Action::NeedsLowLanes) && mask != 0 && mask & 0xff == 0 {
                waiver::break_rules([gen_isa::WORDS_IN_SRC1])?;
            }
            let instruction = &decoded.instruction;
            let gate = &step.gate;
            let seed = port.walker.settings.seed;
            let job = Job { thread, rows, instruction, gate, mask, predicate, seed };
            let wide = step.wide.get_or_init(|| Wide::new(instruction).map(Box::new));
            if wide.as_ref().is_some_and(|wide| wide.execute(job)) {
                return Ok(());
            }
            general::execute(thread, decoded, gate, mask, predicate, seed)
        }
    }
}

fn send_indirect(
    port: &mut Port,
    thread: &mut Thread,
    around: &mut Surroundings,
    decoded: &Decoded,
    named: RegisterSet,
    mask: u32,
) -> Outcome {
    let instruction = &decoded.instruction;
    let [descriptor, extended] =
        [instruction.descriptor, instruction.extended_descriptor].map(|source| match source {
            DescriptorSource::Immediate(value) => value,
            DescriptorSource::Address(dword) => {
                u32::from_le_bytes(thread.address.as_chunks().0[usize::from(dword)])
            }
        });
    let family = port.family;
    let descriptor = Descriptor::decode_native(family.encoding, descriptor, extended)
        .map_err(|unknown| Violation::new(Rule::MessageForm, unknown))?;
    waiver::break_rules(gen_isa::validate_send(family, instruction, &descriptor))?;
    port.send(thread, around, &Send::new(decoded, descriptor, named), mask)
}
