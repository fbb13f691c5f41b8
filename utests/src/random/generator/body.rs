//! The outline of a kernel's statements, and the stores of its results.

use super::Generator;
use super::context::{Flow, Spread, Want};
use crate::random::interface::OUTPUTS_PER_ITEM;
use crate::random::tree::Role::{Fixed, Statement};
use crate::random::tree::{Tree, tree};

impl Generator {
    /// First a part with barriers, then one that work-items may leave early, then the results.
    pub fn body(&mut self, size: u32) -> Tree {
        let together = size * self.rng.u32(if self.features.barriers { 2..=4 } else { 0..=2 }) / 4;
        let flow = Flow { may_return: self.features.returns, ..Flow::default() };
        let first = self.statements(together, Flow { convergent: true, ..flow });
        let stir = self.stir();
        let second = self.statements(size - together, flow);
        let long =
            Tree::block(self.features.long_block.then(|| self.long_block()).into_iter().collect());
        Tree::block(vec![first, stir, long, second, self.results()])
    }

    /// A loop that keeps every variable in a register, however the optimiser moves their loads.
    fn stir(&mut self) -> Tree {
        if !self.features.pressure {
            return Tree::block(Vec::new());
        }
        let variables = self.names.varying.clone();
        let steps = variables.iter().zip(variables.iter().cycle().skip(1)).map(
            |((name, _), (next, ty))| {
                let wrapping = ty.wrapping();
                tree!(Statement, "{name} ^= ({wrapping}){next} + n;\n")
            },
        );
        let steps = Tree::block(steps.collect());
        let want = self.want(Spread::Varying);
        tree!(Statement, "for (uint n = 0; n <= @; n++) {{\n@}}\n", self.index(4, want), steps)
    }

    fn results(&mut self) -> Tree {
        let names = self.names.clone();
        let mut values: Vec<_> =
            names.varying.iter().chain(&names.uniform).map(|v| v.0.clone()).collect();
        values.extend(names.floats.iter().map(|name| format!("(int){name}")));
        for (name, ty) in &names.vectors {
            values.extend((0..ty.lanes).map(|lane| format!("{name}.s{lane:x}")));
        }
        for (name, _, length) in &names.arrays {
            values.extend((0..*length.min(&4)).map(|n| format!("{name}[(gid + {n}) % {length}]")));
        }
        for own in ["mine", "several", "shared[lid]", "dynamic[lid]"] {
            if names.structs.contains(&own) {
                let own = own.replace("several", "several[gid & 1].inner");
                for _ in 0..3 {
                    let want = Want::varying(0);
                    values.push(self.field(tree!(Fixed, "{own}"), want).0.text());
                }
            }
        }
        let stores = values.iter().enumerate().map(|(n, value)| {
            let slot = n % OUTPUTS_PER_ITEM;
            let op = if n < OUTPUTS_PER_ITEM { "=" } else { "+=" };
            tree!(Statement, "out[{slot}] {op} {value};\n")
        });
        Tree::block(stores.collect())
    }
}
