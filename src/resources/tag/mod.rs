mod listing;
mod members;

use crate::prelude::*;
use crate::shared::tags::untagged;
use members::{Ids, Member};

/// A tag, and some of the machines that carry it.
///
/// Membership is additive: machines that are not listed keep the tag, so several resources and
/// configurations can share one. A tag that already exists is used as it is, unless that would
/// change its `definition` or overwrite its `kernel_opts`, which needs `adopt_existing`.
///
/// Destroy untags the machines that it tagged. It deletes the tag only if it made or imported it, and
/// no other machine carries it by the end of the apply.
#[derive(Resource)]
#[tf(name = "tag", subcategory = "Inventory", finds, shared, parts(machines))]
#[tf(reads = View, writes = api::TagParams)]
pub struct Tag {
    /// The tag's name.
    #[tf(identity, from = it.tag.name)]
    id: Computed<String>,
    /// Unique name, of ASCII letters, digits, `_` and `-`.
    #[tf(replace, key, from = it.tag.name)]
    name: Word,
    /// Free text.
    #[tf(update, from = it.tag.comment)]
    comment: Option<Text>,
    /// An XPath query on each machine's hardware report. MAAS then tags the matching machines by
    /// itself, and untags all others.
    #[tf(update, from = it.tag.definition)]
    definition: Option<Text>,
    /// Kernel options that machines with this tag boot with, instead of the global ones.
    #[tf(update, from = it.tag.kernel_opts)]
    kernel_opts: Option<Text>,
    /// Machines to tag, each by system id, hostname, FQDN or MAC address. One that leaves the set
    /// is untagged. An import leaves it empty, and the next apply records it.
    #[tf(update, unsent, from = it.members)]
    machines: Option<Set<Ref<to::Machine>>>,
}

pub struct View {
    tag: api::Tag,
    members: Vec<Member>,
}

impl Tag {
    fn members(&self) -> &[Member] {
        self.machines.as_deref().unwrap_or_default()
    }

    /// Whether this configuration would change what the tag does to other people's machines.
    fn overrules(&self, tag: &api::Tag) -> bool {
        let differs = |want: &Option<Text>, held: &str| {
            want.as_deref().is_some_and(|want| want != held.trim())
        };
        differs(&self.definition, &tag.definition)
            || (!tag.kernel_opts.is_empty() && differs(&self.kernel_opts, &tag.kernel_opts))
    }

    /// Brings the tag onto the machines in `after`, and off those of `before` that are not among them.
    async fn move_tag(&self, cx: &Context, before: &Ids, after: &Ids) -> Result<()> {
        let thing = |id: &SystemId| things::machine_tag(&self.name, id);
        cx.need(after.iter().map(thing)).await?;
        let mut remove = before - after;
        let free = cx.give_up(remove.iter().map(thing)).await?;
        remove.retain(|id| free.contains(&thing(id)));
        let add = cx.tags().lacking(&self.name, &(after - before)).await?;
        add.iter().for_each(|id| cx.enter(thing(id), Relation::Made));
        cx.tags().change(&self.name, &add, &remove).await.at(Self::MACHINES)?;
        remove.iter().for_each(|id| cx.forget(&thing(id)));
        Ok(())
    }

    /// Untags the machines that this resource tagged, and deletes the tag if that is all it had.
    async fn remove(&self, cx: &Context, tag: &api::Tag) -> Result<()> {
        let (tags, name) = (cx.maas().tags(), &*self.name);
        let is_owned = cx.own_relation().is_owned();
        if is_owned && !tag.definition.is_empty() {
            return Ok(tags.delete(name).await?);
        }
        let own: Ids =
            cx.owned(&things::machine_tag(name, "")).into_iter().map(SystemId::new).collect();
        if tag.definition.is_empty() {
            cx.tags().change(name, &Ids::new(), &own).await?;
        }
        if !is_owned {
            return untagged(cx, name, &Vec::from_iter(own)).await;
        }
        let mut going = Ids::new();
        if cx.own_relation() == Relation::Given {
            // A tag that was imported came with the machines that it lists.
            going = members::ids(&members::existing(cx, self.members()).await?);
            let free = cx.give_up(going.iter().map(|id| things::machine_tag(name, id))).await?;
            going.retain(|id| free.contains(&things::machine_tag(name, id)));
        }
        Ok(cx.tags().delete_if_unused(name, &going).await?)
    }

    /// Makes the tag, or joins whoever has made it since `find` looked.
    async fn make(&self, cx: &Context) -> Result<api::Tag> {
        let tags = cx.maas().tags();
        let taken = match tags.create(&self.params()).await {
            Err(error) if error.is_taken() => error,
            made => return Ok(made?),
        };
        match tags.find(&self.name).await? {
            Some(tag) if !self.overrules(&tag) => {
                Ok(cx.tags().update(&self.name, &self.params()).await?)
            }
            _ => Err(taken.into()),
        }
    }
}

impl Lifecycle<Maas> for Tag {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let problem = match config.get(Self::NAME) {
            Some(name) if !name.is_ascii() => "MAAS takes only ASCII letters in a tag's name.",
            Some(name) if name.starts_with(&fleet::window_tag(&SystemId::default())) => {
                "Tags that start with \"tf-edit-\" mark this provider's edit windows."
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error("Invalid name", problem).at(Self::NAME))
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let Some(tag) = cx.maas().tags().find(&want.name).await? else { return Ok(None) };
        let existing = if want.overrules(&tag) {
            Existing::Conflict
        } else if cx.is_owned_alongside(&things::tag(&want.name)) {
            Existing::Adopt
        } else {
            Existing::UseAndKeep
        };
        Ok(Some(existing(View { tag, members: Vec::new() })))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let members = members::resolve(cx, want.members()).await.at(Self::MACHINES)?;
        let tag = want.make(cx).await?;
        Self::checkpoint(cx, &View { tag: tag.clone(), members: Vec::new() });
        want.move_tag(cx, &Ids::new(), &members::ids(&members)).await?;
        Ok(View { tag, members })
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let (is_it, ask) =
            (|it: &api::Tag| it.name == *prior.name, cx.maas().tags().find(&prior.name));
        let Some(tag) = cx.lists().refresh(is_it, ask).await? else { return Ok(None) };
        let members = members::remaining(cx, &tag.name, prior.members()).await?;
        Ok(Some(View { tag, members }))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let (Change { prior, want, .. }, tags) = (change, cx.maas().tags());
        let before = members::existing(cx, prior.members()).await?;
        let members = match want.machines {
            Some(_) => members::resolve(cx, want.members()).await.at(Self::MACHINES)?,
            None => before.clone(),
        };
        let tag = match change.params() {
            none if none == api::TagParams::default() => still_there(tags.find(&want.name).await?)?,
            params => cx.tags().update(&want.name, &params).await?,
        };
        want.move_tag(cx, &members::ids(&before), &members::ids(&members)).await?;
        Ok(View { tag, members })
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let tags = cx.maas().tags();
        let Some(tag) = tags.find(&prior.name).await? else { return Ok(()) };
        match prior.remove(cx, &tag).await {
            // Another resource for the same tag has deleted it meanwhile.
            Err(_) if matches!(tags.find(&prior.name).await, Ok(None)) => Ok(()),
            outcome => outcome,
        }
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        Self::delete(cx, prior).await
    }

    fn object(&self) -> Option<String> {
        Some(things::tag(&self.name))
    }

    fn needs(&self) -> Vec<String> {
        members::ids(self.members()).iter().map(|id| things::machine_tag(&self.name, id)).collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let unknown = || Diagnostic::error("Unknown tag", format!("There is no tag {id:?}."));
        let tag = cx.maas().tags().find(id).await?.ok_or_else(unknown)?;
        Ok(View { tag, members: Vec::new() })
    }
}
