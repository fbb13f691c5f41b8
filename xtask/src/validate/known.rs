//! The committed list of tests that are known to fail, each with its cause.

use super::outcome::Outcome;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

const HEADER: &str = "# Tests that are known to fail: driver/gpus/suite/test | cause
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
        let mut known = BTreeMap::new();
        for line in entries {
            let (key, cause) =
                line.split_once(" | ").with_context(|| format!("no cause: {line}"))?;
            let [driver, gpus, test] = parts(key).with_context(|| format!("no GPU: {line}"))?;
            known.extend(
                gpus.split(',').map(|gpu| (format!("{driver}/{gpu}/{test}"), cause.into())),
            );
        }
        Ok(Self(known))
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
        Ok(fs::write(path(), self.text())?)
    }

    /// GPUs that fail a test for one cause share a line.
    fn text(&self) -> String {
        let mut shared = BTreeMap::<_, Vec<_>>::new();
        for (key, cause) in &self.0 {
            let [driver, gpu, test] = parts(key).expect("a key names a driver, a GPU and a test");
            shared.entry((driver, test, cause)).or_default().push(gpu);
        }
        let lines = shared.into_iter().map(|((driver, test, cause), gpus)| {
            format!("{driver}/{}/{test} | {cause}\n", gpus.join(","))
        });
        HEADER.to_owned() + &lines.collect::<String>()
    }
}

fn parts(key: &str) -> Option<[&str; 3]> {
    key.splitn(3, '/').collect::<Vec<_>>().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_keeps_causes_and_tests_that_did_not_run() {
        let text = "# c\nd/ivb,hsw,skl/fixed | a\nd/skl/flaky | b\nd/skl/not run | c\n";
        let mut known = KnownFailures::parse(text).unwrap();
        let pass = Outcome::Pass;
        let fail = Outcome::RunFailure;
        let results = [
            ("d/skl/fixed", pass),
            ("d/skl/flaky", fail),
            ("d/skl/flaky", pass),
            ("d/skl/new", fail),
        ];
        known.update(results.into_iter());
        let expected = "d/hsw,ivb/fixed | a\nd/skl/flaky | b\nd/skl/new | unexplained run failure\n\
                        d/skl/not run | c\n";
        assert_eq!(known.text(), HEADER.to_owned() + expected);
    }

    #[test]
    fn every_committed_entry_has_a_cause() {
        assert!(KnownFailures::parse("a test\n").is_err());
        let known = KnownFailures::read().unwrap();
        assert!(!known.0.values().any(|cause| cause.starts_with("unexplained")));
    }
}
