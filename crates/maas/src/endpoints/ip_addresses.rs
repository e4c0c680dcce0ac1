//! `ipaddresses/`. An address has no id and cannot be updated.

use super::prelude::*;
use super::{Subnet, User};
use crate::Error;
use crate::retry::the_new_one;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct IpAddress {
    pub alloc_type: AllocType,
    /// Empty for an AUTO link that has no address now, which a DNS name still holds on to.
    #[serde(deserialize_with = "nullable")]
    pub ip: String,
    /// When it was reserved. It tells this reservation from a later one of the same address.
    pub created: String,
    #[serde(deserialize_with = "object_or_null")]
    pub subnet: Option<Subnet>,
    #[serde(deserialize_with = "object_or_null")]
    pub owner: Option<User>,
    pub interface_set: Vec<AddressHolder>,
}

/// An interface that has an address. One that belongs to no node lacks most other fields.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct AddressHolder {
    pub id: InterfaceId,
    #[serde(deserialize_with = "nullable")]
    pub mac_address: String,
}

/// How an address came to be in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "i64")]
pub enum AllocType {
    /// MAAS chose it for an AUTO link.
    Automatic,
    /// A user reserved it, by itself or through a DNS record.
    UserReserved,
    /// MAAS has only seen it in use, such as in a DHCP lease.
    Discovered,
    /// It is a STATIC or DHCP link's, or of a type that a later MAAS has added.
    #[default]
    Other,
}

impl From<i64> for AllocType {
    fn from(number: i64) -> Self {
        match number {
            0 => Self::Automatic,
            4 => Self::UserReserved,
            6 => Self::Discovered,
            _ => Self::Other,
        }
    }
}

impl IpAddress {
    /// Reserved by hand or by a DNS record, rather than assigned to a node.
    pub fn is_user_reserved(&self) -> bool {
        self.alloc_type == AllocType::UserReserved
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IpAddressParams {
    pub subnet: Option<SubnetId>,
    /// Without it MAAS picks the next free address of `subnet`.
    pub ip_address: Option<String>,
    pub mac_address: Option<String>,
    /// Creates or extends a DNS name; split at the first dot.
    pub hostname: Option<String>,
}

impl IpAddressParams {
    fn describes(&self, address: &IpAddress) -> bool {
        let in_subnet = address.subnet.as_ref().map(|subnet| subnet.id) == self.subnet;
        let macs = || address.interface_set.iter().map(|nic| &nic.mac_address);
        (self.ip_address.is_some() || in_subnet)
            && (self.mac_address.is_none() || macs().any(|mac| same_mac(&self.mac_address, mac)))
    }
}

fn path() -> Path {
    Path::new("ipaddresses")
}

impl Listable for IpAddress {
    fn id_text(&self) -> String {
        self.ip.clone()
    }

    fn changed_by() -> Vec<&'static str> {
        vec!["ipaddresses", "dnsresources", "subnets"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.ip_addresses().list_own(None).await
    }
}

impl Endpoint<'_, IpAddress> {
    /// The reservations of the key's user, or only that of `ip`.
    pub async fn list_own(self, ip: Option<&str>) -> Result<Vec<IpAddress>> {
        self.client.read_list(path().get().query(Form::new().set("ip", &ip))).await
    }

    /// Whether nobody has the address, in any way. Only an administrator may ask.
    pub async fn is_unused(self, ip: &str) -> Result<bool> {
        let query = Form::new().put("all", true).put("ip", ip);
        Ok(self
            .client
            .read_list::<serde::de::IgnoredAny>(path().get().query(query))
            .await?
            .is_empty())
    }

    /// Reserves the `ip_address` of `params`.
    pub async fn reserve(self, params: &IpAddressParams) -> Result<IpAddress> {
        let before = self.list_own(params.ip_address.as_deref()).await?;
        self.reserve_beside(params, |it| before.iter().any(|old| old.ip == it.ip)).await
    }

    /// A lost reply is matched to the one reservation that fits and is not old. Without `ip_address`
    /// or `mac_address` any in the subnet fits, so do not run such calls side by side.
    pub async fn reserve_beside(
        self,
        params: &IpAddressParams,
        is_old: impl Fn(&IpAddress) -> bool,
    ) -> Result<IpAddress> {
        let form = Form::new()
            .set("subnet", &params.subnet)
            .set("ip", &params.ip_address)
            .set("mac", &params.mac_address)
            .set("hostname", &params.hostname);
        let write = Write::creating(
            label("reserved address", &params.ip_address),
            path().post(form).op("reserve"),
            Resend::if_unique(params.ip_address.is_some()),
        );
        let candidates = |client: Client| async move {
            let mut own = client.ip_addresses().list_own(params.ip_address.as_deref()).await?;
            own.retain(|address| params.describes(address));
            Ok(own)
        };
        self.client.write(write, |client| the_new_one(candidates(client), &is_old)).await
    }

    /// Releases a reservation of the key's user; if there is none, nothing is sent. MAAS also
    /// deletes each DNS name that this leaves without an address.
    pub async fn release(self, ip: &str) -> Result<()> {
        let Some(held) = self.list_own(Some(ip)).await?.pop() else { return Ok(()) };
        let created = &held.created;
        let is_there = |client: Client| async move {
            Ok(client
                .ip_addresses()
                .list_own(Some(ip))
                .await?
                .iter()
                .any(|a| a.created == *created))
        };
        let request = path().post(Form::new().put("ip", ip)).op("release");
        match self.client.delete_reusable(request, is_there).await {
            Err(Error::Invalid { .. }) if !is_there(self.client.clone()).await? => Ok(()),
            outcome => outcome,
        }
    }
}
