//! What a module may ask of the device.

use super::Reader;
use crate::error::{Error, Result, Unsupported, require};
use crate::instruction::{Instruction, name_of};
use gen_binary::features;
use gen_binary::spirv_environment::{OPENCL_INSTRUCTION_SET, is_known_extension, needs};
use rspirv::spirv::{AddressingModel, Capability, MemoryModel};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    /// It has no effect on what the program does.
    Ignored,
}

impl Reader<'_> {
    pub(super) fn check_capability(&self, instruction: &Instruction) -> Result {
        let [number] = instruction.operands()?;
        let name = name_of(number, Capability::from_u32);
        let gpu = self.family.long_name;
        let Some(needed) = Capability::from_u32(number).and_then(needs) else {
            return Err(Unsupported::Capability(name).into());
        };
        match needed.iter().find(|&&feature| !features::offers(self.family, feature)) {
            Some(absent) => Err(Error::AbsentFeature { capability: name, feature: *absent, gpu }),
            None => Ok(()),
        }
    }
}

pub fn check_extension(instruction: &Instruction) -> Result {
    let (name, _) = instruction.text(0)?;
    require!(is_known_extension(&name), Unsupported::Extension(name).into());
    Ok(())
}

pub fn check_models(instruction: &Instruction) -> Result {
    let [addressing, memory] = instruction.operands()?;
    require!(
        addressing == AddressingModel::Physical64 as u32,
        Unsupported::AddressingModel(name_of(addressing, AddressingModel::from_u32)).into()
    );
    require!(
        memory == MemoryModel::OpenCL as u32,
        Unsupported::MemoryModel(name_of(memory, MemoryModel::from_u32)).into()
    );
    Ok(())
}

pub fn instruction_set(instruction: &Instruction) -> Result<InstructionSet> {
    Ok(match instruction.text(0)?.0.as_str() {
        name if name.as_bytes() == OPENCL_INSTRUCTION_SET.to_bytes() => InstructionSet::OpenCl,
        "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => InstructionSet::Ignored,
        name if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
        name => return Err(Unsupported::InstructionSet(name.into()).into()),
    })
}
