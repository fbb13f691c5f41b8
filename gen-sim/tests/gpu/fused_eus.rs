//! Gen12's fused EUs.

use gen_sim::Rule;

use crate::bench::*;

#[test]
fn there_is_no_jmpi() {
    let jump = "(W) jmpi next\nnext:";
    Bench::on("tgl", jump).breaks(Rule::FusedFlow, "no jmpi");
    Bench::on("icl", jump).results();
}

/// What 32 threads, one after another, leave in a scalar that only a skipped block sets.
fn scalars_after(outer_branch: &str, guard: &str) -> Vec<u32> {
    let code = format!(
        "(W) mov (1|M0) r20.0<1>:d 0:w
        (W) mov (1|M0) f0.0<1>:uw 0:uw
        {outer_branch}
        (~f0.0) goto (16|M0) inner inner
        cmp (16|M0) (eq)f0.0 null<1>:uw r0.0<0;1,0>:uw r0.0<0;1,0>:uw
        {guard} mov (1|M0) r20.0<1>:d 1:w
    inner:
        join (16|M0) outer
    outer:
        join (16|M0) end
    end:
        mov (16|M0) r10.0<1>:d r20.0<0;1,0>:d {{@1}}
        sends (16|M0) null:w r1 r10 0x8C 0x04025E00 {{@1,$0}}"
    );
    Bench::on("tgl", &code).threads(1, 32).results()[..32 * 16].to_vec()
}

#[test]
fn an_unmasked_write_may_take_effect_in_a_nested_block_that_was_skipped() {
    let outer = "(f0.0) goto (16|M0) outer outer";
    assert!(scalars_after(outer, "(W)").contains(&1));
    assert!(!scalars_after(outer, "(W&f0.0.any16h)").contains(&1));
    assert!(!scalars_after("", "(W)").contains(&1));
}
