//! Text for the user, written from inside the application's process.

use std::fmt::Display;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

/// The file is not kept open, so the application never meets a descriptor of ours.
pub fn append(path: &Path, text: &str) {
    let file = OpenOptions::new().append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        warn(&format_args!("cannot write {}: {error}", path.display()));
    }
}

pub fn warn(message: &dyn Display) {
    // With standard error closed there is nobody to tell.
    io::stderr().write_all(format!("cruller sim: {message}\n").as_bytes()).ok();
}
