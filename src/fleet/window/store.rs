//! The recovery file, and the file lock that tells whether its run is alive.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::fleet::recovery_dir::{self, private, unusable};
use crate::fleet::{Error, Fleet, Result};
use crate::maas::PowerParameters;

/// What must outlive a killed run, and cannot go into the tag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub run: String,
    pub power: Option<SavedPower>,
    /// What edits were about to create.
    pub creating: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SavedPower {
    pub power_type: String,
    pub parameters: PowerParameters,
}

/// The files of one machine of one MAAS.
#[derive(Clone)]
pub(super) struct Place {
    dir: PathBuf,
    name: String,
}

/// A [`Place`] that this run has locked. The system lets go of the lock when the process ends.
pub(super) struct Store {
    pub place: Place,
    _lock: File,
}

impl Place {
    pub fn of(fleet: &Fleet, system_id: &str) -> Result<Self> {
        Ok(Self::new(fleet.recovery_dir()?, fleet.maas().url(), system_id))
    }

    fn new(dir: PathBuf, url: &str, system_id: &str) -> Self {
        let escaped = |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
        let [url, system_id]: [String; 2] = [url, system_id].map(escaped);
        Self { dir, name: format!("{system_id}@{url}") }
    }

    pub fn record_path(&self) -> PathBuf {
        self.path("json")
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.dir.join(format!("{}.{extension}", self.name))
    }

    /// Whether a run, live or dead, has files here.
    pub fn is_used(&self) -> bool {
        self.record_path().exists() || self.path("lock").exists()
    }

    /// `None` while a live run on this computer has the lock.
    pub fn try_lock(&self) -> Result<Option<Store>> {
        let path = self.path("lock");
        let attempt = || {
            recovery_dir::create(&self.dir)?;
            let file = owner_only(&path)?;
            match file.try_lock() {
                Ok(()) => Ok(is_at(&file, &path).then_some(file)),
                Err(TryLockError::WouldBlock) => Ok(None),
                Err(TryLockError::Error(error)) => Err(error),
            }
        };
        let file = attempt().map_err(|error| unusable(&path, error))?;
        Ok(file.map(|file| Store { place: self.clone(), _lock: file }))
    }
}

impl Store {
    pub fn load(&self) -> Result<Option<Record>> {
        let path = self.place.record_path();
        match fs::read(&path) {
            // The parser's message could quote a password.
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| Error::WindowStuck {
                machine: self.place.name.split('@').next().unwrap_or_default().to_owned(),
                advice: format!(
                    "{} is damaged. Copy any BMC settings out of it, delete it, and apply again",
                    path.display()
                ),
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unusable(&path, error)),
        }
    }

    /// Replaces the record, whole or not at all, and returns once it is on the disk.
    pub fn save(&self, record: &Record) -> Result<()> {
        let (draft, path) = (self.place.path("new"), self.place.record_path());
        let attempt = || {
            remove(&draft)?;
            let mut file = owner_only(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(record)?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            // Not every file system can sync a directory.
            let _ = File::open(&self.place.dir).and_then(|dir| dir.sync_all());
            Ok(())
        };
        attempt().map_err(|error| unusable(&path, error))
    }

    pub fn clear(&self) -> Result<()> {
        let paths = [self.place.path("new"), self.place.record_path()];
        paths.iter().try_for_each(|path| remove(path).map_err(|error| unusable(path, error)))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // A lock file that stays behind holds nothing up.
        let _ = remove(&self.place.path("lock"));
    }
}

fn owner_only(path: &Path) -> io::Result<File> {
    private().write(true).create(true).truncate(false).open(path)
}

/// The last holder deletes the lock file, so the one just locked may no longer be the one in use.
fn is_at(file: &File, path: &Path) -> bool {
    let (locked, named) = (file.try_clone().and_then(Handle::from_file), Handle::from_path(path));
    locked.is_ok_and(|locked| named.is_ok_and(|named| locked == named))
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(()) } else { Err(e) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_private_locked_per_server_and_leaves_nothing_behind() {
        let root = tempfile::tempdir().unwrap();
        let place = |url| Place::new(root.path().join("state"), url, "abc123");
        let (here, there) = (place("http://a:5240/MAAS"), place("http://a/5240/MAAS"));
        let store = here.try_lock().unwrap().unwrap();
        assert!(here.try_lock().unwrap().is_none());

        let parameters = [("power_pass", "p&\"é")].into_iter().collect();
        let power = Some(SavedPower { power_type: "ipmi".into(), parameters });
        let record = Record { run: "1".into(), power, creating: ["bond0".into()].into() };
        store.save(&record).unwrap();
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(fs::metadata(here.record_path()).unwrap().mode() & 0o777, 0o600);
        }
        assert_eq!(there.try_lock().unwrap().unwrap().load(), Ok(None));

        drop(store);
        let store = here.try_lock().unwrap().unwrap();
        assert_eq!(store.load(), Ok(Some(record)));
        store.clear().unwrap();
        drop(store);
        assert_eq!(fs::read_dir(root.path().join("state")).unwrap().count(), 0);
    }

    #[test]
    fn a_lock_file_that_was_replaced_is_not_the_one_in_use() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("lock");
        let old = owner_only(&path).unwrap();
        assert!(is_at(&old, &path));

        remove(&path).unwrap();
        assert!(!is_at(&old, &path));
        let new = owner_only(&path).unwrap();
        assert_eq!([is_at(&old, &path), is_at(&new, &path)], [false, true]);
    }
}
