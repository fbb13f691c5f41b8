//! Launching kernels.

use super::command::Enqueue;
use super::ensure;
use super::handle::object;
use super::{array, status};
use crate::core::command::range::Request;
use crate::core::error::Result;
use crate::core::objects::Kernel;
use opencl_sys::*;

fn launch(command: Enqueue, kind: cl_command_type, kernel: &Kernel, request: &Request) -> Result {
    command.check_context(&kernel.program.context)?;
    command.submit(kind, kernel.launch(request)?)
}

pub unsafe extern "C" fn range(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let kernel = object::<Kernel>(kernel)?;
        ensure((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let triple = |values, unused| {
            let values: &[usize] = array(values, dimensions).ok()?;
            Some([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(unused)))
        };
        let request = Request {
            dimensions,
            offset: triple(offset, 0).unwrap_or_default(),
            global: triple(global, 1).unwrap_or_default(),
            local: triple(local, 1),
        };
        launch(command, CL_COMMAND_NDRANGE_KERNEL, &kernel, &request)
    })
}

pub unsafe extern "C" fn task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    const ONE_ITEM: Request =
        Request { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        launch(command, CL_COMMAND_TASK, &*object::<Kernel>(kernel)?, &ONE_ITEM)
    })
}
