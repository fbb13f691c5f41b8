//! What a run prints: its tables, and how it differs from the list of known failures.

use super::known::KnownFailures;
use super::outcome::Outcome;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Verdict {
    pub name: String,
    /// `driver/gpu/suite/test`, as the list of known failures has it.
    pub key: String,
    pub outcome: Outcome,
    pub log: PathBuf,
    pub cpu_seconds: f64,
}

/// A row for each group of tests, which is what precedes a slash in their names, and one for all.
pub fn table(title: &str, verdicts: &[Verdict]) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for verdict in verdicts {
        if let Some((group, _)) = verdict.name.split_once('/') {
            groups.entry(group).or_default().push(verdict);
        }
    }
    let mut text = format!("{title}\n{:30}   pass   fail   skip unfinished  CPU s\n", "");
    for (group, verdicts) in groups.into_iter().chain([("all", verdicts.iter().collect())]) {
        let count = |outcome| verdicts.iter().filter(|verdict| verdict.outcome == outcome).count();
        text += &format!(
            "  {group:28}{:7}{:7}{:7}{:11}{:7.0}\n",
            count(Outcome::Pass),
            count(Outcome::BuildFailure) + count(Outcome::RunFailure),
            count(Outcome::Skip),
            count(Outcome::Unfinished),
            verdicts.iter().map(|verdict| verdict.cpu_seconds).sum::<f64>(),
        );
    }
    text
}

/// Prints what differs from the list, and says whether no failure is new.
pub fn compare(verdicts: &[Verdict], known: &KnownFailures) -> bool {
    let failures = verdicts.iter().filter(|verdict| verdict.outcome.is_failure());
    let (expected, mut new): (Vec<_>, Vec<_>) =
        failures.partition(|verdict| known.contains(&verdict.key));
    new.sort_by_key(|verdict| verdict.outcome);
    let current = std::env::current_dir().unwrap_or_default();
    for Verdict { key, outcome, log, .. } in &new {
        let log: &Path = log.strip_prefix(&current).unwrap_or(log);
        println!("new {}: {key} ({})", outcome.label(), log.display());
    }
    for verdict in verdicts {
        if verdict.outcome == Outcome::Pass && known.contains(&verdict.key) {
            println!("new pass: {}", verdict.key);
        }
    }
    println!("{} new failures, {} known", new.len(), expected.len());
    new.is_empty()
}
