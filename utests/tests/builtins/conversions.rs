//! Conversions between every pair of types, in every mode.

use crate::lanes::{Case, FLOATS, INTEGERS, Reference, Scalar, WIDTHS, assert_exact};
use std::cmp::Ordering;

pub const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// The right bits, found by bisection: the magnitudes of floats are in the order of their bits.
pub fn to_float(to: Scalar, from: Scalar, bits: u64, rounding: &str) -> u64 {
    let number = if from.is_float() { from.real(bits) } else { from.whole(bits) as f64 };
    if !number.is_finite() {
        return to.near(number);
    }
    // What an integer lost in becoming `number`.
    let lost =
        if from.is_float() { 0.0 } else { (from.whole(bits).abs() - number.abs() as i128) as f64 };
    let excess = |candidate: f64| number.abs() - candidate + lost;
    let infinity = to.near(f64::INFINITY);
    let (mut below, mut above) = (0, infinity);
    while above - below > 1 {
        let middle = below + (above - below) / 2;
        *(if excess(to.real(middle)) >= 0.0 { &mut below } else { &mut above }) = middle;
    }
    let gap = if above == infinity {
        to.real(below) - to.real(below - 1)
    } else {
        to.real(above) - to.real(below)
    };
    let rest = excess(to.real(below));
    let outwards = match rounding {
        "_rtz" => false,
        "_rtp" => number > 0.0,
        "_rtn" => number < 0.0,
        _ => (2.0 * rest).total_cmp(&gap).then((below & 1).cmp(&0)) == Ordering::Greater,
    };
    (below + u64::from(rest > 0.0 && outwards))
        | u64::from(number.is_sign_negative()) << (to.bits - 1)
}

fn to_integer(to: Scalar, from: Scalar, bits: u64, rounding: &str, saturate: bool) -> Option<u64> {
    if !from.is_float() {
        return Some(if saturate {
            to.saturate(from.whole(bits))
        } else {
            to.wrap(from.whole(bits))
        });
    }
    let number = from.real(bits);
    let whole = match rounding {
        "_rte" => number.round_ties_even(),
        "_rtp" => number.ceil(),
        "_rtn" => number.floor(),
        _ => number,
    } as i128;
    let fits = to.whole(to.wrap(whole)) == whole && !number.is_nan();
    (saturate || fits).then(|| to.saturate(whole))
}

fn check(targets: &[Scalar], sources: &[Scalar], roundings: &[&'static str]) {
    let mut tests = Vec::new();
    for (&to, &from) in targets.iter().flat_map(|to| sources.iter().map(move |from| (to, from))) {
        for saturate in [false, true].into_iter().filter(|&saturate| !(saturate && to.is_float())) {
            for &rounding in roundings {
                let lanes = WIDTHS[tests.len() % 4];
                let name =
                    format!("convert_{}{}", to.vector(lanes), if saturate { "_sat" } else { "" });
                let reference: Reference = Box::new(move |x| match to.is_float() {
                    true => Some(to_float(to, from, x[0], rounding)),
                    false => to_integer(to, from, x[0], rounding, saturate),
                });
                tests.push((
                    Case::new(&format!("{name}{rounding}(x)"), lanes, to, &[from], 200),
                    reference,
                ));
            }
        }
    }
    assert_exact(tests, "");
}

#[test]
fn between_integers() {
    check(&INTEGERS, &INTEGERS, &[""]);
}

#[test]
fn from_floats_to_integers() {
    check(&INTEGERS, &FLOATS, &ROUNDINGS);
}

#[test]
fn to_floats() {
    check(&FLOATS, &[&INTEGERS[..], &FLOATS].concat(), &ROUNDINGS);
}

#[test]
fn a_cast_from_double_to_half_rounds_once() {
    let [half, _, double] = FLOATS;
    let mut case = Case::new("(half)x", 1, half, &[double], 50);
    case.rows[0][0] = (1.0 + 2f64.powi(-11) + 2f64.powi(-40)).to_bits();
    assert_exact(vec![(case, Box::new(move |x| Some(to_float(half, double, x[0], ""))))], "");
}
