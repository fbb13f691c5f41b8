//! Runs other programs.

use super::checkout::checkout;
use anyhow::{Context, Result, ensure};
use gen_device::Gpu;
use std::process::Command;
use std::sync::LazyLock;

/// The standard output of a program that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let printed = text(&output.stdout);
    let errors = text(&output.stderr);
    ensure!(output.status.success(), "{name} ended with {}:\n{printed}{errors}", output.status);
    Ok(printed)
}

/// One of LLVM's programs, of the release that the compiler is built with.
pub fn llvm_tool(name: &str) -> Command {
    static RELEASE: LazyLock<String> = LazyLock::new(|| {
        output(&mut Command::new(checkout().join("scripts/llvm.sh"))).expect("the build ran it too")
    });
    Command::new(format!("{name}-{}", RELEASE.trim()))
}

/// Intel's offline compiler, set to a `task` for a GPU. Its names are not ours, so it gets the PCI id.
pub fn ocloc(task: &str, gpu: &str) -> Result<Command> {
    let pci_id = Gpu::by_name(gpu).with_context(|| format!("there is no GPU `{gpu}`"))?.pci_id;
    let mut command = Command::new("ocloc");
    command.args([task, "-q", "-device", &format!("{pci_id:#06x}")]);
    Ok(command)
}
