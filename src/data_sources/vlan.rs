use super::prelude::*;

/// Looks up a VLAN on a fabric.
#[derive(Model)]
#[tf(name = "vlan", subcategory = "Networking", reads = api::Vlan)]
pub struct Vlan {
    /// The fabric's name or id.
    fabric: String,
    /// The VLAN's VID or database id. A number that could mean two VLANs is refused. Set either
    /// this or `vid`.
    #[tf(conflicts(vid), from = it.vid.to_string())]
    vlan: Option<String>,
    /// Its 802.1Q tag; 0 for the untagged VLAN.
    #[tf(range = 0..=4094)]
    vid: Option<i64>,
    /// Its database id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<VlanId>>,
    /// Its name.
    #[tf(from = it.name.clone().unwrap_or_default())]
    name: Computed<String>,
    /// The largest packet that it carries, in bytes.
    mtu: Computed<i64>,
    /// Its space's name, or `undefined`.
    space: Computed<String>,
    /// Whether MAAS serves DHCP on it.
    dhcp_on: Computed<bool>,
}

impl DataSource<Maas> for Vlan {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.is_set(Self::VLAN) || config.is_set(Self::VID) {
            return Ok(());
        }
        Err(Diagnostic::error("Missing argument", "Set either `vlan` or `vid`.").at(Self::VLAN))
    }

    async fn read(cx: &Context, config: &Self) -> Result<api::Vlan> {
        let fabric = to::Fabric::get(cx, &config.fabric).await.at(Self::FABRIC)?;
        if let Some(vid) = config.vid {
            return to::Vlan::with_vid(&fabric, vid).at(Self::VID);
        }
        let reference = config.vlan.as_deref().unwrap_or_default();
        to::Vlan::get(cx, Some(&fabric), reference).await.at(Self::VLAN)
    }
}
