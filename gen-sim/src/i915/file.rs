//! What an open file holds.

use std::sync::{Arc, Mutex};

use nix::errno::Errno;
use rustc_hash::FxHashMap;

use super::engine::{Context, Fence};
use super::object::Object;
use super::reply::Reply;
use crate::base::lock;
use crate::base::settings::Driver;

/// What a descriptor stands for.
#[derive(Clone)]
pub enum Opened {
    Node(Arc<File>),
    Buffer { object: Arc<Object>, is_writable: bool },
    SyncFile(Fence),
    Syncobj(Arc<Syncobj>),
}

/// Things that a file knows by number, from 1.
pub struct Handles<T> {
    entries: FxHashMap<u32, T>,
    last: u32,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), last: 0 }
    }
}

impl<T: Clone> Handles<T> {
    pub fn add(&mut self, entry: T) -> u32 {
        self.last += 1;
        self.entries.insert(self.last, entry);
        self.last
    }

    pub fn get(&self, handle: u32) -> Reply<T> {
        self.entries.get(&handle).cloned().ok_or(Errno::ENOENT)
    }

    pub fn find(&self, mut is_wanted: impl FnMut(&T) -> bool) -> Option<u32> {
        self.entries.iter().find(|(_, entry)| is_wanted(entry)).map(|(&handle, _)| handle)
    }

    pub fn remove(&mut self, handle: u32) -> Reply {
        self.entries.remove(&handle).map(drop).ok_or(Errno::ENOENT)
    }
}

/// One opening of the render node.
#[derive(Default)]
pub struct File {
    pub driver: Driver,
    pub objects: Mutex<Handles<Arc<Object>>>,
    pub default_context: Arc<UserContext>,
    pub contexts: Mutex<Handles<Arc<UserContext>>>,
    pub address_spaces: Mutex<Handles<()>>,
    pub syncobjs: Mutex<Handles<Arc<Syncobj>>>,
}

#[derive(Default)]
pub struct UserContext {
    pub hardware: Arc<Context>,
    /// Those that have been set.
    pub parameters: Mutex<FxHashMap<u64, u64>>,
}

#[derive(Default)]
pub struct Syncobj(Mutex<Option<Fence>>);

impl Syncobj {
    pub fn fence(&self) -> Option<Fence> {
        *lock(&self.0)
    }

    pub fn replace(&self, fence: Option<Fence>) {
        *lock(&self.0) = fence;
    }
}
