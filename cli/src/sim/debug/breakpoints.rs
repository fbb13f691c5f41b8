//! The user's breakpoints, and the statements of a kernel at which to stop for them.

use super::command::{Motion, Target};
use super::frames::frames_at;
use gen_binary::Record;
use gen_binary::lines::Location;
use gen_binary::probes::Action;
use gen_sim::remote::{Plan, Trap};
use gen_sim::{WorkItem, name_of_item};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::Path;

/// The kernel's statements, with their lines, in the order of their sites.
fn statements(record: &Record) -> impl Iterator<Item = (usize, Location)> {
    let sites = record.description.sites.iter().enumerate();
    sites.filter(|(_, it)| it.action == Action::Statement).map(|(site, it)| (site, it.location))
}

enum Place {
    Line { file: String, line: u32 },
    Function(String),
}

pub struct Breakpoint {
    place: Place,
    item: Option<WorkItem>,
}

impl Breakpoint {
    /// `here` is the line at which the kernel stands.
    pub fn new(target: Target, item: Option<WorkItem>, record: &Record, here: Location) -> Self {
        let (file, line) = match target {
            Target::Function(name) => return Self { place: Place::Function(name), item },
            Target::Here => (None, here.line),
            Target::Line { file, line } => (file, line),
        };
        let file = file.unwrap_or_else(|| record.file_of(here).into());
        let line = next_line_with_code(record, &file, line).unwrap_or(line);
        Self { place: Place::Line { file, line }, item }
    }

    pub fn sites(&self, record: &Record) -> Vec<usize> {
        let mut entered = HashSet::new();
        let matches = |&(site, location): &(usize, Location)| match &self.place {
            Place::Line { file, line } => location.line == *line && is_in(record, location, file),
            Place::Function(name) => {
                let frame = &frames_at(&record.description, site)[0];
                frame.function == name && entered.insert(frame.own_scope())
            }
        };
        statements(record).filter(matches).map(|(site, _)| site).collect()
    }
}

fn is_in(record: &Record, location: Location, file: &str) -> bool {
    Path::new(record.file_of(location)).ends_with(file)
}

/// Gives nothing unless the line is within one of this kernel's functions.
fn next_line_with_code(record: &Record, file: &str, line: u32) -> Option<u32> {
    let in_file = || statements(record).filter(|&(_, location)| is_in(record, location, file));
    let after = in_file().filter(|(_, it)| it.line >= line).min_by_key(|(_, it)| it.line)?;
    let before = in_file().filter(|(_, it)| it.line <= line).max_by_key(|(_, it)| it.line)?;
    let function = |site| frames_at(&record.description, site)[0].function;
    (function(before.0) == function(after.0)).then_some(after.1.line)
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Place::Line { file, line } => write!(out, "{file}:{line}")?,
            Place::Function(name) => out.write_str(name)?,
        }
        write!(out, ", for {}", self.item.map_or("any work-item".into(), name_of_item))
    }
}

/// A work-item that is to stop at its next line, unless more than `depth` functions are then open.
#[derive(Clone, Copy)]
pub struct Stride {
    item: WorkItem,
    depth: usize,
}

impl Stride {
    /// `depth` counts the functions that are open, up to the chosen frame.
    pub fn of(motion: Motion, item: WorkItem, depth: Option<usize>) -> Option<Self> {
        let depth = match (motion, depth) {
            (Motion::Continue, _) => return None,
            (Motion::Step, _) | (_, None) => usize::MAX,
            (Motion::Next, Some(depth)) => depth,
            (Motion::Finish, Some(depth)) => depth - 1,
        };
        Some(Self { item, depth })
    }
}

/// By their numbers.
#[derive(Default)]
pub struct Breakpoints {
    pub set: BTreeMap<usize, Breakpoint>,
    made: usize,
}

impl Breakpoints {
    pub fn add(&mut self, breakpoint: Breakpoint) -> usize {
        self.made += 1;
        self.set.insert(self.made, breakpoint);
        self.made
    }

    pub fn hit(&self, record: &Record, item: WorkItem, site: usize) -> Option<usize> {
        let is_hit = |it: &Breakpoint| {
            it.item.is_none_or(|own| own == item) && it.sites(record).contains(&site)
        };
        self.set.iter().find(|(_, breakpoint)| is_hit(breakpoint)).map(|(&number, _)| number)
    }

    /// During a step, other work-items pass the breakpoints that are not theirs in particular.
    pub fn plan(&self, record: &Record, stride: Option<Stride>) -> Plan {
        let followed = stride.map(|stride| stride.item);
        let trap = |it: &Breakpoint| Trap { sites: it.sites(record), item: it.item.or(followed) };
        let mut traps = Vec::from_iter(self.set.values().map(trap));
        if let Some(Stride { item, depth }) = stride {
            let sites = statements(record).map(|(site, _)| site);
            let sites = sites.filter(|&site| frames_at(&record.description, site).len() <= depth);
            traps.push(Trap { sites: sites.collect(), item: Some(item) });
        }
        Plan { traps, followed, skips_launches: self.set.is_empty() }
    }
}

/// Stops the first work-item at its first line.
pub fn plan_to_start(record: &Record) -> Plan {
    let trap = Trap { sites: statements(record).map(|(site, _)| site).collect(), item: None };
    Plan { traps: vec![trap], ..Plan::default() }
}
