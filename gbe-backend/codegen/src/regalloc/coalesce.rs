//! Removes copies by giving their two sides one register.
//!
//! Two registers may overlap where they hold the same value (Boissinot and others, "Revisiting
//! Out-of-SSA Translation"). Per-lane registers of one size need only be apart for each lane, since
//! masked writes spare the other lanes; that lets the two sides of a branch fill one register.
//!
//! The steps by which a loop updates a variable share its register too. Otherwise each would need
//! another, since the variable's own is free for too short a time to hold any other's steps.

use super::ranges::{Source, for_each_segment};
use crate::machine::{Kind, Program, VReg};
use gen_isa::Opcode;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Keyed by start. They never overlap.
type Spans = BTreeMap<u32, Span>;

#[derive(Clone, Copy)]
struct Span {
    end: u32,
    /// The register that first held the value, if that is known.
    origin: Option<VReg>,
}

pub fn coalesce(program: &mut Program) {
    let mut copies = Vec::new();
    for (id, block) in program.numbered_blocks() {
        let pairs = block.iter().filter_map(|inst| program.as_copy(inst));
        let movable = pairs.filter(|&(_, from)| program[from].fixed.is_none());
        copies.extend(movable.map(|pair| (Reverse(program.flow.loop_depth(id)), pair)));
    }
    copies.sort_by_key(|copy| copy.0);

    let mut pairs: Vec<(VReg, VReg)> = copies.into_iter().map(|copy| copy.1).collect();
    let updates = find_updates(program, &pairs);
    pairs.extend(updates);

    let mut spans = find_spans(program, &pairs);
    let mut leaders: Vec<VReg> = program.vregs().collect();
    for (to, from) in pairs {
        let mut pair = [to, from].map(|vreg| find_leader(&mut leaders, vreg));
        pair.sort_by_key(|vreg| spans[vreg.index()].len());
        let [small, large] = pair;
        if small != large && !interfere(&spans[small.index()], &spans[large.index()]) {
            let moved = std::mem::take(&mut spans[small.index()]);
            absorb(&mut spans[large.index()], moved);
            program.storage[large.index()].align = program[large].align.max(program[small].align);
            leaders[small.index()] = large;
        }
    }

    let mut blocks = std::mem::take(&mut program.blocks);
    for block in &mut blocks {
        block.retain_mut(|inst| {
            inst.vregs_mut().for_each(|vreg| *vreg = find_leader(&mut leaders, *vreg));
            program.as_copy(inst).is_none_or(|(to, from)| to != from)
        });
    }
    program.blocks = blocks;
}

/// The results in loops that come, lane by lane, from a register that is copied, each with that source.
fn find_updates(program: &Program, copies: &[(VReg, VReg)]) -> Vec<(VReg, VReg)> {
    let mut is_carried = vec![false; program.storage.len()];
    copies.iter().for_each(|copy| is_carried[copy.0.index()] = true);
    let in_loops = program.numbered_blocks().filter(|&(id, _)| program.flow.loop_depth(id) > 0);
    let mut updates = Vec::new();
    for inst in in_loops.flat_map(|block| block.1) {
        let terms = match inst.kind {
            Kind::Alu(Opcode::Add) => &inst.srcs[..],
            Kind::Alu(Opcode::Mad) => &inst.srcs[..1],
            _ => continue,
        };
        let dst = inst.dsts[0];
        let Some(to) = dst.vreg.filter(|&to| program[to].per_lane && !dst.merges) else { continue };
        let mut alike =
            terms.iter().filter(|term| term.operand == dst.operand).filter_map(|term| term.vreg);
        let from = alike.find(|&from| is_carried[from.index()] && program[from] == program[to]);
        is_carried[to.index()] |= from.is_some();
        updates.extend(from.map(|from| (to, from)));
    }
    updates
}

fn find_leader(leaders: &mut [VReg], mut vreg: VReg) -> VReg {
    while leaders[vreg.index()] != vreg {
        leaders[vreg.index()] = leaders[leaders[vreg.index()].index()];
        vreg = leaders[vreg.index()];
    }
    vreg
}

/// Of the registers in `pairs`.
fn find_spans(program: &Program, pairs: &[(VReg, VReg)]) -> Vec<Spans> {
    let mut write_counts = vec![0u32; program.storage.len()];
    for dst in program.insts().flat_map(|inst| &inst.dsts).filter(|dst| !dst.merges) {
        dst.vreg.into_iter().for_each(|vreg| write_counts[vreg.index()] += 1);
    }
    let mut origins: Vec<VReg> = program.vregs().collect();
    let mut is_paired = vec![false; program.storage.len()];
    pairs.iter().flat_map(|&(a, b)| [a, b]).for_each(|vreg| is_paired[vreg.index()] = true);
    for (to, from) in program.insts().filter_map(|inst| program.as_copy(inst)) {
        if write_counts[to.index()] == 1 {
            origins[to.index()] = origins[from.index()];
        }
    }

    let mut spans = vec![Spans::new(); program.storage.len()];
    let liveness = program.liveness();
    let is_shared_by_lanes = |vreg| !program[vreg].per_lane;
    for_each_segment(program, &liveness, is_shared_by_lanes, |segment| {
        let own = segment.vreg.index();
        let origin = match segment.source {
            Source::BlockStart => Some(origins[own]),
            Source::Write(_) if write_counts[own] == 1 => Some(origins[own]),
            Source::Write(inst) => program.as_copy(inst).map(|(_, from)| origins[from.index()]),
            Source::Parked => None,
        };
        if is_paired[own] {
            spans[own].insert(segment.start, Span { end: segment.end, origin });
        }
    });
    spans
}

fn overlapping(spans: &Spans, start: u32, end: u32) -> impl Iterator<Item = (u32, Span)> + '_ {
    let earlier = spans.range(..end).rev().map(|(&start, &span)| (start, span));
    earlier.take_while(move |(_, span)| span.end > start)
}

/// Whether the two hold different values at some moment.
fn interfere(few: &Spans, many: &Spans) -> bool {
    few.iter().any(|(&start, span)| {
        let differs = |other: Span| span.origin.is_none() || span.origin != other.origin;
        overlapping(many, start, span.end).any(|(_, other)| differs(other))
    })
}

fn absorb(many: &mut Spans, few: Spans) {
    for (mut start, mut span) in few {
        let covered: Vec<_> = overlapping(many, start, span.end).collect();
        for (other_start, other) in covered {
            many.remove(&other_start);
            start = start.min(other_start);
            span.end = span.end.max(other.end);
        }
        many.insert(start, span);
    }
}
