//! Lets a checker tell the bytes of a new buffer from those that somebody has written.

use crate::core::device::gpu::Gpu;
use crate::os::settings::SETTINGS;
use crate::os::span::Span;
use gen_binary::controls::Probe;
use gen_binary::probes::UNSET_PATTERN;

/// A larger buffer may never be touched in full, and so is not worth its pages.
const MOST_MARKED_BYTES: usize = 64 << 20;
/// Some programs, such as hashcat, measure the memory by making buffers until one fails.
const MOST_MARKED_BYTES_IN_ALL: u64 = 1 << 30;

/// Does nothing unless accesses are probed.
pub fn mark_unset(gpu: &Gpu, bytes: &Span) {
    if SETTINGS.probes.contains(&Probe::Accesses)
        && bytes.len() <= MOST_MARKED_BYTES
        && gpu.node.application_bytes() <= MOST_MARKED_BYTES_IN_ALL
    {
        let pattern = UNSET_PATTERN.to_le_bytes();
        bytes.part(0, bytes.len() - bytes.len() % pattern.len()).fill(&pattern);
    }
}
