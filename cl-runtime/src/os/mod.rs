//! What the runtime needs from the system, behind safe functions.

pub mod gl;
pub mod process;
pub mod settings;
pub mod span;
pub mod va;

pub use process::{
    at_exit, file_size_limit, fork_generation, library_path, now, print, spawn_thread, watch_forks,
};
