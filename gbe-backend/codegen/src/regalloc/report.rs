//! A function's liveness and registers, as text for people.

use super::allocation::Allocation;
use super::ranges::Ranges;
use crate::machine::{Kind, REGISTER_BYTES, VReg};
use std::fmt::{Display, Formatter, Result};

pub struct Report<'a>(pub &'a Allocation);

fn names(vregs: impl Iterator<Item = VReg>) -> String {
    vregs.map(|vreg| format!(" {vreg}")).collect()
}

fn mnemonic(kind: Kind) -> String {
    match kind {
        Kind::Alu(opcode) | Kind::Saturating(opcode) | Kind::Conditional(opcode, _) => {
            format!("{opcode:?}")
        }
        Kind::Send(..) => "send".into(),
        Kind::Fence(_) => "fence".into(),
        other => format!("{other:?}"),
    }
    .to_lowercase()
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let allocation = self.0;
        let program = &allocation.program;
        let ranges = Ranges::new(program);
        writeln!(f, "{}, SIMD{}", program.name, program.simd * program.halves)?;
        let mut position = 0;
        for (id, block) in program.numbered_blocks() {
            let live = ranges.liveness.live_in(id).iter().map(|&number| VReg(number));
            writeln!(f, "{position:5} {id}: live{}", names(live))?;
            for inst in block {
                position += 1;
                let written = names(inst.writes());
                let read = names(inst.reads());
                writeln!(f, "{position:5}     {}{written} <-{read}", mnemonic(inst.kind))?;
            }
            position += 1;
        }
        for (vreg, &place) in (0..).map(VReg).zip(&allocation.places) {
            let spans: String =
                ranges.of(vreg).iter().map(|(first, last)| format!(" {first}-{last}")).collect();
            if !spans.is_empty() {
                let register = place / REGISTER_BYTES;
                let byte = place % REGISTER_BYTES;
                let bytes = program[vreg].bytes;
                writeln!(f, "{vreg}: {bytes} bytes at r{register}+{byte}, live{spans}")?;
            }
        }
        Ok(())
    }
}
