//! What lies outside functions, and the order in which a module is read.

use super::environment::{self, InstructionSet};
use super::{Entity, Reader};
use crate::error::{Error, Result};
use crate::instruction::{Id, Instruction};
use crate::types::Space;
use crate::value::Value;
use rspirv::spirv::{LinkageType, Op};

fn is_continuation(instruction: &Instruction) -> bool {
    matches!(
        instruction.op,
        Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL
    )
}

impl<'a> Reader<'a> {
    pub(super) fn module(&mut self, instructions: &'a [Instruction<'a>]) -> Result {
        // The wrong address width matters more than the capabilities that come before it.
        let Some(models) = instructions.iter().find(|it| it.op == Op::MemoryModel) else {
            return Err(Error::NoMemoryModel);
        };
        environment::check_models(models)?;
        self.lines.present = instructions.iter().any(|it| it.op == Op::Line);

        let mut functions = Vec::new();
        let mut rest = instructions;
        while let Some(first) = rest.first() {
            let mut length = 1;
            if first.op == Op::Function {
                let Some(last) = rest.iter().position(|it| it.op == Op::FunctionEnd) else {
                    return Err(Error::NoFunctionEnd(first.place()));
                };
                first.blame(self.declare_function(&rest[..last]))?;
                functions.push(&rest[..last]);
                length += last;
            } else if rest.get(1).is_some_and(is_continuation) {
                length += rest[1..].iter().take_while(|it| is_continuation(it)).count();
                first.blame(self.long_composite(&rest[..length]))?;
            } else {
                first.blame(self.declaration(first))?;
            }
            rest = &rest[length..];
        }
        functions.into_iter().try_for_each(|function| self.define_function(function))?;
        self.define_kernels()
    }

    /// A struct's type or a constant with more members than one instruction holds.
    fn long_composite(&mut self, parts: &[Instruction]) -> Result {
        let words: Vec<u32> = parts.iter().flat_map(|part| part.words).copied().collect();
        let whole = Instruction { words: &words, ..parts[0] };
        if whole.op == Op::TypeStruct {
            return self.declare_type(&whole);
        }
        let constant = self.constant(&whole)?;
        self.define(whole.id, Entity::Value(constant))
    }

    fn declaration(&mut self, instruction: &'a Instruction<'a>) -> Result {
        use Op::*;
        match instruction.op {
            _ if self.has_no_effect(instruction) => Ok(()),
            Capability => self.check_capability(instruction),
            Extension => environment::check_extension(instruction),
            ExtInstImport => {
                let set = environment::instruction_set(instruction)?;
                self.define(instruction.id, Entity::Instructions(set))
            }
            EntryPoint => self.kernels.add(instruction),
            ExecutionMode | ExecutionModeId => self.kernels.add_mode(instruction),
            String => {
                let (text, _) = instruction.text(0)?;
                self.kernels.note_string(&text);
                self.define(instruction.id, Entity::Text(text))
            }
            AsmINTEL => self.define(instruction.id, Entity::Text(instruction.text(2)?.0)),
            Name => {
                let [target] = instruction.operands()?;
                let (name, _) = instruction.text(1)?;
                self.names.insert(target, name);
                Ok(())
            }
            Decorate | DecorateId => self.decorate(instruction),
            GroupDecorate => self.decorate_group(instruction),
            MemoryModel | Source | SourceContinued | SourceExtension | ModuleProcessed
            | MemberName | Line | NoLine | DecorationGroup | DecorateString | MemberDecorate
            | MemberDecorateString | GroupMemberDecorate => Ok(()),
            TypeForwardPointer => self.announce_pointer(instruction),
            TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeArray | TypeStruct
            | TypeOpaque | TypePointer | TypeFunction | TypeImage | TypeSampler
            | TypeSampledImage | TypeEvent | TypePipe | TypeReserveId | TypeQueue
            | TypeDeviceEvent => self.declare_type(instruction),
            Variable => self.global_variable(instruction),
            _ => {
                let constant = self.constant(instruction)?;
                self.define(instruction.id, Entity::Value(constant))
            }
        }
    }

    /// Debug information and hints, which may stand anywhere.
    pub(super) fn has_no_effect(&self, instruction: &Instruction) -> bool {
        use Op::*;
        match (instruction.op, instruction.words) {
            (ExtInst, [set, ..]) => {
                matches!(
                    self.entities.get(set),
                    Some(Entity::Instructions(InstructionSet::Ignored))
                )
            }
            (op, _) => matches!(
                op,
                Nop | SelectionMerge
                    | LifetimeStart
                    | LifetimeStop
                    | AsmTargetINTEL
                    | AssumeTrueKHR
                    | AliasDomainDeclINTEL
                    | AliasScopeDeclINTEL
                    | AliasScopeListDeclINTEL
            ),
        }
    }

    /// The symbol of a function or variable, and the words for its linkage.
    pub(super) fn symbol(&mut self, id: Id) -> Result<(String, &'static str)> {
        let (name, linkage) = match self.decorations_of(id).linkage {
            // Producers export a kernel's body under the kernel's name.
            Some((name, _)) if self.kernels.has_name(&name) => (format!("{name}.{id}"), "internal"),
            Some((name, LinkageType::LinkOnceODR)) => (name.to_string(), "weak_odr"),
            Some((name, _)) => (name.to_string(), ""),
            None => (format!("{}.{id}", self.names.get(&id).map_or("", |name| name)), "internal"),
        };
        Ok((self.output.claim_symbol(&name)?, linkage))
    }

    fn global_variable(&mut self, instruction: &Instruction) -> Result {
        let id = instruction.id;
        let pointer = self.ty(instruction.ty)?;
        let decorations = self.decorations_of(id);
        if let Some(built_in) = decorations.built_in {
            return self.built_in_variable(id, &pointer, built_in);
        }
        let ty = self.pointee(&pointer)?;
        let space = pointer.space()?;
        let (symbol, mut linkage) = self.symbol(id)?;
        // An initialiser may hold the variable's own address.
        self.define(id, Entity::Value(Value::text(&pointer, &symbol)))?;
        let contents = match (space, instruction.rest(1)) {
            (Space::Private | Space::Generic, _) => return Err(Error::GlobalVariableClass),
            _ if matches!(decorations.linkage, Some((_, LinkageType::Import))) => {
                linkage = "external";
                ty.to_string()
            }
            (Space::Local, _) => Value::undefined(&ty).to_string(),
            (_, &[initializer]) => self.value(initializer)?.retyped(&ty)?.to_string(),
            _ => Value::null(&ty).to_string(),
        };
        self.output.spend(ty.text_length())?;
        let is_constant =
            space == Space::Constant || space == Space::Global && decorations.constant;
        let alignment = self.stated_alignment(id)?.unwrap_or(1).max(ty.alignment);
        self.output.add(format_args!(
            "{symbol} = {linkage} addrspace({}) {} {contents}, align {alignment} ; {instruction}",
            space as u32,
            if is_constant { "constant" } else { "global" },
        ));
        Ok(())
    }
}
