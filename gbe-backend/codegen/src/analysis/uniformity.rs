//! Which values are the same for all of a thread's lanes, and so fit in one scalar register.
//!
//! A value varies if it depends on the lane, or if the thread may redefine it while parked lanes
//! still need the old one. That second rule covers divergent joins, values that leave divergent
//! loops, and irreducible flow alike.

use super::{closure::Closure, frontier::Frontiers, liveness::Liveness};
use crate::ir::cfg::Cfg;
use crate::ir::{Alu, BlockId, Function, Inst, Op, Operand, Space, Terminator, Type};

pub struct Uniformity {
    varying: Closure,
}

impl Uniformity {
    /// Follows data alone. It may call a varying value uniform, so it serves only heuristics.
    pub fn estimate(function: &Function) -> Uniformity {
        let mut dependents: Vec<_> = function.passed_values().collect();
        for inst in function.insts() {
            // The value that these read from other lanes does not make their result vary.
            let skipped = usize::from(inst.op.reads_other_lanes());
            for &result in &inst.results {
                let used = inst.operands().skip(skipped).filter_map(Operand::as_value);
                dependents.extend(used.map(|used| (used, result)));
            }
        }
        let mut varying = Closure::new(function.value_count(), &dependents);
        let sources = function.insts().filter(|inst| always_varies(function, inst));
        varying.mark(sources.flat_map(|inst| &inst.results).copied().collect());
        Uniformity { varying }
    }

    /// The safe answer, for a function whose blocks are in layout order.
    pub fn new(function: &Function, cfg: &Cfg, resumptions: &[BlockId]) -> (Uniformity, Frontiers) {
        let liveness = Liveness::of_values(function, cfg);
        let mut found = Uniformity::estimate(function);
        loop {
            let successors = |block: BlockId| function[block].successors();
            let diverges = |block| found.diverges(&function[block].terminator);
            let frontiers =
                Frontiers::new(function.blocks.len(), successors, resumptions, diverges);
            let mut overwritten = Vec::new();
            for (id, needed) in function.block_ids().zip(frontiers.needs_of_parked_lanes(&liveness))
            {
                let definitions = function[id].definitions();
                overwritten.extend(definitions.filter(|v| needed.binary_search(&v.0).is_ok()));
                for target in function[id].successors() {
                    if frontiers.is_occupied(target, id) {
                        overwritten.extend(&function[target].params);
                    }
                }
            }
            overwritten.retain(|&value| found.is_uniform(value));
            if overwritten.is_empty() {
                return (found, frontiers);
            }
            found.varying.mark(overwritten);
        }
    }

    pub fn is_uniform(&self, operand: impl Into<Operand>) -> bool {
        operand.into().as_value().is_none_or(|value| !self.varying.is_marked(value))
    }

    /// Whether lanes may leave by different edges.
    pub fn diverges(&self, terminator: &Terminator) -> bool {
        terminator.condition().is_some_and(|condition| !self.is_uniform(condition))
    }
}

fn always_varies(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::LocalId(_) | Op::LaneId | Op::Atomic(..) | Op::Image(..) => true,
        Op::Parameter(_) | Op::Call { .. } => true,
        Op::Load(access) => access.space == Space::Private,
        // Only 32-bit scalars suit the three-source instructions of every GPU.
        Op::Alu(Alu::Fma) => function.type_of(inst.results[0]) != Type::F32,
        _ => false,
    }
}
