//! Branches, masks, and the order in which threads run.

use std::collections::BTreeSet;

use crate::bench::*;

/// Runs code that finds its lane's number in r20, and leaves a result in r10, which starts at 0.
fn by_lane(code: &str) -> Vec<u32> {
    let start = "shr (16|M0) r20.0<1>:d r1.0<8;8,1>:d 2:w\n mov (16|M0) r10.0<1>:d 0:w";
    let code = code
        .replace("LANE", "r20.0<8;8,1>:d")
        .replace("ADD", "add (16|M0) r10.0<1>:d r10.0<8;8,1>:d");
    Bench::new(&format!("{start}\n{code}\n{STORE}")).results()[..16].to_vec()
}

fn each(result: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..16).map(result).collect()
}

#[test]
fn a_forward_goto_takes_the_lanes_whose_predicate_fails() {
    let code = "cmp (16|M0) (lt)f0.0 null<1>:d LANE 5:w\n (f0.0) goto (16|M0) JOIN JOIN\n ADD 1:w
        JOIN:\n join (16|M0) END\n END:\n ADD 10:w";
    assert_eq!(by_lane(code), each(|lane| 10 + u32::from(lane < 5)));
}

#[test]
fn a_backward_goto_takes_the_lanes_whose_predicate_holds() {
    let code = "TOP:
        ADD 1:w
        cmp (16|M0) (lt)f0.0 null<1>:d r10.0<8;8,1>:d LANE
        (f0.0) goto (16|M0) JOIN TOP
        JOIN:\n join (16|M0) END\n END:";
    assert_eq!(by_lane(code), each(|lane| lane.max(1)));
}

#[test]
fn structured_loops_break_and_branch_by_lane() {
    let code = "TOP:
        cmp (16|M0) (ge)f0.0 null<1>:d r10.0<8;8,1>:d LANE
        (f0.0) break (16|M0) LOOP LOOP
        and (16|M0) (ne)f0.1 null<1>:d LANE 1:w
        (f0.1) if (16|M0) ELSE ENDIF
        ADD 2:w
        else (16|M0) ENDIF ENDIF
        ELSE:\n ADD 1:w\n ENDIF:\n endif (16|M0) LOOP\n LOOP:\n while (16|M0) TOP";
    assert_eq!(by_lane(code), each(|lane| lane.next_multiple_of(2)));
}

#[test]
fn lanes_return_from_a_call_at_different_places() {
    let code = "cmp (16|M0) (lt)f0.0 null<1>:d LANE 12:w
        (f0.0) call (16|M0) r6.0 CALLEE
        ADD 100:w {Switch}
        (W) jmpi END
        CALLEE:
        ADD 1:w
        cmp (16|M0) (lt)f0.0 null<1>:d LANE 4:w
        (f0.0) ret (16|M0) r6.0
        ADD 1:w
        ret (16|M0) r6.0
        END:";
    assert_eq!(by_lane(code), each(|lane| [101, 102, 102, 100][lane as usize / 4]));
}

#[test]
fn the_right_mask_applies_to_the_last_thread_of_a_group() {
    let bench = Bench::new(&format!("mov (16|M0) r10.0<1>:d 1:w\n{STORE}"))
        .threads(1, 2)
        .with(|bench| bench.walker[13] = 7);
    let finished = bench.run();
    assert_eq!(finished.data.iter().position(|&value| value == 0), Some(19));
    let launch = &finished.report.launches[0];
    assert_eq!(
        (launch.work_items, launch.threads, launch.instructions, launch.messages, launch.bytes),
        (19, 2, 12, 4, 76)
    );
}

#[test]
fn registers_local_memory_and_scratch_start_poisoned() {
    for read in
        ["", "send (16|M0) r10:w r1 0xC 0x04205EFE\n", "(W) send (16|M0) r10:w r0 0xA 0x022C1000\n"]
    {
        let values = Bench::new(&format!("{read}{STORE}")).results();
        assert!(values[..16].iter().all(|&value| f32::from_bits(value).is_nan()), "{read}");
    }
}

#[test]
fn the_seed_varies_the_order_of_threads_and_groups() {
    let take_ticket = "(W) mov (1|M0) r4.0<1>:d 4000:w\n (W) send (1|M0) r10 r4 0xC 0x0210B500
        (W) mul (1|M0) r4.0<1>:d r0.1<0;1,0>:d 4:w
        (W) add (1|M0) r4.0<1>:d r4.0<0;1,0>:d r1.0<0;1,0>:d
        (W) sends (1|M0) null r4 r10 0x4C 0x02026E00";
    for (groups, threads) in [(9, 1), (1, 9)] {
        let order = |seed| {
            Bench::new(take_ticket)
                .threads(groups, threads)
                .with(|bench| bench.settings.seed = seed)
                .results()
        };
        assert_eq!(order(5), order(5));
        assert!(BTreeSet::from_iter((0..6).map(order)).len() > 3);
    }
}

#[test]
fn groups_that_spin_on_each_other_make_progress() {
    let rendezvous = "(W) mov (1|M0) r4.0<1>:d 0:w\n (W) send (1|M0) null r4 0xC 0x02009500
        AGAIN:
        (W) send (1|M0) r10 r4 0xC 0x02106E00
        (W) cmp (1|M0) (lt)f0.0 null<1>:d r10.0<0;1,0>:d 3:w
        (W&f0.0) jmpi AGAIN";
    assert_eq!(Bench::new(rendezvous).threads(3, 1).results()[0], 3);
}
