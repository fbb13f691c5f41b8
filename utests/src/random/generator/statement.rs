//! Random statements. Every loop counts up to a small bound, so every kernel ends.

use super::Generator;
use super::context::{Flow, Spread, Use, Want};
use crate::random::interface::{ATOMICS, OUTPUTS_PER_ITEM};
use crate::random::tree::Role::{Fixed, Statement};
use crate::random::tree::{Tree, tree};
use crate::random::types::*;

const MAX_DEPTH: u32 = 5;
const MAX_LOOP_DEPTH: usize = 3;
const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";

impl Generator {
    /// Statements, until `size` of them, nested ones included, have been made.
    pub fn statements(&mut self, size: u32, flow: Flow) -> Tree {
        self.budget = size;
        let mut statements = Vec::new();
        while self.budget > 0 {
            statements.push(self.statement(flow));
        }
        Tree::block(statements)
    }

    fn block(&mut self, flow: Flow) -> Tree {
        Tree::block((0..self.rng.u32(1..=3)).map(|_| self.statement(flow)).collect())
    }

    fn statement(&mut self, flow: Flow) -> Tree {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && flow.depth < MAX_DEPTH;
        let loops = nests && self.features.loops && self.names.counters.len() < MAX_LOOP_DEPTH;
        let shares = flow.convergent && self.features.barriers;
        match self.rng.u32(..32) {
            0..=3 if nests => self.branch(flow),
            4..=7 if loops => self.counted_loop(flow),
            8 if nests && self.features.switches => self.switch(flow),
            9 if loops && self.features.gotos => self.jump_into_loop(flow),
            10 if loops && self.features.gotos => self.tangle(flow),
            11 if loops && shares => self.barrier_with_back_edges(flow),
            12..=15 if shares => self.exchange(),
            13..=16 if flow.may_break || flow.may_continue || flow.may_return => self.leave(flow),
            17 | 18 if self.features.atomics && self.in_kernel => self.atomic(),
            19 | 20 if flow.convergent => {
                let (name, ty) = self.pick(&self.names.uniform.clone());
                self.update(tree!(Fixed, "{name}"), ty, Spread::Uniform)
            }
            26 | 27 if self.features.printf && self.in_kernel => self.print(),
            21..=25 => self.compound_assignment(),
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) -> Tree {
        let (target, ty) = self.target();
        self.update(target, ty, Spread::Varying)
    }

    /// Mostly folds the old value in, so that an error is not overwritten before it is seen.
    fn update(&mut self, target: Tree, ty: Int, spread: Spread) -> Tree {
        let want = self.want(spread);
        let op = self.pick(&["=", "^=", if ty == ty.wrapping() { "+=" } else { "^=" }]);
        tree!(Statement, "@ {op} @;\n", target, self.integer(ty, want))
    }

    /// Assigns a float, a vector, a struct or a pointer, or calls a function.
    fn compound_assignment(&mut self) -> Tree {
        let want = self.want(Spread::Varying);
        let shallow = Want { depth: want.depth.min(1), ..want };
        match self.rng.u32(..7) {
            0 if !self.names.floats.is_empty() => {
                let name = self.pick(&self.names.floats.clone());
                tree!(Statement, "{name} = @;\n", self.float(want))
            }
            1 if !self.names.vectors.is_empty() => {
                let (name, ty) = self.pick(&self.names.vectors.clone());
                tree!(Statement, "{name} ^= @;\n", self.integer(ty, want.deeper()))
            }
            2 if self.features.vectors => {
                let lanes = self.rng.usize(2..=4);
                let (address, ty) = self.vector_address(lanes, shallow, Use::Write);
                tree!(Statement, "vstore{lanes}(@, 0, @);\n", self.integer(ty, shallow), address)
            }
            3 if self.features.structs => {
                let to = self.structure(shallow, Use::Write);
                let from = self.structure(shallow, Use::Read);
                let field = self.pick(&["", ".v"]);
                tree!(Statement, "@{field} = @{field};\n", to, from)
            }
            4 | 5 if self.in_kernel && !self.pointers.is_empty() => {
                let (pointer, first, second) = self.pick(&self.pointers.clone());
                tree!(Statement, "{pointer} = @ ? {first} : {second};\n", self.condition(want))
            }
            6 if !self.functions.is_empty() => {
                let function = self.pick(&self.functions.clone());
                let (name, _) = self.pick(&self.names.varying.clone());
                let own = if self.in_kernel { "&mine" } else { "own" };
                let x = self.any_integer(want);
                let y = self.any_integer(want);
                let value = self.structure(shallow, Use::Read);
                tree!(Statement, "{name} ^= {function}(@, @, @, {own});\n", x, y, value)
            }
            _ => self.assignment(),
        }
    }

    /// Chooses whether a construct keeps the group together, and what its conditions must be.
    fn control(&mut self, flow: Flow) -> (Spread, Want) {
        let stays_together = flow.convergent && self.rng.bool();
        let paths = if stays_together { Spread::Uniform } else { Spread::Varying };
        let conditions = self.sometimes_uniform(paths, 5);
        (paths, self.want(conditions))
    }

    fn branch(&mut self, flow: Flow) -> Tree {
        let (paths, want) = self.control(flow);
        let condition = self.condition(want);
        let flow = flow.inside(paths);
        if self.rng.bool() {
            tree!(Statement, "if (@) {{\n@}}\n", condition, self.block(flow))
        } else {
            tree!(
                Statement,
                "if (@) {{\n@}} else {{\n@}}\n",
                condition,
                self.block(flow),
                self.block(flow)
            )
        }
    }

    fn switch(&mut self, flow: Flow) -> Tree {
        let (paths, want) = self.control(flow);
        let flow = Flow { may_break: true, ..flow.inside(paths) };
        let stride = self.pick(&[1, 1, 3, 1000]);
        let selector = self.index(8, want);
        let mut labels: Vec<_> = (0..8).map(|case| format!("case {}", case * stride)).collect();
        labels.push("default".into());
        self.rng.shuffle(&mut labels);
        labels.truncate(self.rng.usize(2..=5));
        let cases = labels.iter().map(|label| {
            let end = if self.one_in(3) { "" } else { "break" };
            tree!(Statement, "{label}:\n@{end};\n", self.block(flow))
        });
        let cases = Tree::list(Fixed, "", cases.collect());
        tree!(Statement, "switch (@ * {stride}) {{\n@}}\n", selector, cases)
    }

    fn leave(&mut self, flow: Flow) -> Tree {
        let want = self.want(if flow.convergent { Spread::Uniform } else { Spread::Varying });
        let exits = [
            ("break", flow.may_break),
            ("continue", flow.may_continue),
            ("return", flow.may_return),
        ];
        let exits: Vec<_> =
            exits.into_iter().filter_map(|(exit, is_allowed)| is_allowed.then_some(exit)).collect();
        let condition = self.condition(want);
        match self.pick(&exits) {
            "return" => {
                // Returns are rare, or little of what follows them would run.
                let rare = self.index(8, want);
                let slot = self.rng.usize(..OUTPUTS_PER_ITEM);
                let value = self.any_integer(Want::varying(2));
                let exit = if self.in_kernel {
                    tree!(Fixed, "out[{slot}] = @;\nreturn;", value)
                } else {
                    tree!(Fixed, "return @;", value)
                };
                tree!(Statement, "if (@ && @ == 3) {{\n@\n}}\n", condition, rare, exit)
            }
            exit => tree!(Statement, "if (@) {{\n@{exit};\n}}\n", condition, self.assignment()),
        }
    }

    /// Makes a loop's parts with its counter in scope. The counter's last value is then used, so
    /// that a value leaves the loop.
    fn with_counter(&mut self, spread: Spread, make: impl FnOnce(&mut Self, &str) -> Tree) -> Tree {
        let counter = self.fresh("i");
        self.declare(&counter, tree!(Fixed, "int {counter} = 0;\n"));
        self.names.counters.push((counter.clone(), spread));
        let made = make(self, &counter);
        self.names.counters.pop();
        let (name, _) = self.pick(&self.names.varying.clone());
        let used = if self.rng.bool() {
            tree!(Statement, "{name} ^= {counter};\n")
        } else {
            tree!(Statement, "")
        };
        tree!(Statement, "@@", made, used)
    }

    fn bound(&mut self, want: Want) -> Tree {
        let constant =
            if self.names.counters.is_empty() { self.rng.u32(2..12) } else { self.rng.u32(2..4) };
        if self.one_in(4) {
            tree!(Fixed, "{constant}")
        } else {
            tree!(Fixed, "1 + (int)@", self.index(4, want))
        }
    }

    fn counted_loop(&mut self, flow: Flow) -> Tree {
        let (paths, want) = self.control(flow);
        let bound = self.bound(want);
        let flow = flow.in_loop(paths);
        self.with_counter(paths, |this, i| {
            let body = this.block(flow);
            match this.rng.u32(..4) {
                0 => tree!(Statement, "{i} = 0;\ndo {{\n@}} while (++{i} < @);\n", body, bound),
                1 => {
                    let condition = this.condition(want);
                    tree!(
                        Statement,
                        "{i} = 0;\nwhile ({i}++ < 5 && ({i} < @ || @)) {{\n@}}\n",
                        bound,
                        condition,
                        body
                    )
                }
                _ => tree!(Statement, "for ({i} = 0; {i} < @; {i}++) {{\n@}}\n", bound, body),
            }
        })
    }

    fn jump_into_loop(&mut self, flow: Flow) -> Tree {
        let (paths, want) = self.control(flow);
        let condition = self.condition(want);
        let bound = self.bound(want);
        let flow = flow.in_loop(paths);
        let label = self.fresh("inside");
        self.with_counter(paths, |this, i| {
            tree!(
                Statement,
                "{i} = 0;\nif (@) goto {label};\nfor (; {i} < @; {i}++) {{\n@{label}:;\n@}}\n",
                condition,
                bound,
                this.block(flow),
                this.block(flow),
            )
        })
    }

    /// Blocks that jump to one another freely, which gives irreducible graphs.
    fn tangle(&mut self, flow: Flow) -> Tree {
        let (paths, want) = self.control(flow);
        let flow = flow.inside(paths);
        let labels: Vec<_> = (0..self.rng.u32(2..=4)).map(|_| self.fresh("knot")).collect();
        self.with_counter(paths, |this, i| {
            let jump = |this: &mut Self| {
                let label = this.pick(&labels);
                tree!(Statement, "if (@ && {i}++ < 4) goto {label};\n", this.condition(want))
            };
            let mut parts = vec![tree!(Fixed, "{i} = 0;\n"), jump(this)];
            for label in &labels {
                parts.push(tree!(Fixed, "{label}:;\n@@", this.block(flow), jump(this)));
            }
            Tree::list(Statement, "", parts)
        })
    }

    /// All work-items make the same number of rounds, but come back to the barrier by two ways.
    fn barrier_with_back_edges(&mut self, flow: Flow) -> Tree {
        let uniform = self.want(Spread::Uniform);
        let varying = Want::varying(2);
        let bound = self.bound(uniform);
        let apart = flow.inside(Spread::Varying);
        let label = self.fresh("again");
        self.with_counter(Spread::Uniform, |this, i| {
            let exchange = this.exchange();
            let condition = this.condition(varying);
            let first = this.block(apart);
            let second = this.block(apart);
            tree!(
                Statement,
                "{i} = 0;\n{label}:;\n@if ({i}++ < @) {{\nif (@) {{\n@goto {label};\n}}\n@goto {label};\n}}\n",
                exchange,
                bound,
                condition,
                first,
                second,
            )
        })
    }

    /// Reads what other work-items wrote, while nobody writes.
    fn exchange(&mut self) -> Tree {
        let want = self.want(Spread::Varying);
        let size = self.geometry.group_size() as u32;
        let (name, _) = self.pick(&self.names.varying.clone());
        let (array, start) = self.pick(&[("shared", ""), ("dynamic", ""), ("a", "gid - lid + ")]);
        let step = self.rng.u32(..size);
        let other = if self.rng.bool() {
            self.index(size, want)
        } else {
            tree!(Fixed, "(lid + {step}) % {size}")
        };
        let (written, read) = match self.rng.u32(..4) {
            0 if self.features.atomics => {
                let counter = self.index(ATOMICS.len() as u32, want);
                (self.atomic(), tree!(Fixed, "local_counters[@]", counter))
            }
            0 | 1 => (
                tree!(Statement, "tile[lid] = @;\n", self.any_integer(want)),
                tree!(Fixed, "tile[@]", other),
            ),
            _ => {
                let (own, ty) = self.field(tree!(Fixed, "{array}[{start}lid]"), want.deeper());
                let read = self.field(tree!(Fixed, "{array}[{start}@]", other), want.deeper()).0;
                (self.update(own, ty, Spread::Varying), read)
            }
        };
        tree!(Statement, "@{BARRIER}{name} ^= @;\n{BARRIER}", written, read)
    }

    /// A shared counter always takes the same commuting operation, and its old value is dropped.
    /// Old values come from a work-item's own memory.
    fn atomic(&mut self) -> Tree {
        let want = self.want(Spread::Varying);
        let slot = self.rng.usize(..ATOMICS.len());
        let local = self.features.barriers && self.rng.bool();
        let (operation, ty) = ATOMICS[slot];
        let (space, counters, own) = if local {
            ("local", "local_counters", "shared[lid]")
        } else {
            ("global", "counters", "b[gid]")
        };
        let (name, _) = self.pick(&self.names.varying.clone());
        let value = self.integer(ty, want);
        match self.rng.u32(..8) {
            0 => tree!(
                Statement,
                "{name} ^= atomic_cmpxchg(&{own}.ui[0], {own}.ui[0] ^ @, @);\n",
                self.condition(want),
                value
            ),
            1 => {
                let operation = self.pick(&["xchg", "sub", operation]);
                tree!(Statement, "{name} ^= atomic_{operation}(&{own}.i, (int)@);\n", value)
            }
            2 => {
                let operation = self.pick(&["inc", "dec"]);
                tree!(Statement, "atomic_{operation}({counters});\n")
            }
            _ => tree!(
                Statement,
                "atomic_{operation}(({space} {ty} *){counters} + {slot}, @);\n",
                value
            ),
        }
    }
}
