//! Lists tags, and gives each the machines that somebody has put it on.

use fleet::bmc::FALLBACK_TAG;

use super::{Tag, View};
use crate::prelude::*;
use crate::shared::machines::listing::listed;

/// MAAS puts these on virtual machines by itself, though they have no definition.
const AUTOMATIC: [&str; 2] = ["virtual", "pod-console-logging"];

impl Listed<Maas> for Tag {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, View)>> {
        let window = fleet::window_tag(&SystemId::default());
        let mut tags = cx.maas().tags().list().await?;
        // These are the provider's own marks.
        tags.retain(|tag| tag.name != FALLBACK_TAG && !tag.name.starts_with(&window));
        tags.sort_by(|one, other| one.name.cmp(&other.name));
        let item = |tag: api::Tag| (tag.name.clone(), View { tag, members: Vec::new() });
        Ok(tags.into_iter().map(item).collect())
    }

    async fn generate(cx: &Context, view: &View, config: &mut Generated<Self>) -> Result<()> {
        let tag = &view.tag;
        if tag.definition.is_empty() && !AUTOMATIC.contains(&tag.name.as_str()) {
            let all = listed(cx, api::MachineFilter::default()).await?;
            let members = all.iter().filter(|machine| machine.tag_names.contains(&tag.name));
            config.set(Self::MACHINES, Vec::from_iter(members.map(|it| to::Machine::of(it))));
        }
        Ok(())
    }
}
