//! `cl_khr_suggested_local_work_size`, which OpenCL 3.1 took into its core.

use super::extension::{Extension, functions};
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::input::Array;
use crate::api::support::output::OutArray;
use crate::api::support::range;
use crate::core::error::{bail, ensure};
use crate::core::objects::{Kernel, Queue, Ref};
use opencl_sys::*;
use std::sync::Arc;

pub const EXTENSION: Extension = Extension {
    functions: functions![clGetKernelSuggestedLocalWorkSizeKHR],
    ..Extension::of_api("cl_khr_suggested_local_work_size", (1, 0, 0))
};

#[apply(entry_point)]
fn clGetKernelSuggestedLocalWorkSizeKHR(
    command_queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    work_dim: cl_uint,
    #[len(work_dim)] global_work_offset: Array<usize>,
    #[len(work_dim)] global_work_size: Array<usize>,
    #[len(work_dim)] suggested_local_work_size: OutArray<usize>,
) -> Result {
    ensure!(
        Arc::ptr_eq(&command_queue.context, &kernel.program.context),
        CL_INVALID_CONTEXT,
        "kernel and command_queue belong to different contexts"
    );
    let request = range::request(work_dim, &global_work_offset, &global_work_size)?;
    kernel.check_arguments_are_set()?;
    let Some(range) = kernel.range(&request)? else {
        bail!(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null, or has a 0");
    };
    ensure!(
        suggested_local_work_size.is_wanted(),
        CL_INVALID_VALUE,
        "suggested_local_work_size is null"
    );
    suggested_local_work_size
        .put(range.local[..work_dim as usize].iter().map(|&size| size as usize));
    Ok(())
}
