//! Turns allocated machine code into native code: splits instructions to legal sizes, sets flags,
//! and adds control flow.

mod arithmetic;
mod calls;
mod dragging;
mod flags;
mod hardware_masks;
mod messages;
mod software_masks;
mod spans;
mod spills;
mod structured;

pub use software_masks::check_block_count;

use crate::error::Error;
use crate::ir::{BlockId, Function};
use crate::layout::{Layout, Masks};
use crate::machine::{Habits, Inst, Kind, Lanes, Ref};
use crate::native::{self, Builder, Label};
use crate::regalloc::{Allocation, Routine};
use calls::Entry;
use dragging::Dragging;
use flags::Flags;
use gen_device::Family;
use gen_isa::{Arf, Instruction, Opcode, Operand, Options, Type};

/// The bits of cr0.0 that keep subnormal halves, floats and doubles.
const KEEP_SUBNORMALS: u16 = 0x4c0;

/// Where spills go when scratch space is too small: to each thread's stretch of a surface.
#[derive(Clone, Copy)]
pub struct SpillRoom {
    pub surface: u8,
    pub thread_bytes: u32,
    pub start: u32,
}

pub enum Emitted {
    Code(native::Code),
    /// The indices of the routines whose structured branches do not reach.
    TooLong(Vec<usize>),
}

/// The kernel is the last routine, and its code comes first.
pub fn run(
    routines: &[Routine],
    habits: Habits,
    spill_room: Option<SpillRoom>,
    family: &Family,
) -> Result<Emitted, Error> {
    let mut builder = Builder::default();
    if family.alu.has_float_denormals && routines.iter().any(computes_with_floats) {
        builder.push(keep_subnormals());
    }
    let entry = |_| Entry { start: builder.label(), returns: Vec::new() };
    let mut entries: Vec<Entry> = routines.iter().map(entry).collect();
    let mut structured = Vec::new();
    for (index, routine) in routines.iter().enumerate().rev() {
        let Routine { function, layout, allocation, masks } = routine;
        builder.place(entries[index].start);
        let labels = function.block_ids().map(|_| builder.label()).collect();
        let mut emitter = Emitter {
            function,
            layout,
            allocation,
            spill_room,
            family,
            out: &mut builder,
            labels,
            entries: &mut entries,
            own_entry: index,
            flags: Flags::default(),
            dragging: match family.flow.has_fused_eus {
                true => Dragging::on_fused_eus(routine),
                false => Dragging::Never,
            },
        };
        match masks {
            Masks::Goto => emitter.blocks_with_hardware_masks()?,
            Masks::Structured(structure) => {
                structured.push((index, emitter.blocks_with_structure(structure)?));
            }
            Masks::Software => emitter.blocks_with_software_masks()?,
        }
        if !function.is_subroutine {
            emitter.end_thread()?;
        }
    }
    let mut code = builder.finish()?;
    code.uses_local_memory = habits.uses_local_memory;
    structured.retain(|(_, steps)| !steps.are_within_reach(&code, family));
    Ok(match structured.is_empty() {
        true => Emitted::Code(code),
        false => Emitted::TooLong(structured.into_iter().map(|(index, _)| index).collect()),
    })
}

fn computes_with_floats(routine: &Routine) -> bool {
    routine.allocation.program.insts().any(|inst| {
        let tests = inst.guard.iter().flat_map(|guard| &guard.tests);
        let operands = inst.dsts.iter().chain(&inst.srcs);
        operands.chain(tests.map(|test| &test.operands[0])).any(|r| r.operand.ty.is_float())
    })
}

fn keep_subnormals() -> Instruction {
    let control = Operand::arf(Arf::Control, 0, Type::Ud);
    let sources = [control, Operand::uw(KEEP_SUBNORMALS)];
    Instruction::new(Opcode::Or, 1, control, &sources).no_mask().with_options(Options::SWITCH)
}

/// Emits one routine.
struct Emitter<'a> {
    function: &'a Function,
    layout: &'a Layout,
    allocation: &'a Allocation,
    spill_room: Option<SpillRoom>,
    family: &'a Family,
    out: &'a mut Builder,
    /// Of this function's blocks.
    labels: Vec<Label>,
    /// Of every function.
    entries: &'a mut [Entry],
    own_entry: usize,
    flags: Flags,
    dragging: Dragging,
}

impl<'a> Emitter<'a> {
    fn all_lanes(&self) -> Lanes {
        let program = &self.allocation.program;
        Lanes::masked(program.simd * program.halves)
    }

    fn physical(&self, operand: Ref) -> Operand {
        let start = operand.vreg.map_or(0, |vreg| self.allocation.places[vreg.index()]);
        operand.operand.offset_by(start as usize)
    }

    fn label(&self, block: BlockId) -> Label {
        self.labels[block.index()]
    }

    fn place(&mut self, block: BlockId) {
        self.out.place(self.label(block));
    }

    /// The thread may come from anywhere, with anything in its flags.
    fn begin(&mut self, block: BlockId) {
        self.out.begin(block);
        self.flags.forget();
        self.dragging.enter(block, self.allocation);
    }

    /// Emits a block's instructions, except a final branch, which it returns.
    fn body(&mut self, block: BlockId) -> Result<Option<&'a Inst>, Error> {
        self.begin(block);
        let insts = &self.allocation.program.blocks[block.index()];
        insts.iter().try_for_each(|inst| self.instruction(inst))?;
        Ok(final_branch(insts))
    }

    /// Of a branch it takes only the source line: the rest depends on the kind of masks.
    fn instruction(&mut self, inst: &Inst) -> Result<(), Error> {
        self.out.locate(inst.location);
        match inst.kind {
            Kind::Branch => {}
            Kind::Call(callee) => self.call(inst, callee.into()),
            Kind::Return => self.leave_subroutine(inst),
            Kind::Ballot => self.ballot(inst),
            Kind::Gather => self.gather(inst),
            Kind::Spill(offset) => self.spill(inst.srcs[0], offset)?,
            Kind::Fill(offset) => self.fill(inst.dsts[0], offset)?,
            _ if inst.is_arithmetic() => self.arithmetic(inst),
            _ => self.message(inst)?,
        }
        for vreg in inst.writes() {
            self.flags.overwritten(self.allocation.bytes_of(vreg));
        }
        Ok(())
    }

    /// A `join` or an `endif`. Were no lane left, it would go on to `onward`, or else straight on.
    fn rejoin(&mut self, opcode: Opcode, onward: Option<Label>) {
        let next = self.out.label();
        self.out.jump(Instruction::branch(opcode, self.all_lanes().count), onward.unwrap_or(next));
        self.out.place(next);
    }
}

fn final_branch(insts: &[Inst]) -> Option<&Inst> {
    insts.last().filter(|last| last.kind == Kind::Branch)
}

fn jmpi() -> Instruction {
    Instruction::branch(Opcode::Jmpi, 1)
}

fn on_lanes(instruction: Instruction, lanes: Lanes) -> Instruction {
    let uses_flag = instruction.predicate.is_some() || instruction.writes_flag();
    match lanes.masked {
        true => instruction.at_lane(lanes.first),
        false => instruction.at_lane(if uses_flag { lanes.first } else { 0 }).no_mask(),
    }
}
