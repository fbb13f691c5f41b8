//! The on-disk cache of the compiler's replies.
//!
//! An entry is named by all that a build depends on but its included files. Only the compiler can
//! tell which those are, so the entry lists them, and they are checked at each use.

mod store;

use crate::os;
use crate::os::settings;
use gen_binary::protocol::{Message, Reply, Request};
use gen_binary::{Dependency, digest};
use store::Store;

/// The place of one request's reply.
pub struct Slot {
    store: Store,
    key: u128,
    compiler: String,
}

impl Slot {
    /// Gives nothing if the cache is off. `compiler` is its identity.
    pub fn new(request: &Request, compiler: String) -> Option<Slot> {
        let (folder, limit) = settings::cache()?;
        let mut key = compiler.clone().into_bytes();
        request.clone().send(&mut key).ok()?;
        for (name, value) in settings::compiler_variables() {
            key.extend([name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
        }
        Some(Slot { store: Store { folder, limit }, key: digest(&key), compiler })
    }

    pub fn read(&self) -> Option<Reply> {
        let reply = Reply::receive(&mut &self.store.get(self.key)?[..], &mut Vec::new()).ok()?;
        reply.dependencies.as_ref()?.iter().all(Dependency::is_unchanged).then_some(reply)
    }

    /// Failures are not kept: their cause may pass, as a lack of memory does.
    pub fn write(&self, reply: &Reply) {
        // An upgrade may have replaced the compiler since the key was made.
        let is_expected = reply.program.as_ref().is_ok_and(|it| it.compiler == self.compiler);
        // Under a lower limit on files, writing an entry or the tally could end the application.
        let may_write = os::file_size_limit() >= self.store.limit;
        if is_expected && may_write && reply.dependencies.is_some() {
            let mut bytes = Vec::new();
            let written =
                reply.clone().send(&mut bytes).and_then(|()| self.store.put(self.key, &bytes));
            if let Err(error) = written {
                tracing::warn!(
                    "cannot write to the cache {}: {error}",
                    self.store.folder.display()
                );
            }
        }
    }
}
