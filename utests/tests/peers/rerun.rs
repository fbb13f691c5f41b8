//! Starts a test again, on another driver and GPU.

use std::env;
use utests::installation;
use utests::stack::{Report, Target};

/// Runs a test again on a simulated GPU. Gives the number of its launches, and its standard error.
pub fn rerun(test: &str, gpu: &str, driver: &str, variables: &[(&str, &str)]) -> (usize, String) {
    let target = Target::new(installation(), driver, Some(gpu.into()));
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut again =
        target.command(env::current_exe().unwrap(), &["--report".as_ref(), report.path().as_ref()]);
    let output = again.args(["--exact", test]).envs(variables.iter().copied()).output().unwrap();
    let [printed, errors] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "on {gpu}:\n{printed}{errors}");
    (Report::read(report.path()).unwrap().launches.len(), errors)
}
