//! `nodes/{system_id}/interfaces/`

use super::prelude::*;
use super::{Link, MachineWriter, Vlan};
use crate::WriteKey;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Interface {
    pub id: InterfaceId,
    pub system_id: SystemId,
    pub name: String,
    pub r#type: InterfaceKind,
    #[serde(deserialize_with = "nullable")]
    pub mac_address: String,
    #[serde(deserialize_with = "object_or_null")]
    pub vlan: Option<Vlan>,
    /// Names, sorted.
    pub parents: Vec<String>,
    pub children: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub tags: Vec<String>,
    /// Falls back to the VLAN's MTU, and includes the children's.
    #[serde(deserialize_with = "number")]
    pub effective_mtu: i64,
    /// A deployment does not configure a NIC for which this is false.
    #[serde(default, deserialize_with = "lenient")]
    pub enabled: Option<bool>,
    pub link_connected: bool,
    #[serde(deserialize_with = "nullable")]
    pub link_speed: i64,
    /// The port's top speed in Mbit/s, or 0 if MAAS does not know it.
    #[serde(default, deserialize_with = "nullable")]
    pub interface_speed: i64,
    /// Empty unless commissioning found it.
    #[serde(default, deserialize_with = "nullable")]
    pub vendor: String,
    #[serde(default, deserialize_with = "nullable")]
    pub product: String,
    #[serde(default, deserialize_with = "lenient")]
    pub params: InterfaceSettings,
    /// Includes the `link_up` placeholder that MAAS adds by itself.
    pub links: Vec<Link>,
}

impl Interface {
    /// `None` if it is disconnected.
    pub fn vlan_id(&self) -> Option<VlanId> {
        self.vlan.as_ref().map(|vlan| vlan.id)
    }
}

/// The settings that were made on the interface itself.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct InterfaceSettings {
    #[serde(default, deserialize_with = "lenient")]
    pub mtu: Option<i64>,
    #[serde(rename = "accept-ra", default, deserialize_with = "lenient")]
    pub accept_ra: Option<bool>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_mode: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_miimon: Option<i64>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_updelay: Option<i64>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_downdelay: Option<i64>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_num_grat_arp: Option<i64>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_lacp_rate: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub bond_xmit_hash_policy: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub bridge_type: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub bridge_stp: Option<bool>,
    #[serde(default, deserialize_with = "lenient")]
    pub bridge_fd: Option<i64>,
}

/// The parameters of all four kinds of interface. MAAS cannot unset the bond and bridge options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InterfaceParams {
    pub name: Option<String>,
    pub mac_address: Option<String>,
    /// `Some(None)` disconnects. A change deletes all links.
    pub vlan: Option<Option<VlanId>>,
    pub mtu: Option<i64>,
    pub accept_ra: Option<bool>,
    pub tags: Option<Vec<String>>,
    /// False when left out of a create, which forces `link_speed` to 0.
    pub link_connected: Option<bool>,
    pub link_speed: Option<i64>,
    /// The ids of a bond's members.
    pub parents: Option<Vec<InterfaceId>>,
    /// The id of the interface under a VLAN interface or a bridge.
    pub parent: Option<InterfaceId>,
    pub bond_mode: Option<String>,
    pub bond_miimon: Option<i64>,
    pub bond_updelay: Option<i64>,
    pub bond_downdelay: Option<i64>,
    pub bond_num_grat_arp: Option<i64>,
    pub bond_lacp_rate: Option<String>,
    pub bond_xmit_hash_policy: Option<String>,
    pub bridge_type: Option<String>,
    pub bridge_stp: Option<bool>,
    pub bridge_fd: Option<i64>,
}

impl InterfaceParams {
    fn form(&self) -> Form {
        Form::new()
            .set("name", &self.name)
            .set("mac_address", &self.mac_address)
            .reference("vlan", &self.vlan)
            .clearable("mtu", &self.mtu)
            .set("accept_ra", &self.accept_ra)
            .joined("tags", &self.tags, ",")
            .set("link_connected", &self.link_connected)
            .set("link_speed", &self.link_speed)
            .repeated("parents", &self.parents)
            .set("parent", &self.parent)
            .set("bond_mode", &self.bond_mode)
            .set("bond_miimon", &self.bond_miimon)
            .set("bond_updelay", &self.bond_updelay)
            .set("bond_downdelay", &self.bond_downdelay)
            .set("bond_num_grat_arp", &self.bond_num_grat_arp)
            .set("bond_lacp_rate", &self.bond_lacp_rate)
            .set("bond_xmit_hash_policy", &self.bond_xmit_hash_policy)
            .set("bridge_type", &self.bridge_type)
            .set("bridge_stp", &self.bridge_stp)
            .set("bridge_fd", &self.bridge_fd)
    }
}

/// Reads the interfaces of a machine or a device.
#[derive(Clone, Copy)]
pub struct Interfaces<'a> {
    client: &'a Client,
    system_id: &'a SystemId,
}

impl Client {
    /// A machine's reply carries the same, but costs five times as much.
    pub fn interfaces<'a>(&'a self, system_id: &'a SystemId) -> Interfaces<'a> {
        Interfaces { client: self, system_id }
    }
}

fn of_node(system_id: &SystemId) -> Path {
    Path::new("nodes").join(system_id).join("interfaces")
}

impl Interfaces<'_> {
    pub async fn list(self) -> Result<Vec<Interface>> {
        self.client.read_list(of_node(self.system_id).get()).await
    }
}

/// Writes the interfaces of a machine or a device.
#[derive(Clone, Copy)]
pub struct InterfaceWriter<'a> {
    pub(super) client: &'a Client,
    pub(super) system_id: &'a SystemId,
    pub(super) before: Option<&'a [Interface]>,
}

impl MachineWriter {
    /// This needs the key again, so that the fleet can lend out a machine's writer without it.
    pub fn interfaces(&self, _key: &WriteKey) -> InterfaceWriter<'_> {
        InterfaceWriter { client: &self.client, system_id: &self.system_id, before: None }
    }
}

impl<'a> InterfaceWriter<'a> {
    /// For one create or link, given the interfaces as read after the last write. It needs them to
    /// recognise its own effect, and would otherwise read them again.
    pub fn beside(self, before: &'a [Interface]) -> Self {
        Self { before: Some(before), ..self }
    }

    pub async fn create_physical(self, params: &InterfaceParams) -> Result<Interface> {
        self.create("create_physical", InterfaceKind::Physical, params).await
    }

    /// Deletes the links of the parents.
    pub async fn create_bond(self, params: &InterfaceParams) -> Result<Interface> {
        self.create("create_bond", InterfaceKind::Bond, params).await
    }

    pub async fn create_vlan(self, params: &InterfaceParams) -> Result<Interface> {
        self.create("create_vlan", InterfaceKind::Vlan, params).await
    }

    pub async fn create_bridge(self, params: &InterfaceParams) -> Result<Interface> {
        self.create("create_bridge", InterfaceKind::Bridge, params).await
    }

    /// On a Deployed machine MAAS ignores most fields and still succeeds, so check the reply.
    pub async fn update(self, id: InterfaceId, params: &InterfaceParams) -> Result<Interface> {
        let mut params = params.clone();
        if params.tags.is_none() {
            // A PUT that omits the tags keeps only the last.
            let held: Interface = self.client.read(self.item(id).get()).await?;
            params.tags = Some(held.tags).filter(|tags| !tags.is_empty());
        }
        self.client.write_idempotent(self.item(id).put(params.form())).await
    }

    /// Also deletes the children that this leaves without a parent.
    pub async fn delete(self, id: InterfaceId) -> Result<()> {
        self.client.delete(self.item(id).delete()).await
    }

    pub async fn add_tag(self, id: InterfaceId, tag: &str) -> Result<Interface> {
        self.apply(id, "add_tag", Form::new().put("tag", tag)).await
    }

    pub async fn remove_tag(self, id: InterfaceId, tag: &str) -> Result<Interface> {
        self.apply(id, "remove_tag", Form::new().put("tag", tag)).await
    }

    pub(super) fn item(self, id: InterfaceId) -> Path {
        of_node(self.system_id).join(id)
    }

    /// Runs an idempotent operation.
    pub(super) async fn apply(
        self,
        id: InterfaceId,
        op: &'static str,
        form: Form,
    ) -> Result<Interface> {
        self.client.write_idempotent(self.item(id).post(form).op(op)).await
    }

    async fn create(
        self,
        op: &'static str,
        kind: InterfaceKind,
        params: &InterfaceParams,
    ) -> Result<Interface> {
        let object = label(&format!("{kind} interface"), &params.name);
        let request = of_node(self.system_id).post(params.form()).op(op);
        // Names, MACs and the use of a parent are all unique, so MAAS refuses a second copy.
        let write =
            Write::creating(format!("{object} on {}", self.system_id), request, Resend::Safe);
        let is_it = |found: &Interface| {
            found.r#type == kind
                && match kind {
                    InterfaceKind::Vlan => params.vlan.flatten() == found.vlan_id(),
                    InterfaceKind::Physical => same_mac(&params.mac_address, &found.mac_address),
                    _ => same_text(&params.name, &found.name),
                }
        };
        let candidates = |client: Client| async move {
            let mut all = client.interfaces(self.system_id).list().await?;
            all.retain(is_it);
            Ok(all)
        };
        let id: fn(&Interface) -> InterfaceId = |interface| interface.id;
        let Some(before) = self.before else {
            return self.client.create(write, id, candidates).await;
        };
        let known: Vec<InterfaceId> = before.iter().filter(|one| is_it(one)).map(id).collect();
        self.client.create_beside(&known, write, id, candidates).await
    }
}
