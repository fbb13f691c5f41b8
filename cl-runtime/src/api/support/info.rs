//! The shape that all `clGet...Info` calls share.

use super::call::Call;
use super::handle::handle;
use super::output::Out;
use super::parameter::{Count, Label, Parameter};
use crate::core::error::{Result, ensure};
use crate::core::objects::Ref;
use bytemuck::Pod;
use libc::c_void;
use opencl_sys::*;

/// Major, minor and patch.
pub type Version = (u32, u32, u32);

/// The bytes of an answer.
pub struct Info(Vec<u8>);

impl Info {
    pub fn array<T: Pod>(values: &[T]) -> Info {
        Info(bytemuck::cast_slice(values).to_vec())
    }

    pub fn int(value: cl_int) -> Info {
        Info::array(&[value])
    }

    pub fn uint(value: cl_uint) -> Info {
        Info::array(&[value])
    }

    pub fn bool(value: bool) -> Info {
        Info::uint(value.into())
    }

    /// Also for bit fields.
    pub fn ulong(value: cl_ulong) -> Info {
        Info::array(&[value])
    }

    /// Also for pointers.
    pub fn size(value: usize) -> Info {
        Info::array(&[value])
    }

    pub fn handle<T>(object: &Ref<T>) -> Info {
        Info::size(handle(object) as usize)
    }

    pub fn optional_handle<T>(object: Option<&Ref<T>>) -> Info {
        object.map_or(Info::size(0), Info::handle)
    }

    pub fn empty() -> Info {
        Info(Vec::new())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Info {
        Info([text.as_ref(), &[0]].concat())
    }

    /// The names alone, with spaces between them.
    pub fn names<'a>(names: impl Iterator<Item = (&'a str, Version)>) -> Info {
        Info::text(Vec::from_iter(names.map(|(name, _)| name)).join(" "))
    }

    /// An array of `cl_name_version`.
    pub fn versioned_names<'a>(names: impl Iterator<Item = (&'a str, Version)>) -> Info {
        let entry = |(name, (major, minor, patch)): (&str, _)| {
            let version = make_version(major, minor, patch);
            let mut entry = [&version.to_ne_bytes(), name.as_bytes()].concat();
            entry.resize(size_of::<cl_name_version>(), 0);
            entry
        };
        Info(names.flat_map(entry).collect())
    }
}

/// A query's `param_value`: null, or room for as many bytes as `param_value_size` says.
pub struct Reply {
    place: *mut c_void,
    capacity: usize,
}

impl Parameter for Reply {
    type C = *mut c_void;
    type Len = Count<usize>;

    unsafe fn receive(place: Self::C, label: Label<Self::Len>, _: &Call) -> Result<Self> {
        Ok(Reply { place, capacity: label.len.value })
    }
}

impl Reply {
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Where an answer of `len` bytes goes, unless the application asks only for its size.
    pub fn place_for(&self, len: usize) -> Result<Option<*mut c_void>> {
        let Reply { place, capacity } = *self;
        ensure!(
            place.is_null() || capacity >= len,
            CL_INVALID_VALUE,
            "param_value_size is {capacity}, but the answer takes {len} bytes"
        );
        Ok((!place.is_null()).then_some(place))
    }

    pub fn send(&self, Info(bytes): Info, size: &Out<usize>) -> Result {
        if let Some(place) = self.place_for(bytes.len())? {
            // SAFETY: `param_value` is not null, and `param_value_size` promises room for these.
            unsafe { place.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
        }
        size.put(bytes.len());
        Ok(())
    }
}
