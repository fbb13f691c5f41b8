//! A kernel launch: all that it needs, gathered when it is enqueued, and its walkers.

use crate::core::command::private::PrivateLayout;
use crate::core::command::range::{Range, Region};
use crate::core::command::walk::Walk;
use crate::core::ensure;
use crate::core::error::Result;
use crate::core::memory::image::Image;
use crate::core::objects::{Context, Memory, Ref, sampler};
use crate::core::program::executable::Executable;
use crate::core::program::pace::{Pace, Workload};
use crate::core::program::pointer::Pointer;
use crate::core::program::value::{Value, Values, local_bytes, local_offset};
use crate::os;
use crate::os::span::Span;
use drm_intel::{
    Area, Binding, Buffer, Engine, Footprint, Launch, MAX_BINDINGS, MAX_SAMPLERS, Placement,
    Scratch,
};
use gen_binary::{Code, Input, Sampler, Surface, printf};
use opencl_sys::*;
use smallvec::SmallVec;
use std::sync::Arc;

pub struct Dispatch {
    executable: Arc<Executable>,
    index: usize,
    values: Values,
    /// With their indices among the values, in order.
    pointers: SmallVec<[(usize, Pointer); 8]>,
    /// What must run first in each of the launch's batches.
    prologue: Option<Box<Dispatch>>,
    private_layout: PrivateLayout,
    /// Only while a slice is recorded.
    private: Option<Arc<Buffer>>,
    uses_printf: bool,
    /// From the first slice on.
    printf: Option<Arc<Buffer>>,
    local_bytes: u32,
    footprint: Footprint,
    threads_per_group: u64,
    walk: Walk,
    /// The threads of the last slice that was recorded.
    last_slice: Option<u64>,
}

/// The driver's memory that a launch works in. A launch that waits holds none.
pub struct Workspace {
    scratch: Option<Scratch>,
    private: Option<Arc<Buffer>>,
    printf: Option<Arc<Buffer>>,
}

/// A launch's `printf` output, to be printed once it has run.
pub struct Output {
    buffer: Span,
    executable: Arc<Executable>,
}

impl Output {
    pub fn print(&self) {
        let claimed: u32 = bytemuck::pod_read_unaligned(&self.buffer.part(0, 4).to_vec());
        let used = claimed.saturating_add(printf::WORD_BYTES).min(printf::BUFFER_BYTES);
        let records = self.buffer.part(0, used as usize).to_vec();
        os::print(&printf::render(&records, &self.executable.binary.constants.bytes));
    }
}

impl Dispatch {
    /// A launch of the executable's kernel number `index`.
    pub fn new(
        context: &Context,
        executable: &Arc<Executable>,
        index: usize,
        values: Values,
        range: Range,
    ) -> Result<Dispatch> {
        let mut pointers = SmallVec::<[_; 8]>::new();
        for (index, value) in values.iter().enumerate() {
            pointers.extend(Pointer::resolve(value, context)?.map(|pointer| (index, pointer)));
        }
        let (adapter, usual) = (&context.device.adapter, &executable.binary.kernels[index]);
        let needs_flat_code = pointers.iter().any(|&(index, ref pointer)| {
            let is_bound = || usual.code.surfaces.contains(&Surface::Argument(index as u16));
            !pointer.is_aligned() && index < usual.arguments.len()
                || !pointer.suits_a_surface(adapter) && is_bound()
        });
        let executable =
            if needs_flat_code { executable.flat(context)? } else { executable.clone() };
        let signature = &executable.binary.kernels[index];
        let code = &signature.code;
        let local_bytes = local_bytes(signature, &values);
        ensure(
            local_bytes <= context.device.family().local_memory_bytes.into(),
            CL_OUT_OF_RESOURCES,
        )?;
        ensure(
            code.surfaces.len() <= MAX_BINDINGS && code.samplers.len() <= MAX_SAMPLERS,
            CL_OUT_OF_RESOURCES,
        )?;

        let group_size: u32 = range.local.iter().product();
        ensure(group_size <= context.device.max_group_size(code), CL_OUT_OF_RESOURCES)?;
        let threads = group_size.div_ceil(code.simd);
        let footprint =
            Footprint::new(adapter, code.surfaces.len(), threads, code.cross_thread_bytes);

        let prologue = executable.relocator.as_ref().map(|it| it.dispatch(context).map(Box::new));
        let prologue = prologue.transpose()?;
        let footprint = prologue.as_ref().map_or(footprint, |first| first.footprint.and(footprint));

        let private_layout = PrivateLayout::new(adapter, code, &range);
        ensure(private_layout.bytes() <= adapter.max_surface_bytes(), CL_OUT_OF_RESOURCES)?;
        let uses_printf = uses(code, Surface::Printf);
        Ok(Dispatch {
            executable,
            index,
            values,
            pointers,
            prologue,
            private_layout,
            private: None,
            uses_printf,
            printf: None,
            local_bytes: local_bytes as u32,
            footprint,
            threads_per_group: threads.into(),
            walk: Walk::new(range, adapter.walks_any_box()),
            last_slice: None,
        })
    }

    fn signature(&self) -> &gen_binary::Kernel {
        &self.executable.binary.kernels[self.index]
    }

    /// Allocates what recording the next slice needs. If that is dropped unused it stays at hand,
    /// unless something else needs the memory first.
    pub fn reserve(&self, engine: &mut Engine) -> drm_intel::Result<Workspace> {
        engine.reserve()?;
        self.workspace()
    }

    fn workspace(&self) -> drm_intel::Result<Workspace> {
        let device = self.executable.code.device();
        let spills = self.signature().code.scratch_bytes_per_thread;
        let private = self.private_layout.bytes();
        let output = || Buffer::new(device, printf::BUFFER_BYTES.into(), Placement::Working);
        let needs_output = self.uses_printf && self.printf.is_none();
        Ok(Workspace {
            scratch: (spills != 0).then(|| Scratch::new(device, spills)).transpose()?,
            private: (private != 0)
                .then(|| Buffer::area(device, Area::Private, private))
                .transpose()?,
            printf: needs_output.then(output).transpose()?.map(Arc::new),
        })
    }

    pub fn memory(&self) -> impl Iterator<Item = &Ref<Memory>> {
        self.pointers.iter().filter_map(|(_, pointer)| pointer.memory())
    }

    pub fn output(&self) -> Option<Output> {
        let buffer = Span::of(self.printf.as_ref()?);
        Some(Output { buffer, executable: self.executable.clone() })
    }

    pub fn footprint(&self) -> Footprint {
        self.footprint
    }

    pub fn pace(&self) -> &Arc<Pace> {
        &self.executable.paces[self.index]
    }

    pub fn workload(&self, adapter: &drm_intel::Adapter) -> Workload<'_> {
        // Local or private memory may leave room for fewer groups than the EUs have.
        let local = (self.local_bytes != 0).then(|| {
            let each = adapter.gpu.family.local_memory_bytes / self.local_bytes.next_power_of_two();
            u64::from(each * adapter.subslices)
        });
        let groups = local.into_iter().chain(self.private_layout.groups_per_walker());
        let limits = groups.map(|groups| groups.saturating_mul(self.threads_per_group));
        let wave = limits.fold(adapter.threads().into(), u64::min);
        Workload {
            values: &self.values,
            threads: self.threads(),
            wave,
            last_slice: self.last_slice,
        }
    }

    pub fn prints(&self) -> bool {
        self.uses_printf
    }

    pub fn last_slice(&self) -> Option<u64> {
        self.last_slice
    }

    /// The threads of the whole launch, counting partial groups as whole ones.
    fn threads(&self) -> u64 {
        let groups = (0..3).map(|axis| self.walk.range.group_count(axis).into());
        groups.fold(self.threads_per_group, u64::saturating_mul)
    }

    pub fn is_recorded(&self) -> bool {
        self.walk.is_done()
    }

    /// Adds the launch's next groups to the engine's open batch: as many as it has room for, and
    /// as have about `threads` threads between them. Returns how many threads they have.
    pub fn record(
        &mut self,
        engine: &mut Engine,
        workspace: Workspace,
        threads: u64,
    ) -> drm_intel::Result<u64> {
        if let Some(prologue) = &mut self.prologue {
            let (walk, workspace) = (prologue.walk, prologue.workspace()?);
            prologue.record(engine, workspace, u64::MAX)?;
            prologue.walk = walk;
        }
        let Workspace { scratch, private, printf } = workspace;
        scratch.iter().for_each(|scratch| engine.use_scratch(scratch));
        self.private = private;
        if let Some(buffer) = printf {
            Span::of(self.printf.insert(buffer)).fill(&[0]);
        }

        let (mut walk, mut groups) = (self.walk, 0);
        let most = threads.div_ceil(self.threads_per_group);
        let turn = self.private_layout.groups_per_walker();
        while groups < most
            && (groups == 0 || engine.has_room(self.footprint))
            && let Some((region, count)) = walk.take((most - groups).min(turn.unwrap_or(most)))
        {
            // Walkers that take turns conflict over private memory, and so get a stall.
            if groups == 0 || turn.is_some() {
                self.declare_buffers(engine)?;
            }
            self.launch(engine, &region)?;
            groups += count;
            // Topping a slice up with part of a row would split the next one into three walkers.
            if threads < self.threads() && 2 * count > most {
                break;
            }
        }
        (self.walk, self.private) = (walk, None);
        Ok(*self.last_slice.insert(groups.saturating_mul(self.threads_per_group)))
    }

    fn declare_buffers(&self, engine: &mut Engine) -> drm_intel::Result<()> {
        let arguments = self.pointers.iter().filter_map(|(index, pointer)| {
            let argument = self.signature().arguments.get(*index);
            Some((pointer.buffer()?, !argument.is_some_and(|it| pointer.is_read_only(it))))
        });
        let own = [&self.executable.constants, &self.private, &self.printf].into_iter().flatten();
        engine.use_buffers(arguments.chain(own.map(|buffer| (buffer, true))))
    }

    fn launch(&self, engine: &mut Engine, region: &Region) -> drm_intel::Result<()> {
        let code = &self.signature().code;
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
                pointers.push((field.offset, self.binding(surface).address()));
            }
        }
        engine.launch(&Launch {
            code: &self.executable.code,
            code_offset: self.executable.code_offsets[self.index],
            simd: code.simd,
            local_id_dimensions: code.local_id_dimensions,
            cross_thread: &cross_thread,
            pointers: &pointers,
            bindings: &bindings,
            samplers: &samplers,
            local_bytes: self.local_bytes,
            uses_barrier: code.uses_barrier,
            rereads_images: self.signature().has_read_write_image(),
            group_size: region.group_size,
            first_group: region.first_group,
            end_group: region.end_group,
        })
    }

    fn pointer(&self, index: u16) -> Option<&Pointer> {
        let found = self.pointers.binary_search_by_key(&index.into(), |&(at, _)| at);
        found.ok().map(|found| &self.pointers[found].1)
    }

    fn binding(&self, surface: Surface) -> Binding {
        let whole = |buffer: &Arc<Buffer>| Binding::Bytes {
            address: buffer.gpu_address(),
            len: buffer.size(),
            is_foreign: false,
        };
        let binding = match surface {
            Surface::Argument(index) => self.pointer(index).map(Pointer::binding),
            Surface::Blocks(index) => self.pointer(index).map(|it| it.binding().for_media_blocks()),
            Surface::AddressSpace => Some(Binding::AddressSpace),
            Surface::Constants => self.executable.constants.as_ref().map(whole),
            Surface::Private => self.private.as_ref().map(whole),
            Surface::Printf => self.printf.as_ref().map(whole),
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
        if let Some(Value::Bytes(bytes)) = self.values.get(usize::from(index)) {
            copy_start(bytes.get(offset as usize..).unwrap_or_default(), place);
        }
    }

    fn of_image(&self, index: u16, property: impl FnOnce(&Image) -> u32) -> u64 {
        let image =
            self.pointer(index).and_then(Pointer::memory).and_then(|memory| memory.image.as_ref());
        image.map_or(0, property).into()
    }

    fn write_input(&self, input: Input, region: &Region, place: &mut [u8]) {
        let range = &self.walk.range;
        let number = match input {
            Input::Argument { index, offset } => return self.write_argument(index, offset, place),
            Input::Address(surface) => self.binding(surface).address(),
            Input::LocalOffset { index } => {
                local_offset(self.signature(), &self.values, index.into())
            }
            Input::ImageSize { index, axis } => {
                self.of_image(index, |image| image.size[usize::from(axis)] as u32)
            }
            Input::ChannelType { index } => self.of_image(index, |image| image.format.data_type),
            Input::ChannelOrder { index } => self.of_image(index, |image| image.format.order),
            Input::WorkDimensions => range.dimensions.into(),
            Input::GlobalOffset(axis) => range.offset[usize::from(axis)].into(),
            Input::GlobalSize(axis) => range.global[usize::from(axis)].into(),
            Input::LocalSize(axis) => region.group_size[usize::from(axis)].into(),
            Input::EnqueuedLocalSize(axis) => range.local[usize::from(axis)].into(),
            Input::GroupCount(axis) => range.group_count(axis.into()).into(),
            Input::PrivateStart => self.private_layout.start(region).into(),
            Input::PrivateStride(axis) => self.private_layout.stride(region, axis.into()).into(),
        };
        copy_start(&number.to_le_bytes(), place);
    }
}

fn uses(code: &Code, surface: Surface) -> bool {
    code.surfaces.contains(&surface)
        || code.fields.iter().any(|field| field.input == Input::Address(surface))
}

/// Copies as many bytes as both sides have.
fn copy_start(source: &[u8], target: &mut [u8]) {
    let len = source.len().min(target.len());
    target[..len].copy_from_slice(&source[..len]);
}
