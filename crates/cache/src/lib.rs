//! What is kept from one run to the next: machine code, and the sources behind vendors' binaries.
//!
//! An entry is named after a hash of all that it was made from, and begins with a hash of that name and its contents.
//! It appears whole or not at all, so processes need no lock. A cache that cannot be used only costs time.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// The first digit of a name picks one of 16 folders, so that making room looks at few entries. Each holds this much.
const MOST_ENTRIES: usize = 256;
const MOST_BYTES: u64 = 16 << 20;

type Hash = [u8; 32];

pub struct Cache(PathBuf);

impl Cache {
    pub fn of_user(kind: &str) -> Option<Cache> {
        let is_wanted = std::env::var_os("CLARIFY_CACHE").is_none_or(|cache| cache != "off");
        Cache::open(dirs::cache_dir().filter(|_| is_wanted)?.join("clarify").join(kind))
    }

    /// What it holds is executed, so nobody else may be able to write it.
    fn open(folder: PathBuf) -> Option<Cache> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let (metadata, user) = (fs::metadata(&folder).ok()?, rustix::process::geteuid().as_raw());
        (metadata.uid() == user && metadata.mode() & 0o077 == 0).then_some(Cache(folder))
    }

    pub fn get(&self, inputs: &[&[u8]]) -> Option<Vec<u8>> {
        let (folder, name) = self.place(inputs);
        read(&folder, &name)
    }

    pub fn put(&self, inputs: &[&[u8]], contents: &[u8]) {
        let (folder, name) = self.place(inputs);
        _ = write(&folder, &name, contents);
    }

    pub fn get_or_make<E>(&self, inputs: &[&[u8]], make: impl FnOnce() -> Result<Vec<u8>, E>) -> Result<Vec<u8>, E> {
        self.get(inputs).map_or_else(|| make().inspect(|contents| self.put(inputs, contents)), Ok)
    }

    fn place(&self, inputs: &[&[u8]]) -> (PathBuf, String) {
        let name = hex::encode(hash(inputs.iter().copied()));
        (self.0.join(&name[..1]), name)
    }
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Hash {
    let add = |hasher: Sha256, part: &[u8]| hasher.chain_update(part.len().to_le_bytes()).chain_update(part);
    parts.into_iter().fold(Sha256::new(), add).finalize().into()
}

fn read(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let entry = fs::read(folder.join(name)).ok()?;
    let (seal, contents): (&Hash, _) = entry.split_first_chunk()?;
    _ = File::open(folder.join(name)).and_then(|file| file.set_modified(SystemTime::now()));
    (*seal == hash([name.as_bytes(), contents])).then(|| contents.to_vec())
}

fn write(folder: &Path, name: &str, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&[&hash([name.as_bytes(), contents]), contents].concat())?;
    file.persist(folder.join(name))?;
    make_room(folder)
}

/// Trims a folder of a cache to the entries that were used last.
pub fn make_room(folder: &Path) -> io::Result<()> {
    let described = |entry: fs::DirEntry| Some((entry.metadata().ok()?, entry.path()));
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(described).collect();
    entries.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
    let mut bytes = 0;
    for (index, (metadata, path)) in entries.iter().enumerate() {
        bytes += metadata.len();
        if index >= MOST_ENTRIES || bytes > MOST_BYTES {
            // Another process may have been quicker.
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    fn get(cache: &Cache, inputs: &[&str], otherwise: &str) -> String {
        let inputs: Vec<_> = inputs.iter().map(|input| input.as_bytes()).collect();
        String::from_utf8(cache.get_or_make(&inputs, || Ok::<_, ()>(otherwise.into())).unwrap()).unwrap()
    }

    #[test]
    fn an_entry_serves_its_own_inputs_until_it_is_damaged() {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::open(home.path().join("my cache")).unwrap();
        assert_eq!(get(&cache, &["a", "bc"], "first"), "first");
        assert_eq!(get(&cache, &["a", "bc"], "second"), "first");
        let only_entry = |folder: &Path| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        let entry = only_entry(&only_entry(&cache.0));
        assert_eq!(get(&cache, &["ab", "c"], "other"), "other");
        let whole = fs::read(&entry).unwrap();
        for damaged in [&[][..], &whole[..whole.len() - 1], &[&whole[..32], b"worst"].concat()] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(get(&cache, &["a", "bc"], "first"), "first");
            assert_eq!(fs::read(&entry).unwrap(), whole);
        }
    }

    #[test]
    fn the_entries_that_were_used_longest_ago_make_room() {
        let (folder, large) = (tempfile::tempdir().unwrap(), vec![0; MOST_BYTES as usize / 3]);
        for (name, age) in [("used", 20), ("idle", 10)] {
            write(folder.path(), name, &large).unwrap();
            let written = SystemTime::now() - Duration::from_secs(age);
            File::open(folder.path().join(name)).unwrap().set_modified(written).unwrap();
        }
        read(folder.path(), "used").unwrap();
        write(folder.path(), "new", &large).unwrap();
        assert_eq!(["used", "idle", "new"].map(|name| folder.path().join(name).exists()), [true, false, true]);
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(folder.path().into()).is_none());
    }
}
