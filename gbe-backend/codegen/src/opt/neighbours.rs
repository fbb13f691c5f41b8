//! Moves a load of constant memory up to a block that reads the bytes beside it, where `merge` can
//! serve both with one message.

use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function, Inst, Op, Space};
use rustc_hash::FxHashMap;

/// What one block message brings in a register.
const WINDOW_BYTES: u64 = 32;

/// A surface's bounds make such a load harmless wherever it runs.
fn window(inst: &Inst) -> Option<(Space, u64)> {
    let Op::Load(access) = inst.op else { return None };
    let is_free = access.invariant && !access.volatile && inst.guard.is_none();
    let address = inst.args[0].bits().filter(|_| is_free)?;
    matches!(access.space, Space::Surface(_)).then_some((access.space, address / WINDOW_BYTES))
}

pub fn is_candidate(inst: &Inst) -> bool {
    window(inst).is_some()
}

pub fn run(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut readers: FxHashMap<(Space, u64), BlockId> = FxHashMap::default();
    for &id in &cfg.order {
        for inst in std::mem::take(&mut function[id].insts) {
            let home = window(&inst).map_or(id, |window| {
                let reader = readers.entry(window).or_insert(id);
                if !cfg.dominates(*reader, id) {
                    *reader = id;
                }
                *reader
            });
            function[home].insts.push(inst);
        }
    }
}
