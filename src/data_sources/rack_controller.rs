use super::prelude::*;

/// Looks up a rack controller.
#[derive(Model)]
#[tf(name = "rack_controller", subcategory = "Networking", reads = api::RackController)]
pub struct RackController {
    /// The controller's hostname. Its FQDN or system id will do too.
    hostname: String,
    /// Its system id.
    #[tf(from = Id(&it.system_id))]
    id: Computed<Id<SystemId>>,
    /// Its name in DNS.
    fqdn: Computed<String>,
    /// Its description.
    description: Computed<String>,
    /// The MAAS version that it runs.
    version: Computed<String>,
    /// Its addresses.
    ip_addresses: Computed<Set<String>>,
    /// Its services.
    #[tf(from = each::<Service>(&it.service_set))]
    services: Computed<Set<Service>>,
}

/// A service on a controller.
#[derive(Model)]
#[tf(reads = api::Service)]
pub struct Service {
    /// Such as `dhcpd`.
    name: Computed<String>,
    /// Such as `running` or `off`.
    status: Computed<String>,
}

impl DataSource<Maas> for RackController {
    async fn read(cx: &Context, config: &Self) -> Result<api::RackController> {
        to::Rack::get(cx, &config.hostname).await.at(Self::HOSTNAME)
    }
}
