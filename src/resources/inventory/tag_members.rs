//! The machines that a tag resource lists.
//!
//! MAAS has no cheap way to name a tag's members: it sends each machine whole. So the questions
//! here are put the other way round, and a machine comes back only if it needs a change.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use crate::prelude::*;

pub type Member = Ref<to::Machine>;
pub type Ids = BTreeSet<SystemId>;

pub fn ids(members: &[Member]) -> Ids {
    members.iter().filter_map(Ref::id).map(SystemId::new).collect()
}

/// Each member with its system id, or `None` if there is no such machine.
async fn look_up(cx: &Context, members: &[Member]) -> Result<Vec<Option<Member>>> {
    let one = async |member: &Member| -> Result<Option<Member>> {
        if member.id().is_some() {
            return Ok(Some(member.clone()));
        }
        let machine = cx.lookup().machine(&member.spelling()).await?;
        Ok(machine.map(|it| Ref::to(&it.system_id, [member.spelling(), it.hostname.clone()])))
    };
    try_join_all(members.iter().map(one)).await
}

/// The members with their system ids. Each must exist.
pub async fn resolve(cx: &Context, members: &[Member]) -> Result<Vec<Member>> {
    let found = look_up(cx, members).await?.into_iter().zip(members);
    found.map(|(found, member)| found.ok_or_else(|| member.missing())).collect()
}

/// The members that exist, with their system ids.
pub async fn existing(cx: &Context, members: &[Member]) -> Result<Vec<Member>> {
    Ok(look_up(cx, members).await?.into_iter().flatten().collect())
}

/// The members that still carry the tag.
pub async fn remaining(cx: &Context, tag: &str, members: &[Member]) -> Result<Vec<Member>> {
    // A name may have passed to a machine that was registered anew, under another id.
    let host = |member: &Member| {
        let spelling = member.spelling().trim().to_ascii_lowercase();
        let is_name = member.id() != Some(&spelling) && !spelling.contains(':');
        spelling.split('.').next().filter(|_| is_name).map(str::to_owned)
    };
    let hostname: Vec<String> = members.iter().filter_map(host).collect();
    let mut namesakes = Vec::new();
    if !hostname.is_empty() {
        let filter = api::MachineFilter { hostname, ..without(tag) };
        namesakes = cx.machines().list(&filter).await?;
    }
    let mut members = members.to_vec();
    members.retain(|member| {
        let host = host(member);
        namesakes.iter().all(|machine| host.as_ref() != Some(&machine.hostname))
    });
    let mut members = existing(cx, &members).await?;
    let untagged = among(cx, &ids(&members), without(tag)).await?;
    members.retain(|member| !untagged.contains(member.key().as_str()));
    Ok(members)
}

/// Those of `ids` that do not carry the tag.
pub async fn lacking(cx: &Context, tag: &str, ids: &Ids) -> Result<Ids> {
    among(cx, ids, without(tag)).await
}

/// Tags the machines in `lacking`, and untags those in `remove`.
pub async fn change(cx: &Context, tag: &str, lacking: &Ids, remove: &Ids) -> Result<()> {
    if !lacking.is_empty() || !remove.is_empty() {
        let list = |ids: &Ids| Vec::from_iter(ids.iter().cloned());
        let reply = cx.maas().tags().update_nodes(tag, &list(lacking), &list(remove)).await;
        lacking.iter().chain(remove).for_each(|id| cx.machines().forget(id));
        reply?;

        let with = api::MachineFilter { tags: vec![tag.to_owned()], ..Default::default() };
        let mut ignored = among(cx, lacking, without(tag)).await?;
        ignored.extend(among(cx, remove, with).await?);
        if !ignored.is_empty() {
            let machines = list(&ignored).join(", ");
            let detail = format!("MAAS accepted the change of tag {tag}, but not for {machines}.");
            return Err(Diagnostic::error("MAAS did not apply machines", detail));
        }
    }
    Ok(())
}

fn without(tag: &str) -> api::MachineFilter {
    api::MachineFilter { not_tags: vec![tag.to_owned()], ..Default::default() }
}

/// Those of `ids` that pass the filter.
async fn among(cx: &Context, ids: &Ids, filter: api::MachineFilter) -> Result<Ids> {
    if ids.is_empty() {
        // No id would mean the whole fleet.
        return Ok(Ids::new());
    }
    let filter = api::MachineFilter { id: ids.iter().cloned().collect(), ..filter };
    Ok(cx.machines().list_each(&filter).await?.into_iter().map(|it| it.summary.system_id).collect())
}
