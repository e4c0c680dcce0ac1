//! Which VLAN the arguments `fabric`, `vlan` and `vid` put a subnet on.

use super::Subnet;
use crate::prelude::*;
use crate::shared::vids::{self, Meant};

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
