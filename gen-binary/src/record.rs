//! What precedes a kernel's code in GPU memory, for tools that see only that.

use crate::lines::{LineTable, Location};
use crate::{Description, Kernel, Surface};
use serde::{Deserialize, Serialize};

const MARK: &[u8; 8] = b"GenLines";

/// It is JSON, then zeros, then its whole size in 8 bytes, and a mark.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub kernel: String,
    pub files: Vec<String>,
    pub rows: Vec<(u32, Location)>,
    pub description: Description,
    /// The binding table.
    pub surfaces: Vec<Surface>,
    pub private_bytes_per_lane: u32,
    pub large_private_bytes: u32,
    pub scratch_bytes_per_thread: u32,
}

impl Record {
    /// The size and the mark.
    pub const TRAILER_BYTES: usize = size_of::<u64>() + MARK.len();

    /// Nothing for a kernel without lines or probes, and else a multiple of `alignment` bytes.
    pub fn bytes_of(Kernel { name, code, .. }: &Kernel, alignment: usize) -> Vec<u8> {
        let LineTable { files, rows } = code.lines.clone();
        if rows.is_empty() && code.description.is_empty() {
            return Vec::new();
        }
        let record = Record {
            kernel: name.clone(),
            files,
            rows,
            description: code.description.clone(),
            surfaces: code.surfaces.clone(),
            private_bytes_per_lane: code.private_bytes_per_lane,
            large_private_bytes: code.large_private_bytes,
            scratch_bytes_per_thread: code.scratch_bytes_per_thread,
        };
        let mut bytes = serde_json::to_vec(&record).expect("plain data serialises");
        let size = (bytes.len() + Self::TRAILER_BYTES).next_multiple_of(alignment);
        bytes.resize(size - Self::TRAILER_BYTES, 0);
        bytes.extend((size as u64).to_le_bytes());
        bytes.extend(MARK);
        bytes
    }

    /// The size of the record that ends with these bytes, if one does.
    pub fn size_from(trailer: &[u8]) -> Option<usize> {
        let size = u64::from_le_bytes(*trailer.strip_suffix(MARK)?.last_chunk()?);
        size.try_into().ok()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Record> {
        let record: Record =
            serde_json::Deserializer::from_slice(bytes).into_iter().next()?.ok()?;
        record.description.is_sound().then_some(record)
    }

    /// The line of the instruction this far into the kernel.
    pub fn location_at(&self, distance: u64) -> Option<Location> {
        let row = self.rows.partition_point(|row| u64::from(row.0) <= distance).checked_sub(1)?;
        Some(self.rows[row].1)
    }

    pub fn file_of(&self, location: Location) -> &str {
        self.files.get(usize::from(location.file)).map_or("?", String::as_str)
    }

    /// `FILE:LINE`.
    pub fn name_of(&self, location: Location) -> String {
        format!("{}:{}", self.file_of(location), location.line)
    }

    pub fn binding_of(&self, surface: Surface) -> Option<u8> {
        self.surfaces.iter().position(|&bound| bound == surface)?.try_into().ok()
    }
}
