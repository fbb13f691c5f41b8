//! What comes before a kernel's statements: functions, memory and variables.

use super::context::{Flow, Names, Want};
use super::rare::MACROS;
use super::{Declaration, Features, Generator};
use crate::random::interface::{ATOMICS, INPUT_ELEMENTS, OUTPUTS_PER_ITEM};
use crate::random::tree::Role::Fixed;
use crate::random::tree::{Tree, tree};
use std::mem;

impl Generator {
    pub fn globals(&mut self, size: u32) -> Vec<Declaration> {
        let text = tree!(
            Fixed,
            "constant ushort primes[8] = {{2, 3, 5, 251, 257, 4099, 32771, 65521}};\n\n"
        );
        let mut globals = vec![Declaration { name: "primes".into(), text }];
        globals.extend(MACROS.map(|(name, rest)| Declaration {
            name: name.into(),
            text: tree!(Fixed, "#ifndef {name}\n#define {name}{rest}\n#endif\n\n"),
        }));
        let functions = if self.features.structs { self.rng.u32(..3) } else { 0 };
        for _ in 0..functions {
            let name = self.fresh("function");
            let text = self.function(&name, size / 8 + 1);
            globals.push(Declaration { name: name.clone(), text });
            self.functions.push(name);
        }
        globals
    }

    fn function(&mut self, name: &str, size: u32) -> Tree {
        let result = self.scalar_type();
        let x = self.scalar_type();
        let y = self.scalar_type();
        // Nothing in a function reaches a barrier, so `y` and `value` can pass for uniform.
        self.names = Names {
            varying: vec![("x".into(), x)],
            uniform: vec![("y".into(), y)],
            structs: vec!["(*own)", "value"],
            ..Names::default()
        };
        let body = self.statements(size, Flow { depth: 3, may_return: true, ..Flow::default() });
        let value = self.integer(result, Want::varying(2));
        let counters = mem::take(&mut self.declarations).into_iter().map(|d| d.text).collect();
        self.names = Names::default();
        tree!(
            Fixed,
            "{result} {name}({x} x, {y} y, Mixed value, Mixed *own)\n{{\n@@return @ ^ x;\n}}\n\n",
            Tree::list(Fixed, "", counters),
            body,
            value,
        )
    }

    /// A `Mixed` of the input that differs between work-items.
    fn own_input(&mut self) -> String {
        let stride = self.pick(&[1, 3, 5]);
        let start = self.rng.u32(..INPUT_ELEMENTS);
        format!("in[(gid * {stride} + {start}) % {INPUT_ELEMENTS}]")
    }

    pub fn declare_memory(&mut self) {
        let linear = |id: &str, size: &str| {
            format!("get_{id}(0) + get_{size}(0) * (get_{id}(1) + get_{size}(1) * get_{id}(2))")
        };
        let size = self.geometry.group_size();
        let counters = ATOMICS.len();
        let tile = self.scalar_type();
        let input = [(); 5].map(|()| self.own_input());
        let declarations = [
            ("lid", format!("uint lid = {};", linear("local_id", "local_size"))),
            ("group", format!("uint group = {};", linear("group_id", "num_groups"))),
            ("gid", format!("uint gid = group * {size} + lid;")),
            ("out", format!("out += gid * {OUTPUTS_PER_ITEM};")),
            ("mine", format!("Mixed mine = {};", input[0])),
            (
                "several",
                format!(
                    "struct {{ char before; Mixed inner; short after; }} several[2] = {{{{1, {}, 2}}, {{3, {}, 4}}}};",
                    input[1], input[2]
                ),
            ),
            ("tile", format!("local {tile} tile[{size}];\ntile[lid] = gid;")),
            ("shared", format!("local Mixed shared[{size}];\nshared[lid] = {};", input[3])),
            ("dynamic", format!("dynamic[lid] = {};", input[4])),
            (
                "local_counters",
                format!(
                    "local uint local_counters[{counters}];\n\
                     for (uint n = lid; n < {counters}; n += {size}) local_counters[n] = in[n].ui[0];\n\
                     barrier(CLK_LOCAL_MEM_FENCE);"
                ),
            ),
        ];
        for (name, text) in declarations {
            self.declare(name, tree!(Fixed, "{text}\n"));
        }

        let Features { structs, barriers, pointers, .. } = self.features;
        self.names.structs = vec!["a[gid]", "b[gid]"];
        if structs {
            self.names.structs.extend(["mine", "several"]);
        }
        if barriers {
            self.names.structs.extend(["shared[lid]", "dynamic[lid]"]);
        }
        for (wanted, space, name, target, first, second) in [
            (true, "global", "far", "(*far)", "a + gid", "b + gid"),
            (barriers, "local", "near", "(*near)", "shared + lid", "dynamic + lid"),
            (structs, "private", "here", "(*here)", "&mine", "&several[1].inner"),
        ] {
            if pointers && wanted {
                self.declare(name, tree!(Fixed, "{space} Mixed *{name} = {first};\n"));
                self.pointers.push((name, first, second));
                self.names.structs.push(target);
            }
        }
    }

    pub fn declare_variables(&mut self) {
        let varying =
            if self.features.pressure { self.rng.u32(24..80) } else { self.rng.u32(3..9) };
        let count = varying + self.rng.u32(2..=varying / 2 + 1);
        for n in 0..count {
            let uniform = n >= varying;
            let name = self.fresh(if uniform { "u" } else { "v" });
            let ty = self.scalar_type();
            let element = if uniform {
                format!("in[(group + {n}) % {INPUT_ELEMENTS}]")
            } else {
                self.own_input()
            };
            let field = self.pick(if ty.bits == 64 {
                &["l", "ul"]
            } else {
                &["i", "ui[0]", "ui[2]", "v.y"]
            });
            self.declare(&name, tree!(Fixed, "{ty} {name} = {element}.{field};\n"));
            if uniform {
                self.names.uniform.push((name, ty));
            } else {
                self.names.varying.push((name, ty));
            }
        }

        let want = Want::varying(0);
        for _ in 0..self.rng.u32(1..=3) {
            if self.features.floats {
                let name = self.fresh("f");
                let value = self.float(want);
                self.declare(&name, tree!(Fixed, "float {name} = @;\n", value));
                self.names.floats.push(name);
            }
            if self.features.vectors {
                let name = self.fresh("w");
                let ty = self.vector_type();
                let value = self.integer(ty, want);
                self.declare(&name, tree!(Fixed, "{ty} {name} = @;\n", value));
                self.names.vectors.push((name, ty));
            }
            if self.features.arrays {
                let name = self.fresh("p");
                let ty = self.scalar_type();
                let length = self.pick(&[2, 3, 4, 7, 16, 40]);
                let fill = format!(
                    "for (uint n = 0; n < {length}; n++) {name}[n] = (n + 1) * 0x9e3779b1u"
                );
                let value = self.integer(ty, want);
                self.declare(&name, tree!(Fixed, "{ty} {name}[{length}];\n{fill} ^ @;\n", value));
                self.names.arrays.push((name, ty, length));
            }
        }
    }
}
