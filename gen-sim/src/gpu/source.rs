//! Reads the record that a driver may put before a kernel's code, which names its source lines.

use std::fmt::Display;
use std::sync::Arc;

use gen_binary::Record;
use rustc_hash::FxHashMap;

use crate::gpu::walker::Walker;

/// With more than this, all are forgotten.
const MOST_RECORDS: usize = 1000;

fn record_bytes(walker: &Walker) -> Option<Vec<u8>> {
    let before = |bytes: usize| {
        let start = walker.dispatch.kernel.checked_sub(bytes as u64)?;
        let mut found = walker.memory.is_mapped(start, bytes).then(|| vec![0; bytes])?;
        walker.memory.read(start, &mut found).ok().map(|()| found)
    };
    before(Record::size_from(&before(Record::TRAILER_BYTES)?)?)
}

/// A kernel's record, and a digest that tells it from others.
#[derive(Clone)]
pub struct Source {
    pub record: Arc<Record>,
    pub digest: u64,
}

/// Those that have been parsed, by their digests.
#[derive(Default)]
pub struct Sources(FxHashMap<u64, Arc<Record>>);

impl Sources {
    pub fn of(&mut self, walker: &Walker) -> Option<Source> {
        let bytes = record_bytes(walker)?;
        let digest = gen_binary::digest(&bytes) as u64;
        if !self.0.contains_key(&digest) {
            if self.0.len() == MOST_RECORDS {
                self.0.clear();
            }
            self.0.insert(digest, Arc::new(Record::from_bytes(&bytes)?));
        }
        Some(Source { record: self.0[&digest].clone(), digest })
    }
}

/// Names an instruction by its distance from the kernel's start.
pub fn locate(walker: &Walker, offset: usize, what: &dyn Display) -> String {
    let distance = walker.distance_into_kernel(offset);
    let record = record_bytes(walker).and_then(|bytes| Record::from_bytes(&bytes));
    let line = record.and_then(|it| Some(format!(" ({})", it.name_of(it.location_at(distance)?))));
    let kernel = walker.dispatch.kernel;
    format!("kernel {kernel:#x}{:+}{}: {what}", distance as i64, line.unwrap_or_default())
}
