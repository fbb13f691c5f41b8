//! Native code as text. The instructions are written as `gen-isa` writes them.
//!
//! ```text
//! uses local memory
//! L0: b0 // to L1 L2
//!     line 12 of file 0
//!     cmp (16|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 5:w
//!     (f0.0) goto (16|M0) L2 L2
//! ```
//!
//! A label may name its block of machine code. A source line holds until the next, and `//` starts
//! a comment, in which the printer lists a block's successors.

use super::code::{Block, Code, Inst, Label, Targets};
use crate::ir::{BlockId, Location};
use gen_isa::ParseError;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

const USES_LOCAL_MEMORY: &str = "uses local memory";

impl Display for Label {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "L{}", self.0)
    }
}

impl Display for Inst {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.targets {
            Some(Targets { jip, uip }) => self.instruction.display_with_labels([jip, uip]).fmt(out),
            None => self.instruction.fmt(out),
        }
    }
}

impl Display for Code {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.uses_local_memory {
            writeln!(out, "{USES_LOCAL_MEMORY}")?;
        }
        let mut location = Location::default();
        for (block, successors) in self.blocks.iter().zip(self.successors()) {
            write!(out, "{}:", block.label)?;
            if let Some(origin) = block.origin {
                write!(out, " b{}", origin.0)?;
            }
            let successors = successors.iter().filter_map(|&index| self.blocks.get(index));
            for (count, successor) in successors.enumerate() {
                write!(out, "{} {}", if count == 0 { " // to" } else { "" }, successor.label)?;
            }
            writeln!(out)?;
            for inst in &block.insts {
                if inst.location != location {
                    location = inst.location;
                    writeln!(out, "    line {} of file {}", location.line, location.file)?;
                }
                writeln!(out, "    {inst}")?;
            }
        }
        Ok(())
    }
}

impl FromStr for Code {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Code, ParseError> {
        let mut parser = Parser::default();
        for (index, line) in text.lines().enumerate() {
            let line = line.split_once("//").map_or(line, |(code, _)| code).trim();
            parser.line(line).ok_or_else(|| ParseError { line: index + 1, text: line.into() })?;
        }
        Ok(parser.code)
    }
}

#[derive(Default)]
struct Parser {
    code: Code,
    location: Location,
}

impl Parser {
    fn line(&mut self, line: &str) -> Option<()> {
        match *Vec::from_iter(line.split_whitespace()) {
            [] => {}
            _ if line == USES_LOCAL_MEMORY => self.code.uses_local_memory = true,
            ["line", line, "of", "file", file] => {
                self.location = Location { file: file.parse().ok()?, line: line.parse().ok()? };
            }
            [label] if label.ends_with(':') => self.block(label, None)?,
            [label, origin] if label.ends_with(':') => {
                self.block(label, Some(BlockId(origin.strip_prefix('b')?.parse().ok()?)))?;
            }
            _ => self.instruction(line)?,
        }
        Some(())
    }

    fn block(&mut self, label: &str, origin: Option<BlockId>) -> Option<()> {
        let label = self.label(label.strip_suffix(':')?)?;
        self.code.blocks.push(Block { label, origin, insts: Vec::new() });
        Some(())
    }

    fn instruction(&mut self, line: &str) -> Option<()> {
        let (instruction, names) = gen_isa::parse_instruction(line)?;
        let targets = match names {
            Some([jip, uip]) => Some(Targets { jip: self.label(jip)?, uip: self.label(uip)? }),
            None => None,
        };
        let inst = Inst::new(instruction, targets, self.location);
        self.code.blocks.last_mut()?.insts.push(inst);
        Some(())
    }

    fn label(&mut self, name: &str) -> Option<Label> {
        let number: u32 = name.strip_prefix('L')?.parse().ok()?;
        self.code.label_count = self.code.label_count.max(number.checked_add(1)?);
        Some(Label(number))
    }
}
