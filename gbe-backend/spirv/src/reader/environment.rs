//! What a module may ask of the device.

use super::Reader;
use crate::error::{Error, Result, Unsupported, require};
use crate::instruction::{Instruction, name_of};
use gen_binary::features::{self, Feature};
use rspirv::spirv::{AddressingModel, Capability, MemoryModel};

/// The last ones are hints and widths that producers use unasked.
const EXTENSIONS: &[&str] = &[
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_INTEL_media_block_io",
    "SPV_INTEL_subgroups",
    "SPV_EXT_optnone",
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_inline_assembly",
    "SPV_INTEL_long_composites",
    "SPV_INTEL_long_constant_composite",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_INTEL_vector_compute",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    /// It has no effect on what the program does.
    Ignored,
}

/// The features that a capability needs, or nothing if no device has it.
fn needs(capability: Capability) -> Option<&'static [Feature]> {
    use Capability::*;
    Some(match capability {
        Addresses | Linkage | Kernel | Vector16 | Float16Buffer | Int8 | Int16 | Int64 => &[],
        BitInstructions | ExpectAssumeKHR | OptNoneEXT | ArbitraryPrecisionIntegersALTERA => &[],
        FPFastMathModeINTEL | MemoryAccessAliasingINTEL | UnstructuredLoopControlsINTEL => &[],
        AsmINTEL | LongCompositesINTEL | VectorAnyINTEL => &[],
        // Khronos's translator declares these for `OpBitReverse`.
        Matrix | Shader => &[],
        Groups | SubgroupDispatch => &[Feature::KhrSubgroups],
        Float16 => &[Feature::KhrFp16],
        Float64 => &[Feature::KhrFp64],
        Int64Atomics => &[Feature::KhrInt64BaseAtomics],
        GenericPointer => &[Feature::GenericAddressSpace],
        ImageBasic | LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => {
            &[Feature::Images]
        }
        ImageReadWrite => &[Feature::ReadWriteImages],
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL | SubgroupImageBlockIOINTEL => {
            &[Feature::IntelSubgroups]
        }
        SubgroupImageMediaBlockIOINTEL => &[Feature::IntelMediaBlockIo],
        _ => return None,
    })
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
    require!(EXTENSIONS.contains(&name.as_str()), Unsupported::Extension(name).into());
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
        "OpenCL.std" => InstructionSet::OpenCl,
        "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => InstructionSet::Ignored,
        name if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
        name => return Err(Unsupported::InstructionSet(name.into()).into()),
    })
}
