//! A program's constants and variables in the GPU's memory, with the pointers among them.

use crate::core::command::launch::Dispatch;
use crate::core::command::range::Range;
use crate::core::error::Result;
use crate::core::objects::Context;
use crate::core::program::executable::Executable;
use crate::core::program::value::{Value, Values};
use drm_intel::{Buffer, Placement};
use std::sync::Arc;

/// The kernel relocates only pointers that start on a dword (`i915_gem_execbuffer.c`).
const RELOCATION_ALIGNMENT: u32 = 4;

/// A launch that writes the pointers of packed structures, where the kernel places objects and
/// cannot. It goes before each of the program's own, in the same batch.
#[derive(Clone)]
pub struct Relocator {
    executable: Arc<Executable>,
    values: Values,
}

impl Relocator {
    /// `places` are the offsets of each pointer and of its target.
    fn new(context: &Context, data: &Arc<Buffer>, places: &[[u64; 2]]) -> Result<Relocator> {
        let mut list = context.allocate(size_of_val(places), Placement::Data)?;
        list.bytes_mut().copy_from_slice(bytemuck::cast_slice(places));
        let count = Value::Bytes((places.len() as u32).to_le_bytes()[..].into());
        Ok(Relocator {
            executable: Executable::own(context, "relocator.cl", include_str!("relocator.cl"))?,
            values: Arc::new(vec![Value::Own(data.clone()), Value::Own(Arc::new(list)), count]),
        })
    }

    pub fn dispatch(&self, context: &Context) -> Result<Dispatch> {
        const GROUP: [u32; 3] = [64, 1, 1];
        let range = Range { dimensions: 1, offset: [0; 3], global: GROUP, local: GROUP };
        Dispatch::new(context, &self.executable, 0, self.values.clone(), range)
    }
}

pub fn load(
    context: &Context,
    data: &gen_binary::Constants,
) -> Result<(Option<Arc<Buffer>>, Option<Relocator>)> {
    if data.bytes.is_empty() {
        return Ok((None, None));
    }
    let is_relocated = !context.device.adapter.pins_objects && !data.relocations.is_empty();
    let placement = if is_relocated { Placement::Working } else { Placement::Data };
    let mut buffer = context.allocate(data.bytes.len(), placement)?;
    buffer.bytes_mut().copy_from_slice(&data.bytes);
    let mut unaligned = Vec::new();
    for &at in &data.relocations {
        if is_relocated && !at.is_multiple_of(RELOCATION_ALIGNMENT) {
            let target = bytemuck::pod_read_unaligned(&data.bytes[at as usize..][..8]);
            unaligned.push([at.into(), target]);
        } else {
            buffer.make_pointer(at);
        }
    }
    let buffer = Arc::new(buffer);
    let relocator = (!unaligned.is_empty()).then(|| Relocator::new(context, &buffer, &unaligned));
    Ok((Some(buffer), relocator.transpose()?))
}
