//! Remembers the ways through a block that have been checked, since most threads take the same.

use std::collections::VecDeque;
use std::sync::Arc;

use gen_isa::Decoded;

use crate::base::Violation;
use crate::gpu::thread::Passage;

const MOST_KEPT: usize = 16;

/// Each passage, after the one that led to it. The newest comes first.
#[derive(Default)]
pub struct Passages(VecDeque<(Option<Arc<Passage>>, Arc<Passage>)>);

impl Passages {
    /// `before` is `None` for a new thread. An error comes with the index of the instruction.
    pub fn after(
        &mut self,
        before: Option<Arc<Passage>>,
        block: &[Decoded],
    ) -> Result<Arc<Passage>, (usize, Box<Violation>)> {
        let address = |passage: &Option<Arc<Passage>>| passage.as_ref().map(Arc::as_ptr);
        if let Some((_, known)) = self.0.iter().find(|(key, _)| address(key) == address(&before)) {
            return Ok(known.clone());
        }
        let alike = self.0.iter().find(|(key, _)| {
            key.as_ref().zip(before.as_ref()).is_some_and(|(key, before)| key.ends_like(before))
        });
        let passage = match (alike, &before) {
            (Some((_, known)), _) => known.clone(),
            (None, Some(before)) => Arc::new(before.through(block)?),
            (None, None) => Arc::new(Passage::default().through(block)?),
        };
        self.0.truncate(MOST_KEPT - 1);
        self.0.push_front((before, passage.clone()));
        Ok(passage)
    }
}
