//! Build options, as `clBuildProgram`, `clCompileProgram` and `clLinkProgram` take them.

mod inert;

use crate::controls::{Choice, Control};
use inert::Inert;

/// The call that the options were given to. As in Intel's driver, only source is strict about them:
/// applications pass one string to every call, and to several vendors' binaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// `clBuildProgram` or `clCompileProgram`, of source.
    Compile,
    /// The same, of a binary, SPIR-V or SPIR.
    Translate,
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown build option '{0}'")]
    Unknown(String),
    #[error("build option '{0}' needs a value")]
    MissingValue(String),
    #[error("invalid build option '{option}': expected {expected}")]
    BadValue { option: String, expected: &'static str },
    #[error("'{0}' is only a linker option")]
    OnlyForLinking(String),
    #[error("a quote in the build options is never closed")]
    UnclosedQuote,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Macro {
    /// `NAME`, `NAME=value` or `NAME(parameters)=value`.
    Define(String),
    Undefine(String),
}

/// Liberties that the compiler may take with floating-point arithmetic. An option sets all that
/// it implies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MathOptions {
    pub single_precision_constants: bool,
    pub denormals_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub mad: bool,
    pub no_signed_zeros: bool,
    pub unsafe_optimizations: bool,
    pub finite_only: bool,
    pub fast_relaxed: bool,
}

/// The files that Beignet's options name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutputFiles {
    pub llvm_text: Option<String>,
    pub llvm_bitcode: Option<String>,
    pub assembly: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub macros: Vec<Macro>,
    pub include_folders: Vec<String>,
    /// The major and minor version of `-cl-std`.
    pub language: Option<(u32, u32)>,
    pub math: MathOptions,
    pub disable_optimizations: bool,
    pub uniform_group_size: bool,
    pub kernel_argument_info: bool,
    pub debug_info: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    pub create_library: bool,
    pub enable_link_options: bool,
    pub files: OutputFiles,
    /// The `-cruller-` options, in order.
    pub controls: Vec<Choice>,
    /// The unknown options that the stage let pass.
    pub ignored: Vec<String>,
}

impl Options {
    pub fn parse(text: &str, stage: Stage) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            if options.take_linker(&word) {
                if stage == Stage::Compile {
                    return Err(OptionError::OnlyForLinking(word));
                }
            } else if !(options.take_general(&word)?
                || options.take_compiler(&word, &mut words)?
                || skip_inert(&word, &mut words)?)
            {
                if stage == Stage::Compile || !is_well_formed(&word) {
                    return Err(OptionError::Unknown(word));
                }
                options.ignored.push(word);
            }
        }
        let math = &mut options.math;
        math.finite_only |= math.fast_relaxed;
        math.unsafe_optimizations |= math.fast_relaxed;
        math.no_signed_zeros |= math.unsafe_optimizations;
        math.mad |= math.unsafe_optimizations;
        Ok(options)
    }

    fn take_linker(&mut self, word: &str) -> bool {
        match word {
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            _ => return false,
        }
        true
    }

    fn take_general(&mut self, word: &str) -> Result<bool, OptionError> {
        if let Some(setting) = word.strip_prefix("-cruller-") {
            let (name, value) = match setting.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (setting, None),
            };
            let control = Control::find(name).ok_or_else(|| OptionError::Unknown(word.into()))?;
            let value = value.or(control.is_switch().then_some("on"));
            let choice = value.and_then(|value| control.with(value));
            self.controls.push(choice.ok_or_else(|| bad_value(word, control.expected))?);
            return Ok(true);
        }
        if let Some((option, path)) = word.split_once('=').filter(|(_, path)| !path.is_empty()) {
            let file = match option {
                "-dump-opt-llvm" => &mut self.files.llvm_text,
                "-dump-spir-binary" => &mut self.files.llvm_bitcode,
                "-dump-opt-asm" => &mut self.files.assembly,
                _ => return Ok(false),
            };
            *file = Some(path.into());
            return Ok(true);
        }
        match word {
            "-cl-denorms-are-zero" => self.math.denormals_are_zero = true,
            "-cl-mad-enable" => self.math.mad = true,
            // Some editions of the specification spell the linker's option with an e.
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => self.math.no_signed_zeros = true,
            "-cl-unsafe-math-optimizations" => self.math.unsafe_optimizations = true,
            "-cl-finite-math-only" => self.math.finite_only = true,
            "-cl-fast-relaxed-math" => self.math.fast_relaxed = true,
            "-cl-kernel-arg-info" => self.kernel_argument_info = true,
            "-g" | "-gline-tables-only" => self.debug_info = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn take_compiler(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = String>,
    ) -> Result<bool, OptionError> {
        if let Some((flag @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) {
            let value = if attached.is_empty() { value_of(flag, rest)? } else { attached.into() };
            let is_name = value.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
            match flag {
                "-I" => self.include_folders.push(value),
                _ if !is_name => return Err(bad_value(&format!("{flag} {value}"), "a macro name")),
                "-D" => self.macros.push(Macro::Define(value)),
                _ => self.macros.push(Macro::Undefine(value)),
            }
            return Ok(true);
        }
        if matches!(word, "-x" | "-triple") {
            return match (word, value_of(word, rest)?.as_str()) {
                (_, "spir64") | ("-x", "spir") => Ok(true),
                ("-x", other) => Err(bad_value(&format!("-x {other}"), "spir")),
                (_, other) => Err(bad_value(&format!("-triple {other}"), "spir64")),
            };
        }
        if let Some(version) = word.strip_prefix("-cl-std=").filter(|&it| it != "CL2.1") {
            self.language = Some(match version.to_ascii_uppercase().as_str() {
                "CL1.0" => (1, 0),
                "CL1.1" => (1, 1),
                "CL1.2" => (1, 2),
                "CL2.0" => (2, 0),
                "CL3.0" => (3, 0),
                "CL3.1" => (3, 1),
                _ => return Err(bad_value(word, "CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")),
            });
            return Ok(true);
        }
        match word {
            "-cl-single-precision-constant" => self.math.single_precision_constants = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => {
                self.math.correctly_rounded_divide_sqrt = true;
            }
            "-cl-opt-disable" | "-ze-opt-disable" => self.disable_optimizations = true,
            "-cl-uniform-work-group-size" => self.uniform_group_size = true,
            "-w" => self.no_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Takes an option that has no effect, and any value of it.
fn skip_inert(word: &str, rest: &mut impl Iterator<Item = String>) -> Result<bool, OptionError> {
    match inert::find(word) {
        Some(Inert::WithValue) => value_of(word, rest).map(|_| true),
        Some(Inert::Alone) => Ok(true),
        None => Ok(word.is_empty()),
    }
}

fn value_of(option: &str, rest: &mut impl Iterator<Item = String>) -> Result<String, OptionError> {
    rest.next().ok_or_else(|| OptionError::MissingValue(option.to_owned()))
}

/// Whether some compiler could have an option of this spelling.
fn is_well_formed(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
}

fn bad_value(option: &str, expected: &'static str) -> OptionError {
    OptionError::BadValue { option: option.to_owned(), expected }
}

/// Splits at white space outside quotes. This is not a shell's rule: `#` starts no comment, a
/// backslash escapes only quotes, spaces and itself, and an apostrophe quotes only a whole word or
/// folder, so that `-D C='\n'` defines a character.
fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '\\' => {
                word.push(characters.next_if(|c| matches!(c, '"' | ' ' | '\\')).unwrap_or('\\'))
            }
            _ if quote == Some(character) => quote = None,
            '"' if quote.is_none() => quote = Some('"'),
            '\'' if quote.is_none() && matches!(word.as_str(), "" | "-I") => quote = Some('\''),
            _ => word.push(character),
        }
    }
    if quote.is_some() {
        return Err(OptionError::UnclosedQuote);
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::controls::Controls;

    fn compile(text: &str) -> Result<Options, OptionError> {
        Options::parse(text, Stage::Compile)
    }

    #[test]
    fn quoting_works_as_users_type_it() {
        let options = compile(r#"-I "a b" -I"c d" -I/x-g -I 'é f' -I/o'brien -I g\ h"#).unwrap();
        assert_eq!(options.include_folders, ["a b", "c d", "/x-g", "é f", "/o'brien", "g h"]);
        let options = compile("-D P=\"a b\"\t-D F(x)=#x\r\n-DS=\\\"s\\\" -DC='\\n'").unwrap();
        let expected = ["P=a b", "F(x)=#x", "S=\"s\"", "C='\\n'"];
        assert_eq!(options.macros, expected.map(|text| Macro::Define(text.into())));
    }

    #[test]
    fn relaxed_maths_implies_the_weaker_options() {
        let math = compile("-cl-fast-relaxed-math").unwrap().math;
        assert!(math.finite_only && math.unsafe_optimizations && math.no_signed_zeros && math.mad);
        assert!(!math.single_precision_constants);
    }

    #[test]
    fn errors_name_the_option() {
        let bad = ["-bogus", "é", "-cl-std=CL9", "-cruller-simd=4", "-cruller-registers=1", "-D"];
        for option in
            bad.into_iter().chain(["-D 1x", "-create-library", "-g=1", "-triple spir", "-s"])
        {
            let message = compile(&format!("-w {option}")).unwrap_err().to_string();
            assert!(message.contains(option), "{message}");
        }
        assert_eq!(compile("-I \"a"), Err(OptionError::UnclosedQuote));
    }

    #[test]
    fn intels_options_take_their_values_and_change_nothing() {
        let text = "-cl-intel-no-prera-scheduling -cl-intel-reqd-eu-thread-count 4 -s a.cl -s/b.cl \
                    -ze-gtpin-scratch-area-size 64 -ze-opt-level=O2 -igc_opts 'A=1, B=2' \"\" \
                    -cl-intel-reqd-eu-thread-count=8 -triple spir64 -cl-std=CL2.1 -w";
        assert_eq!(compile(text), compile("-w"));
        assert_eq!(compile("-ze-opt-disable -gline-tables-only"), compile("-cl-opt-disable -g"));
    }

    #[test]
    fn only_source_is_strict() {
        for stage in [Stage::Link, Stage::Translate] {
            let parse = |text| Options::parse(text, stage);
            let options = parse("-D X -I y -enable-link-options -O3 -cl-mad-enable").unwrap();
            assert!(options.math.mad && !options.create_library);
            assert_eq!(options.ignored, ["-O3"]);
            for word in ["--x", "x", "-cruller-smid=8"] {
                assert_eq!(parse(word), Err(OptionError::Unknown(word.into())));
            }
        }
    }

    fn controls(text: &str) -> Controls {
        Options::parse(text, Stage::Link).unwrap().controls.iter().collect()
    }

    #[test]
    fn the_last_choice_counts() {
        let chosen = controls("-cruller-simd=8 -cruller-stateless -cruller-simd=16");
        assert_eq!(chosen, Controls { simd: Some(16), stateless: true, ..Controls::default() });
        assert_eq!(controls("-cruller-dump=all -cruller-dump=none"), Controls::default());
    }

    #[test]
    fn any_path_survives_as_an_option() {
        let path = r#"a "b" \ 'c'\é -w\"#;
        let option = Control::find("dump-folder").unwrap().with(path).unwrap().option();
        assert_eq!(controls(&option).dump_folder, std::path::PathBuf::from(path));
    }
}
