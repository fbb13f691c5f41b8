//! The committed list of tests that are known to fail, each with its cause.

use super::Outcome;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

const HEADER: &str = "# Tests that are known to fail: driver/gpu/suite/test | cause
# `cargo xtask validate --update` rewrites this file, and keeps the causes.
";

#[derive(Debug, PartialEq)]
pub struct KnownFailures(BTreeMap<String, String>);

fn path() -> PathBuf {
    utests::stack::checkout().join("xtask/known-failures.txt")
}

impl KnownFailures {
    pub fn read() -> Result<Self> {
        Self::parse(&fs::read_to_string(path())?).with_context(|| path().display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        let entries = text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        let entry = |line: &str| {
            let (key, cause) =
                line.split_once(" | ").with_context(|| format!("no cause: {line}"))?;
            Ok((key.to_owned(), cause.to_owned()))
        };
        entries.map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// A test that ran several times stays listed if any run failed. Tests that did not run stay.
    pub fn update<'a>(&mut self, results: impl Iterator<Item = (&'a str, Outcome)>) {
        let (failed, others): (BTreeSet<_>, BTreeSet<_>) =
            results.partition(|(_, outcome)| outcome.is_failure());
        for (key, _) in others {
            if !failed.iter().any(|failure| failure.0 == key) {
                self.0.remove(key);
            }
        }
        for (key, outcome) in failed {
            self.0.entry(key.to_owned()).or_insert(format!("unexplained {}", outcome.label()));
        }
    }

    pub fn write(&self) -> Result<()> {
        let lines: String =
            self.0.iter().map(|(key, cause)| format!("{key} | {cause}\n")).collect();
        Ok(fs::write(path(), format!("{HEADER}{lines}"))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_keeps_causes_and_tests_that_did_not_run() {
        let mut known = KnownFailures::parse("# c\nfixed | a\nflaky | b\nnot run | c\n").unwrap();
        let (pass, fail) = (Outcome::Pass, Outcome::RunFailure);
        known
            .update([("fixed", pass), ("flaky", fail), ("flaky", pass), ("new", fail)].into_iter());
        let expected = "flaky | b\nnot run | c\nnew | unexplained run failure\n";
        assert_eq!(known, KnownFailures::parse(expected).unwrap());
    }

    #[test]
    fn every_committed_entry_has_a_cause() {
        assert!(KnownFailures::parse("a test\n").is_err());
        let known = KnownFailures::read().unwrap();
        assert!(!known.0.values().any(|cause| cause.starts_with("unexplained")));
    }
}
