mod filter;

use maas::{BootSelection, BootSelectionId, BootSourceId};
use plugin::model::Attr as _;

use self::filter::Filter;
use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::{images, plain};

/// A release that MAAS imports from a boot source.
///
/// The apply starts the import, and ends when the images can be deployed. Selections that are applied
/// together share their imports. If MAAS later lacks one of the images, the next apply imports it again.
///
/// MAAS comes with a selection of its commissioning release, and refuses to delete it. This resource
/// takes that one over, and destroy puts back its earlier lists. The destroy of any other deletes it
/// and its images. A destroy, or a narrower `arches` or `subarches`, is refused if a machine runs an
/// image that would go, or is commissioned with it.
#[derive(Resource)]
#[tf(name = "boot_source_selection", subcategory = "Images", reads = View, finds, waits, resumable)]
pub struct Selection {
    /// Its id.
    #[tf(identity, from = Id(it.selection.id))]
    id: Computed<Id<BootSelectionId>>,
    /// The id of the boot source.
    #[tf(replace, key, from = NumericId(it.selection.boot_source_id))]
    boot_source: NumericId<BootSourceId>,
    /// The operating system, such as `ubuntu`.
    #[tf(replace, key, from = it.selection.os)]
    os: Text,
    /// The release, such as `noble`.
    #[tf(replace, key, from = it.selection.release)]
    release: Text,
    /// The architectures, such as `amd64`. `*` is all that the source has.
    #[tf(update, from = it.selection.arches)]
    arches: Set<String>,
    /// The subarchitectures, such as `generic` or `hwe-24.04`. A new selection has `*` unless this is
    /// set, and `[]` means `*` too.
    #[tf(update, from = it.selection.subarches)]
    subarches: Option<Filter>,
    /// The labels, such as `stable`. A new selection has `*` unless this is set, and `[]` means `*` too.
    #[tf(update, from = it.selection.labels)]
    labels: Option<Filter>,
    /// Lets an apply remove an image that machines use. The plan then names them.
    /// Apply this before the destroy.
    #[tf(local, on_destroy, default = false)]
    remove_in_use: bool,
    /// Whether it is of the commissioning release.
    is_commissioning: Computed<bool>,
}

pub struct View {
    selection: BootSelection,
    is_commissioning: bool,
}

async fn view(cx: &Context, selection: BootSelection) -> Result<View> {
    let is_commissioning = cx.maas().commissioning_image().await? == selection.image_name();
    Ok(View { selection, is_commissioning })
}

/// Imports the images of a selection that has been written.
async fn import_images(cx: &Context, view: View, remove_in_use: bool) -> Result<View> {
    Selection::checkpoint(cx, &view);
    Box::pin(cx.images().import(std::slice::from_ref(&view.selection), remove_in_use, None))
        .await?;
    Ok(view)
}

/// MAAS blames `os` for a release that the source lacks.
fn blame(error: fleet::images::Error) -> Diagnostic {
    use explain::Explain as _;
    if error.suspects() != ["os"] {
        return error.into();
    }
    let advice =
        "Check the release, and that the region reaches the boot source and has its keyring.";
    Diagnostic::from(error).note(advice).at(Selection::RELEASE)
}

impl Selection {
    fn image_name(&self) -> String {
        format!("{}/{}", self.os, self.release)
    }

    /// `base` with the lists that are set here.
    fn over(&self, base: &BootSelection) -> BootSelection {
        let list = |own: &Option<Filter>, base: &Vec<String>| {
            own.as_ref().map_or_else(|| base.clone(), Filter::plain)
        };
        BootSelection {
            arches: self.arches.plain(),
            subarches: list(&self.subarches, &base.subarches),
            labels: list(&self.labels, &base.labels),
            ..base.clone()
        }
    }

    async fn now(&self, cx: &Context) -> Result<Option<BootSelection>> {
        Ok(cx.maas().boot_selections().find(self.boot_source.0, self.id.get()?).await?)
    }
}

impl Lifecycle<Maas> for Selection {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.items(Self::ARCHES).is_some_and(|arches| arches.is_empty()) {
            let reason = "Name at least one architecture, or `*`.";
            return Err(Diagnostic::error("This selects nothing", reason).at(Self::ARCHES));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        if let Some(prior) = plan.prior.as_ref().filter(|_| plan.replaces()) {
            return Self::plan_delete(cx, prior).await;
        }
        let want = plan.config.known_part().filter(|_| plan.acts());
        if plan.prior.is_none() {
            cx.tell_predecessor(want.as_ref().map(Self::image_name).unwrap_or_default());
        }
        let Some(want) = want else { return Ok(()) };
        if !want.remove_in_use {
            return Ok(());
        }
        images::warn_of(cx, &cx.images().loss_by_import().await?);
        if let Some(old) = images::selection_of(cx, want.boot_source.0, &want.image_name()).await? {
            images::warn_of(cx, &cx.images().loss_by_change(&old, Some(&want.over(&old))).await?);
        }
        Ok(())
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        if prior.is_permanent() {
            return Ok(());
        }
        if prior.remove_in_use
            && let Some(old) = prior.now(cx).await?
        {
            images::warn_of(cx, &cx.images().loss_by_change(&old, None).await?);
        }
        Ok(())
    }

    fn is_permanent(&self) -> bool {
        self.is_commissioning.known() == Some(&true)
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let mut listed = images::selection_of(cx, want.boot_source.0, &want.image_name()).await?;
        if let Some(id) = listed.as_ref().filter(|_| !cx.is_planning()).map(|it| it.id) {
            // The list may be as old as the run.
            listed = cx.maas().boot_selections().find(want.boot_source.0, id).await?;
        }
        let Some(found) = listed else { return Ok(None) };
        if !cx.is_planning() && !cx.images().missing(&found).await?.is_empty() {
            cx.ask_for_update();
        }
        let found = view(cx, found).await?;
        Ok(Some(if found.is_commissioning {
            Existing::UseAndKeep(found)
        } else {
            Existing::Conflict(found)
        }))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let source = want.boot_source.0.to_string();
        let wanted = want.over(&BootSelection {
            boot_source_id: images::get_source(cx, &source).await.at(Self::BOOT_SOURCE)?.id,
            os: want.os.to_string(),
            release: want.release.to_string(),
            subarches: Filter::everything(),
            labels: Filter::everything(),
            ..Default::default()
        });
        let mut made = view(cx, wanted).await?;
        cx.begin_steps().await?;
        made.selection = cx.images().select(&made.selection).await.map_err(blame)?;
        import_images(cx, made, want.remove_in_use).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let Some(selection) = prior.now(cx).await? else { return Ok(None) };
        let unlisted = cx.images().unlisted(&selection).await?;
        if !unlisted.is_empty() {
            cx.set_pending(format!("MAAS lacks {}.", unlisted.join(", ")));
        }
        view(cx, selection).await.map(Some)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let mut now = view(cx, still_there(change.prior.now(cx).await?)?).await?;
        if change.has(Self::ARCHES) || change.has(Self::SUBARCHES) || change.has(Self::LABELS) {
            let (old, remove_in_use) = (&now.selection, change.want.remove_in_use);
            let changed = cx.images().reselect(old, &change.want.over(old), remove_in_use).await;
            now.selection = changed.map_err(blame)?;
        }
        import_images(cx, now, change.want.remove_in_use)
            .await
            .inspect_err(|_| cx.set_pending("The import has not finished."))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let Some(selection) = prior.now(cx).await? else { return Ok(()) };
        let View { selection, is_commissioning } = view(cx, selection).await?;
        let name = selection.image_name();
        let successor = cx.successor::<String>().map(|(_, next)| next);
        if is_commissioning {
            if successor != Some(name.clone()) {
                let detail = format!(
                    "{name} is the commissioning release, whose selection MAAS does not delete. It \
                     stays in MAAS, with its images."
                );
                cx.warn(Diagnostic::warning("The selection stays", detail));
            }
            return Ok(());
        }
        cx.once_free(|| async { Ok(cx.images().deselect(&selection, prior.remove_in_use).await?) })
            .await?;
        if successor.is_some() {
            // Its import removes what it does not select. If MAAS refuses it, the images are still there.
            return Ok(());
        }
        Ok(cx.images().drop_images_of(&selection).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let (source, own) = match id.rsplit_once(':') {
            Some((source, own)) => (Some(images::get_source(cx, source).await?.id), own),
            None => (None, id),
        };
        let all = cx.lists().all::<BootSelection>().await?;
        let found = all.iter().filter(|it| {
            source.is_none_or(|source| source == it.boot_source_id)
                && (it.id.to_string() == own || it.image_name() == own)
        });
        let found =
            fleet::only("selection", id, found, |it| format!("{}:{}", it.boot_source_id, it.id))?;
        view(cx, found.ok_or_else(|| nothing_to_import("boot source selection", id))?.clone()).await
    }
}

impl Listed<Maas> for Selection {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, View)>> {
        let mut listed = Vec::new();
        for selection in plain::visible::<BootSelection>(cx).await? {
            listed.push((selection.image_name(), view(cx, selection).await?));
        }
        Ok(listed)
    }
}
