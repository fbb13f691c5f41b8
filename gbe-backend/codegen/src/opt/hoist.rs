//! Moves invariant arithmetic out of loops, for as long as there are registers to hold it.

use crate::analysis::{cfg::Cfg, liveness::Liveness, loops::Loops, uniformity::Uniformity};
use crate::ir::{BlockId, Function, Operand, Value};

/// Hoists while a loop's values, at `simd` lanes, take at most `budget` bytes.
pub fn run(function: &mut Function, simd: u32, budget: u32) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    if loops.loops.is_empty() {
        return;
    }
    let uniformity = Uniformity::estimate(function);
    let sizes: Vec<u32> = (0..function.value_count() as u32)
        .map(Value)
        .map(|v| function.type_of(v).slot_bytes() * if uniformity.is_uniform(v) { 1 } else { simd })
        .collect();
    let mut pressure = peak_pressure(function, &cfg, &sizes);
    let mut homes = function.homes();
    let use_counts = function.use_counts();
    let mut counted = vec![None; function.value_count()];

    for the_loop in loops.loops.iter().rev() {
        let blocks = loops.blocks(the_loop);
        let preheader = cfg.immediate_dominator(the_loop.header);
        if !blocks.iter().all(|&block| cfg.dominates(the_loop.header, block)) {
            continue;
        }
        let peak = blocks.iter().map(|block| pressure[block.index()]).max().unwrap_or(0);
        let mut added = 0;
        let mut hoisted = Vec::new();
        for &block in blocks.iter().filter(|&&b| loops.depth(b) == loops.depth(the_loop.header)) {
            hoisted.extend(function[block].insts.extract_if(.., |inst| {
                let inside = |value: Value| loops.contains(the_loop, homes[value.index()]);
                if !inst.op.is_pure() || inst.uses().any(inside) {
                    return false;
                }
                let result = inst.results[0].index();
                let is_freed = |value: &Value| {
                    use_counts[value.index()] == 1 && counted[value.index()] == Some(preheader)
                };
                let freed: u32 = inst.uses().filter(is_freed).map(|v| sizes[v.index()]).sum();
                if sizes[result] > freed && peak + added + sizes[result] - freed > budget {
                    return false;
                }
                added = added + sizes[result] - freed;
                (homes[result], counted[result]) = (preheader, Some(preheader));
                true
            }));
        }
        function[preheader].insts.extend(hoisted);
        for block in blocks {
            pressure[block.index()] += added;
        }
    }
}

/// The most bytes that are live at once in each block.
fn peak_pressure(function: &Function, cfg: &Cfg, sizes: &[u32]) -> Vec<u32> {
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
