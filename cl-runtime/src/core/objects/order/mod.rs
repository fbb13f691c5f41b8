//! Turns a queue's ordering rules into dependencies for the scheduler.

// Layer: each kind of queue
pub mod barriers;
pub mod lanes;
