//! The text of `--dump`.

use std::hash::{DefaultHasher, Hasher};

use gen_commands::state::Descriptor;
use gen_commands::{Kind, Structure};
use gen_device::Family;
use gen_isa::REGISTER_BYTES;

use super::commands::Located;
use crate::base::memory::{Mapping, Memory, PAGE_BYTES};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::state::{read_sampler_state, read_surface, read_surface_state};

/// Opens a batch with a line for each object. Its digest stands for the code, state or data in it.
pub fn batch(memory: &Memory, priority: i64) -> String {
    let mut text = format!("batch of process {}\n", std::process::id());
    if priority != 0 {
        text += &format!("priority {priority}\n");
    }
    for Mapping { address, span, .. } in memory.mappings() {
        let mut digest = DefaultHasher::new();
        let mut page = [0; PAGE_BYTES as usize];
        for offset in (0..span.len()).step_by(page.len()) {
            span.read(offset, &mut page);
            digest.write(&page);
        }
        let digest = digest.finish();
        text += &format!("object at {address:#x}: {} bytes, digest {digest:016x}\n", span.len());
    }
    text
}

/// A line with a command's fields, and one with its dwords.
pub fn command(family: &Family, command: Located, dwords: &[u32]) -> String {
    if command.kind == Kind::Noop {
        return String::new();
    }
    let fields = format!("{command} {}", command.kind.describe(family.encoding, dwords));
    let raw = Vec::from_iter(dwords.iter().map(|dword| format!("{dword:08x}")));
    format!("{}\n    {}\n", fields.trim_end(), raw.join(" "))
}

/// A walker's kernel, and the surfaces and samplers that its descriptor prefetches. Each has a line
/// with its fields. Those that cannot be read are left out, since the kernel may never use them.
pub fn walker(
    family: &'static Family,
    memory: &Memory,
    dispatch: &Dispatch,
    descriptor: Descriptor,
) -> String {
    let encoding = family.encoding;
    let Dispatch { kernel, local_bytes, has_barrier, .. } = dispatch;
    let payload = dispatch.threads[0].1.len() / REGISTER_BYTES;
    let mut text = format!(
        "    kernel {kernel:#x}, {payload} payload registers, {local_bytes} bytes of SLM, \
         barrier {has_barrier}\n        {}\n",
        descriptor.describe(encoding)
    );
    for index in 0..descriptor.prefetched_bindings as u8 {
        if let Ok(surface) = read_surface(family, memory, dispatch, index)
            && let Ok(state) = read_surface_state(family, memory, dispatch, index)
        {
            text += &format!("    surface {index}: {surface}\n");
            text += &format!("        {}\n", state.describe(encoding));
        }
    }
    for index in 0..descriptor.prefetched_samplers as u8 {
        let table = dispatch.sampler_table;
        if let Ok(state) = read_sampler_state(family, memory, dispatch, table, index) {
            text += &format!("    sampler {index}: {}\n", state.describe(encoding));
        }
    }
    text
}
