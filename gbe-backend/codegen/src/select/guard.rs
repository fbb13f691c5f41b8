//! Turns Booleans into the comparisons that set a flag.

use super::Selector;
use crate::ir::Sign::Signed;
use crate::ir::{Alu, Cond, Op, Operand};
use crate::machine::{Guard, Test};
use gen_isa::{Condition, Operand as GenOperand, Type as GenType};

/// Each test keeps two operands alive up to the instruction that it guards.
const MAX_TESTS: usize = 4;

impl Selector<'_> {
    pub(super) fn guard(&mut self, mut condition: Operand) -> Guard {
        let mut inverted = false;
        while let Some(opposite) = self.complement_of(condition) {
            condition = opposite;
            inverted = !inverted;
        }
        let any = self.nearby(condition).is_some_and(|inst| inst.op == Op::Alu(Alu::Or));
        let joiner = Op::Alu(if any { Alu::Or } else { Alu::And });
        let mut terms = vec![condition];
        while terms.len() < MAX_TESTS
            && let Some((index, joint)) = terms.iter().enumerate().find_map(|(index, &term)| {
                Some((index, self.nearby(term).filter(|inst| inst.op == joiner)?))
            })
        {
            terms.splice(index..=index, joint.args.iter().copied());
        }
        Guard { tests: terms.into_iter().map(|term| self.test(term)).collect(), any, inverted }
    }

    /// The value whose bitwise complement `operand` is.
    pub(super) fn complement_of(&self, operand: Operand) -> Option<Operand> {
        let inst = self.nearby(operand).filter(|inst| inst.op == Op::Alu(Alu::Xor))?;
        (inst.args[1].bits() == Some(self.function.type_of(operand).mask())).then(|| inst.args[0])
    }

    pub(super) fn test(&mut self, term: Operand) -> Test {
        if let Some(inst) = self.nearby(term)
            && let Op::Cmp(cond) = inst.op
        {
            return self.comparison(cond, inst.args[0], inst.args[1]);
        }
        let (condition, stored) = match self.complement_of(term) {
            Some(opposite) => (Condition::Equal, opposite),
            None => (Condition::NotEqual, term),
        };
        Test { condition, operands: [self.register(stored, GenType::D), GenOperand::d(0).into()] }
    }

    pub(super) fn comparison(&mut self, cond: Cond, x: Operand, y: Operand) -> Test {
        let condition = match cond {
            Cond::Eq | Cond::FEq => Condition::Equal,
            Cond::Ne | Cond::FNe => Condition::NotEqual,
            Cond::LtS | Cond::LtU | Cond::FLt => Condition::Less,
            Cond::LeS | Cond::LeU | Cond::FLe => Condition::LessOrEqual,
            Cond::GtS | Cond::GtU | Cond::FGt => Condition::Greater,
            Cond::GeS | Cond::GeU | Cond::FGe => Condition::GreaterOrEqual,
        };
        let operands = match cond {
            _ if cond.is_float() => [self.float(x), self.float_or_immediate(y)],
            Cond::Eq | Cond::Ne => self.integer_pair(x, y, Signed),
            _ => self.integer_pair(x, y, cond.sign()),
        };
        Test { condition, operands }
    }
}
