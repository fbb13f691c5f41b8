//! A kernel that keeps any number of values live.

use crate::support::{code, words};
use gen_binary::Code;
use utests::*;

/// Whose the live values are.
#[derive(Clone, Copy)]
pub enum Values {
    PerItem,
    PerGroup,
}

/// Runs `pressure.cl` with this many live values, checks it, and returns its code.
pub fn stir(live: usize, whose: Values, options: &str) -> Code {
    const GROUP: usize = 21;
    const ROUNDS: u32 = 3;
    let options = match whose {
        Values::PerItem => format!("{options} -DLIVE={live}"),
        Values::PerGroup => format!("{options} -DLIVE={live} -DSHARED"),
    };
    let program = build(&kernel_source("pressure.cl"), &options);
    let input = words(live + 2 * GROUP);
    let out = buffer(&[0u32; 2 * GROUP]);
    run(&program, "stir", &[&buffer(&input), &out, &ROUNDS], &[2 * GROUP], &[GROUP]);
    let item = |i: usize| {
        let start = match whose {
            Values::PerItem => i,
            Values::PerGroup => i / GROUP,
        };
        let mut values = input[start..][..live].to_vec();
        for round in 0..ROUNDS {
            for n in 0..live {
                values[n] ^= values[(n + 1) % live].wrapping_add(round);
            }
        }
        values.into_iter().fold(0u32, |sum, x| sum.wrapping_mul(31).wrapping_add(x))
    };
    assert_same(&read(&out), &(0..2 * GROUP).map(item).collect::<Vec<_>>(), options);
    code(&program, "stir")
}
