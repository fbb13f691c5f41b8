//! Odd and even registers are separate banks, and a `mad` whose two factors share one costs a clock
//! more (Mesa, `brw_fs_bank_conflicts`). This finds the bank in which each register should start.

use crate::machine::{Kind, Program, REGISTER_BYTES, Ref, VReg};
use gen_isa::Opcode;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

pub struct Banks {
    /// What each register is multiplied by, and the gain from starting in the other bank than that.
    rivals: FxHashMap<VReg, Vec<(VReg, i64)>>,
    /// A spanning forest of the largest gains: each register's parent, and whether their banks
    /// should differ. It guides the registers that are placed before any of their rivals.
    parents: Vec<(VReg, bool)>,
    /// Whether each register, once it is placed, starts in an odd one.
    is_odd: Vec<Option<bool>>,
    /// The same for each tree's root, as the first of the tree to be placed implies it.
    root_is_odd: Vec<Option<bool>>,
}

impl Banks {
    pub fn new(program: &Program, tuples: &[Vec<VReg>]) -> Banks {
        let count = program.storage.len();
        let mut banks = Banks {
            rivals: FxHashMap::default(),
            parents: (0..count as u32).map(|number| (VReg(number), false)).collect(),
            is_odd: vec![None; count],
            root_is_odd: vec![None; count],
        };
        for pair in tuples.iter().flat_map(|tuple| tuple.windows(2)) {
            banks.join(pair[0], pair[1], program[pair[0]].bytes);
        }
        let mut gains: Vec<_> = gains_of_differing(program).into_iter().collect();
        gains.sort_unstable_by_key(|&(pair, gain)| (Reverse(gain.abs()), pair));
        for ((a, b), gain) in gains.into_iter().filter(|entry| entry.1 != 0) {
            banks.rivals.entry(a).or_default().push((b, gain));
            banks.rivals.entry(b).or_default().push((a, gain));
            // A scalar's bank is not chosen, since it shares its register.
            if program[a].bytes.min(program[b].bytes) >= REGISTER_BYTES {
                banks.join(a, b, if gain > 0 { REGISTER_BYTES } else { 0 });
            }
        }
        banks
    }

    /// The root of its tree, and whether their banks should differ.
    fn root(&mut self, mut vreg: VReg) -> (VReg, bool) {
        let mut differs = false;
        while self.parents[vreg.index()].0 != vreg {
            let (parent, near) = self.parents[vreg.index()];
            let (grandparent, far) = self.parents[parent.index()];
            self.parents[vreg.index()] = (grandparent, near != far);
            vreg = grandparent;
            differs ^= near != far;
        }
        (vreg, differs)
    }

    /// Puts two registers in one tree. `distance` is the bytes from the start of `a` to that of `b`.
    fn join(&mut self, a: VReg, b: VReg, distance: u32) {
        let (a, a_differs) = self.root(a);
        let (b, b_differs) = self.root(b);
        if a != b {
            self.parents[b.index()] = (a, is_odd(distance) ^ a_differs ^ b_differs);
        }
    }

    /// Notes that `vreg` starts at this byte.
    pub fn settle(&mut self, vreg: VReg, place: u32) {
        let (root, differs) = self.root(vreg);
        self.is_odd[vreg.index()] = Some(is_odd(place));
        self.root_is_odd[root.index()].get_or_insert(is_odd(place) != differs);
    }

    /// The bank, 0 or 1, in which neighbouring registers had better start.
    pub fn preferred(&mut self, program: &Program, bundle: &[VReg]) -> Option<u32> {
        let mut gain_of_even = 0;
        let mut offset = 0;
        for member in bundle {
            for &(rival, gain) in self.rivals.get(member).into_iter().flatten() {
                let differs = self.is_odd[rival.index()].map(|odd| odd != is_odd(offset));
                gain_of_even += differs.map_or(0, |differs| if differs { gain } else { -gain });
            }
            offset += program[*member].bytes;
        }
        if gain_of_even != 0 {
            return Some((gain_of_even < 0).into());
        }
        let (root, differs) = self.root(bundle[0]);
        self.root_is_odd[root.index()].map(|odd| (odd != differs).into())
    }
}

fn is_odd(byte: u32) -> bool {
    byte / REGISTER_BYTES % 2 == 1
}

fn gains_of_differing(program: &Program) -> FxHashMap<(VReg, VReg), i64> {
    let is_shifted =
        |factor: Ref| factor.operand.grf_span(1).is_some_and(|span| is_odd(span.start as u32));
    let mut gains = FxHashMap::default();
    for (id, block) in program.numbered_blocks() {
        let kinds = [Kind::Alu(Opcode::Mad), Kind::Saturating(Opcode::Mad)];
        for mad in block.iter().filter(|inst| kinds.contains(&inst.kind)) {
            if let Some((a, b)) = mad.srcs[1].vreg.zip(mad.srcs[2].vreg).filter(|(a, b)| a != b) {
                let sign = if is_shifted(mad.srcs[1]) == is_shifted(mad.srcs[2]) { 1 } else { -1 };
                *gains.entry((a.min(b), a.max(b))).or_default() +=
                    sign * program.flow.weight(id) as i64;
            }
        }
    }
    gains
}
