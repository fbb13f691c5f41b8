//! What the driver says about itself and the GPU.

use gen_commands::registers::TIMESTAMP;
use nix::errno::Errno;

use super::device::Call;
use super::reply::{Reply, valid};
use super::uapi;
use crate::base::first_lanes;

const TOPOLOGY: u64 = 1;
const ENGINES: u64 = 2;
const MEMORY_REGIONS: u64 = 4;
const APERTURE_BYTES: u64 = 4 << 30;
const SYSTEM_MEMORY_BYTES: u64 = 8 << 30;

impl Call<'_> {
    pub(super) fn version(&self, version: &mut uapi::Version) -> Reply {
        version.numbers = [1, 6, 0, 0];
        for (text, value) in [
            (&mut version.name, self.file.driver.name()),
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
            _ => return Err(Errno::EINVAL),
        };
        Ok(())
    }

    pub(super) fn query(&self, query: &mut uapi::Query) -> Reply {
        valid(query.flags == 0)?;
        for index in 0..query.count as usize {
            let mut item: uapi::QueryItem = query.items.read(index)?;
            item.length = self.answer(&item).unwrap_or_else(|errno| -(errno as i32));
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
            TOPOLOGY => return Err(Errno::ENODEV),
            ENGINES if self.since(5, 3) => list_of_one(&[0; 7]),
            MEMORY_REGIONS if self.since(5, 14) => {
                let size = SYSTEM_MEMORY_BYTES;
                list_of_one(&[0, size, size, size, size, 0, 0, 0, 0, 0, 0])
            }
            _ => return Err(Errno::EINVAL),
        };
        if item.length != 0 {
            valid(item.length as usize >= answer.len())?;
            item.data.write_all(&answer)?;
        }
        Ok(answer.len() as i32)
    }

    /// A header of sizes, offsets and strides, then the masks of slices, subslices and EUs.
    fn topology(&self) -> Vec<u8> {
        let topology = self.settings().gpu().topology;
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
        valid(register.offset & !1 == u64::from(TIMESTAMP))?;
        let clock = &self.engine.machine.clock;
        register.value = clock.ticks(clock.nanoseconds());
        Ok(())
    }
}
