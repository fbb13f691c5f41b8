//! A launch's `printf` output.

use crate::core::program::executable::Executable;
use crate::os::{self, span::Span};
use gen_binary::printf;
use std::sync::Arc;

/// Records that are to be printed once their launch has run.
pub struct Output {
    pub buffer: Span,
    /// It has the format strings.
    pub executable: Arc<Executable>,
}

impl Output {
    pub fn print(&self) {
        let claimed: u32 = bytemuck::pod_read_unaligned(&self.buffer.part(0, 4).to_vec());
        let used = claimed.saturating_add(printf::WORD_BYTES).min(printf::BUFFER_BYTES);
        let records = self.buffer.part(0, used as usize).to_vec();
        os::print(&printf::render(&records, &self.executable.binary.constants.bytes));
    }
}
