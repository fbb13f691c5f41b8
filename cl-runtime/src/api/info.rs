//! The shape that all `clGet...Info` calls share.

use super::ensure;
use super::handle::{Handle, handle, object};
use super::{put, status};
use crate::core::error::Result;
use crate::core::objects::{Kind, Ref};
use bytemuck::Pod;
use libc::c_void;
use opencl_sys::*;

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

    /// An array of `cl_name_version`.
    pub fn versioned_names<'a>(names: impl Iterator<Item = (&'a str, (u32, u32, u32))>) -> Info {
        let entry = |(name, (major, minor, patch)): (&str, _)| {
            let mut entry =
                [&make_version(major, minor, patch).to_ne_bytes(), name.as_bytes()].concat();
            entry.resize(size_of::<cl_name_version>(), 0);
            entry
        };
        Info(names.flat_map(entry).collect())
    }
}

/// Where the application wants an answer: a capacity, a place, and a place for the size.
pub struct Reply(pub usize, pub *mut c_void, pub *mut usize);

impl Reply {
    /// Answers a query about the object behind `handle`.
    #[track_caller]
    pub unsafe fn about<T: Kind>(
        self,
        handle: Handle,
        query: impl FnOnce(&Ref<T>) -> Result<Info>,
    ) -> cl_int {
        let Reply(capacity, place, size) = self;
        status(|| {
            // SAFETY: the contract.
            let Info(bytes) = query(&unsafe { object(handle) }?)?;
            ensure(place.is_null() || capacity >= bytes.len(), CL_INVALID_VALUE)?;
            // SAFETY: the contract, and the capacity was checked.
            unsafe {
                if !place.is_null() {
                    place.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
                }
                put(size, bytes.len());
            }
            Ok(())
        })
    }
}

/// Defines the entry point of a query that takes an object and a name, from a safe function.
macro_rules! info_entry {
    ($entry:ident, $query:ident) => {
        pub unsafe extern "C" fn $entry(
            object: $crate::api::handle::Handle,
            name: cl_uint,
            capacity: usize,
            value: *mut libc::c_void,
            size: *mut usize,
        ) -> cl_int {
            let reply = $crate::api::info::Reply(capacity, value, size);
            // SAFETY: the contract.
            unsafe { reply.about(object, |object| $query(object, name)) }
        }
    };
}
pub(super) use info_entry;
