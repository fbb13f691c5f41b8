//! Builds the driver stack, and starts programs on it.

mod checkout;
mod report;
mod settings;
mod target;
mod tools;

pub use checkout::{build, checkout, profile_folder};
pub use report::{Launch, Report};
pub use settings::Settings;
pub use target::{DEFAULT_GPU, INTEL_ICD, Target, real_gpu};
pub use tools::{llvm_tool, ocloc, output};
