//! `vlans/` and `fabrics/{id}/vlans/`

use super::prelude::*;
use crate::Error;
use crate::retry::Older;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Vlan {
    pub id: VlanId,
    pub vid: i64,
    /// If none was given: `None` on MAAS 3.7, the VID on 3.4.
    #[serde(deserialize_with = "nullable")]
    pub name: Option<String>,
    pub mtu: i64,
    /// The fabric's name.
    pub fabric: String,
    pub fabric_id: FabricId,
    /// The space's name, or `undefined`.
    pub space: String,
    pub dhcp_on: bool,
    #[serde(deserialize_with = "nullable")]
    pub primary_rack: Option<SystemId>,
    #[serde(deserialize_with = "nullable")]
    pub secondary_rack: Option<SystemId>,
    #[serde(deserialize_with = "object_or_null")]
    pub relay_vlan: Option<Box<Vlan>>,
}

impl Vlan {
    /// Names the VLAN in a message, after the word "VLAN".
    pub fn label(&self) -> String {
        format!("{} of fabric {}", self.vid, self.fabric)
    }

    /// Whether its hosts get leases from MAAS, directly or through a relay.
    pub fn has_dhcp(&self) -> bool {
        self.dhcp_on || self.relay_vlan.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VlanParams {
    pub vid: Option<i64>,
    pub name: Option<String>,
    /// MAAS never shows it again.
    pub description: Option<String>,
    /// A VLAN always has an MTU, so 0 puts back the default.
    pub mtu: Option<i64>,
    /// A name or an id.
    pub space: Option<String>,
    pub dhcp_on: Option<bool>,
    /// A hostname or a system id. Clearing only this one promotes the secondary.
    pub primary_rack_controller: Option<String>,
    pub secondary_rack_controller: Option<String>,
    pub relay_vlan: Option<Option<VlanId>>,
}

pub const DEFAULT_MTU: i64 = 1500;
/// What MAAS shows as the space of a VLAN that is in none.
pub const NO_SPACE: &str = "undefined";

impl VlanParams {
    /// Turns DHCP off, and clears the racks and the relay.
    pub fn without_dhcp() -> Self {
        Self {
            dhcp_on: Some(false),
            primary_rack_controller: Some(String::new()),
            secondary_rack_controller: Some(String::new()),
            relay_vlan: Some(None),
            ..Self::default()
        }
    }

    fn form(&self) -> Form {
        let space = self.space.as_deref().map(|name| if name == NO_SPACE { "" } else { name });
        Form::new()
            .set("vid", &self.vid)
            .set("name", &self.name)
            .set("description", &self.description)
            .set("mtu", &self.mtu.map(|mtu| if mtu == 0 { DEFAULT_MTU } else { mtu }))
            .set("space", &space)
            .set("dhcp_on", &self.dhcp_on)
            .set("primary_rack", &self.primary_rack_controller)
            .set("secondary_rack", &self.secondary_rack_controller)
            .reference("relay_vlan", &self.relay_vlan)
    }
}

fn of_fabric(fabric_id: FabricId) -> Path {
    Path::new("fabrics").join(fabric_id).join("vlans")
}

fn item(id: VlanId) -> Path {
    Path::new("vlans").join(id)
}

impl Endpoint<'_, Vlan> {
    /// The VLANs of one fabric. The list of fabrics carries all VLANs.
    pub async fn list(self, fabric_id: FabricId) -> Result<Vec<Vlan>> {
        self.client.read_list(of_fabric(fabric_id).get()).await
    }

    pub async fn find(self, id: VlanId) -> Result<Option<Vlan>> {
        self.client.read_optional(item(id).get()).await
    }

    /// `None` also if the fabric is gone.
    pub async fn with_vid(self, fabric_id: FabricId, vid: i64) -> Result<Option<Vlan>> {
        self.client.read_optional(of_fabric(fabric_id).join(vid).get()).await
    }

    pub async fn create(self, fabric_id: FabricId, params: &VlanParams) -> Result<Vlan> {
        if params.dhcp_on == Some(true) {
            // MAAS 3.7 answers this with a 500 that explains nothing.
            let reason = "DHCP needs a dynamic IP range, which a new VLAN cannot have yet.";
            return Err(Error::invalid(Some("dhcp_on"), reason));
        }
        let object = format!("{} on fabric {fabric_id}", label("VLAN", &params.vid));
        let write = Write::creating(object, of_fabric(fabric_id).post(params.form()), Resend::Safe);
        let candidates = |client: Client| async move {
            let mut vlans = client.vlans().list(fabric_id).await?;
            vlans.retain(|vlan| Some(vlan.vid) == params.vid);
            Ok(vlans)
        };
        let older = Older::BeforeFreeId(Path::new("vlans"));
        self.client.create_numbered(write, (|it: &Vlan| it.id.into(), older), candidates).await
    }

    pub async fn update(self, id: VlanId, params: &VlanParams) -> Result<Vlan> {
        let put = |form| self.client.write_idempotent::<Vlan>(item(id).put(form));
        if params.dhcp_on == Some(false) && params.relay_vlan.flatten().is_some() {
            // MAAS refuses a relay while DHCP is stored as on.
            put(Form::new().put("dhcp_on", false)).await?;
        }
        let vlan = put(params.form()).await?;
        let racks = [&params.primary_rack_controller, &params.secondary_rack_controller];
        if vlan.primary_rack.is_some() && racks.iter().all(|rack| rack.as_deref() == Some("")) {
            // MAAS promoted the secondary instead of clearing both.
            return put(params.form()).await;
        }
        Ok(vlan)
    }

    /// MAAS never refuses this for a VLAN in use: it deletes or moves whatever is on it.
    pub async fn delete(self, id: VlanId) -> Result<()> {
        self.client.delete(item(id).delete()).await
    }
}
