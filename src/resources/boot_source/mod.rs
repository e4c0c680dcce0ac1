mod values;

use maas::{BootSourceId, BootSourceParams};
use plugin::model::Spelled;

use self::values::{Base64, Url, bare};
use crate::prelude::*;
use crate::shared::{images, plain, secret_urls};

/// The server that MAAS imports images from.
///
/// It manages the source that has its `url`. If none has, it points MAAS's own source, the oldest,
/// at that URL, and destroy puts back the earlier settings. Selections and images stay when the URL
/// changes. With `additional = true` it makes another source instead, which destroy deletes once no
/// selection is left on it. A source that was imported, or that canonical/maas set, is never deleted.
///
/// MAAS checks neither the URL nor the keyring. A wrong one shows when a selection is refused, and a
/// keyring file that the region lacks stops MAAS from reading any source. A password in a URL that
/// MAAS holds shows as `REDACTED`, unless `url` has it too.
#[derive(Resource)]
#[tf(name = "boot_source", subcategory = "Images", finds)]
#[tf(reads = api::BootSource, writes = BootSourceParams)]
pub struct BootSource {
    /// Its id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<BootSourceId>>,
    /// URL of a SimpleStreams server, such as `http://images.maas.io/ephemeral-v3/stable/`.
    #[tf(update, key)]
    url: Url,
    /// Path, on the region controller, of the keyring that checks the server's signatures.
    #[tf(update, follows(keyring_data))]
    keyring_filename: Option<Text>,
    /// That keyring in base64, as `filebase64` gives it. MAAS cannot go back from this to a
    /// `keyring_filename`, so a destroy that would have to leaves the source as it is.
    #[tf(update)]
    keyring_data: Option<Spelled<Base64>>,
    /// Adds a source beside those that MAAS has. It needs a keyring.
    #[tf(replace, unread, unsent, default = false)]
    additional: bool,
    /// When it was made.
    created: Computed<String>,
    /// When it was last changed.
    #[tf(follows(url, keyring_filename, keyring_data))]
    updated: Computed<String>,
}

impl BootSource {
    /// The source that a create would use.
    async fn in_place(
        cx: &Context,
        url: &str,
        additional: bool,
    ) -> Result<Option<api::BootSource>> {
        match images::source_called(cx, url).await? {
            None if !additional => images::main_source(cx).await,
            found => Ok(found),
        }
    }

    fn has_data(&self) -> bool {
        self.keyring_data.as_ref().is_some_and(|data| !data.is_empty())
    }
}

fn shown(held: api::BootSource, known: Option<&BootSource>) -> api::BootSource {
    api::BootSource { url: secret_urls::shown(&held.url, known.map(|it| &*it.url.0)), ..held }
}

/// Refuses a request that would take the stored keyring away.
fn refuse_dropping_data(prior: &BootSource, params: &BootSourceParams) -> Result<()> {
    let names_file = params.keyring_filename.as_ref().is_some_and(|name| !name.is_empty());
    if !prior.has_data() || !names_file && params.keyring_data.as_deref() != Some("") {
        return Ok(());
    }
    let detail = format!(
        "Boot source {} has `keyring_data`, which MAAS can replace but not remove. Give the keyring \
         as `keyring_data` too.",
        prior.url.0
    );
    Err(Diagnostic::error("MAAS cannot go back to a keyring file", detail)
        .at(BootSource::KEYRING_FILENAME))
}

impl Lifecycle<Maas> for BootSource {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if !config.is_known(Self::KEYRING_FILENAME) || !config.is_known(Self::KEYRING_DATA) {
            return Ok(());
        }
        let has_file = config.get(Self::KEYRING_FILENAME).is_some_and(|it| !it.is_empty());
        let has_data = config.get(Self::KEYRING_DATA).is_some_and(|it| !it.is_empty());
        let is_additional = config.get(Self::ADDITIONAL) == Some(true);
        if has_file == has_data && (has_file || is_additional) {
            let reason = "Set either `keyring_filename` or `keyring_data`.";
            let error = Diagnostic::error("A boot source has one keyring", reason);
            return Err(error.at(Self::KEYRING_FILENAME));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        // It says only how to make a source, so after an import there is nothing to send.
        plan.account_for(Self::ADDITIONAL);
        let Some((url, additional)) =
            plan.config.get(Self::URL).zip(plan.config.get(Self::ADDITIONAL))
        else {
            return Ok(());
        };
        let id = match &plan.prior {
            Some(_) if plan.replaces() => None,
            Some(prior) => {
                if let Some(want) = plan.config.known_part() {
                    refuse_dropping_data(prior, &want.params())?;
                }
                Some(prior.id.get()?)
            }
            // The source that has the URL now may be the one that this replaces.
            None if additional || plan.is_successor() => None,
            // A known id lets the plan of a selection show what that takes over.
            None => Self::in_place(cx, &url.0, false).await?.map(|found| found.id),
        };
        let Some(id) = id else { return Ok(()) };
        plan.set(Self::ID, Id(id));
        let Some(other) = cx.images().claim(id, bare(&url.0)) else { return Ok(()) };
        let detail = format!(
            "Another maas_boot_source points boot source {id} at {other}. Set `additional = true` on \
             the one that is to be a source of its own."
        );
        Err(Diagnostic::error("The boot source is managed twice", detail).at(Self::URL))
    }

    /// Deleting a source deletes its selections, so only the resource that made one does that.
    fn is_permanent(&self) -> bool {
        true
    }

    fn needs(&self) -> Vec<String> {
        Vec::from_iter(self.id.get().ok().map(|id| secret_urls::thing(&things::boot_source(id))))
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::BootSource>>> {
        let found =
            plain::confirmed(cx, || Self::in_place(cx, &want.url.0, want.additional)).await?;
        Ok(found.map(|it| Existing::UseAndKeep(shown(it, Some(want)))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::BootSource> {
        let made = cx.maas().boot_sources().create(&want.params()).await?;
        cx.images().note_written(made.id);
        Ok(made)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::BootSource>> {
        Ok(cx.lists().find(&prior.id.get()?).await?.map(|it| shown(it, Some(prior))))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::BootSource> {
        let (id, mut params) = (change.prior.id.get()?, change.params());
        refuse_dropping_data(&change.prior, &params)?;
        if change.is_takeover() && secret_urls::is_hidden(&change.prior.url.0) {
            let held: api::BootSource = still_there(cx.lists().find(&id).await?)?;
            secret_urls::keep(cx, &things::boot_source(id), &held.url);
        }
        params.url =
            secret_urls::to_send(cx, &things::boot_source(id), params.url).at(Self::URL)?;
        let changed = cx.maas().boot_sources().update(id, &params).await?;
        cx.images().note_written(id);
        Ok(shown(changed, Some(&change.want)))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        cx.once_free(|| async { Ok(cx.images().users_of_source(id).await?.require_none()?) })
            .await?;
        Ok(cx.maas().boot_sources().delete(id).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::BootSource> {
        Ok(shown(images::get_source(cx, id).await?, None))
    }
}

impl Listed<Maas> for BootSource {
    type Filter = Everything;

    /// Leaves out one whose URL has a password, which would end up in the generated file.
    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::BootSource)>> {
        let mut all = plain::visible::<api::BootSource>(cx).await?;
        all.retain(|it| !secret_urls::has_password(&it.url));
        Ok(all.into_iter().map(|it| (it.url.clone(), it)).collect())
    }
}
