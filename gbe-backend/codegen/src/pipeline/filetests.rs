//! Runs the files under `filetests/`, and compares each one's output with the snapshot beside it.
//! `docs/compiler.md` says how to write one.

use super::compiler::Compiler;
use super::form::{Allocated, Form, LaidOut, Verdict};
use super::passes::{Context, IrPass, MachinePass};
use crate::ir::Function;
use crate::layout::{self, Masks};
use crate::machine::{Habits, Inst, Kind, Program, REGISTER_BYTES};
use crate::regalloc::{Allocation, Window};
use crate::{lower, native};
use gen_binary::Code;
use gen_binary::controls::{Choice, Control, Controls, Dump};
use gen_device::{Family, Gpu};
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::error::Error;
use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fs, panic};

/// Stands for no pass at all, in a test of a parser or a verifier.
const VERIFY: &str = "verify";
/// Holds the last program of a file to the one before it, as its allocation.
const CHECK: &str = "check";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests")
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn all_tests() -> Vec<Test> {
    let files = entries(&root()).into_iter().flat_map(|folder| entries(&folder));
    let inputs = files.filter(|path| !path.to_string_lossy().contains(".snap"));
    inputs.map(Test::read).collect()
}

#[derive(PartialEq, Eq)]
enum Mode {
    /// Only the named passes run.
    Run,
    /// The whole compiler runs, and the named passes are shown.
    Compile,
}

struct Test {
    path: PathBuf,
    mode: Mode,
    passes: Vec<String>,
    family: &'static Family,
    controls: Controls,
    /// With empty lines in place of the opening comment.
    body: String,
}

/// What one pass left.
struct Step {
    stage: Dump,
    pass: String,
    text: String,
}

impl Test {
    fn read(path: PathBuf) -> Test {
        let text = fs::read_to_string(&path).unwrap();
        let comment =
            |line: &'_ str| Some(line.strip_prefix(';').or(line.strip_prefix("//"))?.to_owned());
        let opening: Vec<String> = text.lines().map_while(comment).collect();
        let directive = |name: &str| {
            let rest = opening.iter().find_map(|line| line.trim().strip_prefix(name))?;
            Some(rest.split_whitespace().map(String::from).collect::<Vec<_>>())
        };
        let fail = |what: &str| -> ! { panic!("{}: {what}", path.display()) };
        let (mode, passes) = match (directive("run:"), directive("compile:")) {
            (Some(passes), None) => (Mode::Run, passes),
            (None, Some(passes)) => (Mode::Compile, passes),
            _ => fail("it needs either `run:` or `compile:`"),
        };
        let gpu = directive("gpu:").and_then(|words| Gpu::by_name(words.first()?));
        let choice = |word: &String| {
            let (name, value) = word.split_once('=')?;
            Control::find(name)?.with(value)
        };
        let choices: Option<Vec<Choice>> =
            directive("controls:").unwrap_or_default().iter().map(choice).collect();
        let lines = text.lines().skip(opening.len());
        let family = gpu.unwrap_or_else(|| fail("it names no known GPU")).family;
        Test {
            mode,
            passes,
            family: directive("emulates doubles").map_or(family, |_| family.with_emulated_fp64()),
            controls: choices.unwrap_or_else(|| fail("a control is wrong")).iter().collect(),
            body: "\n".repeat(opening.len()) + &lines.collect::<Vec<_>>().join("\n"),
            path,
        }
    }

    fn folder(&self) -> &str {
        self.path.parent().and_then(Path::file_name).unwrap().to_str().unwrap()
    }

    fn is_named(&self, pass: &str) -> bool {
        self.passes.iter().any(|named| named == pass)
    }

    /// Gives what each pass left, and the summary of the code or the error that ended the run.
    fn execute(&self) -> (Vec<Step>, String) {
        let mut steps = Vec::new();
        let observer = &mut |stage, pass: &str, text: &dyn Display| {
            steps.push(Step { stage, pass: pass.into(), text: text.to_string() });
        };
        let compiler = &mut Compiler { family: self.family, controls: &self.controls, observer };
        let mut ending = String::new();
        let outcome = match self.path.extension().unwrap().to_str().unwrap() {
            "gir" if self.mode == Mode::Compile => self.compile(compiler, &mut ending),
            "gir" => self.run_on_gen_ir(compiler),
            "mir" => self.run_on_machine_code(compiler, &mut ending),
            "native" => self.run_on_native_code(compiler),
            _ => panic!("{} is no kind of test", self.path.display()),
        };
        if let Err(error) = outcome {
            writeln!(ending, "error: {error}").unwrap();
        }
        (steps, ending)
    }

    /// The file's functions or programs, each of which must pass its verifier.
    fn parse<F: Form + FromStr<Err: Error + 'static>>(&self) -> Result<Vec<F>, Box<dyn Error>> {
        let mut texts: Vec<String> = Vec::new();
        for (index, line) in self.body.lines().enumerate() {
            if line.starts_with("kernel ") || line.starts_with("subroutine ") {
                texts.push("\n".repeat(index));
            }
            if let Some(text) = texts.last_mut() {
                writeln!(text, "{line}")?;
            }
        }
        assert!(!texts.is_empty(), "{} has no kernel", self.path.display());
        let read = |text: &String| {
            let form: F = text.parse()?;
            form.check().map(|()| form)
        };
        texts.iter().map(read).collect()
    }

    fn compile(&self, compiler: &mut Compiler, summary: &mut String) -> Verdict {
        let Code { simd, statistics, .. } = compiler.compile(self.parse()?)?;
        let spills = statistics.spills;
        Ok(writeln!(summary, "SIMD{simd}, {spills} spills, {} fills", statistics.fills)?)
    }

    fn run_on_gen_ir(&self, compiler: &mut Compiler) -> Verdict {
        let functions: Vec<Function> = self.parse()?;
        let simd = self.controls.simd.unwrap_or(16);
        let variables = lower::Variables::of(&functions);
        let habits = Habits::of(&functions);
        let mut callees = Vec::new();
        for mut function in functions {
            let context = Context { callees: &callees, variables, simd, ..compiler.context() };
            for name in &self.passes {
                match name.as_str() {
                    VERIFY => compiler.pass(VERIFY, || Ok::<_, Infallible>(&function)).map(drop)?,
                    "layout" => function = compiler.lay_out(function)?.function,
                    "select" => {
                        function.note_inputs();
                        let layout = layout::run(&mut function);
                        let laid_out = LaidOut { function, layout };
                        let code = &mut Code { simd, ..Code::default() };
                        assert_reads_back(&compiler.select(&laid_out, habits, code)?);
                        function = laid_out.function;
                    }
                    _ => {
                        let pass = IrPass::from_name(name).expect("a pass over Gen IR");
                        compiler.run(&[pass], &mut function, &context)?;
                    }
                }
            }
            function.note_inputs();
            callees.push(function);
        }
        Ok(())
    }

    fn run_on_machine_code(&self, compiler: &mut Compiler, summary: &mut String) -> Verdict {
        let mut programs: Vec<Program> = self.parse()?;
        let claimed = programs.pop_if(|_| self.is_named(CHECK));
        let checked = programs.pop_if(|_| self.is_named(CHECK));
        let mut windows: Vec<Window> = Vec::new();
        for mut program in programs {
            let simd = self.controls.simd.unwrap_or(program.simd * program.halves);
            let context = Context { simd, ..compiler.context() };
            for name in &self.passes {
                match name.as_str() {
                    VERIFY => compiler.pass(VERIFY, || Ok::<_, Infallible>(&program)).map(drop)?,
                    "allocate" | CHECK => {
                        let allocation = compiler.allocate(&program, &Masks::Goto, &windows);
                        let allocation = allocation.map_err(|_| "it does not fit")?;
                        assert_reads_back(&allocation.placed());
                        windows.extend(allocation.window);
                    }
                    _ => {
                        let pass = MachinePass::from_name(name).expect("a pass over machine code");
                        compiler.run(&[pass], &mut program, &context)?;
                    }
                }
                assert_reads_back(&program);
            }
        }
        if let Some((before, claimed)) = checked.zip(claimed) {
            Allocated {
                allocation: as_allocation(claimed, &windows),
                before: &before,
                windows: &windows,
            }
            .check()?;
            writeln!(summary, "every read finds its value")?;
        }
        Ok(())
    }

    fn run_on_native_code(&self, compiler: &mut Compiler) -> Verdict {
        let mut code: native::Code = self.body.parse()?;
        code.check()?;
        for name in &self.passes {
            if name == VERIFY {
                compiler.pass(VERIFY, || Ok::<_, Infallible>(&code))?;
            } else {
                let pass = native::PASSES.iter().find(|pass| pass.name == name);
                let pass = std::slice::from_ref(pass.expect("a pass over native code"));
                compiler.run(pass, &mut code, &compiler.context())?;
            }
        }
        Ok(())
    }

    fn output(&self) -> String {
        let (steps, ending) = self.execute();
        steps.iter().for_each(Step::assert_reads_back);
        let mut output = String::new();
        let shown = |step: &&Step| self.is_named(&step.pass) && step.stage != Dump::Registers;
        for step in steps.iter().filter(shown) {
            writeln!(output, "; after {}\n{}", step.pass, step.text).unwrap();
        }
        let ran = |pass: &String| steps.iter().any(|step| step.pass == *pass) || pass == CHECK;
        for pass in self.passes.iter().filter(|pass| !ran(pass) && !ending.starts_with("error")) {
            writeln!(output, "; {pass} does not run").unwrap();
        }
        output + &ending
    }

    fn compare_with_snapshot(&self) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(self.path.parent().unwrap());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        let name = self.path.file_stem().unwrap().to_str().unwrap();
        settings.bind(|| insta::assert_snapshot!(name, self.output()));
    }
}

/// Takes a kernel whose registers all have fixed places for the outcome of allocation.
fn as_allocation(program: Program, windows: &[Window]) -> Allocation {
    let places = program.storage.iter().map(|storage| storage.fixed.unwrap_or(0)).collect();
    let end = |inst: &Inst| match inst.kind {
        Kind::Spill(slot) => {
            slot * REGISTER_BYTES + inst.reads().map(|v| program[v].bytes).sum::<u32>()
        }
        Kind::Call(callee) => windows[usize::from(callee)].scratch_bytes,
        _ => 0,
    };
    let scratch_bytes = program.insts().map(end).max().unwrap_or(0);
    Allocation { program, places, scratch_bytes, window: None }
}

/// Its text must hold all that later passes use.
fn assert_reads_back(program: &Program) {
    let read: Program = program.to_string().parse().unwrap();
    assert_eq!(read.blocks, program.blocks);
    assert_eq!((read.simd, read.halves), (program.simd, program.halves));
    for vreg in program.insts().flat_map(|inst| inst.reads().chain(inst.writes())) {
        assert_eq!(read[vreg], program[vreg]);
    }
    for (id, _) in program.numbered_blocks() {
        assert_eq!(read.flow.successors(id), program.flow.successors(id));
        assert_eq!(read.flow.loop_depth(id), program.flow.loop_depth(id));
        assert_eq!(read.flow.frontiers.waiting(id), program.flow.frontiers.waiting(id));
    }
    assert_eq!(read.flow.frontiers.resumptions(), program.flow.frontiers.resumptions());
}

impl Step {
    fn assert_reads_back(&self) {
        fn again<F: Form + FromStr<Err: Error>>(text: &str) -> String {
            let form: F = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
            form.check().unwrap_or_else(|error| panic!("{error}\n{text}"));
            form.to_string()
        }
        // Comments come last, or alone.
        let code = self.text.split_inclusive('\n').take_while(|line| !line.starts_with(';'));
        let code: String = code.collect();
        let read = match self.stage {
            Dump::GenIr => again::<Function>(&code),
            Dump::Machine if !code.is_empty() => again::<Program>(&code),
            Dump::Native => again::<native::Code>(&code),
            _ => return,
        };
        assert_eq!(read, code);
    }
}

#[test]
fn every_file_gives_its_snapshot() {
    let fails = |test: &&Test| {
        panic::catch_unwind(panic::AssertUnwindSafe(|| test.compare_with_snapshot())).is_err()
    };
    let tests = all_tests();
    let failed: Vec<&PathBuf> = tests.iter().filter(fails).map(|test| &test.path).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn every_snapshot_has_its_file() {
    let expected: BTreeSet<_> = all_tests().iter().map(|t| t.path.with_extension("snap")).collect();
    let files = entries(&root()).into_iter().flat_map(|folder| entries(&folder));
    let stale: Vec<PathBuf> = files
        .filter(|path| path.extension().is_some_and(|ending| ending == "snap"))
        .filter(|path| !expected.contains(path))
        .collect();
    assert!(stale.is_empty(), "{stale:#?}");
}

/// The passes that change one form into another are in no list, so whole compilations name them.
#[test]
fn every_pass_has_a_folder_of_files_that_name_it() {
    let tests = all_tests();
    let listed = (IrPass::ALL.iter().map(|pass| pass.name()))
        .chain(MachinePass::ALL.iter().map(|pass| pass.name()))
        .chain(native::PASSES.iter().map(|pass| pass.name));
    let compilations = tests.iter().filter(|test| test.mode == Mode::Compile);
    let seen = compilations.flat_map(|test| test.execute().0).map(|step| step.pass);
    let mut untested: BTreeSet<String> = listed.map(String::from).chain(seen).collect();
    for test in tests.iter().filter(|test| test.is_named(test.folder())) {
        untested.remove(test.folder());
    }
    assert!(untested.is_empty(), "no files under filetests/ for {untested:?}");
}
