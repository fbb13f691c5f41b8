//! Where values come from and go to: variables, work-item functions and memory.

use super::case::INPUT_ELEMENTS;
use super::expression::Want;
use super::kernel::Generator;
use super::tree::{Role, Tree, tree};
use super::types::*;

/// The variables in scope.
#[derive(Clone, Default)]
pub struct Names {
    pub varying: Vec<(String, Int)>,
    /// Assigned only uniform values, and only where the whole group passes.
    pub uniform: Vec<(String, Int)>,
    /// The counters of the enclosing loops, and whether each is uniform. Bodies only read them.
    pub counters: Vec<(String, bool)>,
    pub floats: Vec<String>,
    pub vectors: Vec<(String, Int)>,
    /// Private arrays, with their lengths.
    pub arrays: Vec<(String, Int, u32)>,
    /// Texts that name a `Mixed` which is this work-item's alone.
    pub structs: Vec<&'static str>,
}

impl Generator {
    pub fn leaf(&mut self, ty: Int, want: Want) -> Tree {
        let role = Role::Integer(ty);
        let counters: Vec<_> = self
            .names
            .counters
            .iter()
            .filter(|(_, uniform)| *uniform || !want.uniform)
            .cloned()
            .collect();
        let (name, from) = match self.rng.u32(..16) {
            0 => return self.constant(ty),
            1..=3 => return tree!(role, "({ty})@", self.memory(want, false).0),
            4 | 5 if !counters.is_empty() => (self.pick(&counters).0, INT),
            6 if self.in_kernel => return tree!(role, "({ty})@", self.launch_value(want)),
            7.. if !want.uniform => self.pick(&self.names.varying.clone()),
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
        let function = self.pick(&functions[..if want.uniform { 5 } else { 9 }]);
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
                let want = self.want(false);
                self.memory(want.deeper(), true)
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
    fn memory(&mut self, want: Want, written: bool) -> (Tree, Int) {
        if !want.uniform && !self.names.arrays.is_empty() && self.rng.bool() {
            let (name, ty, length) = self.pick(&self.names.arrays.clone());
            return (tree!(Role::Fixed, "{name}[@]", self.index(length, want)), ty);
        }
        if !written && self.one_in(5) {
            return (tree!(Role::Fixed, "primes[@]", self.index(8, want)), USHORT);
        }
        let base = self.structure(want, written);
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
    pub fn structure(&mut self, want: Want, written: bool) -> Tree {
        if written || !want.uniform && (!self.in_kernel || self.rng.bool()) {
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
    pub fn vector_address(&mut self, lanes: usize, want: Want, written: bool) -> (Tree, Int) {
        let base = self.structure(want, written);
        let (field, ty, length) = match self.rng.u32(..3) {
            0 if lanes < 4 => ("ui", UINT, 3),
            1 if lanes < 4 => ("us", USHORT, 3),
            _ => ("uc", UCHAR, 7),
        };
        let start = self.index(length + 1 - lanes as u32, want);
        (tree!(Role::Fixed, "@.{field} + @", base, start), ty.with_lanes(lanes))
    }
}
