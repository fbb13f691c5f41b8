//! The hardware's rules, and what it is to break one.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// Declares the enum, and the list of its variants.
macro_rules! rules {
    ($($name:ident = $number:literal,)*) => {
        /// A row of the table in `docs/simulator.md`, which says what each demands. Users know a
        /// rule by its number, so that is how it is printed and stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(into = "u8", try_from = "u8")]
        pub enum Rule {
            $($name = $number,)*
        }

        impl Rule {
            /// In the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

rules! {
    // Instructions
    Regions = 1,
    OperandSpan = 2,
    NarrowDestination = 3,
    EvenSplit = 4,
    TwoRegisterDestination = 5,
    MaskedDoubles = 6,
    QwordRegions = 7,
    Conversions = 8,
    OverlappingHalves = 9,
    Immediates = 10,
    ThreeSources = 11,
    RemovedForms = 12,
    IndirectAddress = 13,
    DwordMultiply = 14,
    Accumulator = 15,
    MathOperands = 16,
    InexactMath = 17,
    AfterLongMath = 18,
    Modifiers = 19,
    Comparisons = 20,
    ControlRegister = 21,
    FlagReduction = 22,
    Branches = 23,
    ElseTarget = 24,
    AfterCall = 25,
    DependencyChain = 26,
    Scoreboard = 27,
    Tokens = 28,
    FusedFlow = 29,

    // Messages and memory
    EndOfThread = 30,
    PayloadOverlap = 31,
    Alignment = 32,
    PartialDword = 33,
    Barriers = 34,
    Fences = 35,
    Gathers = 36,
    Stateless = 37,
    LocalMemoryIndex = 38,
    IntegerBorder = 39,
    Scratch = 40,
    Prefetch = 41,

    // Commands, state and system calls
    L3Partition = 42,
    CommandParser = 43,
    WalkerOrder = 44,
    StaleCache = 45,
    PipeControl = 46,
    PipelineSelect = 47,
    StateLimits = 48,
    Coherence = 49,
    Submission = 50,

    // What there is
    MessageForm = 51,
    OperandTypes = 52,
    NotSimulated = 53,
    MappedAddress = 54,
}

impl Rule {
    /// The rule that a finding of the instruction validator comes under.
    pub fn of_finding(finding: &gen_isa::Violation) -> Self {
        Self::try_from(finding.rule).expect("the validator numbers its rules as the simulator does")
    }
}

impl From<Rule> for u8 {
    fn from(rule: Rule) -> Self {
        rule as Self
    }
}

impl TryFrom<u8> for Rule {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        Self::ALL.iter().copied().find(|&rule| rule as u8 == number).ok_or("there is no such rule")
    }
}

impl Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        u8::from(*self).fmt(out)
    }
}

/// A step of the GPU, which fails by breaking a rule.
pub type Outcome<T = ()> = Result<T, Box<Violation>>;

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub rule: Rule,
    pub message: String,
    /// The instruction, command or system call at fault.
    pub location: Option<String>,
    pub thread: Option<String>,
}

impl Violation {
    #[cold]
    pub fn new(rule: Rule, message: impl Display) -> Box<Self> {
        Box::new(Self { rule, message: message.to_string(), location: None, thread: None })
    }

    /// Names the culprit, unless a closer one is known.
    #[cold]
    pub(crate) fn at(mut self: Box<Self>, location: impl Display) -> Box<Self> {
        self.location.get_or_insert_with(|| location.to_string());
        self
    }
}

impl Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "rule {} is broken: {}", self.rule, self.message)?;
        for (preposition, detail) in [("at", &self.location), ("in", &self.thread)] {
            if let Some(detail) = detail {
                write!(out, "\n  {preposition} {detail}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_are_those_of_the_manual() {
        let manual = include_str!("../../../docs/simulator.md");
        let table = manual.split_once("| Rule | Name | The hardware demands |").unwrap().1;
        let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
        let listed = rows.map(|row| String::from_iter(row.split_inclusive('|').take(3)));
        let declared = Rule::ALL.iter().map(|rule| format!("| {rule} | `{rule:?}` |"));
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(declared));
    }
}
