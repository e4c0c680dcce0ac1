//! What the window's tag says. Any MAAS user can read it, so it holds no secret.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use maas::{Machine, SystemId};

/// How long a tag counts without being renewed.
pub(super) const LEASE: Duration = Duration::from_secs(120);
/// How long a run can be silent, and still be sure that its tag has not expired.
pub const SAFE_SILENCE: Duration = Duration::from_secs(LEASE.as_secs() * 2 / 3);
/// How far behind MAAS lets a client's clock be.
const CLOCK_SKEW: Duration = Duration::from_secs(300);
const PREFACE: &str = "Edit window of terraform-provider-maas. ";

/// The tag that marks the machine's edit window.
pub fn tag_name(system_id: &SystemId) -> String {
    format!("tf-edit-{system_id}")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Marker {
    pub run: String,
    pub computer: String,
    /// In seconds since 1970.
    pub expires: u64,
    /// `None` if the run only keeps others out, and leaves nothing to undo.
    pub before: Option<Before>,
}

/// The machine when its window opened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Before {
    pub owner: String,
    pub osystem: String,
    pub distro_series: String,
    pub hwe_kernel: String,
    pub power_type: String,
}

impl Before {
    pub fn of(machine: &Machine, owner: &str) -> Self {
        Self {
            owner: owner.to_owned(),
            osystem: machine.osystem.clone(),
            distro_series: machine.distro_series.clone(),
            hwe_kernel: machine.hwe_kernel.clone(),
            power_type: machine.power_type.clone(),
        }
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Marker {
    pub fn new(before: Option<Before>) -> Self {
        let computer = gethostname::gethostname().to_string_lossy().into_owned();
        Self { run: uuid::Uuid::new_v4().simple().to_string(), computer, expires: 0, before }
    }

    /// The tag's comment, good for one more lease.
    pub fn renewed(&self) -> String {
        let renewed = Self { expires: now() + LEASE.as_secs(), ..self.clone() };
        format!("{PREFACE}{}", serde_json::to_string(&renewed).unwrap_or_default())
    }

    pub fn parse(comment: &str) -> Option<Self> {
        serde_json::from_str(comment.strip_prefix(PREFACE)?).ok()
    }

    /// Whether its run has stopped renewing it. Clocks differ, so this takes either a long lapse
    /// or a whole lease for which this run has `watched` it stay the same.
    pub fn is_expired(&self, watched: Duration) -> bool {
        watched >= LEASE || self.expires.saturating_add(CLOCK_SKEW.as_secs()) < now()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_expires_only_when_no_clock_can_explain_it() {
        let written = Marker::new(Some(Before { owner: "a\"b".into(), ..Before::default() }));
        let marker = Marker::parse(&written.renewed()).unwrap();
        assert_eq!((&marker.run, &marker.before), (&written.run, &written.before));
        let expiring = |expires| Marker { expires, ..marker.clone() };
        assert!(!expiring(now() - 200).is_expired(Duration::ZERO));
        assert!(expiring(now() - 400).is_expired(Duration::ZERO));
        assert!(!expiring(u64::MAX).is_expired(LEASE / 2));
        assert!(expiring(u64::MAX).is_expired(LEASE));
        assert_eq!(Marker::parse("somebody's own tag"), None);
    }
}
