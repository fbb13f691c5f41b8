//! Turns `GPGPU_WALKER` and the state around it into a dispatch.

use gen_commands::Structure;
use gen_commands::media::Walker;
use gen_commands::registers::{BarrierMode, BindingPoolMode, DISPATCH_DIMENSIONS, L3Shortcut};
use gen_commands::state::Descriptor;
use gen_isa::{REGISTER_BYTES, REGISTER_COUNT};

use super::commands::Located;
use super::{Streamer, dump};
use crate::base::waiver::break_rule;
use crate::base::{Outcome, Rule, Violation, first_lanes, require};
use crate::gpu::dispatch::{Dispatch, Heap};

/// The lowest bit of the rounding mode in cr0.0.
const ROUNDING_MODE_BIT: u32 = 4;
/// Beignet allots this much local memory to each of Gen7's groups, even where L3 has no room for
/// it. That is harmless while nothing uses it.
const NOMINAL_LOCAL_BYTES: u32 = 4096;

/// The groups of a walker, as [`Dispatch`] has them.
struct Groups {
    first: [u32; 3],
    counts: [u32; 3],
    skipped: u64,
}

impl Streamer<'_> {
    pub(super) fn start_walker(&mut self, command: Located, walker: &Walker) -> Outcome {
        if walker.is_predicated && !self.predicate() {
            return Ok(());
        }
        self.check_readiness()?;
        let (resources, heaps) = self.set_up()?;
        let descriptor = self.descriptor(walker.descriptor as usize)?;
        let simd = (walker.simd.lanes())
            .ok_or_else(|| Violation::new(Rule::NotSimulated, "the SIMD size is reserved"))?;
        require!(
            !descriptor.has_alternate_floats,
            Rule::NotSimulated,
            "the alternate floating-point mode is not simulated"
        );
        let groups = self.groups(walker);
        let payloads = self.payloads(walker, &descriptor, heaps.indirect)?;
        let dispatch = Dispatch {
            number: self.ended + self.running.len() as u32 + 1,
            maintenance: self.maintenance,
            heaps,
            kernel: heaps.instruction.base + descriptor.kernel,
            simd,
            first_group: groups.first,
            group_counts: groups.counts,
            skipped_groups: groups.skipped,
            threads: thread_masks(walker, simd).zip(payloads).collect(),
            binding_table: descriptor.binding_table,
            binding_address: self.binding_address(descriptor.binding_table, heaps.surface),
            sampler_table: descriptor.sampler_table,
            local_bytes: self.local_bytes(&descriptor)?,
            has_barrier: descriptor.has_barrier,
            takes_l3_shortcut: self.family.sampling.needs_l3_shortcut_disabled
                && !self.fields::<L3Shortcut>().is_disabled,
            control: descriptor.rounding_mode << ROUNDING_MODE_BIT,
            scratch: resources.scratch,
            thread_limit: resources.threads,
            has_fused_eus: resources.has_fused_eus,
        };
        self.check_resources(&dispatch, descriptor.threads)?;
        if let Some(text) = &mut self.dump {
            *text += &dump::walker(self.family, self.memory, &dispatch, descriptor);
        }
        self.running.push((command, dispatch));
        self.needs_media_flush = true;
        self.state_is_cached = true;
        Ok(())
    }

    /// Checks what the commands before a walker must have seen to.
    fn check_readiness(&self) -> Outcome {
        if let Some((register, objection)) = self.lost_register.zip(self.objection) {
            let message = format_args!(
                "the command parser left the batch unprivileged because {objection}, so its \
                 access to register {register:#x} was skipped"
            );
            break_rule(Rule::CommandParser, message)?;
        }
        self.require_media_flush()?;
        require!(
            !self.state_is_stale,
            Rule::StaleCache,
            "the state cache is invalidated when the heaps move"
        );
        Ok(())
    }

    fn descriptor(&self, index: usize) -> Outcome<Descriptor> {
        let encoding = self.family.encoding;
        let mut loaded = self.image.descriptors.chunks_exact(Descriptor::dwords(encoding));
        let dwords = loaded.nth(index).ok_or_else(|| {
            let message = format_args!("interface descriptor {index} is not loaded");
            Violation::new(Rule::StateLimits, message)
        })?;
        let descriptor = Descriptor::unpack(encoding, dwords);
        require!(
            descriptor.binding_table < Descriptor::BINDING_TABLE_REACH,
            Rule::StateLimits,
            "a binding table lies within 64 KiB of the surface base"
        );
        Ok(descriptor)
    }

    fn groups(&self, walker: &Walker) -> Groups {
        let end = if walker.is_indirect {
            DISPATCH_DIMENSIONS.map(|offset| self.register(offset))
        } else {
            walker.end_group
        };
        let first = walker.first_group;
        if self.family.commands.restarts_rows_at_zero {
            let [x, y, z] = first.map(u64::from);
            let [columns, rows, _] = end.map(u64::from);
            let skipped = (z * rows + y).saturating_mul(columns).saturating_add(x);
            return Groups { first: [0; 3], counts: end, skipped };
        }
        let counts = std::array::from_fn(|axis| end[axis].saturating_sub(first[axis]));
        Groups { first, counts, skipped: 0 }
    }

    fn binding_address(&self, table: u32, surface_heap: Heap) -> u64 {
        let offset = u64::from(table);
        match self.image.binding_pool {
            Some(pool) if self.fields::<BindingPoolMode>().has_wide_offsets => pool + 8 * offset,
            Some(pool) => pool + offset,
            None => surface_heap.base + offset,
        }
    }

    fn local_bytes(&self, descriptor: &Descriptor) -> Outcome<u32> {
        let commands = &self.family.commands;
        let bytes = commands.local_size_field.bytes(descriptor.local_size);
        let is_nominal = bytes == NOMINAL_LOCAL_BYTES
            && !commands.l3.is_one_register()
            && !descriptor.has_barrier
            && !self.has_local_partition()?;
        Ok(if is_nominal { 0 } else { bytes })
    }

    /// Memory holds the cross-thread block and then each thread's own. In registers, the order
    /// depends on the way that they come.
    fn payloads(
        &self,
        walker: &Walker,
        descriptor: &Descriptor,
        heap: Heap,
    ) -> Outcome<Vec<Vec<u8>>> {
        let bytes_of = |registers: u32| registers as usize * REGISTER_BYTES;
        let shared_bytes = bytes_of(descriptor.shared_registers);
        let own_bytes = bytes_of(descriptor.own_registers);
        let fits = shared_bytes + own_bytes < REGISTER_COUNT * REGISTER_BYTES;
        require!(fits, Rule::StateLimits, "the thread payload passes r127");
        require!(
            shared_bytes == 0 || self.family.commands.has_cross_thread_constants,
            Rule::StateLimits,
            "this GPU has no cross-thread constants"
        );
        let is_indirect = walker.payload_bytes != 0;
        let mut data = if is_indirect {
            self.read_state(heap, walker.payload_offset, walker.payload_bytes)?
        } else {
            let skipped = bytes_of(descriptor.skipped_registers);
            self.image.constants.get(skipped..).unwrap_or_default().to_vec()
        };

        let threads = walker.threads.iter().product::<u32>() as usize;
        let needed = shared_bytes + threads * own_bytes;
        require!(
            data.len() >= needed,
            Rule::StateLimits,
            "the payload has {} of its {needed} bytes",
            data.len()
        );
        // Where that rule is ignored, the rest reads as zero.
        data.resize(needed, 0);
        let (shared, own) = data.split_at(shared_bytes);
        let payload = |thread: usize| {
            let own = &own[thread * own_bytes..][..own_bytes];
            if is_indirect { [own, shared].concat() } else { [shared, own].concat() }
        };
        Ok((0..threads).map(payload).collect())
    }

    fn check_resources(&self, dispatch: &Dispatch, declared_threads: u32) -> Outcome {
        let commands = &self.family.commands;
        let topology = self.machine.settings.gpu().topology;
        let threads = dispatch.threads.len() as u32;
        let most = topology.threads_per_group().min(dispatch.thread_limit);
        require!(
            threads <= most,
            Rule::StateLimits,
            "a group of {threads} threads passes the limit of {most}"
        );
        let needs_count = dispatch.has_barrier || !commands.counts_threads_only_for_barrier;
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
            dispatch.local_bytes <= self.family.local_memory_bytes
                && dispatch.local_bytes.count_ones() <= 1,
            Rule::StateLimits,
            "the SLM size is reserved"
        );
        let needs_mode = dispatch.has_barrier && commands.needs_barrier_mode;
        require!(
            !(needs_mode && self.fields::<BarrierMode>().serves_hull_shaders),
            Rule::PipelineSelect,
            "the barrier mode is set for GPGPU"
        );
        let has_room = self.has_local_partition()? || dispatch.local_bytes == 0;
        require!(has_room, Rule::L3Partition, "shared local memory needs an L3 partition");
        Ok(())
    }
}

/// The right mask applies to the last thread of each row, and the bottom mask to the last row.
fn thread_masks(walker: &Walker, simd: u32) -> impl Iterator<Item = u32> {
    let [columns, rows, layers] = walker.threads;
    (0..columns * rows * layers).map(move |thread| {
        let mut mask = first_lanes(simd);
        if thread % columns == columns - 1 {
            mask &= walker.right_mask;
        }
        if thread / columns % rows == rows - 1 {
            mask &= walker.bottom_mask;
        }
        mask
    })
}
