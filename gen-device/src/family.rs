//! What all GPUs of one design share.

use crate::{Alu, Commands, Flow, Flushes, Messages, Regions, Sampling};

/// The binary layout of instructions, and of commands and state. It chooses a table of fields, and
/// all else asks for a capability. Later ones compare greater, so that tests can name ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Encoding {
    Gen7,
    Gen75,
    Gen8,
    Gen9,
    Gen11,
    Gen12,
}

/// The number by which Intel's software knows a design, such as 9.4.0 (NEO's `platforms.h`). That
/// list lacks Gen7 and Cherry Trail, whose numbers here only keep the order of age.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IpVersion {
    pub architecture: u32,
    pub release: u32,
    pub revision: u32,
}

impl IpVersion {
    pub(crate) const fn new(architecture: u32, release: u32, revision: u32) -> IpVersion {
        IpVersion { architecture, release, revision }
    }
}

/// One design. Code compiled for a family runs on each of its members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    /// The short name that users type, such as `skl`.
    pub name: &'static str,
    pub long_name: &'static str,
    pub encoding: Encoding,
    /// Only for telling applications.
    pub ip_version: IpVersion,

    /// `sends` takes its address and its data from separate registers.
    pub has_split_send: bool,
    /// Each instruction says which earlier ones it waits for, and the hardware finds out nothing
    /// about general registers (`brw_fs_scoreboard.cpp`).
    pub has_software_scoreboard: bool,
    /// The ALU works on 64-bit integers (`intel_device_info.c`).
    pub has_int64: bool,
    /// The ALU works on doubles (`intel_device_info.c`). Kernels get them only with
    /// [`Family::has_conformant_fp64`].
    pub has_fp64: bool,
    /// Doubles can meet OpenCL's demands: correctly rounded division and square root among them.
    pub has_conformant_fp64: bool,
    /// Kernels get doubles through integer arithmetic. Only [`Family::with_emulated_fp64`] sets it.
    pub emulates_fp64: bool,
    /// The ALU works on halves. Without it, `f32to16` and `f16to32` convert them (`brw_eu.c`).
    pub has_fp16: bool,
    /// A flag that was written must be read before the thread ends
    /// (WaClearArfDependenciesBeforeEot).
    pub needs_flag_read_before_eot: bool,
    /// A forward `goto` moves the lanes whose predicate fails (IGC, `gotoJumpOnTrue`).
    pub forward_goto_inverts: bool,
    /// n0 is cleared before each barrier message (IGC, WaResetN0BeforeGatewayMessage).
    pub needs_notification_reset: bool,
    pub alu: Alu,
    pub regions: Regions,
    pub flow: Flow,
    pub messages: Messages,
    pub sampling: Sampling,
    pub commands: Commands,
    pub flushes: Flushes,

    /// The GPU shares the CPU's last-level cache, so ordinary mappings are coherent. The others
    /// snoop the CPU's caches only for objects that ask for it (`i915_pci.c`).
    pub has_llc: bool,
    /// Without snooping, the GPU is known to miss what is in the CPU's caches (measured on Cherry
    /// Trail by the gen9-gpu-blas project). On later Atoms, Intel's driver counts on the opposite.
    pub misses_cached_writes: bool,
    /// The width of GPU addresses (`i915_pci.c`).
    pub address_bits: u32,
    /// Each context has its own address space, so it may choose its addresses. Otherwise all
    /// processes share one, and the kernel places and relocates objects (`i915_pci.c`).
    pub has_private_address_space: bool,
    /// Pages can be read-only to the GPU (`has_read_only` in Linux's `gen8_ppgtt.c`).
    pub has_read_only_pages: bool,
    /// The kernel reports the slices, subslices and EUs (Linux's `intel_sseu.c`).
    pub reports_topology: bool,
    /// The kernel takes relocations, `PREAD` and `PWRITE` (`i915_gem_execbuffer.c`, `i915_gem.c`).
    pub has_early_requests: bool,

    /// Thread slots are numbered as if each slice had this many subslices, enabled or not
    /// (`init_max_scratch_ids` in `intel_device_info.c`).
    pub slot_subslices_per_slice: u32,
    /// Thread slots that each subslice is numbered with.
    pub slots_per_subslice: u32,
    /// Slots have no gaps: they stay below MEDIA_VFE_STATE's number of threads.
    pub has_dense_thread_slots: bool,
    /// The bits of r0.5 that hold the thread's slot (its FFTID).
    pub thread_slot_mask: u32,
    /// The bits of r0.2 that hold the group's barrier id (IGC, `getBarrierMask`).
    pub barrier_id_mask: u32,
    /// The threads that a group may have on the family's smallest member.
    pub min_threads_per_group: u32,
    pub local_memory_bytes: u32,
    pub max_scratch_bytes_per_thread: u32,
    /// For kernels too old to tell.
    pub timestamp_hz: u32,
}

impl Family {
    /// The same design with doubles, which it may have already. Each call leaks the result.
    pub fn with_emulated_fp64(&self) -> &'static Family {
        Box::leak(Box::new(Family { emulates_fp64: !self.has_conformant_fp64, ..self.clone() }))
    }
}
