use super::prelude::*;
use crate::shared::machines::listing::status_named;

/// Lists the machines that the key's user can see and that pass every filter.
///
/// MAAS does the filtering and is slow to list a large fleet, so filter where you can. A zone, pool
/// or tag that does not exist is an error.
#[derive(Model)]
#[tf(name = "machines", subcategory = "Machines", reads = Vec<api::MachineSummary>)]
pub struct Machines {
    /// Only machines in this status, such as `Ready` or `Failed deployment`, in any case.
    #[tf(unread)]
    status: Option<String>,
    /// Only machines in the zone with this name.
    #[tf(unread)]
    zone: Option<String>,
    /// Only machines in the resource pool with this name.
    #[tf(unread)]
    pool: Option<String>,
    /// Only machines in the domain with this name.
    #[tf(unread)]
    domain: Option<String>,
    /// Only machines that have all of these tags.
    #[tf(unread)]
    tags: Option<Set<String>>,
    /// Always `maas_machines`.
    #[tf(from = "maas_machines")]
    id: Computed<String>,
    /// The machines.
    #[tf(from = each::<Entry>(it.iter()))]
    machines: Computed<Set<Entry>>,
}

/// A machine. What cannot be read in MAAS's reply is null.
#[derive(Model)]
#[tf(reads = api::MachineSummary)]
struct Entry {
    /// Its system id.
    #[tf(from = Id(&it.system_id))]
    system_id: Computed<Id<SystemId>>,
    /// Its hostname.
    hostname: Computed<String>,
    /// Its name in DNS.
    fqdn: Computed<String>,
    /// Its status, as MAAS shows it.
    #[tf(from = it.status_name)]
    status: Computed<String>,
    /// The name of its zone.
    #[tf(from = it.zone.as_ref().map(|zone| &zone.name))]
    zone: Computed<String>,
    /// The name of its resource pool.
    #[tf(from = it.pool.as_ref().map(|pool| &pool.name))]
    pool: Computed<String>,
    /// Its tags.
    #[tf(from = it.tag_names)]
    tags: Computed<Set<String>>,
    /// Its addresses.
    ip_addresses: Computed<Set<String>>,
}

fn status(name: &str) -> Result<api::Status> {
    status_named(name).at(Machines::STATUS)
}

impl DataSource<Maas> for Machines {
    fn validate(config: &Draft<Self>) -> Result<()> {
        // An empty name is most likely a slip, and must not quietly select the whole fleet.
        for key in [Self::ZONE, Self::POOL, Self::DOMAIN] {
            if config.get(key).is_some_and(|name| name.trim().is_empty()) {
                let advice = "Give a name, or null for no filter.";
                return Err(Diagnostic::error(format!("Invalid {}", key.name()), advice).at(key));
            }
        }
        config.get(Self::STATUS).map_or(Ok(()), |name| status(&name).map(drop))
    }

    async fn read(cx: &Context, config: &Self) -> Result<Vec<api::MachineSummary>> {
        let filter = api::MachineFilter {
            status: config.status.iter().map(|name| status(name)).collect::<Result<_>>()?,
            zone: Vec::from_iter(config.zone.clone()),
            pool: Vec::from_iter(config.pool.clone()),
            domain: Vec::from_iter(config.domain.clone()),
            tags: config.tags.as_deref().unwrap_or_default().to_vec(),
            ..Default::default()
        };
        Ok(cx
            .machines()
            .list_each(&filter)
            .await?
            .into_iter()
            .map(|listed| listed.summary)
            .collect())
    }
}
