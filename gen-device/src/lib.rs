//! The table of Intel Gen GPUs: PCI ids, topology and capabilities.
//!
//! Other crates ask a [`Gpu`] or its [`Family`] for a capability, never for its generation.
//!
//! Each capability names its source. File names are those of Mesa (`brw_*`, `intel_*`, `crocus_*`,
//! `iris_*`), Intel's compiler (IGC), Intel's driver (NEO) and Linux (`i915_*`). A hash is a commit
//! of Beignet, and a name that starts with `Wa` is an erratum of Intel's manuals.
#![forbid(unsafe_code)]

// Layer: the capabilities
mod instructions;
mod pipeline;

// Layer: what describes a family and a GPU
mod family;
mod gpu;

// Layer: the tables
mod families;
mod models;

pub use families::FAMILIES;
pub use family::{Encoding, Family, IpVersion};
pub use gpu::{Gpu, INTEL_VENDOR_ID, Topology};
pub use instructions::{Alu, Flow, Messages, Regions};
pub use models::GPUS;
pub use pipeline::{
    ArbitrationRegister, CachePolicies, Commands, Flushes, L3Control, LocalSizeField, Sampling,
    ScratchField,
};
