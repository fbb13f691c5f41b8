//! Messages that take effect only when their reply is awaited, and the sampler's stale texels.

use gen_sim::Rule;

use crate::bench::*;

const R32_UINT: u32 = 215;
const R32_FLOAT: u32 = 216;
const INVALIDATE_TEXTURES: u32 = 1 << 10;

/// Each is for the first lane, and the first texel of surface 1.
const FETCH: &str = "(W) mov (16|M0) r4.0<1>:d 0:w\n (W) send (1|M0) r20 r4 0x2 0x04427001\n";
const USE_TEXEL: &str = "(W) mov (8|M0) r30.0<1>:d r20.0<8;8,1>:d\n";
const WRITE: &str = "(W) mov (16|M0) r6.0<1>:d 0:w\n (W) sends (1|M0) null r6 r7 0x4C 0x02035E01\n";

const FENCE: &str = "(W) send (8|M0) r99 r0 0xA 0x0219E000\n";
const FENCE_AND_FLUSH_L3: &str = "(W) send (8|M0) r99 r0 0xA 0x0219F000\n";
const FLUSH_SAMPLER: &str = "(W) send (8|M0) r99 r0 0x2 0x021FF000\n";
const AWAIT: &str = "(W) mov (8|M0) null<1>:ud r99.0<8;8,1>:ud\n";

fn image_state(format: u32) -> [u32; 16] {
    let mut state = [0; 16];
    state[..4].copy_from_slice(&[1 << 29 | format << 18, 0, 3, 15]);
    state[7] = 0x0977_0000;
    state[8] = DATA + 1024;
    state
}

fn on_image(gpu: &str, steps: &[&str]) -> Bench {
    Bench::on(gpu, &steps.concat()).with(|bench| bench.surface = image_state(R32_UINT))
}

fn without_l3_shortcut(bench: Bench) -> Bench {
    let batch = [bench.set_up(), load_register(0xb118, 1 << 27), bench.launch()].concat();
    bench.with(|bench| bench.batch = Some(batch))
}

/// Skips `code` in all threads but one.
fn only_in_thread(thread: u32, code: &str) -> String {
    format!(
        "(W) cmp (1|M0) (ne)f0.0 null<1>:d r1.0<0;1,0>:d {}:w\n (W&f0.0) jmpi SKIP{thread}
        {code}SKIP{thread}:\n",
        64 * thread
    )
}

#[test]
fn a_fence_counts_once_its_reply_is_awaited_however_far_away() {
    let [first, second] = ["(W) jmpi FIRST\n FIRST:\n", "(W) jmpi SECOND\n SECOND:\n"];
    let run = |wait| Bench::new(&[STORE, FENCE, first, wait, second, SIGNAL, WAIT].concat());
    run("").breaks(Rule::Fences, "awaited");
    run(AWAIT).results();
    run("(W) mov (1|M0) r99.3<1>:d 0:w\n").results();
}

#[test]
fn a_write_may_overtake_a_fetch_that_is_not_awaited() {
    on_image("skl", &[FETCH, WRITE, USE_TEXEL]).breaks(Rule::Fences, "overtake");
    on_image("skl", &[FETCH, USE_TEXEL, WRITE]).results();
}

#[test]
fn a_barrier_does_not_wait_for_a_fetch() {
    let write = only_in_thread(1, WRITE);
    let run = |before, after| {
        let fetch = only_in_thread(0, &[FETCH, before].concat());
        on_image("skl", &[&fetch, SIGNAL, WAIT, after, &write]).threads(1, 2)
    };
    run("", USE_TEXEL).breaks(Rule::Fences, "before the sampler");
    run(USE_TEXEL, "").results();
}

#[test]
fn the_sampler_sees_a_write_after_a_fence_and_its_own_flush() {
    let reread =
        |gpu, between: &[&str]| on_image(gpu, &[FETCH, USE_TEXEL, WRITE, &between.concat(), FETCH]);
    let whole = [FENCE_AND_FLUSH_L3, AWAIT, FLUSH_SAMPLER, AWAIT];
    for between in [
        &[][..],
        &whole[..2],
        &whole[..3],
        &whole[2..],
        &[FENCE, AWAIT, FLUSH_SAMPLER, AWAIT],
        &[FLUSH_SAMPLER, AWAIT, FENCE_AND_FLUSH_L3, AWAIT],
    ] {
        without_l3_shortcut(reread("skl", between)).breaks(Rule::StaleCache, "stale");
    }
    without_l3_shortcut(reread("skl", &whole)).results();
    reread("skl", &whole).breaks(Rule::StaleCache, "0xb118");
    reread("icl", &whole).results();
}

#[test]
fn across_a_barrier_either_thread_may_flush_the_sampler() {
    let flush = [FLUSH_SAMPLER, AWAIT].concat();
    let run = |before: &str, after: &str| {
        let write = only_in_thread(
            0,
            &[FETCH, USE_TEXEL, WRITE, FENCE_AND_FLUSH_L3, AWAIT, before].concat(),
        );
        let read = only_in_thread(1, &[after, FETCH].concat());
        on_image("icl", &[&write, SIGNAL, WAIT, &read]).threads(1, 2)
    };
    run("", "").breaks(Rule::StaleCache, "stale");
    run(&flush, "").results();
    run("", &flush).results();
}

#[test]
fn the_sampler_confuses_two_formats_of_one_address() {
    let run = |gpu, format, flags| {
        let state = image_state(format);
        // The streamer rewrites the surface's state between the two walkers.
        let store = vec![0x1000_0002, STATE + 0xc0, 0, state[0]];
        on_image(gpu, &[FETCH]).then(|bench| {
            [bench.pipe_control(STALL | FLUSH), bench.pipe_control(flags), store, bench.launch()]
                .concat()
        })
    };
    run("skl", R32_FLOAT, STALL).breaks(Rule::StaleCache, "another format");
    run("skl", R32_FLOAT, STALL | INVALIDATE_TEXTURES).results();
    run("skl", R32_UINT, STALL).results();
    run("icl", R32_FLOAT, STALL).results();
}
