//! `zones/`. A zone has an id, but is addressed by name.

use super::NameParams;
use super::prelude::*;
use crate::retry::Older;

database_ids! { ZoneId: "a zone" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Zone {
    pub id: ZoneId,
    pub name: String,
    pub description: String,
}

pub type ZoneParams = NameParams;

const ZONES: &str = "zones";

impl Endpoint<'_, Zone> {
    pub async fn list(self) -> Result<Vec<Zone>> {
        self.client.read_list(Path::new(ZONES).get()).await
    }

    pub async fn find(self, name: &str) -> Result<Option<Zone>> {
        self.client.read_optional(Path::new(ZONES).join(name).get()).await
    }

    pub async fn create(self, params: &ZoneParams) -> Result<Zone> {
        let request = Path::new(ZONES).post(params.form());
        let write = Write::creating(label("zone", &params.name), request, Resend::Safe);
        let candidates = |client: Client| async move {
            let mut zones = client.zones().list().await?;
            zones.retain(|zone| zone.fulfils(params));
            Ok(zones)
        };
        let older =
            Older::At(Path::new(ZONES).join(params.name.as_deref().unwrap_or_default().trim()));
        self.client.create_numbered(write, (|it: &Zone| it.id.into(), older), candidates).await
    }

    pub async fn update(self, name: &str, params: &ZoneParams) -> Result<Zone> {
        self.put_by_name(ZONES, name, &params.name, params.form()).await
    }

    /// MAAS moves the zone's machines to the default zone.
    pub async fn delete(self, name: &str) -> Result<()> {
        self.client.delete(Path::new(ZONES).join(name).delete()).await
    }
}

impl Named for Zone {
    const NOUN: &'static str = "zone";

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Listable for Zone {
    fn id_text(&self) -> String {
        self.id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec![ZONES]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.zones().list().await
    }
}

/// A zone's id, and the name that it was last known by. That may by now be another zone's.
pub struct ZoneAddress {
    pub id: ZoneId,
    pub name: String,
}

impl Editable for Zone {
    type Address = ZoneAddress;
    type Request = ZoneParams;

    fn address(&self) -> ZoneAddress {
        ZoneAddress { id: self.id, name: self.name.clone() }
    }

    fn is_at(&self, address: &ZoneAddress) -> bool {
        self.id == address.id
    }

    fn fulfils(&self, params: &ZoneParams) -> bool {
        same_text(&params.name, &self.name)
    }

    async fn find(client: &Client, address: &ZoneAddress) -> Result<Option<Self>> {
        match client.zones().find(&address.name).await? {
            Some(zone) if zone.is_at(address) => Ok(Some(zone)),
            _ => Ok(client.zones().list().await?.into_iter().find(|zone| zone.is_at(address))),
        }
    }

    async fn create(client: &Client, params: &ZoneParams) -> Result<Self> {
        client.zones().create(params).await
    }

    async fn update(
        client: &Client,
        address: &ZoneAddress,
        params: &ZoneParams,
    ) -> Result<Option<Self>> {
        let Some(zone) = Self::find(client, address).await? else { return Ok(None) };
        client.zones().update(&zone.name, params).await.map(Some)
    }

    async fn delete(client: &Client, address: &ZoneAddress) -> Result<()> {
        let Some(zone) = Self::find(client, address).await? else { return Ok(()) };
        match client.zones().delete(&zone.name).await {
            // MAAS 3.4 makes itself a new default zone after a rename, and upgrades keep that one.
            Err(error) if error.problems().iter().any(|it| it.message.contains("default zone")) => {
                Ok(())
            }
            outcome => outcome,
        }
    }
}
