//! Instruction selection, which also leaves SSA form.
//!
//! Every IR instruction gets code of its own. A user in the same block may look through it to its
//! arguments instead, as a region, a source modifier or a predicate; unused code is then deleted.

mod arithmetic;
mod blocks;
mod bytes;
mod calls;
mod guard;
mod image;
mod lanes;
mod memory;
mod operand;
mod payload;
mod scalars;
mod send;

pub use image::MAX_SAMPLERS;
pub use memory::{MAX_SURFACES, binding};
pub use payload::check_inputs;

use crate::error::Error;
use crate::ir::{self, BlockId, Const, Function, Location, Op, Operand, Value};
use crate::layout::Layout;
use crate::machine::{Flow, HALF, Habits, Inst, Kind, Lanes, Program, Ref, Storage};
use gen_binary::Code;
use gen_device::Family;
use operand::{Slot, Spread};
use rustc_hash::FxHashMap;

/// Adds to `code` the function's surfaces and, for a kernel, its payload.
pub fn run(
    function: &Function,
    layout: &Layout,
    family: &Family,
    habits: Habits,
    code: &mut Code,
) -> Result<Program, Error> {
    code.local_bytes = code.local_bytes.max(function.local_bytes);
    code.private_bytes_per_lane = code.private_bytes_per_lane.max(function.private_bytes);
    code.uses_barrier |= !layout.frontiers.resumptions().is_empty();
    let mut selector = Selector {
        function,
        layout,
        family,
        program: empty_program(function, layout, code.simd.min(HALF.into())),
        code,
        habits,
        block: BlockId::ENTRY,
        location: Location::default(),
        returned: Vec::new(),
        slots: vec![None; function.value_count()],
        incoming: FxHashMap::default(),
        definitions: vec![None; function.value_count()],
        homes: function.homes(),
        use_counts: function.use_counts(),
        lives_long: find_long_lives(function),
        constants: FxHashMap::default(),
        loop_constants: Vec::new(),
        joined: FxHashMap::default(),
        sums: FxHashMap::default(),
    };
    if function.is_subroutine {
        selector.enter_subroutine();
    } else {
        selector.place_payload()?;
    }
    for id in function.block_ids() {
        selector.select_block(id)?;
    }
    if function.is_subroutine {
        selector.leave_subroutine();
    }
    let Selector { mut program, loop_constants, .. } = selector;
    program.blocks[0].splice(..0, loop_constants);
    program.remove_unused();
    Ok(program)
}

fn empty_program(function: &Function, layout: &Layout, simd: u32) -> Program {
    let successors = function.blocks.iter().map(|block| block.successors().collect()).collect();
    Program {
        name: function.name.clone(),
        is_subroutine: function.is_subroutine,
        simd,
        halves: 1,
        blocks: vec![Vec::new(); function.blocks.len()],
        storage: Vec::new(),
        flow: Flow::new(successors, layout.loop_depths.clone(), layout.frontiers.clone()).into(),
    }
}

/// Whether each value is used by a terminator, or long after it is made.
fn find_long_lives(function: &Function) -> Vec<bool> {
    const SHORT_LIFE: usize = 24;
    let mut births = vec![0; function.value_count()];
    let mut lives_long = vec![false; function.value_count()];
    let mut now = 0;
    for block in &function.blocks {
        for inst in &block.insts {
            now += 1;
            inst.uses().for_each(|v| lives_long[v.index()] |= now > births[v.index()] + SHORT_LIFE);
            inst.results.iter().for_each(|result| births[result.index()] = now);
        }
        now += SHORT_LIFE;
        let passed = block.terminator.operands().filter_map(Operand::as_value);
        passed.for_each(|value| lives_long[value.index()] = true);
    }
    lives_long
}

struct Selector<'a> {
    function: &'a Function,
    layout: &'a Layout,
    family: &'a Family,
    program: Program,
    code: &'a mut Code,
    habits: Habits,
    block: BlockId,
    location: Location,
    /// A subroutine's return address and results.
    returned: Vec<Ref>,
    slots: Vec<Option<Slot>>,
    /// Where edges leave each parameter's argument. A block starts by copying from there, so no
    /// edge needs splitting, and coalescing removes most of the copies.
    incoming: FxHashMap<Value, Slot>,
    definitions: Vec<Option<&'a ir::Inst>>,
    homes: Vec<BlockId>,
    use_counts: Vec<u32>,
    lives_long: Vec<bool>,
    /// Constants in registers, by the block that loads them. `None` serves all loops.
    constants: FxHashMap<(Const, Option<BlockId>), Slot>,
    loop_constants: Vec<Inst>,
    /// The values of which the current block has put both halves in one register.
    joined: FxHashMap<Operand, Slot>,
    /// The starts of block reads that the current block has worked out.
    sums: FxHashMap<blocks::Sum, Slot>,
}

impl<'a> Selector<'a> {
    fn select_block(&mut self, id: BlockId) -> Result<(), Error> {
        self.block = id;
        self.joined.clear();
        self.sums.clear();
        let block = &self.function[id];
        for &param in &block.params {
            let own = self.slot(param);
            let incoming = self.incoming(param);
            self.copy_slot(own, incoming, self.function.type_of(param));
        }
        for inst in &block.insts {
            inst.results.iter().for_each(|result| self.definitions[result.index()] = Some(inst));
        }
        let block_reads = self.plan_block_reads(id);
        let scalar_reads = self.plan_scalar_reads(id);
        for inst in &block.insts {
            self.location = inst.location;
            match inst.op {
                Op::Input(_) | Op::LocalId(_) | Op::Parameter(_) => {}
                Op::GroupId(axis) => self.place_group_id(inst.results[0], axis),
                Op::Call { callee, uniform } => self.call(inst, callee, uniform),
                Op::Results => self.results(inst),
                Op::Shuffle => self.shuffle(inst),
                Op::Reduce(op) => self.reduce(inst, op),
                Op::Ballot => self.ballot(inst),
                Op::Image(index, op) => self.select_image(inst, index, op)?,
                Op::Load(_) if let Some(read) = block_reads.get(&inst.results[0]) => {
                    read.iter().try_for_each(|read| self.block_read(read))?;
                }
                Op::Load(_) if let Some(read) = scalar_reads.get(&inst.results[0]) => {
                    read.iter().try_for_each(|read| self.scalar_read(inst, read))?;
                }
                op if op.is_pure() => self.select_arithmetic(inst),
                _ => self.select_memory(inst)?,
            }
        }

        let branch = block.terminator.condition().map(|condition| {
            self.location = self.nearby(condition).map_or(self.location, |test| test.location);
            let guard = Some(self.guard(condition));
            Inst {
                guard,
                ..Inst::new(Kind::Branch, self.lanes(self.spread_of([condition])), &[], &[])
            }
        });
        for edge in block.terminator.edges() {
            for (&arg, &param) in edge.args.iter().zip(&self.function[edge.target].params) {
                let incoming = self.incoming(param);
                self.copy(incoming, arg);
            }
        }
        branch.into_iter().for_each(|branch| self.push(branch));
        Ok(())
    }

    fn push(&mut self, mut inst: Inst) {
        if !self.family.regions.has_byte_src1 {
            let own = if inst.is_arithmetic() { &mut inst.srcs[1..] } else { &mut [] };
            let tests = inst.guard.iter_mut().flat_map(|guard| &mut guard.tests);
            for second in own.iter_mut().chain(tests.map(|test| &mut test.operands[1])) {
                self.widen_byte(second);
            }
        }
        self.program.blocks[self.block.index()].push(Inst { location: self.location, ..inst });
    }

    /// Writes `dst`, which is a view of `slot`, for all of the slot's lanes.
    fn compute(&mut self, kind: Kind, slot: Slot, dst: Ref, srcs: &[Ref]) {
        self.push(Inst::new(kind, self.lanes(slot.spread), &[dst], srcs));
    }

    /// Whether widening is to give the thread a second half.
    fn is_wide(&self) -> bool {
        self.code.simd > self.program.simd
    }

    fn lanes(&self, spread: Spread) -> Lanes {
        match spread {
            Spread::Uniform => Lanes::SCALAR,
            Spread::Varying => Lanes::masked(self.program.simd),
        }
    }

    /// Varying, if any of them is.
    fn spread_of(&self, operands: impl IntoIterator<Item = Operand>) -> Spread {
        let is_uniform = operands.into_iter().all(|x| self.layout.uniformity.is_uniform(x));
        if is_uniform { Spread::Uniform } else { Spread::Varying }
    }

    /// A new register with `step` bytes for each element.
    fn temporary(&mut self, step: u32, spread: Spread) -> Slot {
        let storage = match spread {
            Spread::Uniform => Storage::shared(step),
            Spread::Varying => Storage::per_lane(step * self.program.simd),
        };
        Slot::new(self.program.add_vreg(storage), step, spread)
    }

    fn slot_like(&mut self, value: Value) -> Slot {
        self.temporary(self.function.type_of(value).slot_bytes(), self.spread_of([value.into()]))
    }

    /// Where `value` itself is kept.
    fn slot(&mut self, value: Value) -> Slot {
        let slot = self.slots[value.index()].unwrap_or_else(|| self.slot_like(value));
        *self.slots[value.index()].insert(slot)
    }

    fn incoming(&mut self, param: Value) -> Slot {
        let slot = self.incoming.get(&param).copied().unwrap_or_else(|| self.slot_like(param));
        self.incoming.insert(param, slot);
        slot
    }

    /// The instruction that defines `operand`, if it is in the current block. Looking into other
    /// blocks would keep values alive where the uniformity analysis has not seen them.
    fn nearby(&self, operand: Operand) -> Option<&'a ir::Inst> {
        let index = operand.as_value()?.index();
        self.definitions[index].filter(|_| self.homes[index] == self.block)
    }

    fn has_one_use(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.use_counts[value.index()] == 1)
    }
}
