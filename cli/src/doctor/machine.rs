//! The head of a bug report.

use cl_client::Installation;
use drm_intel::{Adapter, Node};
use nix::sys::utsname::uname;
use std::env;

/// What the reader of a bug report needs to know first.
pub fn describe(installation: &Installation, nodes: &[Node]) -> String {
    let compiler = gen_binary::compiler_identity(&installation.compiler()).unwrap_or_default();
    let linux = uname().map(|names| names.release().to_owned()).unwrap_or_default();
    let mut text =
        format!("Cruller {}+{compiler}\nLinux {}\n", env!("CARGO_PKG_VERSION"), linux.display());
    for adapter in nodes.iter().filter_map(|node| node.adapter.as_ref().ok()) {
        let Adapter { subslices, timestamp_hz, address_space_bytes, tiling, .. } = adapter;
        text += &format!(
            "{subslices} subslices, {} MHz, timestamps at {timestamp_hz} Hz, \
             {} MiB of addresses, tiling {tiling:?}\n",
            adapter.max_frequency_mhz.map_or("unknown".into(), |mhz| mhz.to_string()),
            address_space_bytes >> 20,
        );
    }
    for (name, value) in env::vars_os() {
        if ["CRULLER_", "OCL_"].iter().any(|ours| name.to_string_lossy().starts_with(ours)) {
            text += &format!("{}={value:?}\n", name.display());
        }
    }
    text
}
