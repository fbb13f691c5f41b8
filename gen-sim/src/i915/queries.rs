//! What the driver says about itself and the GPU.

use super::{Call, Errno, INVALID, Reply, UNSUPPORTED, uapi, valid};
use crate::base::first_lanes;

const TOPOLOGY: u64 = 1;
const ENGINES: u64 = 2;
const MEMORY_REGIONS: u64 = 4;
const APERTURE_BYTES: u64 = 4 << 30;
const SYSTEM_MEMORY_BYTES: u64 = 8 << 30;

pub fn driver_name(is_foreign: bool) -> &'static str {
    if is_foreign { "amdgpu" } else { "i915" }
}

impl Call<'_> {
    /// Cherry Trail had none between Linux's commits 0b718ba1e884 and 1c8ee8b92fb6.
    pub(super) fn has_private_address_space(&self) -> bool {
        let is_withdrawn = self.family().name == "chv" && self.since(5, 5) && !self.since(5, 8);
        self.family().has_private_address_space && !is_withdrawn
    }

    pub(super) fn version(&self, version: &mut uapi::Version) -> Reply {
        version.numbers = [1, 6, 0, 0];
        for (text, value) in [
            (&mut version.name, driver_name(self.file.is_foreign)),
            (&mut version.date, "20201103"),
            (&mut version.description, "Simulated graphics"),
        ] {
            if !text.bytes.is_null() {
                text.bytes.write_all(&value.as_bytes()[..value.len().min(text.length as usize)])?;
            }
            text.length = value.len() as u64;
        }
        Ok(())
    }

    pub(super) fn get_cap(&self, capability: &mut uapi::Capability) -> Reply {
        const PRIME: u64 = 0x5;
        const SYNCOBJ: u64 = 0x13;
        const SYNCOBJ_TIMELINE: u64 = 0x14;
        capability.value = match capability.id {
            PRIME => 3,
            SYNCOBJ if self.since(4, 14) => 1,
            SYNCOBJ_TIMELINE if self.since(5, 2) => 0,
            _ => return Err(INVALID),
        };
        Ok(())
    }

    pub(super) fn getparam(&self, param: &mut uapi::GetParam) -> Reply {
        let gpu = self.engine.machine.settings.gpu();
        let family = gpu.family;
        let topology = gpu.topology;
        let (since, value) = match param.id {
            4 => ((3, 0), self.engine.machine.settings.reported_pci_id().into()),
            // GEM, execbuffer2, relaxed fencing and deltas, timed waits, no-reloc, handle lookup.
            5 | 9 | 12 | 15 | 19 | 25 | 26 => ((3, 9), 1),
            // Fence registers, which detile in the aperture. Every GPU has at least this many.
            6 => ((3, 0), 16),
            // The video, blitter and video-enhancement engines.
            10 | 11 | 22 | 31 => ((3, 0), 0),
            17 => ((3, 4), gpu.family.has_llc.into()),
            // Whether each process has its own address space, or only an alias of the one.
            18 => ((3, 4), 1 + u32::from(self.has_private_address_space())),
            // The command parser's version.
            28 if family.commands.has_command_parser => {
                ((3, 16), if self.since(4, 10) { 9 } else { 2 })
            }
            28 => ((3, 16), 0),
            // Write-combining mappings.
            30 => ((4, 0), 1),
            32 => ((4, 1), self.engine.machine.settings.part().revision.into()),
            33 | 34 | 46 | 47 if !family.reports_topology => return Err(UNSUPPORTED),
            33 => ((4, 1), topology.subslices()),
            34 => ((4, 1), topology.eus()),
            // Resets of one engine.
            35 => ((4, 3), 2),
            // Softpin.
            37 => ((4, 5), 1),
            // The version of mmap offsets: 4 has the ones that choose caching.
            40 => ((4, 9), if self.since(5, 6) { 4 } else { 1 }),
            // A scheduler, with priorities and preemption.
            41 if self.since(4, 15) && family.has_private_address_space => {
                ((4, 15), 3 | u32::from(family.commands.has_preemption_control) << 2)
            }
            41 => ((4, 10), 0),
            // Asynchronous objects, sync files, error capture, batch first.
            43 | 44 | 45 | 48 => ((4, 13), 1),
            46 => ((4, 13), first_lanes(topology.slices)),
            47 => ((4, 13), first_lanes(topology.subslices_per_slice)),
            // Arrays of syncobjs.
            49 => ((4, 14), 1),
            // Context isolation, on the render engine.
            50 => ((4, 16), 1),
            51 => ((4, 16), gpu.family.timestamp_hz),
            // Probing of user pointers.
            56 => ((5, 16), 1),
            _ => return Err(INVALID),
        };
        valid(self.since(since.0, since.1))?;
        param.value.write::<u32>(0, value)
    }

    pub(super) fn query(&self, query: &mut uapi::Query) -> Reply {
        valid(query.flags == 0)?;
        for index in 0..query.count as usize {
            let mut item: uapi::QueryItem = query.items.read(index)?;
            item.length = self.answer(&item).unwrap_or_else(|Errno(errno)| -errno);
            query.items.write(index, item)?;
        }
        Ok(())
    }

    fn answer(&self, item: &uapi::QueryItem) -> Reply<i32> {
        // A count of 1 and padding, then an entry whose class and instance are 0.
        let list_of_one = |entry: &[u64]| -> Vec<u8> {
            [1u64, 0].iter().chain(entry).flat_map(|qword| qword.to_le_bytes()).collect()
        };
        let answer: Vec<u8> = match item.id {
            TOPOLOGY if self.family().reports_topology => self.topology(),
            TOPOLOGY => return Err(UNSUPPORTED),
            ENGINES if self.since(5, 3) => list_of_one(&[0; 7]),
            MEMORY_REGIONS if self.since(5, 14) => {
                let size = SYSTEM_MEMORY_BYTES;
                list_of_one(&[0, size, size, size, size, 0, 0, 0, 0, 0, 0])
            }
            _ => return Err(INVALID),
        };
        if item.length != 0 {
            valid(item.length as usize >= answer.len())?;
            item.data.write_all(&answer)?;
        }
        Ok(answer.len() as i32)
    }

    /// A header of sizes, offsets and strides, then the masks of slices, subslices and EUs.
    fn topology(&self) -> Vec<u8> {
        let topology = self.engine.machine.settings.gpu().topology;
        let slices = topology.slices;
        let subslices = topology.subslices_per_slice;
        let eus = topology.eus_per_subslice;
        let header: [u32; 8] = [0, slices, subslices, eus, 1, 1, 1 + slices, eus.div_ceil(8)];
        let masks = [(slices, 1), (subslices, slices), (eus, topology.subslices())];
        let masks = masks.map(|(bits, count)| {
            first_lanes(bits).to_le_bytes()[..bits.div_ceil(8) as usize].repeat(count as usize)
        });
        header
            .iter()
            .flat_map(|&value| (value as u16).to_le_bytes())
            .chain(masks.concat())
            .collect()
    }

    pub(super) fn gem_get_aperture(&self, aperture: &mut uapi::Aperture) -> Reply {
        let size = APERTURE_BYTES.min(1 << self.family().address_bits);
        *aperture = uapi::Aperture { size, available: size };
        Ok(())
    }

    /// Only the timestamp may be read. Bit 0 asks for a safe 64-bit read.
    pub(super) fn reg_read(&self, register: &mut uapi::RegisterRead) -> Reply {
        valid(register.offset & !1 == u64::from(gen_commands::registers::TIMESTAMP))?;
        register.value = self.engine.machine.clock.ticks(self.engine.machine.clock.nanoseconds());
        Ok(())
    }
}
