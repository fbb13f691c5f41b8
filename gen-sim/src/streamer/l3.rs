//! The L3 cache's partition, which gives local memory its room.
//!
//! Sources: Mesa's `intel_l3_config.c`, and `setup_l3_config` in its `crocus_state.c`.

use gen_commands::registers::{L3Atomics, L3Partition, L3Queues, L3ReadOnlyWays, L3Ways};
use gen_commands::{Register, Structure};
use gen_device::L3Control;

use super::Streamer;
use crate::base::settings::KernelVersion;
use crate::base::{Outcome, Rule, require};

const UNIFIED_UNITS: u32 = 96;
const UNIFIED_LOCAL_UNITS: u32 = 32;
/// The smallest parts without a last-level cache have this many when there is no local memory.
const SMALL_UNITS: u32 = 80;

impl Streamer<'_> {
    /// Checks the write of a new value to any register.
    pub(super) fn check_l3_change(&self, register: u32, value: u32) -> Outcome {
        let is_one_register = self.family.commands.l3.is_one_register();
        match register {
            _ if self.family.commands.l3 == L3Control::Preset => return Ok(()),
            L3Partition::OFFSET if is_one_register => {
                self.check_unified(L3Partition::unpack(self.family.encoding, &[value]))?;
            }
            L3Queues::OFFSET | L3Ways::OFFSET | L3ReadOnlyWays::OFFSET if !is_one_register => {}
            _ => return Ok(()),
        }
        self.require_drained(Rule::L3Partition, "a new L3 partition")
    }

    fn check_unified(&self, partition: L3Partition) -> Outcome {
        let local = if partition.has_local_memory { UNIFIED_LOCAL_UNITS } else { 0 };
        let total = partition.urb + partition.read_only + partition.data + partition.shared + local;
        let is_small = !self.family.has_llc && self.machine.settings.gpu().topology.eus() <= 12;
        require!(
            total == UNIFIED_UNITS || is_small && total == SMALL_UNITS,
            Rule::L3Partition,
            "the L3's allocations add up to {total}, not {UNIFIED_UNITS}"
        );
        Ok(())
    }

    /// Checks the partition that a walker finds, and tells whether local memory has room.
    pub(super) fn has_local_partition(&self) -> Outcome<bool> {
        match self.family.commands.l3 {
            L3Control::SeparateLocalMemory | L3Control::Preset => Ok(true),
            L3Control::Unified => Ok(self.fields::<L3Partition>().has_local_memory),
            L3Control::IvyBridge | L3Control::BayTrail | L3Control::Haswell => {
                let Some(ways) = self.written_fields::<L3Ways>() else { return Ok(false) };
                self.check_ways(ways)?;
                Ok(ways.has_local_memory)
            }
        }
    }

    /// Gen7's partition is spread over registers, so it is judged only when it is used.
    fn check_ways(&self, ways: L3Ways) -> Outcome {
        let is_bay_trail = self.family.commands.l3 == L3Control::BayTrail;
        let local = match ways.has_local_memory {
            false => 0,
            // Bay Trail keeps another 32 for the URB.
            true if is_bay_trail => 32,
            true => 16,
        };
        let data = ways.data + ways.shared;
        let L3ReadOnlyWays { instructions, constants, textures } = self.fields();
        let total = local + data + ways.urb + ways.read_only + instructions + constants + textures;
        // Beignet leaves four unused.
        require!(
            matches!(total, 60 | 64),
            Rule::L3Partition,
            "the L3's allocations add up to {total}, not 64"
        );
        require!(
            local == 0 || is_bay_trail || ways.urb_has_low_bandwidth && ways.urb == local,
            Rule::L3Partition,
            "the URB takes the other banks' match of local memory, at low bandwidth"
        );
        let caches_data = !self.fields::<L3Queues>().is_data_uncached;
        let has_atomics =
            self.written_fields::<L3Atomics>().is_some_and(|atomics| !atomics.are_disabled);
        require!(
            data != 0 || !(caches_data || has_atomics),
            Rule::L3Partition,
            "without ways for data, the L3 neither caches it nor does atomics"
        );
        Ok(())
    }

    /// Checks the partition that a batch leaves behind. Since Linux isolates contexts, Mesa leaves
    /// its own in place.
    pub(super) fn check_l3_restored(&self) -> Outcome {
        let is_isolated = self.machine.settings.kernel >= KernelVersion(4, 16);
        let leaks = self.family.commands.l3 == L3Control::Haswell
            && !is_isolated
            && self.fields::<L3Ways>().has_local_memory;
        require!(
            !leaks,
            Rule::L3Partition,
            "the L3's partition reaches other processes, so a batch gives up local memory's share \
             before it ends"
        );
        Ok(())
    }
}
