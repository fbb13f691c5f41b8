//! Listing and naming files.

use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths: Vec<_> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.sort();
    Ok(paths)
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// The text, with what a file's name cannot hold replaced.
pub fn file_name(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_")
}
