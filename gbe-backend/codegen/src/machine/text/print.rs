//! Writes machine code as text.

use super::message::{message_words, send_words};
use crate::ir::BlockId;
use crate::machine::inst::{Guard, Inst, Kind, Lanes, Ref, Test};
use crate::machine::program::Program;
use crate::machine::storage::{Storage, VReg};
use gen_binary::REGISTER_BYTES;
use gen_isa::{Operand, Place};
use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};

fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn write_offset(f: &mut Formatter<'_>, base: impl Display, offset: u32) -> Result {
    if offset == 0 { write!(f, "{base}") } else { write!(f, "{base}+{offset}") }
}

/// A byte of the register file, shown as `r3+4`.
pub struct FileByte(pub u32);

impl Display for FileByte {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write_offset(f, format_args!("r{}", self.0 / REGISTER_BYTES), self.0 % REGISTER_BYTES)
    }
}

impl Display for VReg {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Storage {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let use_by_lanes = match self {
            Storage { per_lane: true, .. } => "per_lane",
            Storage { spans_halves: true, .. } => "spanning",
            _ => "shared",
        };
        write!(f, "{} {use_by_lanes}", self.bytes)?;
        if self.align != Storage::shared(self.bytes).align {
            write!(f, " align {}", self.align)?;
        }
        if let Some(byte) = self.fixed {
            write!(f, " at {}", FileByte(byte))?;
        }
        f.write_str(if self.pinned { " pinned" } else { "" })
    }
}

impl Display for Ref {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Operand { place, ty, region, negate, abs, .. } = self.operand;
        let bar = if abs { "|" } else { "" };
        f.write_str(if self.merges { "&" } else { "" })?;
        f.write_str(if negate { "-" } else { "" })?;
        f.write_str(bar)?;
        match (self.vreg, place) {
            (Some(vreg), Place::Grf(offset)) => write_offset(f, vreg, offset.into())?,
            (None, Place::Grf(byte)) => FileByte(byte.into()).fmt(f)?,
            (None, Place::Arf(register, offset)) => {
                write_offset(f, register.name(), offset.into())?
            }
            (None, Place::Immediate(bits)) => write_immediate(f, bits, ty)?,
            // The verifier refuses these, and shows them in its error.
            (vreg, place) => write!(f, "{vreg:?} {place:?}")?,
        }
        if !self.operand.is_immediate() && region.vertical != 1 {
            write!(f, "<{}>", region.vertical)?;
        }
        write!(f, "{bar}:{}", ty.name())
    }
}

fn write_immediate(f: &mut Formatter<'_>, bits: u64, ty: gen_isa::Type) -> Result {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_float() || ty.is_vector() {
        write!(f, "{bits:#x}")
    } else if ty.is_signed_integer() {
        write!(f, "{}", (bits << unused) as i64 >> unused)
    } else {
        write!(f, "{bits}")
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let [first, second] = self.operands;
        write!(f, "{first} {} {second}", self.condition.name())
    }
}

impl Display for Guard {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let keyword = if self.inverted { "unless" } else { "if" };
        write!(f, "{keyword} {}", joined(&self.tests, if self.any { " or " } else { " and " }))
    }
}

impl Display for Lanes {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "({}", self.count)?;
        if self.first > 0 {
            write!(f, "|M{}", self.first)?;
        }
        f.write_str(if self.masked { ")" } else { "|W)" })
    }
}

fn mnemonic(kind: Kind) -> String {
    match kind {
        Kind::Alu(opcode) => opcode.name().into(),
        Kind::Saturating(opcode) => format!("{}.sat", opcode.name()),
        Kind::Conditional(opcode, condition) => format!("{}.{}", opcode.name(), condition.name()),
        Kind::Math(function) => format!("math.{}", function.name()),
        Kind::MultiplyHigh => "mulhi".into(),
        Kind::AddInUpperHalf => "add_in_upper_half".into(),
        Kind::Ballot => "ballot".into(),
        Kind::Gather => "gather".into(),
        Kind::Send(..) => "send".into(),
        Kind::Fence(_) => "fence".into(),
        Kind::Barrier => "barrier".into(),
        Kind::Spill(offset) => format!("spill.{offset}"),
        Kind::Fill(offset) => format!("fill.{offset}"),
        Kind::Branch => "branch".into(),
        Kind::Call(callee) => format!("call.{callee}"),
        Kind::Enter => "enter".into(),
        Kind::Return => "return".into(),
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if self.is_added { "+ " } else { "" })?;
        if !self.dsts.is_empty() {
            write!(f, "{} = ", joined(&self.dsts, ", "))?;
        }
        write!(f, "{}{}", mnemonic(self.kind), self.lanes)?;
        if !self.srcs.is_empty() {
            write!(f, " {}", joined(&self.srcs, ", "))?;
        }
        if let Some(guard) = &self.guard {
            write!(f, " {guard}")?;
        }
        let message = match self.kind {
            Kind::Send(descriptor, ordering) => send_words(descriptor, ordering),
            Kind::Fence(Some(message)) => message_words(message),
            _ => return Ok(()),
        };
        write!(f, " {{{}}}", message.join(" "))
    }
}

impl Program {
    fn write_label(&self, f: &mut Formatter<'_>, block: BlockId) -> Result {
        let frontiers = &self.flow.frontiers;
        write!(f, "{block}:")?;
        if self.flow.loop_depth(block) > 0 {
            write!(f, " depth {}", self.flow.loop_depth(block))?;
        }
        if frontiers.resumptions().binary_search(&block).is_ok() {
            f.write_str(" resumes")?;
        }
        if !frontiers.waiting(block).is_empty() {
            write!(f, " ; lanes may wait at {}", joined(frontiers.waiting(block), ", "))?;
        }
        writeln!(f)
    }
}

/// Leaves out source lines, and the registers that no instruction names.
impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let kind = if self.is_subroutine { "subroutine" } else { "kernel" };
        writeln!(f, "{kind} {} simd {}", self.name, self.simd * self.halves)?;
        let operands = self.insts().flat_map(Inst::operands);
        for vreg in operands.filter_map(|operand| operand.vreg).collect::<BTreeSet<_>>() {
            if let Some(storage) = self.storage.get(vreg.index()) {
                writeln!(f, "    {vreg}: {storage}")?;
            }
        }
        for (id, block) in self.numbered_blocks() {
            self.write_label(f, id)?;
            for inst in block {
                writeln!(f, "    {inst}")?;
            }
            if !self.flow.successors(id).is_empty() {
                writeln!(f, "    to {}", joined(self.flow.successors(id), ", "))?;
            }
        }
        Ok(())
    }
}
