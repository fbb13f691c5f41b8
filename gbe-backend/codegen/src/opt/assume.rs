//! Makes constants of the inputs that a variant's launches have in common.

use crate::ir::{BlockId, Function, Input, Inst, Op, Operand};
use gen_binary::{Fact, Setting};

/// Each setting costs every launch of the kernel a comparison.
const MAX_SETTINGS: usize = 64;

/// The geometry comes first, since it bounds the ids even of a kernel that never asks for it.
pub fn settings(function: &Function) -> Vec<Setting> {
    let geometry = [Input::LocalSize, Input::GroupCount].into_iter().flat_map(|of| (0..3).map(of));
    let mut settings = Vec::from_iter(geometry.map(|input| Setting { input, bytes: 4 }));
    for setting in function[BlockId::ENTRY].insts.iter().filter_map(|it| setting_of(function, it)) {
        if settings.len() < MAX_SETTINGS && !settings.contains(&setting) {
            settings.push(setting);
        }
    }
    settings
}

fn setting_of(function: &Function, inst: &Inst) -> Option<Setting> {
    let Op::Input(input) = inst.op else { return None };
    let ty = function.type_of(inst.results[0]);
    (ty.is_integer() && !matches!(input, Input::Address(_)))
        .then_some(Setting { input, bytes: ty.bytes() })
}

pub fn run(function: &mut Function, facts: &[Fact]) {
    let value_of = |setting| facts.iter().find(|fact| fact.0 == setting).map(|fact| fact.1);
    let sides = |of: fn(u8) -> Input| {
        let side = |axis| value_of(Setting { input: of(axis), bytes: 4 })?.try_into().ok();
        Some([side(0)?, side(1)?, side(2)?])
    };
    function.geometry.group_size = sides(Input::LocalSize).or(function.geometry.group_size);
    function.geometry.group_count = sides(Input::GroupCount);
    let mut insts = std::mem::take(&mut function[BlockId::ENTRY].insts);
    for inst in &mut insts {
        if let Some(bits) = setting_of(function, inst).and_then(value_of) {
            inst.op = Op::Copy;
            inst.args.push(Operand::constant(function.type_of(inst.results[0]), bits));
        }
    }
    function[BlockId::ENTRY].insts = insts;
}
