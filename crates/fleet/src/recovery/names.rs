//! The names of the store's files. They are a stored format, and a listing shows nothing else.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use siphasher::sip::SipHasher13;

pub(super) const PREFIX: &str = "terraform-recovery-";
const LEASE: &str = "lease-";
const KINDS: [&str; 12] = [
    "address",
    "allocation",
    "bmc",
    "compose",
    "create",
    "disposal",
    "handover",
    "network",
    "publication",
    "range",
    "reinstall",
    "window",
];

/// What a record is about, as a digest that may be shown to anybody who can guess it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topic(pub(super) String);

impl Topic {
    /// A later build must find the record, and the standard library's hasher may change.
    pub fn of(subject: impl Hash) -> Self {
        let mut hasher = SipHasher13::new();
        subject.hash(&mut hasher);
        Self(format!("{:016x}", hasher.finish()))
    }
}

impl std::fmt::Display for Topic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    pub kind: String,
    pub topic: Topic,
    /// Stays the same when another run takes the work over.
    pub id: String,
    pub run: String,
}

pub(super) fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric())
}

impl Name {
    pub fn parse(file: &str) -> Option<Self> {
        let parts = Vec::from_iter(file.strip_prefix(PREFIX)?.split('-'));
        let [kind, topic, id, run] = parts[..] else { return None };
        (KINDS.contains(&kind) && parts.iter().all(|part| is_word(part))).then(|| Self {
            kind: kind.into(),
            topic: Topic(topic.into()),
            id: id.into(),
            run: run.into(),
        })
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{PREFIX}{}-{}-{}-{}", self.kind, self.topic, self.id, self.run)
    }
}

pub(super) fn lease(run: &str) -> String {
    format!("{PREFIX}{LEASE}{run}")
}

pub(super) fn run_of_lease(file: &str) -> Option<&str> {
    file.strip_prefix(PREFIX)?.strip_prefix(LEASE).filter(|run| is_word(run))
}

/// The folder and the workspace. Terraform starts a provider in the first, and does not name the
/// second.
pub fn workspace() -> (Option<PathBuf>, String) {
    let data = std::env::var("TF_DATA_DIR").unwrap_or_else(|_| ".terraform".to_owned());
    let selected = || std::fs::read_to_string(format!("{data}/environment")).ok();
    let workspace = std::env::var("TF_WORKSPACE").ok().or_else(selected);
    (std::env::current_dir().ok(), workspace.as_deref().map_or("default", str::trim).to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_topic_is_the_same_in_every_build() {
        assert_eq!(Topic::of("http://maas.example:5240/MAAS").0, "8321ab6904e51d26");
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn a_name_that_is_understood_is_written_back_the_same(
            rest in "(window|lease|later)(-[a-f0-9./]{0,3}){0,4}",
        ) {
            let file = format!("{PREFIX}{rest}");
            let (record, lease) = (Name::parse(&file), run_of_lease(&file).map(lease));
            prop_assert!(record.is_none() || lease.is_none());
            if let Some(written) = record.map(|name| name.to_string()).or(lease) {
                prop_assert!(!written.contains(['.', '/']));
                prop_assert_eq!(written, file);
            }
        }
    }
}
