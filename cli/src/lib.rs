//! The cruller command.
