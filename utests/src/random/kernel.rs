//! A whole random kernel: its features, declarations, functions and results.

use super::case::{ATOMICS, Geometry, INPUT_ELEMENTS, OUTPUTS_PER_ITEM, PARAMETERS};
use super::expression::Want;
use super::place::Names;
use super::rare::MACROS;
use super::statement::Flow;
use super::tree::Role::{Fixed, Statement};
use super::tree::{Tree, tree};
use super::types::*;
use fastrand::Rng;
use std::collections::HashSet;
use std::mem;

/// About how many statements a kernel has.
pub const DEFAULT_SIZE: u32 = 40;

/// Each kernel uses only some of the language, so that one feature cannot hide another's faults.
pub struct Features {
    pub narrow: bool,
    pub wide: bool,
    pub floats: bool,
    pub vectors: bool,
    pub structs: bool,
    pub division: bool,
    pub builtins: bool,
    pub loops: bool,
    pub switches: bool,
    pub gotos: bool,
    pub returns: bool,
    pub barriers: bool,
    pub atomics: bool,
    pub arrays: bool,
    pub pointers: bool,
    pub pressure: bool,
    pub unspecified: bool,
    pub printf: bool,
    pub long_block: bool,
    pub many_arguments: bool,
}

/// Text that is written out only if later text uses its name.
#[derive(Clone)]
struct Declaration {
    name: String,
    text: Tree,
}

pub struct Generator {
    pub rng: Rng,
    pub features: Features,
    pub geometry: Geometry,
    pub names: Names,
    /// Each pointer variable, with the two addresses that it may hold.
    pub pointers: Vec<(&'static str, &'static str, &'static str)>,
    pub functions: Vec<String>,
    pub in_kernel: bool,
    /// Statements that may still be made.
    pub budget: u32,
    declarations: Vec<Declaration>,
    name_count: u32,
}

#[derive(Clone)]
pub struct RandomKernel {
    geometry: Geometry,
    globals: Vec<Declaration>,
    extra_parameters: Vec<String>,
    locals: Vec<Declaration>,
    body: Tree,
}

impl RandomKernel {
    pub fn new(seed: u64, size: u32) -> Self {
        let mut generator = Generator::new(seed);
        let globals = generator.globals(size);
        generator.in_kernel = true;
        generator.declare_memory();
        generator.declare_variables();
        let (extra_parameters, uses) = match generator.features.many_arguments {
            true => generator.extra_arguments(),
            false => Default::default(),
        };
        let body = Tree::block(vec![generator.body(size), Tree::block(uses)]);
        let Generator { geometry, declarations: locals, .. } = generator;
        Self { geometry, globals, extra_parameters, locals, body }
    }

    pub fn source(&self) -> String {
        let body = with_used(&self.locals, self.body.text());
        let extra =
            self.extra_parameters.iter().fold(String::new(), |all, it| all + ",\n    " + it);
        let kernel = format!("kernel void random({PARAMETERS}{extra})\n{{\n{body}}}\n");
        indent(&format!("{}\n{MIXED}\n{}", self.geometry, with_used(&self.globals, kernel)))
    }

    /// This kernel with its `index`th node made simpler in each possible way, or `None` past the
    /// last node. Only statements change, or only expressions.
    pub(super) fn simplifications(&self, index: usize, statements: bool) -> Option<Vec<Self>> {
        let node = self.clone().node(index)?.clone();
        let replacements =
            if node.is_statement() == statements { node.replacements() } else { vec![] };
        let replace = |replacement| {
            let mut simpler = self.clone();
            *simpler.node(index)? = replacement;
            Some(simpler)
        };
        replacements.into_iter().map(replace).collect()
    }

    fn node(&mut self, mut index: usize) -> Option<&mut Tree> {
        let declarations = self.locals.iter_mut().chain(&mut self.globals).map(|d| &mut d.text);
        [&mut self.body].into_iter().chain(declarations).find_map(|tree| tree.nth(&mut index))
    }
}

fn with_used(declarations: &[Declaration], text: String) -> String {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned).collect()
    };
    let mut used: HashSet<_> = words(&text).into_iter().collect();
    let mut parts = vec![text];
    for declaration in declarations.iter().rev() {
        if used.contains(&declaration.name) {
            let text = declaration.text.text();
            used.extend(words(&text));
            parts.push(text);
        }
    }
    parts.into_iter().rev().collect()
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let indented = text.lines().map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let line = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with("{\n"));
        line
    });
    indented.collect()
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let richness = rng.u32(25..90);
        let mut with = |bias| rng.u32(..100) < richness + bias;
        let features = Features {
            narrow: with(10),
            wide: with(10),
            floats: with(0),
            vectors: with(0),
            structs: with(0),
            division: with(0),
            builtins: with(0),
            loops: with(35),
            switches: with(10),
            gotos: with(10),
            returns: with(0),
            barriers: with(0),
            atomics: with(0),
            arrays: with(0),
            pointers: with(0),
            pressure: with(0) && with(0),
            unspecified: with(0) && with(0),
            // These take longer to compile.
            printf: rng.u32(..8) == 0,
            many_arguments: rng.u32(..20) == 0,
            long_block: rng.u32(..80) == 0,
        };
        Self {
            geometry: Geometry::random(&mut rng),
            rng,
            features,
            names: Names::default(),
            pointers: Vec::new(),
            functions: Vec::new(),
            in_kernel: false,
            budget: 0,
            declarations: Vec::new(),
            name_count: 0,
        }
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    pub fn declare(&mut self, name: &str, text: Tree) {
        self.declarations.push(Declaration { name: name.to_owned(), text });
    }

    fn globals(&mut self, size: u32) -> Vec<Declaration> {
        let text = tree!(
            Fixed,
            "constant ushort primes[8] = {{2, 3, 5, 251, 257, 4099, 32771, 65521}};\n\n"
        );
        let mut globals = vec![Declaration { name: "primes".into(), text }];
        globals.extend(MACROS.map(|(name, rest)| Declaration {
            name: name.into(),
            text: tree!(Fixed, "#ifndef {name}\n#define {name}{rest}\n#endif\n\n"),
        }));
        for _ in 0..if self.features.structs { self.rng.u32(..3) } else { 0 } {
            let name = self.fresh("function");
            globals
                .push(Declaration { text: self.function(&name, size / 8 + 1), name: name.clone() });
            self.functions.push(name);
        }
        globals
    }

    fn function(&mut self, name: &str, size: u32) -> Tree {
        let (result, x, y) = (self.scalar_type(), self.scalar_type(), self.scalar_type());
        // Nothing in a function reaches a barrier, so `y` and `value` can pass for uniform.
        self.names = Names {
            varying: vec![("x".into(), x)],
            uniform: vec![("y".into(), y)],
            structs: vec!["(*own)", "value"],
            ..Names::default()
        };
        let body = self.statements(size, Flow { depth: 3, may_return: true, ..Flow::default() });
        let value = self.integer(result, Want { depth: 2, uniform: false });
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
        let (stride, start) = (self.pick(&[1, 3, 5]), self.rng.u32(..INPUT_ELEMENTS));
        format!("in[(gid * {stride} + {start}) % {INPUT_ELEMENTS}]")
    }

    fn declare_memory(&mut self) {
        let linear = |id: &str, size: &str| {
            format!("get_{id}(0) + get_{size}(0) * (get_{id}(1) + get_{size}(1) * get_{id}(2))")
        };
        let (size, counters) = (self.geometry.group_size(), ATOMICS.len());
        let (tile, input) = (self.scalar_type(), [(); 5].map(|()| self.own_input()));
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

    fn declare_variables(&mut self) {
        let varying =
            if self.features.pressure { self.rng.u32(24..80) } else { self.rng.u32(3..9) };
        for n in 0..varying + self.rng.u32(2..=varying / 2 + 1) {
            let uniform = n >= varying;
            let (name, ty) = (self.fresh(if uniform { "u" } else { "v" }), self.scalar_type());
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
            if uniform { &mut self.names.uniform } else { &mut self.names.varying }
                .push((name, ty));
        }

        let want = Want { depth: 0, uniform: false };
        for _ in 0..self.rng.u32(1..=3) {
            if self.features.floats {
                let (name, value) = (self.fresh("f"), self.float(want));
                self.declare(&name, tree!(Fixed, "float {name} = @;\n", value));
                self.names.floats.push(name);
            }
            if self.features.vectors {
                let (name, ty) = (self.fresh("w"), self.vector_type());
                let value = self.integer(ty, want);
                self.declare(&name, tree!(Fixed, "{ty} {name} = @;\n", value));
                self.names.vectors.push((name, ty));
            }
            if self.features.arrays {
                let (name, ty, length) =
                    (self.fresh("p"), self.scalar_type(), self.pick(&[2, 3, 4, 7, 16, 40]));
                let fill = format!(
                    "for (uint n = 0; n < {length}; n++) {name}[n] = (n + 1) * 0x9e3779b1u"
                );
                let value = self.integer(ty, want);
                self.declare(&name, tree!(Fixed, "{ty} {name}[{length}];\n{fill} ^ @;\n", value));
                self.names.arrays.push((name, ty, length));
            }
        }
    }

    /// First a part with barriers, then one that work-items may leave early, then the results.
    fn body(&mut self, size: u32) -> Tree {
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
        let (steps, want) = (Tree::block(steps.collect()), self.want(false));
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
                    let want = Want { depth: 0, uniform: false };
                    values.push(self.field(tree!(Fixed, "{own}"), want).0.text());
                }
            }
        }
        let stores = values.iter().enumerate().map(|(n, value)| {
            let (slot, op) = (n % OUTPUTS_PER_ITEM, if n < OUTPUTS_PER_ITEM { "=" } else { "+=" });
            tree!(Statement, "out[{slot}] {op} {value};\n")
        });
        Tree::block(stores.collect())
    }
}
