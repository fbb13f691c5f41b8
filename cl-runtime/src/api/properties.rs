//! The property lists of buffers and images.

use super::handle::{Handle, object};
use super::memory::{COMPRESSION_HINTS, UNRESTRICTED_SIZE, check_flags};
use super::{bare, ensure};
use crate::core::device::Device;
use crate::core::error::Result;
use opencl_sys::*;
use std::os::fd::RawFd;

const DMA_BUF: cl_mem_properties = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as _;

// Intel's driver takes these too (its `cl_memory_properties_helpers.cpp`).
const FLAGS: cl_mem_properties = CL_MEM_FLAGS as _;
const INTEL_FLAGS: cl_mem_properties = 0x10001;
const INTEL_DEVICE: cl_mem_properties = 0x10011;
/// Two that only concern its unified shared memory.
const INTEL_ALLOCATION_FLAGS: cl_mem_properties = 0x4195;
const INTEL_ALLOCATION_POINTER: cl_mem_properties = 0x1000f;
/// Of `INTEL_FLAGS`: two wishes not to be cached in L3, and one for a 48-bit address.
const INTEL_HINTS: cl_mem_flags = 1 << 18 | 1 << 25 | 1 << 26;

#[derive(Default)]
pub struct Properties {
    /// With its terminating zero, or empty for a null pointer.
    pub list: Vec<cl_mem_properties>,
    pub descriptor: Option<RawFd>,
    flags: cl_mem_flags,
}

impl Properties {
    pub unsafe fn read(given: *const cl_mem_properties) -> Result<Properties> {
        if given.is_null() {
            return Ok(Properties::default());
        }
        let (mut list, mut descriptor, mut flags) = (Vec::new(), None, 0);
        let (mut names_devices, mut names_intel_device) = (false, false);
        let mut next = || {
            // SAFETY: the list goes on until a name of zero.
            list.push(unsafe { *given.add(list.len()) });
            list[list.len() - 1]
        };
        // SAFETY: the contract.
        let check_device = |handle| unsafe { object::<Device>(handle as Handle) }.map(drop);
        loop {
            match next() {
                0 => break,
                DMA_BUF if descriptor.is_none() => {
                    let number = RawFd::try_from(next()).ok().filter(|&number| number >= 0);
                    descriptor = Some(number.ok_or_else(|| bare(CL_INVALID_PROPERTY))?);
                }
                CL_MEM_DEVICE_HANDLE_LIST_KHR if !names_devices => {
                    while let device @ 1.. = next() {
                        check_device(device)?;
                        names_devices = true;
                    }
                    ensure(names_devices, CL_INVALID_PROPERTY)?;
                }
                FLAGS => flags |= next(),
                INTEL_FLAGS => {
                    let shared = next() & !INTEL_HINTS;
                    let is_known = shared & !(COMPRESSION_HINTS | UNRESTRICTED_SIZE) == 0;
                    ensure(is_known, CL_INVALID_PROPERTY)?;
                    flags |= shared;
                }
                INTEL_DEVICE if !names_intel_device => {
                    check_device(next()).map_err(|_| bare(CL_INVALID_PROPERTY))?;
                    names_intel_device = true;
                }
                INTEL_ALLOCATION_FLAGS | INTEL_ALLOCATION_POINTER => _ = next(),
                _ => return Err(bare(CL_INVALID_PROPERTY)),
            }
        }
        ensure(descriptor.is_some() || !names_devices, CL_INVALID_PROPERTY)?;
        Ok(Properties { list, descriptor, flags })
    }

    /// Checks the call's own flags, and adds those of the list.
    pub fn with_flags(&self, flags: cl_mem_flags, allowed: cl_mem_flags) -> Result<cl_mem_flags> {
        check_flags(flags, allowed)?;
        check_flags(flags | self.flags, allowed).map_err(|_| bare(CL_INVALID_PROPERTY))?;
        Ok(flags | self.flags)
    }
}
