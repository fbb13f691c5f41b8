//! Kernels' lines and variables as DWARF.

use crate::lines::{LineTable, Location};
use crate::symbols::{Home, Shape, Type};
use crate::{Description, Kernel};
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, Expression, FileId, LineProgram, LineString,
    Sections, Unit, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

/// The size of a compacted instruction.
const INSTRUCTION_ALIGNMENT: u8 = 8;

/// DWARF sections by name, for kernels whose code lies end to end from address 0. There are none
/// if no kernel has lines.
pub fn dwarf_sections<'a>(
    kernels: impl IntoIterator<Item = &'a Kernel>,
) -> Vec<(&'static str, Vec<u8>)> {
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    let mut start = 0;
    for kernel in kernels {
        if let Some(mut unit) = compilation_unit(kernel, start) {
            unit.write(&mut sections).expect("the unit refers to nothing outside itself");
        }
        start += kernel.code.instructions.len() as u64;
    }
    let mut written = Vec::new();
    let Ok(()) = sections.for_each_mut(|id, section| {
        written.push((id.name(), section.take()));
        Ok::<(), std::convert::Infallible>(())
    });
    written.retain(|section| !section.1.is_empty());
    written
}

/// DWARF 4 has no empty names, and ends each with a zero.
fn dwarf_name(name: &str) -> Vec<u8> {
    if name.is_empty() { b"?".into() } else { name.replace('\0', "?").into() }
}

fn compilation_unit(kernel: &Kernel, start: u64) -> Option<DwarfUnit> {
    let LineTable { files, rows } = &kernel.code.lines;
    let size = kernel.code.instructions.len() as u64;
    let main_file = files.get(usize::from(rows.first()?.1.file))?;
    let encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
    let steps =
        LineEncoding { minimum_instruction_length: INSTRUCTION_ALIGNMENT, ..Default::default() };
    let name = |name: &str| LineString::String(dwarf_name(name));
    let mut program = LineProgram::new(encoding, steps, name("."), None, name(main_file), None);
    let folder = program.default_directory();
    let ids: Vec<_> = files.iter().map(|file| program.add_file(name(file), folder, None)).collect();
    program.begin_sequence(Some(Address::Constant(start)));
    // A binary that was read from a file may hold any rows.
    let is_place =
        |offset: u64| offset <= size && offset.is_multiple_of(INSTRUCTION_ALIGNMENT.into());
    let offsets = rows.iter().map(|row| u64::from(row.0)).chain([size]);
    if !(offsets.clone().is_sorted() && offsets.clone().all(is_place)) {
        return None;
    }
    for &(offset, Location { file, line }) in rows {
        let row = program.row();
        row.address_offset = offset.into();
        row.line = line.into();
        row.file = *ids.get(usize::from(file))?;
        program.generate_row();
    }
    program.end_sequence(size);

    let mut dwarf = DwarfUnit::new(encoding);
    dwarf.unit.line_program = program;
    let root = dwarf.unit.root();
    let function = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
    for (id, name) in [(root, main_file), (function, &kernel.name)] {
        let entry = dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::String(dwarf_name(name)));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
    }
    let language = AttributeValue::Language(gimli::DW_LANG_OpenCL);
    dwarf.unit.get_mut(root).set(gimli::DW_AT_language, language);
    add_variables(&mut dwarf.unit, function, &kernel.code.description, &ids);
    Some(dwarf)
}

fn set_name(unit: &mut Unit, id: UnitEntryId, name: &str) {
    if !name.is_empty() {
        unit.get_mut(id).set(gimli::DW_AT_name, AttributeValue::String(dwarf_name(name)));
    }
}

/// A variable's location is an offset in the memory that its address class names, with SPIR's
/// numbers for the address spaces. Scopes have no addresses, since lanes run their code in turns.
fn add_variables(unit: &mut Unit, kernel: UnitEntryId, source: &Description, files: &[FileId]) {
    let types = add_types(unit, &source.types);
    let mut scopes = Vec::new();
    for scope in &source.scopes {
        let tag = match scope.function {
            Some(_) => gimli::DW_TAG_inlined_subroutine,
            None => gimli::DW_TAG_lexical_block,
        };
        let id = scope.parent.map_or(kernel, |parent| unit.add(scopes[parent], tag));
        set_name(unit, id, scope.function.as_deref().unwrap_or_default());
        scopes.push(id);
    }
    for variable in &source.variables {
        let tag = match variable.parameter {
            0 => gimli::DW_TAG_variable,
            _ => gimli::DW_TAG_formal_parameter,
        };
        let id = unit.add(scopes[variable.scope], tag);
        set_name(unit, id, &variable.name);
        let entry = unit.get_mut(id);
        let file = files.get(usize::from(variable.declared.file)).copied();
        entry.set(gimli::DW_AT_type, AttributeValue::UnitRef(types[variable.ty]));
        entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(file));
        entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(variable.declared.line.into()));
        let (space, offset) = match variable.home {
            Some(Home::Private(offset)) => (0, offset),
            Some(Home::Constants(offset)) => (2, offset),
            Some(Home::Local(offset)) => (3, offset),
            None => continue,
        };
        let mut location = Expression::new();
        location.op_constu(offset.into());
        entry.set(gimli::DW_AT_location, AttributeValue::Exprloc(location));
        entry.set(gimli::DW_AT_address_class, AttributeValue::Udata(space));
    }
}

fn add_types(unit: &mut Unit, types: &[Type]) -> Vec<UnitEntryId> {
    let tag = |ty: &Type| match ty.shape {
        Shape::Signed | Shape::Unsigned | Shape::Float | Shape::Boolean => gimli::DW_TAG_base_type,
        Shape::Pointer(_) => gimli::DW_TAG_pointer_type,
        Shape::Array { .. } | Shape::Vector { .. } => gimli::DW_TAG_array_type,
        Shape::Struct(_) => gimli::DW_TAG_structure_type,
        Shape::Opaque => gimli::DW_TAG_unspecified_type,
    };
    let root = unit.root();
    let ids = Vec::from_iter(types.iter().map(|ty| unit.add(root, tag(ty))));
    let refer = |unit: &mut Unit, id, target: usize| {
        unit.get_mut(id).set(gimli::DW_AT_type, AttributeValue::UnitRef(ids[target]));
    };
    for (ty, &id) in types.iter().zip(&ids) {
        set_name(unit, id, &ty.name);
        let entry = unit.get_mut(id);
        entry.set(gimli::DW_AT_byte_size, AttributeValue::Udata(ty.bytes));
        let mut encode = |code| entry.set(gimli::DW_AT_encoding, AttributeValue::Encoding(code));
        match ty.shape {
            Shape::Signed => encode(gimli::DW_ATE_signed),
            Shape::Unsigned => encode(gimli::DW_ATE_unsigned),
            Shape::Float => encode(gimli::DW_ATE_float),
            Shape::Boolean => encode(gimli::DW_ATE_boolean),
            Shape::Pointer(target) => refer(unit, id, target),
            Shape::Array { element, length } | Shape::Vector { element, length } => {
                refer(unit, id, element);
                let range = unit.add(id, gimli::DW_TAG_subrange_type);
                unit.get_mut(range).set(gimli::DW_AT_count, AttributeValue::Udata(length));
            }
            Shape::Struct(ref members) => {
                for member in members {
                    let inner = unit.add(id, gimli::DW_TAG_member);
                    set_name(unit, inner, &member.name);
                    refer(unit, inner, member.ty);
                    let offset = AttributeValue::Udata(member.offset);
                    unit.get_mut(inner).set(gimli::DW_AT_data_member_location, offset);
                }
            }
            Shape::Opaque => {}
        }
    }
    ids
}
