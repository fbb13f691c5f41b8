//! What tools learn of a kernel's source: the tables that the shim writes, and the text of lines.

use crate::llvm::{Module, Value};
use gen_binary::Description;
use gen_binary::lines::Location;
use gen_binary::protocol::Source;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The note in portable IR that holds the name and text of each source that is no file.
const SOURCES_NOTE: &str = "cruller.sources";
/// The lines before and after one with code that are kept too.
const CONTEXT_LINES: u32 = 5;

/// The files that a kernel's description refers to, and that description.
#[derive(Default, serde::Deserialize)]
pub struct Tables {
    pub files: Vec<String>,
    #[serde(flatten)]
    pub description: Description,
}

impl Tables {
    pub fn of(kernel: Value) -> Tables {
        let written = kernel.metadata("cruller.description").pop().map(Value::metadata_text);
        written.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
    }
}

pub fn keep_source(module: &Module, Source { name, text }: &Source) {
    let note = serde_json::json!([name, String::from_utf8_lossy(text)]);
    module.add_note(SOURCES_NOTE, &note.to_string());
}

type Lines = BTreeMap<u32, String>;

/// The lines of a program's files, by name.
pub struct Texts(FxHashMap<String, Lines>);

impl Texts {
    pub fn of(module: &Module) -> Texts {
        let mut texts = FxHashMap::default();
        for note in module.notes(SOURCES_NOTE) {
            let Ok((name, text)) = serde_json::from_str::<(String, String)>(&note) else {
                continue;
            };
            for (name, lines) in files_in(&name, &text) {
                // Linked objects may have one name.
                let known = texts.entry(name).or_insert_with(|| lines.clone());
                if *known != lines {
                    known.clear();
                }
            }
        }
        Texts(texts)
    }

    /// Those lines, and the ones around them.
    pub fn around(
        &mut self,
        files: &[String],
        locations: impl Iterator<Item = Location>,
    ) -> Vec<(Location, String)> {
        // Without the main source, the files on disk may be some other program's.
        if self.0.is_empty() {
            return Vec::new();
        }
        let nearby = |Location { file, line }| {
            let first = line.saturating_sub(CONTEXT_LINES).max(1);
            (first..=line.saturating_add(CONTEXT_LINES)).map(move |line| Location { file, line })
        };
        let wanted = BTreeSet::from_iter(locations.filter(|it| it.line != 0).flat_map(nearby));
        let line = |location: Location| {
            let text = self.file(&files[usize::from(location.file)]);
            Some((location, text.get(&location.line)?.clone()))
        };
        wanted.into_iter().filter_map(line).collect()
    }

    fn file(&mut self, name: &str) -> &Lines {
        self.0.entry(name.trim_start_matches("./").into()).or_insert_with(|| {
            let text = std::fs::read(name).unwrap_or_default();
            files_in(name, &String::from_utf8_lossy(&text)).remove(name).unwrap_or_default()
        })
    }
}

/// The lines of a text, under the names and numbers that its `#line` directives give them.
fn files_in<'a>(mut name: &'a str, text: &'a str) -> FxHashMap<String, Lines> {
    let mut files = FxHashMap::from_iter([(name.to_owned(), Lines::new())]);
    let mut number = 1;
    for line in text.trim_start_matches('\u{feff}').lines() {
        if let Some((next, renamed)) = line_directive(line) {
            (number, name) = (next, renamed.unwrap_or(name));
        } else {
            files.entry(name.to_owned()).or_default().insert(number, line.into());
            number = number.saturating_add(1);
        }
    }
    files
}

fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    let number = rest.trim_start_matches("line").split_whitespace().next()?.parse().ok()?;
    Some((number, rest.split('"').nth(1).map(|name| name.trim_start_matches("./"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_directives_rename_and_renumber() {
        let files = files_in("program.cl", "a\n#line 7 \"k.cl\"\nb\r\n# 20\nc");
        assert_eq!(files["program.cl"], Lines::from([(1, "a".into())]));
        assert_eq!(files["k.cl"], Lines::from([(7, "b".into()), (20, "c".into())]));
    }
}
