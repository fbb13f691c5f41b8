//! `cruller doctor`: explains and tests this machine's set-up.

mod files;
mod gpu;
mod machine;
pub mod self_test;

use anyhow::{Context, Result};
use cl_client::Installation;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

const DEFAULT_REPORT: &str = "cruller-report.txt";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the findings, for a bug report [default with a GPU: cruller-report.txt]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

#[derive(Default)]
struct Findings {
    text: String,
    problems: usize,
}

impl Findings {
    /// Prints a finding, and says whether it is good.
    fn add(&mut self, finding: Result<String>) -> bool {
        let (verdict, text) = match &finding {
            Ok(text) => ("ok", text.clone()),
            Err(error) => ("problem", format!("{error:#}")),
        };
        let line = format!("{verdict:9}{}\n", text.trim().replace('\n', "\n         "));
        print!("{line}");
        self.text += &line;
        self.problems += usize::from(finding.is_err());
        finding.is_ok()
    }
}

pub fn run(Arguments { report }: Arguments) -> Result<ExitCode> {
    let installation = Installation::current()?;
    let nodes = drm_intel::discover();
    let mut findings = Findings::default();
    findings.add(files::presence("driver", &installation.driver()));
    findings.add(files::presence("compiler", &installation.compiler()));
    findings.add(files::presence("simulator", &installation.simulator()));
    let loader = cl_client::find_loader().map_err(Into::into);
    findings.add(loader.map(|()| "the ICD loader is installed".into()));
    findings.add(files::registration(&installation.driver()));
    let has_gpu = findings.add(gpu::find(&nodes));
    if has_gpu {
        if let Some(rivals) = gpu::rivals(&installation.driver()) {
            findings.add(Ok(rivals));
        }
        for name in self_test::names() {
            findings.add(self_test::start(name, &installation.driver()));
        }
    }
    findings.add(self_test::demo());

    if let Some(path) = report.or(has_gpu.then(|| DEFAULT_REPORT.into())) {
        let machine = machine::describe(&installation, &nodes);
        fs::write(&path, format!("{machine}\n{}", findings.text))
            .with_context(|| format!("cannot write {}", path.display()))?;
        println!("If you report a bug, attach {}", path.display());
    }
    Ok(if findings.problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
