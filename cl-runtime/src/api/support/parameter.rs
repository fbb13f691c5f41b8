//! How a C argument becomes the value that an entry point's body sees.

use super::call::Call;
use crate::core::error::Result;

/// What the signature says about an argument.
#[derive(Clone, Copy)]
pub struct Label<Len = ()> {
    /// The parameter's name in the specification, for the reasons of errors.
    pub name: &'static str,
    pub len: Len,
}

/// The argument that counts the items behind a pointer, as `#[len(...)]` names it.
#[derive(Clone, Copy)]
pub struct Count<Number> {
    pub name: &'static str,
    pub value: Number,
}

/// A type that an entry point can give to one of its parameters.
pub trait Parameter: Sized {
    /// The parameter's type in C.
    type C;
    /// A [`Count`] for an array, and otherwise nothing.
    type Len;

    /// # Safety
    /// The argument must be what the documentation of `Self` says that the application promises,
    /// and the result must not outlast the call.
    unsafe fn receive(argument: Self::C, label: Label<Self::Len>, call: &Call) -> Result<Self>;
}

/// Types that reach the body unchanged.
macro_rules! unchanged {
    ($([$($generic:ident),*] $type:ty;)*) => {$(
        impl<$($generic),*> Parameter for $type {
            type C = Self;
            type Len = ();

            unsafe fn receive(argument: Self, _: Label, _: &Call) -> Result<Self> {
                Ok(argument)
            }
        }
    )*};
}

unchanged! {
    [] i32;
    [] u32;
    [] u64;
    [] usize;
    [T] *const T;
    [T] *mut T;
    [A, B] Option<unsafe extern "C" fn(A, B)>;
    [A, B, C] Option<unsafe extern "C" fn(A, B, C)>;
    [A, B, C, D] Option<unsafe extern "C" fn(A, B, C, D)>;
}
