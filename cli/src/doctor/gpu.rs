//! Which GPU the driver will use, or what to do about each that it cannot.

use crate::environment::is_simulated;
use anyhow::{Result, anyhow};
use cl_client::Device;
use drm_intel::{Node, Refusal};
use nix::unistd::{Gid, Group};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const NO_NODES: &str = "\
there is no render node in /dev/dri. Either the machine has no GPU, the i915 module
is not loaded, or this is a container that was not given the device.
";

pub fn find(nodes: &[Node]) -> Result<String> {
    let mut refusals = String::new();
    for Node { path, adapter } in nodes {
        let node = path.display();
        match adapter {
            Ok(adapter) => {
                let place = if is_simulated() { "simulated " } else { "" };
                let gpu = adapter.gpu;
                let eus = adapter.eus;
                return Ok(format!(
                    "{node}: {place}{} ({:#06x}, {} {}), {eus} EUs",
                    gpu.marketing_name, gpu.pci_id, gpu.family.name, gpu.level
                ));
            }
            Err(refusal) => {
                refusals += &format!("{node} cannot be used: {refusal}.{}\n", advice(path, refusal))
            }
        }
    }
    if refusals.is_empty() {
        refusals = NO_NODES.into();
    }
    Err(anyhow!(
        "{refusals}Without a GPU, `cruller sim -- PROGRAM` runs programs on a simulated one."
    ))
}

/// What a user should know if another driver offers an Intel GPU too. That is no fault.
pub fn rivals(driver: &Path) -> Option<String> {
    let names = Device::platforms_with_intel_gpus().ok().filter(|names| names.len() > 1)?;
    Some(format!(
        "these platforms each offer an Intel GPU, and most programs take the first: {}.\n\
         To give a program Cruller alone, set OCL_ICD_VENDORS={}",
        names.join("; "),
        driver.display(),
    ))
}

fn advice(node: &Path, refusal: &Refusal) -> String {
    match refusal {
        Refusal::Open(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let join = |group: &str| {
                format!("\nJoin its group, then log in again: sudo usermod -aG {group} \"$USER\"")
            };
            match group_of(node).filter(|group| group != "root") {
                Some(group) => join(&group),
                None => format!(" Have udev give it to the group render.{}", join("render")),
            }
        }
        Refusal::OldKernel { .. } => " Upgrade Linux.".into(),
        Refusal::UnknownGpu { .. } => {
            "\nCruller knows Ivy Bridge to Raptor Lake. For a newer GPU, install Intel's driver \
             (Debian: intel-opencl-icd)."
                .into()
        }
        Refusal::ForeignDriver { driver } if driver == "xe" => {
            "\nxe takes a GPU up to Raptor Lake only if it is forced to. Remove xe.force_probe and \
             i915.force_probe\nfrom the kernel's command line and from /etc/modprobe.d, and restart. \
             A newer GPU needs Intel's driver."
                .into()
        }
        Refusal::ForeignDriver { .. } => " It needs another OpenCL driver.".into(),
        _ => String::new(),
    }
}

/// The name of the group that owns a file.
fn group_of(path: &Path) -> Option<String> {
    let id = Gid::from_raw(path.metadata().ok()?.gid());
    Some(Group::from_gid(id).ok()??.name)
}
