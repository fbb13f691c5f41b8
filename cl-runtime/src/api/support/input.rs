//! Pointers through which a call reads. Each type states what the application promises of its
//! pointer, and is safe to use on the strength of that.

use super::call::Call;
use super::parameter::{Count, Label, Parameter};
use crate::core::error::{Result, ensure, error};
use libc::{c_char, c_void};
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};
use std::borrow::Cow;
use std::ffi::CStr;
use std::fmt::LowerHex;
use std::marker::PhantomData;
use std::slice;

/// C's pointer to an array that is only read. A few prototypes leave out the `const`.
pub trait ArrayPointer<T> {
    fn into_const(self) -> *const T;
}

impl<T> ArrayPointer<T> for *const T {
    fn into_const(self) -> *const T {
        self
    }
}

impl<T> ArrayPointer<T> for *mut T {
    fn into_const(self) -> *const T {
        self
    }
}

/// Null, or as many items as another argument counts.
pub struct Array<T, Pointer = *const T> {
    items: *const T,
    label: Label<Count<cl_uint>>,
    prototype: PhantomData<Pointer>,
}

/// An [`Array`] whose prototype lacks the `const`.
pub type MutArray<T> = Array<T, *mut T>;

impl<T, Pointer: ArrayPointer<T>> Parameter for Array<T, Pointer> {
    type C = Pointer;
    type Len = Count<cl_uint>;

    unsafe fn receive(items: Pointer, label: Label<Self::Len>, _: &Call) -> Result<Self> {
        Ok(Array { items: items.into_const(), label, prototype: PhantomData })
    }
}

impl<T, Pointer> Array<T, Pointer> {
    pub fn name(&self) -> &'static str {
        self.label.name
    }

    /// The items, unless the pointer is null.
    pub fn get(&self) -> Option<&[T]> {
        let count = self.label.len.value as usize;
        // SAFETY: an `Array` that is not null has `count` items for the length of the call.
        (!self.items.is_null()).then(|| unsafe { slice::from_raw_parts(self.items, count) })
    }

    /// The items of an array that may be absent. The count must agree with the pointer, or else the
    /// call fails with `code`.
    pub fn optional(&self, code: cl_int) -> Result<&[T]> {
        let Label { name, len: Count { name: count_name, value: count } } = self.label;
        if self.items.is_null() {
            ensure!(count == 0, code, "{count_name} is {count}, but {name} is null");
        } else {
            ensure!(count != 0, code, "{count_name} is 0, but {name} is not null");
        }
        Ok(self.get().unwrap_or_default())
    }

    /// The items of an array that must not be empty.
    pub fn required(&self) -> Result<&[T]> {
        let count = self.label.len;
        ensure!(count.value != 0, CL_INVALID_VALUE, "{} is 0", count.name);
        self.optional(CL_INVALID_VALUE)
    }
}

/// Null, or as many bytes as another argument counts. A caller that knows the size to expect checks
/// it before it takes the bytes.
pub struct Bytes {
    start: *const c_void,
    label: Label<Count<usize>>,
}

impl Parameter for Bytes {
    type C = *const c_void;
    type Len = Count<usize>;

    unsafe fn receive(start: Self::C, label: Label<Self::Len>, _: &Call) -> Result<Self> {
        Ok(Bytes { start, label })
    }
}

impl Bytes {
    pub fn len(&self) -> usize {
        self.label.len.value
    }

    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }

    pub fn get(&self) -> Option<&[u8]> {
        // SAFETY: `Bytes` that are not null have that length for the length of the call.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.start.cast(), self.len()) })
    }

    pub fn required(&self) -> Result<&[u8]> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "{} is null", self.label.name))
    }
}

/// Null, or a string with a terminator.
pub struct Text {
    start: *const c_char,
    name: &'static str,
}

impl Parameter for Text {
    type C = *const c_char;
    type Len = ();

    unsafe fn receive(start: Self::C, label: Label, _: &Call) -> Result<Self> {
        Ok(Text { start, name: label.name })
    }
}

impl Text {
    pub fn get(&self) -> Option<Cow<'_, str>> {
        // SAFETY: a `Text` that is not null has a terminator.
        (!self.start.is_null()).then(|| unsafe { CStr::from_ptr(self.start) }.to_string_lossy())
    }

    pub fn required(&self) -> Result<Cow<'_, str>> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "{} is null", self.name))
    }
}

/// Null, or one `T`, which C may spell as a pointer to its first `Item`.
pub struct In<T, Item = T> {
    value: *const T,
    name: &'static str,
    prototype: PhantomData<Item>,
}

/// An origin or a region.
pub type Coordinates = In<[usize; 3], usize>;

impl<T, Item> Parameter for In<T, Item> {
    type C = *const Item;
    type Len = ();

    unsafe fn receive(value: Self::C, label: Label, _: &Call) -> Result<Self> {
        Ok(In { value: value.cast(), name: label.name, prototype: PhantomData })
    }
}

impl<T, Item> In<T, Item> {
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The value. Without one, the call fails with `code`.
    pub fn required(&self, code: cl_int) -> Result<&T> {
        // SAFETY: an `In` that is not null points at a `T` for the length of the call.
        unsafe { self.value.as_ref() }.ok_or_else(|| error!(code, "{} is null", self.name))
    }
}

impl Coordinates {
    /// # Safety
    /// The pointer is not null, and the application has given a fourth coordinate.
    pub unsafe fn following(&self) -> usize {
        // SAFETY: the caller vouches for an item after the three.
        unsafe { self.value.add(1).cast::<usize>().read() }
    }
}

/// Null, or names that each have a value, up to a name of zero.
pub struct PropertyList<T>(*const T);

impl<T> Parameter for PropertyList<T> {
    type C = *const T;
    type Len = ();

    unsafe fn receive(list: Self::C, _: Label, _: &Call) -> Result<Self> {
        Ok(PropertyList(list))
    }
}

impl<T: Copy + Default + PartialEq + LowerHex> PropertyList<T> {
    /// The list with its terminator, or nothing for a null pointer. If a name is repeated, the call
    /// fails with `code`.
    pub fn read(&self, code: cl_int) -> Result<Vec<T>> {
        let mut list = Vec::new();
        while !self.0.is_null() && list.len() % 2 == 0 {
            // SAFETY: no name so far was zero, so the list goes on.
            let name = unsafe { *self.0.add(list.len()) };
            let is_new = list.iter().step_by(2).all(|&earlier| earlier != name);
            ensure!(is_new, code, "properties has the name {name:#x} twice");
            list.push(name);
            if name != T::default() {
                // SAFETY: a name that is not zero has a value.
                list.push(unsafe { *self.0.add(list.len()) });
            }
        }
        Ok(list)
    }
}

/// A pointer that goes back to the application's callback untouched.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: the driver never follows it, and callbacks must be ready to run on any thread.
unsafe impl Send for UserData {}
// SAFETY: sharing it gives only copies of the address.
unsafe impl Sync for UserData {}

impl Parameter for UserData {
    type C = *mut c_void;
    type Len = ();

    unsafe fn receive(pointer: Self::C, _: Label, _: &Call) -> Result<Self> {
        Ok(UserData(pointer))
    }
}

impl UserData {
    pub fn get(self) -> *mut c_void {
        self.0
    }

    /// Fails if there is data, but no callback to give it to.
    pub fn check_has_callback<F>(self, pfn_notify: &Option<F>) -> Result {
        let is_wanted = pfn_notify.is_some() || self.0.is_null();
        ensure!(is_wanted, CL_INVALID_VALUE, "user_data is given, but pfn_notify is null");
        Ok(())
    }
}
