//! Reads a module's instructions, and writes LLVM's for each.

// Layer: what is known of ids
mod declared_types;
mod decoration;
mod environment;
mod operands;

// Layer: the operations of a function, by family
mod arithmetic;
mod builtin;
mod composite;
mod conversion;
mod enqueue;
mod group;
mod image;
mod memory;
mod non_uniform;
mod opencl_std;
mod pipe;
mod synchronization;

// Layer: constants, functions, kernels and the whole module
mod constant;
mod flow;
mod fold;
mod function;
mod kernel;
mod lines;
mod module;

use crate::error::{Error, Result, Unsupported, require};
use crate::instruction::{self, Id};
use crate::output::Output;
use crate::types::Type;
use crate::value::Value;
use gen_binary::il::{Il, SPIRV_VERSIONS, Spirv};
use gen_binary::options::Options;
use gen_device::Family;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What an id stands for.
enum Entity {
    Type(Type),
    Value(Value),
    BuiltIn(builtin::Variable),
    Function(function::Function),
    Text(String),
    Instructions(environment::InstructionSet),
}

struct Reader<'a> {
    family: &'a Family,
    options: &'a Options,
    specializations: &'a BTreeMap<u32, u128>,
    entities: FxHashMap<Id, Entity>,
    names: FxHashMap<Id, String>,
    decorations: FxHashMap<Id, decoration::Decorations>,
    kernels: kernel::Kernels<'a>,
    lines: lines::Lines,
    body: function::Body,
    output: Output,
}

/// The module as the text of LLVM IR, for a GPU of this family.
pub fn translate(il: &Il, family: &Family, options: &Options) -> Result<String> {
    let module = Spirv::new(&il.module)?;
    let (major, minor) = module.version();
    require!(
        SPIRV_VERSIONS.contains(&(major, minor)),
        Unsupported::Version { major, minor }.into()
    );
    let instructions = instruction::decode(&module)?;
    let mut reader = Reader {
        family,
        options,
        specializations: &il.constants,
        entities: FxHashMap::default(),
        names: FxHashMap::default(),
        decorations: FxHashMap::default(),
        kernels: kernel::Kernels::default(),
        lines: lines::Lines::default(),
        body: function::Body::default(),
        output: Output::new(il.module.len()),
    };
    reader.module(&instructions)?;
    Ok(reader.output.finish())
}

impl Reader<'_> {
    fn define(&mut self, id: Id, entity: Entity) -> Result {
        require!(self.entities.insert(id, entity).is_none(), Error::Redefined(id));
        Ok(())
    }

    fn entity(&self, id: Id) -> Result<&Entity> {
        self.entities.get(&id).ok_or(Error::Undefined(id))
    }
}
