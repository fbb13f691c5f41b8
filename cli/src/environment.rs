//! The variables that choose a process's driver and simulator.

use std::env;

/// Names the driver for the ICD loader: a library, an ICD file or a folder of them.
pub const DRIVER_VARIABLE: &str = "OCL_ICD_VENDORS";

/// Whether this process runs under `cruller sim`.
pub fn is_simulated() -> bool {
    env::var("LD_PRELOAD").is_ok_and(|libraries| libraries.contains("libcruller_sim"))
}
