//! A program's code and constants in the GPU's memory.

use crate::core::device::Binary;
use crate::core::error::{Error, Result};
use crate::core::lock;
use crate::core::objects::Context;
use crate::core::program::constants;
use crate::core::program::constants::Relocator;
use crate::core::program::pace::Pace;
use drm_intel::{Buffer, KERNEL_ALIGNMENT, KERNEL_PADDING, Placement};
use gen_binary::protocol::{Job, Portable, Source};
use opencl_sys::CL_OUT_OF_RESOURCES;
use std::sync::{Arc, Mutex};

pub struct Executable {
    pub binary: Binary,
    pub code: Arc<Buffer>,
    /// Where each kernel starts in `code`.
    pub code_offsets: Vec<u32>,
    pub constants: Option<Arc<Buffer>>,
    pub relocator: Option<Relocator>,
    /// How fast each kernel has run.
    pub paces: Vec<Arc<Pace>>,
    flat: Mutex<Option<Arc<Executable>>>,
}

impl Executable {
    pub fn load(context: &Context, binary: Binary) -> Result<Executable> {
        let (constants, relocator) = constants::load(context, &binary.constants)?;
        Executable::load_code(context, binary, constants, relocator)
    }

    /// Builds kernels of the driver's own.
    pub fn own(context: &Context, name: &str, text: &str) -> Result<Arc<Executable>> {
        let source = Source { name: name.into(), text: text.into() };
        let (log, binary) = context.device.run_compiler("-cl-std=CL3.0", Job::Build(source));
        let binary = binary.inspect_err(|_| tracing::warn!("cannot build {name}: {log}"));
        Executable::load(
            context,
            binary.map_err(|_| Error::new(CL_OUT_OF_RESOURCES, "a check failed"))?,
        )
        .map(Arc::new)
    }

    fn load_code(
        context: &Context,
        binary: Binary,
        constants: Option<Arc<Buffer>>,
        relocator: Option<Relocator>,
    ) -> Result<Executable> {
        let (mut text, mut code_offsets) = (Vec::new(), Vec::new());
        for kernel in &binary.kernels {
            text.extend(gen_binary::debug_info::line_record(kernel, KERNEL_ALIGNMENT));
            code_offsets.push(text.len() as u32);
            text.extend(&kernel.code.instructions);
            text.resize(text.len().next_multiple_of(KERNEL_ALIGNMENT), 0);
        }
        text.resize(text.len() + KERNEL_PADDING, 0);
        let mut code = context.allocate(text.len(), Placement::Low)?;
        code.bytes_mut().copy_from_slice(&text);
        Ok(Executable {
            paces: binary.kernels.iter().map(|_| Arc::default()).collect(),
            binary,
            code: Arc::new(code),
            code_offsets,
            constants,
            relocator,
            flat: Mutex::default(),
        })
    }

    /// The same program, with the same variables and SIMD widths, but reaching its arguments by
    /// their addresses, however those are aligned. Few programs need it, so it is compiled on first use.
    pub fn flat(&self, context: &Context) -> Result<Arc<Executable>> {
        let mut flat = lock(&self.flat);
        if let Some(flat) = &*flat {
            return Ok(flat.clone());
        }
        let widths = self.binary.kernels.iter().map(|kernel| kernel.code.simd).collect();
        let job = Job::RebuildFlat { program: Portable(self.binary.portable.clone()), widths };
        let (log, binary) = context.device.run_compiler(&self.binary.options, job);
        let binary = binary.ok().filter(|binary| binary.constants == self.binary.constants);
        let binary = binary
            .ok_or_else(|| Error::new(CL_OUT_OF_RESOURCES, "a check failed"))
            .inspect_err(|_| {
                tracing::warn!("cannot rebuild a program to reach its arguments by address: {log}");
            })?;
        let (constants, relocator) = (self.constants.clone(), self.relocator.clone());
        let loaded = Executable::load_code(context, binary, constants, relocator)?;
        Ok(flat.insert(Arc::new(loaded)).clone())
    }
}
