mod plan;

use crate::prelude::*;
use crate::shared::listing::OnFabric;
use crate::shared::vids::HOW_TO_RENUMBER;
use maas::{DEFAULT_MTU, NO_SPACE};

/// A VLAN on a fabric.
///
/// `vid = 0` manages the fabric's untagged VLAN, which destroy leaves in place with its earlier
/// values. Destroy is refused while subnets, interfaces or relays use the VLAN, since MAAS would
/// silently move or delete them.
#[derive(Resource)]
#[tf(name = "vlan", subcategory = "Networking", finds, parts(vid))]
#[tf(reads = View, writes = api::VlanParams)]
pub struct Vlan {
    /// The VLAN's database id, which is not its VID.
    #[tf(identity, from = Id(it.vlan.id))]
    id: Computed<Id<VlanId>>,
    /// The fabric's id or name.
    #[tf(replace, key, from = to::Fabric::of(&it.vlan))]
    fabric: Ref<to::Fabric>,
    /// The 802.1Q tag, unique within the fabric. Only a change to or from 0 replaces the resource.
    /// Any other renumbers the VLAN in place: its subnets, DHCP, interfaces and addresses stay, and
    /// interfaces keep their names. A VID that another VLAN has fails the plan.
    #[tf(replace, key, range = 0..=4094, from = it.vlan.vid)]
    vid: i64,
    /// A label of letters, digits, spaces, `_` and `-`. The untagged VLAN is always called `untagged`.
    #[tf(update, from = it.vlan.name)]
    name: Option<Label>,
    /// Free text. MAAS never shows it again, so drift is not seen.
    #[tf(update, unrevealed)]
    description: Option<Text>,
    /// Largest packet in bytes. MAAS's default is 1500.
    #[tf(update, range = 552..=65535, clearable, from = it.vlan.mtu)]
    mtu: Option<i64>,
    /// The space's id or name. `""` or `undefined` for none.
    #[tf(update)]
    space: Option<Ref<to::Space>>,
    /// Whether MAAS serves DHCP here. That needs a dynamic range, which a new VLAN cannot have, so
    /// prefer `maas_vlan_dhcp`. Do not set both.
    #[tf(update, from = it.vlan.dhcp_on)]
    dhcp_on: Option<bool>,
    /// Database id of the VLAN whose DHCP server answers for this one. 0 makes sure that there is no
    /// relay. For any other value prefer `maas_vlan_dhcp`, and do not set both.
    #[tf(update, from = VlanOrNone(it.vlan.relay_vlan.as_ref().map(|to| to.id)))]
    relay_vlan: Option<VlanOrNone>,
}

/// MAAS gives a VLAN's space by name only.
pub struct View {
    vlan: api::Vlan,
    space: Ref<to::Space>,
}

async fn view(cx: &Context, vlan: api::Vlan) -> Result<View> {
    let space = if vlan.space == NO_SPACE {
        Ref::named(NO_SPACE, NO_SPACE, [String::new()])
    } else {
        let spaces = cx.lists().all::<api::Space>().await?;
        let space = spaces.iter().find(|space| space.name == vlan.space);
        Ref::named(&vlan.space, space.map_or(vlan.space.clone(), |it| it.id.to_string()), [])
    };
    Ok(View { vlan, space })
}

impl Vlan {
    /// Shows what MAAS falls back to as cleared, where the configuration cleared it.
    async fn view(&self, cx: &Context, mut vlan: api::Vlan) -> Result<View> {
        if self.mtu == Some(0) && vlan.mtu == DEFAULT_MTU {
            vlan.mtu = 0;
        }
        if self.name.as_deref() == Some("") && vlan.name == Some(vlan.vid.to_string()) {
            vlan.name = None;
        }
        view(cx, vlan).await
    }

    async fn space_id(&self, cx: &Context) -> Result<Option<String>> {
        Ok(match self.space.as_ref().map(Ref::key).as_deref() {
            None => None,
            Some("" | NO_SPACE) => Some(String::new()),
            Some(space) => Some(to::Space::get(cx, space).await.at(Self::SPACE)?.id.to_string()),
        })
    }
}

impl Lifecycle<Maas> for Vlan {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let is_renamed = config.get(Self::NAME).is_some_and(|name| &*name != "untagged");
        if config.get(Self::VID) == Some(0) && is_renamed {
            let reason = "MAAS always calls the VLAN with VID 0 \"untagged\". Remove `name`.";
            return Err(Diagnostic::error("Invalid name", reason).at(Self::NAME));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        plan::delete(cx, prior).await
    }

    fn is_permanent(&self) -> bool {
        self.vid == 0
    }

    fn needs(&self) -> Vec<String> {
        let fabric = self.fabric.id().filter(|_| self.dhcp_on == Some(true));
        Vec::from_iter(fabric.map(|fabric| things::dhcp(fabric, self.vid)))
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let fabric = to::Fabric::get(cx, &want.fabric.key()).await.at(Self::FABRIC)?;
        let mut listed = fabric.vlans.into_iter().find(|vlan| vlan.vid == want.vid);
        if listed.is_some() && !cx.is_planning() {
            // The list may be as old as the run.
            listed = cx.maas().vlans().with_vid(fabric.id, want.vid).await?;
        }
        let Some(vlan) = listed else { return Ok(None) };
        let found = want.view(cx, vlan).await?;
        Ok(Some(if want.vid == 0 {
            Existing::UseAndKeep(found)
        } else {
            Existing::Conflict(found)
        }))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let fabric = to::Fabric::get(cx, &want.fabric.key()).await.at(Self::FABRIC)?;
        let params = api::VlanParams { space: want.space_id(cx).await?, ..want.params() };
        let vlan = cx.maas().vlans().create(fabric.id, &params).await?;
        Self::checkpoint(cx, &View { vlan: vlan.clone(), space: Ref::to(&vlan.space, [""; 0]) });
        want.view(cx, vlan).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let Some(vlan) = cx.network().find_vlan(prior.id.get()?).await? else { return Ok(None) };
        prior.view(cx, vlan).await.map(Some)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let space = change.want.space_id(cx).await?.filter(|_| change.has(Self::SPACE));
        let (id, mut params) =
            (change.prior.id.get()?, api::VlanParams { space, ..change.params() });
        cx.coming().forget_renumbering(id);
        // If this run has destroyed a `maas_vlan_dhcp`, that cleared the racks, which DHCP needs.
        if params.dhcp_on == Some(true)
            && let Some(before) = cx.dhcp().before_turning_off(id)
        {
            cx.enter(things::dhcp(before.fabric_id, before.vid), Relation::Made);
            params.primary_rack_controller = before.primary_rack.map(|id| id.to_string());
            params.secondary_rack_controller = before.secondary_rack.map(|id| id.to_string());
        }
        let vlan = cx.maas().vlans().update(id, &params).await.map_err(|error| {
            let lacks_rack = error.problems().iter().any(|it| it.message.contains("primary rack"));
            let error = Diagnostic::from(error);
            let advice = "Use a `maas_vlan_dhcp`, which names the rack, instead of `dhcp_on`.";
            if lacks_rack { error.note(advice).at(Self::DHCP_ON) } else { error }
        })?;
        let dhcp = |vid| things::dhcp(vlan.fabric_id, vid);
        if vlan.vid != change.prior.vid && cx.owns(&dhcp(change.prior.vid)) {
            cx.forget(&dhcp(change.prior.vid));
            cx.enter(dhcp(vlan.vid), Relation::Made);
        }
        change.want.view(cx, vlan).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        cx.wait_for_company().await;
        let freed = cx.once_free(|| async { Ok(cx.usage().of_vlan(id).await?.require_none()?) });
        freed.await.map_err(|error| match error.is(STILL_IN_USE) {
            true => error.note(HOW_TO_RENUMBER),
            false => error,
        })?;
        Ok(cx.maas().vlans().delete(id).await?)
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        // DHCP is its own to turn off if it took the place of a `maas_vlan_dhcp`.
        if let Some(fabric) = prior.fabric.id()
            && cx.owns(&things::dhcp(fabric, prior.vid))
            && let Some(vlan) = cx.maas().vlans().find(id).await?
        {
            cx.dhcp().turn_off(vlan).await?;
        }
        cx.usage().ignore_vlan(id);
        Ok(())
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let vlan = match id.rsplit_once(':') {
            Some((fabric, vlan)) => {
                to::Vlan::get(cx, Some(&to::Fabric::get(cx, fabric).await?), vlan).await?
            }
            None if id.parse::<VlanId>().is_ok() => to::Vlan::get(cx, None, id).await?,
            None => return Err(bad_import_id(id, "a database id, or FABRIC:VID")),
        };
        view(cx, vlan).await
    }
}

impl Listed<Maas> for Vlan {
    type Filter = OnFabric;

    async fn list(cx: &Context, filter: &OnFabric) -> Result<Vec<(String, View)>> {
        let mut listed = Vec::new();
        for vlan in filter.vlans(cx).await? {
            listed.push((format!("{}:{}", vlan.fabric, vlan.vid), view(cx, vlan).await?));
        }
        Ok(listed)
    }

    async fn generate(_: &Context, view: &View, config: &mut Generated<Self>) -> Result<()> {
        // These are for `maas_vlan_dhcp`.
        config.omit(Self::DHCP_ON);
        config.omit(Self::RELAY_VLAN);
        config.omit_if(Self::NAME, view.vlan.vid == 0);
        config.omit_if(Self::SPACE, view.vlan.space == NO_SPACE);
        Ok(())
    }
}
