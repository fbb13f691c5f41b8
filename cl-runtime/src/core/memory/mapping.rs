//! Mapped ranges. Most point straight at the object's memory; the others are copies.

use super::Triple;
use super::image::Staging;
use super::storage::Storage;
use super::view::View;
use crate::core::error::Result;
use drm_intel::{Buffer, Layout, Tiling};
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, cl_map_flags};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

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

#[derive(Clone)]
pub struct Mapping {
    pub address: usize,
    /// `None` if the range is the memory that kernels see.
    pub mirror: Option<Arc<Mirror>>,
}

/// A range that the application sees in one place, and kernels in another.
pub struct Mirror {
    pub host: View,
    /// What `host` lies in, if the GPU can reach that.
    pub staging: Option<Arc<Buffer>>,
    pub data: View,
    pub region: Triple,
    flags: cl_map_flags,
}

impl Mirror {
    /// Whether the application needs the object's contents.
    pub fn is_read(&self) -> bool {
        self.flags != CL_MAP_WRITE_INVALIDATE_REGION
    }

    /// Whether the application may change them.
    pub fn is_written(&self) -> bool {
        self.flags != CL_MAP_READ
    }

    pub fn copy_to_host(&self) {
        self.host.copy_from(&self.data, self.region);
    }

    pub fn copy_from_host(&self) {
        self.data.copy_from(&self.host, self.region);
    }
}

impl Mapping {
    pub fn of_bytes(storage: &Storage, flags: cl_map_flags, offset: usize, len: usize) -> Mapping {
        let layout =
            Layout { pixel_bytes: 1, row_pitch: 0, slice_pitch: 0, tiling: Tiling::Linear };
        let spans = [storage.host.as_ref().unwrap_or(&storage.data), &storage.data];
        let [host, data] = spans.map(|span| View::new(span.clone(), layout, [offset, 0, 0]));
        storage.note_mapping();
        Mapping::of(Mirror { host, staging: None, data, region: [len, 1, 1], flags })
    }

    /// Also returns the layout in which the application finds the pixels.
    pub fn of_pixels(
        storage: &Storage,
        flags: cl_map_flags,
        level: usize,
        origin: Triple,
        region: Triple,
    ) -> Result<(Mapping, Layout)> {
        let image = storage.image()?;
        let data = View::of_level(storage.data.clone(), &image.level(level)?, origin);
        let (span, staging, layout) = match &storage.host {
            Some(host) => (host.clone(), None, image.host_layout),
            None if image.layout.is_tiled() || !image.levels.is_empty() => {
                let Staging { span, layout, buffer } = image.staging(storage.gpu(), level)?;
                (span, buffer, layout)
            }
            None => {
                storage.note_mapping();
                (data.span.clone(), None, data.layout)
            }
        };
        let host = View::new(span, layout, origin);
        Ok((Mapping::of(Mirror { host, staging, data, region, flags }), layout))
    }

    fn of(mirror: Mirror) -> Mapping {
        let is_copy = mirror.host.span.address() != mirror.data.span.address();
        Mapping { address: mirror.host.address(), mirror: is_copy.then(|| Arc::new(mirror)) }
    }
}
