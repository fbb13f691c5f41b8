//! Facts about a function that passes rely on.

pub mod cfg;
