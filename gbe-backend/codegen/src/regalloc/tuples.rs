//! Ties together the registers that a message needs side by side. Each keeps its own live range.

use super::ranges::Ranges;
use crate::machine::{Inst, Kind, Lanes, Program, Ref, VReg};
use rustc_hash::FxHashMap;

/// How many instructions before its message a register may be written, and still be tied.
const LONGEST_WAIT: u32 = 12;

#[derive(Default)]
struct Tuples {
    members: Vec<Vec<VReg>>,
    /// A register's tuple, and its place in it.
    places: FxHashMap<VReg, (usize, usize)>,
}

/// Gives the tuples. A register can be in just one, so others get a copy of it.
pub fn tie(program: &mut Program) -> Vec<Vec<VReg>> {
    let mut tuples = Tuples::default();
    for index in 0..program.blocks.len() {
        let mut block = Vec::with_capacity(program.blocks[index].len());
        for mut inst in std::mem::take(&mut program.blocks[index]) {
            let Kind::Send(descriptor, _) = inst.kind else {
                block.push(inst);
                continue;
            };
            let lanes = inst.lanes;
            let (address, rest) = inst.srcs.split_at_mut((descriptor.split_payload > 0).into());
            let address = address.first().and_then(|address| address.vreg);
            let staged = tuples.tie(program, rest, address);
            block.extend(staged.into_iter().map(|(old, new)| copy(program, lanes, new, old)));
            let received = tuples.tie(program, &mut inst.dsts, None);
            block.push(inst);
            block.extend(received.into_iter().map(|(old, new)| copy(program, lanes, old, new)));
        }
        program.blocks[index] = block;
    }
    tuples.members
}

/// Gives messages a copy of each tied source that is written long before. Until the message, that
/// would keep its neighbours' places from others. Tells whether there was any.
pub fn copy_early_sources(program: &mut Program, ranges: &Ranges) -> bool {
    let known = program.storage.len();
    let mut position = 0;
    for index in 0..program.blocks.len() {
        let mut block = Vec::new();
        for mut inst in std::mem::take(&mut program.blocks[index]) {
            position += 1;
            if let Kind::Send(descriptor, _) = inst.kind
                && let tied @ [_, _, ..] = &mut inst.srcs[(descriptor.split_payload > 0).into()..]
            {
                for vreg in tied.iter_mut().filter_map(|source| source.vreg.as_mut()) {
                    if ranges.extent(*vreg).is_some_and(|life| life.0 + LONGEST_WAIT < position) {
                        let early = std::mem::replace(vreg, program.add_twin(*vreg));
                        block.push(copy(program, inst.lanes, *vreg, early));
                    }
                }
            }
            block.push(inst);
        }
        program.blocks[index] = block;
        position += 1;
    }
    program.storage.len() > known
}

fn copy(program: &Program, message: Lanes, to: VReg, from: VReg) -> Inst {
    let (lanes, ty) = program.shape(to);
    let [to, from] = [to, from].map(|vreg| Ref::new(vreg, gen_isa::Operand::at(0, ty)));
    Inst::mov(lanes.beside(message), to, from).added()
}

impl Tuples {
    /// Gives the registers that had to be replaced, with their replacements. None may be `apart`:
    /// the two payloads of a split send must not overlap.
    fn tie(
        &mut self,
        program: &mut Program,
        list: &mut [Ref],
        apart: Option<VReg>,
    ) -> Vec<(VReg, VReg)> {
        let wanted: Vec<VReg> = list.iter().filter_map(|item| item.vreg).collect();
        let is_tied = match wanted[..] {
            [] | [_] => true,
            [first, ..] => (self.places.get(&first))
                .is_some_and(|&(tuple, place)| self.members[tuple][place..].starts_with(&wanted)),
        };
        if is_tied && apart.is_none_or(|apart| !wanted.contains(&apart)) {
            return Vec::new();
        }
        let mut replaced = Vec::new();
        let mut members = Vec::new();
        for vreg in list.iter_mut().filter_map(|item| item.vreg.as_mut()) {
            if self.places.contains_key(vreg) || Some(*vreg) == apart {
                let twin = program.add_twin(*vreg);
                replaced.push((*vreg, twin));
                *vreg = twin;
            }
            self.places.insert(*vreg, (self.members.len(), members.len()));
            members.push(*vreg);
        }
        self.members.push(members);
        replaced
    }
}
