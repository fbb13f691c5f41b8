//! What each structure holds, whatever the encoding.

pub mod media;
pub mod pipeline;
pub mod registers;
pub mod state;
pub mod streamer;
