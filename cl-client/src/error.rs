//! Why a call failed.

use opencl_sys::cl_int;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load the OpenCL ICD loader (Debian: ocl-icd-libopencl1): {0}")]
    Loader(String),
    #[error("cannot load the driver: {0}")]
    Driver(String),
    #[error("no OpenCL platform was found")]
    NoPlatform,
    #[error("{function} failed with status {status}")]
    Call { function: &'static str, status: cl_int },
    #[error("the build failed with status {status}:\n{log}")]
    Build { status: cl_int, log: String },
    #[error(transparent)]
    Nul(#[from] std::ffi::NulError),
}

pub type Result<T> = std::result::Result<T, Error>;
