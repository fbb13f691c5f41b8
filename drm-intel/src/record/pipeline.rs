//! The state that outlasts a launch: the pipeline's selection, the L3 cache's partition and the
//! front end. It is sent only when it changes.

use super::batch::{Batch, STATE_BYTES};
use super::control::{DRAIN, FLUSH_ALL, INVALIDATE_ALL};
use super::l3::{self, Partition};
use crate::error::Result;
use crate::gpu::Adapter;
use crate::launch::Launch;
use crate::memory::Scratch;
use gen_commands::media::FrontEnd;
use gen_commands::pipeline::{
    self, BaseAddress, Coherence, ColorCalculator, ComputeMode, Heap, PipelineMask, PipelineSelect,
};
use gen_commands::registers::{
    Arbitration, BarrierMode, DebugControl, Preemption, PreemptionControl, RowControl, SamplerMode,
};
use gen_device::{ArbitrationRegister, Family, Gpu};
use std::mem;

/// What the hardware context remembers from earlier commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pipeline {
    is_selected: bool,
    /// What the front end was given, if it was set up.
    front_end: Option<ScratchFields>,
    partition: Option<Partition>,
    batch_has_walkers: bool,
    is_shortcut_disabled: bool,
}

/// The part of the front end that depends on the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ScratchFields {
    address: u64,
    size: u32,
}

const NO_SCRATCH: ScratchFields = ScratchFields { address: 0, size: 0 };

impl Pipeline {
    pub fn begin(&mut self, batch: &mut Batch, adapter: &Adapter) -> Result<()> {
        if !mem::replace(&mut self.is_selected, true) {
            select(batch, adapter)?;
            configure(batch)?;
        }
        batch.control(FLUSH_ALL)?;
        batch.push(base_address(batch.family(), batch.state_address()))?;
        batch.control(INVALIDATE_ALL)
    }

    /// Gets ready for a walker.
    pub fn prepare(
        &mut self,
        batch: &mut Batch,
        adapter: &Adapter,
        launch: &Launch,
        scratch: Option<&Scratch>,
    ) -> Result<()> {
        let family = batch.family();
        let partition = self.partition_for(family, launch);
        if self.partition.replace(partition) != Some(partition) {
            l3::set_partition(batch, adapter.gpu, partition)?;
            // The front end keeps payloads in the L3.
            self.front_end = None;
        }
        let scratch = scratch.map_or(NO_SCRATCH, |scratch| ScratchFields {
            address: scratch.buffer.gpu_address(),
            size: scratch.field,
        });
        if self.front_end.replace(scratch) != Some(scratch) {
            batch.control(FLUSH_ALL)?;
            set_front_end(batch, adapter, scratch)?;
        }
        if !(launch.rereads_images && family.sampling.needs_l3_shortcut_disabled) {
            self.restore_shortcut(batch)?;
        } else if !mem::replace(&mut self.is_shortcut_disabled, true) {
            l3::disable_shortcut(batch)?;
        }
        self.batch_has_walkers = true;
        Ok(())
    }

    fn partition_for(&self, family: &Family, launch: &Launch) -> Partition {
        // Local memory's share is given back only at the start of a batch, where a stall is free.
        let keeps = self.batch_has_walkers && self.partition == Some(Partition::WithLocalMemory);
        if family.commands.l3.holds_local_memory() && (launch.local_bytes != 0 || keeps) {
            Partition::WithLocalMemory
        } else {
            Partition::Cache
        }
    }

    fn restore_shortcut(&mut self, batch: &mut Batch) -> Result<()> {
        if mem::take(&mut self.is_shortcut_disabled) {
            l3::restore_shortcut(batch)?;
        }
        Ok(())
    }

    pub fn end(&mut self, batch: &mut Batch, gpu: &Gpu) -> Result<()> {
        self.restore_shortcut(batch)?;
        self.batch_has_walkers = false;
        // Scratch may move or go before the next batch.
        self.front_end.take_if(|scratch| *scratch != NO_SCRATCH);
        // Where processes share the address space, they share the L3's registers too.
        if !gpu.family.has_private_address_space && mem::take(self).partition.is_some() {
            l3::set_partition(batch, gpu, Partition::Graphics)?;
        }
        Ok(())
    }
}

/// Selects the GPGPU pipeline.
fn select(batch: &mut Batch, adapter: &Adapter) -> Result<()> {
    let commands = &batch.family().commands;
    if commands.needs_color_state_cleared {
        batch.push(ColorCalculator { is_valid: false })?;
    }
    batch.control(FLUSH_ALL)?;
    batch.control(INVALIDATE_ALL)?;
    let mut select = PipelineSelect { pipeline: pipeline::Pipeline::GPGPU, ..PipelineSelect::ZERO };
    if commands.has_masked_select {
        select.pipeline_mask = PipelineMask::ALL;
        select.gates_media_sampler_clock = true;
    }
    batch.push(select)?;
    if commands.needs_front_end_after_select {
        set_front_end(batch, adapter, NO_SCRATCH)?;
    }
    batch.control(DRAIN)
}

/// Sets the registers that a context sets once.
fn configure(batch: &mut Batch) -> Result<()> {
    let family = batch.family();
    let arbitration = Arbitration::ROUND_ROBIN;
    match family.commands.arbitration_register {
        Some(ArbitrationRegister::DebugControl) => {
            batch.set_register(DebugControl { arbitration })?
        }
        Some(ArbitrationRegister::RowControl) => batch.set_register(RowControl { arbitration })?,
        None => {}
    }
    if family.commands.has_preemption_control {
        // So that a long walker is not taken for a hang.
        batch.set_register(PreemptionControl { granularity: Preemption::BETWEEN_GROUPS })?;
    }
    if family.commands.has_compute_mode {
        // As in Intel's driver. Memory changes hands only between batches.
        batch.push(ComputeMode { coherence: Coherence::NONE })?;
    }
    if family.commands.needs_barrier_mode {
        batch.set_register(BarrierMode { serves_hull_shaders: false })?;
    }
    if family.sampling.needs_headerless_messages_enabled {
        batch.set_register(SamplerMode { allows_headerless_messages: true })?;
    }
    Ok(())
}

/// Points the heaps of state at a batch's. Scratch, stateless accesses and instructions are based
/// at 0.
fn base_address(family: &Family, state_address: u64) -> BaseAddress {
    let commands = &family.commands;
    let cache_policy = commands.cache_policies.own;
    let everything =
        Heap { sets_base: true, base: 0, cache_policy, sets_limit: true, limit: Heap::MAX_LIMIT };
    let limit = if commands.has_heap_sizes { STATE_BYTES as u64 } else { Heap::MAX_LIMIT };
    let state = Heap { base: state_address, limit, ..everything };
    BaseAddress {
        general: everything,
        stateless_cache_policy: cache_policy,
        surface: Heap { sets_limit: false, limit: 0, ..state },
        dynamic: state,
        indirect: if commands.has_indirect_payload { state } else { everything },
        instruction: everything,
    }
}

fn set_front_end(batch: &mut Batch, adapter: &Adapter, scratch: ScratchFields) -> Result<()> {
    /// The size of Intel's driver's one entry.
    const URB_ENTRY_REGISTERS: u32 = 0x782;
    let gpu = adapter.gpu;
    let commands = &gpu.family.commands;
    let threads_per_eu =
        if commands.counts_eight_threads_per_eu { 8 } else { gpu.topology.threads_per_eu };
    let mut front_end = FrontEnd {
        scratch: scratch.address,
        scratch_size: scratch.size,
        threads: (adapter.eus * threads_per_eu).min(gpu.thread_slots()),
        ..FrontEnd::ZERO
    };
    if commands.has_gpgpu_mode {
        // The gateway is as Mesa has it.
        front_end.is_gpgpu = true;
        front_end.bypasses_gateway = true;
        front_end.resets_gateway_timer = true;
    }
    if commands.has_indirect_payload {
        front_end.urb_entries = 1;
        front_end.urb_entry_registers = URB_ENTRY_REGISTERS;
    } else {
        front_end.constant_registers = adapter.constant_registers();
    }
    batch.push(front_end)
}
