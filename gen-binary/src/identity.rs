//! Tells one build of the compiler from another without running it.

use crate::controls::Probe;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, elf};
use std::{fs::File, io, path::Path};

/// The start of the executable's GNU build id in hexadecimal, which changes with any of its code.
/// It changes with the probes too, so that no binary that a program has kept stands in for them.
pub fn compiler_identity(executable: &Path) -> io::Result<String> {
    let file = ReadCache::new(File::open(executable)?);
    let id = build_id(&file).map_err(io::Error::other)?;
    let id = id.and_then(<[u8]>::first_chunk).ok_or_else(|| io::Error::other("no build id"))?;
    let probes = Probe::of_variable().into_iter().fold(0, |bits, probe| bits | 1 << probe as u32);
    Ok(format!("{:016x}", u64::from_be_bytes(*id) ^ probes))
}

/// Reads only the program headers and notes: the symbol tables run to megabytes.
fn build_id(file: &ReadCache<File>) -> object::Result<Option<&[u8]>> {
    let header = elf::FileHeader64::<Endianness>::parse(file)?;
    let endian = header.endian()?;
    for segment in header.program_headers(endian, file)? {
        for note in segment.notes(endian, file)?.into_iter().flatten() {
            let note = note?;
            if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
                return Ok(Some(note.desc()));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_executables_have_different_identities() {
        let own = compiler_identity(&std::env::current_exe().unwrap()).unwrap();
        assert_eq!(own.len(), 16);
        assert_ne!(compiler_identity(Path::new("/bin/sh")).unwrap(), own);
        assert!(compiler_identity(Path::new("/dev/null")).is_err());
    }
}
