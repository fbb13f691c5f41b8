//! Rewrites each address as a sum of terms of five kinds. Neighbouring accesses then share a base,
//! what a loop does not change can leave it, and what all lanes share is added up only once.

use super::builder::{Builder, rewrite};
use crate::analysis::{loops::Loops, uniformity::Uniformity};
use crate::ir::cfg::Cfg;
use crate::ir::{Access, Alu, BlockId, Function, Op, Operand, Space, Value};
use rustc_hash::FxHashMap;

/// How far below an address its terms are looked for.
const MAX_DEPTH: u32 = 9;

/// The places of an address's terms. Those that are not uniform may vary by lane.
const CHANGING: usize = 0;
const CHANGING_UNIFORM: usize = 1;
const INVARIANT: usize = 2;
const INVARIANT_UNIFORM: usize = 3;
const CONSTANT: usize = 4;
type Terms = [Operand; 5];

pub fn run(function: &mut Function) {
    let loops = Loops::new(function, &Cfg::new(function));
    let facts = Facts::new(function, &loops);
    // The uniform invariant term of the first access that has each set of other terms.
    let mut firsts: FxHashMap<(BlockId, Operand, Operand), Operand> = FxHashMap::default();
    let knows_width = !function.insts().any(|inst| inst.op == Op::LaneCount);
    rewrite(function, |b, mut inst| {
        if inst.op.space().is_some() {
            let splitter = Splitter { facts: &facts, level: loops.depth(b.block()) };
            let mut terms = splitter.split(b, inst.args[0], MAX_DEPTH);
            if let (Op::Load(access), true) = (&mut inst.op, knows_width) {
                round_row(b, access, &mut terms);
            }
            let changing = b.binary(Alu::Add, terms[CHANGING], terms[CHANGING_UNIFORM]);
            let [varying, uniform] = [terms[INVARIANT], terms[INVARIANT_UNIFORM]];
            let first = *firsts.entry((b.block(), changing, varying)).or_insert(uniform);
            // Accesses that differ in a scalar share the rest, and so need no register each. The
            // lanes' own offsets stay apart, for selection to find blocks by.
            let base = if first != uniform || b.is_lane_offset(varying) {
                let shared = b.binary(Alu::Add, changing, varying);
                b.binary(Alu::Add, shared, uniform)
            } else {
                let invariant = b.binary(Alu::Add, varying, uniform);
                b.binary(Alu::Add, changing, invariant)
            };
            inst.args[0] = b.binary(Alu::Add, base, terms[CONSTANT]);
        }
        b.keep(inst);
    });
}

/// Selection rounds a row's start down to a dword. Doing so here, to the one term that needs it,
/// lets that leave a loop.
fn round_row(b: &mut Builder<'_>, access: &mut Access, terms: &mut Terms) {
    let is_aligned = |term: usize| b.bounds(terms[term]).trailing_zeros >= 2;
    if access.is_row
        && access.align < 4
        && matches!(access.space, Space::Surface(_))
        && terms[CHANGING].bits() == Some(0)
        && b.is_lane_offset(terms[INVARIANT])
        && is_aligned(CHANGING_UNIFORM)
        && is_aligned(CONSTANT)
    {
        terms[INVARIANT_UNIFORM] = b.immediate(Alu::And, terms[INVARIANT_UNIFORM], !3u32);
        access.align = 4;
    }
}

/// Of the values that the function had at first.
struct Facts {
    /// The depth of the deepest loop that changes each.
    levels: Vec<u32>,
    uniformity: Uniformity,
    /// It is computed whatever becomes of the addresses.
    is_needed: Vec<bool>,
}

impl Facts {
    fn new(function: &Function, loops: &Loops) -> Facts {
        let mut levels = vec![0; function.value_count()];
        for &id in &loops.order {
            for value in function[id].definitions() {
                levels[value.index()] = loops.depth(id);
            }
            for inst in function[id].insts.iter().filter(|inst| inst.op.is_pure()) {
                let deepest = inst.uses().map(|used| levels[used.index()]).max().unwrap_or(0);
                levels[inst.results[0].index()] = deepest.min(loops.depth(id));
            }
        }
        let mut is_needed = vec![false; function.value_count()];
        for block in loops.order.iter().rev().map(|&id| &function[id]) {
            let passed = block.terminator.operands().filter_map(Operand::as_value);
            passed.for_each(|value| is_needed[value.index()] = true);
            for inst in block.insts.iter().rev() {
                let skipped = match inst.op {
                    Op::Alu(Alu::Add | Alu::Sub | Alu::Or | Alu::Shl | Alu::Mul) => {
                        if is_needed[inst.results[0].index()] { 0 } else { 2 }
                    }
                    op => usize::from(op.space().is_some()),
                };
                let used = inst.operands().skip(skipped).filter_map(Operand::as_value);
                used.for_each(|value| is_needed[value.index()] = true);
            }
        }
        Facts { levels, uniformity: Uniformity::estimate(function), is_needed }
    }

    fn original(&self, x: Operand) -> Option<Value> {
        x.as_value().filter(|value| value.index() < self.levels.len())
    }
}

struct Splitter<'a> {
    facts: &'a Facts,
    /// The loop depth of the access.
    level: u32,
}

impl Splitter<'_> {
    /// The terms whose sum is `x`.
    fn split(&self, b: &mut Builder<'_>, x: Operand, depth: u32) -> Terms {
        let zero = Operand::constant(b.type_of(x), 0);
        let mut whole = [zero; 5];
        whole[self.kind(x)] = x;
        let Some(expr) = b.definition(x).filter(|_| depth > 0) else { return whole };
        let [first, second, _] = expr.args;
        let possible = |operand| b.bounds(operand).possible();
        let (op, scales) = match expr.op {
            Op::Alu(op @ (Alu::Add | Alu::Sub)) => (op, false),
            Op::Alu(Alu::Or) if possible(first) & possible(second) == 0 => (Alu::Add, false),
            Op::Alu(op @ (Alu::Shl | Alu::Mul)) if second.as_const().is_some() => (op, true),
            Op::Alu(Alu::Mul) => {
                return self.split_product(b, [first, second], depth - 1).unwrap_or(whole);
            }
            _ => return whole,
        };
        let left = self.split(b, first, depth - 1);
        let right = if scales { [second; 5] } else { self.split(b, second, depth - 1) };
        let terms: Terms = std::array::from_fn(|i| b.binary(op, left[i], right[i]));
        // Rebuilding a sum of one kind of term would only repeat its work, and so would taking the
        // uniform part from one that is needed whole.
        let kinds = terms.iter().filter(|&&term| term != zero).count();
        let is_needed = self.facts.original(x).is_some_and(|v| self.facts.is_needed[v.index()]);
        let is_one_pair =
            terms.chunks(2).filter(|pair| pair.iter().any(|&t| t != zero)).count() < 2;
        if kinds < 2 || is_needed && is_one_pair { whole } else { terms }
    }

    /// `(x + constant) * uniform` shares its first term with its neighbours and unrolled copies.
    fn split_product(
        &self,
        b: &mut Builder<'_>,
        factors: [Operand; 2],
        depth: u32,
    ) -> Option<Terms> {
        let place = (0..2).max_by_key(|&place| self.kind(factors[place]))?;
        let factor = factors[place];
        let kind = self.kind(factor);
        let mut terms = self.split(b, factors[1 - place], depth);
        let zero = Operand::constant(b.type_of(factor), 0);
        if terms[CONSTANT] == zero || kind == CHANGING {
            return None;
        }
        let offset = std::mem::replace(&mut terms[CONSTANT], zero);
        terms[INVARIANT_UNIFORM] = b.binary(Alu::Add, terms[INVARIANT_UNIFORM], offset);
        let mut products = [zero; 5];
        for (own, term) in terms.into_iter().enumerate().take(CONSTANT) {
            let product = b.binary(Alu::Mul, term, factor);
            // A product is invariant, or uniform, only if both factors are.
            products[own & kind] = b.binary(Alu::Add, products[own & kind], product);
        }
        Some(products)
    }

    /// Outside loops everything counts as invariant.
    fn kind(&self, x: Operand) -> usize {
        let Some(value) = self.facts.original(x) else {
            return if x.as_const().is_some() { CONSTANT } else { CHANGING };
        };
        let changes = self.level > 0 && self.facts.levels[value.index()] >= self.level;
        match (changes, self.facts.uniformity.is_uniform(value)) {
            (true, false) => CHANGING,
            (true, true) => CHANGING_UNIFORM,
            (false, false) => INVARIANT,
            (false, true) => INVARIANT_UNIFORM,
        }
    }
}
