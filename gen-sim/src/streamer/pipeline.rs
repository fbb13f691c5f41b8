//! Commands that set up the pipeline, with the stalls and flushes that must come before them.

use gen_device::Encoding;

use super::{FrontEnd, Streamer};
use crate::base::memory::{PAGE_BYTES, address_in};
use crate::base::watch::ReadOnlyCache;
use crate::base::{Outcome, Rule, Violation, bit, field, require};
use crate::gpu::dispatch::{Heap, Scratch};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct PipeControl: u32 {
        const FLUSH_DEPTH = 1 << 0;
        const SCOREBOARD_STALL = 1 << 1;
        const INVALIDATE_STATE = 1 << 2;
        const INVALIDATE_CONSTANTS = 1 << 3;
        const FLUSH_DATA = 1 << 5;
        const INVALIDATE_TEXTURES = 1 << 10;
        const FLUSH_RENDER_TARGET = 1 << 12;
        const DEPTH_STALL = 1 << 13;
        const STALL = 1 << 20;
    }
}

const WRITE_IMMEDIATE: u32 = 1;
const WRITE_TIMESTAMP: u32 = 3;
const GPGPU_PIPELINE: u32 = 2;

impl Streamer<'_> {
    pub(super) fn pipe_control(&mut self, dwords: &[u32]) -> Outcome {
        let flags = PipeControl::from_bits_truncate(dwords[1]);
        let (stalls, post_sync) = (flags.contains(PipeControl::STALL), field(dwords[1], 15, 14));
        self.check_stall(flags, post_sync != 0)?;
        // Invalidation happens at once, so a running walker can fill the caches again.
        for (flag, cache) in [
            (PipeControl::INVALIDATE_CONSTANTS, ReadOnlyCache::Constant),
            (PipeControl::INVALIDATE_TEXTURES, ReadOnlyCache::Texture),
        ] {
            if flags.contains(flag) {
                self.maintenance.invalidated[cache as usize] = self.ended;
            }
        }
        if flags.intersects(PipeControl::INVALIDATE_STATE | PipeControl::INVALIDATE_TEXTURES) {
            self.state_is_cached = !self.running.is_empty();
            self.state_is_stale = false;
        }
        if stalls {
            self.stall()?;
        }
        if flags.contains(PipeControl::FLUSH_DATA) {
            self.maintenance.flushed = self.ended;
        }
        let value = match post_sync {
            0 => return Ok(()),
            WRITE_IMMEDIATE => [dwords[4], dwords[5]],
            WRITE_TIMESTAMP => {
                let timestamp = self.timestamp();
                [timestamp as u32, (timestamp >> 32) as u32]
            }
            // No pixels are ever drawn.
            _ => [0; 2],
        };
        let address = address_in(dwords[2], dwords[3], 2);
        require!(
            address.is_multiple_of(8),
            Rule::PipeControl,
            "a post-sync write is qword-aligned"
        );
        self.store(address, &value)
    }

    /// Rule 46: where a PIPE_CONTROL must have a CS stall, and what must come with one.
    fn check_stall(&mut self, flags: PipeControl, writes: bool) -> Outcome {
        let (rules, stalls) = (&self.family.flushes, flags.contains(PipeControl::STALL));
        let flushes =
            PipeControl::FLUSH_DATA | PipeControl::FLUSH_DEPTH | PipeControl::FLUSH_RENDER_TARGET;
        let flushes = writes || flags.intersects(flushes | PipeControl::DEPTH_STALL);
        require!(
            !(rules.stall_needs_companion && stalls)
                || rules.survives_bare_stall
                || flushes
                || flags.contains(PipeControl::SCOREBOARD_STALL),
            Rule::PipeControl,
            "a CS stall comes with a flush, another stall or a post-sync write"
        );
        self.controls_without_stall =
            if stalls { 0 } else { self.controls_without_stall + u32::from(flushes) };
        require!(
            !rules.needs_every_fourth_stall || self.controls_without_stall < 4,
            Rule::PipeControl,
            "every fourth PIPE_CONTROL has a CS stall"
        );
        if !self.image.is_gpgpu {
            return Ok(());
        }
        require!(
            stalls || !(rules.flush_needs_stall && flushes),
            Rule::PipeControl,
            "a flush or a post-sync write needs a CS stall"
        );
        require!(
            stalls
                || !(rules.texture_invalidation_needs_stall
                    && flags.contains(PipeControl::INVALIDATE_TEXTURES)),
            Rule::PipeControl,
            "texture invalidation needs a CS stall"
        );
        require!(
            !(rules.needs_stall_before_write && writes) || self.running.is_empty(),
            Rule::PipeControl,
            "a separate PIPE_CONTROL with CS stall comes between a walker and a post-sync write"
        );
        Ok(())
    }

    pub(super) fn require_drained(&self, rule: Rule, change: &str) -> Outcome {
        let drained = self.running.is_empty() && self.maintenance.flushed == self.ended;
        require!(drained, rule, "a CS stall and a DC flush come between a walker and {change}");
        Ok(())
    }

    pub(super) fn select_pipeline(&mut self, header: u32) -> Outcome {
        let commands = &self.family.commands;
        require!(
            field(header, 9, 8) == 3 || !commands.has_masked_select,
            Rule::PipelineSelect,
            "the selection's mask bits are set"
        );
        let is_gpgpu = field(header, 1, 0) == GPGPU_PIPELINE;
        if is_gpgpu != self.image.is_gpgpu {
            require!(
                !(is_gpgpu
                    && self.image.has_color_calculator
                    && commands.needs_color_state_cleared),
                Rule::PipelineSelect,
                "the colour-calculator pointer is cleared before GPGPU is selected"
            );
            self.require_drained(Rule::StaleCache, "a change of pipeline")?;
            self.image.is_gpgpu = is_gpgpu;
        }
        Ok(())
    }

    pub(super) fn set_heaps(&mut self, dwords: &[u32]) -> Outcome {
        self.require_drained(Rule::StaleCache, "STATE_BASE_ADDRESS")?;
        let mut heaps = self.image.heaps.unwrap_or_default();
        let fields = [
            (&mut heaps.general, 1, Some(12)),
            (&mut heaps.surface, 4, None),
            (&mut heaps.dynamic, 6, Some(13)),
            (&mut heaps.indirect, 8, Some(14)),
            (&mut heaps.instruction, 10, Some(15)),
        ];
        for ((heap, base, size), bound) in fields.into_iter().zip(&mut self.image.upper_bounds) {
            if bit(dwords[base], 0) {
                heap.base = address_in(dwords[base], dwords[base + 1], 12);
            }
            match size.map(|size: usize| dwords[size]) {
                None => heap.bytes = 1 << 32,
                Some(end) if self.family.encoding < Encoding::Gen8 => {
                    if bit(end, 0) {
                        *bound = address_in(end, 0, 12);
                    }
                    heap.bytes =
                        if *bound == 0 { 1 << 32 } else { bound.saturating_sub(heap.base) };
                }
                Some(size) if bit(size, 0) => heap.bytes = u64::from(size >> 12) * PAGE_BYTES,
                Some(_) => {}
            }
        }
        let moved = |old: &crate::gpu::dispatch::Heaps| {
            (old.surface, old.dynamic) != (heaps.surface, heaps.dynamic)
        };
        self.state_is_stale |= self.state_is_cached && self.image.heaps.as_ref().is_some_and(moved);
        self.image.heaps = Some(heaps);
        Ok(())
    }

    pub(super) fn require_gpgpu(&self) -> Outcome {
        require!(self.image.is_gpgpu, Rule::PipelineSelect, "the GPGPU pipeline is selected first");
        Ok(())
    }

    pub(super) fn set_front_end(&mut self, dwords: &[u32]) -> Outcome {
        self.require_gpgpu()?;
        require!(
            self.running.is_empty(),
            Rule::StaleCache,
            "a CS stall comes between a walker and MEDIA_VFE_STATE"
        );
        let gpu = self.machine.settings.gpu();
        let commands = &self.family.commands;
        let each =
            if commands.counts_eight_threads_per_eu { 8 } else { gpu.topology.threads_per_eu };
        let (threads, most) = (field(dwords[3], 31, 16) + 1, gpu.topology.eus() * each);
        require!(
            threads <= most,
            Rule::StateLimits,
            "{threads} threads are more than the GPU's {most}"
        );
        if self.family.encoding < Encoding::Gen8 {
            require!(bit(dwords[3], 2), Rule::PipelineSelect, "MEDIA_VFE_STATE selects GPGPU mode");
        } else {
            require!(
                field(dwords[3], 15, 8) != 0,
                Rule::StateLimits,
                "there is at least one URB entry"
            );
        }
        let size_field = field(dwords[1], 3, 0);
        let bytes_per_thread = u64::from(commands.scratch_field.bytes(size_field));
        let largest = gpu.family.max_scratch_bytes_per_thread.into();
        require!(
            bytes_per_thread <= largest,
            Rule::Scratch,
            "a thread has at most {largest} bytes of scratch"
        );
        let offset = address_in(dwords[1], dwords[2], 10);
        let scratch = (offset != 0 || size_field != 0).then_some(Scratch {
            offset,
            bytes_per_thread,
            size_field,
        });
        let constant_bytes = field(dwords[5], 15, 0) as usize * gen_isa::REGISTER_BYTES;
        self.image.front_end = Some(FrontEnd { scratch, threads, constant_bytes });
        Ok(())
    }

    pub(super) fn front_end(&self) -> Outcome<(FrontEnd, crate::gpu::dispatch::Heaps)> {
        self.require_gpgpu()?;
        let state = self.image.front_end.zip(self.image.heaps);
        state.ok_or_else(|| {
            Violation::new(Rule::StateLimits, "STATE_BASE_ADDRESS and MEDIA_VFE_STATE come first")
        })
    }

    pub(super) fn read_state(&self, heap: Heap, offset: u32, bytes: u32) -> Outcome<Vec<u8>> {
        let alignment = if self.family.encoding < Encoding::Gen8 { 32 } else { 64 };
        require!(
            offset.is_multiple_of(alignment),
            Rule::StateLimits,
            "state at offset {offset:#x} is not {alignment}-byte aligned"
        );
        let fits = u64::from(offset) + u64::from(bytes) <= heap.bytes;
        require!(
            fits,
            Rule::StateLimits,
            "state at offset {offset:#x} passes its heap's size of {:#x}",
            heap.bytes
        );
        let mut state = vec![0; bytes as usize];
        self.memory.read(heap.base + u64::from(offset), &mut state)?;
        Ok(state)
    }

    pub(super) fn load_constants(&mut self, dwords: &[u32]) -> Outcome {
        let (front_end, heaps) = self.front_end()?;
        let bytes = field(dwords[2], 16, 0);
        require!(
            bytes as usize <= front_end.constant_bytes,
            Rule::StateLimits,
            "{bytes} bytes of constants pass the CURBE's allocation of {}",
            front_end.constant_bytes
        );
        self.image.constants = self.read_state(heaps.dynamic, dwords[3], bytes)?;
        Ok(())
    }

    pub(super) fn load_descriptors(&mut self, dwords: &[u32]) -> Outcome {
        self.require_media_flush()?;
        let (_, heaps) = self.front_end()?;
        self.image.descriptors =
            self.read_state(heaps.dynamic, dwords[3], field(dwords[2], 16, 0))?;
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
