//! From SPIR-V and SPIR 1.2 to the LLVM IR that the rest of the compiler expects of clang.

use crate::error::{Problem, Result};
use crate::llvm::{Complaint, Context, Module, Value};
use gen_binary::il::{self, Il};
use gen_binary::options::Options;
use gen_device::Family;

/// SPIR's names for image types, and clang's.
const IMAGE_TYPES: [(&str, &str); 8] = [
    ("ocl_image1d", "ocl_image1d"),
    ("ocl_image1darray", "ocl_image1d_array"),
    ("ocl_image1dbuffer", "ocl_image1d_buffer"),
    ("ocl_image2d", "ocl_image2d"),
    ("ocl_image2darray", "ocl_image2d_array"),
    ("ocl_image2ddepth", "ocl_image2d_depth"),
    ("ocl_image2darraydepth", "ocl_image2d_array_depth"),
    ("ocl_image3d", "ocl_image3d"),
];

pub fn read(context: Context, family: &Family, options: &Options, il: &Il) -> Result<Module> {
    if il::is_bitcode(&il.module) {
        return read_spir(context, &il.module);
    }
    let text = gbe_spirv::translate(il, family, options).map_err(Problem::Spirv)?;
    let reworded = |Complaint(words)| Problem::Spirv(gbe_spirv::Error::from_complaint(&words));
    Ok(Module::parse(context, text).map_err(reworded)?)
}

/// LLVM upgrades the old bitcode. Images stay pointers and samplers integers, which the importer
/// takes as they are: it goes by the kernel's metadata.
fn read_spir(context: Context, bitcode: &[u8]) -> Result<Module> {
    let mut module = Module::read(context, bitcode).map_err(Problem::Spir)?;
    let triple = module.triple();
    if triple.split('-').next() != Some("spir64") {
        return Err(Problem::Triple(triple).into());
    }
    module.set_triple(gbe_spirv::TRIPLE);
    module.set_layout(gbe_spirv::DATA_LAYOUT);
    for description in module.nodes("opencl.kernels") {
        attach_metadata(description).ok_or(Problem::SpirMetadata)?;
    }
    module.declarations().for_each(add_image_access);
    Ok(module)
}

/// SPIR lists a kernel and then its metadata, each node led by its kind.
fn attach_metadata(description: Value) -> Option<()> {
    let mut items = description.node_items()?.into_iter();
    let kernel = items.next().filter(|kernel| kernel.is_function())?;
    for node in items {
        let node = node.node_items()?;
        let (kind, items) = node.split_first()?;
        kernel.set_metadata(&kind.metadata_text(), items);
    }
    Some(())
}

/// An image of OpenCL C 1.2 can be only read or only written, so the function tells which.
fn add_image_access(function: Value) {
    let symbol = function.name();
    let access = if symbol.contains("write_image") { "wo" } else { "ro" };
    let mangle = |name: &str| format!("{}{name}", name.len());
    if let Some((old, new)) = IMAGE_TYPES.iter().find(|(old, _)| symbol.contains(&mangle(old))) {
        function.rename(&symbol.replace(&mangle(old), &mangle(&format!("{new}_{access}"))));
    }
}
