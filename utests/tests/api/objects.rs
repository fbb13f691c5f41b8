//! The platform, the device, contexts and queues.

use crate::support::*;
use std::sync::Mutex;

#[test]
fn identity_strings_suit_applications() {
    let text = |name| query_text!(clGetDeviceInfo(device().id(), name));
    assert_eq!(text(CL_DEVICE_VENDOR), "Intel(R) Corporation");
    assert!(text(CL_DEVICE_VERSION).starts_with("OpenCL 3.1 "));
    let enqueues = device().offers("__opencl_c_device_enqueue").unwrap();
    let language = if enqueues { "OpenCL C 2.0 " } else { "OpenCL C 1.2 " };
    assert!(text(CL_DEVICE_OPENCL_C_VERSION).starts_with(language));
    assert!(text(CL_DEVICE_EXTENSIONS).len() < 2048);
    let compiler = gen_binary::compiler_identity(&installation().compiler()).unwrap();
    let version = text(CL_DRIVER_VERSION);
    assert!(version.len() < 32 && version.ends_with(&compiler), "{version}");
}

#[test]
fn the_device_has_what_its_version_requires() {
    let platform = query_text!(clGetPlatformInfo(device().platform(), CL_PLATFORM_VERSION));
    assert!(platform.starts_with("OpenCL 3.1 "), "{platform}");
    let version: cl_version = query!(clGetDeviceInfo(device().id(), CL_DEVICE_NUMERIC_VERSION));
    assert_eq!(version, make_version(3, 1, 0));
    let required = "device_uuid extended_bit_ops integer_dot_product spirv_queries subgroups \
        subgroup_extended_types subgroup_rotate subgroup_shuffle subgroup_shuffle_relative \
        suggested_local_work_size";
    for name in required.split(' ') {
        assert!(device().offers(&format!("cl_khr_{name}")).unwrap(), "{name}");
    }
}

#[test]
fn every_core_device_query_is_answered() {
    let reserved = [0x1033, 0x105e, 0x105f];
    let names = (CL_DEVICE_TYPE..=CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)
        .chain(CL_DEVICE_OPENCL_C_FEATURES..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED);
    for name in names.filter(|name| !reserved.contains(name)) {
        assert!(query_bytes!(clGetDeviceInfo(device().id(), name)).is_ok(), "{name:#x}");
    }
    assert_eq!(query_bytes!(clGetDeviceInfo(device().id(), 0x9999)), Err(CL_INVALID_VALUE));
}

#[test]
fn dot_products_and_float_atomics_are_described() {
    const SINGLE_DOUBLE_AND_HALF_ATOMICS: [cl_device_info; 3] = [0x4231, 0x4232, 0x4233];
    let bits = |name| -> cl_bitfield { query!(clGetDeviceInfo(device().id(), name)) };
    assert_eq!(bits(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR), 3);
    let name = CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR;
    let accelerated: [cl_bool; 6] = query!(clGetDeviceInfo(device().id(), name));
    let has_dp4a =
        bits(CL_DEVICE_FEATURE_CAPABILITIES_INTEL) & CL_DEVICE_FEATURE_FLAG_DP4A_INTEL != 0;
    assert_eq!(accelerated, [cl_bool::from(has_dp4a); 6]);
    let offered =
        [true, has("cl_khr_fp64") && has("cl_khr_int64_base_atomics"), has("cl_khr_fp16")];
    let expected = offered.map(|is_offered| if is_offered { 0x7_0007 } else { 0 });
    assert_eq!(SINGLE_DOUBLE_AND_HALF_ATOMICS.map(bits), expected);
}

#[test]
fn devices_are_found_by_type() {
    let find = |kind| call!(clGetDeviceIDs(device().platform(), kind, 0, null_mut(), &mut 0));
    assert_eq!([CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL].map(find), [0; 3]);
    assert_eq!(find(CL_DEVICE_TYPE_CPU), CL_DEVICE_NOT_FOUND);
    assert_eq!([0, 1 << 20].map(find), [CL_INVALID_DEVICE_TYPE; 2]);
}

#[test]
fn context_properties_are_checked_and_kept() {
    let id = device().id();
    let platform = device().platform() as isize;
    let create = |list: &[isize]| make!(clCreateContext(list.as_ptr(), 1, &id, None, null_mut()));
    let valid = [CL_CONTEXT_PLATFORM, platform, 0];
    let context = create(&valid).unwrap();
    let stored: [isize; 3] = query!(clGetContextInfo(context, CL_CONTEXT_PROPERTIES));
    assert_eq!(stored, valid);
    check!(clReleaseContext(context));
    assert_eq!(create(&[CL_CONTEXT_PLATFORM, platform, 77, 1, 0]), Err(CL_INVALID_PROPERTY));
    assert_eq!(create(&[&valid[..2], &valid].concat()), Err(CL_INVALID_PROPERTY));
    assert_eq!(make!(clCreateContext(null(), 1, &id, None, out(&mut [0]))), Err(CL_INVALID_VALUE));
}

#[test]
fn a_handle_of_another_kind_is_refused() {
    let context = device().context();
    let queue = device().queue();
    check!(clRetainMemObject(context), CL_INVALID_MEM_OBJECT);
    check!(clReleaseEvent(queue), CL_INVALID_EVENT);
    check!(clFinish(context), CL_INVALID_COMMAND_QUEUE);
    check!(clReleaseKernel(device().id()), CL_INVALID_KERNEL);
    assert_eq!(make!(clCreateCommandQueue(queue, device().id(), 0)), Err(CL_INVALID_CONTEXT));
    assert_eq!(
        enqueue!(clEnqueueMarkerWithWaitList(queue), [context]),
        Err(CL_INVALID_EVENT_WAIT_LIST)
    );
}

#[test]
fn objects_of_another_context_are_refused() {
    let other = Device::open().unwrap();
    let queue = other.queue();
    let memory = buffer(&[0u32]);
    assert_eq!(read_words(queue, memory.raw(), 1), Err(CL_INVALID_CONTEXT));
    assert_eq!(launch(queue, step_kernel().raw(), 1, &[]), Err(CL_INVALID_CONTEXT));
    assert_eq!(
        enqueue!(clEnqueueMarkerWithWaitList(queue), [user_event()]),
        Err(CL_INVALID_CONTEXT)
    );
}

#[test]
fn an_object_outlives_its_users_and_then_calls_back_newest_first() {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: *mut c_void, number: *mut c_void) {
        CALLS.lock().unwrap().push(number as usize);
    }
    let context = make!(clCreateContext(null(), 1, &device().id(), None, null_mut())).unwrap();
    let memory = make!(clCreateBuffer(context, 0, 64, null_mut())).unwrap();
    check!(clSetContextDestructorCallback(context, Some(note), 3 as _));
    check!(clSetMemObjectDestructorCallback(memory, Some(note), 20 as _));
    check!(clSetMemObjectDestructorCallback(memory, Some(note), 10 as _));
    check!(clRetainContext(context));
    let references: cl_uint = query!(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT));
    assert_eq!(references, 2);
    check!(clReleaseContext(context));
    check!(clReleaseContext(context));
    check!(clReleaseContext(context), CL_INVALID_CONTEXT);
    assert!(CALLS.lock().unwrap().is_empty());
    check!(clReleaseMemObject(memory));
    eventually(|| CALLS.lock().unwrap().len() == 3);
    assert_eq!(*CALLS.lock().unwrap(), [10, 20, 3]);
}
