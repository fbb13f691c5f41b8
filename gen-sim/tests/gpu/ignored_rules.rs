//! A rule that is ignored is counted, and the work goes on to its right result.

use gen_sim::Rule;

use crate::bench::*;
use crate::node::Node;

fn increment(prelude: &str) -> Bench {
    Bench::new(&format!("{prelude}\n{LOAD}add (16|M0) r10.0<1>:d r10.0<8;8,1>:d 1:w\n{STORE}"))
}

fn ignoring(rules: &[&str], bench: Bench) -> Bench {
    let rules = rules.iter().map(|rule| rule.parse().unwrap()).collect();
    bench.with(|bench| bench.settings.ignored_rules = rules)
}

/// The first word of the data, and each rule with its count.
#[track_caller]
fn outcome(bench: Bench) -> (u32, Vec<(Rule, u64)>) {
    let Finished { data, report, resets } = bench.run();
    assert_eq!((report.violations, resets), (vec![], 0));
    (data[0], report.ignored.iter().map(|ignored| (ignored.rule, ignored.breaks)).collect())
}

#[test]
fn an_instruction_runs_only_if_all_that_it_breaks_is_ignored() {
    let twice_broken = || increment("and (4|M0) r20.0<1>:d (abs)r1.0<8;8,1>:d 1:w");
    assert_eq!(
        outcome(ignoring(&["1", "19"], twice_broken())),
        (1, vec![(Rule::Regions, 1), (Rule::Modifiers, 1)])
    );
    ignoring(&["1"], twice_broken()).breaks(Rule::Modifiers, "abs");
    ignoring(&["19"], twice_broken()).breaks(Rule::Regions, "no wider");
}

#[test]
fn breaks_of_running_threads_are_all_counted() {
    // Long enough to be spread over the host's cores.
    let signal_in_vain = format!(
        "(W) mov (1|M0) r90.0<1>:d 2000:d\n AGAIN:
        (W) add (1|M0) (gt)f0.0 r90.0<1>:d r90.0<0;1,0>:d -1:w\n (W&f0.0) jmpi AGAIN
        {SIGNAL}{WAIT} send (16|M0) null:w r1 0xC 0x04008500"
    );
    let bench = Bench::new(&signal_in_vain).threads(200, 1);
    let bench = bench.with(|bench| bench.descriptor[6] &= !(1 << 21));
    assert_eq!(outcome(ignoring(&["34"], bench)), (200, vec![(Rule::Barriers, 200)]));
}

#[test]
fn commands_and_submissions_go_on() {
    let unflushed = increment("").then(|bench| bench.set_up());
    assert_eq!(outcome(ignoring(&["45"], unflushed)).0, 1);

    let bench = ignoring(&["50"], increment(""));
    let node = Node::open(bench.settings.clone());
    let mut objects = bench.objects(&node);
    node.submit_bytes(0, &mut objects, 4092).unwrap();
    assert_eq!(node.read(objects[0][0] as u32, 1), [1]);
    assert!(node.report().ignored[0].first.contains("multiples of 8"));
}

#[test]
fn a_payload_that_falls_short_reads_as_zero() {
    let short = increment("").with(|bench| bench.walker[2] = 32);
    assert_eq!(outcome(ignoring(&["48"], short)), (1, vec![(Rule::StateLimits, 1)]));
}

#[test]
fn a_hang_still_ends() {
    let endless = Bench::new("AGAIN:\n (W) jmpi AGAIN").with(|it| it.settings.watchdog = 1000);
    ignoring(&["50"], endless).breaks(Rule::Submission, "has not ended");
    ignoring(&["34"], Bench::new(WAIT)).breaks(Rule::Barriers, "deadlock");
}
