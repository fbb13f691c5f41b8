//! The formats in which the sampler's cache may hold memory. Before Gen11 it gives wrong pixels
//! for an address that it holds in another format.

use crate::image::Format;
use crate::launch::Binding;
use std::ops::Range;

/// The images that launches have bound since the cache was last invalidated.
#[derive(Debug, Default)]
pub struct Sampled(Vec<(Range<u64>, Format)>);

impl Sampled {
    pub fn conflicts(&self, bindings: &[Binding]) -> bool {
        images(bindings).any(|(range, format)| {
            self.0.iter().any(|(held, held_as)| {
                *held_as != format && held.start < range.end && range.start < held.end
            })
        })
    }

    pub fn add(&mut self, bindings: &[Binding]) {
        for image in images(bindings) {
            if !self.0.contains(&image) {
                self.0.push(image);
            }
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

fn images(bindings: &[Binding]) -> impl Iterator<Item = (Range<u64>, Format)> {
    bindings.iter().filter_map(|binding| {
        let Binding::Image(image) = binding else { return None };
        let bytes = image.layout.extent(image.size.map(|size| size as usize))?;
        Some((image.address..image.address + bytes as u64, image.format))
    })
}
