//! Notes in the recovery directory about work that a kill must not lose.
//!
//! Each note is a file of JSON lines, of which the last whole one counts. Its run holds a lock on
//! it, which the system lets go of when the process ends, so a note that can be locked is abandoned.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;
use siphasher::sip::SipHasher13;

use super::recovery_dir::{self, private, unusable};
use super::{Fleet, Result, locked};

/// A look at a note locks it for a moment, and another look must not take it for a live one.
static LOOKING: Mutex<()> = Mutex::new(());

/// A note that this run holds. Dropping it leaves it for the next run.
pub struct Note<T> {
    value: T,
    file: File,
    path: PathBuf,
}

/// The notes on one subject, for one MAAS.
pub struct Journal {
    dir: PathBuf,
    prefix: String,
}

/// A short stand-in for `value` in a file's name. A later build must find the file, and the
/// standard library's hasher may change.
fn digest(value: impl Hash) -> String {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

impl Fleet {
    pub fn journal(&self, subject: &str) -> Result<Journal> {
        let prefix = format!("{subject}-{}-", digest(self.maas().url()));
        Ok(Journal { dir: self.recovery_dir()?, prefix })
    }
}

impl Journal {
    /// The part of this journal that is filed under `topic`.
    #[must_use]
    pub fn under(&self, topic: impl Hash) -> Self {
        Self { dir: self.dir.clone(), prefix: format!("{}{}-", self.prefix, digest(topic)) }
    }

    /// Returns once the note is on the disk.
    pub fn begin<T: Serialize>(&self, value: T) -> Result<Note<T>> {
        let path = self.dir.join(format!("{}{}.jsonl", self.prefix, uuid::Uuid::new_v4().simple()));
        let create = || {
            recovery_dir::create(&self.dir)?;
            let file = private().append(true).read(true).create_new(true).open(&path)?;
            file.lock().map(|()| file)
        };
        let file = create().map_err(|error| unusable(&path, error))?;
        let mut note = Note { value, file, path };
        note.update(|_| ())?;
        Ok(note)
    }

    /// Takes over one abandoned note that `is_wanted`.
    pub fn resume<T: DeserializeOwned>(&self, is_wanted: impl Fn(&T) -> bool) -> Option<Note<T>> {
        let _looking = locked(&LOOKING);
        self.abandoned().find(|note| is_wanted(&note.value))
    }

    /// What the abandoned notes say. They stay abandoned.
    pub fn survey<T: DeserializeOwned>(&self) -> Vec<T> {
        let _looking = locked(&LOOKING);
        self.abandoned().map(|note| note.value).collect()
    }

    fn abandoned<T: DeserializeOwned>(&self) -> impl Iterator<Item = Note<T>> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.prefix))
            .filter_map(|entry| Note::open(entry.path()))
    }
}

impl<T: DeserializeOwned> Note<T> {
    fn open(path: PathBuf) -> Option<Self> {
        let file = File::options().append(true).read(true).open(&path).ok()?;
        file.try_lock().ok()?;
        // Its run may have finished it since it was opened.
        let text = io::read_to_string(&file).ok().filter(|_| path.exists())?;
        let value = text.lines().rev().find_map(|line| serde_json::from_str(line).ok())?;
        Some(Self { value, file, path })
    }
}

impl<T: Serialize> Note<T> {
    /// Returns once the change is on the disk.
    pub fn update(&mut self, change: impl FnOnce(&mut T)) -> Result<()> {
        change(&mut self.value);
        let mut write = || {
            // The line before may have been cut short.
            let line = format!("\n{}", serde_json::to_string(&self.value)?);
            self.file.write_all(line.as_bytes())?;
            self.file.sync_data()
        };
        write().map_err(|error| unusable(&self.path, error))
    }
}

impl<T> Note<T> {
    /// The work is done, or is recorded elsewhere.
    pub fn finish(self) {
        if let Err(error) = fs::remove_file(&self.path) {
            tracing::warn!("cannot remove {}: {error}", self.path.display());
        }
    }
}

impl<T> std::ops::Deref for Note<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_keep_the_names_that_earlier_builds_gave_them() {
        assert_eq!(digest("http://maas.example:5240/MAAS"), "8321ab6904e51d26");
    }

    #[test]
    fn only_an_abandoned_note_is_resumed_and_its_last_whole_line_counts() {
        let root = tempfile::tempdir().unwrap();
        let journal = Journal { dir: root.path().join("state"), prefix: "test-".into() };
        let mut note = journal.under("a").begin(vec![1]).unwrap();
        note.update(|numbers| numbers.push(2)).unwrap();
        assert!(journal.survey::<Vec<u8>>().is_empty());

        note.file.write_all(b"\n[1,2,").unwrap();
        drop(note);
        assert_eq!(journal.survey::<Vec<u8>>(), [[1, 2]]);
        assert!(journal.under("b").resume::<Vec<u8>>(|_| true).is_none());

        let note = journal.under("a").resume::<Vec<u8>>(|_| true).unwrap();
        assert!(journal.resume::<Vec<u8>>(|_| true).is_none());
        note.finish();
        assert_eq!(fs::read_dir(&journal.dir).unwrap().count(), 0);
    }
}
