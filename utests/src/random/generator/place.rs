//! Where values come from and go to: variables, work-item functions and memory.

use super::Generator;
use super::context::{Spread, Use, Want};
use crate::random::interface::INPUT_ELEMENTS;
use crate::random::tree::{Role, Tree, tree};
use crate::random::types::*;

impl Generator {
    pub fn leaf(&mut self, ty: Int, want: Want) -> Tree {
        let role = Role::Integer(ty);
        let counters: Vec<_> = self
            .names
            .counters
            .iter()
            .filter(|(_, spread)| *spread == Spread::Uniform || !want.is_uniform())
            .cloned()
            .collect();
        let (name, from) = match self.rng.u32(..16) {
            0 => return self.constant(ty),
            1..=3 => return tree!(role, "({ty})@", self.memory(want, Use::Read).0),
            4 | 5 if !counters.is_empty() => (self.pick(&counters).0, INT),
            6 if self.in_kernel => return tree!(role, "({ty})@", self.launch_value(want)),
            7.. if !want.is_uniform() => self.pick(&self.names.varying.clone()),
            _ => self.pick(&self.names.uniform.clone()),
        };
        if from == ty { tree!(role, "{name}") } else { tree!(role, "({ty}){name}") }
    }

    fn launch_value(&mut self, want: Want) -> Tree {
        let functions = [
            "group_id",
            "local_size",
            "global_size",
            "num_groups",
            "global_offset",
            "local_id",
            "global_id",
            "local_id",
            "global_id",
        ];
        let function = self.pick(&functions[..if want.is_uniform() { 5 } else { 9 }]);
        let dimension = self.pick(&[0, 0, 0, 1, 2]);
        match self.rng.u32(..3) {
            0 => {
                let argument = self.pick(&["int_argument", "ulong_argument", "char_argument"]);
                tree!(Role::Fixed, "{argument}")
            }
            _ => tree!(Role::Fixed, "get_{function}({dimension})"),
        }
    }

    /// A scalar that may be assigned.
    pub fn target(&mut self) -> (Tree, Int) {
        match self.rng.u32(..8) {
            0..=2 => {
                let want = self.want(Spread::Varying);
                self.memory(want.deeper(), Use::Write)
            }
            3 if !self.names.vectors.is_empty() => {
                let (name, ty) = self.pick(&self.names.vectors.clone());
                let lane = self.rng.usize(..ty.lanes);
                (tree!(Role::Fixed, "{name}.s{lane:x}"), ty.with_lanes(1))
            }
            _ => {
                let (name, ty) = self.pick(&self.names.varying.clone());
                (tree!(Role::Fixed, "{name}"), ty)
            }
        }
    }

    /// A scalar in memory.
    fn memory(&mut self, want: Want, usage: Use) -> (Tree, Int) {
        if !want.is_uniform() && !self.names.arrays.is_empty() && self.rng.bool() {
            let (name, ty, length) = self.pick(&self.names.arrays.clone());
            return (tree!(Role::Fixed, "{name}[@]", self.index(length, want)), ty);
        }
        if usage == Use::Read && self.one_in(5) {
            return (tree!(Role::Fixed, "primes[@]", self.index(8, want)), USHORT);
        }
        let base = self.structure(want, usage);
        self.field(base, want)
    }

    pub fn field(&mut self, base: Tree, want: Want) -> (Tree, Int) {
        let (field, ty, length) = loop {
            let field = self.pick(&MIXED_FIELDS);
            match field.1.bits {
                ..32 if !self.features.narrow => {}
                64 if !self.features.wide => {}
                _ => break field,
            }
        };
        match length {
            Some(length) => {
                (tree!(Role::Fixed, "@.{field}[@]", base, self.index(length, want)), ty)
            }
            None => (tree!(Role::Fixed, "@.{field}", base), ty),
        }
    }

    /// A `Mixed`: this work-item's own, or one that nobody writes.
    pub fn structure(&mut self, want: Want, usage: Use) -> Tree {
        let is_own =
            usage == Use::Write || !want.is_uniform() && (!self.in_kernel || self.rng.bool());
        if is_own {
            return match self.pick(&self.names.structs.clone()) {
                "several" => tree!(Role::Fixed, "several[@].inner", self.index(2, want)),
                own => tree!(Role::Fixed, "{own}"),
            };
        }
        match self.rng.u32(..4) {
            _ if !self.in_kernel => tree!(Role::Fixed, "value"),
            0 if self.features.structs => tree!(Role::Fixed, "struct_argument"),
            1 => tree!(Role::Fixed, "table[@]", self.index(INPUT_ELEMENTS, want)),
            _ => tree!(Role::Fixed, "in[@]", self.index(INPUT_ELEMENTS, want)),
        }
    }

    /// The address of `lanes` adjacent scalars, aligned only as one of them is.
    pub fn vector_address(&mut self, lanes: usize, want: Want, usage: Use) -> (Tree, Int) {
        let base = self.structure(want, usage);
        let (field, ty, length) = match self.rng.u32(..3) {
            0 if lanes < 4 => ("ui", UINT, 3),
            1 if lanes < 4 => ("us", USHORT, 3),
            _ => ("uc", UCHAR, 7),
        };
        let start = self.index(length + 1 - lanes as u32, want);
        (tree!(Role::Fixed, "@.{field} + @", base, start), ty.with_lanes(lanes))
    }
}
