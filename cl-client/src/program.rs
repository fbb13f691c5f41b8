//! Programs and their builds.

use crate::device::Device;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::loader::{call, create, query_text};
use opencl_sys::*;
use std::ffi::{CString, c_void};
use std::ptr;

/// A built program.
pub struct Program {
    device: Device,
    handle: cl_program,
}

impl Device {
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        let source = CString::new(source)?;
        // SAFETY: one terminated string, which outlives the call.
        let handle = unsafe {
            create!(clCreateProgramWithSource(self.context(), 1, &mut source.as_ptr(), ptr::null()))
        }?;
        Program { device: self.clone(), handle }.build(options)
    }

    pub fn build_il(&self, module: &[u8], options: &str) -> Result<Program> {
        // SAFETY: the module has the stated length.
        let handle = unsafe {
            create!(clCreateProgramWithIL(self.context(), module.as_ptr().cast(), module.len()))
        }?;
        Program { device: self.clone(), handle }.build(options)
    }

    pub fn build_binary(&self, binary: &[u8]) -> Result<Program> {
        // SAFETY: one device, and one binary with its length.
        let handle = unsafe {
            create!(clCreateProgramWithBinary(
                self.context(),
                1,
                &self.id(),
                &binary.len(),
                &mut binary.as_ptr(),
                ptr::null_mut(),
            ))
        }?;
        Program { device: self.clone(), handle }.build("")
    }
}

impl Program {
    fn build(self, options: &str) -> Result<Self> {
        let options = CString::new(options)?;
        let device = self.device.id();
        // SAFETY: without a callback the build ends within the call.
        let built = unsafe {
            call!(clBuildProgram(self.handle, 1, &device, options.as_ptr(), None, ptr::null_mut()))
        };
        match built {
            Err(Error::Call { status, .. }) => Err(Error::Build { status, log: self.log()? }),
            other => other.map(|()| self),
        }
    }

    pub fn log(&self) -> Result<String> {
        let program = self.handle;
        let device = self.device.id();
        // SAFETY: `query_text` passes a buffer of the size that it states.
        query_text(|size, value, size_out| unsafe {
            call!(clGetProgramBuildInfo(
                program,
                device,
                CL_PROGRAM_BUILD_LOG,
                size,
                value,
                size_out
            ))
        })
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let query = |name, value: *mut c_void| {
            // SAFETY: there is one device, so either answer is one word. The pointer that
            // `CL_PROGRAM_BINARIES` is given has room for the size that the driver stated.
            unsafe {
                call!(clGetProgramInfo(
                    self.handle,
                    name,
                    size_of::<usize>(),
                    value,
                    ptr::null_mut()
                ))
            }
        };
        let mut size = 0usize;
        query(CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast())?;
        let mut binary = vec![0u8; size];
        let mut start = binary.as_mut_ptr();
        query(CL_PROGRAM_BINARIES, (&raw mut start).cast())?;
        Ok(binary)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = CString::new(name)?;
        // SAFETY: a terminated string, which outlives the call.
        let handle = unsafe { create!(clCreateKernel(self.handle, name.as_ptr())) }?;
        Ok(Kernel { device: self.device.clone(), handle })
    }

    pub fn raw(&self) -> cl_program {
        self.handle
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the handle holds one reference, and is not used again.
        let _ = unsafe { call!(clReleaseProgram(self.handle)) };
    }
}
