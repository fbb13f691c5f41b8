//! Estimates how long allocated code takes, to choose between ways of compiling one kernel.
//!
//! A thread needs an EU's two pipes, its subslice's port and, for as long as it lives, one of the
//! EU's slots. Whichever runs out first sets the pace.

use crate::analysis::loops::Loops;
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function, Geometry};
use crate::machine::{Inst, Kind, Program, latency};
use crate::opt::rounds;
use crate::regalloc::Routine;
use gen_isa::{MathFunction, Message, Opcode};

// The commonest GPU, from Intel's "The Compute Architecture of Intel Processor Graphics Gen9".
const EUS: f64 = 24.0;
const EUS_PER_PORT: f64 = 8.0;
const THREADS_PER_EU: f64 = 7.0;
const PIPE_BYTES: usize = 16;
const LEAST_CLOCKS: usize = 2;
const BRANCH_CLOCKS: u32 = 20;
const DISPATCH_CLOCKS: f64 = 3.0;
const LIKELY_ROUNDS: u32 = 8;

/// The clocks for which one thread holds each resource.
#[derive(Clone, Copy, Default)]
struct Usage {
    either_pipe: f64,
    second_pipe: f64,
    port: f64,
    slot: f64,
}

impl Usage {
    fn add(&mut self, other: Usage, times: f64) {
        self.either_pipe += times * other.either_pipe;
        self.second_pipe += times * other.second_pipe;
        self.port += times * other.port;
        self.slot += times * other.slot;
    }
}

/// Comparable only with other estimates of the same kernel and geometry.
pub fn estimate(routines: &[Routine], simd: u32) -> f64 {
    let mut usages: Vec<Usage> = Vec::new();
    for routine in routines {
        usages.push(of_routine(routine, simd, &usages));
    }
    let (Some(thread), Some(kernel)) = (usages.last(), routines.last()) else { return 0.0 };
    let on_eu = soft_maximum(&[
        (thread.either_pipe + thread.second_pipe) / 2.0,
        thread.second_pipe,
        thread.port * EUS_PER_PORT,
        thread.slot / THREADS_PER_EU,
        DISPATCH_CLOCKS * EUS,
    ]);
    let geometry @ Geometry { group_count, .. } = kernel.function.geometry;
    let per_group = geometry.items_per_group().map(|items| f64::from(items.div_ceil(simd)));
    match per_group.zip(group_count) {
        Some((threads, groups)) => {
            let threads = threads * groups.into_iter().map(f64::from).product::<f64>();
            soft_maximum(&[on_eu * threads / EUS, thread.slot])
        }
        None => on_eu * per_group.unwrap_or(1.0 / f64::from(simd)),
    }
}

/// Resources that are nearly as busy as the busiest get in its way.
fn soft_maximum(values: &[f64]) -> f64 {
    values.iter().map(|value| value.powi(3)).sum::<f64>().cbrt()
}

fn of_routine(routine: &Routine, simd: u32, callees: &[Usage]) -> Usage {
    let program = &routine.allocation.program;
    let mut ready = vec![0; program.storage.len()];
    let mut clock = 0;
    let mut whole = Usage::default();
    for (block, weight) in program.blocks.iter().zip(weights(routine, simd)) {
        let start = clock;
        for inst in block {
            let usage = match inst.kind {
                Kind::Call(callee) => callees[usize::from(callee)],
                _ => of_inst(program, inst),
            };
            whole.add(usage, weight);
            clock = inst.reads().map(|vreg| ready[vreg.index()]).fold(clock, u64::max);
            let done = clock + u64::from(latency::of_result(inst));
            inst.writes().for_each(|vreg| ready[vreg.index()] = done);
            let is_branch = matches!(inst.kind, Kind::Branch | Kind::Barrier);
            clock += u64::from(if is_branch { BRANCH_CLOCKS } else { latency::of_issue(inst) });
        }
        whole.slot += weight * (clock - start) as f64;
    }
    whole
}

fn of_inst(program: &Program, inst: &Inst) -> Usage {
    let lanes = usize::from(inst.lanes.count);
    let clocks = |bytes: usize| (lanes * bytes / PIPE_BYTES).max(LEAST_CLOCKS) as f64;
    let tests = inst.guard.as_ref().map_or(0, |guard| guard.tests.len());
    let mut usage = Usage { either_pipe: tests as f64 * clocks(4), ..Usage::default() };
    let widest = inst.dsts.iter().chain(&inst.srcs).map(|it| it.operand.ty.bytes()).max();
    let is_dword = |source: &crate::machine::Ref| {
        source.operand.ty.bytes() == 4 && source.operand.ty != gen_isa::Type::F
    };
    match inst.kind {
        Kind::Math(function) => {
            let per_eight = match function {
                MathFunction::Pow | MathFunction::Fdiv => 8,
                _ if function.is_integer() => 16,
                _ => 4,
            };
            usage.second_pipe = (per_eight * lanes.div_ceil(8)) as f64;
        }
        Kind::Send(descriptor, _) => {
            let sent = descriptor.payload + descriptor.split_payload;
            let lines = f64::from(descriptor.response.max(sent)) / 2.0;
            usage.port = match descriptor.message {
                Message::Block { .. } => lines.max(1.0),
                // Scattered lanes seldom fill their lines.
                _ => lines.max(lanes as f64 / 8.0).max(1.0),
            };
        }
        Kind::Spill(_) | Kind::Fill(_) => {
            let bytes: u32 = inst.reads().chain(inst.writes()).map(|it| program[it].bytes).sum();
            usage.port = (f64::from(bytes) / 64.0).max(1.0);
        }
        _ if inst.is_arithmetic() && widest == Some(8) => usage.second_pipe = clocks(8),
        Kind::Alu(Opcode::Mul) | Kind::MultiplyHigh if inst.srcs.iter().all(is_dword) => {
            usage.either_pipe += 2.0 * clocks(4);
        }
        _ => usage.either_pipe += widest.map_or(0.0, clocks),
    }
    usage
}

/// How often a thread is taken to run each block.
fn weights(routine: &Routine, simd: u32) -> Vec<f64> {
    let function = &routine.function;
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let mut weights = lane_chances(function, &cfg, &loops);
    // The more lanes a thread has, the likelier that one of them takes a branch.
    let exponent = 0.7 - 0.05 * f64::from(simd.ilog2());
    for id in function.block_ids().filter(|&id| !routine.layout.frontiers.waiting(id).is_empty()) {
        weights[id.index()] = weights[id.index()].powf(exponent);
    }
    for (the_loop, counted) in loops.loops.iter().zip(rounds::count(function, &cfg, &loops)) {
        let rounds = f64::from(counted.map_or(LIKELY_ROUNDS, |counted| counted.rounds));
        loops.blocks(the_loop).iter().for_each(|block| weights[block.index()] *= rounds);
    }
    weights
}

/// That a lane comes to each block, in one round of the loops around it.
fn lane_chances(function: &Function, cfg: &Cfg, loops: &Loops) -> Vec<f64> {
    let mut chances = vec![0.0; function.blocks.len()];
    chances[0] = 1.0;
    let last = BlockId(function.blocks.len() as u32 - 1);
    for id in function.block_ids() {
        let chance = f64::min(chances[id.index()], chances[cfg.immediate_dominator(id).index()]);
        chances[id.index()] = chance;
        // A test that ends a loop or the kernel usually lets the lane go on.
        let is_exit = |target: BlockId| {
            let block = &function[target];
            block.insts.is_empty() && block.successors().all(|next| next == last)
                || loops.innermost(id).is_some_and(|the_loop| !loops.contains(the_loop, target))
        };
        let targets = function[id].successors();
        let ways = if targets.clone().any(is_exit) { 1 } else { targets.clone().count() };
        for target in targets.filter(|&target| target > id) {
            chances[target.index()] += chance / ways as f64;
        }
    }
    chances
}
