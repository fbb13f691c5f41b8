//! Replaces each `first_lane` with scalar arithmetic on what it depends on.
//!
//! Only the values at the bottom of an expression are taken from a lane, each where it is made. An
//! address therefore keeps its terms, and one that all lanes share anyway is left as it was.

use super::builder::simplify;
use crate::analysis::{loops::Loops, uniformity::Uniformity};
use crate::ir::cfg::Cfg;
use crate::ir::{Alu, BlockId, Convert, Function, Inst, Op, Operand, Operands, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::mem::take;

/// How far below a `first_lane` the arithmetic is repeated.
const MAX_DEPTH: u32 = 12;

pub fn run(function: &mut Function) {
    if !function.insts().any(|inst| inst.op == Op::FirstLane) {
        return;
    }
    let mut finder = Finder::new(function);
    for id in function.block_ids() {
        finder.repeated.clear();
        for mut inst in take(&mut function[id].insts) {
            if inst.op == Op::FirstLane {
                let first = finder.first(function, id, inst.args[0], MAX_DEPTH);
                inst.op = Op::Copy;
                inst.args[0] = first;
            }
            function[id].insts.push(inst);
        }
    }
    finder.complete_edges(function);
    for id in function.block_ids() {
        let mut lane = None;
        let mut take_from = |function: &mut Function, made: &[Value]| {
            for value in made {
                let Some(&first) = finder.taken.get(value) else { continue };
                let lane = *lane.get_or_insert_with(|| first_running_lane(function, id));
                function[id].insts.push(Inst::new(Op::Shuffle, &[(*value).into(), lane], &[first]));
            }
        };
        let params = function[id].params.clone();
        let insts = take(&mut function[id].insts);
        take_from(function, &params);
        for inst in insts {
            let results = inst.results.clone();
            function[id].insts.push(inst);
            take_from(function, &results);
        }
    }
    simplify(function);
}

fn first_running_lane(function: &mut Function, block: BlockId) -> Operand {
    if block == BlockId::ENTRY && !function.is_subroutine {
        return Operand::i32(0);
    }
    let lane = function.append(block, Op::LaneId, Type::I16, &[]);
    let lane = function.append(block, Convert::ZeroExtend.into(), Type::I32, &[lane]);
    function.append(block, Op::Reduce(Alu::MinU), Type::I32, &[lane])
}

struct Finder {
    cfg: Cfg,
    loops: Loops,
    homes: Vec<BlockId>,
    uniformity: Uniformity,
    /// Lanes may take different paths, which can make any block's parameters differ.
    diverges: bool,
    pure: FxHashMap<Value, (Op, Operands)>,
    /// The first lane's values: those read from it where they are made, and those that the current
    /// block has worked out.
    taken: FxHashMap<Value, Value>,
    repeated: FxHashMap<Value, Operand>,
    /// The parameters that loops have gained, by their originals; and those originals for which the
    /// edges have no second argument yet.
    carried: FxHashMap<Value, Value>,
    unsupplied: VecDeque<Value>,
}

impl Finder {
    fn new(function: &Function) -> Finder {
        let uniformity = Uniformity::estimate(function);
        let mut conditions = function.blocks.iter().filter_map(|b| b.terminator.condition());
        let pure = function.insts().filter(|inst| inst.op.is_pure());
        let cfg = Cfg::new(function);
        Finder {
            loops: Loops::new(function, &cfg),
            cfg,
            homes: function.homes(),
            diverges: conditions.any(|condition| !uniformity.is_uniform(condition)),
            uniformity,
            pure: pure.map(|inst| (inst.results[0], (inst.op, inst.args.clone()))).collect(),
            taken: FxHashMap::default(),
            repeated: FxHashMap::default(),
            carried: FxHashMap::default(),
            unsupplied: VecDeque::new(),
        }
    }

    /// The first lane's `x`, for the end of `block`.
    fn first(
        &mut self,
        function: &mut Function,
        block: BlockId,
        x: Operand,
        depth: u32,
    ) -> Operand {
        let Some(value) = x.as_value() else { return x };
        let ty = function.type_of(value);
        let definition = self.pure.get(&value).cloned();
        let is_input = definition.as_ref().is_some_and(|(_, args)| args.is_empty());
        if self.uniformity.is_uniform(value) && (is_input || !self.diverges) {
            return x;
        } else if let Some(&known) = self.repeated.get(&value) {
            return known;
        }
        let home_loop = self.loops.innermost(self.homes[value.index()]);
        let first = if home_loop.is_some_and(|the_loop| !self.loops.contains(the_loop, block)) {
            // The lanes may have left that loop in different rounds.
            let lane = first_running_lane(function, block);
            function.append(block, Op::Shuffle, ty, &[x, lane])
        } else if let Some((op, args)) = definition.filter(|_| !is_input && depth > 0) {
            let args: Operands =
                args.iter().map(|&arg| self.first(function, block, arg, depth - 1)).collect();
            function.append(block, op, ty, &args)
        } else if self.is_carried(function, value) {
            let carry = || {
                self.unsupplied.push_back(value);
                function.add_param(self.homes[value.index()], ty)
            };
            (*self.carried.entry(value).or_insert_with(carry)).into()
        } else {
            (*self.taken.entry(value).or_insert_with(|| function.add_value(ty))).into()
        };
        self.repeated.insert(value, first);
        first
    }

    /// Whether `value` is a parameter of a loop that all lanes enter by one edge, and repeat by one.
    fn is_carried(&self, function: &Function, value: Value) -> bool {
        let home = self.homes[value.index()];
        self.loops.innermost(home).is_some_and(|the_loop| {
            let is_inside = |block| self.loops.contains(the_loop, block);
            matches!(*self.cfg.predecessors(home), [a, b] if is_inside(a) != is_inside(b))
        }) && function[home].params.contains(&value)
    }

    fn complete_edges(&mut self, function: &mut Function) {
        while let Some(param) = self.unsupplied.pop_front() {
            let header = self.homes[param.index()];
            let place = function[header].params.iter().position(|&other| other == param);
            for source in self.cfg.predecessors(header).to_vec() {
                let edge = function[source].successors().position(|target| target == header);
                let (edge, place) = edge.zip(place).expect("an edge leads to the parameter");
                self.repeated.clear();
                let own = function[source].terminator.edges()[edge].args[place];
                let first = self.first(function, source, own, MAX_DEPTH);
                function[source].terminator.edges_mut()[edge].args.push(first);
            }
        }
    }
}
