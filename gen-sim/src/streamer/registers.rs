//! The streamer's registers, its ALU, its predicate and its semaphores.

use std::time::{Duration, Instant};

use super::Streamer;
use crate::base::memory::address_in;
use crate::base::{Outcome, Rule, Violation, field, require};

pub const TIMESTAMP: u32 = 0x2358;
const TIMESTAMP_HIGH: u32 = TIMESTAMP + 4;
const CONTEXT_TIMESTAMP: u32 = 0x23a8;
const PREDICATE_SOURCES: u32 = 0x2400;
const PREDICATE_RESULT: u32 = 0x2418;
pub const DISPATCH_DIMENSIONS: u32 = 0x2500;
const GENERAL: u32 = 0x2600;
/// With bit 7 set, Gemini Lake's barriers serve hull shaders instead.
pub const BARRIER_MODE: u32 = 0x731c;
/// Bit 27 turns off L3's shortcut for read-only data.
pub const L3_QUEUE_CONTROL: u32 = 0xb118;
/// With bit 10 set, pointers into the binding-table pool count 8 bytes.
pub const GT_MODE: u32 = 0x7008;

/// How long the CPU has to release a semaphore before the wait counts as a hang.
const SEMAPHORE_TIMEOUT: Duration = Duration::from_secs(10);
const SEMAPHORE_POLL: Duration = Duration::from_micros(200);

impl Streamer<'_> {
    pub(super) fn register(&self, offset: u32) -> u32 {
        match field(offset, 22, 0) {
            TIMESTAMP | CONTEXT_TIMESTAMP => self.timestamp() as u32,
            TIMESTAMP_HIGH => (self.timestamp() >> 32) as u32,
            offset => self.image.registers.get(&offset).copied().unwrap_or(0),
        }
    }

    pub(super) fn set_register(&mut self, offset: u32, value: u32) -> Outcome {
        let old = self.register(offset);
        if value != old {
            self.check_l3_change(offset, value)?;
        }
        // The high half of a masked register says which bits change.
        let changed = if matches!(offset, BARRIER_MODE | GT_MODE) { value >> 16 } else { u32::MAX };
        let value = value & changed | old & !changed;
        self.image.registers.insert(field(offset, 22, 0), value);
        Ok(())
    }

    fn wide_register(&self, offset: u32) -> u64 {
        u64::from(self.register(offset + 4)) << 32 | u64::from(self.register(offset))
    }

    pub(super) fn predicate(&self) -> bool {
        self.register(PREDICATE_RESULT) & 1 != 0
    }

    pub(super) fn set_predicate(&mut self, header: u32) {
        let compared = match field(header, 1, 0) {
            0 => true,
            1 => false,
            _ => self.wide_register(PREDICATE_SOURCES) == self.wide_register(PREDICATE_SOURCES + 8),
        };
        let old = self.predicate();
        let combined = [compared, old & compared, old | compared, old ^ compared]
            [field(header, 4, 3) as usize];
        let new = [old, old, combined, !combined][field(header, 7, 6) as usize];
        self.image.registers.insert(PREDICATE_RESULT, new.into());
    }

    /// The opcodes and operands are in the Skylake manual, volume 6, under "ALU Programming".
    pub(super) fn math(&mut self, instructions: &[u32]) -> Outcome {
        const INVERT: u32 = 0x400;
        let (mut sources, mut result, mut carry) = ([0u64; 2], 0u64, false);
        for &instruction in instructions {
            let (opcode, target, source) =
                (instruction >> 20, field(instruction, 19, 10), field(instruction, 9, 0));
            let value = match source {
                0..16 => self.wide_register(GENERAL + 8 * source),
                0x31 => result,
                0x32 => u64::from(result == 0).wrapping_neg(),
                _ => u64::from(carry).wrapping_neg(),
            };
            let flip = u64::from(opcode & INVERT != 0).wrapping_neg();
            let [a, b] = sources;
            match opcode & !INVERT {
                0x000 => {}
                0x080 => sources[target as usize & 1] = value ^ flip,
                0x081 => sources[target as usize & 1] = flip,
                0x100 => (result, carry) = a.overflowing_add(b),
                0x101 => (result, carry) = a.overflowing_sub(b),
                0x102 => result = a & b,
                0x103 => result = a | b,
                0x104 => result = a ^ b,
                0x180 => {
                    let (offset, value) = (GENERAL + 8 * target, value ^ flip);
                    self.image
                        .registers
                        .extend([(offset, value as u32), (offset + 4, (value >> 32) as u32)]);
                }
                _ => {
                    return Err(Violation::new(
                        Rule::NotSimulated,
                        format_args!("unknown ALU instruction {instruction:#010x}"),
                    ));
                }
            }
        }
        Ok(())
    }

    pub(super) fn wait_for_semaphore(&mut self, dwords: &[u32]) -> Outcome {
        let (wanted, address) = (dwords[1], address_in(dwords[2], dwords[3], 2));
        let comparison = field(dwords[0], 14, 12) as usize;
        require!(comparison < 6, Rule::NotSimulated, "unknown comparison {comparison}");
        let deadline = Instant::now() + SEMAPHORE_TIMEOUT;
        loop {
            let [value] = self.memory.dwords(address)?;
            let order = value.cmp(&wanted);
            if [
                order.is_gt(),
                order.is_ge(),
                order.is_lt(),
                order.is_le(),
                order.is_eq(),
                order.is_ne(),
            ][comparison]
            {
                return Ok(());
            }
            if Instant::now() >= deadline {
                let message = "nothing releases the semaphore, so the GPU is reset";
                return Err(Violation::new(Rule::Submission, message));
            }
            // A running walker may be what releases it.
            self.stall()?;
            std::thread::sleep(SEMAPHORE_POLL);
        }
    }
}
