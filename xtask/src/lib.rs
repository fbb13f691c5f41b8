//! Long validation runs and benchmarks.
