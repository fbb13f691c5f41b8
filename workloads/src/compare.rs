//! Compares results, with a message that stays short.

use anyhow::{Result, bail, ensure};
use std::fmt::Debug;

/// Names the first few elements that differ, and counts the rest.
pub fn compare<T: PartialEq + Debug>(actual: &[T], expected: &[T]) -> Result<()> {
    const NAMED: usize = 4;
    let length = actual.len();
    ensure!(length == expected.len(), "{length} elements instead of {}", expected.len());
    let wrong: Vec<_> = (0..length).filter(|&i| actual[i] != expected[i]).collect();
    if wrong.is_empty() {
        return Ok(());
    }
    let describe = |&i: &usize| format!("[{i}] is {:?}, not {:?}", actual[i], expected[i]);
    let first: Vec<_> = wrong.iter().take(NAMED).map(describe).collect();
    bail!("{} of {length} are wrong: {}", wrong.len(), first.join("; "))
}
