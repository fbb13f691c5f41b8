//! Khronos's sub-group extensions, in control flow that leaves some lanes idle.

use crate::support::{rows, sub_group_builds, words};
use utests::spirv::Producer;
use utests::*;

/// At each width, the last sub-group is partial. At 32 it has lanes in both halves.
const GROUP: usize = 53;
const ITEMS: usize = 2 * GROUP;
const CLUSTER: usize = 4;

#[derive(Clone, Copy)]
struct Element {
    name: &'static str,
    /// As `long`s, to which infinities saturate.
    lowest: i64,
    highest: i64,
    wrap: fn(i64) -> i64,
    is_integer: bool,
}

macro_rules! integer {
    ($name:literal, $ty:ty) => {
        Element {
            name: $name,
            lowest: <$ty>::MIN as i64,
            highest: <$ty>::MAX as i64,
            wrap: |x| x as $ty as i64,
            is_integer: true,
        }
    };
}

const INT: Element = integer!("int", i32);
const ULONG: Element = integer!("ulong", u64);

const fn float(name: &'static str) -> Element {
    Element { name, lowest: i64::MIN, highest: i64::MAX, wrap: |x| x, is_integer: false }
}

impl Element {
    fn defines(self, simd: usize) -> String {
        let kind = if self.is_integer { "-DINTEGER" } else { "" };
        format!("-cl-std=CL2.0 -DT={} -DSIZE={simd} {kind}", self.name)
    }

    fn inputs(self) -> Vec<i32> {
        let least = if self.lowest == 0 { 0 } else { -7 };
        words(ITEMS).iter().map(|word| least + (word % 15) as i32).collect()
    }
}

/// A lane and its input.
type Member = (usize, i64);

/// What one work-item can see.
struct View {
    own: Member,
    /// Its whole sub-group, and those of them on its side of the branch.
    all: Vec<Member>,
    running: Vec<Member>,
}

impl View {
    /// The reduction, the inclusive and exclusive scans, and the cluster's reduction.
    fn combine(&self, of: fn(i64) -> i64, combine: fn(i64, i64) -> i64, identity: i64) -> [i64; 4] {
        let own = self.own.0;
        let among = |is_in: &dyn Fn(usize) -> bool| {
            let members = self.running.iter().filter(|member| is_in(member.0));
            members.map(|member| of(member.1)).reduce(combine).unwrap_or(identity)
        };
        [
            among(&|_| true),
            among(&|lane| lane <= own),
            among(&|lane| lane < own),
            among(&|lane| lane / CLUSTER == own / CLUSTER),
        ]
    }
}

fn ballot(members: &[Member], holds: impl Fn(i64) -> bool) -> i64 {
    members.iter().filter(|member| holds(member.1)).map(|member| 1 << member.0).sum()
}

/// Runs a kernel that has `ON_EACH_SIDE`, of whose running work-items `model` gives the results.
fn check_sides(
    program: &Program,
    kernel: &str,
    simd: usize,
    input: &[i32],
    what: &str,
    model: impl Fn(&View) -> Vec<i64>,
) {
    let sides: Vec<u32> = words(ITEMS).iter().map(|word| (word >> 8) % 5 / 2).collect();
    let item = |item: usize| {
        let first = item - item % GROUP % simd;
        let thread = first..(first + simd).min((item / GROUP + 1) * GROUP);
        let member = |other: usize| (other - first, i64::from(input[other]));
        let running = thread.clone().filter(|&other| sides[other] == sides[item]);
        let all = thread.map(member).collect();
        let results =
            model(&View { own: member(item), all, running: running.map(member).collect() });
        if sides[item] < 2 { results } else { vec![0; results.len()] }
    };
    let expected = rows((0..ITEMS).map(item));
    let out = buffer(&vec![0i64; expected.len()]);
    run(program, kernel, &[&buffer(&sides), &buffer(input), &out], &[ITEMS], &[GROUP]);
    assert_same(&read(&out), &expected, what);
}

fn check_arithmetic(program: &Program, element: Element, simd: usize, what: &str) {
    check_sides(program, "arithmetic", simd, &element.inputs(), what, |view| {
        let values = || view.running.iter().map(|member| member.1);
        let first = view.running[0].1;
        let factor = |n| if n == 7 { 2 } else { 1 - 2 * (n & 1) };
        let mut results = vec![
            [first, values().all(|x| x == first).into(), 1, values().sum()],
            view.combine(|x| x, |a, b| a + b, 0),
            view.combine(factor, |a, b| a * b, 1),
            view.combine(|x| x, i64::min, element.highest),
            view.combine(|x| x, i64::max, element.lowest),
        ];
        if element.is_integer {
            results.push(view.combine(|x| x, |a, b| a & b, -1));
            results.push(view.combine(|x| x, |a, b| a | b, 0));
            results.push(view.combine(|x| x, |a, b| a ^ b, 0));
        }
        results.into_iter().flatten().map(element.wrap).collect()
    });
}

fn check_moves(program: &Program, simd: usize, what: &str) {
    let input = Vec::from_iter(0..2 * simd as i32);
    let item = |item: usize| {
        let group = item / simd;
        let lane = item % simd;
        let sources = [
            lane * 5 % simd,
            lane ^ (simd / 2 + 1),
            if lane + 3 < simd { lane + 3 } else { lane },
            lane.checked_sub(3).unwrap_or(lane),
            (lane + simd - 3) % simd,
            lane / CLUSTER * CLUSTER + (lane + 5) % CLUSTER,
            simd - 2,
            simd - 1 - group,
            simd / 2,
        ];
        sources.map(|source| (group * simd + source) as i64)
    };
    let expected = rows((0..input.len()).map(item));
    let out = buffer(&vec![0i64; expected.len()]);
    run(program, "moves", &[&buffer(&input), &out], &[input.len()], &[simd]);
    assert_same(&read(&out), &expected, what);
}

fn check_ballots(program: &Program, simd: usize, what: &str) {
    check_sides(program, "ballots", simd, &INT.inputs(), what, |view| {
        let View { own: (lane, n), ref all, ref running } = *view;
        let lanes = (1i64 << simd) - 1;
        let given = 0x9c3a_5e74 & lanes;
        let own = 1i64 << lane;
        let earlier = own - 1;
        let count = |bits: i64| i64::from(bits.count_ones());
        let results = [
            ballot(all, |x| x > 0),
            ballot(running, |x| x > 0),
            0,
            ballot(running, |_| true),
            (running[0].0 == lane).into(),
            running.iter().all(|member| member.1 > -7).into(),
            running.iter().any(|member| member.1 == 7).into(),
            given >> lane & 1,
            given >> (n & 7) & 1,
            count(given),
            count(given & (earlier | own)),
            count(given & earlier),
            given.trailing_zeros().into(),
            given.ilog2().into(),
            own,
            earlier,
            earlier | own,
            lanes & !(earlier | own),
            lanes & !earlier,
            0,
            ballot(running, |x| x & n & 1 == 1),
            ballot(running, |x| x & 3 >= n & 3),
        ];
        let logical = [
            view.combine(|x| (x & 6 != 0).into(), |a, b| a & b, 1),
            view.combine(|x| (x & 4 != 0).into(), |a, b| a | b, 0),
            view.combine(|x| (x & 2 != 0).into(), |a, b| a ^ b, 0),
        ];
        [&results, logical.as_flattened()].concat()
    });
}

/// Each type takes some of the builds, in turn.
fn check_elements(elements: &[Element]) {
    for (turn, element) in elements.iter().enumerate().filter(|(_, it)| has_type(it.name)) {
        for (simd, extra) in sub_group_builds().into_iter().skip(turn % 2).step_by(2) {
            let options = format!("{} {extra}", element.defines(simd));
            let program = build(&kernel_source("non_uniform.cl"), &options);
            check_arithmetic(&program, *element, simd, &options);
            check_moves(&program, simd, &options);
        }
    }
}

#[test]
fn narrow_integers_combine_and_move() {
    check_elements(&[
        integer!("char", i8),
        integer!("uchar", u8),
        integer!("short", i16),
        integer!("ushort", u16),
    ]);
}

#[test]
fn wide_integers_combine_and_move() {
    check_elements(&[INT, integer!("uint", u32), integer!("long", i64), ULONG]);
}

#[test]
fn floats_combine_and_move() {
    check_elements(&["half", "float", "double"].map(float));
}

#[test]
fn ballots_see_the_lanes_that_run_where_they_stand() {
    for (simd, extra) in sub_group_builds().into_iter().chain([(16, "-cl-opt-disable")]) {
        let options = format!("-DT=int -DSIZE={simd} -DBALLOTS {extra}");
        check_ballots(&build(&kernel_source("non_uniform.cl"), &options), simd, &options);
    }
}

#[test]
fn spirv_gives_what_the_source_does() {
    let (simd, _) = sub_group_builds().pop().unwrap();
    // If it optimised, LLVM 15 would merge the two sides of the branch.
    let translated = |options: &str| {
        let source = kernel_source("non_uniform.cl");
        device()
            .build_il(&Producer::Translator("-O0").compile(&source, options).unwrap(), "")
            .unwrap()
    };
    for element in [INT, ULONG, float("float")] {
        let program = translated(&element.defines(simd));
        check_arithmetic(&program, element, simd, element.name);
        check_moves(&program, simd, element.name);
    }
    check_ballots(&translated(&format!("{} -DBALLOTS", INT.defines(simd))), simd, "ballots");
}
