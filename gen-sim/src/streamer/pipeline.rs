//! Commands that set up the pipeline, with the stalls and flushes that must come before them.

use gen_commands::media::{FrontEnd, LoadConstants, LoadDescriptors};
use gen_commands::pipeline::{BaseAddress, Pipeline, PipelineMask, PipelineSelect};
use gen_isa::REGISTER_BYTES;

use super::commands::dwords_of;
use super::{Resources, Streamer};
use crate::base::{Outcome, Rule, Violation, require};
use crate::gpu::dispatch::{Heap, Heaps, Scratch};

/// The size of a heap without a limit: all that an offset can reach.
const UNLIMITED_BYTES: u64 = 1 << 32;

impl Streamer<'_> {
    pub(super) fn select_pipeline(&mut self, select: PipelineSelect) -> Outcome {
        let commands = &self.family.commands;
        require!(
            select.pipeline_mask == PipelineMask::ALL || !commands.has_masked_select,
            Rule::PipelineSelect,
            "the selection's mask bits are set"
        );
        let is_gpgpu = select.pipeline == Pipeline::GPGPU;
        if is_gpgpu != self.image.is_gpgpu {
            let must_clear = is_gpgpu && commands.needs_color_state_cleared;
            require!(
                !(must_clear && self.image.has_color_calculator),
                Rule::PipelineSelect,
                "the colour-calculator pointer is cleared before GPGPU is selected"
            );
            self.require_drained(Rule::StaleCache, "a change of pipeline")?;
            self.image.is_gpgpu = is_gpgpu;
        }
        Ok(())
    }

    pub(super) fn set_heaps(&mut self, command: &BaseAddress) -> Outcome {
        self.require_drained(Rule::StaleCache, "STATE_BASE_ADDRESS")?;
        let mut heaps = self.image.heaps.unwrap_or_default();
        if command.surface.sets_base {
            heaps.surface.base = command.surface.base;
        }
        heaps.surface.bytes = UNLIMITED_BYTES;
        let limited = [
            (&mut heaps.general, command.general),
            (&mut heaps.dynamic, command.dynamic),
            (&mut heaps.indirect, command.indirect),
            (&mut heaps.instruction, command.instruction),
        ];
        for ((heap, change), limit) in limited.into_iter().zip(&mut self.image.heap_limits) {
            if change.sets_base {
                heap.base = change.base;
            }
            if change.sets_limit {
                *limit = change.limit;
            }
            heap.bytes = match *limit {
                size if self.family.commands.has_heap_sizes => size,
                0 => UNLIMITED_BYTES,
                end => end.saturating_sub(heap.base),
            };
        }
        let moved = |old: Heaps| old.surface != heaps.surface || old.dynamic != heaps.dynamic;
        self.state_is_stale |= self.state_is_cached && self.image.heaps.is_some_and(moved);
        self.image.heaps = Some(heaps);
        Ok(())
    }

    fn require_gpgpu(&self) -> Outcome {
        require!(self.image.is_gpgpu, Rule::PipelineSelect, "the GPGPU pipeline is selected first");
        Ok(())
    }

    pub(super) fn set_front_end(&mut self, front_end: FrontEnd) -> Outcome {
        self.require_gpgpu()?;
        require!(
            self.running.is_empty(),
            Rule::StaleCache,
            "a CS stall comes between a walker and MEDIA_VFE_STATE"
        );
        let topology = self.machine.settings.gpu().topology;
        let commands = &self.family.commands;
        let each = if commands.counts_eight_threads_per_eu { 8 } else { topology.threads_per_eu };
        let most = topology.eus() * each;
        let threads = front_end.threads;
        require!(
            threads <= most,
            Rule::StateLimits,
            "{threads} threads are more than the GPU's {most}"
        );
        require!(
            front_end.is_gpgpu || !commands.has_gpgpu_mode,
            Rule::PipelineSelect,
            "MEDIA_VFE_STATE selects GPGPU mode"
        );
        require!(
            front_end.urb_entries != 0 || !commands.has_indirect_payload,
            Rule::StateLimits,
            "there is at least one URB entry"
        );
        self.image.resources = Some(Resources {
            scratch: self.scratch(&front_end)?,
            threads,
            constant_bytes: front_end.constant_registers as usize * REGISTER_BYTES,
            has_fused_eus: self.family.flow.has_fused_eus && !front_end.unfuses_eus,
        });
        Ok(())
    }

    fn scratch(&self, front_end: &FrontEnd) -> Outcome<Option<Scratch>> {
        let &FrontEnd { scratch: offset, scratch_size: size_field, .. } = front_end;
        let bytes_per_thread = u64::from(self.family.commands.scratch_field.bytes(size_field));
        let largest = self.family.max_scratch_bytes_per_thread.into();
        require!(
            bytes_per_thread <= largest,
            Rule::Scratch,
            "a thread has at most {largest} bytes of scratch"
        );
        let is_given = offset != 0 || size_field != 0;
        Ok(is_given.then_some(Scratch { offset, bytes_per_thread, size_field }))
    }

    /// What the commands that load state or start a walker depend on.
    pub(super) fn set_up(&self) -> Outcome<(Resources, Heaps)> {
        self.require_gpgpu()?;
        self.image.resources.zip(self.image.heaps).ok_or_else(|| {
            Violation::new(Rule::StateLimits, "STATE_BASE_ADDRESS and MEDIA_VFE_STATE come first")
        })
    }

    pub(super) fn read_state(&self, heap: Heap, offset: u32, bytes: u32) -> Outcome<Vec<u8>> {
        let alignment = self.family.commands.state_alignment;
        require!(
            offset.is_multiple_of(alignment),
            Rule::StateLimits,
            "state at offset {offset:#x} is not {alignment}-byte aligned"
        );
        require!(
            u64::from(offset) + u64::from(bytes) <= heap.bytes,
            Rule::StateLimits,
            "state at offset {offset:#x} passes its heap's size of {:#x}",
            heap.bytes
        );
        let mut state = vec![0; bytes as usize];
        self.memory.read(heap.base + u64::from(offset), &mut state)?;
        Ok(state)
    }

    pub(super) fn load_constants(&mut self, load: LoadConstants) -> Outcome {
        let (resources, heaps) = self.set_up()?;
        require!(
            load.bytes as usize <= resources.constant_bytes,
            Rule::StateLimits,
            "{} bytes of constants pass the CURBE's allocation of {}",
            load.bytes,
            resources.constant_bytes
        );
        self.image.constants = self.read_state(heaps.dynamic, load.offset, load.bytes)?;
        Ok(())
    }

    pub(super) fn load_descriptors(&mut self, load: LoadDescriptors) -> Outcome {
        self.require_media_flush()?;
        let (_, heaps) = self.set_up()?;
        let bytes = self.read_state(heaps.dynamic, load.offset, load.bytes)?;
        self.image.descriptors = dwords_of(&bytes);
        Ok(())
    }

    pub(super) fn require_media_flush(&self) -> Outcome {
        require!(
            !self.needs_media_flush,
            Rule::WalkerOrder,
            "MEDIA_STATE_FLUSH follows each walker"
        );
        Ok(())
    }
}
