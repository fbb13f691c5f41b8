//! Entry points. Each becomes a kernel that calls its function, with the metadata that clang
//! would give it.

use super::Reader;
use super::function::{Body, Function};
use crate::error::{Error, Result, Unsupported, require};
use crate::image_type::Image;
use crate::instruction::{Id, Instruction, name_of};
use crate::output::{list, quoted};
use crate::types::Sign::Signed;
use crate::types::{Kind, Space, Type};
use gen_binary::PipeEnd;
use rspirv::spirv::{ExecutionMode, ExecutionModel};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Kernels<'a> {
    entries: Vec<(&'a Instruction<'a>, Id, String)>,
    names: FxHashSet<String>,
    /// By function, then by kind.
    modes: FxHashMap<Id, BTreeMap<u32, &'a Instruction<'a>>>,
    /// Producers keep the source's spelling of arguments in strings such as
    /// `kernel_arg_type.NAME.int*,uint,`. This is the list, by all that precedes it.
    spellings: FxHashMap<String, String>,
    forbids_contraction: bool,
    pub has_blocks: bool,
}

impl<'a> Kernels<'a> {
    pub fn add(&mut self, instruction: &'a Instruction<'a>) -> Result {
        let [model, function] = instruction.operands()?;
        let (name, _) = instruction.text(2)?;
        require!(
            model == ExecutionModel::Kernel as u32,
            Unsupported::Shader { name, model: name_of(model, ExecutionModel::from_u32) }.into()
        );
        require!(!name.is_empty(), Error::NamelessKernel);
        self.modes.entry(function).or_default();
        self.names.insert(name.clone());
        self.entries.push((instruction, function, name));
        Ok(())
    }

    pub fn add_mode(&mut self, instruction: &'a Instruction<'a>) -> Result {
        let [function, mode] = instruction.operands()?;
        self.forbids_contraction |= mode == ExecutionMode::ContractionOff as u32;
        self.modes.entry(function).or_default().insert(mode, instruction);
        Ok(())
    }

    pub fn note_string(&mut self, text: &str) {
        let parts = text.starts_with("kernel_arg_type").then(|| text.rsplit_once('.')).flatten();
        self.spellings.extend(parts.map(|(key, list)| (key.into(), list.into())));
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn has_body(&self, function: Id) -> bool {
        self.modes.contains_key(&function)
    }

    /// Kernels share functions, so one that forbids it decides for all. A library's functions may
    /// be called by any kernel.
    pub fn may_contract(&self) -> bool {
        !self.entries.is_empty() && !self.forbids_contraction
    }

    fn spelling(&self, kind: &str, kernel: &str, count: usize) -> Option<Vec<String>> {
        let list = self.spellings.get(&format!("{kind}.{kernel}"))?;
        let all: Vec<String> = list.split_terminator(',').map(String::from).collect();
        (all.len() == count).then_some(all)
    }
}

impl Reader<'_> {
    pub(super) fn define_kernels(&mut self) -> Result {
        for (entry, function, name) in std::mem::take(&mut self.kernels.entries) {
            entry.blame(self.define_kernel(function, &name, entry))?;
        }
        Ok(())
    }

    fn define_kernel(&mut self, id: Id, name: &str, entry: &Instruction) -> Result {
        let function = self.function(id)?;
        // Producers make entry points of blocks too, which take their variables in this way.
        let first = function.parameters.first().and_then(|(_, ty)| ty.space().ok());
        if self.kernels.has_blocks && first == Some(Space::Generic) {
            return Ok(());
        }
        require!(function.result.is_void(), Error::KernelResult(name.into()));
        let symbol = self.output.claim_symbol(name)?;
        let (stated, arguments) = self.parameters(&function)?;
        let mut metadata = self.argument_metadata(name, &function)?;
        for mode in self.kernels.modes[&id].values() {
            metadata.extend(self.mode_metadata(mode)?);
        }
        let metadata =
            metadata.into_iter().map(|(kind, items)| format!(" !{kind} !{{{}}}", list(&items)));
        let metadata = metadata.collect::<String>();
        let scope = self.enter_scope(&function)?;
        self.output.spend(metadata.len())?;

        self.body = Body::default();
        self.set_line(function.line)?;
        self.emit(
            &function.result,
            format_args!("call spir_func void {}({})", function.symbol, list(&arguments)),
        )?;
        self.emit(&function.result, "ret void")?;
        self.output.add(format_args!(
            "define spir_kernel void {symbol}({}) convergent nounwind \
             \"uniform-work-group-size\"=\"{}\"{metadata}{scope} {{ ; {entry}\nentry:\n{}}}",
            list(&stated),
            self.options.uniform_group_size,
            self.body.text,
        ));
        Ok(())
    }

    fn argument_metadata(
        &mut self,
        kernel: &str,
        function: &Function,
    ) -> Result<Vec<(&'static str, Vec<String>)>> {
        let mut access = vec![];
        let mut types = vec![];
        let mut qualifiers = vec![];
        let mut names = vec![];
        for (id, ty) in function.parameters.iter() {
            let decorations = self.decorations_of(*id);
            let is_buffer = ty.is_pointer() && !decorations.by_value;
            let is_constant = ty.space().is_ok_and(|space| space == Space::Constant);
            let words = [
                ("restrict", decorations.restrict),
                ("const", decorations.no_write || is_constant),
                ("volatile", decorations.volatile),
            ];
            let words = words.into_iter().filter(|&(_, applies)| is_buffer && applies);
            let words = words.map(|(word, _)| word);
            let (qualifier, direction) = match ty.kind {
                Kind::Pipe(PipeEnd::Reading) => ("pipe".into(), "read_only"),
                Kind::Pipe(PipeEnd::Writing) => ("pipe".into(), "write_only"),
                _ => {
                    (Vec::from_iter(words).join(" "), ty.image().map_or("none", Image::access_name))
                }
            };
            qualifiers.push(qualifier);
            access.push(direction.to_owned());
            let (named, star) = match self.pointee(ty) {
                Ok(pointee) => (pointee, if is_buffer { "*" } else { "" }),
                Err(_) => (ty.clone(), ""),
            };
            let type_name = self.type_name(&named) + star;
            let name = self.names.get(id).cloned().unwrap_or_default();
            self.output.spend(type_name.len() + name.len())?;
            types.push(type_name);
            names.push(name);
        }
        let spelt = |kind, derived: &Vec<String>| {
            let stated = self.kernels.spelling(kind, kernel, derived.len());
            (kind, stated.unwrap_or_else(|| derived.clone()))
        };
        let lists = [
            spelt("kernel_arg_type", &types),
            spelt("kernel_arg_type_qual", &qualifiers),
            ("kernel_arg_access_qual", access),
            ("kernel_arg_base_type", types),
            ("kernel_arg_name", names),
        ];
        let strings =
            |texts: Vec<String>| texts.iter().map(|text| format!("!{}", quoted(text))).collect();
        Ok(lists.into_iter().map(|(kind, texts)| (kind, strings(texts))).collect())
    }

    /// SPIR-V's integers have no signs, so these are only a fall-back.
    fn type_name(&self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Image(image) => format!("{}_t", image.name()),
            Kind::Sampler => "sampler_t".into(),
            Kind::Queue => "queue_t".into(),
            Kind::Struct { id, .. } | Kind::Opaque(id) => {
                self.names.get(id).map_or("struct".into(), |name| name.replacen('.', " ", 1))
            }
            _ => ty.source_name(Signed).unwrap_or("void".into()),
        }
    }

    fn mode_metadata(
        &self,
        instruction: &Instruction,
    ) -> Result<Option<(&'static str, Vec<String>)>> {
        use ExecutionMode::*;
        let [_, number] = instruction.operands()?;
        let operands = instruction.rest(2);
        let mode = ExecutionMode::from_u32(number);
        let size = |&word: &u32| {
            let is_id = matches!(mode, Some(LocalSizeId | LocalSizeHintId));
            let size = if is_id { self.number(word)? } else { word.into() };
            require!((1..=u32::MAX.into()).contains(&size), Error::GroupSize(size));
            Ok(format!("i32 {size}"))
        };
        let sizes = || operands.iter().map(size).collect::<Result<Vec<_>>>();
        Ok(Some(match (mode, operands) {
            (Some(ContractionOff), _) => return Ok(None),
            (Some(LocalSize | LocalSizeId), [_, _, _]) => ("reqd_work_group_size", sizes()?),
            (Some(LocalSizeHint | LocalSizeHintId), [_, _, _]) => {
                ("work_group_size_hint", sizes()?)
            }
            (Some(SubgroupSize), [_]) => ("intel_reqd_sub_group_size", sizes()?),
            (Some(VecTypeHint), &[hint]) => {
                let scalar = match hint & 0xffff {
                    code @ 0..=3 => Type::integer(8 << code),
                    code @ 4..=6 => Type::float(1 << code),
                    _ => return Err(Error::Unknown("the vector type hint")),
                };
                let ty = scalar.with_lanes((hint >> 16).clamp(1, 16));
                ("vec_type_hint", vec![format!("{ty} undef"), "i32 1".into()])
            }
            _ => {
                return Err(
                    Unsupported::ExecutionMode(name_of(number, ExecutionMode::from_u32)).into()
                );
            }
        }))
    }
}
