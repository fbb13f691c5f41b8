//! A compiled program and the signatures of its kernels.

use crate::Code;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgramKind {
    /// The result of `clCompileProgram`: portable IR only.
    Object,
    /// The result of linking with `-create-library`: portable IR only.
    Library,
    Executable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub kind: ProgramKind,
    /// The [`compiler_identity`](crate::compiler_identity) of the compiler that made the code.
    pub compiler: String,
    /// The short name of the GPU family that the code is for.
    pub target: String,
    pub options: String,
    /// LLVM IR from before built-ins are linked, from which a later release rebuilds the code.
    #[serde(skip)]
    pub portable: Vec<u8>,
    pub constants: Constants,
    pub kernels: Vec<Kernel>,
}

impl Program {
    /// The kernels that the application sees. Those of blocks follow, in the order of their numbers.
    pub fn declared_kernels(&self) -> &[Kernel] {
        let blocks = self.kernels.iter().rev().take_while(|kernel| kernel.is_block()).count();
        &self.kernels[..self.kernels.len() - blocks]
    }
}

/// The program-scope data that all kernels share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constants {
    #[serde(skip)]
    pub bytes: Vec<u8>,
    /// Offsets of 64-bit pointers within `bytes`, to which the loader adds the data's GPU address.
    pub relocations: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_group_size: Option<[u32; 3]>,
    /// The local size need not divide the global size.
    pub allows_partial_groups: bool,
    pub required_sub_group_size: Option<u32>,
    pub arguments: Vec<Argument>,
    pub code: Code,
}

impl Kernel {
    /// Whether only other kernels can enqueue it.
    pub fn is_block(&self) -> bool {
        self.name.starts_with(crate::enqueue::BLOCK_PREFIX)
    }

    pub fn has_read_write_image(&self) -> bool {
        self.arguments.iter().any(|argument| {
            matches!(argument.kind, ArgumentKind::Image { access: ImageAccess::ReadWrite, .. })
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    /// Empty unless the program was built with `-cl-kernel-arg-info`.
    pub name: String,
    /// The name for messages, which needs no option. SPIR-V and SPIR may have none.
    #[serde(default)]
    pub declared_name: String,
    pub type_name: String,
    /// Any of `const`, `restrict`, `volatile` and `pipe`, separated by spaces.
    pub type_qualifiers: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector or struct.
    Value {
        bytes: u32,
    },
    Global,
    Constant,
    Local {
        alignment: u32,
    },
    Image {
        kind: ImageKind,
        access: ImageAccess,
    },
    Sampler,
    Pipe(PipeEnd),
    /// On the device.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PipeEnd {
    Reading,
    Writing,
}

/// A depth image is a 2D image or array of the order `CL_DEPTH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    Image1d,
    /// A buffer surface, which the sampler can fetch from but not filter.
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
