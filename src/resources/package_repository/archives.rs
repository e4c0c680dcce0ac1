//! Ubuntu's two archives, which come with MAAS and take other arguments than the rest.

use super::PackageRepository as Repository;
use super::values::{DEFAULT_ARCHES, Item};
use crate::prelude::*;

pub struct Archive {
    id: u64,
    name: &'static str,
    /// MAAS finds the archive by these, so it must keep one of them.
    arches: &'static [&'static str],
}

static ARCHIVES: [Archive; 2] = [
    Archive { id: 1, name: "main_archive", arches: DEFAULT_ARCHES },
    Archive { id: 2, name: "ports_archive", arches: &["arm64", "armhf", "ppc64el", "s390x"] },
];

impl Archive {
    /// Replies carry no mark. An archive can be renamed, and is then known only by its id.
    pub fn of(id: Option<api::RepositoryId>, name: &str) -> Option<&'static Self> {
        let by_id = ARCHIVES.iter().find(|it| Some(it.id) == id.map(u64::from));
        by_id.or_else(|| ARCHIVES.iter().find(|it| it.name == name))
    }

    /// Refuses what MAAS would refuse, or could not undo.
    pub fn check(&self, plan: &Plan<Repository>) -> Result<()> {
        let refusal = |reason: &str| {
            let detail = format!("{} comes with MAAS. {reason}", self.name);
            Diagnostic::error("Not for one of Ubuntu's archives", detail)
        };
        if fills(plan, Repository::COMPONENTS) {
            let reason = "Name those that it should not have in `disabled_components`.";
            return Err(refusal(reason).at(Repository::COMPONENTS));
        }
        if fills(plan, Repository::DISTRIBUTIONS) {
            let reason =
                "It serves each machine's own release, and MAAS could not empty the list again.";
            return Err(refusal(reason).at(Repository::DISTRIBUTIONS));
        }
        if plan.config.get(Repository::ENABLED) == Some(false) {
            return Err(refusal("It cannot be disabled.").at(Repository::ENABLED));
        }
        let arches = plan.config.get(Repository::ARCHES).filter(|_| plan.has(Repository::ARCHES));
        if arches.is_some_and(|it| !self.arches.iter().any(|&arch| it.0.contains(arch))) {
            let reason =
                format!("MAAS finds it by one of {}, so keep one.", self.arches.join(", "));
            return Err(refusal(&reason).at(Repository::ARCHES));
        }
        Ok(())
    }
}

/// Whether the plan gives the list new items.
pub fn fills(plan: &Plan<Repository>, key: plugin::model::Key<Repository, Set<Item>>) -> bool {
    plan.has(key) && plan.config.get(key).is_some_and(|items| !items.is_empty())
}
