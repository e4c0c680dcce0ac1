use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::spellings::is_same_ip;

/// An address that MAAS's DHCP always gives to one MAC. It needs MAAS 3.6 or later.
#[derive(Resource)]
#[tf(name = "reserved_ip", subcategory = "Networking")]
#[tf(reads = api::ReservedIp, writes = api::ReservedIpParams)]
pub struct ReservedIp {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::ReservedIpId>>,
    /// The address, outside every dynamic range.
    #[tf(replace, key)]
    ip: Ip,
    /// The MAC that gets it. One MAC can have one reservation in a subnet.
    #[tf(replace)]
    mac_address: Mac,
    /// The subnet's id. Without it MAAS takes the subnet that holds `ip`.
    #[tf(replace, from = NumericId(it.subnet.id))]
    subnet: Option<NumericId<SubnetId>>,
    /// Free text.
    #[tf(update)]
    comment: Option<Text>,
}

default_lifecycle!(ReservedIp);

impl Plain for ReservedIp {
    fn address(&self) -> Result<api::ReservedIpId> {
        self.id.get()
    }

    /// An address has one reservation, whatever the MAC.
    fn has_key_of(reserved: &api::ReservedIp, params: &api::ReservedIpParams) -> bool {
        params.ip.as_ref().is_some_and(|ip| is_same_ip(ip, &reserved.ip))
    }

    fn trim(config: &mut Generated<Self>) {
        config.omit(Self::SUBNET);
    }

    async fn look_up(cx: &Context, id: &str) -> Result<api::ReservedIp> {
        let reserved_ips = cx.maas().reserved_ips();
        let found = match (id.parse(), id.parse::<std::net::IpAddr>()) {
            (Ok(id), _) => reserved_ips.find(id).await?,
            (_, Ok(_)) => reserved_ips.list().await?.into_iter().find(|it| is_same_ip(&it.ip, id)),
            _ => return Err(bad_import_id(id, "an id or an IP address")),
        };
        found.ok_or_else(|| nothing_to_import("reserved IP", id))
    }
}
