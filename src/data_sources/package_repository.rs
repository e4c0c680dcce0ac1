use super::prelude::*;
use crate::shared::secret_urls;

/// Looks up a package repository.
#[derive(Model)]
#[tf(name = "package_repository", subcategory = "Site", reads = api::Repository)]
pub struct PackageRepository {
    /// The repository's name, or its id or URL. Ubuntu's archives are `main_archive` and `ports_archive`.
    name: String,
    /// The repository's id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<api::RepositoryId>>,
    /// Its URL or PPA. A password in it shows as `REDACTED`.
    #[tf(from = secret_urls::shown(&it.url, None))]
    url: Computed<String>,
    /// The suites that machines use. With none, each uses its own release.
    distributions: Computed<Set<String>>,
    /// The components that machines use, unless it is one of Ubuntu's archives.
    components: Computed<Set<String>>,
    /// The components that one of Ubuntu's archives leaves out.
    disabled_components: Computed<Set<String>>,
    /// The pockets that it leaves out.
    disabled_pockets: Computed<Set<String>>,
    /// The architectures that it serves.
    arches: Computed<Set<String>>,
    /// The public key that signs it. Setting it has no effect on the lookup.
    #[tf(sensitive)]
    key: Option<String>,
    /// Whether machines get no `deb-src` lines for it.
    disable_sources: Computed<bool>,
    /// Whether machines get it.
    enabled: Computed<bool>,
}

impl DataSource<Maas> for PackageRepository {
    async fn read(cx: &Context, config: &Self) -> Result<api::Repository> {
        to::get_among_few(cx, &config.name).await.at(Self::NAME)
    }
}
