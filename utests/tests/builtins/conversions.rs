//! Conversions between every pair of types, in every mode.

use crate::case::{Case, Reference, WIDTHS, assert_exact};
use crate::rounding::{ROUNDINGS, to_float};
use crate::scalar::{DOUBLE, FLOATS, HALF, INTEGERS, Scalar};

/// What becomes of a number that its new type cannot hold.
#[derive(Clone, Copy, PartialEq)]
enum Overflow {
    Plain,
    Saturated,
}

fn to_integer(
    to: Scalar,
    from: Scalar,
    bits: u64,
    rounding: &str,
    overflow: Overflow,
) -> Option<u64> {
    if !from.is_float() {
        return Some(match overflow {
            Overflow::Plain => to.wrap(from.whole(bits)),
            Overflow::Saturated => to.saturate(from.whole(bits)),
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
    (overflow == Overflow::Saturated || fits).then(|| to.saturate(whole))
}

fn conversion(
    to: Scalar,
    from: Scalar,
    lanes: usize,
    overflow: Overflow,
    rounding: &'static str,
) -> (Case, Reference) {
    let suffix = if overflow == Overflow::Saturated { "_sat" } else { "" };
    let call = format!("convert_{}{suffix}{rounding}(x)", to.vector(lanes));
    let reference: Reference = if to.is_float() {
        Box::new(move |x| Some(to_float(to, from, x[0], rounding)))
    } else {
        Box::new(move |x| to_integer(to, from, x[0], rounding, overflow))
    };
    (Case::new(&call, lanes, to, &[from], 200), reference)
}

fn check(targets: &[Scalar], sources: &[Scalar], roundings: &[&'static str]) {
    let mut tests = Vec::new();
    for &to in targets {
        let overflows: &[Overflow] = if to.is_float() {
            &[Overflow::Plain]
        } else {
            &[Overflow::Plain, Overflow::Saturated]
        };
        for &from in sources {
            for &overflow in overflows {
                for &rounding in roundings {
                    tests.push(conversion(to, from, WIDTHS[tests.len() % 4], overflow, rounding));
                }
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
    let mut case = Case::new("(half)x", 1, HALF, &[DOUBLE], 50);
    case.rows[0][0] = (1.0 + 2f64.powi(-11) + 2f64.powi(-40)).to_bits();
    assert_exact(vec![(case, Box::new(|x| Some(to_float(HALF, DOUBLE, x[0], ""))))], "");
}
