//! Tables of the kernels that whole applications launch.

use super::Contenders;
use super::code::{Row, Table};
use super::launch::{Cost, MARKER_ITEMS, marked_costs};
use super::list::Workload;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use utests::stack::{Report, Target, checkout, llvm_tool, output};

const PYTHON: &str = "/usr/bin/python3";
const NETWORKS: [&str; 10] = [
    "mobilenet",
    "resnet",
    "segmentation",
    "ssd",
    "yolo",
    "transformer",
    "decoder",
    "quantised",
    "compressed",
    "minilm",
];
/// ggml's operators, with a pattern for the parameters of the cases to run.
const OPERATORS: [(&str, &str); 10] = [
    ("MUL_MAT", "type_a=f16,type_b=f32,m=16,n=[18],k=256,bs=.1,1"),
    ("MUL_MAT", "type_a=q4_0,type_b=f32,m=16,n=[18],k=256,bs=.1,1"),
    ("MUL_MAT", "type_a=q8_0,type_b=f32,m=16,n=[18],k=256,bs=.1,1"),
    ("RMS_NORM", ""),
    ("NORM", ""),
    ("SOFT_MAX", "ne=.16,.*max_bias=0"),
    ("ROPE", "type=f32,ne_a=.128,32"),
    ("SWIGLU", ""),
    ("GET_ROWS", "type=f16,n=256,m=5,"),
    ("MUL", "type=f32,ne=.10,"),
];
/// A shorter launch is mostly the walker's overhead.
const LEAST_PEER_CYCLES: u64 = 10_000;

/// A program to run.
struct Run {
    name: String,
    program: PathBuf,
    words: Vec<OsString>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Run {
    fn of_check(script: &str, check: &str) -> Run {
        let script = checkout().join("xtask/applications").join(script);
        let words = vec!["-B".into(), script.into(), check.into()];
        Run { name: check.into(), program: PYTHON.into(), words, variables: Vec::new() }
    }

    /// By the kernels' names. `folder` is this call's alone.
    fn costs(
        &self,
        target: &Target,
        layer: &Path,
        folder: &Path,
    ) -> Result<BTreeMap<String, Cost>> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        let report = folder.join("report.json");
        let names = folder.join("kernels.txt");
        let options = ["--timing".as_ref(), "--report".as_ref(), report.as_ref()];
        let mut command = target.command(&self.program, &options);
        command.args(&self.words).envs(self.variables.clone()).current_dir(folder);
        // The applications' own caches of programs start empty.
        command.env("HOME", folder).env("XDG_CACHE_HOME", folder);
        output(command.env("OPENCL_LAYERS", layer).env("LAUNCHED_KERNELS", &names))?;

        let names = fs::read_to_string(names).context("no kernel ran under the layer")?;
        let costs = marked_costs(&Report::read(&report)?.launches);
        ensure!(costs.len() == names.lines().count(), "the markers do not pair up");
        let mut by_name = BTreeMap::<String, Cost>::new();
        for (name, cost) in names.lines().zip(costs) {
            by_name.entry(name.into()).or_default().add(cost);
        }
        Ok(by_name)
    }
}

#[derive(Clone, Copy)]
enum Rows<'a> {
    ByProgram,
    ByKernel { except: &'a [Workload] },
}

pub fn untuned(contenders: &Contenders, folder: &Path) -> Result<Table> {
    let runs = ["silx", "pyopencl", "clfft"].map(|check| Run::of_check("untuned.py", check));
    measure(contenders, &runs, Rows::ByKernel { except: &[] }, &folder.join("untuned"))
}

/// Leaves out the kernels that are among the `workloads`.
pub fn images(contenders: &Contenders, workloads: &[Workload], folder: &Path) -> Result<Table> {
    let runs =
        ["ffmpeg", "darktable", "opencv", "gegl"].map(|check| Run::of_check("launches.py", check));
    measure(contenders, &runs, Rows::ByKernel { except: workloads }, &folder.join("images"))
}

/// With the latest release that `scripts/setup.sh` has installed.
pub fn openvino(contenders: &Contenders, folder: &Path) -> Result<Table> {
    let installed = fs::read_dir(checkout().join(".deps/openvino")).into_iter().flatten().flatten();
    let latest = installed.map(|release| release.path()).max();
    let latest = latest.context("OpenVINO is missing: run `scripts/setup.sh applications`")?;
    let variables =
        vec![("PYTHONPATH", latest), ("MINILM", checkout().join(".deps/all-MiniLM-L6-v2"))];
    let run = |check: String| Run {
        variables: variables.clone(),
        ..Run::of_check("openvino_checks.py", &check)
    };
    let checks = NETWORKS.iter().flat_map(|name| ["f16", "f32"].map(|ty| format!("{name}-{ty}")));
    measure(contenders, &Vec::from_iter(checks.map(run)), Rows::ByProgram, &folder.join("openvino"))
}

/// `build` is llama.cpp's build folder.
pub fn ggml(contenders: &Contenders, build: &Path, folder: &Path) -> Result<Table> {
    let program = std::path::absolute(build)?.join("bin/test-backend-ops");
    let run = |(operator, pattern): (&str, &str)| Run {
        name: format!("{operator} {}", pattern.split(',').next().unwrap_or_default()),
        program: program.clone(),
        words: ["test", "-b", "GPUOpenCL", "-o", operator, "-p", pattern].map(Into::into).into(),
        // Its hundred programs are built once for each driver.
        variables: vec![("GGML_OPENCL_KERNEL_CACHE_DIR", folder.join("ggml-programs"))],
    };
    measure(contenders, &OPERATORS.map(run), Rows::ByProgram, &folder.join("ggml"))
}

fn measure(contenders: &Contenders, runs: &[Run], rows: Rows, folder: &Path) -> Result<Table> {
    let layer = build_layer(folder)?;
    let rows_of = |(index, run): (usize, &Run)| {
        let costs = |target, side| {
            run.costs(target, &layer, &folder.join(format!("{index}-{side}"))).context(side)
        };
        let ours = costs(&contenders.ours, "Cruller")?;
        let peer = costs(&contenders.peer, "peer")?;
        anyhow::Ok(match rows {
            Rows::ByProgram => vec![Row::new(&run.name, total(&ours), total(&peer))],
            Rows::ByKernel { except } => {
                let row = |(name, &peer): (&String, &Cost)| {
                    Some(Row::new(&format!("{} {name}", run.name), *ours.get(name)?, peer))
                };
                let long = peer.iter().filter(|(_, cost)| cost.cycles >= LEAST_PEER_CYCLES);
                long.filter(|(name, _)| except.iter().all(|it| it.kernel != **name))
                    .filter_map(row)
                    .collect()
            }
        })
    };
    let outcomes: Vec<Result<Vec<Row>>> = (runs.par_iter().enumerate())
        .map(|numbered| rows_of(numbered).context(numbered.1.name.clone()))
        .collect();
    Ok(Table::of(outcomes))
}

fn total(kernels: &BTreeMap<String, Cost>) -> Cost {
    let mut sum = Cost::default();
    kernels.values().for_each(|&cost| sum.add(cost));
    sum
}

fn build_layer(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let layer = folder.join("marks.so");
    let mut clang = llvm_tool("clang");
    clang.args(["-shared", "-fPIC", &format!("-DMARKER_ITEMS={MARKER_ITEMS}"), "-o"]).arg(&layer);
    output(clang.arg(checkout().join("xtask/src/bench/marks.c")))?;
    Ok(layer)
}
