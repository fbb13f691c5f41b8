//! Each rule that a batch can break, broken on purpose, beside the commands that mend it.

use gen_sim::{Errno, Rule};

use crate::bench::*;
use crate::node::{EXECBUFFER, Node, PINNED, listed, pair, pointer, skylake};

const INVALIDATE_STATE: u32 = 1 << 2;
const INVALIDATE_CONSTANTS: u32 = 1 << 3;
const INVALIDATE_TEXTURES: u32 = 1 << 10;
const WRITE_IMMEDIATE: u32 = 1 << 14;

fn increment() -> Bench {
    Bench::new(&format!("{LOAD}add (16|M0) r10.0<1>:d r10.0<8;8,1>:d 1:w\n{STORE}"))
}

/// A launch, a PIPE_CONTROL for each set of flags, and then `commands`.
fn after(flags: &[u32], commands: impl FnOnce(&Bench) -> Vec<u32>) -> Bench {
    increment().then(|bench| {
        flags.iter().flat_map(|&flags| pipe_control(flags)).chain(commands(bench)).collect()
    })
}

fn only(commands: &[u32]) -> Bench {
    increment().with(|bench| bench.batch = Some(commands.to_vec()))
}

fn launch_next_group(bench: &Bench) -> Vec<u32> {
    let mut launch = bench.launch();
    launch[5] = 1;
    launch[7] = 2;
    launch
}

#[test]
fn dependent_walkers_need_a_stall() {
    after(&[], Bench::launch).breaks(Rule::WalkerOrder, "no CS stall");
    after(&[FLUSH], Bench::launch).breaks(Rule::WalkerOrder, "no CS stall");
    assert_eq!(after(&[STALL], Bench::launch).results()[..16], [2; 16]);
}

#[test]
fn walkers_may_overlap_if_they_share_no_written_byte() {
    let own_byte = "add (16|M0) r4.0<1>:d r1.0<8;8,1>:d r0.1<0;1,0>:d
        mov (16|M0) r10.0<1>:d 7:w
        sends (16|M0) null:w r4 r10 0x8A 0x04030100";
    assert_eq!(Bench::new(own_byte).then(launch_next_group).results()[0], 0x0707);
    Bench::new(LOAD).then(Bench::launch).results();
    let count = "send (16|M0) null:w r1 0xC 0x04008500";
    assert_eq!(Bench::new(count).then(Bench::launch).results()[0], 2);
}

#[test]
fn overlapping_walkers_may_write_one_byte_only_with_one_value() {
    let two_groups = |value: &str| {
        Bench::new(&format!("mov (16|M0) r10.0<1>:d {value}\n{STORE}")).then(launch_next_group)
    };
    assert_eq!(two_groups("7:w").results()[..16], [7; 16]);
    two_groups("r0.1<0;1,0>:d").breaks(Rule::WalkerOrder, "writes another value");
}

#[test]
fn the_streamer_sees_a_kernels_writes_only_after_a_flush() {
    let copy = |_: &Bench| vec![0x1700_0003, DATA + 256, 0, DATA, 0];
    after(&[STALL], copy).breaks(Rule::WalkerOrder, "DC flush");
    assert_eq!(after(&[STALL | FLUSH], copy).results()[64], 1);
    assert_eq!(after(&[], copy).results()[64], 0, "the streamer runs ahead of the walker");
}

#[test]
fn a_media_state_flush_follows_each_walker() {
    let bench = increment();
    only(&[&bench.set_up()[..], &bench.walker, &pipe_control(STALL), &bench.walker].concat())
        .breaks(Rule::WalkerOrder, "MEDIA_STATE_FLUSH");
}

#[test]
fn read_only_caches_stay_stale_until_invalidated() {
    let constant = "(W) mov (8|M0) r4.0<1>:d 0:w\n (W) send (8|M0) r10 r4 0x9 0x02180200\n";
    let texture = "(W) mov (8|M0) r4.0<1>:d 0:w\n send (8|M0) r10 r4 0x2 0x0243A001\n";
    for (read, invalidate) in [(constant, INVALIDATE_CONSTANTS), (texture, INVALIDATE_TEXTURES)] {
        let twice = |flags: &[u32]| {
            let bench = Bench::new(&format!("{read}{STORE}"))
                .with(|bench| bench.surface[0] = 4 << 29 | 215 << 18);
            bench.then(|bench| {
                flags.iter().flat_map(|&flags| pipe_control(flags)).chain(bench.launch()).collect()
            })
        };
        twice(&[STALL | FLUSH]).breaks(Rule::StaleCache, "not invalidated");
        twice(&[STALL | FLUSH | invalidate]).breaks(Rule::StaleCache, "not invalidated");
        twice(&[STALL | FLUSH, STALL | invalidate]).results();
    }
}

#[test]
fn state_changes_wait_for_walkers() {
    type Commands = fn(&Bench) -> Vec<u32>;
    let changes: [(Rule, &str, Commands); 3] = [
        (Rule::StaleCache, "STATE_BASE_ADDRESS", |bench| bench.heaps.to_vec()),
        (Rule::StaleCache, "pipeline", |_| vec![SELECT_GPGPU & !2]),
        (Rule::L3Partition, "L3", |_| vec![0x1100_0001, 0x7034, 0x8000_0340]),
    ];
    for (rule, what, change) in changes {
        after(&[STALL], change).breaks(rule, what);
        after(&[FLUSH], change).breaks(rule, what);
        after(&[STALL | FLUSH], change).results();
    }
    after(&[], |bench| bench.front_end.to_vec()).breaks(Rule::StaleCache, "MEDIA_VFE_STATE");
    after(&[STALL], |bench| bench.front_end.to_vec()).results();
}

#[test]
fn moving_a_heap_needs_an_invalidation() {
    let shrink = |flags| {
        after(&[STALL | FLUSH], |bench| {
            let mut heaps = bench.heaps;
            heaps[13] = 0x4001;
            [&heaps[..], &pipe_control(flags), &bench.launch()].concat()
        })
    };
    shrink(STALL).breaks(Rule::StaleCache, "state cache");
    shrink(INVALIDATE_STATE).results();
}

#[test]
fn local_memory_needs_its_part_of_the_l3() {
    let bench = increment();
    let mut batch = [bench.set_up(), bench.launch()].concat();
    batch[3] = 0x8000_0340;
    only(&batch).breaks(Rule::L3Partition, "needs an L3 partition");
    only(&[0x1100_0001, 0x7034, 0x8000_0341]).breaks(Rule::L3Partition, "add up to 128");
}

#[test]
fn pipe_controls_need_their_stalls() {
    after(&[STALL | WRITE_IMMEDIATE], |_| vec![]).breaks(Rule::PipeControl, "post-sync");
    assert_eq!(after(&[STALL, STALL | WRITE_IMMEDIATE], |_| vec![]).results()[..3], [0, 0, 1]);
    after(&[INVALIDATE_TEXTURES], |_| vec![]).breaks(Rule::PipeControl, "texture");
}

#[test]
fn the_pipeline_is_selected_properly() {
    only(&[SELECT_GPGPU & !0x300]).breaks(Rule::PipelineSelect, "mask bits");
    only(&[0x780e_0000, 0x41, SELECT_GPGPU]).breaks(Rule::PipelineSelect, "colour-calculator");
    only(&[0x780e_0000, 0x41, 0x780e_0000, 0, SELECT_GPGPU]).results();
    only(&increment().front_end).breaks(Rule::PipelineSelect, "selected first");
}

#[test]
fn state_stays_within_its_limits() {
    type Change = fn(&mut Bench);
    let changes: [(&str, Change); 8] = [
        ("64 KiB", |bench| bench.descriptor[4] += 1 << 16),
        ("heap's size", |bench| bench.heaps[14] = 1),
        ("instruction heap", |bench| bench.heaps[15] = 0x1001),
        ("payload", |bench| bench.walker[2] = 64),
        ("not loaded", |bench| bench.walker[1] = 1),
        ("more than the GPU", |bench| bench.front_end[3] += 1 << 16),
        ("every thread has a lane", |bench| bench.walker[13] = 0),
        ("SLM size", |bench| bench.descriptor[6] |= 8 << 16),
    ];
    for (what, change) in changes {
        increment().with(change).breaks(Rule::StateLimits, what);
    }
    increment().with(|bench| bench.descriptor[6] += 1).breaks(Rule::Barriers, "its descriptor 2");
    increment()
        .threads(1, 9)
        .with(|bench| bench.front_end[3] = 7 << 16 | 1 << 8)
        .breaks(Rule::StateLimits, "limit of 8");
    let local = Bench::new("send (16|M0) r10:w r1 0xC 0x04205EFE");
    local.with(|bench| bench.descriptor[6] &= !(1 << 16)).breaks(Rule::StateLimits, "no SLM");
}

#[test]
fn unknown_commands_and_unmapped_batches_are_named() {
    only(&[0x7c00_0005]).breaks(Rule::NotSimulated, "0x7c000005");
    only(&[0x7b00_0005, 0, 3, 0, 1, 0, 0]).breaks(Rule::NotSimulated, "drawing");
    only(&[0x1880_0101, 0x5000, 0]).breaks(Rule::MappedAddress, "0x5000");
    only(&[0; 1000]).breaks(Rule::Prefetch, "after a batch");
}

#[test]
fn one_line_is_not_written_through_two_addresses() {
    #[repr(align(4096))]
    struct Page([u32; 1024]);
    let mut page = Box::new(Page([0; 1024]));
    let alias = DATA + 0x10_0000;
    let second_store = "sends (16|M0) null:w r1 r10 0x8C 0x04025E01";
    let bench = Bench::new(&format!("{STORE}{second_store}"))
        .with(|bench| bench.surface = raw_surface(alias, 4096));
    let node = Node::open(skylake());
    let mut import = |address: u32| {
        let handle = node.ioctl(0x73, [pointer(&mut page.0), 4096, 0]).unwrap()[2] >> 32;
        listed(handle as u32, address.into(), PINNED)
    };
    let mut objects = bench.objects(&node);
    objects.splice(..1, [import(DATA), import(alias)]);
    node.submit(0, &mut objects).unwrap();
    node.read(objects[0][0] as u32, 1);
    assert_eq!(node.report().violations[0].rule, Rule::Coherence);
}

#[test]
fn bad_submissions_are_refused_and_reported() {
    let node = Node::open(skylake());
    let mut objects = increment().objects(&node);
    for address in [u64::from(DATA) + 64, 1 << 47, CODE.into()] {
        let mut objects = objects.clone();
        objects[0][3] = address;
        assert_eq!(node.submit(0, &mut objects), Err(Errno::EINVAL));
    }
    let odd_length = [pointer(&mut objects), pair(5, 0), 4, 0, 0, 0, 0, 0];
    assert_eq!(node.ioctl(EXECBUFFER, odd_length), Err(Errno::EINVAL));
    assert_eq!(
        Vec::from_iter(node.report().violations.iter().map(|violation| violation.rule)),
        [Rule::Submission; 4]
    );
}
