//! Runs the passes in order.

mod finish;
mod generate;

use crate::error::Error;
use crate::ir::Function;
use crate::{lower, opt, select};
use gen_binary::Code;
use gen_binary::controls::{Controls, Dump};
use gen_device::Family;
use generate::Generator;
use std::fmt::Display;

/// Is shown each function after each step, with the step's name.
pub type Observer<'a> = &'a mut dyn FnMut(Dump, &str, &dyn Display);

/// Compiles one kernel. Each list of functions that it takes has the subroutines first, each after
/// those that it calls, and the kernel last.
pub struct Compiler<'a> {
    pub family: &'a Family,
    pub controls: &'a Controls,
    pub observer: Observer<'a>,
}

impl Compiler<'_> {
    /// Runs a pass, and in debug builds checks what it leaves.
    fn pass<T>(
        &mut self,
        function: &mut Function,
        name: &str,
        run: impl FnOnce(&mut Function) -> T,
    ) -> T {
        let outcome = run(function);
        (self.observer)(Dump::GenIr, name, function);
        if cfg!(debug_assertions)
            && let Err(error) = function.verify()
        {
            panic!("after {name}: {error}\n{function}");
        }
        outcome
    }

    /// The optimisations that depend on neither the GPU nor the SIMD width.
    pub fn optimize(&mut self, function: &mut Function) {
        self.pass(function, "branches", opt::branches::run);
        self.pass(function, "simplify", opt::simplify);
        self.pass(function, "narrow", opt::narrow::run);
        self.pass(function, "first_lane", opt::first_lane::run);
        self.pass(function, "address", opt::address::run);
        self.pass(function, "merge", opt::merge::run);
        self.pass(function, "branches", opt::branches::run);
        self.pass(function, "predicate", opt::predicate::run);
    }

    pub fn compile(&mut self, mut imported: Vec<Function>) -> Result<Code, Error> {
        let large_private_bytes = lower::place_large_variables(&mut imported);
        Ok(Code { large_private_bytes, ..self.generate(imported)? })
    }

    fn generate(&mut self, imported: Vec<Function>) -> Result<Code, Error> {
        let family = self.family;
        let private_bytes =
            |all: &[Function]| all.iter().map(|f| f.private_bytes).max().unwrap_or(0);
        let variables_end = private_bytes(&imported).next_multiple_of(4);
        let mut functions = Vec::new();
        for mut function in imported {
            function.verify().map_err(|error| Error::Internal(error.to_string()))?;
            self.pass(&mut function, "import", |f| lower::pass_inputs(f, &functions));
            if !family.messages.has_a64 {
                self.pass(&mut function, "stateless", lower::narrow_addresses);
            }
            self.optimize(&mut function);
            if function.is_subroutine {
                let limit = |f: &mut Function| lower::limit_passed_registers(f, variables_end);
                self.pass(&mut function, "overflow", limit);
            }
            self.pass(&mut function, "lower", |f| lower::arithmetic(f, family))?;
            self.pass(&mut function, "branches", opt::branches::run);
            self.pass(&mut function, "narrow", opt::narrow::run);
            select::check_inputs(&function)?;
            function.note_inputs();
            functions.push(function);
        }
        let shared = private_bytes(&functions);
        functions.iter_mut().for_each(|function| function.private_bytes = shared);
        let (widths, is_forced) = generate::widths(&functions, family, self.controls);
        let (&last, others) = widths.split_last().expect("some width is tried");
        for &simd in others {
            if let Some(code) = Generator::new(self, simd, is_forced).attempt(functions.clone())? {
                return Ok(code);
            }
        }
        let code = Generator::new(self, last, true).attempt(functions)?;
        code.ok_or_else(|| Error::Internal("an instruction does not fit the registers".into()))
    }
}
