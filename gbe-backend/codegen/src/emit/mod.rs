//! Turns allocated instructions into Gen code: splits them to legal sizes, sets flags, and adds
//! control flow.

mod arithmetic;
mod calls;
mod flags;
mod hardware_masks;
mod messages;
mod software_masks;
mod structured;

pub use software_masks::check_block_count;

use crate::error::Error;
use crate::ir::{BlockId, Function, Location};
use crate::layout::{Layout, Masks};
use crate::machine::{Habits, Inst, Kind, Lanes, Ref};
use crate::regalloc::{Allocation, Routine};
use calls::Entry;
use flags::Flags;
use gen_binary::Code;
use gen_device::Family;
use gen_isa::{Arf, Assembler, Instruction, Label, Opcode, Operand, Options, Type};

/// The bits of cr0.0 that keep subnormal halves, floats and doubles.
const KEEP_SUBNORMALS: u16 = 0x4c0;
const INSTRUCTION_BYTES: usize = 16;

/// Where spills go when scratch space is too small: to each thread's stretch of a surface.
#[derive(Clone, Copy)]
pub struct SpillRoom {
    pub surface: u8,
    pub thread_bytes: u32,
    pub start: u32,
}

/// How many instructions a branch other than `jmpi` can pass, if none is compacted.
pub fn branch_reach(family: &Family) -> usize {
    ((family.flow.jump_unit_bytes as usize) << (family.flow.jump_bits - 1)) / INSTRUCTION_BYTES - 1
}

/// Fills in the instructions, their lines and their statistics. The kernel is the last routine,
/// and its code comes first. If structured branches do not reach, it gives the indices of their
/// routines instead.
pub fn run(
    routines: &[Routine],
    habits: Habits,
    spill_room: Option<SpillRoom>,
    family: &Family,
    compact: bool,
    code: &mut Code,
) -> Result<Vec<usize>, Error> {
    let write = |jumps| write(routines, habits, spill_room, family, jumps);
    let mut listing = write(Jumps::Near);
    let has_short_jmpi = family.flow.jmpi_unit_bytes > 1;
    if !listing.unreached.is_empty() {
        return Ok(listing.unreached);
    } else if has_short_jmpi && listing.assembler.instructions().len() > branch_reach(family) {
        listing = write(Jumps::MaybeFar);
    }
    if listing.unreached.is_empty() {
        encode(&listing, family, compact, code)?;
    }
    Ok(listing.unreached)
}

/// A `jmpi` that does not reach is encoded as an addition to `ip`. Beignet gives that no predicate,
/// and jumps over it instead (`GenEncoder::patchJMPI`).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Jumps {
    Near,
    MaybeFar,
}

struct Listing {
    assembler: Assembler,
    locations: Vec<(usize, Location)>,
    unreached: Vec<usize>,
}

fn write(
    routines: &[Routine],
    habits: Habits,
    spill_room: Option<SpillRoom>,
    family: &Family,
    jumps: Jumps,
) -> Listing {
    let mut assembler = Assembler::new();
    let entry = |_| Entry { start: assembler.label(), returns: Vec::new() };
    let mut entries: Vec<Entry> = routines.iter().map(entry).collect();
    let (mut locations, mut unreached) = (Vec::new(), Vec::new());
    for (index, routine) in routines.iter().enumerate().rev() {
        let Routine { function, layout, allocation, masks } = routine;
        assembler.place(entries[index].start);
        let labels = function.block_ids().map(|_| assembler.label()).collect();
        let mut emitter = Emitter {
            function,
            layout,
            allocation,
            spill_room,
            family,
            assembler: &mut assembler,
            labels,
            entries: &mut entries,
            own_entry: index,
            jumps,
            locations: &mut locations,
            flags: Flags::default(),
        };
        if !function.is_subroutine {
            emitter.start_thread(habits, routines.iter().any(computes_with_floats));
        }
        match masks {
            Masks::Goto => emitter.blocks_with_hardware_masks(),
            Masks::Structured(structure) => {
                let sizes = emitter.blocks_with_structure(structure);
                if structure.longest_reach(sizes) > branch_reach(family) {
                    unreached.push(index);
                }
            }
            Masks::Software => emitter.blocks_with_software_masks(),
        }
        if !function.is_subroutine {
            emitter.end_thread(habits);
        }
    }
    if let Some(first) = locations.first_mut() {
        first.0 = 0;
    }
    Listing { assembler, locations, unreached }
}

fn encode(listing: &Listing, family: &Family, compact: bool, code: &mut Code) -> Result<(), Error> {
    let Listing { assembler, locations, .. } = listing;
    let instructions = assembler.instructions();
    if cfg!(debug_assertions) {
        for instruction in instructions.iter().filter(|instruction| !instruction.opcode.is_branch())
        {
            assert_eq!(gen_isa::validate(family, instruction), [], "{instruction}");
        }
    }
    code.statistics.instructions = instructions.len() as u32;
    let internal = |error: &dyn std::error::Error| Error::Internal(error.to_string());
    code.instructions = assembler.finish(family.encoding, compact).map_err(|e| internal(&e))?;
    if !locations.is_empty() {
        let decoded =
            gen_isa::decode_all(family.encoding, &code.instructions).map_err(|e| internal(&e))?;
        let row = |&(index, location): &(usize, _)| (decoded[index].offset as u32, location);
        code.lines.rows = locations.iter().map(row).collect();
    }
    Ok(())
}

fn computes_with_floats(routine: &Routine) -> bool {
    routine.allocation.program.insts().any(|inst| {
        let tests = inst.guard.iter().flat_map(|guard| &guard.tests);
        let operands = inst.dsts.iter().chain(&inst.srcs);
        operands.chain(tests.map(|test| &test.operands[0])).any(|r| r.operand.ty.is_float())
    })
}

struct Emitter<'a> {
    function: &'a Function,
    layout: &'a Layout,
    allocation: &'a Allocation,
    spill_room: Option<SpillRoom>,
    family: &'a Family,
    assembler: &'a mut Assembler,
    /// Of this function's blocks.
    labels: Vec<Label>,
    /// Of every function.
    entries: &'a mut [Entry],
    own_entry: usize,
    jumps: Jumps,
    /// The index of each instruction at which the source line changes.
    locations: &'a mut Vec<(usize, Location)>,
    flags: Flags,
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

    fn start_thread(&mut self, habits: Habits, has_floats: bool) {
        if has_floats && self.family.alu.has_float_denormals {
            let control = Operand::arf(Arf::Control, 0, Type::Ud);
            let sources = [control, Operand::uw(KEEP_SUBNORMALS)];
            let keep = Instruction::new(Opcode::Or, 1, control, &sources);
            self.push(keep.no_mask().with_options(Options::SWITCH));
        }
        if habits.uses_local_memory && self.family.messages.needs_local_offset_copy {
            let offset = Operand::grf(0, 1, Type::Uw);
            let copy = Instruction::mov(1, Operand::arf(Arf::State, 2, Type::Uw), offset);
            self.push(copy.no_mask().with_options(Options::SWITCH));
        }
    }

    /// An instruction that the compiler added has no line, and keeps that of the one before it.
    fn note_location(&mut self, location: Location) {
        let index = self.assembler.instructions().len();
        if location.line != 0 && self.locations.last().is_none_or(|last| last.1 != location) {
            self.locations.pop_if(|last| last.0 == index);
            self.locations.push((index, location));
        }
    }

    /// Emits a block's instructions, except a final branch, which it returns.
    fn body(&mut self, block: BlockId) -> Option<&'a Inst> {
        self.flags.forget_contents();
        self.instructions(&self.allocation.program.blocks[block.index()])
    }

    fn instructions(&mut self, insts: &'a [Inst]) -> Option<&'a Inst> {
        for inst in insts {
            self.note_location(inst.location);
            match inst.kind {
                Kind::Branch => return Some(inst),
                Kind::Call(callee) => self.call(inst, callee.into()),
                Kind::Return => self.leave_subroutine(inst),
                Kind::Gather => self.gather(inst),
                _ if inst.is_arithmetic() => self.arithmetic(inst),
                _ => self.message(inst),
            }
            for vreg in inst.writes() {
                let start = self.allocation.places[vreg.index()] as usize;
                self.flags.overwritten(start..start + self.allocation.program[vreg].bytes as usize);
            }
        }
        None
    }

    fn push(&mut self, instruction: Instruction) {
        let previous = self.assembler.instructions().last();
        if previous.is_some_and(|first| {
            !gen_isa::validate_successor(self.family, first, &instruction).is_empty()
        }) {
            self.assembler.push(Instruction::bare(Opcode::Nop, 1));
        }
        self.flags.observe(&instruction);
        self.assembler.push(instruction);
    }

    fn jump(&mut self, instruction: Instruction, jip: Label, uip: Label) {
        self.flags.observe(&instruction);
        match instruction.predicate {
            Some(when) if instruction.opcode == Opcode::Jmpi && self.jumps == Jumps::MaybeFar => {
                let unless =
                    instruction.with_predicate(instruction.flag, when.reduction, !when.inverted);
                let past = self.assembler.label();
                self.assembler.jump(unless, past, past);
                self.assembler.jump(Instruction::branch(Opcode::Jmpi, 1), jip, uip);
                self.assembler.place(past);
            }
            _ => self.assembler.jump(instruction, jip, uip),
        }
    }

    /// A `join` or an `endif`. Were no lane left, it would go on to `onward`, or else straight on.
    fn rejoin(&mut self, opcode: Opcode, onward: Option<Label>) {
        let next = self.assembler.label();
        let target = onward.unwrap_or(next);
        self.jump(Instruction::branch(opcode, self.all_lanes().count), target, target);
        self.assembler.place(next);
    }
}

fn on_lanes(instruction: Instruction, lanes: Lanes) -> Instruction {
    let uses_flag = instruction.predicate.is_some() || instruction.writes_flag();
    match lanes.masked {
        true => instruction.at_lane(lanes.first),
        false => instruction.at_lane(if uses_flag { lanes.first } else { 0 }).no_mask(),
    }
}
