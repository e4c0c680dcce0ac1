mod archives;
mod values;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::prelude::*;
use crate::shared::{plain, secret_urls};
use archives::{Archive, fills};
use values::{Arches, Item, Url};

/// An APT repository that machines get when they are next commissioned or deployed.
///
/// The names `main_archive` and `ports_archive` stand for Ubuntu's two archives, which come with MAAS.
/// Declare one to point it at a mirror: it needs no import, and destroy puts back what this resource
/// changed. Do not also set its URL with a `maas_configuration`.
///
/// A password in a URL that MAAS holds shows as `REDACTED`, unless `url` has it too.
#[derive(Resource)]
#[tf(name = "package_repository", subcategory = "Site", finds, parts(key))]
#[tf(reads = api::Repository, writes = api::RepositoryParams)]
pub struct PackageRepository {
    /// The repository's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::RepositoryId>>,
    /// Unique name, of up to 41 characters.
    #[tf(update, key)]
    name: Text,
    /// Its URL, or a PPA as `ppa:team/name`.
    #[tf(update)]
    url: Url,
    /// The suites to use, such as `noble`. With none, each machine uses its own release. MAAS cannot
    /// empty the list, so that replaces the repository. Not for Ubuntu's archives.
    #[tf(update)]
    distributions: Option<Set<Item>>,
    /// The components to use. With none, `main`. MAAS cannot empty the list, so that replaces the
    /// repository. Not for Ubuntu's archives.
    #[tf(update, conflicts(disabled_components))]
    components: Option<Set<Item>>,
    /// The components to leave out. Only for Ubuntu's archives.
    #[tf(update, one_of = ["restricted", "universe", "multiverse"])]
    disabled_components: Option<Set<Item>>,
    /// The pockets to leave out.
    #[tf(update, one_of = ["updates", "security", "backports"])]
    disabled_pockets: Option<Set<Item>>,
    /// The architectures that it serves. `[]` means `amd64` and `i386`, which are MAAS's default.
    #[tf(update)]
    arches: Option<Arches>,
    /// The public key that signs it, in ASCII armour.
    #[tf(update, sensitive)]
    key: Option<Text>,
    /// Whether machines get no `deb-src` lines for it.
    #[tf(update)]
    disable_sources: Option<bool>,
    /// Whether machines get it. A new repository is enabled.
    #[tf(update)]
    enabled: Option<bool>,
}

impl PackageRepository {
    fn archive(&self) -> Option<&'static Archive> {
        Archive::of(self.id.get().ok(), &self.name)
    }
}

fn shown(held: api::Repository, known: Option<&PackageRepository>) -> api::Repository {
    api::Repository { url: secret_urls::shown(&held.url, known.map(|it| &*it.url)), ..held }
}

/// The engine borrows no sensitive argument, so this type enters the key in the ledger itself.
fn key_thing(id: api::RepositoryId) -> String {
    plugin::ownership::field(&things::package_repository(id), "key")
}

/// Stands for the configured key in the ledger, which plans show.
fn fingerprint(key: &str) -> String {
    BASE64_STANDARD.encode(digest(&SHA256, key.as_bytes()))
}

impl Plain for PackageRepository {
    fn address(&self) -> Result<api::RepositoryId> {
        self.id.get()
    }
}

impl Lifecycle<Maas> for PackageRepository {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.get(Self::NAME).is_some_and(|it| !(1..=41).contains(&it.chars().count())) {
            let reason = "A repository's name has from 1 to 41 characters.";
            return Err(Diagnostic::error("Invalid name", reason).at(Self::NAME));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plain::refuse_taken_name(cx, plan).await?;
        let archive = match (&plan.prior, plan.config.get(Self::NAME)) {
            (Some(prior), _) => prior.archive(),
            (None, Some(name)) => {
                let all = cx.lists().all::<api::Repository>().await?;
                Archive::of(all.iter().find(|it| it.name == *name).map(|it| it.id), &name)
            }
            (None, None) => return Ok(()),
        };
        if let Some(archive) = archive {
            return archive.check(plan);
        }
        if fills(plan, Self::DISABLED_COMPONENTS) {
            let reason =
                "Only main_archive and ports_archive take it. List those to use in `components`.";
            let refusal = Diagnostic::error("Invalid disabled_components", reason);
            return Err(refusal.at(Self::DISABLED_COMPONENTS));
        }
        for key in [Self::DISTRIBUTIONS, Self::COMPONENTS] {
            let is_emptied = plan.has(key) && plan.config.get(key).is_some_and(|it| it.is_empty());
            if is_emptied && plan.prior.is_some() {
                plan.replace(key);
            }
        }
        Ok(())
    }

    fn is_permanent(&self) -> bool {
        self.archive().is_some()
    }

    fn needs(&self) -> Vec<String> {
        let Some(id) = self.id.get().ok().filter(|_| self.is_permanent()) else {
            return Vec::new();
        };
        let key = self.key.as_ref().map(|_| key_thing(id));
        key.into_iter().chain([secret_urls::thing(&things::package_repository(id))]).collect()
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Repository>>> {
        let found = plain::with_same_key(cx, want).await?.map(|it| shown(it, Some(want)));
        Ok(found.map(|it| match Archive::of(Some(it.id), &it.name) {
            Some(_) => Existing::UseAndKeep(it),
            None => Existing::Conflict(it),
        }))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Repository> {
        plain::create(cx, want).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Repository>> {
        Ok(plain::read(cx, prior).await?.map(|it| shown(it, Some(prior))))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Repository> {
        let (prior, id, mut params) = (&change.prior, change.prior.id.get()?, change.params());
        for (key, items) in
            [(Self::DISTRIBUTIONS, &params.distributions), (Self::COMPONENTS, &params.components)]
        {
            if items.as_ref().is_some_and(Vec::is_empty) {
                let summary = format!("MAAS cannot empty {}", key.name());
                let advice = format!("List those that {} has, or remove the argument.", prior.name);
                return Err(Diagnostic::error(summary, advice).at(key));
            }
        }
        if let Some(key) = params.key.as_deref().filter(|_| !cx.own_relation().is_owned()) {
            let earlier = prior.key.as_deref().unwrap_or_default();
            cx.borrow(key_thing(id), earlier, fingerprint(key));
        }
        if change.is_takeover() && secret_urls::is_hidden(&prior.url) {
            secret_urls::keep(
                cx,
                &things::package_repository(id),
                &still_there(plain::read(cx, prior).await?)?.url,
            );
        }
        params.url =
            secret_urls::to_send(cx, &things::package_repository(id), params.url).at(Self::URL)?;
        let changed = cx.maas().package_repositories().update(id, &params).await?;
        Ok(shown(changed, Some(&change.want)))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        plain::delete(cx, prior).await
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let (id, repositories) = (prior.id.get()?, cx.maas().package_repositories());
        for (_, earlier, ours) in cx.borrowed::<String>(&key_thing(id))? {
            if repositories.find(id).await?.is_some_and(|it| fingerprint(&it.key) == ours) {
                let params = api::RepositoryParams { key: Some(earlier), ..Default::default() };
                repositories.update(id, &params).await?;
            }
        }
        Ok(())
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Repository> {
        Ok(shown(Self::look_up(cx, id).await?, None))
    }
}

impl Listed<Maas> for PackageRepository {
    type Filter = Everything;

    /// Leaves out one whose URL has a password, which would end up in the generated file.
    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Repository)>> {
        let mut all = plain::list::<api::Repository>(cx).await?;
        all.retain(|(_, it)| !secret_urls::has_password(&it.url));
        Ok(all)
    }
}
