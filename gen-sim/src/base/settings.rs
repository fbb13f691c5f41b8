//! What a session can vary.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use gen_device::Gpu;
use serde::{Deserialize, Serialize};

use super::memory::PAGE_BYTES;
use super::part::Part;
use super::waiver::IgnoredRule;

/// How the simulated GPU and its kernel driver behave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// Of a GPU in the device table.
    pub pci_id: u16,
    /// Models cycles, and makes timestamps follow them.
    pub timing: bool,
    /// Makes each modelled cycle last this many times as long.
    pub slow_clock: NonZero<u32>,
    /// Completes batches without running their kernels.
    pub no_exec: bool,
    /// Whether the report lists launches as well as violations.
    pub record_launches: bool,
    /// With timing, explains each launch's cycles.
    pub profile: bool,
    /// Kernels with probes stop for a debugger.
    pub debug: bool,
    /// Threads and groups run in the order of their ids, whatever the seed.
    pub keeps_order: bool,
    /// Broken rules go to the report alone, and not to standard error as well.
    pub quiet: bool,
    /// Varies the order of threads and groups, the poison, and the math unit's errors.
    pub seed: u64,
    /// A work-group that executes more instructions than this resets the GPU.
    pub watchdog: u64,
    /// Breaks of these are only counted.
    pub ignored_rules: Vec<IgnoredRule>,
    pub kernel: KernelVersion,
    /// Shrinks the address space to twice this many MiB. Cruller offers half of an address space.
    pub memory: Option<u32>,
    pub faults: Vec<Fault>,
    /// Where to append every executed instruction.
    pub trace: Option<PathBuf>,
    /// Where to append every batch, decoded.
    pub dump: Option<PathBuf>,
}

impl Settings {
    pub const DEFAULT_WATCHDOG: u64 = 500_000_000;

    pub fn new(gpu: &Gpu) -> Self {
        Self {
            pci_id: gpu.pci_id,
            timing: false,
            slow_clock: NonZero::<u32>::MIN,
            no_exec: false,
            record_launches: true,
            profile: false,
            debug: false,
            keeps_order: false,
            quiet: false,
            seed: 0,
            watchdog: Self::DEFAULT_WATCHDOG,
            ignored_rules: Vec::new(),
            kernel: KernelVersion::DEFAULT,
            memory: None,
            faults: Vec::new(),
            trace: None,
            dump: None,
        }
    }

    pub fn gpu(&self) -> &'static Gpu {
        Gpu::by_pci_id(self.pci_id).expect("the settings were made from a GPU of the table")
    }

    pub(crate) fn part(&self) -> Part {
        Part::of(self.gpu())
    }

    /// Whether two runs must give the same dump, so that nothing may depend on the host's time.
    pub(crate) fn must_repeat(&self) -> bool {
        self.no_exec && self.dump.is_some()
    }

    pub fn duration_of(&self, cycles: u64) -> Duration {
        let slowed = cycles.saturating_mul(self.slow_clock.get().into());
        Duration::from_nanos(slowed.saturating_mul(1000) / self.part().clock_mhz)
    }

    pub(crate) fn cycles_in(&self, time: Duration) -> u64 {
        time.as_nanos() as u64 * self.part().clock_mhz / 1000 / u64::from(self.slow_clock.get())
    }

    /// Whether this Linux gives each process an address space of its own.
    pub(crate) fn has_private_address_space(&self) -> bool {
        let is_withdrawn = (KernelVersion(5, 5)..KernelVersion(5, 8)).contains(&self.kernel)
            && self.part().had_address_spaces_withdrawn;
        self.gpu().family.has_private_address_space && !is_withdrawn
    }

    pub(crate) fn address_space_bytes(&self) -> u64 {
        let family = self.gpu().family;
        // Linux 6.8 came out keeping the last page for itself.
        let keeps_a_page = self.kernel == KernelVersion(6, 8) && family.has_private_address_space;
        let whole = (1 << family.address_bits) - if keeps_a_page { PAGE_BYTES } else { 0 };
        self.memory.map_or(whole, |mib| whole.min(u64::from(mib) << 21))
    }

    /// The PCI id that programs see.
    pub(crate) fn reported_pci_id(&self) -> u16 {
        // Intel's driver knows it, and Linux never has.
        const LAKEFIELD: u16 = 0x9840;
        if self.faults.contains(&Fault::Unknown) { LAKEFIELD } else { self.pci_id }
    }

    /// The one that the GPU's node belongs to.
    pub(crate) fn driver(&self) -> Driver {
        if self.faults.contains(&Fault::Foreign) {
            Driver::Foreign
        } else if self.faults.contains(&Fault::Xe) {
            Driver::Xe
        } else {
            Driver::I915
        }
    }
}

/// A kernel driver.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Driver {
    #[default]
    I915,
    /// Intel's later one, whose own requests are not simulated.
    Xe,
    /// Another vendor's.
    Foreign,
}

impl Driver {
    pub fn name(self) -> &'static str {
        match self {
            Self::I915 => "i915",
            Self::Xe => "xe",
            Self::Foreign => "amdgpu",
        }
    }

    pub fn vendor_id(self) -> u16 {
        match self {
            Self::I915 | Self::Xe => gen_device::INTEL_VENDOR_ID,
            Self::Foreign => 0x1002,
        }
    }
}

/// The Linux release whose i915 interface is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KernelVersion(pub u8, pub u8);

impl KernelVersion {
    pub const DEFAULT: Self = Self(6, 1);
}

impl std::fmt::Display for KernelVersion {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}

impl FromStr for KernelVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('.')
            .and_then(|(major, minor)| Some(Self(major.parse().ok()?, minor.parse().ok()?)))
            .ok_or("expected a Linux version such as 5.4")
    }
}

/// A failure on demand. Calls and batches are counted from 1 in each process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The calls named `call` from `first` to `last` fail: `CALL:ERRNO[@N[+]]`.
    Call { call: String, errno: i32, first: u64, last: u64 },
    /// The GPU hangs in these batches and is reset: `reset[@N[+]]`.
    Reset { first: u64, last: u64 },
    /// The node belongs to another vendor's driver: `foreign`.
    Foreign,
    /// Another vendor's node comes before the GPU's: `foreign-first`.
    ForeignFirst,
    /// The node belongs to Intel's later driver: `xe`.
    Xe,
    /// There is no node: `absent`.
    Absent,
    /// The GPU has a PCI id that is not in the device table: `unknown`.
    Unknown,
}

impl Fault {
    /// The name that matches every call.
    pub(crate) const ANY_CALL: &str = "any";
}
