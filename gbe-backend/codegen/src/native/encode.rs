//! Turns native code into bytes: compacts it, measures its jumps and lists its source lines. Every
//! build, not only a debug one, then holds it to the hardware's rules.

use super::code::{Code, Targets};
use crate::error::Error;
use crate::ir::Location;
use gen_device::Family;
use gen_isa::{Assembled, Assembler, Compaction, Instruction};

/// Fills in the instructions of `binary`, their number and their lines.
pub fn encode(
    code: Code,
    family: &Family,
    compaction: Compaction,
    binary: &mut gen_binary::Code,
) -> Result<(), Error> {
    let lines = line_starts(&code);
    let Assembled { bytes, instructions, offsets } = (assembler(code))
        .finish(family.encoding, compaction)
        .map_err(|error| Error::Internal(error.to_string()))?;
    validate(&instructions, family)?;
    binary.instructions = bytes;
    binary.statistics.instructions = instructions.len() as u32;
    binary.lines.rows =
        lines.into_iter().map(|(index, location)| (offsets[index] as u32, location)).collect();
    Ok(())
}

fn assembler(code: Code) -> Assembler {
    let mut assembler = Assembler::new();
    let labels: Vec<_> = (0..code.label_count).map(|_| assembler.label()).collect();
    for block in code.blocks {
        assembler.place(labels[block.label.index()]);
        for inst in block.insts {
            match inst.targets {
                Some(Targets { jip, uip }) => {
                    assembler.jump(inst.instruction, labels[jip.index()], labels[uip.index()]);
                }
                None => assembler.push(inst.instruction),
            }
        }
    }
    assembler
}

/// The index of each instruction at which the source line changes. The first line also takes the
/// instructions before it.
fn line_starts(code: &Code) -> Vec<(usize, Location)> {
    let mut starts: Vec<(usize, Location)> = Vec::new();
    for (index, inst) in code.insts().enumerate().filter(|(_, inst)| inst.location.line != 0) {
        match starts.last() {
            None => starts.push((0, inst.location)),
            Some(&(_, last)) if last != inst.location => starts.push((index, inst.location)),
            Some(_) => {}
        }
    }
    starts
}

fn validate(instructions: &[Instruction], family: &Family) -> Result<(), Error> {
    for (index, instruction) in instructions.iter().enumerate() {
        let mut violations = gen_isa::validate(family, instruction);
        if let Some(next) = instructions.get(index + 1) {
            violations.extend(gen_isa::validate_successor(family, instruction, next));
        }
        if let Some(violation) = violations.first() {
            return Err(Error::Internal(format!("`{instruction}` breaks {violation}")));
        }
    }
    Ok(())
}
