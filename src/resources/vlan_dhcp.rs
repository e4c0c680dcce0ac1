use crate::prelude::*;
use crate::shared::listing::OnFabric;
use crate::shared::vids;

/// Private state: the VLAN's database id, which stays when its VID changes.
const VLAN_ID: &str = "vlan_id";

/// DHCP on a VLAN, served by rack controllers or relayed to another VLAN.
///
/// It is a resource of its own because DHCP needs a dynamic range, which needs a subnet, which
/// needs the VLAN. Name the ranges in `ip_ranges`, so that they are made first and destroyed last.
/// Destroy turns DHCP off. Do not also set `dhcp_on` on the `maas_vlan`.
#[derive(Resource)]
#[tf(name = "vlan_dhcp", subcategory = "Networking", reads = View)]
pub struct VlanDhcp {
    /// `FABRIC_ID/VID`.
    #[tf(identity, from = format!("{}/{}", it.vlan.fabric_id, it.vlan.vid))]
    id: Computed<String>,
    /// The fabric's id.
    #[tf(replace, key, from = NumericId(it.vlan.fabric_id))]
    fabric: NumericId<FabricId>,
    /// The VLAN's VID, not its database id. The new VID of a renumbered VLAN replaces nothing, and
    /// DHCP stays on.
    #[tf(replace, key, range = 0..=4094, from = it.vlan.vid)]
    vlan: i64,
    /// Hostname or system id of the rack controller that serves DHCP. It needs an interface on a
    /// VLAN with this VID.
    #[tf(update, key, follows(relay_vlan), from = it.primary)]
    primary_rack_controller: Option<Ref<to::Rack>>,
    /// Hostname or system id of a second rack controller, for failover. `""` removes it.
    #[tf(update, follows(relay_vlan), from = it.secondary)]
    secondary_rack_controller: Option<Ref<to::Rack>>,
    /// Database id of the VLAN whose DHCP server answers for this one.
    #[tf(update, follows(primary_rack_controller), from = it.vlan.relay_vlan.as_ref().map(|to| NumericId(to.id)))]
    relay_vlan: Option<VlanOrNone>,
    /// Ids of dynamic ranges on this VLAN. They are checked, not sent: MAAS serves all of them.
    #[tf(update, unread)]
    ip_ranges: Option<Set<NumericId<IpRangeId>>>,
    /// Ids of subnets on this VLAN that must each have a dynamic range. Checked, not sent.
    #[tf(update, unread)]
    subnets: Option<Set<NumericId<SubnetId>>>,
}

pub struct View {
    vlan: api::Vlan,
    primary: Option<Ref<to::Rack>>,
    secondary: Option<Ref<to::Rack>>,
}

/// MAAS keeps the racks when DHCP is turned off. They are hidden then, so that the plan shows drift.
async fn view(cx: &Context, vlan: api::Vlan) -> Result<View> {
    cx.remember(VLAN_ID, vlan.id);
    if !vlan.dhcp_on {
        return Ok(View { vlan, primary: None, secondary: None });
    }
    let racks = cx.lists().all::<api::RackController>().await?;
    let rack = |id: &SystemId| {
        let known = racks.iter().filter(|rack| rack.system_id == *id);
        Ref::to(id, known.flat_map(|rack| [&rack.hostname, &rack.fqdn]))
    };
    let (primary, secondary) = (vlan.primary_rack.as_ref(), vlan.secondary_rack.as_ref());
    Ok(View { primary: primary.map(rack), secondary: secondary.map(rack), vlan })
}

fn ids<T: Copy>(set: &Option<Set<NumericId<T>>>) -> impl Iterator<Item = T> {
    set.as_deref().unwrap_or_default().iter().map(|id| id.0)
}

impl VlanDhcp {
    /// The VLAN that the resource was last seen on, or else the one that has its VID.
    fn own<'a>(&self, cx: &Context, fabrics: &'a [api::Fabric]) -> Option<&'a api::Vlan> {
        let vlans = &fabrics.iter().find(|fabric| fabric.id == self.fabric.0)?.vlans;
        let known = cx.recall::<VlanId>(VLAN_ID);
        let by_vid = || vlans.iter().find(|vlan| vlan.vid == self.vlan);
        vlans.iter().find(|vlan| Some(vlan.id) == known).or_else(by_vid)
    }

    /// The VLAN that has the VID now.
    async fn find_vlan(&self, cx: &Context) -> Result<Option<api::Vlan>> {
        Ok(cx.maas().vlans().with_vid(self.fabric.0, self.vlan).await?)
    }

    /// Like [`find_vlan`](Self::find_vlan), but it is an error if there is none.
    async fn get_vlan(&self, cx: &Context) -> Result<api::Vlan> {
        if let Some(vlan) = self.find_vlan(cx).await? {
            return Ok(vlan);
        }
        let fabric = cx.maas().fabrics().find(self.fabric.0).await?;
        let fabric = fabric.ok_or_else(|| missing::<to::Fabric>(self.fabric.0).at(Self::FABRIC))?;
        to::Vlan::with_vid(&fabric, self.vlan).at(Self::VLAN)
    }

    async fn check_ranges(&self, cx: &Context, vlan: &api::Vlan) -> Result<()> {
        let serves = |it: &api::IpRange| it.r#type.is_dynamic() && it.subnet.vlan.id == vlan.id;
        let refuse = |what: String| {
            Diagnostic::error("No dynamic range", format!("{what} on VLAN {}.", vlan.label()))
        };
        // Each change of a VLAN outdates the list of ranges, so it is read only as a last resort.
        let mut with_range = Vec::new();
        for id in ids(&self.ip_ranges) {
            let Some(range) = cx.maas().ip_ranges().find(id).await?.filter(serves) else {
                let what = format!("IP range {id} is not a dynamic range");
                return Err(refuse(what).at(Self::IP_RANGES));
            };
            with_range.push(range.subnet.id);
        }
        for id in ids(&self.subnets).filter(|id| !with_range.contains(id)) {
            if !cx.network().ranges().await?.iter().any(|it| it.subnet.id == id && serves(it)) {
                return Err(refuse(format!("Subnet {id} has no dynamic range")).at(Self::SUBNETS));
            }
        }
        Ok(())
    }

    async fn request(&self, cx: &Context) -> Result<api::VlanParams> {
        let Some(primary) = self.primary_rack_controller.as_ref().filter(|it| !it.is_empty())
        else {
            let id = self.relay_vlan.map_or(0, u64::from);
            let relay = match cx.maas().vlans().find(VlanId(id)).await? {
                Some(relay) => relay,
                None => to::Vlan::get(cx, None, &id.to_string()).await.at(Self::RELAY_VLAN)?,
            };
            return Ok(api::VlanParams {
                relay_vlan: Some(Some(relay.id)),
                ..api::VlanParams::without_dhcp()
            });
        };
        let primary = to::Rack::get(cx, &primary.key()).await.at(Self::PRIMARY_RACK_CONTROLLER)?;
        let secondary = match &self.secondary_rack_controller {
            None => None,
            Some(none) if none.is_empty() => Some(String::new()),
            Some(rack) => {
                let rack = to::Rack::get(cx, &rack.key()).await;
                Some(rack.at(Self::SECONDARY_RACK_CONTROLLER)?.system_id.to_string())
            }
        };
        Ok(api::VlanParams {
            dhcp_on: Some(true),
            primary_rack_controller: Some(primary.system_id.to_string()),
            secondary_rack_controller: secondary,
            ..Default::default()
        })
    }

    async fn serve(&self, cx: &Context, vlan: api::Vlan) -> Result<View> {
        let served = cx.maas().vlans().update(vlan.id, &self.request(cx).await?).await;
        let served = served.map_err(|error| {
            let advice = "A rack controller can serve only a VID on which it has an interface.";
            match error.fields().first().copied() {
                Some("primary_rack") => {
                    Diagnostic::from(error).note(advice).at(Self::PRIMARY_RACK_CONTROLLER)
                }
                Some("secondary_rack") => {
                    Diagnostic::from(error).note(advice).at(Self::SECONDARY_RACK_CONTROLLER)
                }
                _ => Diagnostic::from(error).at_first_of([Self::VLAN.name()]),
            }
        })?;
        Self::checkpoint(cx, &View { vlan: served.clone(), primary: None, secondary: None });
        view(cx, served).await
    }
}

impl Lifecycle<Maas> for VlanDhcp {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let (primary, secondary) = (Self::PRIMARY_RACK_CONTROLLER, Self::SECONDARY_RACK_CONTROLLER);
        if !config.is_known(primary) || !config.is_known(Self::RELAY_VLAN) {
            return Ok(());
        }
        let names = |key| config.get(key).is_some_and(|rack: Ref<to::Rack>| !rack.is_empty());
        if names(primary) == config.get(Self::RELAY_VLAN).is_some_and(|relay| relay.0.is_some()) {
            let reason = "Set either `primary_rack_controller` or `relay_vlan`.";
            return Err(Diagnostic::error("DHCP needs a rack or a relay", reason).at(primary));
        }
        let spelled =
            |key| config.get(key).map(|rack: Ref<to::Rack>| rack.spelling().to_lowercase());
        if names(secondary) && spelled(secondary) == spelled(primary) {
            let reason = "The primary and secondary rack must be different.";
            return Err(Diagnostic::error("One rack is named twice", reason).at(secondary));
        }
        if names(secondary) && !names(primary) {
            let reason = "`secondary_rack_controller` needs `primary_rack_controller` too.";
            return Err(Diagnostic::error("A relay has no racks", reason).at(secondary));
        }
        Ok(())
    }

    /// Tells the engine that this needs `dhcp_on`, so that the destroy of a `maas_vlan` does not put
    /// that back. `needs` cannot do it, since the state lacks the VLAN's id.
    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let Some(prior) = plan.prior.as_ref().filter(|_| !plan.has(Self::FABRIC)) else {
            return Ok(());
        };
        let (fabric, fabrics) = (prior.fabric.0, cx.network().fabrics().await?);
        let own = prior.own(cx, &fabrics).map(|vlan| vlan.id);
        if let Some(vid) = vids::follow(cx, plan, Self::VLAN, own).await? {
            plan.set(Self::ID, format!("{fabric}/{vid}"));
        }
        if plan.replaces() {
            return Ok(());
        }
        cx.plan_to_keep(Vec::from_iter(own.map(things::dhcp_switch)), false).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        if cx.settings().adopt_existing
            && !cx.is_planning()
            && let Some(vlan) = want.find_vlan(cx).await?
        {
            cx.need([things::dhcp_switch(vlan.id)]).await?;
        }
        let Some(vlan) = want.find_vlan(cx).await?.filter(api::Vlan::has_dhcp) else {
            return Ok(None);
        };
        Ok(Some(Existing::Conflict(view(cx, vlan).await?)))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let vlan = want.get_vlan(cx).await?;
        cx.need([things::dhcp_switch(vlan.id)]).await?;
        want.check_ranges(cx, &vlan).await?;
        want.serve(cx, vlan).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let fabrics = cx.network().fabrics().await?;
        let vlan = match prior.own(cx, &fabrics) {
            Some(vlan) => Some(vlan.clone()),
            None => prior.find_vlan(cx).await?,
        };
        let Some(vlan) = vlan else { return Ok(None) };
        view(cx, vlan).await.map(Some)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        if let Some(own) = cx.recall(VLAN_ID).filter(|_| change.has(Self::VLAN)) {
            vids::require_renumbered(cx, own, change.want.vlan).await.at(Self::VLAN)?;
            cx.move_to(cx.own_relation());
        }
        let vlan = change.want.get_vlan(cx).await?;
        change.want.check_ranges(cx, &vlan).await?;
        let racks = [Self::PRIMARY_RACK_CONTROLLER, Self::SECONDARY_RACK_CONTROLLER];
        if racks.into_iter().any(|key| change.has(key)) || change.has(Self::RELAY_VLAN) {
            change.want.serve(cx, vlan).await
        } else {
            view(cx, vlan).await
        }
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let known = match cx.recall(VLAN_ID) {
            Some(id) => cx.maas().vlans().find(id).await?,
            None => None,
        };
        let own = match known.filter(|vlan| vlan.fabric_id == prior.fabric.0) {
            None => prior.find_vlan(cx).await?,
            known => known,
        };
        let Some(vlan) = own else { return Ok(()) };
        Ok(cx.dhcp().turn_off(vlan).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let parts = id.rsplit_once(['/', ':']).and_then(|(f, vid)| Some((f, vid.parse().ok()?)));
        let (fabric, vid) = parts.ok_or_else(|| bad_import_id(id, "FABRIC/VID"))?;
        view(cx, to::Vlan::with_vid(&to::imported(cx, fabric).await?, vid)?).await
    }
}

impl Listed<Maas> for VlanDhcp {
    type Filter = OnFabric;

    async fn list(cx: &Context, filter: &OnFabric) -> Result<Vec<(String, View)>> {
        let mut listed = Vec::new();
        for vlan in filter.vlans(cx).await?.into_iter().filter(api::Vlan::has_dhcp) {
            listed.push((format!("{}/{}", vlan.fabric, vlan.vid), view(cx, vlan).await?));
        }
        Ok(listed)
    }
}
