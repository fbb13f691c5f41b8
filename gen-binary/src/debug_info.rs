//! Kernels' line tables in the forms that tools read.

use crate::Kernel;
use crate::lines::{LineTable, Location};
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

/// Ends the record that precedes a kernel's code in GPU memory.
const RECORD_MARK: &[u8; 8] = b"GenLines";
/// The record's size, and the mark.
const TRAILER_BYTES: usize = size_of::<u64>() + RECORD_MARK.len();
/// The size of a compacted instruction.
const INSTRUCTION_ALIGNMENT: u8 = 8;

/// What precedes the kernel's code in GPU memory, for tools that see only that: nothing without
/// lines, and else a multiple of `alignment` bytes.
pub fn line_record(kernel: &Kernel, alignment: usize) -> Vec<u8> {
    let LineTable { files, rows } = &kernel.code.lines;
    if rows.is_empty() {
        return Vec::new();
    }
    let json = serde_json::json!({ "kernel": kernel.name, "files": files, "rows": rows });
    let mut record = json.to_string().into_bytes();
    let size = (record.len() + TRAILER_BYTES).next_multiple_of(alignment);
    record.resize(size - TRAILER_BYTES, 0);
    record.extend((size as u64).to_le_bytes());
    record.extend(RECORD_MARK);
    record
}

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
    Some(dwarf)
}
