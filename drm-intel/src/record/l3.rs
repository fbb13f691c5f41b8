//! The L3 cache: its partition, and its shortcut for data that it takes to be read-only.
//!
//! Gen8 and later take the partitions of Intel's driver, and Gen7 those of Mesa's
//! `intel_l3_config.c`. Gen7's registers are all on the list of the kernel's command parser.

use super::batch::Batch;
use super::control::{DRAIN, INVALIDATE_ALL, STALL};
use crate::error::Result;
use gen_commands::registers::{
    L3Atomics, L3Partition, L3Queues, L3ReadOnlyWays, L3Shortcut, L3Ways, RowAtomics, general,
};
use gen_commands::streamer::{AluInstruction, AluOpcode, AluOperand, CopyRegister, Math};
use gen_commands::{Register, Structure};
use gen_device::{Gpu, L3Control};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partition {
    Cache,
    WithLocalMemory,
    /// What other processes expect to find: Mesa's default, with no room for data.
    Graphics,
}

pub fn set_partition(batch: &mut Batch, gpu: &Gpu, partition: Partition) -> Result<()> {
    let control = gpu.family.commands.l3;
    if control == L3Control::Preset {
        return Ok(());
    }
    batch.control(DRAIN)?;
    batch.control(INVALIDATE_ALL)?;
    batch.control(DRAIN)?;
    let (general_credits, priority_credits) = match control {
        L3Control::Unified | L3Control::SeparateLocalMemory | L3Control::Preset => {
            return batch.set_register(unified(gpu, partition));
        }
        L3Control::IvyBridge => (7, 3),
        L3Control::BayTrail => (13, 3),
        L3Control::Haswell => (12, 4),
    };
    let lacks_data = partition == Partition::Graphics;
    batch.set_register(L3Queues {
        general_credits,
        priority_credits,
        is_data_uncached: lacks_data,
    })?;
    batch.set_register(ways(control, partition))?;
    batch.set_register(L3ReadOnlyWays::ZERO)?;
    if control == L3Control::Haswell {
        // Atomics in L3 hang the machine unless it has room for data.
        batch.set_register(L3Atomics { are_disabled: lacks_data })?;
        batch.set_register(RowAtomics { are_disabled: lacks_data })?;
    }
    Ok(())
}

/// The partition from Gen8 on.
fn unified(gpu: &Gpu, partition: Partition) -> L3Partition {
    let common =
        L3Partition { has_gpgpu_credits: true, tolerates_errors: true, ..L3Partition::ZERO };
    if gpu.family.commands.l3 == L3Control::SeparateLocalMemory {
        L3Partition { urb: 16, shared: 80, uses_full_ways: true, ..common }
    } else if partition == Partition::Cache {
        // One bank has 16 ways fewer (Broxton manual, volume 6, "Single-Bank Allocation Options").
        L3Partition { urb: 32, shared: if gpu.has_small_l3() { 48 } else { 64 }, ..common }
    } else {
        L3Partition { has_local_memory: true, urb: 16, shared: 48, ..common }
    }
}

/// The partition on Gen7.
fn ways(control: L3Control, partition: Partition) -> L3Ways {
    let compute = L3Ways { read_only: 16, data: 16, ..L3Ways::ZERO };
    match partition {
        Partition::Cache => L3Ways { urb: 32, ..compute },
        Partition::WithLocalMemory if control == L3Control::BayTrail => {
            L3Ways { has_local_memory: true, ..compute }
        }
        Partition::WithLocalMemory => {
            L3Ways { has_local_memory: true, urb: 16, urb_has_low_bandwidth: true, ..compute }
        }
        Partition::Graphics => L3Ways { urb: 32, read_only: 32, ..L3Ways::ZERO },
    }
}

pub fn disable_shortcut(batch: &mut Batch) -> Result<()> {
    change_register(batch, L3Shortcut::OFFSET, AluOpcode::OR, shortcut_bit(batch)?)
}

pub fn restore_shortcut(batch: &mut Batch) -> Result<()> {
    batch.control(STALL)?;
    change_register(batch, L3Shortcut::OFFSET, AluOpcode::AND, !shortcut_bit(batch)?)
}

fn shortcut_bit(batch: &Batch) -> Result<u32> {
    Ok(L3Shortcut { is_disabled: true }.pack(batch.family().encoding)?[0])
}

/// Combines a register with a value in the streamer's ALU, so that its other bits stay as the
/// kernel set them.
fn change_register(batch: &mut Batch, register: u32, opcode: AluOpcode, value: u32) -> Result<()> {
    // The general registers that hold the two.
    const CONTENTS: AluOperand = AluOperand(0);
    const VALUE: AluOperand = AluOperand(1);
    let program = [
        AluInstruction { opcode: AluOpcode::LOAD, target: AluOperand::A, source: CONTENTS },
        AluInstruction { opcode: AluOpcode::LOAD, target: AluOperand::B, source: VALUE },
        AluInstruction { opcode, ..AluInstruction::ZERO },
        AluInstruction {
            opcode: AluOpcode::STORE,
            target: CONTENTS,
            source: AluOperand::ACCUMULATOR,
        },
    ];
    batch.push(CopyRegister { from: register, to: general(CONTENTS.0) })?;
    batch.load_register(general(VALUE.0), value)?;
    batch.push_with(Math {}, &program)?;
    batch.push(CopyRegister { from: general(CONTENTS.0), to: register })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(name: &str, partition: Partition) -> u32 {
        let gpu = Gpu::by_name(name).unwrap();
        let control = gpu.family.commands.l3;
        let packet = match control.is_one_register() {
            true => unified(gpu, partition).pack(gpu.family.encoding),
            false => ways(control, partition).pack(gpu.family.encoding),
        };
        packet.unwrap()[0]
    }

    #[test]
    fn only_the_smallest_apollo_lake_has_fewer_ways() {
        let cache = |name| value(name, Partition::Cache);
        assert_eq!(["skl", "bxt", "0x3185"].map(cache), [0x8000_0340; 3]);
        assert_eq!(cache("0x5a85"), 0x6000_0340);
    }

    #[test]
    fn local_memory_has_the_partitions_of_the_peers() {
        assert_eq!(
            ["ivb", "byt", "bdw", "icl"].map(|name| value(name, Partition::WithLocalMemory)),
            [0x0204_00a1, 0x0204_0001, 0x6000_0321, 0xa000_0720]
        );
    }
}
