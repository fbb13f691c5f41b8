//! What is refused before code is made.

pub mod needs;
pub mod refusals;
