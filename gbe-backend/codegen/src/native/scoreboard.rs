//! Makes each instruction wait for those that it depends on, where the hardware leaves that to the
//! compiler. `gen-isa` describes the annotations, and gives their sources.
//!
//! Tokens are dealt out first, in one walk through the code. What may be under way at the start of
//! each block then grows along the thread's edges until it settles.

use super::Pass;
use super::code::{Code, Inst};
use gen_isa::{
    Annotation, Arf, Instruction, LONGEST_DISTANCE, Opcode, Operand, Options, PIPE_DEPTH, Place,
    REGISTER_BYTES, RegisterSet, SyncFunction, TOKEN_COUNT, TokenSet, TokenUse, Type, registers_of,
};
use std::collections::BTreeSet;

pub const SCOREBOARD: Pass = Pass {
    name: "scoreboard",
    is_needed: |family, controls| family.has_software_scoreboard && !controls.serialize,
    run: |code, _| annotate(code, Footprint::of),
};

/// The same, as if each instruction depended on all before it.
pub const SERIALIZE: Pass = Pass {
    name: "serialize",
    is_needed: |family, controls| family.has_software_scoreboard && controls.serialize,
    run: |code, _| annotate(code, |_| Footprint::EVERYTHING),
};

/// Whole registers, as in Mesa. The hardware keeps track of flags and the accumulator.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Footprint {
    read: RegisterSet,
    written: RegisterSet,
    writes_addresses: bool,
}

impl Footprint {
    const EVERYTHING: Footprint =
        Footprint { read: RegisterSet::MAX, written: RegisterSet::MAX, writes_addresses: true };

    fn of(inst: &Inst) -> Footprint {
        let instruction = &inst.instruction;
        // Nothing stays under way across a call, or a change of the float mode.
        let is_border = instruction.opcode.is_call() || instruction.opcode == Opcode::Ret;
        if is_border || instruction.has(Options::SWITCH) {
            return Footprint::EVERYTHING;
        }
        let (mut read, written) = instruction.registers_used();
        if gathers(instruction) {
            let [first, last] = inst.gathers_from.map(|it| usize::from(it) * REGISTER_BYTES);
            read |= registers_of(first..last + 1);
        }
        let writes_addresses = matches!(instruction.dst.place, Place::Arf(Arf::Address, _));
        Footprint { read, written, writes_addresses }
    }

    fn union(self, other: Footprint) -> Footprint {
        Footprint {
            read: self.read | other.read,
            written: self.written | other.written,
            writes_addresses: self.writes_addresses || other.writes_addresses,
        }
    }
}

fn gathers(instruction: &Instruction) -> bool {
    matches!(instruction.src[0].place, Place::Indirect { .. })
}

#[derive(Clone, Copy, Default)]
struct Waits {
    distance: u8,
    sources: TokenSet,
    results: TokenSet,
}

/// What may not have finished.
#[derive(Clone, Default, PartialEq, Eq)]
struct UnderWay {
    /// The in-order instructions, the latest first.
    pipe: [Footprint; PIPE_DEPTH],
    /// What each token's owner has yet to read and to write.
    owners: [Footprint; TOKEN_COUNT],
}

impl UnderWay {
    /// Tells whether that added anything.
    fn include(&mut self, other: &UnderWay) -> bool {
        let mut has_grown = false;
        let all = self.pipe.iter_mut().chain(&mut self.owners);
        for (own, &other) in all.zip(other.pipe.iter().chain(&other.owners)) {
            let both = own.union(other);
            has_grown |= std::mem::replace(own, both) != both;
        }
        has_grown
    }

    fn waits_of(&self, instruction: &Instruction, own: Footprint) -> Waits {
        let mut waits = Waits::default();
        for (token, owner) in self.owners.iter().enumerate() {
            if owner.written & (own.read | own.written) != 0 {
                waits.results |= 1 << token;
            } else if owner.read & own.written != 0 {
                waits.sources |= 1 << token;
            }
        }
        // The pipe keeps its own writes in order, and behind its reads.
        let may_overtake = instruction.is_out_of_order() || own == Footprint::EVERYTHING;
        let overtaking = if may_overtake { own.written } else { 0 };
        let is_needed = |earlier: &Footprint| {
            earlier.written & (own.read | overtaking) | earlier.read & overtaking != 0
                || earlier.writes_addresses && gathers(instruction)
        };
        if instruction.has(Options::END_OF_THREAD) || own == Footprint::EVERYTHING {
            waits.distance = 1;
        } else if let Some(index) = self.pipe.iter().position(is_needed) {
            waits.distance = LONGEST_DISTANCE.min(index as u8 + 1);
        }
        waits
    }

    fn issue(&mut self, instruction: &Instruction, own: Footprint, waits: Waits) {
        tokens_in(waits.sources).for_each(|token| self.owners[token].read = 0);
        tokens_in(waits.results).for_each(|token| self.owners[token] = Footprint::default());
        if let Some(first_finished) = waits.distance.checked_sub(1) {
            self.pipe[first_finished.into()..].fill(Footprint::default());
        }
        if let Some(token) = instruction.own_token() {
            self.owners[token] = own;
        } else if instruction.is_in_order() {
            self.pipe.copy_within(..PIPE_DEPTH - 1, 1);
            self.pipe[0] = own;
        }
    }
}

fn tokens_in(set: TokenSet) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |&rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

fn annotate(code: &mut Code, footprint: fn(&Inst) -> Footprint) {
    let mut steps: Vec<Vec<(Footprint, Waits)>> = (code.blocks.iter())
        .map(|block| block.insts.iter().map(|it| (footprint(it), Waits::default())).collect())
        .collect();
    deal_tokens(code, steps.iter().flatten().map(|step| step.0));
    let successors = code.successors();
    let mut at_start = vec![UnderWay::default(); code.blocks.len() + 1];
    let mut pending: BTreeSet<usize> = (0..code.blocks.len()).collect();
    while let Some(index) = pending.pop_first().filter(|&index| index < code.blocks.len()) {
        let mut under_way = at_start[index].clone();
        for (inst, (own, waits)) in code.blocks[index].insts.iter().zip(&mut steps[index]) {
            *waits = under_way.waits_of(&inst.instruction, *own);
            under_way.issue(&inst.instruction, *own, *waits);
        }
        pending.extend(successors[index].iter().filter(|&&it| at_start[it].include(&under_way)));
    }
    for (block, steps) in code.blocks.iter_mut().zip(steps) {
        for (inst, (_, waits)) in std::mem::take(&mut block.insts).into_iter().zip(steps) {
            push_waiting(&mut block.insts, inst, waits);
        }
    }
}

/// Taking a token waits for its last owner. So an instruction takes one that it awaits anyway, or
/// else one that has been awaited, or else the oldest.
fn deal_tokens(code: &mut Code, footprints: impl Iterator<Item = Footprint>) {
    let mut under_way = UnderWay::default();
    let mut taken_at = [0; TOKEN_COUNT];
    let mut awaited = TokenSet::MAX;
    let insts = code.blocks.iter_mut().flat_map(|block| &mut block.insts);
    for (time, (Inst { instruction, .. }, own)) in (1..).zip(insts.zip(footprints)) {
        let waits = under_way.waits_of(instruction, own);
        awaited |= waits.results;
        if instruction.is_out_of_order() && !instruction.has(Options::END_OF_THREAD) {
            let oldest = |set| tokens_in(set).min_by_key(|&token| taken_at[token]);
            let choices = [waits.results, awaited, TokenSet::MAX];
            let token = choices.into_iter().find_map(oldest).expect("the last set is not empty");
            taken_at[token] = time;
            awaited &= !(1 << token);
            instruction.annotation.token = Some((token as u8, TokenUse::Set));
        }
        under_way.issue(instruction, own, waits);
    }
}

/// Adds `inst`, after a `sync` for the waits that its own annotation cannot hold.
fn push_waiting(block: &mut Vec<Inst>, mut inst: Inst, mut waits: Waits) {
    let instruction = &mut inst.instruction;
    instruction.options.remove(Options::SWITCH);
    instruction.annotation.distance = waits.distance;
    if let Some(token) = instruction.own_token() {
        waits.results &= !(1 << token);
        waits.sources &= !(1 << token);
    } else if !instruction.is_out_of_order() {
        instruction.annotation.token =
            take_one(&mut waits.results, TokenUse::Result).or_else(|| {
                (waits.distance == 0).then(|| take_one(&mut waits.sources, TokenUse::Sources))?
            });
    }
    for (mut tokens, usage, function) in [
        (waits.sources, TokenUse::Sources, SyncFunction::Sources),
        (waits.results, TokenUse::Result, SyncFunction::Results),
    ] {
        let mut sync = Instruction::sync(SyncFunction::Nothing);
        match tokens.count_ones() {
            0 => continue,
            1 => sync.annotation = Annotation { distance: 0, token: take_one(&mut tokens, usage) },
            _ => {
                sync.sync_function = Some(function);
                sync.src[0] = Operand::immediate(tokens.into(), Type::Ud);
            }
        }
        block.push(inst.companion(sync));
    }
    block.push(inst);
}

fn take_one(tokens: &mut TokenSet, usage: TokenUse) -> Option<(u8, TokenUse)> {
    let token = tokens_in(*tokens).next()?;
    *tokens &= !(1 << token);
    Some((token as u8, usage))
}
