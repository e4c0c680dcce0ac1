//! `boot-sources/ID/selections/`: which of a source's images the next import brings and keeps.

use super::prelude::*;
use super::{BootSource, BootSourceId};

database_ids! { BootSelectionId: "a boot source selection" }

/// In each list `*` stands for everything, and an empty list selects nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct BootSelection {
    pub id: BootSelectionId,
    pub boot_source_id: BootSourceId,
    pub os: String,
    pub release: String,
    #[serde(deserialize_with = "nullable")]
    pub arches: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub subarches: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub labels: Vec<String>,
}

impl BootSelection {
    /// The name of its images, such as `ubuntu/noble`. Old selections have no `os`.
    pub fn image_name(&self) -> String {
        format!("{}/{}", if self.os.is_empty() { "ubuntu" } else { &self.os }, self.release)
    }

    fn form(&self) -> Form {
        Form::new()
            .put("os", &self.os)
            .put("release", &self.release)
            .each("arches", &self.arches)
            .each("subarches", &self.subarches)
            .each("labels", &self.labels)
    }

    fn path(&self) -> Path {
        selections(self.boot_source_id).join(self.id)
    }
}

fn selections(source: BootSourceId) -> Path {
    Path::new(BootSource::PATH).join(source).join("selections")
}

impl Endpoint<'_, BootSelection> {
    pub async fn list_in(self, source: BootSourceId) -> Result<Vec<BootSelection>> {
        self.client.read_list(selections(source).get()).await
    }

    /// `None` only when MAAS says that the selection or its source does not exist.
    pub async fn find(
        self,
        source: BootSourceId,
        id: BootSelectionId,
    ) -> Result<Option<BootSelection>> {
        self.client.read_optional(selections(source).join(id).get()).await
    }

    /// Makes one like `wanted`, whose `id` is not used.
    pub async fn create(self, wanted: &BootSelection) -> Result<BootSelection> {
        let request = selections(wanted.boot_source_id).post(wanted.form());
        let object = format!("a selection of {}", wanted.image_name());
        let candidates = |client: Client| async move {
            let mut all = client.boot_selections().list_in(wanted.boot_source_id).await?;
            all.retain(|it| it.image_name() == wanted.image_name());
            Ok(all)
        };
        let id = |it: &BootSelection| it.id;
        self.client.create(Write::creating(object, request, Resend::Safe), id, candidates).await
    }

    pub async fn update(self, wanted: &BootSelection) -> Result<BootSelection> {
        self.client.write_idempotent(wanted.path().put(wanted.form())).await
    }

    /// One that is gone already counts as deleted.
    pub async fn delete(self, selection: &BootSelection) -> Result<()> {
        self.client.delete(selection.path().delete()).await
    }
}

impl Listable for BootSelection {
    fn id_text(&self) -> String {
        self.id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec![BootSource::PATH]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for source in client.collection::<BootSource>().list().await? {
            match client.boot_selections().list_in(source.id).await {
                Err(error) if error.is_gone() => {}
                listed => all.extend(listed?),
            }
        }
        Ok(all)
    }
}

impl Client {
    /// The name of the image that machines boot to be commissioned, such as `ubuntu/noble`.
    pub async fn commissioning_image(&self) -> Result<String> {
        let query = Form::new().put("name", "commissioning_distro_series");
        let release: String =
            self.read(Path::new("maas").get().op("get_config").query(query)).await?;
        Ok(format!("ubuntu/{release}"))
    }
}
