//! Decides whether a machine is still this instance's. Only a proof allows a release.
//!
//! The proof is the agent name, which is unique to the allocation and which every release clears.
//! An imported machine has none of ours, and neither has one that was marked broken. There it is
//! the id of the installation, which every deployment to disk changes.

use maas::ResultSetId;
use maas::Status::{self, *};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ownership {
    Ours,
    /// Nobody has deployed it since, as far as can be seen. It is kept, and never released.
    Unproven,
    Released,
    Taken,
}

/// What the state knows of the machine, or what MAAS shows.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    pub status: Status,
    pub owner: Option<&'a str>,
    pub deployment: Option<ResultSetId>,
    /// Whether it has the instance's agent name.
    pub has_agent: bool,
    /// Whether it runs from memory now, in a deployment that is not known to be the instance's. Such
    /// a deployment leaves the installation's id as it was.
    pub is_ephemeral: bool,
}

pub const RELEASING: [Status; 2] = [Releasing, DiskErasing];

pub fn ownership_of(known: Evidence, now: Evidence) -> Ownership {
    // MAAS drops the owner of a machine that is marked broken.
    let same_owner = now.owner.is_none() || known.owner.is_none() || now.owner == known.owner;
    let same_deployment = now.deployment == known.deployment;
    let either = |is_it, then| if is_it { then } else { Ownership::Taken };
    let is_provable = same_owner && (now.has_agent || !now.is_ephemeral);
    let ours = if is_provable { Ownership::Ours } else { Ownership::Unproven };
    match now.status {
        Ready | New | Commissioning | FailedCommissioning | Retired => Ownership::Released,
        Releasing | DiskErasing | FailedReleasing | FailedDiskErasing => {
            either(same_owner, Ownership::Released)
        }
        Other(_) | Missing | Reserved => Ownership::Unproven,
        _ if now.has_agent => ours,
        // From 3.6 on, MAAS keeps the last installation through a release and the next allocation.
        Allocated => either(!known.has_agent && known.status == Allocated && same_deployment, ours),
        Deploying | FailedDeployment => either(!known.has_agent && same_deployment, ours),
        _ if same_deployment && (now.deployment.is_some() || !known.has_agent) => ours,
        _ if now.deployment.is_some() || !same_owner => Ownership::Taken,
        // Marking a machine fixed forgets its installation, and an edit window ends that way.
        Deployed if !known.has_agent && now.owner.is_some() => ours,
        _ => Ownership::Unproven,
    }
}

#[cfg(test)]
mod tests {
    use super::Ownership::*;
    use super::*;

    fn evidence(status: Status, owner: &str, deployment: u64, has_agent: bool) -> Evidence<'_> {
        let (owner, deployment) = (Some(owner), Some(deployment));
        let (owner, deployment) =
            (owner.filter(|o| !o.is_empty()), deployment.filter(|d| *d > 0).map(ResultSetId));
        Evidence { status, owner, deployment, has_agent, is_ephemeral: false }
    }

    #[test]
    fn each_fate_of_a_made_and_an_imported_instance() {
        let cases = [
            ("released", evidence(Ready, "", 7, false), Released, Released),
            ("being erased", evidence(DiskErasing, "me", 7, false), Released, Released),
            ("erased for another", evidence(DiskErasing, "you", 8, false), Taken, Taken),
            ("allocated again", evidence(Allocated, "me", 7, false), Taken, Taken),
            ("redeployed", evidence(Deployed, "me", 8, false), Taken, Taken),
            ("redeployed, then edited", evidence(Deployed, "you", 0, false), Taken, Taken),
            ("marked broken", evidence(Broken, "me", 7, false), Ours, Ours),
            ("marked broken on 3.4", evidence(Broken, "", 0, false), Unproven, Unproven),
            ("marked fixed", evidence(Deployed, "me", 0, false), Unproven, Ours),
            ("rescued by another", evidence(RescueMode, "you", 7, false), Unproven, Unproven),
        ];
        for (name, now, made, imported) in cases {
            assert_eq!(ownership_of(evidence(Deployed, "me", 7, true), now), made, "{name}");
            assert_eq!(
                ownership_of(evidence(Deployed, "me", 7, false), now),
                imported,
                "{name}, imported"
            );
        }
    }

    #[test]
    fn only_the_agent_name_proves_an_ephemeral_deployment_ours() {
        let ephemeral = |evidence| Evidence { is_ephemeral: true, ..evidence };
        let made = evidence(Deployed, "me", 7, true);
        assert_eq!(ownership_of(made, ephemeral(made)), Ours);
        for known in [made, evidence(Deployed, "me", 7, false)] {
            // From 3.6 on, MAAS keeps the earlier installation through a release.
            for deployment in [7, 0] {
                let now = ephemeral(evidence(Deployed, "me", deployment, false));
                assert_eq!(ownership_of(known, now), Unproven);
            }
        }
    }

    #[test]
    fn a_later_deployment_is_never_ours_in_any_status() {
        for status in Status::known() {
            for (owner, has_agent) in [("me", true), ("me", false), ("", true), ("you", true)] {
                let known = evidence(Deployed, "me", 7, has_agent);
                assert_ne!(
                    ownership_of(known, evidence(status, owner, 8, false)),
                    Ours,
                    "{status}"
                );
            }
        }
    }
}
