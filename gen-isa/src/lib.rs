//! The Gen instruction set.
