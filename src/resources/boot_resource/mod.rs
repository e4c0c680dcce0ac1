mod spellings;
mod successor;

use maas::{Announcement, BootResourceId, Image, ImageFile};
use plugin::model::{Spelled, Spelling as _};

use self::spellings::{Architecture, BaseImage, ImageName, Sha256};
use self::successor::Successor;
use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::images;

const FILE_TYPES: [&str; 11] =
    ["tgz", "tbz", "txz", "ddtgz", "ddtbz", "ddtxz", "ddtar", "ddbz2", "ddgz", "ddxz", "ddraw"];

/// An image that you upload, such as one that Packer has built.
///
/// The image is known by its `sha256`, so `file` is read only when MAAS lacks that content, or
/// for a replacement. The apply
/// sends it in pieces, and ends when it can be deployed. After an interruption or a kill, the next
/// apply goes on from the last piece that arrived.
///
/// New content is uploaded in place, and MAAS deploys the earlier content until that is complete. It
/// also keeps every earlier version on its disk, until the resource is replaced. A destroy is refused
/// while a machine runs the image.
///
/// MAAS takes an upload only for an architecture that it has the commissioning release for. On a new
/// MAAS, depend on that `maas_boot_source_selection`.
#[derive(Resource)]
#[tf(name = "boot_resource", subcategory = "Images", reads = View, waits, resumable)]
pub struct BootResource {
    /// Its id.
    #[tf(identity, from = Id(it.image.resource.id))]
    id: Computed<Id<BootResourceId>>,
    /// Such as `custom/gold`, which is the same as `gold`, or `rhel/9`.
    #[tf(replace, key, from = it.image.resource.name)]
    name: Spelled<ImageName>,
    /// Such as `amd64/generic`, which is the same as `amd64`.
    #[tf(replace, key, from = it.image.resource.architecture)]
    architecture: Spelled<Architecture>,
    /// Path of the file to upload. Another path alone uploads nothing.
    #[tf(local)]
    file: Option<String>,
    /// The SHA-256 of that file, as `filesha256` gives it. It is checked before anything is sent.
    #[tf(update, from = it.file().map_or("", |file| file.sha256.as_str()))]
    sha256: Spelled<Sha256>,
    /// What the file is: a tar archive of the root, or with `dd` a disk image. A new image is `tgz`
    /// unless this is set.
    #[tf(update, one_of = FILE_TYPES, from = it.file().map(ImageFile::filetype))]
    filetype: Option<String>,
    /// The name that MAAS's UI shows. MAAS changes it only with an upload, so a change sends the
    /// file again.
    #[tf(update, from = it.image.resource.title)]
    title: Option<Text>,
    /// The release that a `custom/` image is built on, such as `ubuntu/noble`. If unset, MAAS takes
    /// the commissioning release. MAAS 3.4 does not show it, so there an import takes it on trust.
    #[tf(replace)]
    base_image: Option<Spelled<BaseImage>>,
    /// Lets a destroy remove the image although machines run it. The plan then names them. Apply this
    /// before the destroy.
    #[tf(local, on_destroy, default = false)]
    remove_in_use: bool,
    /// The size of the file in bytes.
    #[tf(follows(sha256, pending), from = it.file().map(|file| file.size))]
    size: Computed<i64>,
    /// The image's name for an instance's `distro_series`, such as `custom/gold`.
    #[tf(from = it.image.resource.full_name())]
    distro_series: Computed<String>,
}

pub struct View {
    image: Image,
    base_image: Option<String>,
}

impl View {
    /// `known` has the base image where MAAS does not show it.
    fn new(image: Image, known: Option<&BootResource>) -> Self {
        let remembered = || Some(known?.base_image.as_ref()?.to_string());
        Self { base_image: image.resource.base_image.clone().or_else(remembered), image }
    }

    /// The file that MAAS deploys.
    fn file(&self) -> Option<&ImageFile> {
        self.image.deployable()?.file()
    }
}

fn no_file() -> Diagnostic {
    let reason = "This change needs an upload. Set `file` to the path of the image.";
    Diagnostic::error("There is no file to upload", reason).at(BootResource::FILE)
}

impl BootResource {
    /// Makes MAAS deploy what this describes, where it now has `known`.
    async fn bring(&self, cx: &Context, known: Option<Image>) -> Result<View> {
        let held = known.as_ref().and_then(|it| it.deployable().or(it.newest())?.file());
        let filetype = self.filetype.as_deref().or(held.map(ImageFile::filetype)).unwrap_or("tgz");
        let title = self.title.as_deref().or(known.as_ref().map(|it| it.resource.title.as_str()));
        let mut upload = Announcement {
            name: self.name.to_string(),
            architecture: self.architecture.to_string(),
            title: title.unwrap_or_default().to_owned(),
            base_image: self.base_image.as_deref().map(str::to_owned),
            filetype: filetype.to_owned(),
            sha256: self.sha256.to_string(),
            size: 0,
        };
        let is_there = |image: &&Image| upload.version_in(image).is_some_and(|it| it.complete);
        if let Some(image) = known.as_ref().filter(is_there) {
            return Ok(View::new(image.clone(), Some(self)));
        }
        let path = self.file.as_deref().ok_or_else(no_file)?;
        let content = cx.images().open(path, &upload.sha256).await?;
        upload.size = content.size;
        if known.is_none() {
            cx.begin_steps().await?;
        }
        let on_begun = |image: &Image| Self::checkpoint(cx, &View::new(image.clone(), Some(self)));
        let image = Box::pin(cx.images().upload(&upload, &content, known, &on_begun)).await?;
        Ok(View::new(image, Some(self)))
    }

    async fn now(&self, cx: &Context) -> Result<Option<Image>> {
        Ok(cx.maas().boot_resources().find(self.id.get()?).await?)
    }
}

impl Lifecycle<Maas> for BootResource {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.get(Self::BASE_IMAGE).is_some()
            && config.get(Self::NAME).is_some_and(|name| name.contains('/'))
        {
            let reason = "MAAS ignores it unless the name begins with `custom/`.";
            return Err(Diagnostic::error("Only a custom image has a base image", reason)
                .at(Self::BASE_IMAGE));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        // MAAS 3.4 does not show it, so after an import the configuration is all that tells.
        let is_hidden = plan.prior.as_ref().is_some_and(|prior| prior.base_image.is_none());
        if is_hidden && cx.own_relation() != Relation::Made {
            plan.spare(Self::BASE_IMAGE);
        }
        if plan.prior.is_none() {
            cx.tell_predecessor(Successor::of(&plan.config));
        }
        if let Some(prior) = plan.prior.as_ref().filter(|_| plan.replaces()) {
            return Self::plan_delete(cx, prior).await;
        }
        let differs = plan.has(Self::SHA256) || plan.has(Self::FILETYPE) || plan.has(Self::TITLE);
        if differs && !plan.config.is_set(Self::FILE) { Err(no_file()) } else { Ok(()) }
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        if prior.remove_in_use
            && let Some(image) = prior.now(cx).await?
        {
            images::warn_of(cx, &cx.images().loss_by_deletion(&image.resource).await?);
        }
        Ok(())
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        cx.wait_for_company().await;
        // MAAS would take an upload under a known name for that image's next version.
        let all = cx.lists().fresh().all::<api::BootResource>().await?;
        let listed = all.iter().find(|it| it.is_upload_of(&want.name, &want.architecture));
        let Some(listed) = listed else { return Ok(None) };
        let found = cx.maas().boot_resources().find(listed.id).await?;
        Ok(found.map(|image| Existing::Conflict(View::new(image, Some(want)))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        want.bring(cx, None).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        Ok(prior.now(cx).await?.map(|image| View::new(image, Some(prior))))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let image = still_there(change.prior.now(cx).await?)?;
        let differs =
            change.has(Self::SHA256) || change.has(Self::FILETYPE) || change.has(Self::TITLE);
        if !differs && !change.is_resumed() {
            return Ok(View::new(image, Some(&change.want)));
        }
        change.want.bring(cx, Some(image)).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let Some(Image { resource, .. }) = prior.now(cx).await? else { return Ok(()) };
        if let Some((_, next)) = cx.successor::<Successor>() {
            let checked = next.require_uploadable(cx, prior).await;
            checked.map_err(|it| it.note("The image that was to be replaced is still there."))?;
        }
        if !prior.remove_in_use {
            let guard =
                || async { Ok(cx.images().loss_by_deletion(&resource).await?.require_none()?) };
            cx.once_free(guard).await?;
        }
        Ok(cx.maas().boot_resources().delete(resource.id).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let (name, architecture) = id.split_once(':').map_or((id, None), |(a, b)| (a, Some(b)));
        let (name, architecture) =
            (ImageName::canonical(name), architecture.map(Architecture::canonical));
        let all = cx.lists().all::<api::BootResource>().await?;
        let found = all.iter().filter(|it| it.is_uploaded()).filter(|it| {
            let has_architecture =
                architecture.as_ref().is_none_or(|own| own.as_ref() == Ok(&it.architecture));
            it.id.to_string() == id || name.as_ref() == Ok(&it.name) && has_architecture
        });
        let describe =
            |it: &&api::BootResource| format!("{}:{} (id {})", it.name, it.architecture, it.id);
        let found = fleet::only("image", id, found, describe)?;
        let found = found.ok_or_else(|| nothing_to_import("uploaded image", id))?;
        Ok(View::new(still_there(cx.maas().boot_resources().find(found.id).await?)?, None))
    }
}

impl Listed<Maas> for BootResource {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, View)>> {
        let (all, mut listed) = (cx.lists().all::<api::BootResource>().await?, Vec::new());
        for it in all.iter().filter(|it| it.is_uploaded()) {
            let image = cx.maas().boot_resources().find(it.id).await?;
            if let Some(image) = image.filter(|image| image.deployable().is_some()) {
                listed.push((
                    format!("{}:{}", it.full_name(), it.architecture),
                    View::new(image, None),
                ));
            }
        }
        Ok(listed)
    }
}
