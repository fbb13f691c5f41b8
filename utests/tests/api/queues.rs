//! The properties that extensions give a queue: priority, throttle and family.

use crate::support::*;
use std::{fs, mem};

const FLAGS: cl_queue_properties = CL_QUEUE_PROPERTIES as _;
const PRIORITY: cl_queue_properties = CL_QUEUE_PRIORITY_KHR;
const THROTTLE: cl_queue_properties = CL_QUEUE_THROTTLE_KHR;
const FAMILY: cl_queue_properties = CL_QUEUE_FAMILY_INTEL;
const INDEX: cl_queue_properties = CL_QUEUE_INDEX_INTEL;
// Both hints have these levels.
const HIGH: cl_queue_properties = CL_QUEUE_PRIORITY_HIGH_KHR as _;
const MEDIUM: cl_queue_properties = CL_QUEUE_PRIORITY_MED_KHR as _;
const LOW: cl_queue_properties = CL_QUEUE_PRIORITY_LOW_KHR as _;

type Create = unsafe extern "system" fn(
    cl_context,
    cl_device_id,
    *const cl_queue_properties,
    *mut cl_int,
) -> cl_command_queue;

/// The core call, and the extension's.
fn creators() -> [Create; 2] {
    [
        clCreateCommandQueueWithProperties,
        extension_function(c"clCreateCommandQueueWithPropertiesKHR"),
    ]
}

fn queue_with(create: Create, list: &[cl_queue_properties]) -> Outcome<cl_command_queue> {
    make!(create(device().context(), device().id(), list.as_ptr()))
}

fn step_on(queue: cl_command_queue, kernel: &Kernel) {
    let memory = buffer(&[1u32; 16]);
    set_step(kernel.raw(), memory.raw(), 4);
    assert_eq!(launch_unobserved(queue, kernel.raw(), 16), CL_SUCCESS);
    check!(clFinish(queue));
    assert_eq!(read(&memory), [7; 16]);
}

#[test]
fn a_queue_with_every_property_keeps_them_and_works() {
    let kernel = step_kernel();
    let flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    for create in creators() {
        for level in [HIGH, LOW, MEDIUM] {
            let list = [PRIORITY, level, THROTTLE, level, FAMILY, 0, INDEX, 0, FLAGS, flags, 0];
            let queue = queue_with(create, &list).unwrap();
            let kept: [u64; 11] = query!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY));
            assert_eq!(kept, list);
            let kept: u64 = query!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES));
            assert_eq!(kept, flags);
            step_on(queue, &kernel);
            check!(clReleaseCommandQueue(queue));
        }
    }
}

#[test]
fn invalid_properties_are_refused() {
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    for create in creators() {
        for hint in [PRIORITY, THROTTLE] {
            for level in [0, HIGH | LOW, 8, 1 << 32 | LOW] {
                assert_eq!(queue_with(create, &[hint, level, 0]), Err(CL_INVALID_VALUE), "{level}");
            }
            assert_eq!(queue_with(create, &[hint, LOW, hint, LOW, 0]), Err(CL_INVALID_VALUE));
            let list = [hint, LOW, FLAGS, on_device, 0];
            assert_eq!(queue_with(create, &list), Err(CL_INVALID_QUEUE_PROPERTIES));
        }
        for list in [
            &[FAMILY, 0, 0][..],
            &[INDEX, 0, 0],
            &[FAMILY, 1, INDEX, 0, 0],
            &[FAMILY, 0, INDEX, 1, 0],
        ] {
            assert_eq!(queue_with(create, list), Err(CL_INVALID_VALUE), "{list:x?}");
        }
    }
}

#[test]
fn every_queue_belongs_to_the_one_family() {
    let id = device().id();
    let bytes = query_bytes!(clGetDeviceInfo(id, CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL)).unwrap();
    let bytes: [u8; size_of::<cl_queue_family_properties_intel>()] = bytes.try_into().unwrap();
    // SAFETY: the structure has only integers, so any bytes are one.
    let family: cl_queue_family_properties_intel = unsafe { mem::transmute(bytes) };
    let properties: u64 = query!(clGetDeviceInfo(id, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES));
    assert_eq!(family.properties, properties);
    assert_eq!(family.capabilities, CL_QUEUE_DEFAULT_CAPABILITIES_INTEL);
    assert_eq!(family.count, 1);
    assert!(family.name.starts_with(b"rcs\0"));
    let queue = new_queue(0);
    for name in [FAMILY, INDEX] {
        let value: cl_uint = query!(clGetCommandQueueInfo(queue, name as cl_uint));
        assert_eq!(value, 0);
    }
    check!(clReleaseCommandQueue(queue));
}

#[test]
fn batches_have_their_queues_priority_where_the_kernel_agrees() {
    let test = isolated(|| {
        let kernel = step_kernel();
        for level in [MEDIUM, LOW, HIGH, LOW, LOW, MEDIUM] {
            step_on(queue_with(creators()[0], &[PRIORITY, level, 0]).unwrap(), &kernel);
        }
    });
    let low_batches = |flags: &[&str]| {
        let dump = tempfile::NamedTempFile::new().unwrap();
        test.run(&[flags, &["--dump", dump.path().to_str().unwrap()]].concat());
        let text = fs::read_to_string(dump.path()).unwrap();
        let batches = text.split("batch of process").skip(1);
        Vec::from_iter(batches.map(|batch| batch.contains("\npriority -1023\n")))
    };
    for gpu in ["bdw", "skl", "icl"] {
        assert_eq!(low_batches(&["--gpu", gpu]), [false, true, false, true, true, false], "{gpu}");
    }
    assert_eq!(low_batches(&["--gpu", "hsw"]), [false; 6]);
    assert_eq!(low_batches(&["--gpu", "skl", "--linux", "4.9"]), [false; 6]);
}
