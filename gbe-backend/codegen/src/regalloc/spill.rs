//! Lowers the pressure by keeping values in scratch memory.
//!
//! A spilled register is stored after each write, and holds no bytes between blocks. Within a block
//! it stays loaded from one use to the next, unless pressure evicts it again. Victims are those
//! whose next use is far and whose traffic is cheap. Constants are made again instead.

use super::ranges::Ranges;
use crate::machine::{Inst, Kind, Lanes, Program, REGISTER_BYTES, Ref, Storage, VReg};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The cost of a scratch message, where making a constant again costs 1.
const MESSAGE_COST: u64 = 8;

/// Uses scratch space from byte `start`, and gives the byte at which its use ends.
pub fn run(program: &mut Program, ranges: &Ranges, budget: u32, start: u32) -> u32 {
    let constants = find_constants(program);
    let plan = Sweep::new(program, &constants).choose(ranges, budget);
    let mut stored = plan.spilled.clone();
    stored.retain(|vreg| !constants.contains_key(vreg));
    let (slots, registers) = assign_slots(program, ranges, stored, start / REGISTER_BYTES);
    let mut is_spilled = vec![false; program.storage.len()];
    plan.spilled.iter().for_each(|vreg| is_spilled[vreg.index()] = true);
    Rewriter {
        program,
        plan: &plan,
        is_spilled,
        slots,
        constants,
        stand_ins: FxHashMap::default(),
        out: Vec::new(),
    }
    .run(ranges);
    tracing::trace!(budget, values = plan.spilled.len(), scratch_registers = registers, "spilled");
    registers * REGISTER_BYTES
}

/// The registers whose only write loads a constant, with that write.
fn find_constants(program: &Program) -> FxHashMap<VReg, Inst> {
    let mut writes = vec![0u32; program.storage.len()];
    program.insts().flat_map(Inst::writes).for_each(|vreg| writes[vreg.index()] += 1);
    let loads = program.insts().filter(|inst| inst.loads_constant());
    let entry = |inst: &Inst| Some((inst.writes().find(|v| writes[v.index()] == 1)?, inst.clone()));
    loads.filter_map(entry).collect()
}

fn touched(inst: &Inst) -> SmallVec<[VReg; 8]> {
    let mut vregs: SmallVec<[VReg; 8]> = inst.reads().chain(inst.writes()).collect();
    vregs.sort_unstable();
    vregs.dedup();
    vregs
}

#[derive(Default)]
struct Plan {
    spilled: Vec<VReg>,
    /// The uses, by position, at which a spilled register is no longer loaded.
    reloads: FxHashSet<(VReg, u32)>,
}

#[derive(Clone, Default)]
struct State {
    /// The positions that touch it and still lie ahead, the nearest last.
    ahead: Vec<u32>,
    last_touched: Option<u32>,
    /// What spilling it would cost over the whole kernel, and what one more reload would.
    spill_cost: u64,
    reload_cost: u64,
    is_spilled: bool,
    /// The last position at which it is loaded.
    loaded_until: Option<u32>,
}

struct Sweep<'a> {
    program: &'a Program,
    states: Vec<State>,
    loaded: Vec<VReg>,
    plan: Plan,
}

impl<'a> Sweep<'a> {
    fn new(program: &'a Program, constants: &FxHashMap<VReg, Inst>) -> Self {
        let mut states = vec![State::default(); program.storage.len()];
        let mut position = 0;
        for (id, block) in program.numbered_blocks() {
            let start = position;
            for inst in block {
                position += 1;
                for vreg in touched(inst) {
                    let state = &mut states[vreg.index()];
                    let is_first_in_block = state.ahead.last().is_none_or(|&last| last < start);
                    state.reload_cost =
                        if constants.contains_key(&vreg) { 1 } else { MESSAGE_COST };
                    if is_first_in_block || inst.writes().any(|written| written == vreg) {
                        state.spill_cost += state.reload_cost * program.flow.weight(id);
                    }
                    state.ahead.push(position);
                }
            }
            position += 1;
        }
        states.iter_mut().for_each(|state| state.ahead.reverse());
        Sweep { program, states, loaded: Vec::new(), plan: Plan::default() }
    }

    fn choose(mut self, ranges: &Ranges, budget: u32) -> Plan {
        let mut starts: Vec<_> = ranges.all().collect();
        starts.sort_unstable_by_key(|&(vreg, (first, _))| Reverse((first, vreg)));
        let mut position = 0;
        for (id, block) in self.program.numbered_blocks() {
            let block_end = position + block.len() as u32;
            for inst in [None].into_iter().chain(block.iter().map(Some)) {
                self.loaded.retain(|vreg| {
                    let until = &mut self.states[vreg.index()].loaded_until;
                    *until = until.filter(|&until| until >= position);
                    until.is_some()
                });
                while let Some((vreg, range)) = starts.pop_if(|start| start.1.0 == position) {
                    if !self.states[vreg.index()].is_spilled {
                        self.load(vreg, range.1);
                    }
                }
                for vreg in inst.into_iter().flat_map(touched) {
                    self.touch(vreg, position, block_end);
                }
                self.evict(position, block_end, self.program.flow.weight(id), budget);
                position += 1;
            }
        }
        self.plan
    }

    fn load(&mut self, vreg: VReg, until: u32) {
        if self.states[vreg.index()].loaded_until.replace(until).is_none() {
            self.loaded.push(vreg);
        }
    }

    fn touch(&mut self, vreg: VReg, position: u32, block_end: u32) {
        let state = &mut self.states[vreg.index()];
        state.last_touched = state.ahead.pop();
        if state.is_spilled {
            if state.loaded_until.is_none() {
                self.plan.reloads.insert((vreg, position));
            }
            let next = state.ahead.last().copied().filter(|&next| next <= block_end);
            self.load(vreg, next.unwrap_or(position));
        }
    }

    fn evict(&mut self, position: u32, block_end: u32, weight: u64, budget: u32) {
        let mut pressure: u32 = self.loaded.iter().map(|&vreg| self.program[vreg].bytes).sum();
        while pressure > budget {
            let worth = |vreg: VReg| {
                let state = &self.states[vreg.index()];
                let next = state.ahead.last().copied().or(state.loaded_until).unwrap_or(position);
                let here = if next <= block_end { state.reload_cost * weight } else { 0 };
                let cost = 1 + here + if state.is_spilled { 0 } else { state.spill_cost };
                f64::from(next - position + 1) * f64::from(self.program[vreg].bytes) / cost as f64
            };
            let is_idle = |vreg: VReg| {
                self.states[vreg.index()].last_touched != Some(position)
                    && !self.program[vreg].pinned
            };
            let idle = self.loaded.iter().enumerate().filter(|&(_, &vreg)| is_idle(vreg));
            let rated = idle.map(|(index, &vreg)| (index, worth(vreg)));
            let Some((index, _)) = rated.max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
            let victim = self.loaded.swap_remove(index);
            let state = &mut self.states[victim.index()];
            state.loaded_until = None;
            if !std::mem::replace(&mut state.is_spilled, true) {
                self.plan.spilled.push(victim);
            }
            pressure -= self.program[victim].bytes;
        }
    }
}

/// Gives each register's offset and the total, both in registers. Slots are used again.
fn assign_slots(
    program: &Program,
    ranges: &Ranges,
    mut stored: Vec<VReg>,
    mut total: u32,
) -> (FxHashMap<VReg, u32>, u32) {
    stored.sort_by_key(|&vreg| ranges.extent(vreg));
    let mut by_size: FxHashMap<u32, BinaryHeap<Reverse<(u32, u32)>>> = FxHashMap::default();
    let mut slots = FxHashMap::default();
    for vreg in stored {
        let (first, last) = ranges.extent(vreg).expect("a spilled register is live");
        let size = program[vreg].bytes.div_ceil(REGISTER_BYTES);
        let taken = by_size.entry(size).or_default();
        let slot = match taken.peek() {
            Some(&Reverse((until, slot))) if until < first => {
                taken.pop();
                slot
            }
            _ => {
                total += size;
                total - size
            }
        };
        taken.push(Reverse((last, slot)));
        slots.insert(vreg, slot);
    }
    (slots, total)
}

struct Rewriter<'a> {
    program: &'a mut Program,
    plan: &'a Plan,
    is_spilled: Vec<bool>,
    slots: FxHashMap<VReg, u32>,
    constants: FxHashMap<VReg, Inst>,
    /// The register that last held each spilled one in this block.
    stand_ins: FxHashMap<VReg, VReg>,
    out: Vec<Inst>,
}

impl Rewriter<'_> {
    fn run(mut self, ranges: &Ranges) {
        for &vreg in &self.plan.spilled {
            if self.program[vreg].fixed.is_some() {
                self.store(vreg, vreg);
            }
        }
        let mut position = 0;
        let needs = self.program.flow.frontiers.needs_of_parked_lanes(&ranges.liveness);
        for (index, parked) in needs.into_iter().enumerate() {
            self.stand_ins = FxHashMap::default();
            for inst in std::mem::take(&mut self.program.blocks[index]) {
                position += 1;
                self.rewrite(inst, position, &parked);
            }
            position += 1;
            self.program.blocks[index] = std::mem::take(&mut self.out);
        }
    }

    /// `parked` holds the sorted numbers of the registers that waiting lanes need.
    fn rewrite(&mut self, mut inst: Inst, position: u32, parked: &[u32]) {
        let written: Vec<VReg> = inst.writes().filter(|v| self.is_spilled[v.index()]).collect();
        if written.iter().any(|vreg| self.constants.contains_key(vreg)) {
            return;
        }
        // A store writes every lane, so what parked lanes need must be loaded first.
        for dst in &mut inst.dsts {
            let is_needed =
                |vreg: VReg| written.contains(&vreg) && parked.binary_search(&vreg.0).is_ok();
            dst.merges |= dst.vreg.is_some_and(is_needed);
        }
        for vreg in touched(&inst) {
            if self.is_spilled[vreg.index()] {
                self.find_stand_in(vreg, &inst, position);
            }
        }
        inst.vregs_mut().for_each(|vreg| *vreg = *self.stand_ins.get(vreg).unwrap_or(vreg));
        self.out.push(inst);
        written.into_iter().for_each(|vreg| self.store(vreg, self.stand_ins[&vreg]));
    }

    fn find_stand_in(&mut self, vreg: VReg, inst: &Inst, position: u32) {
        let is_read = inst.reads().any(|read| read == vreg);
        let is_loaded =
            self.stand_ins.contains_key(&vreg) && !self.plan.reloads.contains(&(vreg, position));
        if is_read && is_loaded {
            return;
        }
        let stand_in = self.program.add_twin(vreg);
        self.stand_ins.insert(vreg, stand_in);
        if is_read {
            self.fill(vreg, stand_in);
        }
    }

    /// A whole register to pass through, for a value that is smaller.
    fn staging(&mut self, vreg: VReg) -> Option<VReg> {
        let is_small = self.program[vreg].bytes < REGISTER_BYTES;
        is_small.then(|| self.program.add_vreg(Storage::holding(REGISTER_BYTES)))
    }

    fn store(&mut self, home: VReg, from: VReg) {
        let staging = self.staging(from);
        self.out.extend(staging.map(|staging| self.program.raw_copy(staging, from)));
        let source = Ref::whole(staging.unwrap_or(from));
        self.out
            .push(Inst::new(Kind::Spill(self.slots[&home]), Lanes::SCALAR, &[], &[source]).added());
    }

    fn fill(&mut self, home: VReg, to: VReg) {
        if let Some(load) = self.constants.get(&home) {
            let mut load = load.clone().added();
            load.dsts[0].vreg = Some(to);
            return self.out.push(load);
        }
        let staging = self.staging(to);
        let dst = Ref::whole(staging.unwrap_or(to));
        self.out.push(Inst::new(Kind::Fill(self.slots[&home]), Lanes::SCALAR, &[dst], &[]).added());
        self.out.extend(staging.map(|staging| self.program.raw_copy(to, staging)));
    }
}
