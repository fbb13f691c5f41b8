//! The structures that commands point at. Layouts follow Mesa's `gen9.xml`.

use crate::Launch;

/// Entry 2 of the kernel's cache-control table: write-back in L3 and in the last-level cache.
pub const MOCS_CACHED: u32 = 2 << 1;

/// RENDER_SURFACE_STATE for a raw buffer. With no bytes, reads give 0 and writes vanish.
pub fn raw_surface(address: u64, bytes: u64) -> [u32; 16] {
    const BUFFER: u32 = 4 << 29;
    const NULL: u32 = 7 << 29;
    const RAW: u32 = 0x1ff << 18;
    const ALIGN_4_BY_4: u32 = 1 << 16 | 1 << 14;
    const CHANNELS_RGBA: u32 = 4 << 25 | 5 << 22 | 6 << 19 | 7 << 16;
    // Bounds are checked a dword at a time, so a partial last dword would be out of reach.
    let last = bytes.next_multiple_of(4).saturating_sub(1) as u32;
    let mut surface = [0; 16];
    surface[0] = if bytes == 0 { NULL } else { BUFFER } | RAW | ALIGN_4_BY_4;
    surface[1] = MOCS_CACHED << 24;
    surface[2] = (last >> 7 & 0x3fff) << 16 | last & 0x7f;
    surface[3] = last & 0xffe0_0000;
    surface[7] = CHANNELS_RGBA;
    surface[8] = address as u32;
    surface[9] = (address >> 32) as u32;
    surface
}

/// INTERFACE_DESCRIPTOR_DATA.
pub fn interface_descriptor(launch: &Launch, binding_table: u32) -> [u32; 8] {
    const KERNEL_SETS_DENORMAL_MODE: u32 = 1 << 19;
    /// The count only sizes a prefetch.
    const MAX_PREFETCHED_BINDINGS: usize = 31;
    let local_memory = match launch.local_bytes {
        0 => 0,
        bytes => bytes.next_power_of_two().max(1024).ilog2() - 9,
    };
    [
        launch.code.gpu_address() as u32 + launch.code_offset,
        0,
        KERNEL_SETS_DENORMAL_MODE,
        0,
        binding_table | launch.bindings.len().min(MAX_PREFETCHED_BINDINGS) as u32,
        (launch.per_thread_bytes() / 32) << 16,
        u32::from(launch.uses_barrier) << 21 | local_memory << 16 | launch.threads_per_group(),
        launch.cross_thread.len() as u32 / 32,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surfaces_size_is_rounded_up_and_split_over_three_fields() {
        for (bytes, expected) in
            [(1, 4), (130, 132), (3 << 20, 3 << 20), (0xffff_e000, 0xffff_e000)]
        {
            let surface = raw_surface(0, bytes);
            let (width, height, depth) = (surface[2] & 0x3fff, surface[2] >> 16, surface[3] >> 21);
            assert_eq!((depth << 21 | height << 7 | width) + 1, expected);
        }
    }
}
