//! A program's code and constants in the GPU's memory.

use super::constants::{self, Constants};
use super::pace::Pace;
use super::value::{Value, Values};
use super::variants::Variants;
use crate::core::device::compiler::{Binary, first_error};
use crate::core::device::gpu::Gpu;
use crate::core::error::{Result, bail, ensure};
use crate::core::lock;
use crate::os::settings::SETTINGS;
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
    /// Each kernel's.
    pub variants: Vec<Mutex<Variants<Arc<Executable>>>>,
    flat: Mutex<Option<Arc<Executable>>>,
}

/// A kernel that writes the pointers of packed structures, where i915 places objects and cannot.
/// It goes before each launch of the program's own, in the same batch.
#[derive(Clone)]
pub struct Relocator {
    pub executable: Arc<Executable>,
    pub values: Values,
}

impl Relocator {
    /// `places` are the offsets of each pointer and of its target.
    fn new(gpu: &Gpu, data: &Arc<Buffer>, places: &[[u64; 2]]) -> Result<Relocator> {
        let mut list = gpu.allocate(size_of_val(places), Placement::Data)?;
        list.bytes_mut().copy_from_slice(bytemuck::cast_slice(places));
        let count = Value::bytes(&(places.len() as u32).to_le_bytes());
        Ok(Relocator {
            executable: Executable::own(gpu, "relocator.cl", include_str!("relocator.cl"))?,
            values: Arc::new(vec![Value::Own(data.clone()), Value::Own(Arc::new(list)), count]),
        })
    }
}

impl Executable {
    pub fn load(gpu: &Gpu, binary: Binary) -> Result<Executable> {
        if binary.constants.bytes.is_empty() {
            return Executable::load_code(gpu, binary, None, None);
        }
        let Constants { buffer, unaligned } = constants::load(gpu, &binary.constants)?;
        let buffer = Arc::new(buffer);
        let relocator = (!unaligned.is_empty()).then(|| Relocator::new(gpu, &buffer, &unaligned));
        Executable::load_code(gpu, binary, Some(buffer), relocator.transpose()?)
    }

    /// Builds kernels of the driver's own.
    pub fn own(gpu: &Gpu, name: &str, text: &str) -> Result<Arc<Executable>> {
        let source = Source { name: name.into(), text: text.into() };
        // They move unset bytes too, and are not the application's to check or debug.
        let probes = if SETTINGS.probes.is_empty() { "none" } else { "lines" };
        let options = format!("-cl-std=CL3.0 -cruller-probes={probes}");
        let (log, binary) = gpu.device.run_compiler(&options, Job::Build(source));
        let Ok(binary) = binary else {
            bail!(CL_OUT_OF_RESOURCES, "cannot build the driver's {name}: {}", first_error(&log));
        };
        Executable::load(gpu, binary).map(Arc::new)
    }

    fn load_code(
        gpu: &Gpu,
        binary: Binary,
        constants: Option<Arc<Buffer>>,
        relocator: Option<Relocator>,
    ) -> Result<Executable> {
        let mut text = Vec::new();
        let mut code_offsets = Vec::new();
        for kernel in &binary.kernels {
            text.extend(gen_binary::Record::bytes_of(kernel, KERNEL_ALIGNMENT));
            code_offsets.push(text.len() as u32);
            text.extend(&kernel.code.instructions);
            text.resize(text.len().next_multiple_of(KERNEL_ALIGNMENT), 0);
        }
        text.resize(text.len() + KERNEL_PADDING, 0);
        let mut code = gpu.allocate(text.len(), Placement::Low)?;
        code.bytes_mut().copy_from_slice(&text);
        Ok(Executable {
            paces: binary.kernels.iter().map(|_| Arc::default()).collect(),
            variants: binary.kernels.iter().map(|_| Mutex::default()).collect(),
            binary,
            code: Arc::new(code),
            code_offsets,
            constants,
            relocator,
            flat: Mutex::default(),
        })
    }

    /// `binary` has one kernel, which stands in for number `index`.
    pub fn load_variant(&self, gpu: &Gpu, index: usize, binary: Binary) -> Result<Executable> {
        ensure!(
            binary.compiler == self.binary.compiler,
            CL_OUT_OF_RESOURCES,
            "the compiler has been replaced since the program was built"
        );
        let loaded =
            Executable::load_code(gpu, binary, self.constants.clone(), self.relocator.clone())?;
        Ok(Executable { paces: vec![self.paces[index].clone()], ..loaded })
    }

    /// The same program, with the same variables and SIMD widths, but reaching its arguments by
    /// their addresses. Only a buffer that is larger than a surface needs it, so it is compiled on
    /// first use.
    pub fn flat(&self, gpu: &Gpu) -> Result<Arc<Executable>> {
        let mut flat = lock(&self.flat);
        if let Some(flat) = &*flat {
            return Ok(flat.clone());
        }
        let widths = self.binary.kernels.iter().map(|kernel| kernel.code.simd).collect();
        let job = Job::RebuildFlat { program: Portable(self.binary.portable.clone()), widths };
        let (log, binary) = gpu.device.run_compiler(&self.binary.options, job);
        let Some(binary) = binary.ok().filter(|it| it.constants == self.binary.constants) else {
            bail!(
                CL_OUT_OF_RESOURCES,
                "cannot rebuild the program to reach its arguments by address: {}",
                first_error(&log)
            );
        };
        let loaded =
            Executable::load_code(gpu, binary, self.constants.clone(), self.relocator.clone())?;
        Ok(flat.insert(Arc::new(loaded)).clone())
    }
}
