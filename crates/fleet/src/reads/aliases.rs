//! Tells the aliases of one provider about each other's writes.
//!
//! Terraform runs each alias as a process of its own, in one working directory. They share a file
//! that grows by a byte with each write to MAAS. When it is longer than a process's own writes
//! explain, another has written, and all that was read until then is outdated.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use crate::locked;
use crate::recovery::dir;

/// No run goes this long without a write, so such a file is left over.
const ABANDONED_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

/// `None` if there is nowhere to keep the file. No read is then used twice.
pub(crate) struct Aliases(Option<Mutex<Tally>>);

struct Tally {
    file: File,
    /// The length that this process can account for.
    length: u64,
    noticed: Option<Instant>,
}

/// Where the aliases' files may be, the best place first.
pub(crate) fn folders() -> impl Iterator<Item = PathBuf> {
    // Not `recovery_dir` or the URL, in which two aliases of one MAAS may differ.
    let terraforms = std::env::var_os("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into());
    let places = dirs::cache_dir().into_iter().chain([terraforms.into()]);
    places.map(|dir| dir.join("terraform-provider-maas-writes"))
}

impl Aliases {
    pub fn join() -> Self {
        Self(folders().find_map(|dir| Tally::open(&dir).ok()).map(Mutex::new))
    }

    /// Says that a write of this process has ended.
    pub fn announce_write(&self) {
        let Some(mut tally) = self.0.as_ref().map(locked) else { return };
        match tally.file.write_all(b".") {
            Ok(()) => tally.length += 1,
            Err(error) => tracing::warn!("cannot tell other provider aliases of a write: {error}"),
        }
    }

    /// A moment by which every write of another alias so far had ended. `None` if there was none.
    pub fn last_write(&self) -> Option<Instant> {
        let Some(mut tally) = self.0.as_ref().map(locked) else { return Some(Instant::now()) };
        let length = tally.file.metadata().ok().map(|file| file.len());
        if length != Some(tally.length) {
            tally.length = length.unwrap_or(tally.length);
            tally.noticed = Some(Instant::now());
        }
        tally.noticed
    }
}

impl Tally {
    fn open(dir: &Path) -> io::Result<Self> {
        dir::create(dir)?;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(std::env::current_dir()?);
        let path = dir.join(format!("{hash:016x}"));
        let file = dir::private().create(true).read(true).append(true).open(&path)?;
        // Both only keep the directory tidy, so neither has to succeed.
        let _ = file.set_modified(SystemTime::now());
        for other in fs::read_dir(dir)?.flatten().filter(|other| other.path() != path) {
            let age = other.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_file(other.path());
            }
        }
        Ok(Self { length: file.metadata()?.len(), file, noticed: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_writes_of_others_outdate_a_read() {
        let dir = tempfile::tempdir().unwrap();
        let join = || Aliases(Some(Mutex::new(Tally::open(dir.path()).unwrap())));
        let (one, other) = (join(), join());
        one.announce_write();
        assert_eq!((one.last_write(), join().last_write()), (None, None));

        let read = Instant::now();
        other.announce_write();
        one.announce_write();
        let noticed = one.last_write();
        assert!(noticed >= Some(read));
        assert_eq!(one.last_write(), noticed);
    }
}
