//! Runs one pass, and shows and checks what it leaves.

use super::form::Form;
use super::passes::{Context, Pass};
use crate::error::Error;
use gen_binary::controls::{Controls, Dump};
use gen_device::Family;
use std::fmt::Display;

/// Is shown the code after each pass, with the pass's name.
pub type Observer<'a> = &'a mut dyn FnMut(Dump, &str, &dyn Display);

/// Compiles one kernel. Each list of functions that it takes has the subroutines first, each after
/// those that it calls, and the kernel last.
pub struct Compiler<'a> {
    pub family: &'a Family,
    pub controls: &'a Controls,
    pub observer: Observer<'a>,
}

impl<'a> Compiler<'a> {
    /// Every pass goes through here. Only test and debug builds check what it leaves.
    pub(super) fn pass<F: Form, E>(
        &mut self,
        name: &'static str,
        run: impl FnOnce() -> Result<F, E>,
    ) -> Result<F, E> {
        let _span = tracing::trace_span!("pass", name).entered();
        let form = run()?;
        tracing::trace!("ran");
        (self.observer)(F::STAGE, name, &form);
        if cfg!(any(test, debug_assertions))
            && let Err(error) = form.check()
        {
            panic!("after {name}: {error}\n{form}");
        }
        Ok(form)
    }

    /// Runs those of `passes` that are needed.
    pub(super) fn run<P: Pass>(
        &mut self,
        passes: &[P],
        form: &mut P::Form,
        context: &Context,
    ) -> Result<(), Error> {
        for pass in passes {
            if pass.is_needed(form, context) {
                self.pass(pass.name(), || pass.run(form, context).map(|()| &*form))?;
            }
        }
        Ok(())
    }

    pub(super) fn context(&self) -> Context<'a> {
        Context::new(self.family, self.controls)
    }
}
