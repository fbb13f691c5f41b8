//! The rules for batches and submissions that only some families have.

use gen_device::{FAMILIES, GPUS};
use gen_sim::{Errno, KernelVersion, Rule};

use crate::bench::*;
use crate::node::{Node, PINNED, listed, pair, pointer, settings};

const SCOREBOARD_STALL: u32 = 1 << 1;
const WRITE_IMMEDIATE: u32 = 1 << 14;

fn increment(gpu: &str) -> Bench {
    Bench::on(gpu, &format!("{LOAD}add (16|M0) r10.0<1>:d r10.0<8;8,1>:d 1:w\n{PLAIN_STORE}"))
}

fn controls(gpu: &str, flags: &[u32]) -> Bench {
    increment(gpu).then(|bench| flags.iter().flat_map(|&flags| bench.pipe_control(flags)).collect())
}

/// A launch with `commands` between its set-up and its walker.
fn before(gpu: &str, commands: &[u32]) -> Bench {
    increment(gpu).with(|bench| {
        bench.batch = Some([&bench.set_up(), commands, &bench.launch()].concat());
    })
}

fn last_rule(node: &Node) -> Option<Rule> {
    node.report().violations.last().map(|violation| violation.rule)
}

#[test]
fn every_topology_runs_its_threads_in_slots_that_scratch_covers() {
    let code = "(W) mov (8|M0) r4.0<1>:d r0.0<8;8,1>:d\n (W) send (8|M0) null r4 0xA 0x040E0000
        mov (16|M0) r4.0<1>:d 0:w\n send (16|M0) null:w r4 0xC 0x04008500";
    let sizes = GPUS.chunk_by(|a, b| (a.family, a.topology) == (b.family, b.topology));
    // The bench fills its objects with PWRITE.
    for models in sizes.filter(|models| models[0].family.has_early_requests) {
        let name = format!("{:#x}", models[0].pci_id);
        for timing in [false, true] {
            let bench = Bench::on(&name, &in_order(&name, code))
                .threads(80, 7)
                .with(|bench| bench.settings.timing = timing);
            assert_eq!(bench.results()[0], 80 * 7 * 16, "{name}");
        }
    }
}

#[test]
fn scratch_follows_each_familys_slots_and_sizes() {
    let read = |register: u32| format!("(W) send (8|M0) r10 r0 0xA {:#x}", 0x021c_0000 + register);
    // The slots, and the registers that a size field of 2 stands for.
    for (gpu, slots, registers) in [
        ("ivb", 128, 96),
        ("hsw", 256, 256),
        ("bdw", 168, 128),
        ("chv", 112, 128),
        ("skl", 168, 128),
        ("0x1926", 392, 128),
        ("bxt", 108, 128),
        ("ehl", 512, 128),
    ] {
        let sized = |register, bytes| {
            Bench::on(gpu, &read(register))
                .with(|bench| (bench.front_end[1], bench.scratch_bytes) = (SCRATCH | 2, bytes))
        };
        let bytes = slots * 32 * registers as usize;
        sized(registers - 1, bytes).results();
        sized(registers, bytes).breaks(Rule::Scratch, "outside");
        sized(0, bytes - 4096).breaks(Rule::Scratch, "all thread slots");
    }
    increment("ivb").with(|bench| bench.front_end[1] |= 12).breaks(Rule::Scratch, "at most 12288");
}

#[test]
fn each_family_has_its_rules_for_stalls() {
    controls("bdw", &[STALL]).results();
    for gpu in ["ivb", "hsw"] {
        controls(gpu, &[STALL]).breaks(Rule::PipeControl, "comes with");
        controls(gpu, &[STALL | SCOREBOARD_STALL, STALL | FLUSH]).results();
    }
    controls("ivb", &[FLUSH; 4]).breaks(Rule::PipeControl, "fourth");
    controls("ivb", &[FLUSH, FLUSH, FLUSH, STALL | FLUSH, FLUSH]).results();
    controls("hsw", &[FLUSH; 4]).results();
    controls("chv", &[FLUSH]).breaks(Rule::PipeControl, "needs a CS stall");
    controls("bxt", &[STALL | WRITE_IMMEDIATE]).breaks(Rule::PipeControl, "separate");
    controls("icl", &[STALL | WRITE_IMMEDIATE]).results();
    controls("icl", &[1 << 10]).breaks(Rule::PipeControl, "texture");
}

#[test]
fn gen7s_l3_partition_is_whole_and_haswell_restores_it() {
    for gpu in ["ivb", "byt", "hsw"] {
        before(gpu, &increment(gpu).l3(Partition::WithoutLocalMemory))
            .breaks(Rule::L3Partition, "needs an L3 partition");
        before(gpu, &load_register(0xb024, 8 << 1)).breaks(Rule::L3Partition, "add up to 72");
        increment(gpu)
            .then(|bench| bench.l3(Partition::WithoutLocalMemory))
            .breaks(Rule::L3Partition, "CS stall");
    }
    let nominal = |code| {
        Bench::on("ivb", code).with(|bench| {
            bench.descriptor[6] = 1 << 16;
            bench.batch = Some(
                [bench.set_up(), bench.l3(Partition::WithoutLocalMemory), bench.launch()].concat(),
            );
        })
    };
    nominal("").results();
    nominal("send (16|M0) r10:w r1 0xC 0x04205EFE").breaks(Rule::StateLimits, "no SLM");
    before("ivb", &load_register(0xb020, 0x0204_0021)).breaks(Rule::L3Partition, "low bandwidth");
    let no_data = load_register(0xb020, 0x0008_00a1);
    before("hsw", &no_data).breaks(Rule::L3Partition, "ways for data");
    let uncached = [no_data, load_register(0xb010, 1 << 24)].concat();
    before("hsw", &uncached).results();
    before("hsw", &[uncached, load_register(0xb038, 0)].concat())
        .breaks(Rule::L3Partition, "ways for data");
    let old = || increment("hsw").with(|bench| bench.settings.kernel = KernelVersion(4, 14));
    old().breaks(Rule::L3Partition, "other processes");
    old()
        .then(|bench| {
            [bench.pipe_control(STALL | FLUSH), bench.l3(Partition::WithoutLocalMemory)].concat()
        })
        .results();
}

#[test]
fn the_command_parser_admits_only_its_list() {
    before("hsw", &[load_register(0xb038, 1 << 27), load_register(0xe49c, 0x40_0040)].concat())
        .results();
    before("hsw", &load_register(0xb038, 1))
        .breaks(Rule::CommandParser, "0xb038 is not on its list");
    before("ivb", &load_register(0xb038, 1 << 27))
        .breaks(Rule::CommandParser, "0xb038 is not on its list");
    before("byt", &load_register(0x7034, 0))
        .breaks(Rule::CommandParser, "register 0xb020 was skipped");
    before("ivb", &[0x7a00_0003, STALL | FLUSH | 1 << 8, 0, 0, 0])
        .breaks(Rule::CommandParser, "PIPE_CONTROL");
    before("bdw", &load_register(0xb038, 1)).results();

    for (bytes, reply) in [(0, Ok(())), (8, Err(Errno::EINVAL))] {
        let node = Node::open(settings("ivb"));
        let mut objects = increment("ivb").objects(&node);
        assert_eq!(node.submit_bytes(0, &mut objects, bytes), reply);
        node.read(objects[0][0] as u32, 1);
        assert_eq!(last_rule(&node), Some(Rule::CommandParser));
    }
}

#[test]
fn pipelines_and_state_have_each_familys_demands() {
    increment("ivb")
        .with(|bench| bench.front_end[3] |= 4)
        .breaks(Rule::PipelineSelect, "GPGPU mode");
    before("glk", &load_register(0x731c, 0x80_0080)).breaks(Rule::PipelineSelect, "barrier mode");
    before("glk", &[load_register(0x731c, 0x80_0080), load_register(0x731c, 0x80_0000)].concat())
        .results();
    increment("ivb")
        .with(|bench| bench.descriptor[7] += 1)
        .breaks(Rule::StateLimits, "cross-thread");
    increment("hsw")
        .with(|bench| bench.descriptor[6] |= 3 << 16)
        .breaks(Rule::StateLimits, "SLM size");
    increment("hsw")
        .with(|bench| bench.heaps[15] = CODE | 1)
        .breaks(Rule::StateLimits, "instruction heap");
    let uncounted = |gpu, group| increment(gpu).with(|bench| bench.descriptor[6] = group);
    uncounted("hsw", 0).results();
    uncounted("hsw", 1 << 21).breaks(Rule::Barriers, "its descriptor 0");
    uncounted("bdw", 0).breaks(Rule::Barriers, "its descriptor 0");
    increment("byt").threads(1, 33).breaks(Rule::StateLimits, "limit of 32");
    increment("bxt").threads(1, 37).breaks(Rule::StateLimits, "limit of 36");
    increment("icl").with(|bench| bench.front_end[3] = 511 << 16 | 1 << 8).results();
    before("hsw", &pipe_control(STALL | FLUSH)).breaks(Rule::NotSimulated, "0x7a000004");
    for read in ["send (16|M0) r10:w r1 0xC 0x04205EFE", "(W) send (8|M0) r10 r3 0xC 0x022D03FF"] {
        let without_heap = |gpu| Bench::on(gpu, read).with(|bench| bench.heaps[12] = 1);
        without_heap("bdw").breaks(Rule::StateLimits, "size 0");
        without_heap("skl").results();
    }
}

#[test]
fn gen7s_later_rows_start_at_group_0() {
    let count = "mov (16|M0) r4.0<1>:d 0:w\n send (1|M0) null:w r4 0xC 0x04008500";
    let groups = |gpu| {
        Bench::on(gpu, count)
            .threads(5, 1)
            .with(|bench| (bench.walker[5], bench.walker[10]) = (3, 2))
            .results()[0]
    };
    assert_eq!((groups("ivb"), groups("bdw")), (2 + 5, 2 + 2));
}

#[test]
fn a_shared_address_space_moves_objects_and_relocates_32_bits() {
    let node = Node::open(settings("hsw"));
    let target = node.create(4096, &[]);
    let batch = node.create(4096, &[0x1000_0002, 0, 0, 77, BATCH_END]);
    let mut places = Vec::new();
    for turn in 0..2 {
        let mut relocation = [pair(target, 4 * turn), 8, u64::MAX, 0];
        let mut objects =
            [listed(target, 0, 0), [pair(batch, 1), pointer(&mut relocation), 0, 0, 0, 0, 0]];
        node.submit(0, &mut objects).unwrap();
        places.push(objects[0][3]);
    }
    assert_eq!((node.read(target, 2), last_rule(&node)), (vec![77, 77], None));
    assert_ne!(places[0], places[1]);
    assert_eq!(node.submit(0, &mut [listed(batch, BATCH.into(), PINNED)]), Err(Errno::ENOSPC));
}

#[test]
fn without_a_shared_cache_the_cpus_writes_need_help() {
    const MAP: u8 = 0x5e;
    type Remedy = fn(&Node, u64);
    let snoop: Remedy = |node, handle| _ = node.ioctl(0x6f, [handle | 1 << 32]).unwrap();
    let change_domain: Remedy = |node, handle| _ = node.ioctl(0x5f, [handle | 1 << 32, 1]).unwrap();
    let nothing: Remedy = |_, _| {};
    for (gpu, combines, remedy, rule) in [
        ("chv", 0, nothing, Some(Rule::Coherence)),
        ("byt", 0, nothing, Some(Rule::Coherence)),
        ("chv", 1, nothing, None),
        ("chv", 0, snoop, None),
        ("chv", 0, change_domain, None),
        ("kbl", 0, nothing, None),
    ] {
        let node = Node::open(settings(gpu));
        let mut objects = increment(gpu).objects(&node);
        let handle = objects[0][0];
        let data = node.ioctl(MAP, [handle, 0, 4096, 0, combines]).unwrap()[3] as *mut u32;
        // What the GPU writes is no trouble.
        for _ in 0..2 {
            node.submit(0, &mut objects).unwrap();
            node.read(handle as u32, 1);
        }
        remedy(&node, handle);
        // SAFETY: the mapping has a page, and the GPU is idle.
        unsafe { data.write(40) };
        assert_eq!(node.submit(0, &mut objects).is_ok(), rule.is_none());
        assert_eq!(last_rule(&node), rule, "{gpu}");
    }
}

#[test]
fn without_a_shared_cache_tiles_are_not_snooped() {
    let sample = "mov (16|M0) r20.0<1>:d 0:w\nsend (8|M0) r30:f r20 0x2 0x04427001\n";
    for (gpu, caching, rule) in
        [("bxt", 1, Some(Rule::Coherence)), ("bxt", 0, None), ("skl", 1, None)]
    {
        let mut bench = Bench::on(gpu, sample);
        // One Y tile of 32 by 32 floats.
        bench.surface[..4].copy_from_slice(&[
            1 << 29 | 0xd8 << 18 | 1 << 16 | 1 << 14 | 3 << 12,
            0,
            31 << 16 | 31,
            127,
        ]);
        let node = Node::open(settings(gpu));
        let mut objects = bench.objects(&node);
        node.ioctl(0x6f, [objects[0][0] | caching << 32]).unwrap();
        node.submit(0, &mut objects).unwrap();
        node.read(objects[0][0] as u32, 1);
        assert_eq!(last_rule(&node), rule, "{gpu}: {:?}", node.report().violations);
    }
}

#[test]
fn three_releases_have_cherry_trails_processes_share_an_address_space() {
    for (minor, is_private) in [(4, true), (5, false), (7, false), (8, true)] {
        let mut bench = increment("chv");
        bench.settings.kernel = KernelVersion(5, minor);
        let node = Node::open(bench.settings.clone());
        let mut kind = [0u32];
        node.ioctl(0x46, [18, pointer(&mut kind)]).unwrap();
        let can_pin = node.submit(0, &mut bench.objects(&node)).is_ok();
        assert_eq!((kind == [2], can_pin), (is_private, is_private), "5.{minor}");
    }
}

#[test]
fn the_kernel_describes_each_family() {
    for family in FAMILIES {
        let node = Node::open(settings(family.name));
        let parameter = |id: u64| {
            let mut value = [0u32];
            node.ioctl(0x46, [id, pointer(&mut value)]).ok().map(|_| value[0])
        };
        let is_gen7 = ["ivb", "byt", "hsw"].contains(&family.name);
        assert_eq!(
            (parameter(18), parameter(28)),
            if is_gen7 { (Some(1), Some(9)) } else { (Some(2), Some(0)) }
        );
        assert_eq!(parameter(34).is_none(), ["ivb", "byt"].contains(&family.name));
    }
    // Haswell's ten EUs need two bytes for each subslice.
    let mut answer = [0u8; 22];
    let mut item = [1, answer.len() as u64, pointer(&mut answer)];
    Node::open(settings("hsw")).ioctl(0x79, [1, pointer(&mut item)]).unwrap();
    assert_eq!(answer[14..], [2, 0, 1, 3, 0xff, 3, 0xff, 3]);
}
