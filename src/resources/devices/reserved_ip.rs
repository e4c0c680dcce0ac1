use std::net::IpAddr;

use crate::prelude::*;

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

async fn with_address(cx: &Context, ip: Option<IpAddr>) -> Result<Option<api::ReservedIp>> {
    Ok(cx.maas().reserved_ips().list().await?.into_iter().find(|it| it.ip.parse().ok() == ip))
}

impl Lifecycle<Maas> for ReservedIp {
    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::ReservedIp>>> {
        Ok(with_address(cx, want.ip.address()).await?.map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::ReservedIp> {
        Ok(cx.maas().reserved_ips().create(&want.params()).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::ReservedIp>> {
        Ok(cx.maas().reserved_ips().find(prior.id.get()?).await?)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::ReservedIp> {
        Ok(cx.maas().reserved_ips().update(change.prior.id.get()?, &change.params()).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Ok(cx.maas().reserved_ips().delete(prior.id.get()?).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::ReservedIp> {
        let found = match (id.parse(), id.parse()) {
            (Ok(id), _) => cx.maas().reserved_ips().find(id).await?,
            (_, Ok(ip)) => with_address(cx, Some(ip)).await?,
            _ => return Err(bad_import_id(id, "an id or an IP address")),
        };
        found.ok_or_else(|| {
            Diagnostic::error("Nothing to import", format!("There is no reserved IP {id:?}."))
        })
    }
}
