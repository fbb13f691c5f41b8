//! Programs.

pub mod constants;
pub mod executable;
pub mod pace;
pub mod pointer;
pub mod value;
