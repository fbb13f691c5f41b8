//! Makes the text of a random kernel. Each file adds one part of the language to [`Generator`].

// Layer: what the parts tell one another.
mod context;

// Layer: the parts of the language.
mod body;
mod declarations;
mod expression;
mod place;
mod rare;
mod statement;

use super::interface::Geometry;
use super::tree::Tree;
use context::Names;
use fastrand::Rng;

/// Each kernel uses only some of the language, so that one feature cannot hide another's faults.
struct Features {
    narrow: bool,
    wide: bool,
    floats: bool,
    vectors: bool,
    structs: bool,
    division: bool,
    builtins: bool,
    loops: bool,
    switches: bool,
    gotos: bool,
    returns: bool,
    barriers: bool,
    atomics: bool,
    arrays: bool,
    pointers: bool,
    pressure: bool,
    unspecified: bool,
    printf: bool,
    long_block: bool,
    many_arguments: bool,
}

/// Text that is written out only if later text uses its name.
#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub text: Tree,
}

struct Generator {
    rng: Rng,
    features: Features,
    geometry: Geometry,
    names: Names,
    /// Each pointer variable, with the two addresses that it may hold.
    pointers: Vec<(&'static str, &'static str, &'static str)>,
    functions: Vec<String>,
    in_kernel: bool,
    /// Statements that may still be made.
    budget: u32,
    declarations: Vec<Declaration>,
    name_count: u32,
}

/// The parts of a kernel's text.
#[derive(Clone)]
pub struct Parts {
    pub geometry: Geometry,
    pub globals: Vec<Declaration>,
    pub extra_parameters: Vec<String>,
    pub locals: Vec<Declaration>,
    pub body: Tree,
}

/// A kernel of about `size` statements.
pub fn generate(seed: u64, size: u32) -> Parts {
    let mut generator = Generator::new(seed);
    let globals = generator.globals(size);
    generator.in_kernel = true;
    generator.declare_memory();
    generator.declare_variables();
    let (extra_parameters, uses) = if generator.features.many_arguments {
        generator.extra_arguments()
    } else {
        Default::default()
    };
    let body = Tree::block(vec![generator.body(size), Tree::block(uses)]);
    let Generator { geometry, declarations: locals, .. } = generator;
    Parts { geometry, globals, extra_parameters, locals, body }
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

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    fn declare(&mut self, name: &str, text: Tree) {
        self.declarations.push(Declaration { name: name.to_owned(), text });
    }
}
