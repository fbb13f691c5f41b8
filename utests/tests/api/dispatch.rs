//! The table behind the handles.

use crate::support::*;

/// The slots of OpenCL 3.1.
const SLOTS: usize = 150;

type Entry = unsafe extern "C" fn(
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
) -> cl_int;

#[test]
fn every_slot_returns_when_given_nothing() {
    // clUnloadCompiler and clSVMFree cannot fail.
    const INFALLIBLE: [usize; 2] = [31, 127];
    // SAFETY: a handle starts with a pointer to the table.
    let table = unsafe { **device().platform().cast::<&[Option<Entry>; SLOTS]>() };
    for (slot, entry) in table.into_iter().enumerate() {
        let entry = entry.unwrap_or_else(|| panic!("slot {slot} is empty"));
        // Every argument is an integer or a pointer, and in the C ABI extra ones are ignored.
        let returned = call!(entry(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
        assert!(returned <= 0 || INFALLIBLE.contains(&slot), "slot {slot} returned {returned}");
    }
}

#[test]
fn every_extensions_entry_points_return_when_given_nothing() {
    for (extension, name) in [
        ("cl_khr_create_command_queue", c"clCreateCommandQueueWithPropertiesKHR"),
        ("cl_khr_il_program", c"clCreateProgramWithILKHR"),
        ("cl_khr_suggested_local_work_size", c"clGetKernelSuggestedLocalWorkSizeKHR"),
        ("cl_khr_subgroups", c"clGetKernelSubGroupInfoKHR"),
        ("cl_khr_external_memory", c"clEnqueueAcquireExternalMemObjectsKHR"),
        ("cl_khr_external_memory", c"clEnqueueReleaseExternalMemObjectsKHR"),
        ("cl_intel_va_api_media_sharing", c"clGetDeviceIDsFromVA_APIMediaAdapterINTEL"),
        ("cl_intel_va_api_media_sharing", c"clCreateFromVA_APIMediaSurfaceINTEL"),
        ("cl_intel_va_api_media_sharing", c"clEnqueueAcquireVA_APIMediaSurfacesINTEL"),
        ("cl_intel_va_api_media_sharing", c"clEnqueueReleaseVA_APIMediaSurfacesINTEL"),
    ] {
        assert!(device().offers(extension).unwrap(), "{extension}");
        let entry: Entry = extension_function(name);
        assert!(call!(entry(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)) <= 0, "{name:?}");
    }
}

#[test]
fn absent_features_give_the_specified_errors() {
    let context = device().context();
    let id = device().id();
    let program = make!(clCreateProgramWithBuiltInKernels(context, 1, &id, c"copy".as_ptr()));
    assert_eq!(program, Err(CL_INVALID_VALUE));
}
