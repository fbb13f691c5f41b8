//! A kernel launch: all that it needs, gathered and checked when it is enqueued.

use super::operand::{Access, Touch};
use super::private::PrivateLayout;
use super::range::Range;
use crate::core::device::Device;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Result, ensure};
use crate::core::memory::addresses::Addresses;
use crate::core::memory::storage::Storage;
use crate::core::program::executable::{Executable, Relocator};
use crate::core::program::pace::Pace;
use crate::core::program::pointer::Pointer;
use crate::core::program::value::{ArgumentName, Values, local_bytes};
use drm_intel::{Adapter, Buffer, Footprint, MAX_BINDINGS, MAX_SAMPLERS};
use gen_binary::{Kernel, Surface};
use opencl_sys::CL_OUT_OF_RESOURCES;
use smallvec::SmallVec;
use std::sync::Arc;

/// With their arguments' indices, in order. Those that are no argument's come last.
type Pointers = SmallVec<[(usize, Pointer); 8]>;

#[derive(Clone)]
pub struct Launch {
    pub executable: Arc<Executable>,
    pub(super) index: usize,
    pub values: Values,
    pub(super) pointers: Pointers,
    pub range: Range,
    /// What must run first in each of the launch's batches.
    pub prologue: Option<Box<Launch>>,
    pub private_layout: PrivateLayout,
    pub uses_printf: bool,
    /// Where it enqueues others, and its number as their sender.
    pub mailbox: Option<(Arc<Buffer>, u32)>,
    pub(super) local_bytes: u32,
    pub footprint: Footprint,
    pub threads_per_group: u64,
}

impl Launch {
    /// A launch of the executable's kernel number `index`.
    pub fn new(
        gpu: &Gpu,
        addresses: &Addresses,
        executable: &Arc<Executable>,
        index: usize,
        values: Values,
        range: Range,
    ) -> Result<Launch> {
        let adapter = &gpu.device.adapter;
        let kernel = &executable.binary.kernels[index];
        let mut pointers = Pointers::new();
        for (index, value) in values.iter().enumerate() {
            let pointer = Pointer::resolve(value, ArgumentName { kernel, index }, addresses)?;
            pointers.extend(pointer.map(|pointer| (index, pointer)));
        }
        let executable = if outgrows_a_surface(adapter, kernel, &pointers) {
            executable.flat(gpu)?
        } else {
            executable.clone()
        };
        let kernel = &executable.binary.kernels[index];
        let code = &kernel.code;
        let local_bytes = local_bytes(kernel, &values);
        check_resources(gpu.device, kernel, local_bytes, range.group_size())?;

        let threads = range.group_size().div_ceil(code.simd);
        let mut footprint =
            Footprint::new(adapter, code.surfaces.len(), threads, code.cross_thread_bytes);
        let mut prologue = None;
        if let Some(relocator) = &executable.relocator {
            let first = Launch::of_relocator(gpu, addresses, relocator)?;
            footprint = first.footprint.and(footprint);
            prologue = Some(Box::new(first));
        }

        let private_layout = PrivateLayout::new(gpu.device, code, &range);
        ensure!(
            private_layout.bytes() <= adapter.max_surface_bytes(),
            CL_OUT_OF_RESOURCES,
            "kernel {} needs {} bytes of private memory in all, and the limit is {}",
            kernel.name,
            private_layout.bytes(),
            adapter.max_surface_bytes()
        );
        let uses_printf = code.reaches(Surface::Printf);
        Ok(Launch {
            executable,
            index,
            values,
            pointers,
            range,
            prologue,
            private_layout,
            uses_printf,
            mailbox: None,
            local_bytes: local_bytes as u32,
            footprint,
            threads_per_group: threads.into(),
        })
    }

    fn of_relocator(gpu: &Gpu, addresses: &Addresses, relocator: &Relocator) -> Result<Launch> {
        const GROUP: [u32; 3] = [64, 1, 1];
        let range = Range { dimensions: 1, offset: [0; 3], global: GROUP, local: GROUP };
        Launch::new(gpu, addresses, &relocator.executable, 0, relocator.values.clone(), range)
    }

    /// Adds memory that the kernel may read and write other than through its arguments.
    pub fn add_indirect(&mut self, pointers: impl Iterator<Item = Pointer>) {
        self.pointers.extend(pointers.map(|pointer| (usize::MAX, pointer)));
    }

    pub fn signature(&self) -> &Kernel {
        &self.executable.binary.kernels[self.index]
    }

    pub fn adapter(&self) -> &Adapter {
        self.executable.code.device().adapter()
    }

    pub fn pace(&self) -> &Arc<Pace> {
        &self.executable.paces[self.index]
    }

    /// That of the memory objects that it uses.
    pub fn storage(&self) -> impl Iterator<Item = &Arc<Storage>> {
        self.pointers.iter().filter_map(|(_, pointer)| pointer.storage())
    }

    /// The buffers of its pointers, then that of the program's variables.
    pub fn touches(&self) -> impl Iterator<Item = Touch<'_>> + Clone {
        let Kernel { arguments, code, .. } = self.signature();
        let access = |surface| if code.may_write(surface) { Access::Write } else { Access::Read };
        let arguments = self.pointers.iter().filter_map(move |(index, pointer)| {
            let access = match arguments.get(*index) {
                Some(argument) if pointer.is_read_only(argument) => Access::Read,
                Some(_) => access(Surface::Argument(*index as u16)),
                None => Access::Write,
            };
            Some(Touch { buffer: pointer.buffer()?, access })
        });
        let variables = self.executable.constants.iter();
        let access = access(Surface::Constants);
        arguments.chain(variables.map(move |buffer| Touch { buffer, access }))
    }

    /// Whether the application sees what it does other than through a command.
    pub fn is_exposed(&self) -> bool {
        self.uses_printf || self.pointers.iter().any(|(_, pointer)| pointer.is_exposed())
    }

    /// The threads of the whole launch, counting partial groups as whole ones.
    pub fn threads(&self) -> u64 {
        let groups = (0..3).map(|axis| self.range.group_count(axis).into());
        groups.fold(self.threads_per_group, u64::saturating_mul)
    }

    /// As many of its threads as the GPU runs at once.
    pub fn wave(&self) -> u64 {
        let adapter = self.adapter();
        // Local or private memory may leave room for fewer groups than the EUs have.
        let local = (self.local_bytes != 0).then(|| {
            let each = adapter.gpu.family.local_memory_bytes / self.local_bytes.next_power_of_two();
            u64::from(each * adapter.subslices)
        });
        let groups = local.into_iter().chain(self.private_layout.groups_per_walker());
        let limits = groups.map(|groups| groups.saturating_mul(self.threads_per_group));
        limits.fold(adapter.threads().into(), u64::min)
    }
}

/// Whether the kernel's code has a surface for a buffer that is too large for one.
fn outgrows_a_surface(adapter: &Adapter, kernel: &Kernel, pointers: &Pointers) -> bool {
    pointers.iter().any(|&(index, ref pointer)| {
        pointer.outgrows(adapter.max_surface_bytes())
            && kernel.code.surfaces.contains(&Surface::Argument(index as u16))
    })
}

fn check_resources(device: &Device, kernel: &Kernel, local_bytes: u64, group_size: u32) -> Result {
    let Kernel { name, code, .. } = kernel;
    let needs = [
        (local_bytes, device.family().local_memory_bytes.into(), "bytes of local memory"),
        (code.surfaces.len() as u64, MAX_BINDINGS as u64, "buffers and images"),
        (code.samplers.len() as u64, MAX_SAMPLERS as u64, "samplers"),
        (group_size.into(), device.max_group_size(code).into(), "work-items in a group"),
    ];
    for (need, limit, resource) in needs {
        ensure!(
            need <= limit,
            CL_OUT_OF_RESOURCES,
            "kernel {name} needs {need} {resource}, and the limit is {limit}"
        );
    }
    Ok(())
}
