//! One launch: its state, its payload and its walker.

use super::batch::Batch;
use crate::error::Result;
use crate::launch::Launch;
use crate::payload::REGISTER_BYTES;
use gen_commands::Structure;
use gen_commands::media::{LoadConstants, LoadDescriptors, MediaFlush, Simd, Walker};
use gen_commands::state::Descriptor;
use gen_device::Family;

/// The pipeline must be [prepared](super::Pipeline::prepare) for the launch.
pub fn record_walker(batch: &mut Batch, launch: &Launch, local_ids: &[u8]) -> Result<()> {
    let family = batch.family();
    let binding_table = batch.push_binding_table(launch.bindings)?;
    let sampler_table = batch.push_sampler_table(launch.samplers)?;
    let descriptor = Descriptor { binding_table, sampler_table, ..descriptor(family, launch) };
    let descriptor = batch.push_state(descriptor)?;
    let payload = batch.push_payload(launch, local_ids);

    let mut walker = walker(launch);
    batch.push(MediaFlush {})?;
    if family.commands.has_indirect_payload {
        walker.payload_bytes = payload.bytes;
        walker.payload_offset = payload.offset;
    } else {
        batch.push(LoadConstants { bytes: payload.bytes, offset: payload.offset })?;
    }
    let bytes = Descriptor::bytes(family.encoding) as u32;
    batch.push(LoadDescriptors { bytes, offset: descriptor })?;
    batch.push(walker)?;
    batch.push(MediaFlush {})
}

/// All but the tables.
#[inline(always)]
fn descriptor(family: &Family, launch: &Launch) -> Descriptor {
    let mut descriptor = Descriptor {
        kernel: launch.code.gpu_address() + u64::from(launch.code_offset),
        kernel_sets_denormal_mode: family.alu.has_float_denormals,
        own_registers: launch.local_id_bytes() / REGISTER_BYTES,
        threads: launch.threads_per_group(),
        local_size: family.commands.local_size_field.covering(launch.local_bytes),
        has_barrier: launch.uses_barrier,
        ..Descriptor::ZERO
    };
    let cross_thread_registers = launch.cross_thread.len() as u32 / REGISTER_BYTES;
    if family.commands.has_indirect_payload {
        descriptor.shared_registers = cross_thread_registers;
    } else {
        descriptor.own_registers += cross_thread_registers;
    }
    if !family.commands.forbids_state_prefetch {
        descriptor.prefetched_bindings =
            (launch.bindings.len() as u32).min(Descriptor::MAX_PREFETCHED_BINDINGS);
        descriptor.prefetched_samplers = launch.samplers.len().next_multiple_of(4) as u32;
    }
    descriptor
}

/// All but the payload.
#[inline(always)]
fn walker(launch: &Launch) -> Walker {
    Walker {
        simd: Simd::from_lanes(launch.simd),
        threads: [launch.threads_per_group(), 1, 1],
        first_group: launch.first_group,
        end_group: launch.end_group,
        right_mask: last_thread_mask(launch.simd, launch.items_per_group()),
        bottom_mask: u32::MAX,
        ..Walker::ZERO
    }
}

fn last_thread_mask(simd: u32, group_size: u32) -> u32 {
    let lanes = (group_size - 1) % simd + 1;
    u32::MAX >> (u32::BITS - lanes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_thread_runs_only_the_lanes_left_over() {
        assert_eq!(last_thread_mask(8, 1), 1);
        assert_eq!(last_thread_mask(16, 35), 0b111);
        assert_eq!(last_thread_mask(16, 256), 0xffff);
        assert_eq!(last_thread_mask(32, 64), u32::MAX);
    }
}
