use maas::BootSelection;
use plugin::Action;
use plugin::model::{Span, Spelled};

use crate::prelude::*;
use crate::shared::images;

/// Imports the newest images of every selection, and waits until they can be deployed.
///
/// It prints how far the downloads are, and fails if the import ends without a selected image. MAAS
/// does not say whether it got the newest version of one that it had already.
///
/// An import also deletes the images that nothing selects any more. The action is refused if a
/// machine runs one of those, or is commissioned with it.
#[derive(Model)]
#[tf(name = "sync_images", subcategory = "Images", waits)]
pub struct SyncImages {
    /// Lets the import delete an image that machines use. The plan then names them.
    #[tf(default = false)]
    remove_in_use: bool,
    /// How long to wait, such as `2h`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Action<Maas> for SyncImages {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        if config.get(Self::REMOVE_IN_USE) == Some(true) {
            images::warn_of(cx, &cx.images().loss_by_import().await?);
        }
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        let mut selections = cx.lists().fresh().all::<BootSelection>().await?.to_vec();
        selections
            .retain(|it| [&it.arches, &it.subarches, &it.labels].iter().all(|it| !it.is_empty()));
        let names = Vec::from_iter(selections.iter().map(BootSelection::image_name)).join(", ");
        cx.progress(format!("Importing {names}"));
        Box::pin(cx.images().import(
            &selections,
            config.remove_in_use,
            Some(&|step| cx.progress(step)),
        ))
        .await?;
        cx.progress("Every selected image can be deployed");
        Ok(())
    }
}
