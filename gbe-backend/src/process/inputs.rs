//! What a job uses besides its request and the environment, which decides whether the driver may
//! cache its result. The process does one job, so there is one record.

use gen_binary::Dependency;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

static FILES: Mutex<BTreeMap<PathBuf, Option<Dependency>>> = Mutex::new(BTreeMap::new());
static MUST_RUN_AGAIN: AtomicBool = AtomicBool::new(false);

fn files() -> MutexGuard<'static, BTreeMap<PathBuf, Option<Dependency>>> {
    FILES.lock().expect("a panic ends the process")
}

/// Call this before looking for or reading a file.
pub fn note_file(path: &Path) {
    files().entry(path.into()).or_insert_with(|| Dependency::on(path));
}

/// Call this when the job reads the clock, or has an effect besides its reply.
pub fn forbid_caching() {
    MUST_RUN_AGAIN.store(true, Relaxed);
}

/// A file that changed during the job may have been read in either state.
pub fn dependencies() -> Option<Vec<Dependency>> {
    let steady = |file: &Option<Dependency>| file.clone().filter(Dependency::is_unchanged);
    if MUST_RUN_AGAIN.load(Relaxed) { None } else { files().values().map(steady).collect() }
}
