//! A folder of checksummed files, of limited size, that processes share without locks.
//!
//! A file is written under another name and then renamed, so a reader sees all of it or none.

use gen_binary::digest;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;

const ENTRY_SUFFIX: &str = ".cruller-build";
const PARTIAL_SUFFIX: &str = ".cruller-partial";
/// Has one byte for each block in use. Appending is atomic, and spares listing the folder.
const TALLY_FILE: &str = "cruller-tally";
const BLOCK_BYTES: u64 = 4096;

pub struct Store {
    pub folder: PathBuf,
    /// In bytes.
    pub limit: u64,
}

impl Store {
    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}{ENTRY_SUFFIX}"))
    }

    pub fn get(&self, key: u128) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (data, &stored) = bytes.split_last_chunk()?;
        (checksum(key, data) == stored).then_some(())?;
        bytes.truncate(data.len());
        // Trimming keeps what was used last. A read-only cache serves all the same.
        file.set_modified(SystemTime::now()).ok();
        Some(bytes)
    }

    pub fn put(&self, key: u128, data: &[u8]) -> io::Result<()> {
        let checksum = checksum(key, data);
        let blocks = ((data.len() + checksum.len()) as u64).div_ceil(BLOCK_BYTES);
        let capacity = self.limit / BLOCK_BYTES;
        if blocks > capacity {
            return Err(io::Error::other("the program is larger than the size limit"));
        }
        // Programs may be secrets.
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        // Counting comes first, so that it covers what a killed process leaves.
        let mut tally =
            File::options().append(true).create(true).open(self.folder.join(TALLY_FILE))?;
        tally.write_all(&vec![b'.'; blocks as usize])?;
        let mut partial =
            tempfile::Builder::new().suffix(PARTIAL_SUFFIX).tempfile_in(&self.folder)?;
        partial.write_all(data)?;
        partial.write_all(&checksum)?;
        partial.persist(self.path(key))?;

        let counted = tally.metadata()?.len();
        // A new tally may be one that replaces a lost one.
        if counted > capacity || counted == blocks {
            // The slack keeps listings rare.
            tally.set_len(self.trim(blocks.max(capacity - capacity / 4))?)?;
        }
        Ok(())
    }

    /// Removes the files that were used longest ago, and gives the blocks that remain. The folder
    /// may hold other files, which are left alone.
    fn trim(&self, most_blocks: u64) -> io::Result<u64> {
        let describe = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            (name.ends_with(ENTRY_SUFFIX) || name.ends_with(PARTIAL_SUFFIX)).then_some(())?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().div_ceil(BLOCK_BYTES), entry.path()))
        };
        let mut files: Vec<_> =
            fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect();
        files.sort_unstable();
        let mut used: u64 = files.iter().map(|file| file.1).sum();
        for (_, blocks, path) in files {
            if used <= most_blocks {
                break;
            }
            // Another process may be trimming too.
            fs::remove_file(path).ok();
            used -= blocks;
        }
        Ok(used)
    }
}

/// It covers the key, so that an entry under another's name counts as damaged.
fn checksum(key: u128, data: &[u8]) -> [u8; 16] {
    (digest(data) ^ key).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    fn store(folder: &tempfile::TempDir, blocks: u64) -> Store {
        Store { folder: folder.path().join("a/b"), limit: blocks * BLOCK_BYTES }
    }

    fn age(path: PathBuf, seconds: u64) {
        let time = SystemTime::now() - Duration::from_secs(seconds);
        File::open(path).unwrap().set_modified(time).unwrap();
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(&folder, 8);
        store.put(1, b"a program").unwrap();
        assert_eq!(store.get(1).unwrap(), b"a program");
        let whole = fs::read(store.path(1)).unwrap();
        fs::write(store.path(2), &whole).unwrap();
        assert_eq!(store.get(2), None);
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for bytes in [&whole[..at], &flipped] {
                fs::write(store.path(1), bytes).unwrap();
                assert_eq!(store.get(1), None);
            }
        }
    }

    #[test]
    fn the_limit_takes_what_was_used_longest_ago_and_nothing_foreign() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(&folder, 8);
        for key in 0..8 {
            store.put(key, b"small").unwrap();
            age(store.path(key), 100 - key as u64);
        }
        let [foreign, abandoned] =
            ["notes.txt", "x.cruller-partial"].map(|name| store.folder.join(name));
        for path in [&foreign, &abandoned] {
            fs::write(path, "old").unwrap();
            age(path.clone(), 1000);
        }
        store.get(0).unwrap();
        store.put(8, b"small").unwrap();
        let kept = || Vec::from_iter((0..20).filter(|&key| store.path(key).exists()));
        assert_eq!(kept(), [0, 4, 5, 6, 7, 8]);
        assert!(foreign.exists() && !abandoned.exists());

        assert!(store.put(9, &[0; 8 * BLOCK_BYTES as usize]).is_err());
        for key in 10..20 {
            fs::remove_file(store.folder.join(TALLY_FILE)).unwrap();
            store.put(key, b"small").unwrap();
            assert!(kept().len() <= 8);
        }
    }
}
