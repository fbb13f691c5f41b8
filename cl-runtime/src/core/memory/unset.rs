//! Lets a checker tell the bytes of a new buffer from those that somebody has written.

use crate::os::settings::SETTINGS;
use crate::os::span::Span;
use gen_binary::controls::Probe;
use gen_binary::probes::UNSET_PATTERN;

/// A larger buffer may never be touched in full, and so is not worth its pages.
const MOST_MARKED_BYTES: usize = 64 << 20;

/// Does nothing unless accesses are probed.
pub fn mark_unset(bytes: &Span) {
    if SETTINGS.probes.contains(&Probe::Accesses) && bytes.len() <= MOST_MARKED_BYTES {
        let pattern = UNSET_PATTERN.to_le_bytes();
        bytes.part(0, bytes.len() - bytes.len() % pattern.len()).fill(&pattern);
    }
}
