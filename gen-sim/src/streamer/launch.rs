//! Turns `GPGPU_WALKER` and the state around it into a dispatch.

use gen_device::{Encoding, LocalSizeField};
use gen_isa::{REGISTER_BYTES, REGISTER_COUNT};

use super::commands::Located;
use super::registers::{BARRIER_MODE, DISPATCH_DIMENSIONS, GT_MODE, L3_QUEUE_CONTROL};
use super::{Streamer, narrow};
use crate::base::memory::address_in;
use crate::base::{Outcome, Rule, Violation, bit, field, first_lanes, require};
use crate::gpu::dispatch::{Dispatch, Heap};
use crate::gpu::state::read_surface;

const DESCRIPTOR_BYTES: usize = 32;

impl Streamer<'_> {
    pub(super) fn start_walker(&mut self, command: Located, walker: &[u32]) -> Outcome {
        if bit(walker[0], 8) && !self.predicate() {
            return Ok(());
        }
        if let Some((register, objection)) = self.lost_register.zip(self.objection) {
            let message = format_args!(
                "the command parser left the batch unprivileged because {objection}, so its access to register {register:#x} was skipped"
            );
            crate::base::waiver::break_rule(Rule::CommandParser, message)?;
        }
        self.require_media_flush()?;
        require!(
            !self.state_is_stale,
            Rule::StaleCache,
            "the state cache is invalidated when the heaps move"
        );
        let (front_end, heaps) = self.front_end()?;
        let descriptor = self.descriptor(field(walker[1], 5, 0) as usize)?;
        require!(
            descriptor[4] >> 16 == 0,
            Rule::StateLimits,
            "a binding table lies within 64 KiB of the surface base"
        );
        require!(field(walker[4], 31, 30) < 3, Rule::NotSimulated, "the SIMD size is reserved");
        require!(
            !bit(descriptor[2], 16),
            Rule::NotSimulated,
            "the alternate floating-point mode is not simulated"
        );
        let simd = 8 << field(walker[4], 31, 30);

        let mut first_group = [walker[5], walker[8], walker[11]];
        let end_group = match bit(walker[0], 10) {
            true => [0, 4, 8].map(|axis| self.register(DISPATCH_DIMENSIONS + axis)),
            false => [walker[7], walker[10], walker[12]],
        };
        let mut skipped_groups = 0;
        if self.family.commands.restarts_rows_at_zero {
            let ([x, y, z], [columns, rows, _]) =
                (std::mem::take(&mut first_group).map(u64::from), end_group.map(u64::from));
            skipped_groups = (z * rows + y).saturating_mul(columns).saturating_add(x);
        }
        let binding_table = descriptor[4] & !0x1f;
        let binding_address = match self.image.binding_pool {
            Some(pool) if bit(self.register(GT_MODE), 10) => pool + 8 * u64::from(binding_table),
            pool => pool.unwrap_or(heaps.surface.base) + u64::from(binding_table),
        };
        let payloads = self.payloads(walker, &descriptor, heaps.indirect)?;
        let mut dispatch = Dispatch {
            number: self.ended + self.running.len() as u32 + 1,
            maintenance: self.maintenance,
            heaps,
            kernel: heaps.instruction.base + address_in(descriptor[0], descriptor[1], 6),
            simd,
            first_group,
            group_counts: std::array::from_fn(|axis| {
                end_group[axis].saturating_sub(first_group[axis])
            }),
            skipped_groups,
            threads: thread_masks(walker, simd).zip(payloads).collect(),
            binding_table,
            binding_address,
            sampler_table: descriptor[3] & !0x1f,
            local_bytes: match (field(descriptor[6], 20, 16), self.family.commands.local_size_field)
            {
                (0, _) => 0,
                (pages, LocalSizeField::Pages) => pages << 12,
                (size, LocalSizeField::Exponent) => 512u32.saturating_mul(1 << size),
            },
            has_barrier: bit(descriptor[6], 21),
            takes_l3_shortcut: self.family.sampling.needs_l3_shortcut_disabled
                && !bit(self.register(L3_QUEUE_CONTROL), 27),
            control: field(descriptor[6], 23, 22) << 4,
            scratch: front_end.scratch,
            thread_limit: front_end.threads,
        };
        // Beignet allots a page to each of Gen7's groups, even where L3 has no room for it. It is
        // harmless while nothing uses it.
        let is_nominal = self.family.encoding < Encoding::Gen8 && !dispatch.has_barrier;
        if is_nominal && dispatch.local_bytes == 4096 && !self.has_local_partition()? {
            dispatch.local_bytes = 0;
        }
        self.check_resources(&dispatch, field(descriptor[6], 9, 0))?;
        if let Some(dump) = self.dump.take() {
            self.dump = Some(dump + &self.describe(&dispatch, field(descriptor[4], 4, 0) as u8));
        }
        self.running.push((command, dispatch));
        (self.needs_media_flush, self.state_is_cached) = (true, true);
        Ok(())
    }

    fn descriptor(&self, index: usize) -> Outcome<[u32; 8]> {
        let bytes = self.image.descriptors.as_chunks::<DESCRIPTOR_BYTES>().0.get(index);
        let bytes = bytes.ok_or_else(|| {
            Violation::new(
                Rule::StateLimits,
                format_args!("interface descriptor {index} is not loaded"),
            )
        })?;
        let descriptor =
            std::array::from_fn(|dword| u32::from_le_bytes(bytes.as_chunks().0[dword]));
        Ok(if self.family.encoding < Encoding::Gen8 {
            narrow::widen_descriptor(descriptor)
        } else {
            descriptor
        })
    }

    /// Memory holds the cross-thread block and then each thread's own. In registers, the order
    /// depends on the way that they come.
    fn payloads(&self, walker: &[u32], descriptor: &[u32; 8], heap: Heap) -> Outcome<Vec<Vec<u8>>> {
        let registers = |count: u32| count as usize * REGISTER_BYTES;
        let (shared_bytes, own_bytes) =
            (registers(field(descriptor[7], 7, 0)), registers(descriptor[5] >> 16));
        let fits = shared_bytes + own_bytes < REGISTER_COUNT * REGISTER_BYTES;
        require!(fits, Rule::StateLimits, "the thread payload passes r127");
        require!(
            shared_bytes == 0 || self.family.commands.has_cross_thread_constants,
            Rule::StateLimits,
            "this GPU has no cross-thread constants"
        );
        let indirect_bytes = field(walker[2], 16, 0);
        let indirect = (indirect_bytes != 0)
            .then(|| self.read_state(heap, walker[3], indirect_bytes))
            .transpose()?;
        let constants = self.image.constants.get(registers(field(descriptor[5], 15, 0))..);
        let data = indirect.as_deref().or(constants).unwrap_or_default();

        let threads = thread_masks(walker, 8).count();
        let needed = shared_bytes + threads * own_bytes;
        require!(
            data.len() >= needed,
            Rule::StateLimits,
            "the payload has {} of its {needed} bytes",
            data.len()
        );
        let (shared, own) = data.split_at(shared_bytes);
        let payload = |thread: usize| {
            let own = &own[thread * own_bytes..][..own_bytes];
            if indirect.is_some() { [own, shared].concat() } else { [shared, own].concat() }
        };
        Ok((0..threads).map(payload).collect())
    }

    fn check_resources(&self, dispatch: &Dispatch, declared_threads: u32) -> Outcome {
        let gpu = self.machine.settings.gpu();
        let threads = dispatch.threads.len() as u32;
        let most = gpu.topology.threads_per_group().min(dispatch.thread_limit);
        require!(
            threads <= most,
            Rule::StateLimits,
            "a group of {threads} threads passes the limit of {most}"
        );
        // Before Gen8 the count serves only the barrier, and Beignet gives none without one.
        let needs_count = dispatch.has_barrier || self.family.encoding >= Encoding::Gen8;
        require!(
            threads == declared_threads || !needs_count,
            Rule::Barriers,
            "the walker has {threads} threads, its descriptor {declared_threads}"
        );
        require!(
            dispatch.threads.iter().all(|&(mask, _)| mask != 0),
            Rule::StateLimits,
            "every thread has a lane"
        );
        require!(
            dispatch.local_bytes <= gpu.family.local_memory_bytes
                && dispatch.local_bytes.count_ones() <= 1,
            Rule::StateLimits,
            "the SLM size is reserved"
        );
        require!(
            !(dispatch.has_barrier
                && self.family.commands.needs_barrier_mode
                && bit(self.register(BARRIER_MODE), 7)),
            Rule::PipelineSelect,
            "the barrier mode is set for GPGPU"
        );
        let has_room = self.has_local_partition()? || dispatch.local_bytes == 0;
        require!(has_room, Rule::L3Partition, "shared local memory needs an L3 partition");
        Ok(())
    }

    fn describe(&self, dispatch: &Dispatch, surfaces: u8) -> String {
        let Dispatch { kernel, local_bytes, has_barrier, .. } = dispatch;
        let payload = dispatch.threads[0].1.len() / REGISTER_BYTES;
        let mut text = format!(
            "    kernel {kernel:#x}, {payload} payload registers, {local_bytes} bytes of SLM, \
             barrier {has_barrier}\n"
        );
        for index in 0..surfaces {
            if let Ok(surface) = read_surface(self.family, self.memory, dispatch, index) {
                text += &format!("    surface {index}: {surface}\n");
            }
        }
        text
    }
}

/// The right mask applies to the last thread of each row, and the bottom mask to the last row.
fn thread_masks(walker: &[u32], simd: u32) -> impl Iterator<Item = u32> {
    let [columns, rows, layers] = [0, 8, 16].map(|low| field(walker[4], low + 5, low) + 1);
    let (right, bottom) = (walker[13], walker[14]);
    (0..columns * rows * layers).map(move |thread| {
        let edge = |last: bool, mask: u32| if last { mask } else { u32::MAX };
        first_lanes(simd)
            & edge(thread % columns == columns - 1, right)
            & edge(thread / columns % rows == rows - 1, bottom)
    })
}
