//! Rules that a session ignores: their breaks are counted, and execution goes on.
//!
//! Checks lie all over the simulator, so each thread that executes a batch carries its waivers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::report::{Ignored, Journal};
use crate::{Outcome, Violation, lock};

/// The numbers in the table of `docs/simulator.md`.
const RULES: [RangeInclusive<u8>; 2] = [1..=26, 30..=54];
/// What is not simulated, or lies in no memory, leaves no way to go on.
const INDISPENSABLE: [u8; 2] = [53, 54];

/// A rule that can be ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoredRule(u8);

impl FromStr for IgnoredRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse().ok().filter(|rule| RULES.iter().any(|known| known.contains(rule))) {
            Some(rule) if INDISPENSABLE.contains(&rule) => {
                Err(format!("nothing can be executed past a break of rule {rule}"))
            }
            Some(rule) => Ok(Self(rule)),
            None => {
                let known = RULES.map(|known| format!("{} to {}", known.start(), known.end()));
                Err(format!("there is no rule `{text}`: the rules are {}", known.join(" and ")))
            }
        }
    }
}

pub struct Waivers {
    rules: Vec<IgnoredRule>,
    /// The breaks that the journal does not have yet, by rule.
    tally: Mutex<BTreeMap<u8, Ignored>>,
}

thread_local!(static CURRENT: RefCell<Option<Arc<Waivers>>> = const { RefCell::new(None) });

impl Waivers {
    pub fn new(rules: &[IgnoredRule]) -> Arc<Self> {
        Arc::new(Self { rules: rules.to_vec(), tally: Mutex::default() })
    }

    /// Those of this thread.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Makes them this thread's.
    pub fn adopt(self: Arc<Self>) {
        CURRENT.set(Some(self));
    }

    /// Counts the break if its rule is ignored, and tells whether it is.
    pub fn excuse(&self, rule: u8, message: impl Display) -> bool {
        let is_ignored = self.rules.contains(&IgnoredRule(rule));
        if is_ignored {
            let first = || Ignored { rule, breaks: 0, first: message.to_string() };
            lock(&self.tally).entry(rule).or_insert_with(first).breaks += 1;
        }
        is_ignored
    }

    pub fn hand_in(&self, journal: &Journal) {
        let tally = std::mem::take(&mut *lock(&self.tally));
        tally.into_values().for_each(|ignored| journal.ignored(ignored));
    }
}

/// Breaks a rule, which fails unless the rule is ignored.
#[cold]
#[inline(never)]
pub fn break_rule(rule: u8, message: impl Display) -> Outcome {
    let is_excused =
        CURRENT.with_borrow(|waivers| waivers.as_ref().is_some_and(|it| it.excuse(rule, &message)));
    if is_excused { Ok(()) } else { Err(Violation::new(rule, message)) }
}

/// The same for each finding of the validator.
pub fn break_rules(findings: impl IntoIterator<Item = gen_isa::Violation>) -> Outcome {
    findings.into_iter().try_for_each(|found| break_rule(found.rule, found.requirement))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_are_those_of_the_manual() {
        let manual = include_str!("../../docs/simulator.md");
        let table = manual.split_once("| Rule | The hardware demands |").unwrap().1;
        let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
        let listed = rows.map(|row| row.split('|').nth(1).unwrap().trim().parse::<u8>().unwrap());
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(RULES.into_iter().flatten()));
    }
}
