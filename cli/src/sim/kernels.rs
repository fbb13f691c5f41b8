//! A report's launches, summed for each kernel.

use gen_sim::profile::Profile;
use gen_sim::{Launch, Report, SourceLine};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Line {
    pub instructions: u64,
    pub profile: Profile,
}

pub struct Kernel<'a> {
    pub launches: Vec<&'a Launch>,
    /// Only with timing.
    pub profile: Option<Profile>,
    /// By file and line.
    pub lines: BTreeMap<(&'a str, u32), Line>,
    pub source: &'a [SourceLine],
}

impl<'a> Kernel<'a> {
    /// In the order of first launch.
    pub fn all_in(report: &'a Report) -> Vec<Kernel<'a>> {
        let mut places = HashMap::new();
        let mut kernels = Vec::new();
        for launch in &report.launches {
            // A program that is loaded again gets another address.
            let address = launch.source.is_none().then_some(launch.kernel);
            let key = (&launch.name, launch.source, address, launch.simd);
            let place = *places.entry(key).or_insert_with(|| {
                let source = launch.source.and_then(|key| report.sources.get(&key));
                kernels.push(Kernel {
                    launches: Vec::new(),
                    profile: None,
                    lines: BTreeMap::new(),
                    source: source.map_or(&[], Vec::as_slice),
                });
                kernels.len() - 1
            });
            kernels[place].add(launch);
        }
        kernels
    }

    fn add(&mut self, launch: &'a Launch) {
        self.launches.push(launch);
        launch.profile.iter().for_each(|more| *self.profile.get_or_insert_default() += more);
        for count in &launch.lines {
            let line = self.lines.entry((&count.file, count.line)).or_default();
            line.instructions += count.instructions;
            count.profile.iter().for_each(|more| line.profile += more);
        }
    }

    pub fn first(&self) -> &Launch {
        self.launches[0]
    }

    pub fn name(&self) -> String {
        self.first().name.clone().unwrap_or(format!("{:#x}", self.first().kernel))
    }

    pub fn total(&self, count: fn(&Launch) -> u64) -> u64 {
        self.launches.iter().map(|launch| count(launch)).sum()
    }

    pub fn text_of(&self, (file, line): (&str, u32)) -> Option<&str> {
        let found = self.source.iter().find(|known| known.line == line && known.file == file);
        found.map(|known| known.text.as_str())
    }
}

/// The compiler's own code belongs to line 0.
pub fn name_of_line((file, line): (&str, u32)) -> String {
    if line == 0 { "(no line)".into() } else { format!("{file}:{line}") }
}
