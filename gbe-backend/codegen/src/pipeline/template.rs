//! What a build keeps of a kernel, to make variants from.

use crate::analysis::teamwork;
use crate::ir::{Function, Input, Op, Space, Surface};
use crate::opt::assume;
use gen_binary::Template;

const MAX_TEMPLATE_INSTS: usize = 10_000;

/// For a kernel without subroutines or large variables.
pub fn make(kernel: &Function) -> Option<Template> {
    let needs_program = |op: Op| {
        matches!(op, Op::Input(Input::Address(Surface::Printf | Surface::Mailbox)))
            || op.space() == Some(Space::Surface(Surface::Printf))
    };
    let ops = || kernel.insts().map(|inst| inst.op);
    let lines = || kernel.insts().map(|inst| inst.location);
    let has_lines = lines().any(|location| location.line != 0);
    (ops().count() <= MAX_TEMPLATE_INSTS && !ops().any(needs_program)).then(|| Template {
        ir: kernel.to_string(),
        settings: assume::settings(kernel),
        shows_width: ops().any(teamwork::is_visible_in),
        lines: lines().filter(|_| has_lines).collect(),
    })
}
