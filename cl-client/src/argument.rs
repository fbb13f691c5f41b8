//! What a kernel can be given.

use bytemuck::Pod;

/// A buffer, [`Local`] memory, or a plain value (an array stands for a vector or a struct).
pub trait Argument {
    /// The argument's size, and its bytes unless it is local memory.
    fn encode(&self) -> (usize, Option<Vec<u8>>);
}

/// This many bytes for a `__local` pointer argument.
#[derive(Clone, Copy)]
pub struct Local(pub usize);

impl Argument for Local {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        (self.0, None)
    }
}

impl<T: Pod> Argument for T {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        (size_of::<T>(), Some(bytemuck::bytes_of(self).to_vec()))
    }
}
