//! Program binaries, which are ELF files. Each starts with the section `.cruller.format`: the
//! format's number, then the CRC-32 of the file with that field zeroed.
//!
//! Format 1 is one [`Program`]:
//!
//! | Section | Holds |
//! |---|---|
//! | `.cruller.origin` | JSON: kind, compiler, target and options |
//! | `.cruller.ir` | The portable IR |
//! | `.cruller.kernels` | JSON: signatures and payload layouts |
//! | `.rodata`, `.text` | Program-scope data, and the kernels' instructions in order |
//! | `.debug_*` | DWARF: lines after `-g`, and variables if the code is not optimised |
//!
//! The first two never change within the format. The rest belongs to the compiler that wrote it.
//!
//! Format 2 is for several GPUs: each section `.cruller.for.GPU` holds a file of format 1.

use crate::{Constants, Input, Kernel, Program, ProgramKind, REGISTER_BYTES, Sampler, Surface};
use object::read::elf::ElfFile64;
use object::write::elf::{FileHeader, SectionHeader, Writer};
use object::{Endianness, Object, ObjectSection, elf};
use serde::{Deserialize, Serialize};

const SINGLE_FORMAT: u32 = 1;
const BUNDLE_FORMAT: u32 = 2;

const EM_INTELGT: elf::Machine = elf::Machine(205);
const FORMAT_SECTION: &str = ".cruller.format";
const MEMBER_PREFIX: &str = ".cruller.for.";
const ORIGIN_SECTION: &str = ".cruller.origin";
const IR_SECTION: &str = ".cruller.ir";
const KERNELS_SECTION: &str = ".cruller.kernels";
const CONSTANTS_SECTION: &str = ".rodata";
const TEXT_SECTION: &str = ".text";
const SECTION_ALIGNMENT: u64 = 8;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContainerError {
    #[error("not a Cruller program binary")]
    Foreign,
    #[error("the program binary has format {0}, and this release reads formats 1 and 2")]
    UnknownFormat(u32),
    #[error("the program binary is for several GPUs")]
    Bundle,
    #[error("the program binary is damaged: {0}")]
    Damaged(#[from] Damage),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error(transparent)]
    Elf(#[from] object::Error),
    #[error("no format number")]
    NoFormat,
    #[error("wrong checksum")]
    Checksum,
    #[error("no {0}")]
    MissingSection(&'static str),
    #[error("its origin cannot be read, at byte {column} of line {line}")]
    Origin { line: usize, column: usize },
    #[error("it has no program")]
    NoProgram,
    #[error("programs overlap")]
    Overlap,
    #[error("a kernel has no code")]
    NoCode,
    #[error("short code")]
    ShortCode,
    #[error("a relocation lies outside the constants")]
    Relocation,
    #[error("kernel {kernel} has a bad layout")]
    Layout { kernel: String },
}

#[derive(Serialize, Deserialize)]
struct Origin {
    kind: ProgramKind,
    compiler: String,
    target: String,
    options: String,
}

#[derive(Serialize, Deserialize)]
struct Kernels {
    constants: Constants,
    kernels: Vec<Kernel>,
    text_bytes: Vec<usize>,
}

/// One file for programs that differ in their targets.
pub fn write_binary(programs: &[Program]) -> Vec<u8> {
    if let [program] = programs {
        return program.to_bytes();
    }
    let member =
        |program: &Program| (MEMBER_PREFIX.to_owned() + &program.target, program.to_bytes());
    let members: Vec<_> = programs.iter().map(member).collect();
    seal(BUNDLE_FORMAT, members.iter().map(|(name, file)| (name.as_str(), &file[..])))
}

/// The programs in a binary of this or an earlier release: at least one.
pub fn read_binary(file: &[u8]) -> Result<Vec<Program>, ContainerError> {
    let (elf, BUNDLE_FORMAT) = open(file)? else { return Ok(vec![Program::from_bytes(file)?]) };
    let mut programs = Vec::new();
    let mut unread = file.len();
    for section in elf.sections() {
        if section.name().is_ok_and(|name| name.starts_with(MEMBER_PREFIX)) {
            let member = section.data().map_err(Damage::Elf)?;
            unread = unread.checked_sub(member.len()).ok_or(Damage::Overlap)?;
            programs.push(Program::from_bytes(member)?);
        }
    }
    if programs.is_empty() { Err(Damage::NoProgram.into()) } else { Ok(programs) }
}

/// Checks a file's sum, and gives its format.
fn open(file: &[u8]) -> Result<(ElfFile64<'_, Endianness>, u32), ContainerError> {
    let elf = match ElfFile64::parse(file) {
        Ok(elf) => elf,
        Err(error) if file.starts_with(&elf::ELFMAG) => return Err(Damage::Elf(error).into()),
        Err(_) => return Err(ContainerError::Foreign),
    };
    let format = elf.section_by_name(FORMAT_SECTION).ok_or(ContainerError::Foreign)?;
    let words = format.data().map_err(Damage::Elf)?.as_chunks().0;
    let (&[number, stored], Some((offset, _))) = (words, format.file_range()) else {
        return Err(Damage::NoFormat.into());
    };
    if checksum(file, offset as usize + 4) != u32::from_le_bytes(stored) {
        return Err(Damage::Checksum.into());
    }
    match u32::from_le_bytes(number) {
        number @ (SINGLE_FORMAT | BUNDLE_FORMAT) => Ok((elf, number)),
        number => Err(ContainerError::UnknownFormat(number)),
    }
}

fn seal<'a>(format: u32, sections: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let format = u64::from(format).to_le_bytes();
    let mut all = vec![(FORMAT_SECTION, &format[..])];
    all.extend(Vec::from_iter(sections));
    let (mut file, format_offset) = write_elf(&all);
    let checksum = checksum(&file, format_offset + 4);
    file[format_offset + 4..][..4].copy_from_slice(&checksum.to_le_bytes());
    file
}

impl Program {
    pub fn to_bytes(&self) -> Vec<u8> {
        let origin = Origin {
            kind: self.kind,
            compiler: self.compiler.clone(),
            target: self.target.clone(),
            options: self.options.clone(),
        };
        let code = || self.kernels.iter().map(|kernel| &kernel.code.instructions);
        let kernels = Kernels {
            constants: self.constants.clone(),
            kernels: self.kernels.clone(),
            text_bytes: code().map(Vec::len).collect(),
        };
        let sections: [(&str, &[u8]); _] = [
            (ORIGIN_SECTION, &to_json(&origin)),
            (IR_SECTION, &self.portable),
            (KERNELS_SECTION, &to_json(&kernels)),
            (CONSTANTS_SECTION, &self.constants.bytes),
            (TEXT_SECTION, &code().flatten().copied().collect::<Vec<u8>>()),
        ];
        let dwarf = crate::debug_info::dwarf_sections(&self.kernels);
        let dwarf = dwarf.iter().map(|(name, data)| (*name, &data[..]));
        seal(SINGLE_FORMAT, sections.into_iter().chain(dwarf))
    }

    /// Reads a binary for one GPU, of this or an earlier release.
    ///
    /// When its kernels are described in a way that this release does not read, the result has
    /// no kernels and an empty `compiler`, and must be rebuilt from its portable IR.
    pub fn from_bytes(file: &[u8]) -> Result<Program, ContainerError> {
        let (elf, SINGLE_FORMAT) = open(file)? else { return Err(ContainerError::Bundle) };
        let section = |name| {
            let section = elf.section_by_name(name).ok_or(Damage::MissingSection(name))?;
            section.data().map_err(Damage::Elf)
        };
        let Origin { kind, compiler, target, options } =
            serde_json::from_slice(section(ORIGIN_SECTION)?)
                .map_err(|error| Damage::Origin { line: error.line(), column: error.column() })?;
        let mut program = Program {
            kind,
            compiler: String::new(),
            target,
            options,
            portable: section(IR_SECTION)?.to_vec(),
            constants: Constants::default(),
            kernels: Vec::new(),
        };
        if let Ok(described) = serde_json::from_slice::<Kernels>(section(KERNELS_SECTION)?) {
            program.compiler = compiler;
            program.constants = described.constants;
            program.constants.bytes = section(CONSTANTS_SECTION)?.to_vec();
            program.kernels = described.kernels;
            if described.text_bytes.len() != program.kernels.len() {
                return Err(Damage::NoCode.into());
            }
            let mut text = section(TEXT_SECTION)?;
            for (kernel, bytes) in program.kernels.iter_mut().zip(described.text_bytes) {
                let code = text.split_off(..bytes).ok_or(Damage::ShortCode)?;
                kernel.code.instructions = code.to_vec();
            }
            program.check_layout()?;
        }
        Ok(program)
    }

    /// Checks what the loader indexes with, so that no file can make it write out of bounds.
    fn check_layout(&self) -> Result<(), Damage> {
        let Constants { bytes, relocations } = &self.constants;
        if relocations.iter().any(|&at| at as usize + size_of::<u64>() > bytes.len()) {
            return Err(Damage::Relocation);
        }
        match self.kernels.iter().find(|kernel| !has_sound_layout(kernel)) {
            Some(kernel) => Err(Damage::Layout { kernel: kernel.name.clone() }),
            None => Ok(()),
        }
    }
}

fn has_sound_layout(kernel: &Kernel) -> bool {
    let code = &kernel.code;
    let is_argument = |index: u16| usize::from(index) < kernel.arguments.len();
    let surface_exists =
        |surface| !matches!(surface, Surface::Argument(i) | Surface::Blocks(i) if !is_argument(i));
    let input_exists = |input| match input {
        Input::Argument { index, .. }
        | Input::SurfaceOffset { index }
        | Input::LocalOffset { index }
        | Input::Extent { index, .. }
        | Input::ImageLevels { index }
        | Input::ChannelType { index }
        | Input::ChannelOrder { index } => is_argument(index),
        Input::ImageSize { index, axis } => is_argument(index) && axis < 3,
        Input::Address(surface) => surface_exists(surface),
        Input::GlobalOffset(axis)
        | Input::GlobalSize(axis)
        | Input::LocalSize(axis)
        | Input::EnqueuedLocalSize(axis)
        | Input::PrivateStride(axis)
        | Input::GroupCount(axis) => axis < 3,
        _ => true,
    };
    matches!(code.simd, 8 | 16 | 32)
        && code.description.is_sound()
        && (1..=3).contains(&code.local_id_dimensions)
        && code.cross_thread_bytes.is_multiple_of(REGISTER_BYTES)
        && code.cross_thread_bytes < 128 * REGISTER_BYTES
        && code.surfaces.iter().all(|&surface| surface_exists(surface))
        && code.samplers.iter().all(|&it| !matches!(it, Sampler::Argument(i) if !is_argument(i)))
        && code.template.iter().all(|template| {
            template.settings.len() >= 3
                && template.settings.iter().all(|it| input_exists(it.input))
        })
        && code.fields.iter().all(|field| {
            input_exists(field.input)
                && field.offset.saturating_add(field.bytes) <= code.cross_thread_bytes
        })
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data serialises")
}

/// The CRC-32 of `file`, taking the four bytes at `field` as zero.
fn checksum(file: &[u8], field: usize) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&file[..field]);
    hasher.update(&[0; 4]);
    hasher.update(&file[field + 4..]);
    hasher.finalize()
}

/// Returns the file and the offset of its first section.
fn write_elf(sections: &[(&str, &[u8])]) -> (Vec<u8>, usize) {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let headers: Vec<_> = sections
        .iter()
        .map(|(name, data)| {
            writer.reserve_section_index();
            let offset = writer.reserve(data.len() as u64, SECTION_ALIGNMENT);
            (writer.add_section_name(name.as_bytes()), offset, data.len() as u64)
        })
        .collect();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab().expect("the section names are valid");
    writer.reserve_section_headers();

    let header = FileHeader { e_type: elf::ET_REL, e_machine: EM_INTELGT, ..Default::default() };
    writer.write_file_header(&header).expect("a vector takes any size");
    for ((_, data), &(_, offset, _)) in sections.iter().zip(&headers) {
        writer.pad_until(offset);
        writer.write(data);
    }
    writer.write_shstrtab();
    writer.write_null_section_header();
    for (&(label, _), &(name, sh_offset, sh_size)) in sections.iter().zip(&headers) {
        // gdb drops the lines of code that is not loaded.
        let is_code = label == TEXT_SECTION;
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type: elf::SHT_PROGBITS,
            sh_flags: if is_code {
                elf::SHF_ALLOC | elf::SHF_EXECINSTR
            } else {
                Default::default()
            },
            sh_offset,
            sh_size,
            sh_addralign: SECTION_ALIGNMENT,
            ..Default::default()
        });
    }
    writer.write_shstrtab_section_header();
    (file, headers[0].1 as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Argument, ArgumentKind, Code, Field};

    fn sample() -> Program {
        let kernel = |name: &str, instructions: &[u8]| Kernel {
            name: name.into(),
            attributes: String::new(),
            required_group_size: Some([8, 1, 1]),
            allows_partial_groups: false,
            required_sub_group_size: None,
            arguments: vec![Argument {
                kind: ArgumentKind::Global,
                name: "größe".into(),
                declared_name: "größe".into(),
                type_name: "int*".into(),
                type_qualifiers: "const".into(),
            }],
            code: Code {
                instructions: instructions.to_vec(),
                simd: 16,
                local_id_dimensions: 1,
                cross_thread_bytes: 32,
                fields: vec![Field {
                    input: Input::Address(Surface::Argument(0)),
                    offset: 24,
                    bytes: 8,
                }],
                ..Code::default()
            },
        };
        Program {
            kind: ProgramKind::Executable,
            compiler: "test".into(),
            target: "skl".into(),
            options: "-D A=\"b c\"".into(),
            portable: vec![1, 2, 3],
            constants: Constants { bytes: vec![7; 16], relocations: vec![8] },
            kernels: vec![kernel("a", &[1; 16]), kernel("b", &[2; 24])],
        }
    }

    #[test]
    fn programs_round_trip() {
        let mut program = sample();
        assert_eq!(Program::from_bytes(&program.to_bytes()).as_ref(), Ok(&program));
        program.kernels.clear();
        program.portable.clear();
        program.constants = Constants::default();
        assert_eq!(Program::from_bytes(&program.to_bytes()), Ok(program));
    }

    #[test]
    fn several_programs_share_a_file() {
        let programs = [sample(), Program { target: "icl".into(), ..sample() }];
        let file = write_binary(&programs);
        assert_eq!(read_binary(&file).unwrap(), programs);
        assert_eq!(Program::from_bytes(&file), Err(ContainerError::Bundle));
        assert_eq!(read_binary(&write_binary(&[])), Err(Damage::NoProgram.into()));
    }

    #[test]
    fn every_truncation_and_flipped_bit_is_an_error() {
        for file in [sample().to_bytes(), write_binary(&[sample(), sample()])] {
            for at in 0..file.len() {
                assert!(read_binary(&file[..at]).is_err(), "cut at {at}");
                let mut changed = file.clone();
                changed[at] ^= 1 << (at % 8);
                assert!(read_binary(&changed).is_err(), "flip at {at}");
            }
        }
    }

    #[test]
    fn a_field_outside_the_payload_is_an_error() {
        let mut program = sample();
        program.kernels[1].code.fields[0].offset = 28;
        let error = Program::from_bytes(&program.to_bytes()).unwrap_err();
        assert_eq!(error, Damage::Layout { kernel: "b".into() }.into());
    }

    /// Changes the first `from` to `to`, and mends the checksum.
    fn edited(from: &[u8], to: &[u8]) -> Vec<u8> {
        let mut file = sample().to_bytes();
        let at = 64 + file[64..].windows(from.len()).position(|bytes| bytes == from).unwrap();
        file[at..][..to.len()].copy_from_slice(to);
        let checksum = checksum(&file, 68);
        file[68..72].copy_from_slice(&checksum.to_le_bytes());
        file
    }

    #[test]
    fn a_later_format_is_named() {
        let file = edited(&SINGLE_FORMAT.to_le_bytes(), &[9]);
        assert_eq!(Program::from_bytes(&file), Err(ContainerError::UnknownFormat(9)));
    }

    #[test]
    fn unreadable_kernels_leave_the_portable_ir() {
        let program = Program::from_bytes(&edited(b"Address", b"Unknown")).unwrap();
        assert_eq!((program.compiler.as_str(), program.kernels.len()), ("", 0));
        assert_eq!(program.portable, [1, 2, 3]);
    }
}
