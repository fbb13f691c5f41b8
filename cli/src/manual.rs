//! `cruller manual`: the manual pages and shell completions that `make install` installs.

use anyhow::{Context, Result};
use clap_complete::{Generator, Shell};
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

/// Where each shell looks for completions, under `share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Fish, "fish/vendor_completions.d"),
    (Shell::Zsh, "zsh/vendor-completions"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to fill, as `/usr/share` is laid out
    share: PathBuf,
}

pub fn run(Arguments { share }: Arguments, mut command: clap::Command) -> Result<ExitCode> {
    let folder = |name: &str| {
        let path = share.join(name);
        fs::create_dir_all(&path).with_context(|| format!("cannot make {}", path.display()))?;
        anyhow::Ok(path)
    };
    clap_mangen::generate_to(command.clone().disable_help_subcommand(true), folder("man/man1")?)?;
    for (shell, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "cruller", &mut script);
        fs::write(folder(name)?.join(shell.file_name("cruller")), script)?;
    }
    Ok(ExitCode::SUCCESS)
}
