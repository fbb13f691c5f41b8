//! The ICD loader's entry points. It is opened at run time, so that `cruller doctor` and
//! `cruller compile` work on a machine without one.

use crate::error::{Error, Result};
use libloading::Library;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_SUCCESS, cl_function_types as types, cl_int};
use std::{ffi::c_void, path::Path, ptr, sync::OnceLock};

macro_rules! entry_points {
    ($($name:ident: $type:ident,)*) => {
        #[allow(non_snake_case)]
        pub(crate) struct Loader {
            $(pub $name: types::$type,)*
            _library: Library,
        }

        fn open() -> std::result::Result<Loader, libloading::Error> {
            // SAFETY: this is the system's ICD loader, and each symbol gets its Khronos type.
            unsafe {
                let library = Library::new("libOpenCL.so.1")?;
                Ok(Loader { $($name: *library.get(stringify!($name))?,)* _library: library })
            }
        }

        fn from_table(table: &cl_icd_dispatch, library: Library) -> Loader {
            Loader { $($name: table.$name,)* _library: library }
        }
    };
}

entry_points! {
    clBuildProgram: clBuildProgram_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clCreateContext: clCreateContext_t,
    clCreateImage: clCreateImage_t,
    clCreateKernel: clCreateKernel_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clCreateProgramWithIL: clCreateProgramWithIL_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueReadImage: clEnqueueReadImage_t,
    clEnqueueWriteImage: clEnqueueWriteImage_t,
    clEnqueueFillImage: clEnqueueFillImage_t,
    clEnqueueCopyImage: clEnqueueCopyImage_t,
    clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t,
    clEnqueueMapImage: clEnqueueMapImage_t,
    clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clFinish: clFinish_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clGetPlatformIDs: clGetPlatformIDs_t,
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clGetProgramInfo: clGetProgramInfo_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clReleaseContext: clReleaseContext_t,
    clReleaseKernel: clReleaseKernel_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clReleaseProgram: clReleaseProgram_t,
    clSetKernelArg: clSetKernelArg_t,
}

static LOADER: OnceLock<Result<Loader>> = OnceLock::new();

fn cause(error: libloading::Error) -> String {
    std::error::Error::source(&error).unwrap_or(&error).to_string()
}

pub(crate) fn loader() -> Result<&'static Loader> {
    let loader = LOADER.get_or_init(|| open().map_err(|error| Error::Loader(cause(error))));
    loader.as_ref().map_err(Error::clone)
}

/// Sends this process's calls straight to one driver. It must come before any of them.
pub fn use_without_loader(driver: &Path) -> Result<()> {
    LOADER.get_or_init(|| open_driver(driver)).as_ref().map(drop).map_err(Error::clone)
}

fn open_driver(driver: &Path) -> Result<Loader> {
    const LIST_PLATFORMS: &str = "clIcdGetPlatformIDsKHR";
    let unusable = |error| Error::Driver(cause(error));
    // SAFETY: the caller names an OpenCL driver, whose initialisers any loader would run too.
    let library = unsafe { Library::new(driver) }.map_err(unusable)?;
    // SAFETY: cl_khr_icd gives this function the type of `clGetPlatformIDs`.
    let list: types::clGetPlatformIDs_t =
        *unsafe { library.get(LIST_PLATFORMS) }.map_err(unusable)?;
    let mut platform = ptr::null_mut();
    // SAFETY: there is room for the one handle that is asked for.
    let status = list.map(|list| unsafe { list(1, &mut platform, ptr::null_mut()) });
    if status != Some(CL_SUCCESS) {
        return Err(Error::NoPlatform);
    }
    // SAFETY: cl_khr_icd makes each object start with the address of the driver's table, which
    // lives as long as the library.
    let table = unsafe { &**platform.cast::<*const cl_icd_dispatch>() };
    Ok(Loader { clGetPlatformIDs: list, ..from_table(table, library) })
}

/// Fails if the machine has no ICD loader.
pub fn find_loader() -> Result<()> {
    loader().map(drop)
}

pub(crate) fn check(function: &'static str, status: cl_int) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(Error::Call { function, status }) }
}

/// Calls an entry point that returns a status.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::loader::loader().and_then(|loader| {
            let function = loader.$name.expect("found symbols are not null");
            $crate::loader::check(stringify!($name), function($($argument),*))
        })
    };
}

/// Calls an entry point that returns an object, and its status through a last argument.
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::loader::loader().and_then(|loader| {
            let function = loader.$name.expect("found symbols are not null");
            let mut status = 0;
            let object = function($($argument,)* &mut status);
            $crate::loader::check(stringify!($name), status).map(|()| object)
        })
    };
}

pub(crate) use {call, create};

/// Runs a query that yields a string: once for its size, then for its bytes.
pub(crate) fn query_text(
    query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>,
) -> Result<String> {
    let mut size = 0;
    query(0, ptr::null_mut(), &mut size)?;
    let mut bytes = vec![0u8; size];
    query(size, bytes.as_mut_ptr().cast(), ptr::null_mut())?;
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}
