//! The answers to `I915_GETPARAM`.

use nix::errno::Errno;

use super::device::Call;
use super::reply::{Reply, valid};
use super::uapi;
use crate::base::first_lanes;

const CHIPSET_ID: u32 = 4;
const HAS_GEM: u32 = 5;
const NUM_FENCES_AVAIL: u32 = 6;
const HAS_EXECBUF2: u32 = 9;
const HAS_BSD: u32 = 10;
const HAS_BLT: u32 = 11;
const HAS_RELAXED_FENCING: u32 = 12;
const HAS_RELAXED_DELTA: u32 = 15;
const HAS_LLC: u32 = 17;
const HAS_ALIASING_PPGTT: u32 = 18;
const HAS_WAIT_TIMEOUT: u32 = 19;
const HAS_VEBOX: u32 = 22;
const HAS_EXEC_NO_RELOC: u32 = 25;
const HAS_EXEC_HANDLE_LUT: u32 = 26;
const CMD_PARSER_VERSION: u32 = 28;
const MMAP_VERSION: u32 = 30;
const HAS_BSD2: u32 = 31;
const REVISION: u32 = 32;
const SUBSLICE_TOTAL: u32 = 33;
const EU_TOTAL: u32 = 34;
const HAS_GPU_RESET: u32 = 35;
const HAS_EXEC_SOFTPIN: u32 = 37;
const MMAP_GTT_VERSION: u32 = 40;
const HAS_SCHEDULER: u32 = 41;
const HAS_EXEC_ASYNC: u32 = 43;
const HAS_EXEC_FENCE: u32 = 44;
const HAS_EXEC_CAPTURE: u32 = 45;
const SLICE_MASK: u32 = 46;
const SUBSLICE_MASK: u32 = 47;
const HAS_EXEC_BATCH_FIRST: u32 = 48;
const HAS_EXEC_FENCE_ARRAY: u32 = 49;
const HAS_CONTEXT_ISOLATION: u32 = 50;
const CS_TIMESTAMP_FREQUENCY: u32 = 51;
const HAS_USERPTR_PROBE: u32 = 56;

impl Call<'_> {
    pub(super) fn getparam(&self, param: &mut uapi::GetParam) -> Reply {
        let settings = self.settings();
        let family = self.family();
        let topology = settings.gpu().topology;
        // Each answer comes with the Linux release that brought it.
        let ((major, minor), value) = match param.id {
            CHIPSET_ID => ((3, 0), settings.reported_pci_id().into()),
            HAS_GEM | HAS_EXECBUF2 | HAS_RELAXED_FENCING | HAS_RELAXED_DELTA | HAS_WAIT_TIMEOUT
            | HAS_EXEC_NO_RELOC | HAS_EXEC_HANDLE_LUT => ((3, 9), 1),
            // Fence registers, which detile in the aperture. Every GPU has at least this many.
            NUM_FENCES_AVAIL => ((3, 0), 16),
            HAS_BSD | HAS_BSD2 | HAS_BLT | HAS_VEBOX => ((3, 0), 0),
            HAS_LLC => ((3, 4), family.has_llc.into()),
            // Whether each process has its own address space, or only an alias of the one.
            HAS_ALIASING_PPGTT => ((3, 4), 1 + u32::from(settings.has_private_address_space())),
            CMD_PARSER_VERSION if family.commands.has_command_parser => {
                ((3, 16), if self.since(4, 10) { 9 } else { 2 })
            }
            CMD_PARSER_VERSION => ((3, 16), 0),
            // It has write-combining mappings.
            MMAP_VERSION => ((4, 0), 1),
            REVISION => ((4, 1), settings.part().revision.into()),
            SUBSLICE_TOTAL | EU_TOTAL | SLICE_MASK | SUBSLICE_MASK if !family.reports_topology => {
                return Err(Errno::ENODEV);
            }
            SUBSLICE_TOTAL => ((4, 1), topology.subslices()),
            EU_TOTAL => ((4, 1), topology.eus()),
            // One engine can be reset alone.
            HAS_GPU_RESET => ((4, 3), 2),
            HAS_EXEC_SOFTPIN => ((4, 5), 1),
            // 4 has the offsets that choose caching.
            MMAP_GTT_VERSION => ((4, 9), if self.since(5, 6) { 4 } else { 1 }),
            // A scheduler, with priorities and preemption.
            HAS_SCHEDULER if self.since(4, 15) && family.has_private_address_space => {
                ((4, 15), 3 | u32::from(family.commands.has_preemption_control) << 2)
            }
            HAS_SCHEDULER => ((4, 10), 0),
            HAS_EXEC_ASYNC | HAS_EXEC_FENCE | HAS_EXEC_CAPTURE | HAS_EXEC_BATCH_FIRST => {
                ((4, 13), 1)
            }
            SLICE_MASK => ((4, 13), first_lanes(topology.slices)),
            SUBSLICE_MASK => ((4, 13), first_lanes(topology.subslices_per_slice)),
            HAS_EXEC_FENCE_ARRAY => ((4, 14), 1),
            // On the render engine.
            HAS_CONTEXT_ISOLATION => ((4, 16), 1),
            CS_TIMESTAMP_FREQUENCY => ((4, 16), family.timestamp_hz),
            HAS_USERPTR_PROBE => ((5, 16), 1),
            _ => return Err(Errno::EINVAL),
        };
        valid(self.since(major, minor))?;
        param.value.write::<u32>(0, value)
    }
}
