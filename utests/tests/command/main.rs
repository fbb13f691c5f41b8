//! The `cruller` command, as a user types it.

// Layer: what the tests share.
mod desk;
mod guest;

// Layer: the tests.
mod checker;
mod compile;
mod controls;
mod debugger;
mod demo;
mod doctor;
mod install;
mod logging;
mod profiler;
mod sim;
