//! OpenCL C itself: what builds, what the log says of the rest, and what the constructs do.

mod constructs;
mod diagnostics;
mod options;

use utests::{buffer, build, read, run};

/// What `count` work-items of kernel `k` leave in its one argument, `words` ints that start as 0.
fn results(source: &str, options: &str, count: usize, words: usize) -> Vec<i32> {
    let out = buffer(&vec![0; words]);
    run(&build(source, options), "k", &[&out], &[count], &[count]);
    read(&out)
}
