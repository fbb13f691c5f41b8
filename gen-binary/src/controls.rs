//! The back end's controls. Each has one name, from which its build option (`-cruller-NAME=`),
//! its variable (`CRULLER_NAME`) and its flag of `cruller compile` (`--NAME`) follow.

use std::path::PathBuf;

/// A stage of the compiler that can be written to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dump {
    LlvmIr,
    GenIr,
    Machine,
    Registers,
    Native,
    Assembly,
}

/// Which functions stay subroutines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    /// Large ones with several callers, and those that say `noinline`.
    Auto,
    Never,
    /// All of the program's own that can.
    Always,
}

/// What a program tells a simulator as it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// The names of its kernels, and their lines with their text. The code stays as it is.
    Lines,
    /// Each access to memory, each barrier, and each use of an unset value.
    Accesses,
    /// The start of each line, and where the variables are. The code is not optimised.
    Statements,
}

/// The variable of the `probes` control, which concerns the driver too.
pub const PROBES_VARIABLE: &str = "CRULLER_PROBES";

impl Probe {
    /// Those that [`PROBES_VARIABLE`] asks for.
    pub fn of_variable() -> Vec<Probe> {
        std::env::var(PROBES_VARIABLE).ok().and_then(|list| probes(&list)).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Probe::Lines => "lines",
            Probe::Accesses => "accesses",
            Probe::Statements => "statements",
        }
    }
}

/// How to name, explain and set one field of [`Controls`].
pub struct Control {
    pub name: &'static str,
    /// The values that it takes, in words.
    pub expected: &'static str,
    pub help: &'static str,
    set: fn(&mut Controls, &str) -> Option<()>,
}

const SWITCH: &str = "on or off";

macro_rules! controls {
    ($(
        #[doc = $help:literal]
        $name:literal $field:ident: $ty:ty = $default:expr, $expected:expr, $parse:expr;
    )*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Controls {
            $(#[doc = $help] pub $field: $ty,)*
        }

        impl Default for Controls {
            fn default() -> Controls {
                Controls { $($field: $default,)* }
            }
        }

        pub static CONTROLS: &[Control] = &[$(Control {
            name: $name,
            expected: $expected,
            help: $help.trim_ascii(),
            set: |controls, text| $parse(text).map(|value| controls.$field = value),
        },)*];
    };
}

controls! {
    /// Write these stages of the compiler to files
    "dump" dump: Vec<Dump> = Vec::new(), "none, all, or a list of llvm-ir, gen-ir, machine, registers, native and asm", dumps;
    /// The folder for dumps
    "dump-folder" dump_folder: PathBuf = ".".into(), "a folder", |text| filled(text).map(PathBuf::from);
    /// The start of the dumps' file names
    "dump-name" dump_name: Option<String> = None, "a file name", |text| file_name(text).map(Some);
    /// Force the SIMD width of every kernel
    "simd" simd: Option<u32> = None, "8, 16 or 32", width;
    /// Force the SIMD width of the kernels that use sub-groups
    "sub-group-size" sub_group_size: Option<u32> = None, "8, 16 or 32", width;
    /// Unroll loops that grow to at most this many LLVM instructions
    "unroll-threshold" unroll_threshold: u32 = 400, "0 to 100000", |text| number(text, 0, 100_000);
    /// Let #pragma unroll override the threshold
    "unroll-pragma" unroll_pragma: bool = true, SWITCH, switch;
    /// Fail a kernel that needs more bytes of scratch space for each thread
    "scratch-limit" scratch_limit: u32 = u32::MAX, "a number of bytes", |text| number(text, 0, u32::MAX);
    /// Remove copies by giving their two sides one register
    "coalescing" coalescing: bool = true, SWITCH, switch;
    /// Reorder instructions to hide latency
    "scheduling" scheduling: bool = true, SWITCH, switch;
    /// On Gen12, make each instruction wait for all before it
    "serialize" serialize: bool = false, SWITCH, switch;
    /// Encode instructions in 8 bytes where they fit
    "compaction" compaction: bool = true, SWITCH, switch;
    /// Pass short-lived floats through the accumulator
    "accumulator" accumulator: bool = true, SWITCH, switch;
    /// Reach buffer arguments by address instead of through surfaces
    "stateless" stateless: bool = false, SWITCH, switch;
    /// Use software lane masks for all control flow
    "software-masks" software_masks: bool = false, SWITCH, switch;
    /// Use only this many registers
    "registers" registers: u32 = 128, "32 to 128", |text| number(text, 32, 128);
    /// OpenCL C or LLVM bitcode whose functions replace the built-in ones
    "library" library: Option<PathBuf> = None, "a file", |text| filled(text).map(|path| Some(path.into()));
    /// Which functions are called instead of inlined
    "calls" calls: Calls = Calls::Auto, "auto, never or always", calls;
    /// What kernels tell a simulator's checker, debugger and profiler
    "probes" probes: Vec<Probe> = Vec::new(), "none, or a list of lines, accesses and statements", probes;
}

impl Control {
    pub fn find(name: &str) -> Option<&'static Control> {
        CONTROLS.iter().find(|control| control.name == name)
    }

    pub fn variable(&self) -> String {
        format!("CRULLER_{}", self.name.to_ascii_uppercase().replace('-', "_"))
    }

    /// Whether its name alone turns it on.
    pub fn is_switch(&self) -> bool {
        self.expected == SWITCH
    }

    /// Gives nothing if `value` is not one of the [`expected`](Control::expected).
    pub fn with(&'static self, value: &str) -> Option<Choice> {
        (self.set)(&mut Controls::default(), value)?;
        Some(Choice { name: self.name, value: value.to_owned() })
    }
}

/// A valid value for one control.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    name: &'static str,
    value: String,
}

impl Choice {
    /// The build option that makes this choice, quoted so that any value stays one word.
    pub fn option(&self) -> String {
        let escaped = self.value.replace('\\', "\\\\").replace('"', "\\\"");
        format!("-cruller-{}=\"{escaped}\"", self.name)
    }
}

/// Of two choices for one control, the later counts.
impl<'a> FromIterator<&'a Choice> for Controls {
    fn from_iter<I: IntoIterator<Item = &'a Choice>>(choices: I) -> Controls {
        let mut controls = Controls::default();
        for Choice { name, value } in choices {
            Control::find(name).and_then(|control| (control.set)(&mut controls, value));
        }
        controls
    }
}

fn switch(text: &str) -> Option<bool> {
    match text {
        "on" | "1" | "true" | "yes" => Some(true),
        "off" | "0" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn number(text: &str, least: u32, most: u32) -> Option<u32> {
    text.parse().ok().filter(|number| (least..=most).contains(number))
}

fn width(text: &str) -> Option<Option<u32>> {
    number(text, 8, 32).filter(|width| width.is_power_of_two()).map(Some)
}

fn filled(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn file_name(text: &str) -> Option<String> {
    filled(text).filter(|name| !name.contains('/')).map(String::from)
}

fn calls(text: &str) -> Option<Calls> {
    match text {
        "auto" => Some(Calls::Auto),
        "never" => Some(Calls::Never),
        "always" => Some(Calls::Always),
        _ => None,
    }
}

fn probes(text: &str) -> Option<Vec<Probe>> {
    let all = [Probe::Lines, Probe::Accesses, Probe::Statements];
    let named = |name| all.into_iter().find(|probe| probe.name() == name);
    if text == "none" { Some(Vec::new()) } else { text.split(',').map(named).collect() }
}

fn dumps(text: &str) -> Option<Vec<Dump>> {
    use Dump::*;
    let stages = [
        ("llvm-ir", LlvmIr),
        ("gen-ir", GenIr),
        ("machine", Machine),
        ("registers", Registers),
        ("native", Native),
        ("asm", Assembly),
    ];
    let named = |name| stages.iter().find(|stage| stage.0 == name).map(|stage| stage.1);
    match text {
        "none" => Some(Vec::new()),
        "all" => Some(stages.map(|stage| stage.1).into()),
        list => list.split(',').map(named).collect(),
    }
}
