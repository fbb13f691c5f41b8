//! `cruller doctor`: explains and tests this machine's set-up.

use anyhow::{Result, anyhow, bail, ensure};
use cl_client::Installation;
use drm_intel::{Node, Refusal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// Prints a finding, and says whether it is good.
fn report(finding: Result<String>) -> bool {
    match &finding {
        Ok(text) => println!("ok       {text}"),
        Err(error) => {
            println!("problem  {}", error.to_string().trim().replace('\n', "\n         "))
        }
    }
    finding.is_ok()
}

pub fn run() -> Result<ExitCode> {
    let installation = Installation::current()?;
    let findings = [
        report(file("driver", &installation.driver())),
        report(file("compiler", &installation.compiler())),
        report(file("simulator", &installation.simulator())),
        report(
            cl_client::find_loader()
                .map(|()| "the ICD loader is installed".into())
                .map_err(Into::into),
        ),
        report(registration(&installation.driver())),
        report(gpu()),
        report(self_test()),
    ];
    Ok(if findings.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn file(what: &str, path: &Path) -> Result<String> {
    ensure!(path.is_file(), "the {what} {} is missing. Run `make install`.", path.display());
    Ok(format!("{what}: {}", path.display()))
}

/// Looks for the driver where the loader does: in a folder of ICD files, one such file, or a library.
fn registration(driver: &Path) -> Result<String> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_VENDORS.into());
    let chosen = variable("OCL_ICD_VENDORS");
    let is_driver = |path: &Path| {
        path.canonicalize()
            .is_ok_and(|path| driver.canonicalize().is_ok_and(|driver| driver == path))
    };
    if chosen.as_deref().is_some_and(is_driver) {
        return Ok("applications find the driver through OCL_ICD_VENDORS".into());
    }

    let place = chosen.clone().unwrap_or(folder.clone());
    let files = match fs::read_dir(&place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![folder.join(&place), place.clone()],
    };
    let names_driver = |file: &&PathBuf| {
        file.extension() == Some("icd".as_ref())
            && fs::read_to_string(file).is_ok_and(|text| is_driver(text.trim_end().as_ref()))
    };
    match files.iter().find(names_driver) {
        Some(file) => Ok(format!("applications find the driver through {}", file.display())),
        None if chosen.is_some() => {
            bail!(
                "OCL_ICD_VENDORS={} hides this driver from applications. Unset it.",
                place.display()
            )
        }
        None => bail!(
            "no ICD file in {} names this driver, so applications will not find it.\n\
             Run `make install`, or set OCL_ICD_VENDORS={}",
            place.display(),
            driver.display(),
        ),
    }
}

fn gpu() -> Result<String> {
    let mut refusals = String::new();
    for Node { path, adapter } in drm_intel::discover() {
        let node = path.display();
        match adapter {
            Ok(adapter) => {
                let place = if crate::demo::is_simulated() { "simulated " } else { "" };
                let (gpu, eus) = (adapter.gpu, adapter.eus);
                return Ok(format!(
                    "{node}: {place}{} ({:#06x}), {eus} EUs",
                    gpu.marketing_name, gpu.pci_id
                ));
            }
            Err(refusal) => {
                refusals +=
                    &format!("{node} cannot be used: {refusal}.{}\n", advice(&path, &refusal))
            }
        }
    }
    if refusals.is_empty() {
        refusals =
            "there is no render node in /dev/dri. Either the machine has no GPU, the i915 module\n\
                    is not loaded, or this is a container that was not given the device.\n"
                .into();
    }
    Err(anyhow!(
        "{refusals}Without a GPU, `cruller sim -- PROGRAM` runs programs on a simulated one."
    ))
}

fn advice(node: &Path, refusal: &Refusal) -> String {
    match refusal {
        Refusal::Open(error) if error.kind() == io::ErrorKind::PermissionDenied => format!(
            "\nJoin its group, then log in again: sudo usermod -aG \"$(stat -c %G {})\" \"$USER\"",
            node.display()
        ),
        Refusal::OldKernel { .. } => " Upgrade Linux.".into(),
        _ => String::new(),
    }
}

fn self_test() -> Result<String> {
    let mut demo = Command::new(env::current_exe()?);
    let output = demo.args(["demo", "--output", "/dev/null"]).output()?;
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "the test kernels failed:\n{printed}{errors}");
    let device = printed.lines().find(|line| line.starts_with("Cruller on")).unwrap_or_default();
    Ok(format!("the test kernels give right answers: {device}"))
}
