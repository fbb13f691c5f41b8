//! The payload, surfaces and samplers of a launch's walkers.

use super::launch::Launch;
use super::operand::Access;
use super::range::Region;
use crate::core::memory::image::Image;
use crate::core::program::pointer::{Base, Pointer};
use crate::core::program::sampler;
use crate::core::program::value::{Value, local_offset};
use drm_intel::{Binding, Buffer, Engine, LaneOrder, MAX_SAMPLERS};
use gen_binary::{ArgumentKind, Extent, Input, Sampler, Surface};
use smallvec::SmallVec;
use std::sync::Arc;

/// A launch, with the driver's buffers that it works in.
pub struct Walker<'a> {
    pub launch: &'a Launch,
    pub private: Option<&'a Arc<Buffer>>,
    pub printf: Option<&'a Arc<Buffer>>,
}

impl Walker<'_> {
    /// Has the engine stall first, if earlier walkers conflict with the next over a buffer.
    pub fn declare_buffers(&self, engine: &mut Engine) -> drm_intel::Result<()> {
        let touched = self.launch.touches().map(|it| (it.buffer, it.access == Access::Write));
        let own = self.private.into_iter().chain(self.printf).chain(self.mailbox());
        engine.use_buffers(touched.chain(own.map(|buffer| (buffer, true))))
    }

    /// Adds a walker for the region's groups to the engine's open batch.
    pub fn record(&self, engine: &mut Engine, region: &Region) -> drm_intel::Result<()> {
        let code = &self.launch.signature().code;
        let bindings: SmallVec<[_; 16]> =
            code.surfaces.iter().map(|&at| self.binding(at)).collect();
        let samplers: SmallVec<[_; MAX_SAMPLERS]> =
            code.samplers.iter().map(|&at| self.sampler(at)).collect();
        let mut cross_thread =
            SmallVec::<[u8; 512]>::from_elem(0, code.cross_thread_bytes as usize);
        let mut pointers = SmallVec::<[_; 16]>::new();
        for field in &code.fields {
            let place = &mut cross_thread[field.offset as usize..][..field.bytes as usize];
            self.write_input(field.input, region, place);
            if let Input::Address(surface) = field.input {
                pointers.push((field.offset, self.address(surface)));
            }
        }
        engine.launch(&drm_intel::Launch {
            code: &self.launch.executable.code,
            code_offset: self.launch.executable.code_offsets[self.launch.index],
            simd: code.simd,
            local_id_dimensions: code.local_id_dimensions,
            lane_order: if code.prefers_squares { LaneOrder::Squares } else { LaneOrder::Rows },
            cross_thread: &cross_thread,
            pointers: &pointers,
            bindings: &bindings,
            samplers: &samplers,
            local_bytes: self.launch.local_bytes,
            uses_barrier: code.uses_barrier,
            rereads_images: self.launch.signature().has_read_write_image(),
            group_size: region.group_size,
            first_group: region.first_group,
            end_group: region.end_group,
        })
    }

    fn mailbox(&self) -> Option<&Arc<Buffer>> {
        self.launch.mailbox.as_ref().map(|(buffer, _)| buffer)
    }

    fn pointer(&self, index: u16) -> Option<&Pointer> {
        let found = self.launch.pointers.binary_search_by_key(&index.into(), |&(at, _)| at);
        found.ok().map(|found| &self.launch.pointers[found].1)
    }

    fn address(&self, surface: Surface) -> u64 {
        match surface {
            Surface::Argument(index) => self.pointer(index).map_or(0, |pointer| pointer.address),
            _ => self.binding(surface).address(),
        }
    }

    fn argument_binding(&self, index: u16) -> Option<Binding> {
        let pointer = self.pointer(index)?;
        let mut inputs = self.launch.signature().code.fields.iter().map(|field| field.input);
        let adds_offset =
            pointer.offset() != 0 && inputs.any(|input| input == Input::SurfaceOffset { index });
        let base = if adds_offset { Base::Target } else { Base::Pointer };
        // The driver's own kernels take images as bytes.
        let kind = self.launch.signature().arguments[usize::from(index)].kind;
        let image = pointer.image().filter(|_| matches!(kind, ArgumentKind::Image { .. }));
        Some(image.unwrap_or_else(|| pointer.bytes(base)))
    }

    fn binding(&self, surface: Surface) -> Binding {
        let whole = |buffer: &Arc<Buffer>| Binding::Bytes {
            address: buffer.gpu_address(),
            len: buffer.size(),
            is_foreign: false,
        };
        let binding = match surface {
            Surface::Argument(index) => self.argument_binding(index),
            Surface::Blocks(index) => self.argument_binding(index).map(Binding::for_media_blocks),
            Surface::AddressSpace => Some(Binding::AddressSpace),
            Surface::Constants => self.launch.executable.constants.as_ref().map(whole),
            Surface::Private => self.private.map(whole),
            Surface::Printf => self.printf.map(whole),
            Surface::Mailbox => self.mailbox().map(whole),
            Surface::Probe => None,
        };
        binding.unwrap_or(Binding::NULL)
    }

    fn sampler(&self, entry: Sampler) -> drm_intel::Sampler {
        sampler::decode(match entry {
            Sampler::Constant(bits) => bits,
            Sampler::Argument(index) => {
                let mut bits = [0; 4];
                self.write_argument(index, 0, &mut bits);
                u32::from_le_bytes(bits)
            }
        })
    }

    fn write_argument(&self, index: u16, offset: u32, place: &mut [u8]) {
        if let Some(Value::Bytes(bytes)) = self.launch.values.get(usize::from(index)) {
            copy_start(bytes.get(offset as usize..).unwrap_or_default(), place);
        }
    }

    fn of_image(&self, index: u16, property: impl FnOnce(&Image) -> u32) -> u64 {
        let image =
            self.pointer(index).and_then(Pointer::storage).and_then(|storage| storage.as_image());
        image.map_or(0, property).into()
    }

    fn extent(&self, index: u16, part: Extent) -> u64 {
        match (self.pointer(index), self.launch.values.get(usize::from(index)), part) {
            (Some(pointer), ..) => pointer.extent_part(part),
            (None, Some(&Value::LocalBytes(bytes)), Extent::BytesAfter) => bytes as u64,
            _ => 0,
        }
    }

    pub(super) fn write_input(&self, input: Input, region: &Region, place: &mut [u8]) {
        let range = &self.launch.range;
        let number = match input {
            Input::Argument { index, offset } => return self.write_argument(index, offset, place),
            Input::Address(surface) => self.address(surface),
            Input::SurfaceOffset { index } => self.pointer(index).map_or(0, Pointer::offset),
            Input::LocalOffset { index } => {
                local_offset(self.launch.signature(), &self.launch.values, index.into())
            }
            Input::ImageSize { index, axis } => {
                self.of_image(index, |image| image.size[usize::from(axis)] as u32)
            }
            Input::ChannelType { index } => self.of_image(index, |image| image.format.data_type),
            Input::ChannelOrder { index } => self.of_image(index, |image| image.format.order),
            Input::ImageLevels { index } => {
                self.of_image(index, |image| image.level_count().into())
            }
            Input::Extent { index, part } => self.extent(index, part).min(u32::MAX.into()),
            Input::Sender => self.launch.mailbox.as_ref().map_or(0, |&(_, number)| number.into()),
            Input::WorkDimensions => range.dimensions.into(),
            Input::GlobalOffset(axis) => range.offset[usize::from(axis)].into(),
            Input::GlobalSize(axis) => range.global[usize::from(axis)].into(),
            Input::LocalSize(axis) => region.group_size[usize::from(axis)].into(),
            Input::EnqueuedLocalSize(axis) => range.local[usize::from(axis)].into(),
            Input::GroupCount(axis) => range.group_count(axis.into()).into(),
            Input::PrivateStart => self.launch.private_layout.start(region).into(),
            Input::PrivateStride(axis) => {
                self.launch.private_layout.stride(region, axis.into()).into()
            }
        };
        copy_start(&number.to_le_bytes(), place);
    }
}

/// Copies as many bytes as both sides have.
fn copy_start(source: &[u8], target: &mut [u8]) {
    let len = source.len().min(target.len());
    target[..len].copy_from_slice(&source[..len]);
}
