//! What controls the making of an executable: build options, and under them the environment.

use crate::error::{Problem, Result};
use gen_binary::controls::{CONTROLS, Choice, Control, Controls, Probe};
use gen_binary::options::{Options, Stage};
use gen_device::Family;
use std::env;

/// Holds options for every build.
const OPTIONS_VARIABLE: &str = "CRULLER_OPTIONS";

pub struct Settings {
    pub optimize: bool,
    pub debug_info: bool,
    /// Variables have fixed places, which the binary describes.
    pub places_variables: bool,
    /// Kernels may be specialised.
    pub allows_variants: bool,
    pub relaxed_math: bool,
    pub correctly_rounded_divide_sqrt: bool,
    /// The GPU takes subnormal floats for zeros.
    pub flushes_subnormals: bool,
    pub emulates_doubles: bool,
    pub print_assembly: bool,
    /// The GPU has one that takes all of a thread's lanes.
    pub has_call_instruction: bool,
    /// A buffer argument may point at any byte.
    pub takes_inner_pointers: bool,
    pub controls: Controls,
}

impl Settings {
    /// `objects` are the options that each part was compiled with, and `own` are this job's.
    pub fn new(own: &Options, objects: &[Options], family: &Family) -> Result<Settings> {
        let standing = parse_options("", Stage::Compile)?;
        let rising = || [&standing].into_iter().chain(objects.iter().rev()).chain([own]);
        let is_relaxed = |options: &Options| options.math.unsafe_optimizations;
        let from_variables = choices_of_variables()?;
        let controls: Controls =
            from_variables.iter().chain(rising().flat_map(|o| &o.controls)).collect();
        let probes = &controls.probes;
        let is_debugged =
            rising().any(|options| options.debug_info) || probes.contains(&Probe::Statements);
        let optimize = !rising().any(|options| options.disable_optimizations)
            && !probes.contains(&Probe::Statements);
        Ok(Settings {
            optimize,
            debug_info: is_debugged || !probes.is_empty(),
            places_variables: is_debugged && !optimize,
            allows_variants: optimize && !is_debugged && !probes.contains(&Probe::Accesses),
            relaxed_math: variable("OCL_STRICT_CONFORMANCE").is_some_and(|value| value == "0")
                || is_relaxed(own)
                || objects.iter().all(is_relaxed),
            correctly_rounded_divide_sqrt: rising().any(|o| o.math.correctly_rounded_divide_sqrt),
            flushes_subnormals: !family.alu.has_float_denormals,
            emulates_doubles: family.emulates_fp64,
            print_assembly: variable("OCL_OUTPUT_ASM").is_some_and(|value| value != "0"),
            has_call_instruction: family.flow.has_wide_call,
            takes_inner_pointers: gen_binary::takes_inner_pointers(family),
            controls,
        })
    }

    pub fn probes(&self, probe: Probe) -> bool {
        self.controls.probes.contains(&probe)
    }

    /// Whether the code gets probes, which only a kernel's own can have.
    pub fn sends_probes(&self) -> bool {
        self.probes(Probe::Accesses) || self.probes(Probe::Statements)
    }
}

/// A job's options, after those of the environment unless it only links.
pub fn parse_options(text: &str, stage: Stage) -> Result<Options> {
    let standing = variable(OPTIONS_VARIABLE).filter(|_| stage != Stage::Link).unwrap_or_default();
    let blame = |cause| Problem::OptionInVariable { variable: OPTIONS_VARIABLE, cause };
    Options::parse(&standing, Stage::Compile).map_err(blame)?;
    Ok(Options::parse(&format!("{standing} {text}"), stage).map_err(Problem::Option)?)
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// Beignet's variable comes first, so that ours wins.
fn choices_of_variables() -> Result<Vec<Choice>> {
    let beignet = Control::find("simd").map(|control| ("OCL_SIMD_WIDTH".to_owned(), control));
    let named = beignet.into_iter().chain(CONTROLS.iter().map(|c| (c.variable(), c)));
    let mut choices = Vec::new();
    for (name, control) in named {
        let Some(value) = variable(&name) else { continue };
        let Some(choice) = control.with(&value) else {
            let expected = control.expected;
            return Err(Problem::BadVariable { variable: name, value, expected }.into());
        };
        choices.push(choice);
    }
    Ok(choices)
}
