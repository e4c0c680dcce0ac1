//! Writes boot sources and selections, without taking away an image that is in use.

use std::time::Duration;

use maas::{BootSelection, BootSource, BootSourceId};
use tokio::time::Instant;

use super::readiness::is_of;
use super::users::includes;
use super::{Error, Images, Result};
use crate::{Users, locked};

/// How long MAAS may take to read what a source offers, after that source was written.
const READING: Duration = Duration::from_secs(60);

impl Images<'_> {
    /// Notes that this run has just made or changed the source.
    pub fn note_written(self, source: BootSourceId) {
        locked(&self.state().written).insert(source, Instant::now());
    }

    /// Notes the URL that a resource wants the source to have, and gives one that another wants.
    pub fn claim(self, source: BootSourceId, url: &str) -> Option<String> {
        let mut claims = locked(&self.state().claims);
        Some(claims.entry(source).or_insert_with(|| url.to_owned()).clone()).filter(|it| it != url)
    }

    /// The selections that would go with a source. MAAS deletes that of the commissioning release
    /// in no other way, so it does not count if another source has all of it.
    pub async fn users_of_source(self, id: BootSourceId) -> Result<Users> {
        let Some(source) = self.fleet.client.collection::<BootSource>().find(id).await? else {
            return Ok(Users::default());
        };
        // The selections of all sources cost a request for each.
        if self.fleet.client.boot_selections().list_in(id).await?.is_empty() {
            return Ok(Users::default());
        }
        let all = self.fleet.lists().fresh().all::<BootSelection>().await?;
        let commissioning = self.fleet.client.commissioning_image().await?;
        let is_spare = |own: &BootSelection| {
            own.image_name() == commissioning
                && all.iter().any(|other| other.boot_source_id != id && includes(other, own))
        };
        let own = all.iter().filter(|it| it.boot_source_id == id && !is_spare(it));
        let names = own.map(|it| format!("the selection of {}", it.image_name())).collect();
        Ok(Users::new(format!("Boot source {}", source.url), names))
    }

    /// Makes a selection like `wanted`. Its images come with the next import.
    pub async fn select(self, wanted: &BootSelection) -> Result<BootSelection> {
        loop {
            match self.fleet.client.boot_selections().create(wanted).await {
                Ok(made) => return Ok(made),
                Err(refusal) => self.wait_if_unread(wanted.boot_source_id, refusal.into()).await?,
            }
        }
    }

    /// Changes the selection `old` to `new`.
    pub async fn reselect(
        self,
        old: &BootSelection,
        new: &BootSelection,
        remove_in_use: bool,
    ) -> Result<BootSelection> {
        let _turn = self.fleet.turn(&self.state().selecting).await?;
        self.permit(old, Some(new), remove_in_use).await?;
        loop {
            match self.fleet.client.boot_selections().update(new).await {
                Ok(changed) => return Ok(changed),
                Err(refusal) => self.wait_if_unread(new.boot_source_id, refusal.into()).await?,
            }
        }
    }

    pub async fn deselect(self, selection: &BootSelection, remove_in_use: bool) -> Result<()> {
        let _turn = self.fleet.turn(&self.state().selecting).await?;
        self.permit(selection, None, remove_in_use).await?;
        Ok(self.fleet.client.boot_selections().delete(selection).await?)
    }

    /// Deletes the images of a deleted selection, unless another selects them. An import would also
    /// take those that somebody else has stopped selecting.
    pub async fn drop_images_of(self, deleted: &BootSelection) -> Result<()> {
        let others = self.fleet.lists().fresh().all::<BootSelection>().await?;
        let images = self.fleet.client.boot_resources();
        for image in images.list().await? {
            if is_of(deleted, &image) && !others.iter().any(|it| is_of(it, &image)) {
                images.delete(image.id).await?;
            }
        }
        Ok(())
    }

    async fn permit(
        self,
        old: &BootSelection,
        new: Option<&BootSelection>,
        remove_in_use: bool,
    ) -> Result<()> {
        if !remove_in_use {
            return self.loss_by_change(old, new).await?.require_none();
        }
        locked(&self.state().given_up).insert(old.image_name());
        Ok(())
    }

    /// MAAS refuses an image of a source that it has not read yet just as one that does not exist.
    async fn wait_if_unread(self, source: BootSourceId, refusal: Error) -> Result<()> {
        let written = locked(&self.state().written).get(&source).copied();
        match written.filter(|at| at.elapsed() < READING && refusal.says(&["available images"])) {
            Some(at) => self.pause(at, "MAAS to find the image on the boot source").await,
            None => Err(refusal),
        }
    }
}
