use super::parse;
use crate::ir::{Function, Op, Value};
use crate::layout::{self, Layout};

const CONDITIONS: &str = "b0:
    %0:i16 = local_id.0
    %1:bool = cmp.lt_u %0, 3:i16
    %2:i32 = group_id.0
    %3:bool = cmp.lt_u %2, 3:i32";
const DIVERGENT: &str = "%1";
const UNIFORM: &str = "%3";

fn laid_out(body: &str, condition: &str) -> (Function, Layout) {
    let mut function = parse(&format!("{CONDITIONS}\n{}", body.replace('?', condition)));
    layout::shape_loops(&mut function);
    let layout = layout::run(&mut function);
    function.verify().unwrap();
    (function, layout)
}

#[test]
fn a_join_varies_only_after_a_divergent_branch() {
    let body = "branch ?, b1, b2(1:i32)
        b1:
            %4:i32 = add %2, 1:i32
            jump b2(%4)
        b2(%5:i32):
            store.local.4 0:i32, %5";
    for (condition, is_uniform) in [(UNIFORM, true), (DIVERGENT, false)] {
        let (_, layout) = laid_out(body, condition);
        assert!(layout.uniformity.is_uniform(Value(4)));
        assert_eq!(layout.uniformity.is_uniform(Value(5)), is_uniform);
    }
}

#[test]
fn a_counter_is_uniform_inside_a_divergent_loop_and_varies_after_it() {
    let body = "jump b1(0:i32)
        b1(%4:i32):
            %5:i32 = add %4, 1:i32
            branch ?, b1(%5), b2
        b2:
            store.local.4 0:i32, %5";
    for (condition, is_uniform) in [(UNIFORM, true), (DIVERGENT, false)] {
        let (function, layout) = laid_out(body, condition);
        let store = function.insts().find(|inst| matches!(inst.op, Op::Store(_))).unwrap();
        assert!(layout.uniformity.is_uniform(Value(5)));
        assert_eq!(layout.uniformity.is_uniform(store.args[1]), is_uniform);
    }
}

#[test]
fn entering_a_loop_at_two_places_makes_its_counter_vary() {
    let body = "branch ?, b1(0:i32), b2(1:i32)
        b1(%4:i32):
            jump b2(%4)
        b2(%5:i32):
            %6:i32 = add %5, 1:i32
            store.local.4 0:i32, %6
            branch %3, b1(%6), b3
        b3:
            return";
    assert!(laid_out(body, UNIFORM).1.uniformity.is_uniform(Value(6)));
    assert!(!laid_out(body, DIVERGENT).1.uniformity.is_uniform(Value(6)));
}

#[test]
fn only_a_barrier_that_lanes_reach_apart_is_soft_masked() {
    let is_soft = |body, condition| !laid_out(body, condition).1.frontiers.resumptions().is_empty();
    let two_back_edges = "jump b1
        b1:
            store.local.4 0:i32, %2
            jump b2
        b2:
            barrier.local
            branch ?, b2, b3
        b3:
            branch %3, b1, b4
        b4:
            return";
    assert!(is_soft(two_back_edges, DIVERGENT));
    assert!(!is_soft(two_back_edges, UNIFORM));

    let after_a_join = "branch ?, b1, b2
        b1:
            store.local.4 0:i32, %2
            jump b2
        b2:
            barrier.local";
    assert!(!is_soft(after_a_join, DIVERGENT));
    let after_an_early_return = "branch ?, b1, b2\nb1:\nbarrier.local\nb2:";
    assert!(!is_soft(after_an_early_return, DIVERGENT));
}
