//! Reads the files that release 0.1.0 left in `recovery_dir`, as records.
//!
//! A window's file is `SYSTEM_ID@URL.json`, whose run locks a `.lock` beside it. Any other is
//! `KIND-DIGESTS-ID.jsonl`, which its run locks, and whose last whole line counts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::names::{self, Name};
use super::{SavedPower, Topic, Work};
use crate::{Error, Fleet, Result};
use maas::MANUAL;

/// The run in the name of such a record. It always counts as dead.
pub(super) const RUN: &str = "released";

#[derive(Clone)]
pub(super) struct File(PathBuf);

/// What that release filed an allocation under: the text of five arguments, user data included.
pub fn allocation_topic(arguments: [String; 5]) -> Topic {
    Topic::of(arguments)
}

/// The files for this MAAS whose run has ended.
pub(super) fn find(fleet: &Fleet) -> BTreeMap<Name, File> {
    let entries = fleet.recovery().dir().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let named = |path: PathBuf| Some((name_of(fleet, &path)?, File(path)));
    entries.filter_map(|entry| named(entry.path())).filter(|(_, file)| !file.is_in_use()).collect()
}

fn name_of(fleet: &Fleet, path: &Path) -> Option<Name> {
    let (file, url) = (path.file_name()?.to_str()?, fleet.maas().url());
    let escaped: String = url::form_urlencoded::byte_serialize(url.as_bytes()).collect();
    let (kind, topic) = match file.strip_suffix(&format!("@{escaped}.json")) {
        Some(system_id) => ("window", Topic::of(system_id)),
        None => {
            let (kind, rest) =
                file.strip_suffix(".jsonl")?.split_once(&format!("-{}-", Topic::of(url)))?;
            let here = Topic::of(names::workspace()).0;
            match (kind, &Vec::from_iter(rest.split('-'))[..]) {
                ("handover" | "disposal", [_]) => (kind, Topic::of(())),
                ("allocation", [scope, topic, _]) if *scope == here => {
                    (kind, Topic((*topic).into()))
                }
                ("first-bmc", [topic, _]) => ("bmc", Topic((*topic).into())),
                ("range", [topic, _]) => (kind, Topic((*topic).into())),
                ("reservation", [topic, _]) => ("address", Topic((*topic).into())),
                _ => return None,
            }
        }
    };
    Some(Name { kind: kind.into(), topic, id: Topic::of(file).0, run: RUN.into() })
}

impl File {
    fn lock_path(&self) -> PathBuf {
        let is_window = self.0.extension().is_some_and(|extension| extension == "json");
        if is_window { self.0.with_extension("lock") } else { self.0.clone() }
    }

    fn is_in_use(&self) -> bool {
        fs::File::open(self.lock_path()).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Says whether this call removed it.
    pub fn remove(&self) -> bool {
        let is_removed = fs::remove_file(&self.0).is_ok();
        // A lock file is ignored once its record is gone, so failing to remove it does no harm.
        let _ = fs::remove_file(self.lock_path());
        is_removed
    }

    pub fn read<T: Work>(&self, fleet: &Fleet, name: &Name) -> Result<Option<T>> {
        let text = match fs::read_to_string(&self.0) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            text => text.unwrap_or_default(),
        };
        let mut parts = std::iter::once(text.as_str()).chain(text.lines().rev());
        let stored = parts.find_map(|part| serde_json::from_str(part).ok());
        let work = stored.and_then(|it| T::deserialize(self.convert(fleet, &name.kind, it)?).ok());
        work.map(Some).ok_or_else(|| Error::UnreadableRecord {
            file: self.0.display().to_string(),
            removal: "your file manager, once you have copied any BMC settings out of it".into(),
        })
    }

    fn convert(&self, fleet: &Fleet, kind: &str, mut stored: Value) -> Option<Value> {
        let saved =
            |power_type: &str, parameters| SavedPower::new(fleet.maas(), power_type, &parameters);
        let began = fleet.maas().now();
        Some(match kind {
            "window" => {
                let power = stored.get_mut("power")?;
                if !power.is_null() {
                    let parameters =
                        serde_json::from_value(power.get("parameters")?.clone()).ok()?;
                    *power = json!(saved(power.get("power_type")?.as_str()?, parameters));
                }
                let (system_id, _) = self.0.file_name()?.to_str()?.split_once('@')?;
                stored.as_object_mut()?.insert("system_id".into(), system_id.into());
                stored
            }
            // The file only says that the machine had no BMC before.
            "bmc" => json!({"earlier": saved(MANUAL, Default::default())}),
            "range" => json!({"span": stored}),
            "address" => json!({"held_before": stored.get("held_before")?, "began": began}),
            _ => stored,
        })
    }
}
