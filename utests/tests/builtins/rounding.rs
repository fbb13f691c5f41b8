//! Rounds to a floating-point type on the host, in each mode.

use crate::scalar::Scalar;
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
    let mut below = 0;
    let mut above = infinity;
    while above - below > 1 {
        let middle = below + (above - below) / 2;
        if excess(to.real(middle)) >= 0.0 {
            below = middle;
        } else {
            above = middle;
        }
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
    let magnitude = below + u64::from(rest > 0.0 && outwards);
    magnitude | u64::from(number.is_sign_negative()) << (to.bits - 1)
}
