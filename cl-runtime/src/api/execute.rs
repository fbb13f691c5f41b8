//! Launching kernels.

use super::support::command::Enqueue;
use super::support::entry::{apply, entry_point};
use super::support::handle::Named;
use super::support::input::Array;
use super::support::range;
use crate::core::command::range::Request;
use crate::core::error::Result;
use crate::core::objects::Kernel;
use opencl_sys::*;

#[apply(entry_point)]
#[recorded_as(clCommandNDRangeKernelKHR)]
fn clEnqueueNDRangeKernel(
    enqueue: Enqueue,
    kernel: Named<Kernel>,
    work_dim: cl_uint,
    #[len(work_dim)] global_work_offset: Array<usize>,
    #[len(work_dim)] global_work_size: Array<usize>,
    #[len(work_dim)] local_work_size: Array<usize>,
) -> Result {
    let mut request = range::request(work_dim, &global_work_offset, &global_work_size)?;
    request.local = range::padded(&local_work_size, 1);
    launch(enqueue, CL_COMMAND_NDRANGE_KERNEL, &kernel, &request)
}

#[apply(entry_point)]
fn clEnqueueTask(enqueue: Enqueue, kernel: Named<Kernel>) -> Result {
    const ONE_ITEM: Request =
        Request { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    launch(enqueue, CL_COMMAND_TASK, &kernel, &ONE_ITEM)
}

fn launch(
    enqueue: Enqueue,
    kind: cl_command_type,
    kernel: &Named<Kernel>,
    request: &Request,
) -> Result {
    enqueue.check_context(&kernel.program.context, kernel.name)?;
    enqueue.submit(kind, kernel.launch(request)?)
}
