//! Finds the loops that every lane goes round the same, known number of times.

use super::builder::Bounds;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Edge, Function, Inst, Operand, Terminator, Value};

/// A loop is followed for this many rounds, if its test depends on no more than this many values.
const MAX_ROUNDS: u32 = 4096;
const MAX_VALUES: usize = 24;

#[derive(Clone, Copy)]
pub struct Counted {
    pub rounds: u32,
    /// The only block that enters the loop, and the only one that repeats it.
    pub entry: BlockId,
    pub latch: BlockId,
}

/// One answer for each of the loops. A loop may have other exits, which end it sooner.
pub fn count(function: &Function, cfg: &Cfg, loops: &Loops) -> Vec<Option<Counted>> {
    let unknown = |number| Bounds::of_type(function.type_of(Value(number)));
    let mut counter = Counter {
        function,
        homes: function.homes(),
        definitions: vec![None; function.value_count()],
        bounds: (0..function.value_count() as u32).map(unknown).collect(),
    };
    for inst in cfg.order.iter().flat_map(|&id| &function[id].insts).filter(|it| it.op.is_pure()) {
        counter.definitions[inst.results[0].index()] = Some(inst);
        counter.evaluate(inst);
    }
    loops.loops.iter().map(|the_loop| counter.count(cfg, loops, the_loop)).collect()
}

struct Counter<'a> {
    function: &'a Function,
    homes: Vec<BlockId>,
    definitions: Vec<Option<&'a Inst>>,
    bounds: Vec<Bounds>,
}

/// What a loop's test depends on.
#[derive(Default)]
struct Slice<'a> {
    values: Vec<Value>,
    /// Places among the header's parameters.
    counters: Vec<usize>,
    /// Each after those that it reads.
    insts: Vec<&'a Inst>,
}

impl<'a> Counter<'a> {
    fn bounds(&self, operand: Operand) -> Bounds {
        match operand {
            Operand::Value(value) => self.bounds[value.index()],
            Operand::Const(constant) => Bounds::of_constant(constant),
        }
    }

    fn evaluate(&mut self, inst: &Inst) {
        let result = inst.results[0];
        let args: smallvec::SmallVec<[Bounds; 3]> =
            inst.args.iter().map(|&arg| self.bounds(arg)).collect();
        let ty = self.function.type_of(result);
        self.bounds[result.index()] =
            Bounds::of_result(inst.op, ty, &args, &self.function.geometry);
    }

    fn count(&mut self, cfg: &Cfg, loops: &Loops, the_loop: &Loop) -> Option<Counted> {
        let function = self.function;
        let header = the_loop.header;
        let (entry, latch) = match *cfg.predecessors(header) {
            [entry, latch] if cfg.dominates(header, latch) => (entry, latch),
            _ => return None,
        };
        let Terminator::Branch(test, edges) = &function[latch].terminator else { return None };
        let back = edges.iter().position(|edge| edge.target == header)?;
        let first = function[entry].terminator.edges().iter().find(|edge| edge.target == header)?;
        let is_inside = |block| loops.contains(the_loop, block);
        if is_inside(entry) || is_inside(edges[1 - back].target) {
            return None;
        }
        let slice = self.slice(*test, &edges[back], is_inside)?;
        let before = Vec::from_iter(slice.values.iter().map(|value| self.bounds[value.index()]));
        let repeats = u64::from(back == 0);
        let mut edge = first;
        let mut rounds = None;
        for round in 1..=MAX_ROUNDS {
            self.run_round(&slice, edge);
            edge = &edges[back];
            match self.bounds(*test).constant() {
                Some(outcome) if outcome.bits() == repeats => {}
                outcome => {
                    rounds = outcome.map(|_| round);
                    break;
                }
            }
        }
        slice.values.iter().zip(before).for_each(|(value, old)| self.bounds[value.index()] = old);
        Some(Counted { rounds: rounds?, entry, latch })
    }

    fn run_round(&mut self, slice: &Slice, edge: &Edge) {
        let passed: smallvec::SmallVec<[Bounds; 4]> =
            slice.counters.iter().map(|&place| self.bounds(edge.args[place])).collect();
        for (&place, bounds) in slice.counters.iter().zip(passed) {
            self.bounds[self.function[edge.target].params[place].index()] = bounds;
        }
        slice.insts.iter().for_each(|inst| self.evaluate(inst));
    }

    fn slice(
        &self,
        test: Operand,
        back: &Edge,
        is_inside: impl Fn(BlockId) -> bool,
    ) -> Option<Slice<'a>> {
        let mut slice = Slice::default();
        self.gather(test, back.target, &is_inside, &mut slice)?;
        let mut next = 0;
        while let Some(&place) = slice.counters.get(next) {
            self.gather(back.args[place], back.target, &is_inside, &mut slice)?;
            next += 1;
        }
        Some(slice)
    }

    fn gather(
        &self,
        operand: Operand,
        header: BlockId,
        is_inside: &impl Fn(BlockId) -> bool,
        slice: &mut Slice<'a>,
    ) -> Option<()> {
        let is_new =
            |value: &Value| is_inside(self.homes[value.index()]) && !slice.values.contains(value);
        let Some(value) = operand.as_value().filter(is_new) else { return Some(()) };
        (slice.values.len() < MAX_VALUES).then(|| slice.values.push(value))?;
        if let Some(inst) = self.definitions[value.index()] {
            inst.args.iter().try_for_each(|&arg| self.gather(arg, header, is_inside, slice))?;
            slice.insts.push(inst);
        } else {
            let params = &self.function[header].params;
            slice.counters.extend(params.iter().position(|&param| param == value));
        }
        Some(())
    }
}
