//! i915's limits on time, met with a slowed clock.

use std::num::NonZero;

use gen_sim::{Errno, KernelVersion, Rule};

use crate::bench::*;
use crate::node::Node;

const MID_THREAD: u32 = 0b110 << 16;
const BETWEEN_GROUPS: u32 = MID_THREAD | 0b010;
const CONTEXT_CREATE: u8 = 0x6d;
const CONTEXT_DESTROY: u8 = 0x6e;
const CONTEXT_SETPARAM: u8 = 0x75;
const RECOVERABLE: u64 = 0x8;
const PERSISTENCE: u64 = 0xb;

/// A launch of many short groups, on a clock so slow that it takes this long.
fn lasting(gpu: &str, groups: u32, milliseconds: u64) -> Bench {
    let bench = Bench::on(gpu, "").threads(groups, 1).with(|bench| bench.settings.timing = true);
    let cycles = bench.run().report.launches[0].cycles.unwrap();
    let usual = bench.settings.duration_of(cycles).as_nanos() as u64;
    let slowdown = NonZero::new((milliseconds * 1_000_000 / usual) as u32).unwrap();
    bench.with(|bench| bench.settings.slow_clock = slowdown)
}

fn endless(gpu: &str) -> Bench {
    Bench::on(gpu, "AGAIN:\n (W) add (1|M0) r9.0<1>:d r9.0<0;1,0>:d 1:w\n (W) jmpi AGAIN").with(
        |bench| {
            bench.settings.timing = true;
            bench.settings.slow_clock = NonZero::new(1_000_000).unwrap();
        },
    )
}

fn preempting(level: u32, bench: Bench) -> Bench {
    let batch = [load_register(0x2580, level), bench.set_up(), bench.launch()].concat();
    bench.with(|bench| bench.batch = Some(batch))
}

fn on_linux(major: u8, minor: u8, bench: Bench) -> Bench {
    bench.with(|bench| bench.settings.kernel = KernelVersion(major, minor))
}

#[test]
fn each_kind_of_gpu_meets_its_own_limit() {
    let heartbeat = "(/sys/class/drm/card*/engine/rcs0/heartbeat_interval_ms)";
    for (gpu, seconds) in [("ivb", 3), ("byt", 3), ("hsw", 3), ("bdw", 12), ("chv", 12)] {
        endless(gpu).breaks(Rule::Submission, &format!("heartbeat of {seconds}s {heartbeat}"));
    }
    for gpu in ["skl", "bxt", "icl"] {
        let violation = preempting(BETWEEN_GROUPS, endless(gpu))
            .breaks(Rule::Submission, "a work-group outlasts i915's preemption timeout of 640ms");
        assert!(violation.message.contains("rcs0/preempt_timeout_ms"));
    }
    on_linux(5, 4, endless("skl")).breaks(Rule::Submission, "hang check of 4s");
}

#[test]
fn preemption_between_groups_saves_a_long_walker() {
    lasting("skl", 5000, 700).breaks(Rule::Submission, "a walker that cannot be preempted");
    preempting(BETWEEN_GROUPS, lasting("skl", 5000, 700)).results();
}

#[test]
fn a_request_is_cancelled_without_blame_from_linux_5_13_on() {
    let spinning =
        || preempting(MID_THREAD, endless("skl")).with(|it| it.settings.watchdog = 50_000);
    let Finished { report, resets, .. } = spinning().run();
    let message = &report.violations[0].message;
    assert!(message.contains("20s (the module parameter i915.request_timeout_ms)"), "{message}");
    assert_eq!(resets, 0);
    on_linux(5, 12, spinning()).breaks(Rule::Submission, "instructions");
}

/// A context with one parameter cleared.
fn context_without(node: &Node, parameter: u64) -> Result<u64, Errno> {
    let [context] = node.ioctl(CONTEXT_CREATE, [0])?;
    node.ioctl(CONTEXT_SETPARAM, [context, parameter, 0]).map(|_| context)
}

#[test]
fn the_heartbeat_counts_the_batches_ahead_and_bans_the_context() {
    // Alone it would end in time, but a launch of one group goes first.
    let bench = lasting("bdw", 5000, 11_900);
    let node = Node::open(bench.settings.clone());
    let context = context_without(&node, RECOVERABLE).unwrap();
    let mut both = [Bench::on("bdw", "").objects(&node), bench.objects(&node)];
    both.iter_mut().for_each(|objects| node.submit(context, objects).unwrap());
    node.read(both[1][0][0] as u32, 1);
    let report = node.report();
    assert_eq!((report.launches.len(), node.resets(context)), (1, 1));
    assert!(report.violations[0].message.contains("heartbeat"), "{report:?}");
    assert_eq!(node.submit(context, &mut both[0]), Err(Errno::EIO));
}

#[test]
fn closing_a_context_that_is_not_persistent_drops_its_batches() {
    for gpu in ["hsw", "bdw"] {
        let node = Node::open(crate::node::settings(gpu));
        assert_eq!(context_without(&node, PERSISTENCE), Err(Errno::ENODEV));
    }
    for (parameter, survives) in [(PERSISTENCE, false), (RECOVERABLE, true)] {
        // The first batch holds the engine for as long as the host leaves a semaphore unset.
        let bench = Bench::new("");
        let blocker = Bench::new("");
        let wait_for_one = vec![0x0e00_c002, 1, DATA, 0];
        let blocker = blocker.with(|blocker| blocker.batch = Some(wait_for_one));
        let node = Node::open(bench.settings.clone());
        let context = context_without(&node, parameter).unwrap();
        let mut first = blocker.objects(&node);
        let mut second = bench.objects(&node);
        let [.., semaphore, _] = node.ioctl(0x5e, [first[0][0], 0, 4096, 0, 0]).unwrap();
        node.submit(0, &mut first).unwrap();
        node.submit(context, &mut second).unwrap();
        node.ioctl(CONTEXT_DESTROY, [context]).unwrap();
        // SAFETY: the object is mapped there.
        unsafe { (semaphore as *mut u32).write_volatile(1) };
        node.read(second[0][0] as u32, 1);
        assert_eq!(node.report().launches.len(), usize::from(survives));
    }
}
