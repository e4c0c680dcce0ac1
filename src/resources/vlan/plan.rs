//! Plans a new VID, and refuses a create that MAAS would never carry out.

use super::Vlan;
use crate::prelude::*;
use crate::shared::vids;
use plugin::Fate;

pub async fn adjust(cx: &Context, plan: &mut Plan<Vlan>) -> Result<()> {
    match plan.prior.as_ref().map(|prior| prior.id.get()).transpose()? {
        None => create(cx, plan).await,
        Some(id) if plan.has(Vlan::VID) && !plan.has(Vlan::FABRIC) => renumber(cx, plan, id).await,
        Some(_) => Ok(()),
    }
}

/// Warns of each kept subnet that was planned earlier. A later one finds the VLAN's fate itself.
pub async fn delete(cx: &Context, prior: &Vlan) -> Result<()> {
    let id = prior.id.get()?;
    if !cx.own_relation().is_owned() || prior.vid == 0 {
        return Ok(());
    }
    cx.note_fate(Fate::Deleted);
    if cx.fate(&things::vlan(id)) == Some(Fate::Kept) || cx.coming().adds_vlan(prior.vid) {
        return Ok(());
    }
    for subnet in cx.network().subnets().await?.iter().filter(|it| it.vlan.id == id) {
        if cx.fate(&things::subnet(subnet.id)) == Some(Fate::Kept) {
            warn_always_if_refused::<()>(cx, Err(vids::stranded(&subnet.cidr, prior.vid)));
        }
    }
    Ok(())
}

async fn create(cx: &Context, plan: &Plan<Vlan>) -> Result<()> {
    let replaced = cx.replaced_object();
    if let Some(id) = replaced.and_then(|it| it.strip_prefix("vlan ")?.parse().ok()) {
        cx.coming().forget_renumbering(id);
    }
    let vid = plan.config.get(Vlan::VID);
    let fabric = plan.config.get(Vlan::FABRIC).map(|it| it.spelling());
    cx.coming().change_site(|site| site.vlans.push((fabric, vid)));
    let Some(vid) = vid.filter(|vid| *vid != 0) else { return Ok(()) };
    if plan.config.get(Vlan::DHCP_ON) != Some(true) {
        return Ok(());
    }
    if cx.settings().adopt_existing {
        let Some(name) = plan.config.get(Vlan::FABRIC) else { return Ok(()) };
        let fabric = cx.lists().named::<api::Fabric>(&name.key()).await.at(Vlan::FABRIC)?;
        let own = cx.replaced_object();
        let is_adopted = |it: &api::Vlan| it.vid == vid && own != Some(format!("vlan {}", it.id));
        if fabric.is_some_and(|fabric| fabric.vlans.iter().any(is_adopted)) {
            return Ok(());
        }
    }
    let detail = "DHCP needs a dynamic IP range, which a new VLAN cannot have yet. Remove `dhcp_on`, \
                  and add a `maas_vlan_dhcp`. If MAAS has this VLAN already, import it.";
    Err(Diagnostic::error("A new VLAN cannot have DHCP", detail).at(Vlan::DHCP_ON))
}

async fn renumber(cx: &Context, plan: &mut Plan<Vlan>, id: VlanId) -> Result<()> {
    let fabrics = cx.network().fabrics().await?;
    let vlans = || fabrics.iter().flat_map(|fabric| &fabric.vlans);
    let Some(own) = vlans().find(|vlan| vlan.id == id) else { return Ok(()) };
    let others = || vlans().filter(|it| it.fabric_id == own.fabric_id && it.id != id);
    let vid = plan.config.get(Vlan::VID);
    // MAAS would let the untagged VLAN, which is a fabric's oldest, take a VID, and so leave the
    // fabric without one. VID 0 therefore always names that object, and no other VID does.
    let is_oldest = others().all(|other| other.id > id);
    if own.vid == 0 && vid != Some(0) || vid == Some(0) && !is_oldest {
        return Ok(());
    }
    plan.spare(Vlan::VID);
    if own.name == Some(own.vid.to_string()) || vid == Some(0) {
        // MAAS shows a name that it works out from the VID.
        plan.recompute(Vlan::NAME);
    }
    let Some(vid) = vid else { return Ok(()) };
    let is_promised = cx.coming().renumbered_to(own.fabric_id, vid).is_some_and(|it| it != id);
    if is_promised || others().any(|other| other.vid == vid) {
        let detail = format!(
            "VLAN {} cannot get the VID {vid}, which another VLAN of that fabric has or is getting. \
             To swap two VIDs, first apply a spare one on one side. If that VLAN is to go, first \
             apply its removal with the old VID here. If a `count` has shifted, use `for_each`, or \
             add `moved` blocks so that each resource keeps its VLAN. Nothing was changed.",
            own.label()
        );
        return Err(Diagnostic::error("The VID is taken", detail).at(Vlan::VID));
    }
    cx.coming().renumber(own, vid);
    Ok(())
}
