//! The L3 cache's partition, which gives local memory its room (rule 42).
//!
//! Sources: Mesa's `intel_l3_config.c`, and `setup_l3_config` in its `crocus_state.c`.

use gen_device::L3Control;

use super::Streamer;
use crate::base::settings::KernelVersion;
use crate::base::{Outcome, Rule, bit, field, require};

/// From Gen8 on, the whole partition.
const UNIFIED: u32 = 0x7034;
/// Gen7's registers.
pub const QUEUES: u32 = 0xb010;
pub const WAYS: u32 = 0xb020;
pub const READ_ONLY_WAYS: u32 = 0xb024;
/// Haswell's two switches for atomics in L3. The second register is masked.
pub const ATOMICS: u32 = 0xb038;
pub const ATOMICS_DISABLED: u32 = 1 << 27;
pub const ROW_ATOMICS: u32 = 0xe49c;
pub const ROW_ATOMICS_DISABLED: u32 = 1 << 6;

const UNIFIED_UNITS: u32 = 96;
const UNIFIED_LOCAL_UNITS: u32 = 32;
/// The smallest parts without a last-level cache have this many when there is no local memory.
const SMALL_UNITS: u32 = 80;

impl Streamer<'_> {
    /// Checks the write of a new value to any register.
    pub(super) fn check_l3_change(&self, register: u32, value: u32) -> Outcome {
        let is_unified =
            matches!(self.family.commands.l3, L3Control::Unified | L3Control::SeparateLocalMemory);
        match register {
            UNIFIED if is_unified => self.check_unified(value)?,
            QUEUES | WAYS | READ_ONLY_WAYS if !is_unified => {}
            _ => return Ok(()),
        }
        self.require_drained(Rule::L3Partition, "a new L3 partition")
    }

    fn check_unified(&self, value: u32) -> Outcome {
        let parts =
            [field(value, 7, 1), field(value, 17, 11), field(value, 24, 18), field(value, 31, 25)];
        let has_local = bit(value, 0) && self.family.commands.l3 == L3Control::Unified;
        let total = parts.iter().sum::<u32>() + UNIFIED_LOCAL_UNITS * u32::from(has_local);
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
        let control = match self.family.commands.l3 {
            L3Control::SeparateLocalMemory => return Ok(true),
            L3Control::Unified => self.register(UNIFIED),
            _ => self.check_ways()?,
        };
        Ok(bit(control, 0))
    }

    /// Gen7's partition is spread over registers, so it is judged only when it is used.
    fn check_ways(&self) -> Outcome<u32> {
        let Some(&ways) = self.image.registers.get(&WAYS) else { return Ok(0) };
        let (read_only, is_bay_trail) =
            (self.register(READ_ONLY_WAYS), self.family.commands.l3 == L3Control::BayTrail);
        let data = field(ways, 26, 21) + field(ways, 13, 8);
        let others = [
            field(ways, 6, 1),
            field(ways, 19, 14),
            field(read_only, 6, 1),
            field(read_only, 13, 8),
            field(read_only, 20, 15),
        ];
        // Bay Trail keeps another 32 for the URB.
        let local = field(ways, 0, 0) * if is_bay_trail { 32 } else { 16 };
        let total = data + others.iter().sum::<u32>() + local;
        // Beignet leaves four unused.
        require!(
            matches!(total, 60 | 64),
            Rule::L3Partition,
            "the L3's allocations add up to {total}, not 64"
        );
        require!(
            local == 0 || is_bay_trail || bit(ways, 7) && others[0] == local,
            Rule::L3Partition,
            "the URB takes the other banks' match of local memory, at low bandwidth"
        );
        let caches_data = !bit(self.register(QUEUES), 24);
        let has_atomics =
            self.image.registers.get(&ATOMICS).is_some_and(|value| value & ATOMICS_DISABLED == 0);
        require!(
            data != 0 || !(caches_data || has_atomics),
            Rule::L3Partition,
            "without ways for data, the L3 neither caches it nor does atomics"
        );
        Ok(ways)
    }

    /// Checks the partition that a batch leaves behind. Since Linux isolates contexts, Mesa leaves
    /// its own in place.
    pub(super) fn check_l3_restored(&self) -> Outcome {
        let is_isolated = self.machine.settings.kernel >= KernelVersion(4, 16);
        let leaks = self.family.commands.l3 == L3Control::Haswell
            && !is_isolated
            && bit(self.register(WAYS), 0);
        require!(
            !leaks,
            Rule::L3Partition,
            "the L3's partition reaches other processes, so a batch gives up local memory's share before it ends"
        );
        Ok(())
    }
}
