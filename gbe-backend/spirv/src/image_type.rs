//! The shape and access of an image.

use crate::error::{Error, Result, Unsupported, require};
use crate::instruction::{Instruction, name_of};
use rspirv::spirv::Dim;

#[derive(Clone, Copy)]
pub struct Image {
    dimensions: Dim,
    is_depth: bool,
    is_array: bool,
    /// Read, write, or both.
    access: usize,
}

impl Image {
    pub fn new(instruction: &Instruction) -> Result<Image> {
        let [_, number, depth, array, multisampled, _, _] = instruction.operands()?;
        let is_depth = depth == 1;
        let is_array = array != 0;
        require!(multisampled == 0, Unsupported::Multisampling.into());
        let dimensions = match (Dim::from_u32(number), is_depth, is_array) {
            (Some(it @ Dim::Dim2D), ..) | (Some(it @ Dim::Dim1D), false, _) => it,
            (Some(it @ (Dim::Dim3D | Dim::DimBuffer)), false, false) => it,
            _ => return Err(Unsupported::ImageShape(name_of(number, Dim::from_u32)).into()),
        };
        let access @ 0..=2 = instruction.rest(7).first().copied().unwrap_or(0) as usize else {
            return Err(Error::Unknown("the image's access qualifier"));
        };
        Ok(Image { dimensions, is_depth, is_array, access })
    }

    pub fn llvm_type(self) -> String {
        let dimensions = self.dimensions as u32;
        let depth = u32::from(self.is_depth);
        let array = u32::from(self.is_array);
        format!(
            r#"target("spirv.Image", void, {dimensions}, {depth}, {array}, 0, 0, 0, {})"#,
            self.access
        )
    }

    /// OpenCL C's, without the `_t`.
    pub fn name(self) -> String {
        let buffer = if self.dimensions == Dim::DimBuffer { "_buffer" } else { "" };
        let array = if self.is_array { "_array" } else { "" };
        let depth = if self.is_depth { "_depth" } else { "" };
        format!("image{}d{buffer}{array}{depth}", self.axes())
    }

    pub fn mangled_name(self) -> String {
        format!("ocl_{}_{}", self.name(), ["ro", "wo", "rw"][self.access])
    }

    pub fn access_name(self) -> &'static str {
        ["read_only", "write_only", "read_write"][self.access]
    }

    pub fn axes(self) -> u32 {
        match self.dimensions {
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            _ => 1,
        }
    }

    pub fn coordinate_count(self) -> u32 {
        self.axes() + u32::from(self.is_array)
    }

    /// Of what OpenCL C reads and writes.
    pub fn texel_lanes(self) -> u32 {
        if self.is_depth { 1 } else { 4 }
    }
}
