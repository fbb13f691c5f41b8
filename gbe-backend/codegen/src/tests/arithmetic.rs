//! Rewritten arithmetic must give what the original does. Both are evaluated by folding.

use super::family;
use crate::ir::*;
use crate::opt::{self, builder::rewrite};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const INTEGERS: &[Type] = &[Type::I8, Type::I16, Type::I32, Type::I64];

fn integer_operations() -> Vec<Alu> {
    Alu::ALL.iter().copied().filter(|op| op.accepts(Type::I64)).collect()
}

fn numbers() -> impl Strategy<Value = u64> {
    let near_power =
        (0..64u32, -2..=2i64).prop_map(|(n, off)| (1u64 << n).wrapping_add_signed(off));
    prop_oneof![any::<u64>(), (-70..70i64).prop_map(|n| n as u64), Just(32), near_power]
}

/// A kernel under construction, whose arguments are numbered as they are asked for.
struct Kernel(Function);

impl Kernel {
    fn new() -> Kernel {
        Kernel(Function::new("test"))
    }

    fn add(&mut self, op: impl Into<Op>, ty: Type, args: &[Operand]) -> Operand {
        self.0.append(BlockId::ENTRY, op.into(), ty, args)
    }

    fn argument(&mut self, index: u16, ty: Type) -> Operand {
        self.add(Op::Input(Input::Argument { index, offset: 0 }), ty, &[])
    }

    fn storing(mut self, result: Operand) -> Function {
        let store = Op::Store(Access::new(Space::Local, 8));
        self.0.append_effect(BlockId::ENTRY, store, &[Operand::i32(0), result]);
        self.0
    }
}

/// What the kernel stores, given its arguments.
fn evaluate(mut function: Function, arguments: &[u64]) -> u64 {
    rewrite(&mut function, |b, inst| match inst.op {
        Op::Input(Input::Argument { index, .. }) => {
            let result = inst.results[0];
            b.replace(result, Operand::constant(b.type_of(result), arguments[usize::from(index)]));
        }
        _ => b.keep(inst),
    });
    function.insts().last().unwrap().args[1].bits().unwrap()
}

/// An operation on earlier values, each cut or extended to the type. A constant may stand second.
type Step = (Alu, Type, [(usize, bool); 2], Option<u64>);

fn chain(steps: &[Step]) -> Function {
    let mut kernel = Kernel::new();
    let mut values = vec![kernel.argument(0, Type::I64), kernel.argument(1, Type::I32)];
    for &(op, ty, sources, constant) in steps {
        let [x, y] = sources.map(|(back, signed)| {
            let value = values[values.len() - 1 - back % values.len()];
            match kernel.0.type_of(value).cmp(&ty) {
                std::cmp::Ordering::Equal => value,
                std::cmp::Ordering::Greater => kernel.add(Convert::Truncate, ty, &[value]),
                _ if signed => kernel.add(Convert::SignExtend, ty, &[value]),
                _ => kernel.add(Convert::ZeroExtend, ty, &[value]),
            }
        });
        let y = constant.map_or(y, |bits| Operand::constant(ty, bits));
        let result = if op == Alu::MinS {
            // Stands for the comparisons.
            let cond = Cond::ALL[(sources[0].0 * 4 + sources[1].0) % 10];
            let holds = kernel.add(cond, Type::Bool, &[x, y]);
            kernel.add(Op::Select, ty, &[holds, x, y])
        } else {
            kernel.add(op, ty, &[x, y][..op.arity()])
        };
        values.push(result);
    }
    kernel.storing(values[values.len() - 1])
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Alu::*;
    let op = select(&[Add, Sub, Mul, And, Or, Xor, Shl, Shl, ShrS, ShrU, MinS, MinU, MaxU][..]);
    let ty = prop_oneof![Just(Type::I64), select(INTEGERS)];
    let source = || (0..4usize, any::<bool>());
    prop::collection::vec((op, ty, [source(), source()], prop::option::of(numbers())), 1..7)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn lowering_keeps_results(
        op in select(integer_operations()),
        ty in select(INTEGERS),
        x in numbers(),
        y in numbers(),
        is_constant: bool,
        gpu in select(&["skl", "icl"][..]),
    ) {
        let mut kernel = Kernel::new();
        let first = kernel.argument(0, ty);
        let second = if is_constant || op.is_division() && ty == Type::I64 {
            Operand::constant(ty, y)
        } else {
            kernel.argument(1, ty)
        };
        let result = kernel.add(op, ty, &[first, second][..op.arity()]);
        let original = kernel.storing(result);
        let mut lowered = original.clone();
        crate::lower::arithmetic(&mut lowered, family(gpu)).unwrap();
        lowered.verify().unwrap();
        prop_assert_eq!(evaluate(lowered, &[x, y]), evaluate(original, &[x, y]));
    }

    #[test]
    fn identities_and_narrowing_keep_results(steps in steps(), x in numbers(), y in numbers(), gpu in select(&["skl", "icl"][..])) {
        let original = chain(&steps);
        let mut optimised = original.clone();
        opt::builder::simplify(&mut optimised);
        opt::narrow::run(&mut optimised);
        crate::lower::arithmetic(&mut optimised, family(gpu)).unwrap();
        optimised.verify().unwrap();
        prop_assert_eq!(evaluate(optimised, &[x, y]), evaluate(original, &[x, y]));
    }
}
