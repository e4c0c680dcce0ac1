//! `zones/`. A zone has an id, but is addressed by name.

use super::NameParams;
use super::prelude::*;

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
            zones.retain(|zone| same_text(&params.name, &zone.name));
            Ok(zones)
        };
        self.client.create(write, |zone| zone.id, candidates).await
    }

    pub async fn update(self, name: &str, params: &ZoneParams) -> Result<Zone> {
        self.put_by_name(ZONES, name, &params.name, params.form()).await
    }

    /// MAAS moves the zone's machines to the default zone.
    pub async fn delete(self, name: &str) -> Result<()> {
        self.client.delete(Path::new(ZONES).join(name).delete()).await
    }
}
