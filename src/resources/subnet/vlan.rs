//! Which VLAN the arguments `fabric`, `vlan` and `vid` put a subnet on.

use super::Subnet;
use crate::prelude::*;
use crate::shared::vids::{self, Meant};
use plugin::Fate;

impl Subnet {
    /// The id of the VLAN that `fabric`, `vlan` and `vid` name together.
    pub(super) async fn vlan_id(&self, cx: &Context) -> Result<Option<VlanId>> {
        let fabric = match &self.fabric {
            Some(fabric) => Some(to::Fabric::get(cx, &fabric.key()).await.at(Self::FABRIC)?),
            None => None,
        };
        let vlan = match (&fabric, self.vlan.as_ref().map(Ref::spelling), self.vid) {
            (None, None, _) => return Ok(None),
            (Some(fabric), None, vid) => {
                to::Vlan::with_vid(fabric, vid.unwrap_or(0)).at(Self::VID)?
            }
            (Some(fabric), Some(named), Some(vid)) => {
                let vlan = to::Vlan::with_vid(fabric, vid).at(Self::VID)?;
                if ![vlan.id.to_string(), vid.to_string()].contains(&named) {
                    let reason =
                        format!("VID {vid} is VLAN {}, not {named}. Set only one.", vlan.id);
                    return Err(Diagnostic::error("vlan and vid disagree", reason).at(Self::VID));
                }
                vlan
            }
            (_, Some(named), _) => {
                to::Vlan::get(cx, fabric.as_ref(), &named).await.at(Self::VLAN)?
            }
        };
        Ok(Some(vlan.id))
    }

    /// Keeps `vlan` known where only its VID changes, since an unknown would replace what depends on it.
    pub(super) async fn follow_renumbering(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let is_only_vid = plan.has(Self::VID) && !plan.has(Self::FABRIC);
        let held = plan.prior.as_ref().and_then(|prior| prior.vlan.clone()).filter(|_| is_only_vid);
        if let Some((held, vid)) = held.zip(plan.config.get(Self::VID))
            && let Some(own) = held.id().and_then(|id| id.parse().ok())
            && vids::meant(cx, own, vid).await? == Meant::Own
        {
            plan.set(Self::VLAN, held);
        }
        Ok(())
    }

    /// Refuses a move from a deleted VLAN to a new one, as when a `for_each` key is the VID. That apply
    /// would remove the hosts' links, and then fail. Any other deleted VLAN gets a warning.
    pub(super) fn check_vlan_stays(cx: &Context, plan: &Plan<Self>) -> Result<()> {
        let Some(prior) = plan.prior.as_ref().filter(|_| !cx.is_applying()) else { return Ok(()) };
        let held = prior.vlan.as_ref().and_then(|vlan| vlan.id());
        let is_deleted = held.is_some_and(|id| cx.fate(&things::vlan(id)) == Some(Fate::Deleted));
        // Another resource may take the VLAN over, and an untagged one is never deleted.
        let vid = prior.vid.filter(|vid| is_deleted && *vid != 0 && !cx.coming().adds_vlan(*vid));
        let Some(vid) = vid else { return Ok(()) };
        let refusal = vids::stranded(&prior.cidr.to_string(), vid);
        if cx.plans_new("vlan") && (plan.has(Self::VLAN) || plan.has(Self::VID)) {
            let key = if plan.has(Self::VID) { Self::VID.name() } else { Self::VLAN.name() };
            let advice = "Nothing was changed. A provider cannot see `create_before_destroy` or `-replace`. \
                          With those, add the new VLAN and move the subnet first, and remove the old VLAN next.";
            return Err(refusal.note(advice).at_first_of([key]));
        }
        warn_always_if_refused::<()>(cx, Err(refusal));
        Ok(())
    }

    /// The engine takes a `vlan` that equals the present VLAN's VID as unchanged. Without `fabric`,
    /// though, the number is a database id, and so means another VLAN.
    pub(super) fn refuse_ambiguous_vlan(plan: &Plan<Self>) -> Result<()> {
        let held = plan.prior.as_ref().and_then(|prior| prior.vlan.as_ref()?.id());
        if let Some((named, held)) = plan.config.get(Self::VLAN).map(|it| it.spelling()).zip(held)
            && !(plan.has(Self::VLAN) || plan.config.is_set(Self::FABRIC) || named == held)
        {
            let reason = format!(
                "The subnet is on VLAN {held}, whose VID is {named}, but without `fabric` {named} \
                 is a database id. Set `fabric` and `vid` instead."
            );
            return Err(Diagnostic::error("Ambiguous VLAN", reason).at(Self::VLAN));
        }
        Ok(())
    }
}
