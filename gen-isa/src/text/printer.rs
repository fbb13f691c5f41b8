//! Writes instructions as text.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter, Write};

use gen_device::Encoding;

use super::{EXTENDED_END_OF_THREAD, OPTION_NAMES, SHARED_FUNCTION};
use crate::binary::{has_else_uip, has_typeless_operands, native};
use crate::message::FUNCTION_NAMES;
use crate::{
    Annotation, Arf, Compaction, Decoded, DescriptorSource, Instruction, Opcode, Operand, Options,
    Place, Predicate, REGISTER_BYTES, Reduction, Region, TOKEN_COUNT, Type,
};

/// A program with labels, one instruction a line, in its generation's own spelling. `iga64 -a`
/// accepts it.
pub fn listing(program: &[Decoded]) -> String {
    let labels: BTreeSet<i64> = program
        .iter()
        .flat_map(|decoded| {
            let origin = jump_origin(&decoded.instruction, decoded.offset);
            jump_distances(&decoded.instruction).map(move |distance| origin + distance)
        })
        .collect();
    let mut text = String::new();
    let mut end = 0;
    for &Decoded { offset, length, encoding, instruction } in program {
        let instruction = &native(encoding, instruction).unwrap_or(instruction);
        if labels.contains(&(offset as i64)) {
            text += &format!("L{offset}:\n");
        }
        let targets = Targets::Offsets { from: offset, encoding };
        let compaction = if length == 8 { Compaction::On } else { Compaction::Off };
        text += &format!("    {}\n", Line { instruction, targets, compaction });
        end = offset + length;
    }
    if labels.contains(&(end as i64)) {
        text += &format!("L{end}:\n");
    }
    text
}

fn jump_origin(instruction: &Instruction, offset: usize) -> i64 {
    if instruction.opcode == Opcode::Calla { 0 } else { offset as i64 }
}

fn jump_distances(instruction: &Instruction) -> impl Iterator<Item = i64> {
    let jip =
        (instruction.opcode.has_jip() && instruction.src[0].is_null()).then_some(instruction.jip);
    jip.into_iter().chain(instruction.opcode.has_uip().then_some(instruction.uip)).map(i64::from)
}

/// Jump targets are byte distances, as `iga64 -n` writes them.
impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        Line { instruction: self, targets: Targets::Distances, compaction: Compaction::Off }
            .fmt(out)
    }
}

impl Instruction {
    /// Its text, with these names for its JIP and UIP.
    pub fn display_with_labels<'a>(&'a self, labels: [&'a dyn Display; 2]) -> impl Display + 'a {
        Line { instruction: self, targets: Targets::Named(labels), compaction: Compaction::Off }
    }
}

/// How a jump's targets are written.
#[derive(Clone, Copy)]
enum Targets<'a> {
    Distances,
    /// As labels that are named after their offsets, and only those that the encoding holds.
    Offsets {
        from: usize,
        encoding: Encoding,
    },
    Named([&'a dyn Display; 2]),
}

struct Line<'a> {
    instruction: &'a Instruction,
    targets: Targets<'a>,
    compaction: Compaction,
}

impl Display for Line<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let instruction = self.instruction;
        let opcode = instruction.opcode;
        masks(out, instruction)?;
        out.write_str(opcode.name())?;
        if let Some(function) = instruction.function {
            write!(out, ".{}", function.name())?;
        }
        if let Some(function) = instruction.sync_function {
            write!(out, ".{}", function.name())?;
        }
        let named_function = shared_function(instruction).filter(|_| self.is_gen12());
        if let Some(name) = named_function {
            write!(out, ".{name}")?;
        }
        if instruction.has(Options::BRANCH_CONTROL) {
            out.write_str(".b")?;
        }
        if !matches!(
            opcode,
            Opcode::Illegal | Opcode::Nop | Opcode::Wait | Opcode::Sync | Opcode::Jmpi
        ) {
            write!(out, " ({}|M{})", instruction.lanes, instruction.first_lane)?;
        }
        if named_function.is_some() {
            typeless_send_operands(out, instruction)?;
        } else if opcode.is_send() {
            send_operands(out, instruction)?;
        } else if opcode == Opcode::Sync {
            token_list(out, instruction.src[0])?;
        } else if opcode.is_branch() {
            self.branch_operands(out)?;
        } else {
            self.arithmetic_operands(out)?;
        }
        let mut unnamed = instruction.options;
        let named = OPTION_NAMES.iter().filter(|&&(option, _)| {
            unnamed.contains(option).then(|| unnamed.remove(option)).is_some()
        });
        let compacted = (self.compaction == Compaction::On).then_some("Compacted");
        let mut names: Vec<_> =
            named.map(|(_, name)| *name).chain(compacted).map(String::from).collect();
        let Annotation { distance, token } = instruction.annotation;
        names.extend((distance != 0).then(|| format!("@{distance}")));
        names.extend(token.map(|(token, usage)| format!("${token}{}", usage.name())));
        if names.is_empty() { Ok(()) } else { write!(out, " {{{}}}", names.join(",")) }
    }
}

impl Line<'_> {
    fn is_gen12(&self) -> bool {
        matches!(self.targets, Targets::Offsets { encoding, .. } if has_typeless_operands(encoding))
    }

    fn arithmetic_operands(&self, out: &mut Formatter) -> fmt::Result {
        let instruction = self.instruction;
        if let Some(condition) = instruction.condition {
            write!(out, " ({}){}", condition.name(), instruction.flag.name())?;
        } else if instruction.writes_flag() {
            write!(out, " (eo){}", instruction.flag.name())?;
        }
        if instruction.opcode.is_arithmetic() {
            let dst = instruction.dst;
            out.write_str(if instruction.has(Options::SATURATE) { " (sat)" } else { " " })?;
            if instruction.is_macro() {
                macro_register(out, dst)?;
            } else {
                write!(out, "{}<{}>", Name(dst), dst.region.vertical)?;
            }
            write!(out, ":{}", dst.ty.name())?;
        }
        for (index, &source) in instruction.sources().iter().enumerate() {
            out.write_char(' ')?;
            if source.negate {
                out.write_char(if instruction.negation_inverts() { '~' } else { '-' })?;
            }
            if source.abs {
                out.write_str("(abs)")?;
            }
            if instruction.is_macro() {
                macro_register(out, source)?;
            } else {
                write!(out, "{}", Name(source))?;
                self.region(out, source, instruction.opcode.is_three_source().then_some(index))?;
            }
            write!(out, ":{}", source.ty.name())?;
        }
        Ok(())
    }

    fn region(
        &self,
        out: &mut Formatter,
        source: Operand,
        ternary_index: Option<usize>,
    ) -> fmt::Result {
        let Region { vertical, width, horizontal } = source.region;
        match ternary_index {
            _ if source.is_immediate() => Ok(()),
            Some(2) if width == 1 => write!(out, "<{vertical}>"),
            Some(_) if vertical == width.saturating_mul(horizontal) => {
                write!(out, "<{vertical};{horizontal}>")
            }
            Some(_) if width == 1 && self.is_gen12() => write!(out, "<{vertical};0>"),
            Some(_) if width == 1 => write!(out, "<{};{vertical}>", 2 * u32::from(vertical)),
            _ if vertical == Region::ROW_ADDRESSES => write!(out, "<{width},{horizontal}>"),
            _ => write!(out, "<{vertical};{width},{horizontal}>"),
        }
    }

    fn branch_operands(&self, out: &mut Formatter) -> fmt::Result {
        let instruction = self.instruction;
        for register in [instruction.dst, instruction.src[0]] {
            if !register.is_null() {
                write!(out, " {}", Name(register))?;
            }
        }
        let mut distances = jump_distances(instruction);
        match self.targets {
            Targets::Distances => distances.try_for_each(|distance| write!(out, " {distance}")),
            Targets::Offsets { from, encoding } => {
                let lacks_uip = instruction.opcode == Opcode::Else && !has_else_uip(encoding);
                let origin = jump_origin(instruction, from);
                (distances.take(if lacks_uip { 1 } else { 2 }))
                    .try_for_each(|distance| write!(out, " L{}", origin + distance))
            }
            Targets::Named(labels) => {
                labels[..distances.count()].iter().try_for_each(|label| write!(out, " {label}"))
            }
        }
    }
}

fn masks(out: &mut Formatter, instruction: &Instruction) -> fmt::Result {
    let no_mask = instruction.has(Options::NO_MASK);
    let Some(Predicate { reduction, inverted }) = instruction.predicate else {
        return out.write_str(if no_mask { "(W) " } else { "" });
    };
    let unmasked = if no_mask { "W&" } else { "" };
    let not = if inverted { "~" } else { "" };
    let dot = if reduction == Reduction::None { "" } else { "." };
    write!(out, "({unmasked}{not}{}{dot}{}) ", instruction.flag.name(), reduction.name())
}

fn token_list(out: &mut Formatter, list: Operand) -> fmt::Result {
    let Place::Immediate(tokens) = list.place else { return out.write_str(" null") };
    let listed = (0..TOKEN_COUNT).filter(|token| tokens >> token & 1 != 0);
    write!(out, " ({})", Vec::from_iter(listed.map(|token| format!("${token}"))).join(","))
}

fn shared_function(instruction: &Instruction) -> Option<&'static str> {
    let DescriptorSource::Immediate(extended) = instruction.extended_descriptor else {
        return None;
    };
    FUNCTION_NAMES
        .iter()
        .find(|(code, _)| *code == extended & SHARED_FUNCTION)
        .map(|(_, name)| *name)
}

fn whole(operand: Operand) -> String {
    match operand.place {
        Place::Grf(offset) => format!("r{}", usize::from(offset) / REGISTER_BYTES),
        _ => Name(operand).to_string(),
    }
}

fn descriptor(
    out: &mut Formatter,
    source: DescriptorSource,
    shown: impl Fn(u32) -> u32,
) -> fmt::Result {
    match source {
        DescriptorSource::Immediate(value) => write!(out, " {:#X}", shown(value)),
        DescriptorSource::Address(dword) => write!(out, " a0.{dword}"),
    }
}

fn typeless_send_operands(out: &mut Formatter, instruction: &Instruction) -> fmt::Result {
    for operand in [instruction.dst, instruction.src[0], instruction.src[1]] {
        write!(out, " {}", whole(operand))?;
    }
    descriptor(out, instruction.extended_descriptor, |value| value & !SHARED_FUNCTION)?;
    descriptor(out, instruction.descriptor, |value| value)
}

fn send_operands(out: &mut Formatter, instruction: &Instruction) -> fmt::Result {
    write!(out, " {}:{}", whole(instruction.dst), instruction.dst.ty.name())?;
    for &source in instruction.sources() {
        write!(out, " {}", whole(source))?;
    }
    let end = if instruction.has(Options::END_OF_THREAD) { EXTENDED_END_OF_THREAD } else { 0 };
    descriptor(out, instruction.extended_descriptor, |value| value | end)?;
    descriptor(out, instruction.descriptor, |value| value)
}

fn macro_register(out: &mut Formatter, operand: Operand) -> fmt::Result {
    let name = Name(operand).to_string();
    out.write_str(name.strip_suffix(".0").unwrap_or(&name))?;
    match operand.extension {
        Some(index) => write!(out, ".mme{index}"),
        None => out.write_str(".nomme"),
    }
}

/// An operand without its modifiers, region and type.
struct Name(Operand);

impl Display for Name {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Operand { place, ty, .. } = self.0;
        match place {
            Place::Null => out.write_str("null"),
            Place::Grf(offset) => {
                let offset = usize::from(offset);
                write!(out, "r{}.{}", offset / REGISTER_BYTES, offset % REGISTER_BYTES / ty.bytes())
            }
            Place::Arf(register @ (Arf::ChannelEnable | Arf::InstructionPointer), 0) => {
                out.write_str(register.name())
            }
            Place::Arf(register, offset) => {
                write!(out, "{}.{}", register.name(), usize::from(offset) / ty.bytes())
            }
            Place::Indirect { address, offset } => write!(out, "r[a0.{address},{offset}]"),
            Place::Immediate(bits) => immediate(out, bits, ty),
        }
    }
}

/// Floats are written in decimal only where that is short and exact.
fn immediate(out: &mut Formatter, bits: u64, ty: Type) -> fmt::Result {
    let float = match ty {
        Type::W => return write!(out, "{}", bits as i16),
        Type::D => return write!(out, "{}", bits as i32),
        Type::Q => return write!(out, "{}", bits as i64),
        Type::F => f64::from(f32::from_bits(bits as u32)),
        Type::Df => f64::from_bits(bits),
        _ => f64::NAN,
    };
    if float.abs() < 1e6 && (float * 256.0).fract() == 0.0 {
        write!(out, "{float:?}")
    } else {
        write!(out, "{bits:#X}")
    }
}
