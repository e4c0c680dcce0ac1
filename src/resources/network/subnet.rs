use super::subnet_ranges::{self, NestedRange};
use super::{in_use, overlaps, renumbering};
use crate::prelude::*;

/// An IPv4 or IPv6 subnet on a VLAN.
///
/// Without `vlan` or `vid` it goes on the untagged VLAN of `fabric`, or of MAAS's default fabric.
/// Destroy is refused while links, reserved addresses, routes or ranges that it does not own are
/// in it, since MAAS would silently delete them.
#[derive(Resource)]
#[tf(name = "subnet", subcategory = "Networking", parts(ip_ranges))]
#[tf(reads = View, writes = api::SubnetParams)]
pub struct Subnet {
    /// The subnet's id.
    #[tf(identity, from = Id(it.subnet.id))]
    id: Computed<Id<SubnetId>>,
    /// The network, such as `192.0.2.0/24`. Host bits are ignored. It may not overlap another subnet,
    /// nor change so that addresses, ranges or links are left outside it.
    #[tf(update, key, names = to::Subnet, from = it.subnet.cidr)]
    cidr: Cidr,
    /// A label of letters, digits, spaces and `_-.:/`. MAAS's default is the CIDR.
    #[tf(update, follows(cidr), from = it.subnet.name)]
    name: Option<SubnetName>,
    /// Free text.
    #[tf(update, from = it.subnet.description)]
    description: Option<Text>,
    /// The fabric's id or name.
    #[tf(update, follows(vlan), from = to::Fabric::of(&it.subnet.vlan))]
    fabric: Option<Ref<to::Fabric>>,
    /// The VLAN's database id. With `fabric` it may be a VID, unless that could mean two VLANs.
    #[tf(update, follows(fabric, vid), from = Ref::<to::Vlan>::to(it.subnet.vlan.id, [it.subnet.vlan.vid]))]
    vlan: Option<Ref<to::Vlan>>,
    /// The VID of the VLAN on `fabric`.
    #[tf(update, unsent, range = 0..=4094, requires(fabric), follows(fabric, vlan), from = it.subnet.vlan.vid)]
    vid: Option<i64>,
    /// The default gateway: an address in the subnet, or a link-local IPv6 one.
    #[tf(update, clearable, from = it.subnet.gateway_ip)]
    gateway_ip: Option<Ip>,
    /// The resolvers that machines are given, in order.
    #[tf(update, from = it.subnet.dns_servers)]
    dns_servers: Option<Vec<Ip>>,
    /// Whether MAAS hands out any free address. If not, it uses only the reserved ranges.
    #[tf(update, from = it.subnet.managed)]
    managed: Option<bool>,
    /// Whether machines may use MAAS's resolver.
    #[tf(update, default = true, from = it.subnet.allow_dns)]
    allow_dns: bool,
    /// Whether machines may use MAAS's proxy.
    #[tf(update, default = true, from = it.subnet.allow_proxy)]
    allow_proxy: bool,
    /// Reverse DNS: 0 for none, 1 for a zone, 2 for a zone with RFC 2317 glue.
    #[tf(update, default = 2, range = 0..=2, from = it.subnet.rdns_mode)]
    rdns_mode: i64,
    /// Ranges that belong to this resource. Others in the subnet are left alone, and so is one that
    /// was there before its block, unless the subnet was imported.
    #[tf(block, update, from = NestedRange::blocks(&it.ranges))]
    ip_ranges: Set<NestedRange>,
}

pub struct View {
    subnet: api::Subnet,
    /// Those that the `ip_ranges` blocks own.
    ranges: Vec<api::IpRange>,
}

impl From<api::Subnet> for View {
    fn from(subnet: api::Subnet) -> Self {
        Self { subnet, ranges: Vec::new() }
    }
}

impl Subnet {
    /// A subnet whose name is cleared is named after its CIDR.
    fn view(&self, mut subnet: api::Subnet, ranges: Vec<api::IpRange>) -> View {
        if self.name.as_deref() == Some("") && subnet.name == subnet.cidr {
            subnet.name.clear();
        }
        View { subnet, ranges }
    }

    /// The id of the VLAN that `fabric`, `vlan` and `vid` name together.
    async fn vlan_id(&self, cx: &Context) -> Result<Option<VlanId>> {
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

    /// Ranges of its own are no obstacle to a new CIDR if their blocks change too.
    async fn check_new_cidr(&self, cx: &Context, cidr: &Cidr, blocks_change: bool) -> Result<()> {
        let id = self.id.get()?;
        let moving = if blocks_change { subnet_ranges::owned(cx, id).await? } else { Vec::new() };
        renumbering::check(cx, id, cidr, &moving).await.at(Self::CIDR)
    }

    async fn users(&self, cx: &Context) -> Result<in_use::Users> {
        let owned = subnet_ranges::owned(cx, self.id.get()?).await?;
        in_use::subnet(cx, self.id.get()?, &owned).await
    }
}

impl Lifecycle<Maas> for Subnet {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let cidr = config.get(Self::CIDR);
        let gateway = config.get(Self::GATEWAY_IP).and_then(|gateway| gateway.address());
        if let Some((network, gateway)) = cidr.as_ref().and_then(Cidr::network).zip(gateway) {
            let is_link_local =
                matches!(gateway, std::net::IpAddr::V6(ip) if ip.is_unicast_link_local());
            if !(network.contains(&gateway) || is_link_local && network.addr().is_ipv6()) {
                let reason = format!("{gateway} is not inside {network}.");
                return Err(Diagnostic::error("Invalid gateway_ip", reason).at(Self::GATEWAY_IP));
            }
        }
        let blocks = config.blocks(Self::IP_RANGES);
        match blocks.iter().find_map(|block| NestedRange::fault(block, cidr.as_ref())) {
            Some(reason) => Err(Diagnostic::error("Invalid range", reason).at(Self::IP_RANGES)),
            None => Ok(()),
        }
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        if let Some(cidr) = plan.config.get(Self::CIDR).filter(|_| plan.prior.is_none()) {
            overlaps::plan_create(cx, &cidr).await?;
        }
        if let Some(prior) = plan.prior.as_ref().filter(|_| plan.has(Self::IP_RANGES)) {
            subnet_ranges::plan(cx, prior.id.get()?, plan.config.get(Self::IP_RANGES)).await?;
        }
        // The number passed for the present VLAN's VID, but without `fabric` it is a database id.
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

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let subnets = cx.network().subnets().await?;
        let found = subnets.iter().find(|it| it.cidr.parse().ok() == want.cidr.network());
        Ok(found.map(|it| Existing::Conflict(want.view(it.clone(), Vec::new()))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let params = api::SubnetParams { vlan: want.vlan_id(cx).await?, ..want.params() };
        let room = overlaps::make_room(cx, &want.cidr, None).await?;
        if !want.ip_ranges.is_empty() {
            cx.begin_steps().await?;
        }
        let made = cx.maas().subnets().create(&params).await;
        drop(room);
        let subnet =
            made.map_err(|error| Diagnostic::from(error).at_first_of([Self::CIDR.name()]))?;
        if want.ip_ranges.is_empty() {
            return Ok(want.view(subnet, Vec::new()));
        }
        Self::checkpoint(cx, &subnet.clone().into());
        let ranges = subnet_ranges::reconcile(cx, &subnet, &want.ip_ranges).await;
        Ok(want.view(subnet, ranges.at(Self::IP_RANGES)?))
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let (all, id) = (cx.network().subnets().await?, prior.id.get()?);
        let found =
            listed_or(all.iter().find(|it| it.id == id), cx.maas().subnets().find(id)).await?;
        let Some(subnet) = found else { return Ok(None) };
        let ranges = subnet_ranges::listed(cx, subnet.id, &prior.ip_ranges).await?;
        subnet_ranges::enter_found(cx, &ranges);
        Ok(Some(prior.view(subnet, ranges)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let (want, id, mut params) = (&change.want, change.prior.id.get()?, change.params());
        if change.has(Self::FABRIC) || change.has(Self::VLAN) || change.has(Self::VID) {
            params.vlan = want.vlan_id(cx).await?;
        }
        if params.name.as_deref() == Some("") {
            // MAAS would keep the old name.
            params.name = Some(want.cidr.to_string());
        }
        let subnet = if params == api::SubnetParams::default() {
            still_there(cx.maas().subnets().find(id).await?)?
        } else {
            let _room = if change.has(Self::CIDR) {
                let room = overlaps::make_room(cx, &want.cidr, Some(id)).await?;
                change.prior.check_new_cidr(cx, &want.cidr, change.has(Self::IP_RANGES)).await?;
                Some(room)
            } else {
                None
            };
            cx.maas().subnets().update(id, &params).await?
        };
        let mut ranges = subnet_ranges::listed(cx, id, &change.prior.ip_ranges).await?;
        if change.is_takeover() && cx.own_relation() == Relation::Made {
            // A killed run made the subnet, and some of its ranges.
            for range in subnet_ranges::listed(cx, id, &want.ip_ranges).await? {
                cx.enter(things::range(range.id), Relation::Made);
            }
        }
        if change.has(Self::IP_RANGES) {
            ranges =
                subnet_ranges::reconcile(cx, &subnet, &want.ip_ranges).await.at(Self::IP_RANGES)?;
        }
        Ok(want.view(subnet, ranges))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        cx.once_free(|| async { prior.users(cx).await?.refuse() }).await?;
        Ok(cx.maas().subnets().delete(prior.id.get()?).await?)
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let writer = super::ranges::Ranges::lock(cx).await?;
        for range in subnet_ranges::owned(cx, prior.id.get()?).await? {
            writer.delete(&range).await?;
        }
        Ok(())
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        Ok(to::Subnet::get(cx, id).await?.into())
    }
}

impl Listed<Maas> for Subnet {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, View)>> {
        let item = |it: &api::Subnet| (it.cidr.clone(), it.clone().into());
        Ok(cx.network().subnets().await?.iter().map(item).collect())
    }
}
