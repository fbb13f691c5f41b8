//! Reads what the printer or `iga64 -d` writes.

use std::collections::HashMap;
use std::str::FromStr;

use super::{EXTENDED_END_OF_THREAD, OPTION_NAMES};
use crate::message::FUNCTION_NAMES;
use crate::{
    Arf, Assembler, Condition, DescriptorSource, Flag, Instruction, Label, MathFunction, Opcode,
    Operand, Options, Place, Predicate, REGISTER_COUNT, Reduction, Region, SyncFunction,
    TOKEN_COUNT, TokenUse, Type,
};

/// A line that is not an instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

/// Reads a program: on each line one label (`name:`) or one instruction, whose parts are
/// separated by spaces. Jump targets are labels or byte distances; `//` starts a comment.
pub fn parse(text: &str) -> Result<Assembler, ParseError> {
    let mut code = Assembler::new();
    let mut labels: HashMap<&str, Label> = HashMap::new();
    let mut label =
        |name, code: &mut Assembler| *labels.entry(name).or_insert_with(|| code.label());
    for (index, line) in text.lines().enumerate() {
        let line = line.split("//").next().unwrap_or_default().trim();
        if let Some(name) = line.strip_suffix(':') {
            let here = label(name, &mut code);
            code.place(here);
        } else if !line.is_empty() {
            match parse_instruction(line) {
                Some((jump, Some(targets))) => {
                    let [jip, uip] = targets.map(|name| label(name, &mut code));
                    code.jump(jump, jip, uip);
                }
                Some((instruction, None)) => code.push(instruction),
                None => return Err(ParseError { line: index + 1, text: line.to_owned() }),
            }
        }
    }
    Ok(code)
}

/// An instruction, with the names of its JIP and UIP if it jumps to labels.
type Labelled<'a> = (Instruction, Option<[&'a str; 2]>);

/// Reads one instruction, and gives the names of its JIP and UIP if it jumps to labels. Where it
/// has one label, that is both.
pub fn parse_instruction(line: &str) -> Option<Labelled<'_>> {
    let (body, options) = line.split_once('{').unwrap_or((line, "}"));
    let mut words = body.split_whitespace().peekable();
    let mut instruction = Instruction::bare(Opcode::Nop, 1);
    if let Some(word) = words.next_if(|word| word.starts_with('(')) {
        masks(&mut instruction, parenthesised(word)?)?;
    }
    mnemonic(&mut instruction, words.next()?)?;
    if let Some(word) = words.next_if(|word| word.contains("|M")) {
        let (lanes, first_lane) = parenthesised(word)?.split_once("|M")?;
        instruction.lanes = number(lanes)?;
        instruction.first_lane = number(first_lane)?;
    }
    if let Some(word) = words.next_if(|word| word.contains(")f") && !word.contains(':')) {
        let (condition, flag) = word.strip_prefix('(')?.split_once(')')?;
        instruction.flag = Flag::from_name(flag)?;
        if condition != "eo" {
            instruction.condition = Some(Condition::from_name(condition)?);
        }
    }
    for name in options.strip_suffix('}')?.split(',').map(str::trim) {
        option(&mut instruction, name)?;
    }
    let operands: Vec<&str> = words.collect();
    if instruction.opcode.is_branch() {
        return branch(instruction, &operands);
    } else if instruction.opcode.is_send() {
        send(&mut instruction, &operands)?;
    } else if instruction.opcode == Opcode::Sync {
        sync(&mut instruction, &operands)?;
    } else {
        arithmetic(&mut instruction, &operands)?;
    }
    Some((instruction, None))
}

fn option(instruction: &mut Instruction, name: &str) -> Option<()> {
    if let Some(distance) = name.strip_prefix('@') {
        instruction.annotation.distance = number(distance)?;
    } else if name.starts_with('$') {
        let (name, usage) = name.split_at(name.find('.').unwrap_or(name.len()));
        instruction.annotation.token = Some((token(name)?, TokenUse::from_name(usage)?));
    } else if !matches!(name, "" | "Compacted" | "NoCompact") {
        instruction.options |= OPTION_NAMES.iter().find(|(_, known)| *known == name)?.0;
    }
    Some(())
}

fn token(name: &str) -> Option<u8> {
    number(name.strip_prefix('$')?).filter(|&token| usize::from(token) < TOKEN_COUNT)
}

fn sync(instruction: &mut Instruction, operands: &[&str]) -> Option<()> {
    match *operands {
        ["null"] => {}
        [list] => {
            let mut names = parenthesised(list)?.split(',');
            let tokens = names.try_fold(0, |tokens, name| Some(tokens | 1 << token(name)?))?;
            instruction.src[0] = Operand::ud(tokens);
        }
        _ => return None,
    }
    Some(())
}

fn branch<'a>(mut instruction: Instruction, mut operands: &[&'a str]) -> Option<Labelled<'a>> {
    let register = |text: &str| {
        let name = text.split([':', '<']).next()?;
        Some(Operand::new(place(name, Type::D)?, Type::D, Region::SCALAR))
    };
    if instruction.opcode.is_call() {
        instruction.dst = register(operands.split_off_first()?)?.strided(1);
    }
    let is_early_else = instruction.opcode == Opcode::Else && operands.len() == 1;
    if operands.len() != 1 + usize::from(instruction.opcode.has_uip()) && !is_early_else {
        return None;
    }
    let jip = operands[0];
    let uip = operands[operands.len() - 1];
    if let Some(source) = register(jip) {
        instruction.src[0] = source;
    } else if let Some(distance) = number(jip) {
        instruction.jip = distance;
        if instruction.opcode.has_uip() {
            instruction.uip = number(uip)?;
        }
    } else {
        return Some((instruction, Some([jip, uip])));
    }
    Some((instruction, None))
}

fn number<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn integer(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => number(text).or_else(|| number(text).map(i64::cast_unsigned)),
    }
}

fn parenthesised(word: &str) -> Option<&str> {
    word.strip_prefix('(')?.strip_suffix(')')
}

/// Removes `prefix` from `text`, and tells whether it was there.
fn take(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn masks(instruction: &mut Instruction, mut text: &str) -> Option<()> {
    instruction.options.set(Options::NO_MASK, take(&mut text, "W&") || take(&mut text, "W"));
    if !text.is_empty() {
        let inverted = take(&mut text, "~");
        let (flag, reduction) = text.split_at_checked("f0.0".len())?;
        instruction.flag = Flag::from_name(flag)?;
        let reduction = Reduction::from_name(reduction.trim_start_matches('.'))?;
        instruction.predicate = Some(Predicate { reduction, inverted });
    }
    Some(())
}

fn mnemonic(instruction: &mut Instruction, word: &str) -> Option<()> {
    let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
    instruction.opcode = Opcode::from_name(name)?;
    match suffix {
        _ if instruction.opcode == Opcode::Math => {
            instruction.function = Some(MathFunction::from_name(suffix)?);
        }
        _ if instruction.opcode == Opcode::Sync => {
            instruction.sync_function = Some(SyncFunction::from_name(suffix)?);
        }
        "b" if instruction.opcode.is_branch() => instruction.options |= Options::BRANCH_CONTROL,
        "" => {}
        _ if instruction.opcode.is_send() => {
            let (function, _) = FUNCTION_NAMES.iter().find(|(_, name)| *name == suffix)?;
            instruction.extended_descriptor = DescriptorSource::Immediate(*function);
        }
        _ => return None,
    }
    Some(())
}

fn send(instruction: &mut Instruction, operands: &[&str]) -> Option<()> {
    let [dst, sources @ .., extended, descriptor] = operands else { return None };
    let whole = |text: &str| {
        let (name, ty) = text.split_once(':').unwrap_or((text, "ud"));
        let ty = Type::from_name(ty)?;
        Some(Operand::new(place(name, ty)?, ty, Region::SCALAR))
    };
    instruction.dst = whole(dst)?.strided(1);
    // Gen12's text has named the shared function already, and always has two sources.
    let DescriptorSource::Immediate(function) = instruction.extended_descriptor else {
        return None;
    };
    if sources.len() != if function == 0 { instruction.source_count() } else { 2 } {
        return None;
    }
    for (slot, source) in instruction.src.iter_mut().zip(sources) {
        *slot = whole(source)?.retyped(Type::Ud);
    }
    if function != 0 {
        instruction.dst.ty = Instruction::response_type(instruction.lanes);
        if instruction.opcode == Opcode::Send && !instruction.src[1].is_null() {
            instruction.opcode = Opcode::Sends;
        }
    }
    let source = |text: &str, ignored: u32| match text.strip_prefix("a0.") {
        Some(dword) => number(dword).map(DescriptorSource::Address),
        None => Some(DescriptorSource::Immediate(u32::try_from(integer(text)?).ok()? & !ignored)),
    };
    instruction.extended_descriptor = match source(extended, EXTENDED_END_OF_THREAD)? {
        DescriptorSource::Immediate(extended) => DescriptorSource::Immediate(extended | function),
        in_address => in_address,
    };
    instruction.descriptor = source(descriptor, 0)?;
    Some(())
}

fn arithmetic(instruction: &mut Instruction, mut operands: &[&str]) -> Option<()> {
    if instruction.opcode.is_arithmetic() {
        let mut dst = *operands.split_off_first()?;
        instruction.options.set(Options::SATURATE, take(&mut dst, "(sat)"));
        instruction.dst = operand(dst)?;
    }
    if operands.len() != instruction.source_count() {
        return None;
    }
    for (slot, source) in instruction.src.iter_mut().zip(operands) {
        *slot = operand(source)?;
        if instruction.opcode.is_logic() && slot.negate && source.starts_with('-') {
            instruction.options |= Options::NUMERIC_MODIFIERS;
        }
    }
    Some(())
}

fn operand(text: &str) -> Option<Operand> {
    let (mut text, ty) = text.rsplit_once(':')?;
    let ty = Type::from_name(ty)?;
    if let Some(bits) = immediate(text, ty) {
        return fits(bits, ty).then(|| Operand::immediate(bits, ty));
    }
    let negate = take(&mut text, "-") || take(&mut text, "~");
    let abs = take(&mut text, "(abs)");
    let (name, region, extension) = if let Some((name, shape)) = text.split_once('<') {
        (name, region(shape.strip_suffix('>')?)?, None)
    } else if let Some((name, index)) = text.split_once(".mme") {
        (name, Region::strided(1), Some(number(index)?))
    } else {
        (text.strip_suffix(".nomme")?, Region::strided(1), None)
    };
    Some(Operand { place: place(name, ty)?, ty, region, negate, abs, extension })
}

/// Whether an immediate of this type can hold `bits`, as a signed or an unsigned number.
fn fits(bits: u64, ty: Type) -> bool {
    let width = if ty.is_vector() { 32 } else { 8 * ty.bytes() };
    matches!(bits.cast_signed() >> (width - 1), -1..=1)
}

fn region(text: &str) -> Option<Region> {
    let Some((rows, horizontal)) = text.split_once(',') else {
        // Three-source regions have no width, and a horizontal stride of 0 means rows of one.
        let (vertical, horizontal) = text.split_once(';').unwrap_or((text, text));
        return Some(Region::strided(number(if horizontal == "0" {
            vertical
        } else {
            horizontal
        })?));
    };
    let (vertical, width) = match rows.split_once(';') {
        Some((vertical, width)) => (number(vertical)?, width),
        None => (Region::ROW_ADDRESSES, rows),
    };
    Some(Region::new(vertical, number(width).filter(|&width| width > 0)?, number(horizontal)?))
}

fn place(text: &str, ty: Type) -> Option<Place> {
    if text == "null" {
        return Some(Place::Null);
    }
    if let Some(inner) = text.strip_prefix("r[a0.") {
        let inner = inner.strip_suffix(']')?;
        let (address, offset) = inner.split_once(',').unwrap_or((inner, "0"));
        return Some(Place::Indirect { address: number(address)?, offset: number(offset)? });
    }
    let (name, element) = text.split_once('.').unwrap_or((text, "0"));
    let element = number(element).filter(|&element| element < 32 / ty.bytes())?;
    let operand = match Arf::from_name(name) {
        Some(register) => Operand::arf(register, element, ty),
        None => {
            let register = number(name.strip_prefix('r')?).filter(|&n| n < REGISTER_COUNT)?;
            Operand::grf(register, element, ty)
        }
    };
    Some(operand.place)
}

fn immediate(text: &str, ty: Type) -> Option<u64> {
    if text.starts_with("0x") || !ty.is_float() {
        return integer(text);
    }
    let (infinity, fraction_bits) = match ty {
        Type::Hf => (0x7c00, 10),
        Type::F => (0x7f80_0000, 23),
        _ => (0x7ff << 52, 52),
    };
    let mut rest = text;
    let sign = u64::from(take(&mut rest, "-")) << (8 * ty.bytes() - 1);
    let quiet = take(&mut rest, "qnan");
    if quiet || take(&mut rest, "snan") {
        let payload = integer(parenthesised(rest)?)?;
        return Some(sign | infinity | u64::from(quiet) << (fraction_bits - 1) | payload);
    }
    Some(match ty {
        Type::Hf => half::f16::from_f64(number(text)?).to_bits().into(),
        Type::F => number::<f32>(text)?.to_bits().into(),
        _ => number::<f64>(text)?.to_bits(),
    })
}
