//! The `cruller` command, as a user types it.

// Layer: what the tests share.
mod desk;

// Layer: the tests.
mod compile;
mod controls;
mod demo;
mod doctor;
mod install;
mod logging;
mod sim;
