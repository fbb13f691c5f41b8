//! The property lists of buffers, images and unified shared memory.

use super::call::Call;
use super::flags::{BUFFER_FLAGS, COMPRESSION_HINTS, STORAGE, UNRESTRICTED_SIZE, check_flags};
use super::handle::{Handle, object};
use super::input::PropertyList;
use super::parameter::{Label, Parameter};
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::storage::Naming;
use opencl_sys::*;
use std::os::fd::RawFd;

const DMA_BUF: cl_mem_properties = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as _;
const DEVICE_ADDRESS: cl_mem_properties = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;

// Intel's driver takes these too (its `cl_memory_properties_helpers.cpp`).
const FLAGS: cl_mem_properties = CL_MEM_FLAGS as _;
const INTEL_FLAGS: cl_mem_properties = 0x10001;
const INTEL_DEVICE: cl_mem_properties = 0x10011;
/// Like `CL_MEM_ALLOC_FLAGS_INTEL`, it means nothing for a memory object.
const INTEL_ALLOCATION_POINTER: cl_mem_properties = 0x1000f;
/// Of `INTEL_FLAGS`: two wishes not to be cached in L3, and one for a 48-bit address.
const INTEL_HINTS: cl_mem_flags = 1 << 18 | 1 << 25 | 1 << 26;

/// What a list says. The application promises that it is null, or goes on until a name of zero, and
/// that the devices which it names are alive.
#[derive(Default)]
pub struct Properties {
    /// With its terminating zero, or empty for a null pointer.
    pub list: Vec<cl_mem_properties>,
    /// The descriptor of a dma-buf to import. It is not negative.
    pub dma_buf: Option<RawFd>,
    /// What `CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT` says, if the list has it.
    pub naming: Option<Naming>,
    flags: cl_mem_flags,
}

impl Parameter for Properties {
    type C = *const cl_mem_properties;
    type Len = ();

    unsafe fn receive(given: Self::C, _: Label, _: &Call) -> Result<Self> {
        let mut properties = Properties::default();
        if given.is_null() {
            return Ok(properties);
        }
        let Properties { list, dma_buf, naming, flags } = &mut properties;
        let mut next = || {
            // SAFETY: the loop below stops at a name of zero, and the list goes on until then.
            let word = unsafe { *given.add(list.len()) };
            list.push(word);
            word
        };
        let check_device = |value| {
            // SAFETY: the application promises that a device which the list names is alive.
            unsafe { object::<Device>(value as Handle, &"a device in properties") }.map(drop)
        };
        let mut names_devices = false;
        let mut names_intel_device = false;
        loop {
            match next() {
                0 => break,
                DMA_BUF if dma_buf.is_none() => *dma_buf = Some(descriptor(next())?),
                CL_MEM_DEVICE_HANDLE_LIST_KHR if !names_devices => {
                    while let device @ 1.. = next() {
                        check_device(device)?;
                        names_devices = true;
                    }
                    ensure!(
                        names_devices,
                        CL_INVALID_PROPERTY,
                        "properties has an empty CL_MEM_DEVICE_HANDLE_LIST_KHR"
                    );
                }
                DEVICE_ADDRESS if naming.is_none() => *naming = Some(naming_of(next())?),
                FLAGS => *flags |= next(),
                INTEL_FLAGS => *flags |= shared_intel_flags(next())?,
                INTEL_DEVICE if !names_intel_device => {
                    check_device(next()).map_err(|error| error.with_status(CL_INVALID_PROPERTY))?;
                    names_intel_device = true;
                }
                CL_MEM_ALLOC_FLAGS_INTEL | INTEL_ALLOCATION_POINTER => _ = next(),
                name
                @ (DMA_BUF | CL_MEM_DEVICE_HANDLE_LIST_KHR | DEVICE_ADDRESS | INTEL_DEVICE) => {
                    bail!(CL_INVALID_PROPERTY, "properties has the name {name:#x} twice")
                }
                name => bail!(CL_INVALID_PROPERTY, "properties has the unknown name {name:#x}"),
            }
        }
        ensure!(
            dma_buf.is_some() || !names_devices,
            CL_INVALID_PROPERTY,
            "properties has a CL_MEM_DEVICE_HANDLE_LIST_KHR, but no external memory"
        );
        Ok(properties)
    }
}

fn descriptor(value: cl_mem_properties) -> Result<RawFd> {
    match RawFd::try_from(value) {
        Ok(descriptor) => Ok(descriptor),
        Err(_) => bail!(
            CL_INVALID_PROPERTY,
            "properties has {} for a dma-buf, which is no file descriptor",
            value.cast_signed()
        ),
    }
}

fn naming_of(value: cl_mem_properties) -> Result<Naming> {
    match cl_bool::try_from(value) {
        Ok(CL_FALSE) => Ok(Naming::Handle),
        Ok(CL_TRUE) => Ok(Naming::Address),
        _ => bail!(
            CL_INVALID_PROPERTY,
            "properties has {value} for CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, which is no cl_bool"
        ),
    }
}

/// Those of Intel's flags that mean the same in a call's own flags.
fn shared_intel_flags(value: cl_mem_properties) -> Result<cl_mem_flags> {
    let shared = value & !INTEL_HINTS;
    let unknown = shared & !(COMPRESSION_HINTS | UNRESTRICTED_SIZE);
    ensure!(
        unknown == 0,
        CL_INVALID_PROPERTY,
        "properties has the unknown {unknown:#x} in its CL_MEM_FLAGS_INTEL"
    );
    Ok(shared)
}

impl Properties {
    /// Checks the call's own flags, and adds those of the list.
    pub fn with_flags(&self, flags: cl_mem_flags, allowed: cl_mem_flags) -> Result<cl_mem_flags> {
        check_flags(flags, allowed)?;
        let all = flags | self.flags;
        check_flags(all, allowed).map_err(|error| {
            error.about("with those in properties").with_status(CL_INVALID_PROPERTY)
        })?;
        Ok(all)
    }
}

/// What the list of an allocation of unified shared memory says.
#[derive(Default)]
pub struct UnifiedProperties {
    pub allocation_flags: cl_mem_alloc_flags_intel,
    /// Intel's driver takes a buffer's flags too, of which one lifts the limit on the size.
    pub memory_flags: cl_mem_flags,
}

impl UnifiedProperties {
    pub fn read(list: &PropertyList<cl_mem_properties_intel>) -> Result<UnifiedProperties> {
        let mut properties = UnifiedProperties::default();
        for &[name, value] in list.read(CL_INVALID_PROPERTY)?.as_chunks().0 {
            match name {
                CL_MEM_ALLOC_FLAGS_INTEL => properties.allocation_flags = value,
                FLAGS => properties.memory_flags |= value,
                INTEL_FLAGS => properties.memory_flags |= shared_intel_flags(value)?,
                _ => bail!(CL_INVALID_PROPERTY, "properties has the unknown name {name:#x}"),
            }
        }
        check_flags(properties.memory_flags, BUFFER_FLAGS & !STORAGE)
            .map_err(|error| error.about("in properties").with_status(CL_INVALID_PROPERTY))?;
        Ok(properties)
    }
}
