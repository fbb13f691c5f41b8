//! Where imported memory came from, and whether OpenCL has acquired it.

use crate::core::error::{
    CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL, CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL,
    Result, bail,
};
use crate::os::gl;
use crate::os::va::SurfaceId;
use opencl_sys::cl_uint;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The plane of a VA-API surface that an image was made from.
#[derive(Clone, Copy)]
pub struct SurfacePlane {
    pub surface: SurfaceId,
    /// Where the application kept the surface's id. It is only ever handed back.
    pub given_at: usize,
    pub index: cl_uint,
}

#[derive(Clone, Copy)]
pub enum GlSharing {
    InPlace,
    CopyOfBytes,
    CopyOfPixels(gl::Pixels),
}

#[derive(Clone, Copy)]
pub struct GlObject {
    pub object: gl::Object,
    pub sharing: GlSharing,
}

/// What memory was imported from.
pub enum Source {
    DmaBuf,
    Surface(SurfacePlane),
    Gl(GlObject),
}

/// Which way imported memory changes hands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handover {
    Acquire,
    Release,
}

/// Memory that OpenCL and its exporter use in turns, starting with the exporter.
pub struct Import {
    pub source: Source,
    is_acquired: AtomicBool,
}

impl Import {
    pub fn new(source: Source) -> Import {
        Import { source, is_acquired: false.into() }
    }

    /// Fails while the memory is the exporter's to use.
    pub fn check_acquired(&self) -> Result {
        if self.is_acquired.load(SeqCst) { Ok(()) } else { self.out_of_turn(Handover::Release) }
    }

    /// What it means to use the memory, or to repeat `last`, when `last` has happened to it.
    fn out_of_turn(&self, last: Handover) -> Result {
        let (status, state) = match last {
            Handover::Acquire => (CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL, "already"),
            Handover::Release => (CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL, "not"),
        };
        match self.source {
            Source::Surface(SurfacePlane { surface, index, .. }) => {
                bail!(status, "plane {index} of VA surface {surface} is {state} acquired")
            }
            // `cl_khr_external_memory` has no such error, and i915 orders a dma-buf's users.
            Source::DmaBuf => tracing::debug!("a dma-buf is {state} acquired"),
            Source::Gl(_) => {}
        }
        Ok(())
    }
}

impl Handover {
    /// Hands over all the imports, and then does `rest`. After any failure none has moved.
    pub fn apply(self, imports: &[&Import], rest: impl FnOnce() -> Result) -> Result {
        let acquires = self == Handover::Acquire;
        let mut moved = Vec::new();
        let handed = imports.iter().try_for_each(|&import| {
            if import.is_acquired.swap(acquires, SeqCst) == acquires {
                return import.out_of_turn(self);
            }
            moved.push(import);
            Ok(())
        });
        handed.and_then(|()| rest()).inspect_err(|_| {
            moved.iter().for_each(|import| import.is_acquired.store(!acquires, SeqCst));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plane(index: cl_uint) -> Import {
        Import::new(Source::Surface(SurfacePlane { surface: 9, given_at: 0, index }))
    }

    #[test]
    fn a_refused_handover_moves_nothing() {
        let [luma, chroma] = [0, 1].map(plane);
        Handover::Acquire.apply(&[&chroma], || Ok(())).unwrap();
        let error = Handover::Acquire.apply(&[&luma, &chroma], || Ok(())).unwrap_err();
        assert_eq!(error.reason(), "plane 1 of VA surface 9 is already acquired");
        assert!(luma.check_acquired().is_err() && chroma.check_acquired().is_ok());
    }

    #[test]
    fn a_dma_buf_may_be_used_out_of_turn() {
        let import = Import::new(Source::DmaBuf);
        assert!(import.check_acquired().is_ok());
        assert!(Handover::Release.apply(&[&import], || Ok(())).is_ok());
    }
}
