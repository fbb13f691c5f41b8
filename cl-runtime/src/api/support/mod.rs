//! What the entry points share: above all, the types that stand for C's pointers.

// Layer: a call and its parameters
pub mod call;
pub mod parameter;

// Layer: checked pointers
pub mod handle;
pub mod input;
pub mod output;

// Layer: arguments that many calls have
pub mod command;
pub mod flags;
pub mod info;
pub mod pointers;
pub mod properties;
pub mod range;
pub mod semaphore_properties;

// Layer: the wrapper around every entry point
pub mod entry;
