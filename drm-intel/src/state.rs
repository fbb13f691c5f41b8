//! Samplers and interface descriptors. Layouts follow Mesa's `genxml`.

use crate::launch::REGISTER_BYTES;
use crate::packet::Packet;
use crate::{Launch, Sampler};
use gen_device::{Encoding, Family, LocalSizeField};

/// The MOCS that caches in L3 and in the last-level cache, as Mesa's `isl.c` has it.
pub fn cache_policy(family: &Family) -> u32 {
    family.commands.cache_policies.own
}

/// The MOCS that leaves the last-level cache to the page tables, for memory that a display or
/// another device may read past it (`isl.c`'s "external").
pub fn foreign_cache_policy(family: &Family) -> u32 {
    family.commands.cache_policies.foreign
}

/// SAMPLER_STATE, set up as Intel's driver does. Gen7 takes unnormalised coordinates only without
/// a mip filter.
pub fn sampler(family: &Family, sampler: &Sampler, border_color: u32) -> Packet {
    const LOD_PRECLAMP_OPENGL: u32 = 1 << 28;
    const MIN_AND_MAG_LINEAR: u32 = 1 << 17 | 1 << 14;
    const ROUND_ADDRESSES: u32 = 0x3f << 13;
    let mip_nearest = u32::from(family.encoding >= Encoding::Gen8) << 20;
    let (filter, rounding) =
        if sampler.linear { (MIN_AND_MAG_LINEAR, ROUND_ADDRESSES) } else { (0, 0) };
    let wrap = sampler.wrap as u32;
    let addressing =
        u32::from(!sampler.normalized_coordinates) << 10 | wrap << 6 | wrap << 3 | wrap;
    Packet::new([
        LOD_PRECLAMP_OPENGL | mip_nearest | filter,
        0,
        border_color,
        rounding | addressing,
    ])
}

fn local_size_field(family: &Family, bytes: u32) -> u32 {
    let rounded = bytes.next_power_of_two();
    match family.commands.local_size_field {
        _ if bytes == 0 => 0,
        LocalSizeField::Pages => rounded.div_ceil(4096),
        LocalSizeField::Exponent => rounded.max(1024).ilog2() - 9,
    }
}

/// INTERFACE_DESCRIPTOR_DATA.
pub fn interface_descriptor(
    family: &Family,
    launch: &Launch,
    mut bindings: u32,
    mut samplers: u32,
) -> Packet {
    const KERNEL_SETS_DENORMAL_MODE: u32 = 1 << 19;
    const MAX_PREFETCHED_BINDINGS: usize = 31;
    // The counts only size a prefetch.
    if !family.commands.forbids_state_prefetch {
        bindings |= launch.bindings.len().min(MAX_PREFETCHED_BINDINGS) as u32;
        samplers |= (launch.samplers.len().div_ceil(4) as u32) << 2;
    }
    let code = launch.code.gpu_address() as u32 + launch.code_offset;
    let group = u32::from(launch.uses_barrier) << 21
        | local_size_field(family, launch.local_bytes) << 16
        | launch.threads_per_group();
    let ids = launch.local_id_bytes() / REGISTER_BYTES;
    let shared = launch.cross_thread.len() as u32 / REGISTER_BYTES;
    if family.encoding < Encoding::Gen8 {
        let descriptor = [code, 0, samplers, bindings, (ids + shared) << 16, group, 0, 0];
        return Packet::new(descriptor).with_address(0);
    }
    Packet::new([code, 0, KERNEL_SETS_DENORMAL_MODE, samplers, bindings, ids << 16, group, shared])
        .with_address(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gen_device::Gpu;

    #[test]
    fn local_memory_is_rounded_up_to_what_the_field_can_say() {
        let fields = |name| {
            let family = Gpu::by_name(name).unwrap().family;
            [0, 1, 4096, 4097, 12288, 65536].map(|bytes| local_size_field(family, bytes))
        };
        assert_eq!(fields("hsw"), [0, 1, 1, 2, 4, 16]);
        assert_eq!(fields("skl"), [0, 1, 3, 4, 5, 7]);
    }
}
