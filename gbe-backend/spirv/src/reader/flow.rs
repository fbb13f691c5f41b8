//! Blocks, branches and phis.
//!
//! Producers do not always put a block after the one that dominates it, so blocks are written in
//! reverse postorder. Then only a phi can use a value before its definition.

use super::{Entity, Reader};
use crate::error::{Error, Result, require};
use crate::instruction::{Id, Instruction, literal};
use crate::output::list;
use crate::types::Type;
use crate::value::Value;
use rspirv::spirv::{LoopControl, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

struct Block<'a> {
    /// Between the label and the terminator.
    instructions: &'a [Instruction<'a>],
    terminator: &'a Instruction<'a>,
    /// One for each edge.
    successors: Vec<Id>,
}

#[derive(Default)]
struct Flow<'a> {
    /// The blocks written so far.
    written: FxHashSet<Id>,
    predecessors: FxHashMap<Id, Vec<Id>>,
    /// Metadata for the branches that go back to a loop's header.
    loop_hints: FxHashMap<Id, String>,
    phis: Vec<Phi<'a>>,
}

/// It is written last, when its values are defined.
struct Phi<'a> {
    /// The text since the phi before.
    before: String,
    instruction: &'a Instruction<'a>,
    label: Id,
    result: Value,
}

fn is_terminator(instruction: &Instruction) -> bool {
    use Op::*;
    matches!(
        instruction.op,
        Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable
    )
}

fn reverse_postorder(entry: Id, blocks: &FxHashMap<Id, Block>) -> Result<Vec<Id>> {
    let visit = |label: Id| match blocks.get(&label) {
        Some(block) => Ok((label, block.successors.iter().rev())),
        None => Err(Error::ForeignBlock(label)),
    };
    let mut seen = FxHashSet::from_iter([entry]);
    let mut order = Vec::new();
    let mut path = vec![visit(entry)?];
    while let Some((label, successors)) = path.last_mut() {
        match successors.find(|&&successor| seen.insert(successor)) {
            Some(&successor) => path.push(visit(successor)?),
            None => {
                order.push(*label);
                path.pop();
            }
        }
    }
    order.reverse();
    Ok(order)
}

impl Reader<'_> {
    /// The text of a function's reachable blocks. `instructions` start with a label.
    pub(super) fn blocks<'a>(&mut self, instructions: &'a [Instruction<'a>]) -> Result<String> {
        let blocks = self.split_blocks(instructions)?;
        let mut flow = Flow::default();
        for label in reverse_postorder(instructions[0].id, &blocks)? {
            let block = &blocks[&label];
            flow.written.insert(label);
            self.body.text += &format!("b{label}:\n");
            self.set_line(None)?;
            for instruction in block.instructions {
                self.body.place = format!(" ; {instruction}");
                instruction.blame(self.step(instruction, label, &mut flow))?;
            }
            self.body.place = format!(" ; {}", block.terminator);
            block.terminator.blame(self.terminator(block, &flow))?;
            for &successor in &block.successors {
                flow.predecessors.entry(successor).or_default().push(label);
            }
        }
        let mut text = String::new();
        for Phi { before, instruction: phi, label, result } in flow.phis {
            let predecessors = flow.predecessors.get(&label).map_or(&[][..], |all| all);
            let choices = phi.blame(self.choices(phi, &result.ty, predecessors))?;
            text += &format!(
                "{before}{} = phi {} {} ; {phi}\n",
                result.bare(),
                result.ty,
                list(&choices)
            );
        }
        Ok(text + &mem::take(&mut self.body.text))
    }

    fn split_blocks<'a>(
        &self,
        instructions: &'a [Instruction<'a>],
    ) -> Result<FxHashMap<Id, Block<'a>>> {
        // The length of a switch's literals depends on its selector, which is not yet defined.
        let types: FxHashMap<Id, Id> = instructions.iter().map(|it| (it.id, it.ty)).collect();
        let mut blocks = FxHashMap::default();
        for run in instructions.chunk_by(|_, next| next.op != Op::Label) {
            let label = &run[0];
            let Some(end) = run.iter().position(is_terminator) else {
                return Err(Error::NoTerminator.at(label.place()));
            };
            let terminator = &run[end];
            let successors = terminator.blame(self.successors(terminator, &types))?;
            let block = Block { instructions: &run[1..end], terminator, successors };
            require!(
                blocks.insert(label.id, block).is_none(),
                Error::Redefined(label.id).at(label.place())
            );
        }
        Ok(blocks)
    }

    fn successors(&self, terminator: &Instruction, types: &FxHashMap<Id, Id>) -> Result<Vec<Id>> {
        Ok(match terminator.op {
            Op::Branch => terminator.operands::<1>()?.into(),
            Op::BranchConditional => terminator.operands::<3>()?[1..].into(),
            Op::Switch => {
                let [selector, default] = terminator.operands()?;
                let ty = match types.get(&selector) {
                    Some(&ty) => self.ty(ty)?,
                    None => self.known(selector)?.ty,
                };
                [default].into_iter().chain(cases(terminator, &ty)?.map(|case| case.1)).collect()
            }
            _ => Vec::new(),
        })
    }

    fn step<'a>(
        &mut self,
        instruction: &'a Instruction<'a>,
        label: Id,
        flow: &mut Flow<'a>,
    ) -> Result {
        match instruction.op {
            _ if self.has_no_effect(instruction) => {}
            Op::Line => self.set_line(Some(instruction.operands()?))?,
            Op::NoLine => self.set_line(None)?,
            Op::LoopMerge => {
                let hint = self.loop_hint(instruction.rest(2));
                flow.loop_hints.extend(hint.map(|hint| (label, hint)));
            }
            Op::LoopControlINTEL => {
                let hint = self.loop_hint(instruction.words);
                flow.loop_hints.extend(hint.map(|hint| (label, hint)));
            }
            Op::Phi => {
                let result = self.body.fresh_result(&self.value_type(instruction.ty)?);
                self.define(instruction.id, Entity::Value(result.clone()))?;
                let before = mem::take(&mut self.body.text);
                flow.phis.push(Phi { before, instruction, label, result });
            }
            _ => self.operation(instruction)?,
        }
        Ok(())
    }

    /// `words` are a loop control and its parameters.
    fn loop_hint(&mut self, words: &[u32]) -> Option<String> {
        let (&bits, parameters) = words.split_first()?;
        let control = LoopControl::from_bits_retain(bits);
        let hint = if control.contains(LoopControl::DONT_UNROLL) {
            r#"disable""#.into()
        } else if control.contains(LoopControl::PARTIAL_COUNT) {
            // Each control from DependencyLength up has one parameter.
            let earlier = LoopControl::PARTIAL_COUNT.bits() - LoopControl::DEPENDENCY_LENGTH.bits();
            let count = parameters
                .get((bits & earlier).count_ones() as usize)
                .filter(|&&count| count != 0)?;
            format!(r#"count", i32 {count}"#)
        } else {
            control.contains(LoopControl::UNROLL).then(|| r#"enable""#.to_owned())?
        };
        let node = self
            .output
            .distinct_node(|itself| format!(r#"!{{{itself}, !{{!"llvm.loop.unroll.{hint}}}}}"#));
        Some(format!(", !llvm.loop {node}"))
    }

    fn terminator(&mut self, block: &Block, flow: &Flow) -> Result {
        let Block { terminator, successors, .. } = block;
        let mut headers = successors.iter().filter(|label| flow.written.contains(label));
        let hint = headers.find_map(|header| flow.loop_hints.get(header)).map_or("", |hint| hint);
        let text = match terminator.op {
            Op::Branch => format!("br label %b{}", successors[0]),
            Op::BranchConditional => {
                let [condition] = self.values(terminator)?;
                format!("br {condition}, label %b{}, label %b{}", successors[0], successors[1])
            }
            Op::Switch => {
                let [selector] = self.values(terminator)?;
                let case = |(value, label)| format!(" {value}, label %b{label}");
                let cases: String = cases(terminator, &selector.ty)?.map(case).collect();
                format!("switch {selector}, label %b{} [{cases} ]", successors[0])
            }
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.values::<1>(terminator)?[0]),
            _ => "unreachable".into(),
        };
        self.emit(&Type::void(), format_args!("{text}{hint}")).map(drop)
    }

    /// SPIR-V has one for each preceding block, reachable or not, and LLVM one for each edge.
    fn choices(
        &mut self,
        phi: &Instruction,
        ty: &Type,
        predecessors: &[Id],
    ) -> Result<Vec<String>> {
        let given: FxHashMap<Id, Id> =
            phi.words.as_chunks().0.iter().map(|&[value, from]| (from, value)).collect();
        let choice = |from: &Id| {
            let Some(&value) = given.get(from) else { return Err(Error::IncompletePhi(*from)) };
            Ok(format!("[{}, %b{from}]", self.value(value)?.retyped(ty)?.bare()))
        };
        predecessors.iter().map(choice).collect()
    }
}

fn cases(switch: &Instruction, ty: &Type) -> Result<impl Iterator<Item = (Value, Id)>> {
    let words = switch.rest(2);
    let length = ty.bits().div_ceil(32) as usize;
    require!(
        ty.is_integer() && ty.lanes() == 1 && words.len().is_multiple_of(length + 1),
        Error::Cases(ty.to_string())
    );
    let case = move |words: &[u32]| (Value::number(ty, literal(&words[..length])), words[length]);
    Ok(words.chunks(length + 1).map(case))
}
