//! The IR that program binaries hold, in a form that every build of the compiler reads.
//!
//! LLVM reads the bitcode of its earlier releases, but not of later ones. So a build with the
//! oldest LLVM that we support stores bare bitcode, and any other adds the module's text in that
//! oldest release's dialect. The two share LLVM's bitcode wrapper, whose readers skip the text:
//!
//! | Bytes | Hold |
//! |---|---|
//! | 20 | The wrapper's header: its magic number, 0, the bitcode's offset and size, and 0 |
//! | As the header says | The bitcode |
//! | The rest | The text as a zlib stream, padded to a multiple of 4 bytes |

mod dialect;

use crate::error::{Problem, Result};
use crate::llvm::{Context, Module, producer_release};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

const OLDEST_RELEASE: u32 = 19;
const WRAPPER_MAGIC: u32 = 0x0b17_c0de;
const HEADER_BYTES: u32 = 20;
/// Every build pays for it, and few read the result.
const FASTEST_COMPRESSION: u8 = 1;
const MOST_TEXT_BYTES: usize = 1 << 30;

fn own_release() -> u32 {
    env!("LLVM_RELEASE").parse().expect("the build gives a number")
}

pub fn write(module: &Module) -> Vec<u8> {
    let bitcode = module.bitcode();
    if own_release() == OLDEST_RELEASE {
        return bitcode;
    }
    // Each release describes variables with new words.
    let mut lined = Module::read(module.context, &bitcode).expect("LLVM reads what it wrote");
    lined.run_passes("strip-nonlinetable-debuginfo");
    let text = dialect::oldest(&String::from_utf8_lossy(&lined.text()));
    let header = [WRAPPER_MAGIC, 0, HEADER_BYTES, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    let packed = compress_to_vec_zlib(text.as_bytes(), FASTEST_COMPRESSION);
    let mut stored = [header.as_flattened(), &bitcode, &packed].concat();
    stored.resize(stored.len().next_multiple_of(4), 0);
    stored
}

/// Fails if all there is is bitcode of a later LLVM than ours.
pub fn check_readable(stored: &[u8]) -> Result<()> {
    let theirs = producer_release(stored);
    if theirs > own_release() && packed_text(stored).is_none() {
        return Err(Problem::LaterLlvm { theirs, ours: own_release() }.into());
    }
    Ok(())
}

pub fn read(context: Context, stored: &[u8]) -> Result<Module> {
    let module = match packed_text(stored) {
        Some(packed) if producer_release(stored) > own_release() => {
            Module::parse(context, unpack(packed).ok_or(Problem::DamagedText)?)
        }
        _ => Module::read(context, stored),
    };
    Ok(module.map_err(Problem::DamagedIr)?)
}

fn unpack(packed: &[u8]) -> Option<String> {
    String::from_utf8(decompress_to_vec_zlib_with_limit(packed, MOST_TEXT_BYTES).ok()?).ok()
}

fn packed_text(stored: &[u8]) -> Option<&[u8]> {
    let header = stored.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
    let [WRAPPER_MAGIC, _, offset, size, _] = header else { return None };
    stored.get(offset as usize + size as usize..).filter(|rest| !rest.is_empty())
}
