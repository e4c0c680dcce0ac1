//! Which VLAN the arguments `fabric`, `vlan` and `vid` put a subnet on.

use super::Subnet;
use crate::prelude::*;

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
