//! Mapped ranges. Most point straight at the object's memory; the others are copies.

use crate::core::callbacks::Job;
use crate::core::error::{Error, Result};
use crate::core::memory::image::{Image, Triple, View};
use crate::core::objects::Memory;
use drm_intel::{Layout, Tiling};
use opencl_sys::{CL_MAP_FAILURE, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, cl_map_flags};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// An object's mappings by address, the newest of each last.
#[derive(Default)]
pub struct Mappings {
    by_address: FxHashMap<usize, Vec<Mapping>>,
    count: usize,
}

impl Mappings {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn add(&mut self, mapping: Mapping) {
        self.by_address.entry(mapping.address).or_default().push(mapping);
        self.count += 1;
    }

    pub fn remove(&mut self, address: usize) -> Option<Mapping> {
        let Entry::Occupied(mut here) = self.by_address.entry(address) else { return None };
        self.count -= 1;
        if here.get().len() == 1 { here.remove().pop() } else { here.get_mut().pop() }
    }
}

pub struct Mapping {
    pub address: usize,
    /// The range is the memory that kernels see, and no copy.
    pub is_direct: bool,
    /// What must happen before the application may use the range.
    pub on_map: Option<Job>,
    /// What must happen before kernels see the application's writes.
    pub on_unmap: Option<Job>,
}

impl Mapping {
    pub fn of_bytes(memory: &Memory, flags: cl_map_flags, offset: usize, len: usize) -> Mapping {
        let layout =
            Layout { pixel_bytes: 1, row_pitch: 0, slice_pitch: 0, tiling: Tiling::Linear };
        let spans = [memory.host.as_ref().unwrap_or(&memory.data), &memory.data];
        let [host, data] = spans.map(|span| View::new(span.clone(), layout, [offset, 0, 0]));
        Mapping::new(flags, host, data, [len, 1, 1])
    }

    /// Also returns the layout in which the application finds the pixels.
    pub fn of_pixels(
        memory: &Memory,
        image: &Image,
        flags: cl_map_flags,
        origin: Triple,
        region: Triple,
    ) -> Result<(Mapping, Layout)> {
        let data = View::new(memory.data.clone(), image.layout, origin);
        let (span, layout) = match &memory.host {
            Some(host) => (host.clone(), image.host_layout),
            None if image.layout.is_tiled() => (
                image.staging().ok_or_else(|| Error::new(CL_MAP_FAILURE, "a check failed"))?,
                image.host_layout,
            ),
            None => (data.span.clone(), data.layout),
        };
        Ok((Mapping::new(flags, View::new(span, layout, origin), data, region), layout))
    }

    fn new(flags: cl_map_flags, host: View, data: View, region: Triple) -> Mapping {
        let is_copy = host.span.address() != data.span.address();
        let copy = |target: &View, source: &View| -> Job {
            let (target, source) = (target.clone(), source.clone());
            Box::new(move || target.copy_from(&source, region))
        };
        Mapping {
            address: host.address(),
            is_direct: !is_copy,
            on_map: (is_copy && flags != CL_MAP_WRITE_INVALIDATE_REGION)
                .then(|| copy(&host, &data)),
            on_unmap: (is_copy && flags != CL_MAP_READ).then(|| copy(&data, &host)),
        }
    }
}
