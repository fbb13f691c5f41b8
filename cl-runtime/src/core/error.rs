//! Errors: a status code of the specification's, with its reason and the place that found it.
//!
//! A reason is one clause in lower case, with the names and numbers that a user needs to act on it.

use opencl_sys::*;
use std::fmt;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Shows as `CL_INVALID_KERNEL_ARGS: argument 1, n, is not set`. It is boxed, so that results
/// stay small.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {}", StatusName(.0.status), .0.reason)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    status: cl_int,
    reason: String,
    place: &'static Location<'static>,
}

/// Makes an [`Error`] of a status and a format string.
macro_rules! error {
    ($status:expr, $($reason:tt)+) => {
        $crate::core::error::Error::new($status, format_args!($($reason)+))
    };
}

/// Returns an [`error!`].
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::core::error::error!($($error)+))
    };
}

/// Returns an [`error!`] unless the condition holds. Only then is the reason formatted.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::core::error::bail!($($error)+);
        }
    };
}

pub(crate) use {bail, ensure, error};

impl Error {
    #[cold]
    #[track_caller]
    pub fn new(status: cl_int, reason: impl fmt::Display) -> Error {
        Error(Box::new(Details { status, reason: reason.to_string(), place: Location::caller() }))
    }

    pub fn status(&self) -> cl_int {
        self.0.status
    }

    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// Where in the driver's source the error was made.
    pub fn place(&self) -> &'static Location<'static> {
        self.0.place
    }

    /// The same reason, for a call to which the specification gives another code.
    pub fn with_status(mut self, status: cl_int) -> Error {
        self.0.status = status;
        self
    }

    /// Puts what the reason is about before it.
    pub fn about(mut self, subject: impl fmt::Display) -> Error {
        self.0.reason = format!("{subject}: {}", self.0.reason);
        self
    }
}

/// Runs `body`, and turns a panic into an error. The panic hook has logged its place.
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(error!(CL_OUT_OF_HOST_MEMORY, "a bug in the driver: {message}"))
    })
}

impl From<drm_intel::Error> for Error {
    #[track_caller]
    fn from(error: drm_intel::Error) -> Error {
        let status = if error.is_out_of_memory() {
            CL_MEM_OBJECT_ALLOCATION_FAILURE
        } else {
            CL_OUT_OF_RESOURCES
        };
        Error::new(status, error)
    }
}

// From `cl_va_api_media_sharing_intel.h`, which `opencl-sys` lacks.
pub const CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL: cl_int = -1098;
pub const CL_INVALID_VA_API_MEDIA_SURFACE_INTEL: cl_int = -1099;
pub const CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL: cl_int = -1100;
pub const CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL: cl_int = -1101;

/// A status code by its name in the headers, or else as a number.
struct StatusName(cl_int);

impl fmt::Display for StatusName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        macro_rules! names {
            ($($status:ident)*) => {
                match self.0 {
                    $($status => f.write_str(stringify!($status)),)*
                    other => write!(f, "error {other}"),
                }
            };
        }
        names! {
            CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
            CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
            CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
            CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE
            CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            CL_COMPILE_PROGRAM_FAILURE CL_LINKER_NOT_AVAILABLE CL_LINK_PROGRAM_FAILURE
            CL_DEVICE_PARTITION_FAILED CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_VALUE
            CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
            CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR
            CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE
            CL_INVALID_SAMPLER CL_INVALID_BINARY CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM
            CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL_DEFINITION
            CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE
            CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE
            CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST
            CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_GL_OBJECT CL_INVALID_BUFFER_SIZE
            CL_INVALID_MIP_LEVEL CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY
            CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS
            CL_INVALID_DEVICE_PARTITION_COUNT CL_INVALID_PIPE_SIZE CL_INVALID_DEVICE_QUEUE
            CL_INVALID_SPEC_ID CL_MAX_SIZE_RESTRICTION_EXCEEDED CL_PLATFORM_NOT_FOUND_KHR
            CL_INVALID_SEMAPHORE_KHR CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR
            CL_INVALID_COMMAND_BUFFER_KHR CL_INVALID_SYNC_POINT_WAIT_LIST_KHR
            CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL CL_INVALID_VA_API_MEDIA_SURFACE_INTEL
            CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL
            CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_has_its_status_reason_and_place() {
        let check = |index: usize| -> Result {
            ensure!(index == 0, CL_INVALID_ARG_INDEX, "there is no argument {index}");
            Ok(())
        };
        let line = line!() - 3;
        assert!(check(0).is_ok());
        let error = check(7).unwrap_err().about("kernel k");
        assert_eq!(error.to_string(), "CL_INVALID_ARG_INDEX: kernel k: there is no argument 7");
        assert_eq!((error.place().file(), error.place().line()), (file!(), line));
        assert_eq!(
            error.with_status(-9999).to_string(),
            "error -9999: kernel k: there is no argument 7"
        );
        assert_eq!(size_of::<Result>(), size_of::<usize>());
    }
}
