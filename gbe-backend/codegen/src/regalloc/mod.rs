//! Register allocation: coalesce, spill until the pressure fits, assign, and check the outcome.

// Layer: live ranges, the calling convention and the outcome
mod allocation;
mod calls;
mod ranges;

// Layer: the steps
mod assign;
mod banks;
mod coalesce;
mod reschedule;
mod spill;
mod tuples;

// Layer: the search for an allocation, its proof and its report
mod check;
mod report;
mod search;

pub use allocation::{Allocation, Routine};
pub use calls::Window;
pub use check::check;
pub use coalesce::coalesce;
pub use ranges::peak_pressure;
pub use report::Report;
pub use reschedule::reschedule;
pub use search::allocate;
