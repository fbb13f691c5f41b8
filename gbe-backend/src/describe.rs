//! What tools learn of a kernel's source: the tables that the shim writes, and the text of lines.

use crate::llvm::{Module, Value};
use gen_binary::Description;
use gen_binary::lines::Location;
use gen_binary::protocol::Source;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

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

/// The lines of a program's files, by name.
pub struct Texts(FxHashMap<String, Vec<String>>);

impl Texts {
    pub fn of(module: &Module) -> Texts {
        let mut texts = FxHashMap::default();
        for note in module.notes(SOURCES_NOTE) {
            let Ok((name, text)) = serde_json::from_str::<(String, String)>(&note) else {
                continue;
            };
            let lines = lines_of(&text);
            // Linked objects may have one name.
            let known = texts.entry(name).or_insert_with(|| lines.clone());
            if *known != lines {
                known.clear();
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
            Some((location, text.get(location.line as usize - 1)?.clone()))
        };
        wanted.into_iter().filter_map(line).collect()
    }

    fn file(&mut self, name: &str) -> &[String] {
        self.0.entry(name.trim_start_matches("./").into()).or_insert_with(|| {
            lines_of(&String::from_utf8_lossy(&std::fs::read(name).unwrap_or_default()))
        })
    }
}

fn lines_of(text: &str) -> Vec<String> {
    text.trim_start_matches('\u{feff}').lines().map(String::from).collect()
}
