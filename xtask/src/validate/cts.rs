//! The Khronos conformance suite, from a build that the user names.

use super::files::{entries, stem};
use super::offline::Offline;
use super::outcome::Outcome;
use super::shortening::{self, Run};
use super::{Cell, Test};
use anyhow::{Context, Result, ensure};
use gen_device::Gpu;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::stack::{output, real_gpu};

/// The suite's programs are `test_*`, at any depth.
fn programs(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            found.extend(programs(&path)?);
        } else if stem(&path).starts_with("test_") && path.extension().is_none() {
            found.push(path);
        }
    }
    Ok(found)
}

/// A suite has its folder's name, with `images.` before it for those in that folder.
fn suite_name(program: &Path) -> String {
    let mut folders = program.ancestors().skip(1).map(stem);
    let own = folders.next().unwrap_or_default();
    if folders.next().is_some_and(|above| above == "images") {
        format!("images.{own}")
    } else {
        own
    }
}

fn is_named(suite: &str, name: &str) -> bool {
    suite == name || suite.split_once('.').is_some_and(|(group, _)| group == name)
}

/// A sub-test that is not applicable exits with 0, and some even claim to have passed after
/// saying nothing but that they were skipped.
fn judge(output: &str, name: &str) -> Outcome {
    let own = (output.split_once(&format!("\n{name}...\n")))
        .and_then(|(_, rest)| Some(rest.rsplit_once(&format!("{name} passed"))?.0.to_lowercase()));
    let Some(own) = own else {
        let is_skipped = output.contains(&format!("{name} test not supported"))
            || output.contains(&format!("{name} test skipped"))
            || output.contains(&format!("{name} skipped (requires"))
            || output.contains(&format!("{name} tests is not supported in offline"))
            || output.contains("SKIPPED");
        return if is_skipped { Outcome::Skip } else { Outcome::RunFailure };
    };
    let is_excuse = |line: &str| ["skip", "not support"].iter().any(|words| line.contains(words));
    let mut lines = own.lines().filter(|line| !line.trim().is_empty()).peekable();
    // A conversion of a type that the device lacks passes in silence.
    let is_skipped = match lines.peek() {
        Some(_) => lines.all(is_excuse),
        None => name == "conversions",
    };
    if is_skipped { Outcome::Skip } else { Outcome::Pass }
}

pub fn tests(
    cell: &Cell,
    build: &Path,
    chosen: &[String],
    offline: Option<Offline>,
) -> Result<Vec<Test>> {
    let programs = programs(&std::path::absolute(build)?)?;
    ensure!(!programs.is_empty(), "{} holds no test_* program", build.display());
    let built: BTreeSet<String> = programs.iter().map(|program| suite_name(program)).collect();
    for name in chosen {
        let is_built = built.iter().any(|suite| is_named(suite, name));
        ensure!(is_built, "{} has no suite `{name}`, only {built:?}", build.display());
    }
    let gpu = Gpu::by_name(cell.point.gpu).or_else(real_gpu).context("there is no GPU to test")?;
    let family = gen_binary::features::with_requested_fp64(gpu.family).unwrap_or(gpu.family);
    let mut tests = Vec::new();
    for program in programs {
        let suite = suite_name(&program);
        if !chosen.is_empty() && !chosen.iter().any(|name| is_named(&suite, name)) {
            continue;
        }
        let listing = output(Command::new(&program).arg("--list"))?;
        for name in listing.lines().filter_map(|line| line.strip_prefix('\t')) {
            let command = |run: Run| {
                let memory = run.memory_mib.map(|mib| OsString::from(format!("--memory={mib}")));
                let mut command = cell.target.command(&program, memory.as_deref().as_slice());
                command.arg(name).args(run.switches);
                command.current_dir(program.parent().unwrap_or(build));
                if let Some(offline) = offline {
                    offline.apply(&mut command, cell, &format!("{suite}-{name}"))?;
                }
                Ok(command)
            };
            // The harness knows all the conversions as one sub-test.
            let reported = if suite == "conversions" { &suite } else { name }.to_owned();
            tests.push(Test {
                name: format!("{suite}/{name}"),
                commands: shortening::runs(&suite, name, family)
                    .into_iter()
                    .map(command)
                    .collect::<Result<_>>()?,
                judge: Box::new(move |output| judge(output, &reported)),
            });
        }
    }
    Ok(tests)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sub_test_that_ran_passes() {
        let outcome = |own: &str| judge(&format!("device\nvote...\n{own}"), "vote");
        assert_eq!(outcome("vote passed\n"), Outcome::Pass);
        assert_eq!(outcome("int\nSkipping double\nvote passed\n"), Outcome::Pass);
        assert_eq!(outcome("cl_x is not supported, skipping.\nvote passed\n"), Outcome::Skip);
        assert_eq!(outcome("vote test not supported\n"), Outcome::Skip);
        assert_eq!(outcome("vote skipped (requires at least OpenCL version 3.1)\n"), Outcome::Skip);
        assert_eq!(
            outcome("Subtest vote tests is not supported in offline compiler\n"),
            Outcome::Skip
        );
        assert_eq!(outcome("vote FAILED\n"), Outcome::RunFailure);
        assert_eq!(outcome(""), Outcome::RunFailure);
        assert_eq!(judge("\nconversions...\nconversions passed\n", "conversions"), Outcome::Skip);
    }

    #[test]
    fn the_image_suites_are_chosen_together_or_alone() {
        let suite = suite_name("build/images/clFillImage/test_cl_fill_images".as_ref());
        assert!(is_named(&suite, "images") && is_named(&suite, "images.clFillImage"));
        assert!(!is_named(&suite, "image"));
        assert_eq!(suite_name("build/SVM/test_svm".as_ref()), "SVM");
    }
}
