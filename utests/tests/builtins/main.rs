//! The built-in functions, for every type, against references computed on the host.

// Layer: numbers, and expressions on them.
mod accuracy;
mod case;
mod rounding;
mod scalar;

// Layer: the tests.
mod conversions;
mod groups;
mod integers;
mod maths;
mod vectors;
