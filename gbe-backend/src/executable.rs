//! From a linked program's LLVM IR to its kernels' code.

use crate::check::needs;
use crate::describe::Texts;
use crate::dump::Dumps;
use crate::error::{Error, Problem, Result};
use crate::import::{self, Data, Imported};
use crate::llvm::{Module, Value};
use crate::process::phase;
use crate::settings::Settings;
use crate::{optimize, signature};
use gbe_codegen::Compiler;
use gbe_codegen::ir::{Function, Op, Space};
use gen_binary::controls::Dump;
use gen_binary::lines::LineTable;
use gen_binary::probes::MAX_SITES;
use gen_binary::protocol::Emit;
use gen_binary::{Code, Fact, Kernel, MAX_GROUP_SIZE, Program, Surface, enqueue};
use gen_device::Family;
use std::io::Write;

pub struct Executable<'a> {
    pub family: &'a Family,
    pub settings: &'a Settings,
    pub emit: Option<Emit>,
    /// The kernels' SIMD widths, if an earlier build has settled them.
    pub widths: &'a [u32],
}

/// What is known of a kernel's SIMD width, apart from its attributes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Any,
    AtMost16,
    Settled(u32),
}

impl Width {
    /// Programs count on the sub-groups that Intel's compiler gives them: up to 16 if they call one of
    /// these functions, and else up to 32.
    fn expected_by(kernel: Value) -> Self {
        const NARROW: [&str; 5] = ["broadcast", "shuffle", "rotate", "block_read", "block_write"];
        let is_narrow = |callee: Value| {
            let name = callee.name();
            name.contains("sub_group_") && NARROW.iter().any(|word| name.contains(word))
        };
        let functions = crate::calls::callees_first(kernel);
        let mut callees =
            functions.iter().flat_map(|it| it.instructions()).filter_map(Value::callee);
        if callees.any(is_narrow) { Self::AtMost16 } else { Self::Any }
    }
}

impl Executable<'_> {
    /// Fills in the kernels and constants of `program`, and gives the Gen IR or assembly if that
    /// is to be emitted. The dumps are written even if the build fails.
    pub fn make(
        &self,
        module: &mut Module,
        replacement: Option<Module>,
        program: &mut Program,
    ) -> Result<Vec<u8>> {
        let mut dumps = Dumps::new(&self.settings.controls, &program.portable);
        let outcome = self.generate(module, replacement, program, &mut dumps);
        dumps.write().and(outcome)
    }

    fn generate(
        &self,
        module: &mut Module,
        replacement: Option<Module>,
        program: &mut Program,
        dumps: &mut Dumps,
    ) -> Result<Vec<u8>> {
        let dump_module = |dumps: &mut Dumps, step, module: &Module| {
            if dumps.wants(Dump::LlvmIr) {
                dumps.add(Dump::LlvmIr, "", step, &String::from_utf8_lossy(&module.text()));
            }
        };
        needs::check_enqueues(module, self.family)?;
        module.run_passes("number-blocks");
        program.kernels = module
            .kernels()
            .map(|k| signature::describe(module, k, self.family))
            .collect::<Result<_>>()?;
        let expectations = Vec::from_iter(module.kernels().map(Width::expected_by));
        dump_module(dumps, "linked", module);
        phase("LLVM's passes", || optimize::run(module, replacement, self.settings))?;
        dump_module(dumps, "optimized", module);
        let data = Data::lay_out(module)?;
        let mut emitted = String::new();
        for (index, kernel) in program.kernels.iter_mut().enumerate() {
            let width =
                self.widths.get(index).map_or(expectations[index], |&lanes| Width::Settled(lanes));
            self.kernel(module, kernel, width, &data, dumps, &mut emitted)?;
        }
        if !self.settings.controls.probes.is_empty() {
            let mut texts = Texts::of(module);
            for Kernel { code: Code { lines, description, .. }, .. } in &mut program.kernels {
                let of_code = lines.rows.iter().map(|row| row.1);
                let of_sites = description.sites.iter().map(|site| site.location);
                let of_origins = description.origins.iter().map(|origin| origin.declared);
                let locations = of_code.chain(of_sites).chain(of_origins);
                description.text = texts.around(&lines.files, locations);
            }
        }
        if self.emit == Some(Emit::Assembly) {
            emitted = listing(self.family, &program.kernels)?;
        }
        program.constants = data.constants;
        Ok(emitted.into())
    }

    fn kernel(
        &self,
        module: &Module,
        kernel: &mut Kernel,
        width: Width,
        data: &Data,
        dumps: &mut Dumps,
        emitted: &mut String,
    ) -> Result<()> {
        let Executable { family, settings, emit, .. } = *self;
        let source = module.function(&kernel.name).expect("kernels are never deleted");
        let name = kernel.name.clone();
        let import = || import::kernel(module, source, kernel, data, family, &settings.controls);
        let Imported { mut functions, files, description } =
            phase(format_args!("importing {name}"), import)?;
        if description.sites.len() > MAX_SITES {
            let problem = Problem::TooManyInstructions { kernel: name, limit: MAX_SITES as u64 };
            return Err(Error::at(source, problem));
        }
        if let Some(entry) = functions.last_mut().filter(|_| !kernel.allows_partial_groups) {
            entry.geometry.group_size = kernel.required_group_size;
        }
        let mut controls = settings.controls.clone();
        functions.iter_mut().for_each(|it| it.expects_16_lanes = width == Width::AtMost16);
        let settled = if let Width::Settled(lanes) = width { Some(lanes) } else { None };
        if let Some(required) = settled.or(required_width(kernel, family)) {
            controls.simd = Some(required);
            controls.sub_group_size = None;
        }
        if emit == Some(Emit::GenIr) {
            let mut compiler =
                Compiler { family, controls: &controls, observer: &mut |_, _, _| {} };
            for mut function in functions.clone() {
                compiler.optimize(&mut function);
                *emitted += &format!("{function}\n");
            }
        }
        let observer = &mut |stage, step: &str, text: &dyn std::fmt::Display| {
            dumps.add(stage, &name, step, text);
        };
        let follows_addresses =
            functions.iter().flat_map(Function::insts).any(|it| it.op.space() == Some(Space::Flat));
        let written = written_surfaces(&functions);
        let generate = || Compiler { family, controls: &controls, observer }.compile(functions);
        kernel.code = phase(format_args!("generating {name}"), generate)
            .map_err(|cause| Error::at(source, Problem::Generation { kernel: name, cause }))?;
        kernel.code.lines.files = files;
        kernel.code.description = description;
        kernel.code.follows_addresses = follows_addresses;
        kernel.code.written = written;
        // Whoever debugs a kernel expects to run the code that the build shows.
        kernel.code.template.take_if(|_| !settings.allows_variants);

        if settings.print_assembly || dumps.wants(Dump::Assembly) {
            let assembly = listing(family, std::slice::from_ref(kernel))?;
            dumps.add(Dump::Assembly, &kernel.name, "", &assembly);
            if settings.print_assembly {
                // The application may have closed its output, which is no reason to fail.
                std::io::stdout().write_all(assembly.as_bytes()).ok();
            }
        }
        Ok(())
    }
}

/// The kernels' assembly, with labels that are unique among them.
pub fn listing(family: &Family, kernels: &[Kernel]) -> Result<String> {
    let mut text = String::new();
    let mut start = 0;
    for Kernel { name, code, .. } in kernels {
        let mut instructions = gen_isa::decode_all(family.encoding, &code.instructions)
            .map_err(Problem::Disassembly)?;
        instructions.iter_mut().for_each(|decoded| decoded.offset += start);
        let name = name.escape_debug();
        text +=
            &format!("// kernel {name}, SIMD{}\n{}\n", code.simd, gen_isa::listing(&instructions));
        start += code.instructions.len();
    }
    Ok(text)
}

/// A kernel with the code for launches of which `facts` hold.
pub fn specialize(
    general: &Kernel,
    facts: &[Fact],
    family: &Family,
    settings: &Settings,
) -> Result<Kernel> {
    let failed = |cause| Problem::Generation { kernel: general.name.clone(), cause };
    let template = general.code.template.as_ref();
    let template = template.ok_or(failed(gbe_codegen::Error::Unsupported("specialising it")))?;
    let mut controls = settings.controls.clone();
    if template.shows_width || general.required_sub_group_size.is_some() {
        controls.simd = Some(general.code.simd);
        controls.sub_group_size = None;
    }
    let mut compiler = Compiler { family, controls: &controls, observer: &mut |_, _, _| {} };
    let generate = || compiler.specialize(template, facts);
    let code = phase(format_args!("specialising {}", general.name), generate).map_err(failed)?;
    let Code { follows_addresses, written, lines, description, .. } = general.code.clone();
    let lines = LineTable { files: lines.files, ..code.lines };
    let code = Code { follows_addresses, written, lines, description, ..code };
    Ok(Kernel { code, ..general.clone() })
}

/// Gives nothing if some write goes by address.
fn written_surfaces(functions: &[Function]) -> Option<Vec<Surface>> {
    let mut written = Vec::new();
    for inst in functions.iter().flat_map(Function::insts).filter(|inst| inst.op.has_effect()) {
        let surface = match (inst.op, inst.op.space()) {
            (Op::Image(index, _), _) => Surface::Argument(index),
            (_, Some(Space::Surface(surface))) => surface,
            (_, Some(Space::Flat | Space::Stateless)) => return None,
            (_, Some(Space::Local | Space::Private) | None) => continue,
        };
        written.extend((!written.contains(&surface)).then_some(surface));
    }
    Some(written)
}

/// The SIMD width that a kernel's attributes demand, if any.
fn required_width(kernel: &Kernel, family: &Family) -> Option<u32> {
    let group = kernel.required_group_size.into_iter().flatten().fold(1, u32::saturating_mul);
    let beyond_simd8 = 8 * family.min_threads_per_group + 1..=MAX_GROUP_SIZE;
    let of_block = kernel.is_block().then_some(enqueue::BLOCK_LANES);
    kernel.required_sub_group_size.or(of_block).or(beyond_simd8.contains(&group).then_some(16))
}
