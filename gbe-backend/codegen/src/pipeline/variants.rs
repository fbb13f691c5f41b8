//! Compiles a template for launches that have some facts in common.

use super::attempt::Search;
use super::compiler::Compiler;
use super::passes::{Context, IrPass::*};
use super::phases::Candidate;
use super::strategy::{CHANGES, Strategy};
use crate::analysis::teamwork;
use crate::error::Error;
use crate::ir::Function;
use crate::opt::assume;
use gen_binary::{Code, Fact, Template};

/// A larger kernel is compiled with the usual strategy alone.
const MAX_SEARCHED_INSTS: usize = 3000;

impl Compiler<'_> {
    /// A variant is built seldom, and in the background, so it is worth trying several strategies.
    pub fn specialize(&mut self, template: &Template, facts: &[Fact]) -> Result<Code, Error> {
        let internal = |error: &dyn std::error::Error| Error::Internal(error.to_string());
        let mut general: Function = template.ir.parse().map_err(|error| internal(&error))?;
        general.verify().map_err(|error| internal(&error))?;
        let insts = general.blocks.iter_mut().flat_map(|block| &mut block.insts);
        insts.zip(&template.lines).for_each(|(inst, &line)| inst.location = line);
        assume::run(&mut general, facts);
        let clean_up = [Simplify, Branches, Simplify, Branches];
        self.run(&clean_up, &mut general, &self.context())?;
        let is_small = general.insts().count() <= MAX_SEARCHED_INSTS;
        let (changes, search) =
            if is_small { (&CHANGES[..], Search::All) } else { (&CHANGES[..1], Search::InDoubt) };
        let mut strategy = Strategy::usual(self.controls);
        let mut best: Option<Candidate> = None;
        let mut tried = Vec::new();
        for change in changes {
            let mut context =
                Context { strategy: change(strategy, self.controls), ..self.context() };
            let mut function = general.clone();
            self.run(&[Unroll, Narrow], &mut function, &context)?;
            self.prepare_late(&mut function, &context)?;
            context.prefers_squares = teamwork::prefers_squares(std::slice::from_ref(&function));
            let choice = (function, context.strategy.hoisted_percent);
            if !tried.contains(&choice) {
                let found = self.try_widths(std::slice::from_ref(&choice.0), &context, search)?;
                if best.as_ref().is_none_or(|best| found.beats(best)) {
                    strategy = context.strategy;
                    best = Some(found);
                }
                tried.push(choice);
            }
        }
        Ok(best.expect("the usual strategy is always tried").code)
    }
}
