//! Pointers through which a call writes its results.

use super::call::Call;
use super::parameter::{Count, Label, Parameter};
use crate::core::error::{Result, ensure};
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};
use std::ptr;

/// Null, or room for one `T`.
pub struct Out<T> {
    place: *mut T,
    name: &'static str,
}

impl<T> Parameter for Out<T> {
    type C = *mut T;
    type Len = ();

    unsafe fn receive(place: Self::C, label: Label, _: &Call) -> Result<Self> {
        Ok(Out { place, name: label.name })
    }
}

impl Out<cl_int> {
    /// # Safety
    /// `place` is null, or has room for a status for as long as the result lasts.
    pub unsafe fn errcode_ret(place: *mut cl_int) -> Out<cl_int> {
        Out { place, name: "errcode_ret" }
    }
}

impl<T> Out<T> {
    /// For a result that the call has no parameter for.
    pub fn unwanted() -> Out<T> {
        Out { place: ptr::null_mut(), name: "the result" }
    }

    pub fn is_wanted(&self) -> bool {
        !self.place.is_null()
    }

    pub fn require(&self) -> Result {
        ensure!(self.is_wanted(), CL_INVALID_VALUE, "{} is null", self.name);
        Ok(())
    }

    pub fn put(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: an `Out` that is not null has room for a `T` for the length of the call.
            unsafe { self.place.write_unaligned(value) };
        }
    }
}

/// Null, or room for as many items as another argument counts.
pub struct OutArray<T> {
    places: *mut T,
    label: Label<Count<cl_uint>>,
}

impl<T> Parameter for OutArray<T> {
    type C = *mut T;
    type Len = Count<cl_uint>;

    unsafe fn receive(places: Self::C, label: Label<Self::Len>, _: &Call) -> Result<Self> {
        Ok(OutArray { places, label })
    }
}

impl<T> OutArray<T> {
    pub fn is_wanted(&self) -> bool {
        !self.places.is_null()
    }

    /// Fails if the array is given, but has room for fewer items than that.
    pub fn check_room(&self, least: usize) -> Result {
        let Label { name, len: Count { name: count_name, value: count } } = self.label;
        ensure!(
            !self.is_wanted() || count as usize >= least,
            CL_INVALID_VALUE,
            "{count_name} is {count}, but {name} needs room for at least {least}"
        );
        Ok(())
    }

    /// Writes as many items as there is room for.
    pub fn put(&self, items: impl IntoIterator<Item = T>) {
        let room = if self.is_wanted() { self.label.len.value as usize } else { 0 };
        for (index, item) in items.into_iter().take(room).enumerate() {
            // SAFETY: the array is not null, and `index` is below the count that came with it.
            unsafe { self.places.add(index).write_unaligned(item) };
        }
    }

    /// Answers a call that lists things, of which `find` gives the only one.
    pub fn list_one(&self, count: &Out<cl_uint>, find: impl FnOnce() -> Result<T>) -> Result {
        ensure!(
            self.is_wanted() || count.is_wanted(),
            CL_INVALID_VALUE,
            "{} and {} are both null",
            self.label.name,
            count.name
        );
        self.check_room(1)?;
        let found = find();
        count.put(found.is_ok().into());
        self.put([found?]);
        Ok(())
    }
}
