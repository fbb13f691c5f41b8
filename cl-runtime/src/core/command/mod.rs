//! What can be enqueued. A [`Command`] is data: it never changes, and running it does not use it up.

// Layer: the parts of a command
pub mod operand;
pub mod range;
// Layer: how a range is divided
mod private;
pub mod walk;
// Layer: launches
pub mod launch;
// Layer: what is made of a launch
pub mod parent;
pub mod printf;
pub mod walker;
// Layer: the commands
mod kinds;
pub mod mailbox;
pub mod specialize;
// Layer: copies and fills
pub mod transfer;
// Layer: the kernels that do them
pub mod mover;
// Layer: which of them are used
pub mod route;

pub use kinds::{Call, Command};
