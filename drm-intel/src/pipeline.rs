//! The state that outlasts a launch: the pipeline's selection, the L3 cache's partition and the
//! front end. It is sent only when it changes.

use crate::batch::{Batch, STATE_BYTES};
use crate::commands::{self, BitChange, FrontEnd, PipeControl, load_register};
use crate::{Adapter, Launch};
use gen_device::{Family, Gpu, L3Control};

/// The register and the bit that turn off L3's shortcut for data that it takes to be read-only.
const L3_QUEUE_CONTROL: u32 = 0xb118;
const NO_READ_ONLY_SHORTCUT: u32 = 1 << 27;

/// What the hardware context remembers from earlier commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pipeline {
    is_selected: bool,
    /// The scratch that the front end was given, if it was set up.
    front_end: Option<Option<(u64, u32)>>,
    partition: Option<Partition>,
    batch_has_walkers: bool,
    is_shortcut_disabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Partition {
    Cache,
    WithLocalMemory,
    /// What other processes expect to find: Mesa's default, with no room for data.
    Graphics,
}

impl Pipeline {
    pub fn begin(&mut self, batch: &mut Batch, adapter: &Adapter) {
        let family = adapter.gpu.family;
        if !std::mem::replace(&mut self.is_selected, true) {
            if family.commands.needs_color_state_cleared {
                batch.emit(commands::CLEAR_COLOR_STATE);
            }
            batch.control(PipeControl::FLUSH_ALL);
            batch.control(PipeControl::INVALIDATE_ALL);
            batch.push(commands::select_gpgpu_pipeline(family));
            if family.commands.needs_front_end_after_select {
                batch.push(front_end(adapter, None).encode(family));
            }
            batch.control(PipeControl::DRAIN);
            for (register, value) in settings(family) {
                batch.push(load_register(register, value));
            }
        }
        batch.control(PipeControl::FLUSH_ALL);
        batch.push(commands::state_base_address(family, batch.state_address(), STATE_BYTES as u32));
        batch.control(PipeControl::INVALIDATE_ALL);
    }

    /// Gets ready for a walker. `scratch` is as [`FrontEnd`] has it.
    pub fn prepare(
        &mut self,
        batch: &mut Batch,
        adapter: &Adapter,
        launch: &Launch,
        scratch: Option<(u64, u32)>,
    ) {
        let family = adapter.gpu.family;
        // Local memory's share is given back only at the start of a batch, where a stall is free.
        let keeps = self.batch_has_walkers && self.partition == Some(Partition::WithLocalMemory);
        let shares_l3 = family.commands.l3 != L3Control::SeparateLocalMemory;
        let local_memory = shares_l3 && (launch.local_bytes != 0 || keeps);
        let wanted = if local_memory { Partition::WithLocalMemory } else { Partition::Cache };
        if self.partition.replace(wanted) != Some(wanted) {
            partition_l3(batch, adapter.gpu, wanted);
            // The front end keeps payloads in the L3.
            self.front_end = None;
        }
        if self.front_end.replace(scratch) != Some(scratch) {
            batch.control(PipeControl::FLUSH_ALL);
            batch.push(front_end(adapter, scratch).encode(family));
        }
        if !(launch.rereads_images && family.sampling.needs_l3_shortcut_disabled) {
            self.restore_shortcut(batch);
        } else if !std::mem::replace(&mut self.is_shortcut_disabled, true) {
            let change = BitChange::Set(NO_READ_ONLY_SHORTCUT);
            batch.push(commands::change_register(L3_QUEUE_CONTROL, change));
        }
        self.batch_has_walkers = true;
    }

    fn restore_shortcut(&mut self, batch: &mut Batch) {
        if std::mem::take(&mut self.is_shortcut_disabled) {
            batch.control(PipeControl::STALL);
            let change = BitChange::Clear(NO_READ_ONLY_SHORTCUT);
            batch.push(commands::change_register(L3_QUEUE_CONTROL, change));
        }
    }

    pub fn end(&mut self, batch: &mut Batch, gpu: &Gpu) {
        self.restore_shortcut(batch);
        self.batch_has_walkers = false;
        // Scratch may move or go before the next batch.
        self.front_end.take_if(|scratch| scratch.is_some());
        // Where processes share the address space, they share the L3's registers too.
        if !gpu.family.has_private_address_space && std::mem::take(self).partition.is_some() {
            partition_l3(batch, gpu, Partition::Graphics);
        }
    }
}

/// The registers that a context sets once.
fn settings(family: &Family) -> impl Iterator<Item = (u32, u32)> {
    /// The kernel may preempt between work-groups, so that a long walker is not taken for a hang.
    const PREEMPT_BETWEEN_GROUPS: (u32, u32) = (0x2580, 0b110 << 16 | 0b010);
    const GPGPU_BARRIERS: (u32, u32) = (0x731c, 1 << 23);
    /// Without this, Gen11's preemptible contexts need a header on each sampler message (Mesa's
    /// `iris_state.c`).
    const HEADERLESS_SAMPLING: (u32, u32) = (0xe18c, 1 << 21 | 1 << 5);
    let (commands, is_gen11) = (&family.commands, family.encoding == gen_device::Encoding::Gen11);
    // Threads take turns, instead of the oldest running first.
    let round_robin = if is_gen11 { 0xc_0004 } else { 0x100 };
    let settings = [
        commands
            .arbitration_register
            .map(|_| (if is_gen11 { 0xe48c } else { 0xe404 }, round_robin)),
        commands.has_preemption_control.then_some(PREEMPT_BETWEEN_GROUPS),
        commands.needs_barrier_mode.then_some(GPGPU_BARRIERS),
        is_gen11.then_some(HEADERLESS_SAMPLING),
    ];
    settings.into_iter().flatten()
}

fn front_end(adapter: &Adapter, scratch: Option<(u64, u32)>) -> FrontEnd {
    let gpu = adapter.gpu;
    let counts_eight = gpu.family.commands.counts_eight_threads_per_eu;
    let threads = adapter.eus * if counts_eight { 8 } else { gpu.topology.threads_per_eu };
    FrontEnd {
        threads: threads.min(gpu.thread_slots()),
        scratch,
        constant_registers: adapter.constant_registers(),
    }
}

/// The partition of Gen8 and Gen9 without local memory. One bank has 16 ways fewer (Broxton manual,
/// volume 6, "Single-Bank Allocation Options").
fn all_cache(gpu: &Gpu) -> u32 {
    let ways = if gpu.has_small_l3() { 48 } else { 64 };
    ways << 25 | 0x340
}

/// Gen8 and later take the values of Intel's driver, and Gen7 those of Mesa's
/// `intel_l3_config.c`. Gen7's registers are all on the list of the kernel's command parser.
fn partition_l3(batch: &mut Batch, gpu: &Gpu, partition: Partition) {
    let family = gpu.family;
    const DATA_UNCACHED: u32 = 1 << 24;
    batch.control(PipeControl::DRAIN);
    batch.control(PipeControl::INVALIDATE_ALL);
    batch.control(PipeControl::DRAIN);
    let mut set = |register, value| batch.push(load_register(register, value));
    let (queue_credits, with_local_memory) = match family.commands.l3 {
        L3Control::SeparateLocalMemory => return set(0x7034, 0xa000_0720),
        L3Control::Unified if partition == Partition::Cache => return set(0x7034, all_cache(gpu)),
        L3Control::Unified => return set(0x7034, 0x6000_0321),
        L3Control::IvyBridge => (0x0073_0000, 0x0204_00a1),
        L3Control::BayTrail => (0x00d3_0000, 0x0204_0001),
        L3Control::Haswell => (0x0061_0000, 0x0204_00a1),
    };
    let (uncached, ways) = match partition {
        Partition::Cache => (0, 0x0204_0040),
        Partition::WithLocalMemory => (0, with_local_memory),
        Partition::Graphics => (DATA_UNCACHED, 0x0008_0040),
    };
    set(0xb010, queue_credits | uncached);
    set(0xb020, ways);
    set(0xb024, 0);
    if family.commands.l3 == L3Control::Haswell {
        // Atomics in L3 hang the machine unless it has room for data.
        let disabled = u32::from(partition == Partition::Graphics);
        set(0xb038, disabled << 27);
        set(0xe49c, 1 << 22 | disabled << 6);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_smallest_apollo_lake_has_fewer_ways() {
        let partition = |name| all_cache(Gpu::by_name(name).unwrap());
        assert_eq!(["skl", "bxt", "0x3185"].map(partition), [0x8000_0340; 3]);
        assert_eq!(partition("0x5a85"), 0x6000_0340);
    }
}
