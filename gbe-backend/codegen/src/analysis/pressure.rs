//! Estimates of the registers that a function needs, from before instructions are chosen.

use super::{liveness::Liveness, uniformity::Uniformity};
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function, Operand, Value};

/// The most bytes that are live at once.
pub fn estimate(function: &Function, simd: u32) -> u32 {
    by_block(function, &Cfg::new(function), &sizes(function, simd)).into_iter().max().unwrap_or(0)
}

/// The bytes of each value.
pub fn sizes(function: &Function, simd: u32) -> Vec<u32> {
    let uniformity = Uniformity::estimate(function);
    let size =
        |v| function.type_of(v).slot_bytes() * if uniformity.is_uniform(v) { 1 } else { simd };
    (0..function.value_count() as u32).map(Value).map(size).collect()
}

/// The most bytes that are live at once in each block.
pub fn by_block(function: &Function, cfg: &Cfg, sizes: &[u32]) -> Vec<u32> {
    let liveness = Liveness::of_values(function, cfg);
    let mut live_in_block: Vec<Option<BlockId>> = vec![None; sizes.len()];
    let peak_of = |id: BlockId| {
        let mut set = |value: Value, live: bool| {
            let was_live = live_in_block[value.index()] == Some(id);
            live_in_block[value.index()] = live.then_some(id);
            if was_live == live { 0 } else { sizes[value.index()] }
        };
        let at_end = function[id].terminator.operands().filter_map(Operand::as_value);
        let live_out = liveness.live_out(id).iter().map(|&number| Value(number));
        let mut bytes: u32 = live_out.chain(at_end).map(|value| set(value, true)).sum();
        let mut peak = bytes;
        for inst in function[id].insts.iter().rev() {
            bytes += inst.uses().map(|value| set(value, true)).sum::<u32>();
            peak = peak.max(bytes);
            bytes -= inst.results.iter().map(|&value| set(value, false)).sum::<u32>();
        }
        peak
    };
    function.block_ids().map(peak_of).collect()
}
