//! Seeded random kernels with defined behaviour, checked against the same text compiled for the
//! host.
//!
//! Three rules keep a kernel defined, and keep it so when [`reduce`] cuts it down:
//! - each expression's own text guards its operands, or drops its result where that is open;
//! - a work-item writes only its own elements, and reads others' only between two barriers;
//! - barriers stand only where the whole group passes, which the host run verifies.

mod case;
mod expression;
mod host;
mod kernel;
mod place;
mod rare;
mod statement;
mod tree;
mod types;

pub use case::{Answer, Case, Failure};
pub use host::Host;
pub use kernel::{DEFAULT_SIZE, RandomKernel};

/// Cuts `kernel` down, as far as `still_fails` holds for its text.
pub fn reduce(mut kernel: RandomKernel, mut still_fails: impl FnMut(&str) -> bool) -> RandomKernel {
    let mut source = kernel.source();
    loop {
        let before = source.len();
        for statements in [true, false] {
            let mut index = 0;
            while let Some(candidates) = kernel.simplifications(index, statements) {
                let smaller = candidates.into_iter().find(|candidate| {
                    let text = candidate.source();
                    text.len() < source.len() && still_fails(&text)
                });
                match smaller {
                    Some(smaller) => (source, kernel) = (smaller.source(), smaller),
                    None => index += 1,
                }
            }
        }
        if source.len() == before {
            return kernel;
        }
    }
}
