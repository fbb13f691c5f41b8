//! A walker's bugs. Each is described once, and then only counted.

use gen_binary::Record;
use gen_binary::lines::Location;
use rustc_hash::FxHashMap;

use super::objects::Element;
use crate::base::bug::{Bug, BugKind, Remark, WorkItem};

/// What makes two findings the same, before their lines are looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: BugKind,
    pub site: usize,
    pub object: Option<usize>,
    /// A site, or an origin.
    pub other: Option<usize>,
}

/// A bug's words.
pub struct Account {
    pub item: WorkItem,
    pub message: String,
    pub element: Option<Element>,
    pub other: Option<Remark>,
}

pub struct Findings<'a> {
    record: &'a Record,
    places: FxHashMap<Key, usize>,
    bugs: Vec<(Key, Bug)>,
    /// How many of them a debugger has been offered.
    offered: usize,
}

impl<'a> Findings<'a> {
    pub fn new(record: &'a Record) -> Self {
        Self { record, places: FxHashMap::default(), bugs: Vec::new(), offered: 0 }
    }

    /// Counts a finding, and tells whether it is known. If not, it must be added.
    #[cold]
    pub fn count(&mut self, key: Key) -> bool {
        self.places.get(&key).map(|&place| self.bugs[place].1.count += 1).is_some()
    }

    pub fn add(&mut self, key: Key, Account { item, message, element, other }: Account) {
        let bug = Bug {
            kind: key.kind,
            kernel: self.record.kernel.clone(),
            index: element.as_ref().map(|element| element.index),
            variable: element.map(|element| element.variable),
            remark: self.at_site(key.site, Some(item), message),
            other,
            count: 1,
        };
        self.places.insert(key, self.bugs.len());
        self.bugs.push((key, bug));
    }

    pub fn at_line(&self, location: Location, message: String) -> Remark {
        Remark {
            file: self.record.file_of(location).to_owned(),
            line: location.line,
            work_item: None,
            message,
            text: self.record.description.line(location).map(String::from),
            callers: Vec::new(),
        }
    }

    pub fn at_site(&self, site: usize, work_item: Option<WorkItem>, message: String) -> Remark {
        let description = &self.record.description;
        let site = description.sites[site];
        let calls = description.enclosing(site.scope).filter_map(|(_, scope)| scope.call);
        let callers = calls.map(|call| self.record.name_of(call)).collect();
        Remark { work_item, callers, ..self.at_line(site.location, message) }
    }

    /// The next that is new since the last call, with its site. Its count starts again.
    pub fn take_new(&mut self) -> Option<(usize, Bug)> {
        let (key, bug) = self.bugs.get_mut(self.offered)?;
        self.offered += 1;
        let count = std::mem::take(&mut bug.count);
        Some((key.site, Bug { count, ..bug.clone() }))
    }

    /// A read that wins a race against the first write finds nothing there, which is the same bug.
    pub fn finish(self) -> Vec<Bug> {
        let races_on = |object| {
            self.bugs.iter().any(|(key, _)| key.kind == BugKind::Race && key.object == object)
        };
        let follows = |key: &Key| key.kind == BugKind::Uninitialised && races_on(key.object);
        self.bugs.iter().filter(|(key, _)| !follows(key)).map(|(_, bug)| bug.clone()).collect()
    }
}
