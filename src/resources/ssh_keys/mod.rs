mod change;
mod held;
mod others;
mod spellings;

use std::collections::{BTreeMap, BTreeSet};

use plugin::Value;

use self::held::Held;
use self::spellings::{KeySource, PublicKey};
use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::users::UserName;

/// Public SSH keys of a user. MAAS installs them on each machine that the user deploys from then on.
///
/// The user's other keys are left alone. A key that the user had already is only found, and stays
/// after a destroy.
///
/// For another user than the provider's own, MAAS only lets an administrator add keys. They cannot
/// come from a `keysource`. Removing one, or destroying the resource, is refused unless the same plan
/// deletes the `maas_user`. A key that such a user had already has no id here, nor has one whose
/// reply was lost or that a replacement passed on. Its loss is not noticed, and its removal is only
/// warned of. A provider block with that user's API key has none of these limits.
#[derive(Resource)]
#[tf(name = "ssh_keys", subcategory = "Users and keys", reads = Held)]
#[tf(resumable, parts(keys, keysource))]
pub struct SshKeys {
    /// The ids of the keys, such as `1/2/3`, or `none`.
    #[tf(identity, follows(keys, keysource, pending), from = it.id())]
    id: Computed<String>,
    /// The keys, each as a line of `authorized_keys`. A comment is part of its key. With
    /// `keysource`, those that were imported.
    #[tf(update, conflicts(keysource), follows(keysource, pending), from = it.keys())]
    keys: Option<Set<PublicKey>>,
    /// An account whose published keys MAAS imports: `lp:NAME` on Launchpad or `gh:NAME` on GitHub.
    /// MAAS asks it again only if this changes, or if one of the keys is deleted in MAAS.
    #[tf(update)]
    keysource: Option<KeySource>,
    /// Whose keys they are, if not those of the provider's own user. For a `maas_user`, give its
    /// `id`, so that a new user gets the keys in the same apply.
    #[tf(replace, unrevealed)]
    user: Option<UserName>,
    /// Each key by its id.
    #[tf(follows(keys, keysource, pending), from = it.keys_by_id())]
    keys_by_id: Computed<BTreeMap<String, String>>,
}

impl SshKeys {
    fn ids(&self) -> Vec<api::SshKeyId> {
        self.id.known().and_then(|id| held::parse_ids(id)).unwrap_or_default()
    }

    fn texts(&self) -> Vec<String> {
        let all = self.keys.iter().flat_map(|keys| keys.iter()).map(ToString::to_string);
        BTreeSet::from_iter(all).into_iter().collect()
    }
}

impl Lifecycle<Maas> for SshKeys {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.is_set(Self::KEYS) || config.is_set(Self::KEYSOURCE) {
            return Ok(());
        }
        Err(Diagnostic::error("Missing keys", "Set `keys` or `keysource`.").at(Self::KEYS))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        Self::plan_offline(plan);
        others::plan(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan.set(Self::KEYSOURCE, Value::Null);
    }

    async fn plan_delete(_: &Context, prior: &Self) -> Result<()> {
        prior.user.iter().for_each(|user| others::planned_here(user).write(&true));
        Ok(())
    }

    async fn create(cx: &Context, want: &Self) -> Result<Held> {
        change::apply(cx, want, Held::default()).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Held>> {
        // Each plan decides anew.
        prior.user.iter().for_each(|user| others::planned_here(user).discard());
        let held = Held::read(cx, prior).await?;
        if held.keys().is_empty() && !prior.texts().is_empty() {
            return Ok(None);
        }
        if held.keysource.is_some() && held.rows.len() < prior.ids().len() {
            cx.set_pending("A key of the source was deleted in MAAS.");
        }
        // An import enters only the resource's own object.
        if cx.own_relation() == Relation::Given {
            let things = held.rows.iter().map(|row| things::ssh_key(row.id));
            things.filter(|it| !cx.holds(it)).for_each(|it| cx.enter(it, Relation::Given));
        }
        Ok(Some(held))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Held> {
        let held = Held::read(cx, &change.prior).await?;
        if change.has(Self::KEYS) || change.has(Self::KEYSOURCE) || change.is_resumed() {
            return change::apply(cx, &change.want, held).await;
        }
        Ok(held)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let owned = cx.owned(things::SSH_KEY);
        let owned: Vec<api::SshKeyId> = owned.iter().filter_map(|id| id.parse().ok()).collect();
        if let Some(user) = others::name(cx, prior.user.as_deref()).await? {
            return others::destroy(cx, prior, user, owned).await;
        }
        for id in owned {
            cx.maas().ssh_keys().delete(id).await?;
        }
        Ok(())
    }

    /// Each key has its own entry in the ledger, so it does not matter who has the set.
    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        Self::delete(cx, prior).await
    }

    fn needs(&self) -> Vec<String> {
        let (wanted, by_id) = (self.texts(), self.keys_by_id.known());
        let is_dropped = |id: &api::SshKeyId| {
            let key = by_id.and_then(|all| all.get(&id.to_string()));
            self.keys.is_some() && key.is_some_and(|key| !wanted.contains(key))
        };
        self.ids().into_iter().filter(|id| !is_dropped(id)).map(things::ssh_key).collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<Held> {
        let mut rows = Vec::new();
        if let Some(ids) = held::parse_ids(id) {
            for id in ids {
                let missing = || nothing_to_import("SSH key", &id.to_string());
                rows.push(held::find(cx, id).await?.ok_or_else(missing)?);
            }
            return Ok(Held::of(rows));
        }
        let (key, own) = (PublicKey::new(id.to_owned()), cx.lists().all::<api::SshKey>().await?);
        rows.extend(
            own.iter().filter(|row| row.keysource == id || held::text(row) == *key).cloned(),
        );
        if rows.is_empty() {
            let forms = "ids such as 1/2, or a source or a public key that the API key's user has";
            return Err(bad_import_id(id, forms));
        }
        rows.sort_by_key(|row| row.id);
        Ok(Held::of(rows))
    }
}

impl Listed<Maas> for SshKeys {
    type Filter = Everything;

    /// One resource for each source, and one for each other key.
    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, Held)>> {
        let mut groups: BTreeMap<String, Vec<api::SshKey>> = BTreeMap::new();
        for row in cx.lists().all::<api::SshKey>().await?.iter() {
            let label = match row.keysource.as_str() {
                "" => things::ssh_key(row.id),
                source => source.to_owned(),
            };
            groups.entry(label).or_default().push(row.clone());
        }
        Ok(groups.into_iter().map(|(label, rows)| (label, Held::of(rows))).collect())
    }

    async fn generate(_: &Context, held: &Held, config: &mut Generated<Self>) -> Result<()> {
        config.omit_if(Self::KEYS, held.keysource.is_some());
        Ok(())
    }
}
