use super::prelude::*;

/// Looks up a subnet.
#[derive(Model)]
#[tf(name = "subnet", subcategory = "Networking", reads = api::Subnet)]
pub struct Subnet {
    /// The subnet's CIDR. Its id or name will do too.
    cidr: String,
    /// The subnet's id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<SubnetId>>,
    /// Its name.
    name: Computed<String>,
    /// Its description.
    description: Computed<String>,
    /// The name of its fabric.
    #[tf(from = it.vlan.fabric)]
    fabric: Computed<String>,
    /// The VID of its VLAN.
    #[tf(from = it.vlan.vid)]
    vid: Computed<i64>,
    /// The database id of its VLAN.
    #[tf(from = NumericId(it.vlan.id))]
    vlan: Computed<NumericId<VlanId>>,
    /// Its gateway, or `""`.
    #[tf(from = it.gateway_ip.clone().unwrap_or_default())]
    gateway_ip: Computed<String>,
    /// Its DNS servers.
    dns_servers: Computed<Vec<String>>,
    /// Whether MAAS hands out its addresses. If not, only those in reserved ranges.
    managed: Computed<bool>,
    /// Whether MAAS scans it for hosts.
    active_discovery: Computed<bool>,
    /// The ways of booting that MAAS's DHCP does not answer here.
    disabled_boot_architectures: Computed<Set<String>>,
    /// Whether MAAS's resolver answers it.
    allow_dns: Computed<bool>,
    /// Whether MAAS's proxy serves it.
    allow_proxy: Computed<bool>,
    /// Reverse DNS: 0 for none, 1 for a zone, 2 for a zone with RFC 2317 glue.
    rdns_mode: Computed<i64>,
}

impl DataSource<Maas> for Subnet {
    async fn read(cx: &Context, config: &Self) -> Result<api::Subnet> {
        to::Subnet::get(cx, &config.cidr).await.at(Self::CIDR)
    }
}
