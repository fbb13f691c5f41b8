//! The property list of a semaphore, in which some values are lists themselves.

use super::call::Call;
use super::handle::{Handle, object};
use super::parameter::{Label, Parameter};
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure};
use crate::core::objects::Export;
use opencl_sys::*;
use std::os::fd::RawFd;

pub const SYNC_FILE: cl_external_semaphore_handle_type_khr = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR;

const TYPE: cl_semaphore_properties_khr = CL_SEMAPHORE_TYPE_KHR as _;
const DEVICES: cl_semaphore_properties_khr = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as _;
const IMPORT: cl_semaphore_properties_khr = SYNC_FILE as _;

/// The application promises that the list is null, or goes on until a name of zero, and that the
/// devices which it names are alive.
pub struct SemaphoreProperties {
    /// With its terminating zero.
    pub list: Vec<cl_semaphore_properties_khr>,
    pub sync_file: Option<RawFd>,
    pub export: Export,
}

impl Parameter for SemaphoreProperties {
    type C = *const cl_semaphore_properties_khr;
    type Len = ();

    unsafe fn receive(given: Self::C, _: Label, _: &Call) -> Result<Self> {
        ensure!(!given.is_null(), CL_INVALID_VALUE, "sema_props is null");
        let mut list = Vec::new();
        let mut next = || {
            // SAFETY: the loop below stops at a name of zero, and the list goes on until then.
            let word = unsafe { *given.add(list.len()) };
            list.push(word);
            word
        };
        let mut names = Vec::new();
        let mut sync_file = None;
        let mut export = Export::Refused;
        while let name @ 1.. = next() {
            ensure!(!names.contains(&name), CL_INVALID_PROPERTY, "sema_props has {name:#x} twice");
            names.push(name);
            match name {
                TYPE => ensure!(
                    next() == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR),
                    CL_INVALID_PROPERTY,
                    "sema_props has another type than CL_SEMAPHORE_TYPE_BINARY_KHR"
                ),
                IMPORT => sync_file = Some(next() as RawFd),
                DEVICES => {
                    // SAFETY: the application promises that a device which the list names is alive.
                    unsafe { object::<Device>(next() as Handle, &"the device in sema_props") }?;
                    ensure!(next() == 0, CL_INVALID_DEVICE, "sema_props names several devices");
                }
                CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
                    while let kind @ 1.. = next() {
                        ensure!(
                            kind == IMPORT,
                            CL_INVALID_PROPERTY,
                            "sema_props asks to export type {kind:#x}, and not a sync file"
                        );
                        ensure!(
                            export == Export::Refused,
                            CL_INVALID_VALUE,
                            "sema_props asks to export several types"
                        );
                        export = Export::Allowed;
                    }
                }
                _ => bail!(CL_INVALID_PROPERTY, "sema_props has the unknown name {name:#x}"),
            }
        }
        ensure!(names.contains(&TYPE), CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR");
        ensure!(
            sync_file.is_none() || export == Export::Refused,
            CL_INVALID_OPERATION,
            "sema_props asks both to import and to export"
        );
        Ok(SemaphoreProperties { list, sync_file, export })
    }
}
