//! The parameters that describe an index space.

use super::input::Array;
use crate::core::command::range::Request;
use crate::core::error::{Result, ensure};
use opencl_sys::*;

/// One that leaves the local size to the driver.
pub fn request(work_dim: cl_uint, offset: &Array<usize>, size: &Array<usize>) -> Result<Request> {
    ensure!(
        (1..=3).contains(&work_dim),
        CL_INVALID_WORK_DIMENSION,
        "work_dim is {work_dim}, and not 1, 2 or 3"
    );
    Ok(Request {
        dimensions: work_dim,
        offset: padded(offset, 0).unwrap_or_default(),
        // From OpenCL 2.1 on, a null size is a launch of nothing.
        global: padded(size, 1).unwrap_or_default(),
        local: None,
    })
}

/// A value for each of three dimensions, unless the array is null.
pub fn padded(values: &Array<usize>, unused: usize) -> Option<[usize; 3]> {
    let values = values.get()?;
    Some([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(unused)))
}
