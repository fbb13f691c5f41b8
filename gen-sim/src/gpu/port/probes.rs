//! Probes: exchanges on a surface with no bytes. They touch no memory and give 0, unless a watcher
//! answers them.

use gen_isa::{REGISTER_BYTES, Space};

use super::Port;
use super::locate::Target;
use super::request::Request;
use crate::base::Outcome;
use crate::base::watch::{Event, Origin, Probe};
use crate::gpu::thread::FILE_BYTES;

impl Port<'_> {
    /// Returns `false`, with nothing done, if the surface has bytes.
    pub(super) fn try_probe(
        &mut self,
        request: &mut Request,
        space: Space,
        lanes: u8,
    ) -> Outcome<bool> {
        let Target::Buffer { surface, bytes: 0, .. } = self.target(request, space)? else {
            return Ok(false);
        };
        let Request { thread, around, send, mask } = request;
        let row_registers = 4 * usize::from(lanes) / REGISTER_BYTES;
        let row = |index: usize| send.row(&thread.registers, send.body() + index * row_registers);
        let probe = Probe {
            surface,
            mask: *mask,
            offsets: row(0),
            operands: [row(1), row(2)],
            replies: Default::default(),
            local: &around.shared.local,
            registers: &thread.registers.0[..FILE_BYTES],
        };
        around
            .watcher
            .see(Event::Probe(Origin { thread: &thread.id, site: &send.site }, &probe))?;
        let replies = probe.replies.map(|reply| reply.get());
        if let Some(response) = send.response {
            thread.registers.set_dwords(response, replies, *mask);
        }
        Ok(true)
    }
}
