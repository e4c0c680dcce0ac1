//! The machines that a tag resource lists.

use std::collections::BTreeSet;

use futures_util::future::{join_all, try_join_all};

use crate::prelude::*;

/// Up to this many machines cost MAAS less to read, among the run's others, than one list of its own.
const FEW: usize = 6;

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
    if members.len() <= FEW {
        let carries = async |member: &Member| {
            let machine = cx.machines().get(&SystemId::new(member.id()?)).await.ok()??;
            let is_named_so = host(member).is_none_or(|name| name == machine.hostname);
            (is_named_so && machine.tag_names.iter().any(|name| name == tag)).then_some(())
        };
        if join_all(members.iter().map(carries)).await.iter().all(Option::is_some) {
            return Ok(members.to_vec());
        }
    }
    let hostname: Vec<String> = members.iter().filter_map(host).collect();
    let mut untagged_by_name = Vec::new();
    if !hostname.is_empty() {
        let filter =
            api::MachineFilter { hostname, not_tags: vec![tag.to_owned()], ..Default::default() };
        untagged_by_name = cx.machines().list(&filter).await?;
    }
    let mut members = members.to_vec();
    members.retain(|member| {
        let host = host(member);
        untagged_by_name.iter().all(|machine| host.as_ref() != Some(&machine.hostname))
    });
    let mut members = existing(cx, &members).await?;
    let untagged = cx.tags().lacking(tag, &ids(&members)).await?;
    members.retain(|member| !untagged.contains(member.key().as_str()));
    Ok(members)
}
