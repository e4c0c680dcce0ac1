//! The block that says which machine to take.

use crate::prelude::*;

/// What the machine must satisfy.
#[derive(Model)]
pub struct AllocateParams {
    /// This very machine, by hostname or FQDN. It may follow a rename, which reinstalls nothing.
    #[tf(unread)]
    hostname: Option<Text>,
    /// This very machine, by system id.
    #[tf(unread)]
    system_id: Option<Text>,
    /// Name of the zone that it is in.
    #[tf(unread)]
    zone: Option<Text>,
    /// Names of zones that it is not in.
    #[tf(unread)]
    not_in_zone: Option<Set<String>>,
    /// Name of the resource pool that it is in.
    #[tf(unread)]
    pool: Option<Text>,
    /// Its architecture, such as `amd64` or `arm64/generic`.
    #[tf(unread)]
    architecture: Option<Text>,
    /// Fewest CPU cores.
    #[tf(unread, default = 0, range = 0..=i64::MAX)]
    min_cpu_count: i64,
    /// Least memory, in MiB.
    #[tf(unread, default = 0, range = 0..=i64::MAX)]
    min_memory: i64,
    /// Tags that it has, all of them.
    #[tf(unread)]
    tags: Option<Set<String>>,
    /// Tags that it has none of.
    #[tf(unread)]
    not_tags: Option<Set<String>>,
    /// Subnets that it is linked to, as MAAS's specifiers: a CIDR, `name:web` or `vid:100`. It
    /// must be linked to every subnet that they match. One may be a space, such as `space:dmz`,
    /// which asks for an interface on any VLAN of that space.
    #[tf(unread)]
    subnets: Option<Set<String>>,
    /// Least sizes of its disks in GB, the root disk first, each with optional tags, such as
    /// `100(ssd),2000`.
    #[tf(unread)]
    storage: Option<Text>,
    /// Lets a VM host compose a new VM when no machine matches. MAAS deletes that VM on release.
    #[tf(unread, default = false)]
    pub allow_compose: bool,
}

/// As a subnet specifier, a space would ask for a link to every one of its subnets.
fn is_space(specifier: &str) -> bool {
    specifier.starts_with("space:")
}

impl AllocateParams {
    pub fn validate(block: &Draft<Self>) -> Result<()> {
        if block
            .get(Self::SUBNETS)
            .is_some_and(|all| all.iter().filter(|it| is_space(it)).count() > 1)
        {
            let detail = "MAAS would take a machine that is in any one of the spaces. Name one \
                          space, and a subnet of each other one.";
            return Err(Diagnostic::error("`subnets` names several spaces", detail));
        }
        Ok(())
    }

    /// Whether it asks for one very machine, or may once its values are known.
    pub fn may_name_machine(block: &Draft<Self>) -> bool {
        let is_filled =
            |key| block.is_unknown(key) || block.get(key).is_some_and(|it: Text| !it.is_empty());
        is_filled(Self::HOSTNAME) || is_filled(Self::SYSTEM_ID)
    }

    pub fn request(&self) -> api::AllocateParams {
        let text = |it: &Option<Text>| it.as_ref().filter(|it| !it.is_empty()).map(Text::to_string);
        let set = |it: &Option<Set<String>>| it.as_ref().map(|it| it.to_vec());
        let specifiers = set(&self.subnets).unwrap_or_default().into_iter();
        let (spaces, subnets) = specifiers.partition(|it| is_space(it));
        api::AllocateParams {
            hostname: text(&self.hostname),
            system_id: text(&self.system_id).map(SystemId::new),
            zone: text(&self.zone),
            not_in_zone: set(&self.not_in_zone),
            pool: text(&self.pool),
            architecture: text(&self.architecture),
            min_cpu_count: Some(self.min_cpu_count),
            min_memory: Some(self.min_memory),
            tags: set(&self.tags),
            not_tags: set(&self.not_tags),
            subnets: Some(subnets),
            vlans: Some(spaces),
            storage: text(&self.storage),
            ..api::AllocateParams::default()
        }
    }
}
