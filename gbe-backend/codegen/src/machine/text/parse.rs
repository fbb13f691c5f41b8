//! Reads machine code from text. A semicolon starts a comment.

use super::message::{read_message, read_send};
use crate::analysis::frontier::Frontiers;
use crate::ir::{BlockId, ParseError};
use crate::machine::flow::Flow;
use crate::machine::inst::{Guard, HALF, Inst, Kind, Lanes, Ref, Test};
use crate::machine::program::Program;
use crate::machine::storage::{Storage, VReg};
use gen_binary::REGISTER_BYTES;
use gen_isa::{Arf, Condition, MathFunction, Opcode, Operand, Place, Region, Type};
use smallvec::SmallVec;
use std::str::FromStr;

/// Keeps a mistyped register number from sizing the table of registers.
const MAX_VREG_NUMBER: u32 = 1 << 24;

impl FromStr for Program {
    type Err = ParseError;

    fn from_str(source: &str) -> Result<Program, ParseError> {
        let mut reader = Reader::default();
        let mut edges = Vec::new();
        for (index, text) in source.lines().enumerate() {
            let error = || ParseError { line: index + 1, text: text.trim().to_owned() };
            let code = text.split(';').next().unwrap_or_default();
            let words: Vec<&str> =
                code.split([' ', '\t', ',', '}']).filter(|word| !word.is_empty()).collect();
            reader.line(&words).ok_or_else(error)?;
            if words.first() == Some(&"to") {
                edges.push((reader.blocks.len() - 1, error()));
            }
        }
        let targets = 1..reader.blocks.len();
        let is_lost = |&(block, _): &(usize, _)| {
            reader.successors[block].iter().any(|target| !targets.contains(&target.index()))
        };
        if let Some((_, error)) = edges.into_iter().find(is_lost) {
            return Err(error);
        }
        reader.finish().ok_or(ParseError { line: source.lines().count(), text: String::new() })
    }
}

#[derive(Default)]
struct Reader {
    name: String,
    is_subroutine: bool,
    width: Option<u32>,
    storage: Vec<Storage>,
    blocks: Vec<Vec<Inst>>,
    successors: Vec<SmallVec<[BlockId; 2]>>,
    loop_depths: Vec<u32>,
    resumptions: Vec<BlockId>,
}

impl Reader {
    fn line(&mut self, words: &[&str]) -> Option<()> {
        match words {
            [] => {}
            [kind @ ("kernel" | "subroutine"), name, "simd", width @ ("8" | "16" | "32")] => {
                self.name = (*name).to_owned();
                self.is_subroutine = *kind == "subroutine";
                self.width = width.parse().ok();
            }
            ["to", targets @ ..] => {
                let targets = targets.iter().map(|target| number_after('b', target).map(BlockId));
                *self.successors.last_mut()? = targets.collect::<Option<_>>()?;
            }
            [label, rest @ ..] if let Some(label) = label.strip_suffix(':') => match vreg(label) {
                Some(vreg) => self.declare(vreg, storage(rest)?),
                None => self.start_block(BlockId(number_after('b', label)?), rest)?,
            },
            _ => self.blocks.last_mut()?.push(inst(words)?),
        }
        Some(())
    }

    /// Registers that are not declared have no bytes.
    fn declare(&mut self, vreg: VReg, storage: Storage) {
        self.storage.resize(self.storage.len().max(vreg.index() + 1), Storage::shared(0));
        self.storage[vreg.index()] = storage;
    }

    fn start_block(&mut self, block: BlockId, words: &[&str]) -> Option<()> {
        let (depth, rest) = match words {
            ["depth", depth, rest @ ..] => (depth.parse().ok()?, rest),
            _ => (0, words),
        };
        match rest {
            [] => {}
            ["resumes"] => self.resumptions.push(block),
            _ => return None,
        }
        self.blocks.push(Vec::new());
        self.successors.push(SmallVec::new());
        self.loop_depths.push(depth);
        (block.index() + 1 == self.blocks.len()).then_some(())
    }

    /// Gives nothing without a header and a block.
    fn finish(self) -> Option<Program> {
        let width = self.width.filter(|_| !self.blocks.is_empty())?;
        let simd = width.min(HALF.into());
        let successors = |block: BlockId| self.successors[block.index()].iter().copied();
        let diverges = |block: BlockId| {
            let last = self.blocks[block.index()].last();
            last.is_some_and(|inst| inst.kind == Kind::Branch && inst.lanes.masked)
        };
        let frontiers = Frontiers::new(self.blocks.len(), successors, &self.resumptions, diverges);
        Some(Program {
            name: self.name,
            is_subroutine: self.is_subroutine,
            simd,
            halves: width / simd,
            blocks: self.blocks,
            storage: self.storage,
            flow: Flow::new(self.successors, self.loop_depths, frontiers).into(),
        })
    }
}

fn number_after(letter: char, word: &str) -> Option<u32> {
    word.strip_prefix(letter)?.parse().ok()
}

fn vreg(word: &str) -> Option<VReg> {
    number_after('v', word).filter(|&number| number < MAX_VREG_NUMBER).map(VReg)
}

/// The two sides of `base+offset`.
fn with_offset(word: &str) -> Option<(&str, u32)> {
    let (base, offset) = word.split_once('+').unwrap_or((word, "0"));
    Some((base, offset.parse().ok()?))
}

fn file_byte(word: &str) -> Option<u32> {
    let (register, offset) = with_offset(word)?;
    number_after('r', register)?.checked_mul(REGISTER_BYTES)?.checked_add(offset)
}

fn storage(words: &[&str]) -> Option<Storage> {
    let (mut storage, mut rest) = match words {
        [bytes, "per_lane", rest @ ..] => (Storage::per_lane(bytes.parse().ok()?), rest),
        [bytes, "spanning", rest @ ..] => (Storage::spanning(bytes.parse().ok()?), rest),
        [bytes, "shared", rest @ ..] => (Storage::shared(bytes.parse().ok()?), rest),
        _ => return None,
    };
    if let ["align", align, after @ ..] = rest {
        storage.align = align.parse().ok()?;
        rest = after;
    }
    if let ["at", place, after @ ..] = rest {
        storage.fixed = Some(file_byte(place)?);
        rest = after;
    }
    storage.pinned = rest == ["pinned"];
    (storage.pinned || rest.is_empty()).then_some(storage)
}

/// Splits `words` before the first that `starts` the second part.
fn split_before<'a, 'w>(
    words: &'a [&'w str],
    starts: impl Fn(&str) -> bool,
) -> (&'a [&'w str], &'a [&'w str]) {
    words.split_at(words.iter().position(|word| starts(word)).unwrap_or(words.len()))
}

fn inst(words: &[&str]) -> Option<Inst> {
    let is_added = words[0] == "+";
    let (words, message) = split_before(&words[is_added.into()..], |word| word.starts_with('{'));
    let (words, tests) = split_before(words, |word| matches!(word, "if" | "unless"));
    let (dsts, rest) = split_before(words, |word| word.contains('('));
    let dsts = if dsts.is_empty() { dsts } else { dsts.strip_suffix(&["="])? };
    let (head, srcs) = rest.split_first()?;
    let (mnemonic, size) = head.strip_suffix(')')?.split_once('(')?;
    let message: Vec<&str> = message.iter().map(|word| word.trim_start_matches('{')).collect();
    let operands =
        |words: &[&str]| words.iter().map(|word| operand(word)).collect::<Option<Vec<_>>>();
    let plain =
        Inst::new(kind(mnemonic, &message)?, lanes(size)?, &operands(dsts)?, &operands(srcs)?);
    let guard = if tests.is_empty() { None } else { Some(guard(tests)?) };
    Some(Inst { guard, is_added, ..plain })
}

fn kind(mnemonic: &str, message: &[&str]) -> Option<Kind> {
    let parts: Vec<&str> = mnemonic.split('.').collect();
    Some(match parts[..] {
        ["send"] => read_send(message).map(|(descriptor, order)| Kind::Send(descriptor, order))?,
        ["fence"] if !message.is_empty() => Kind::Fence(Some(read_message(message)?)),
        _ if !message.is_empty() => return None,
        ["fence"] => Kind::Fence(None),
        ["mulhi"] => Kind::MultiplyHigh,
        ["add_in_upper_half"] => Kind::AddInUpperHalf,
        ["ballot"] => Kind::Ballot,
        ["gather"] => Kind::Gather,
        ["barrier"] => Kind::Barrier,
        ["spill", offset] => Kind::Spill(offset.parse().ok()?),
        ["fill", offset] => Kind::Fill(offset.parse().ok()?),
        ["branch"] => Kind::Branch,
        ["call", callee] => Kind::Call(callee.parse().ok()?),
        ["enter"] => Kind::Enter,
        ["return"] => Kind::Return,
        ["math", function] => Kind::Math(MathFunction::from_name(function)?),
        [opcode] => Kind::Alu(Opcode::from_name(opcode)?),
        [opcode, "sat"] => Kind::Saturating(Opcode::from_name(opcode)?),
        [opcode, condition] => {
            Kind::Conditional(Opcode::from_name(opcode)?, Condition::from_name(condition)?)
        }
        _ => return None,
    })
}

fn lanes(text: &str) -> Option<Lanes> {
    let unmasked = text.strip_suffix("|W");
    let text = unmasked.unwrap_or(text);
    let (count, first) = text.split_once("|M").unwrap_or((text, "0"));
    Some(Lanes {
        first: first.parse().ok()?,
        count: count.parse().ok()?,
        masked: unmasked.is_none(),
    })
}

/// Each test has a word before it: `if` or `unless`, and after that `and` or `or` throughout.
fn guard(words: &[&str]) -> Option<Guard> {
    let any = words.get(4) == Some(&"or");
    let mut tests = Vec::new();
    for chunk in words.chunks(4) {
        let &[joint, first, condition, second] = chunk else { return None };
        if !tests.is_empty() && joint != if any { "or" } else { "and" } {
            return None;
        }
        let condition = Condition::from_name(condition)?;
        tests.push(Test { condition, operands: [operand(first)?, operand(second)?] });
    }
    Some(Guard { tests, any, inverted: words[0] == "unless" })
}

fn operand(word: &str) -> Option<Ref> {
    let (mut text, ty) = word.split_once(':')?;
    let ty = Type::from_name(ty)?;
    if let Some(bits) = immediate(text) {
        return Some(Operand::immediate(bits, ty).into());
    }
    let mut take = |sign: char| text.strip_prefix(sign).inspect(|&rest| text = rest).is_some();
    let merges = take('&');
    let negate = take('-');
    let abs = take('|');
    let text = if abs { text.strip_suffix('|')? } else { text };
    let (text, stride) = match text.strip_suffix('>') {
        Some(text) => text.split_once('<')?,
        None => (text, "1"),
    };
    let (base, offset) = with_offset(text)?;
    let place = match Arf::from_name(base) {
        Some(register) => Place::Arf(register, offset.try_into().ok()?),
        None if vreg(base).is_some() => Place::Grf(offset.try_into().ok()?),
        None => Place::Grf(file_byte(text)?.try_into().ok()?),
    };
    let plain = Operand::new(place, ty, Region::strided(stride.parse().ok()?));
    Some(Ref { vreg: vreg(base), operand: Operand { negate, abs, ..plain }, merges })
}

fn immediate(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse::<i128>().ok().map(|number| number as u64),
    }
}
