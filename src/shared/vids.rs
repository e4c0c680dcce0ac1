//! Lets a resource that names its VLAN by VID stay on that VLAN when it is renumbered.

use crate::prelude::*;
use plugin::model::Key;

/// What a new VID names, seen from a resource that is on a VLAN already.
#[derive(Clone, Copy, PartialEq)]
pub enum Meant {
    /// That VLAN, now or once the run has renumbered it.
    Own,
    Another,
    Nothing,
}

pub async fn meant(cx: &Context, own: VlanId, vid: i64) -> Result<Meant> {
    let fabrics = cx.network().fabrics().await?;
    let vlans = || fabrics.iter().flat_map(|fabric| &fabric.vlans);
    let Some(vlan) = vlans().find(|vlan| vlan.id == own) else { return Ok(Meant::Another) };
    let renumbered = cx.coming().renumbered_to(vlan.fabric_id, vid);
    // A VLAN of another fabric counts, since the same plan may move an interface's parent there.
    let is_anothers =
        renumbered.is_some() || cx.coming().adds_vlan(vid) || vlans().any(|it| it.vid == vid);
    Ok(match is_anothers {
        _ if vlan.vid == vid || renumbered == Some(own) => Meant::Own,
        true => Meant::Another,
        false => Meant::Nothing,
    })
}

/// Plans a change of the VID in place, unless it names another VLAN than `own`. Gives the new VID
/// if the resource stays.
pub async fn follow<R>(
    cx: &Context,
    plan: &mut Plan<R>,
    key: Key<R, i64>,
    own: Option<VlanId>,
) -> Result<Option<i64>> {
    let vid = plan.config.get(key).filter(|_| plan.has(key));
    let Some((vid, own)) = vid.zip(own) else { return Ok(None) };
    let meant = meant(cx, own, vid).await?;
    if meant == Meant::Another {
        return Ok(None);
    }
    plan.spare(key);
    if plan.replaces() {
        return Ok(None);
    }
    if meant == Meant::Nothing {
        cx.warn(not_renumbered(vid).at(key));
    }
    Ok(Some(vid))
}

/// For the update that [`follow`] has planned.
pub async fn require_renumbered(cx: &Context, own: VlanId, vid: i64) -> Result<()> {
    match still_there(cx.maas().vlans().find(own).await?)?.vid == vid {
        true => Ok(()),
        false => Err(not_renumbered(vid).note("Nothing was changed.")),
    }
}

fn not_renumbered(vid: i64) -> Diagnostic {
    let detail = format!(
        "This resource's VLAN does not have the VID {vid}, and the apply needs it to. If this \
         configuration renumbers that VLAN or creates another, refer to the `vid` of its \
         `maas_vlan`, so that Terraform applies that first."
    );
    Diagnostic::error("Unknown VLAN", detail)
}

/// For a VLAN that is deleted while it is in use.
pub const HOW_TO_RENUMBER: &str = "If the VLAN is only to get another VID, its resource must keep \
    its address: add a `moved` block from the old `for_each` key to the new, or in modules/site set \
    `original_vid`.";

/// For a plan that keeps a subnet, and deletes the VLAN that it is on.
pub fn stranded(cidr: &str, vid: i64) -> Diagnostic {
    let detail = format!(
        "This plan deletes VLAN {vid} and keeps the subnet {cidr}, which is on it. Terraform deletes \
         a VLAN before it moves what depends on it, so move the subnet in an apply of its own."
    );
    Diagnostic::error("The subnet's VLAN would be deleted", detail).note(HOW_TO_RENUMBER)
}
