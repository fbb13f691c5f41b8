//! The built-in functions, for every type, against references computed on the host.

mod conversions;
mod groups;
mod integers;
mod lanes;
mod maths;
mod vectors;
