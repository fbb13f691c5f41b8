//! Removes copies by giving their two sides one register.
//!
//! Two registers may overlap where they hold the same value (Boissinot and others, "Revisiting
//! Out-of-SSA Translation"). Per-lane registers of one size need only be apart for each lane, since
//! masked writes spare the other lanes; that lets the two sides of a branch fill one register.

use super::ranges::{Source, for_each_segment};
use crate::layout::Layout;
use crate::machine::{Program, VReg};
use std::cmp::Reverse;

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    /// The register that first held the value, if that is known.
    origin: Option<VReg>,
}

pub fn coalesce(program: &mut Program, layout: &Layout) {
    let mut copies = Vec::new();
    for (id, block) in program.numbered_blocks() {
        let pairs = block.iter().filter_map(|inst| program.as_copy(inst));
        let movable = pairs.filter(|&(_, from)| program[from].fixed.is_none());
        copies.extend(movable.map(|pair| (Reverse(layout.loop_depths[id.index()]), pair)));
    }
    copies.sort_by_key(|copy| copy.0);

    let mut spans = find_spans(program, layout);
    let mut leaders: Vec<VReg> = (0..program.storage.len() as u32).map(VReg).collect();
    for (_, (to, from)) in copies {
        let (a, b) = (find_leader(&mut leaders, to), find_leader(&mut leaders, from));
        if a != b
            && let Some(joined) = join(&spans[a.index()], &spans[b.index()])
        {
            (spans[a.index()], spans[b.index()]) = (joined, Vec::new());
            program.storage[a.index()].align = program[a].align.max(program[b].align);
            leaders[b.index()] = a;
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

fn find_leader(leaders: &mut [VReg], mut vreg: VReg) -> VReg {
    while leaders[vreg.index()] != vreg {
        leaders[vreg.index()] = leaders[leaders[vreg.index()].index()];
        vreg = leaders[vreg.index()];
    }
    vreg
}

fn find_spans(program: &Program, layout: &Layout) -> Vec<Vec<Span>> {
    let mut write_counts = vec![0u32; program.storage.len()];
    for dst in program.insts().flat_map(|inst| &inst.dsts).filter(|dst| !dst.merges) {
        dst.vreg.into_iter().for_each(|vreg| write_counts[vreg.index()] += 1);
    }
    let mut origins: Vec<VReg> = (0..program.storage.len() as u32).map(VReg).collect();
    let mut is_copied = vec![false; program.storage.len()];
    for (to, from) in program.insts().filter_map(|inst| program.as_copy(inst)) {
        (is_copied[to.index()], is_copied[from.index()]) = (true, true);
        if write_counts[to.index()] == 1 {
            origins[to.index()] = origins[from.index()];
        }
    }

    let mut spans = vec![Vec::new(); program.storage.len()];
    let liveness = program.liveness(layout);
    let is_shared_by_lanes = |vreg| !program[vreg].per_lane;
    for_each_segment(program, layout, &liveness, is_shared_by_lanes, |segment| {
        let own = segment.vreg.index();
        let origin = match segment.source {
            Source::BlockStart => Some(origins[own]),
            Source::Write(_) if write_counts[own] == 1 => Some(origins[own]),
            Source::Write(inst) => program.as_copy(inst).map(|(_, from)| origins[from.index()]),
            Source::Parked => None,
        };
        if is_copied[own] {
            spans[own].push(Span { start: segment.start, end: segment.end, origin });
        }
    });
    spans
}

/// Merges two sorted lists, unless they hold different values at some moment.
fn join(a: &[Span], b: &[Span]) -> Option<Vec<Span>> {
    let mut all = [a, b].concat();
    all.sort_by_key(|span| span.start);
    let mut joined: Vec<Span> = Vec::with_capacity(all.len());
    for span in all {
        match joined.last_mut() {
            Some(last) if span.start < last.end => {
                if span.origin.is_none() || span.origin != last.origin {
                    return None;
                }
                last.end = last.end.max(span.end);
            }
            _ => joined.push(span),
        }
    }
    Some(joined)
}
