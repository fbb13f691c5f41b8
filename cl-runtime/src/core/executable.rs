//! A program's code and constants in the GPU's memory.

use super::Result;
use super::context::Context;
use drm_intel::{Buffer, KERNEL_ALIGNMENT, KERNEL_PADDING, Placement};
use std::sync::Arc;

pub struct Executable {
    pub binary: Arc<gen_binary::Program>,
    pub code: Arc<Buffer>,
    /// Where each kernel starts in `code`.
    pub code_offsets: Vec<u32>,
    pub constants: Option<Arc<Buffer>>,
}

impl Executable {
    pub fn load(context: &Context, binary: Arc<gen_binary::Program>) -> Result<Executable> {
        let (mut text, mut code_offsets) = (Vec::new(), Vec::new());
        for kernel in &binary.kernels {
            code_offsets.push(text.len() as u32);
            text.extend(&kernel.code.instructions);
            text.resize(text.len().next_multiple_of(KERNEL_ALIGNMENT), 0);
        }
        text.resize(text.len() + KERNEL_PADDING, 0);
        let mut code = context.allocate(text.len(), Placement::Low)?;
        code.bytes_mut().copy_from_slice(&text);
        let constants = load_constants(context, &binary.constants)?;
        Ok(Executable { binary, code: Arc::new(code), code_offsets, constants })
    }
}

fn load_constants(context: &Context, data: &gen_binary::Constants) -> Result<Option<Arc<Buffer>>> {
    if data.bytes.is_empty() {
        return Ok(None);
    }
    let mut buffer = context.allocate(data.bytes.len(), Placement::Data)?;
    let base = buffer.gpu_address();
    let bytes = buffer.bytes_mut();
    bytes.copy_from_slice(&data.bytes);
    for &offset in &data.relocations {
        let pointer = &mut bytes[offset as usize..][..8];
        let address = bytemuck::pod_read_unaligned::<u64>(pointer).wrapping_add(base);
        pointer.copy_from_slice(&address.to_le_bytes());
    }
    Ok(Some(Arc::new(buffer)))
}
