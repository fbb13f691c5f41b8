//! Launching kernels.

use super::support::command::Enqueue;
use super::support::entry::{apply, entry_point};
use super::support::handle::Named;
use super::support::input::Array;
use crate::core::command::range::Request;
use crate::core::error::{Result, ensure};
use crate::core::objects::Kernel;
use opencl_sys::*;

#[apply(entry_point)]
fn clEnqueueNDRangeKernel(
    enqueue: Enqueue,
    kernel: Named<Kernel>,
    work_dim: cl_uint,
    #[len(work_dim)] global_work_offset: Array<usize>,
    #[len(work_dim)] global_work_size: Array<usize>,
    #[len(work_dim)] local_work_size: Array<usize>,
) -> Result {
    ensure!(
        (1..=3).contains(&work_dim),
        CL_INVALID_WORK_DIMENSION,
        "work_dim is {work_dim}, and not 1, 2 or 3"
    );
    let request = Request {
        dimensions: work_dim,
        offset: padded(&global_work_offset, 0).unwrap_or_default(),
        // From OpenCL 2.1 on, a null size is a launch of nothing.
        global: padded(&global_work_size, 1).unwrap_or_default(),
        local: padded(&local_work_size, 1),
    };
    launch(enqueue, CL_COMMAND_NDRANGE_KERNEL, &kernel, &request)
}

/// A value for each of three dimensions, unless the array is null.
fn padded(values: &Array<usize>, unused: usize) -> Option<[usize; 3]> {
    let values = values.get()?;
    Some([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(unused)))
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
