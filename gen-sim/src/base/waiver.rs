//! Rules that a session ignores: their breaks are counted, and execution goes on.
//!
//! Checks lie all over the simulator, so each thread that executes a batch carries its waivers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::lock::lock;
use super::rule::{Outcome, Rule, Violation};

/// Fails with a rule and a formatted message, unless the condition holds or the rule is ignored. So
/// what follows must be safe either way.
macro_rules! require {
    ($holds:expr, $rule:expr, $($message:tt)+) => {
        if !$holds {
            $crate::base::waiver::break_rule($rule, format_args!($($message)+))?;
        }
    };
}
pub(crate) use require;

/// A rule that can be ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoredRule(Rule);

impl FromStr for IgnoredRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<u8>().ok().and_then(|number| Rule::try_from(number).ok()) {
            Some(rule @ (Rule::NotSimulated | Rule::MappedAddress)) => {
                Err(format!("nothing can be executed past a break of rule {rule}"))
            }
            Some(rule) => Ok(Self(rule)),
            None => {
                let runs = Rule::ALL.chunk_by(|&rule, &next| u8::from(rule) + 1 == u8::from(next));
                let known = runs.map(|run| format!("{} to {}", run[0], run[run.len() - 1]));
                let known = Vec::from_iter(known).join(" and ");
                Err(format!("there is no rule `{text}`: the rules are {known}"))
            }
        }
    }
}

/// The breaks of a rule that is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ignored {
    pub rule: Rule,
    pub breaks: u64,
    /// The message of the first.
    pub first: String,
}

pub struct Waivers {
    rules: Vec<IgnoredRule>,
    /// The breaks that the journal does not have yet, by rule.
    tally: Mutex<BTreeMap<Rule, Ignored>>,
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
    pub fn excuse(&self, rule: Rule, message: impl Display) -> bool {
        let is_ignored = self.rules.contains(&IgnoredRule(rule));
        if is_ignored {
            let first = || Ignored { rule, breaks: 0, first: message.to_string() };
            lock(&self.tally).entry(rule).or_insert_with(first).breaks += 1;
        }
        is_ignored
    }

    /// The breaks since the last call.
    pub fn take_tally(&self) -> impl Iterator<Item = Ignored> + use<> {
        std::mem::take(&mut *lock(&self.tally)).into_values()
    }
}

/// Breaks a rule, which fails unless the rule is ignored.
#[cold]
#[inline(never)]
pub fn break_rule(rule: Rule, message: impl Display) -> Outcome {
    let is_excused =
        CURRENT.with_borrow(|waivers| waivers.as_ref().is_some_and(|it| it.excuse(rule, &message)));
    if is_excused { Ok(()) } else { Err(Violation::new(rule, message)) }
}

/// The same for each finding of the validator.
pub fn break_rules(findings: impl IntoIterator<Item = gen_isa::Violation>) -> Outcome {
    findings
        .into_iter()
        .try_for_each(|found| break_rule(Rule::of_finding(&found), found.requirement))
}
