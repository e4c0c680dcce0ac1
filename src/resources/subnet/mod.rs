mod listing;
mod ranges;
mod vlan;

use crate::prelude::*;
use crate::shared::plain;

use ranges::NestedRange;

const BOOT_METHODS: &[&str] = &[
    "ipxe",
    "pxe",
    "uefi_amd64_tftp",
    "uefi_amd64_http",
    "uefi_ebc_tftp",
    "uefi_arm64_tftp",
    "uefi_arm64_http",
    "open-firmware_ppc64el",
    "powernv",
    "s390x",
    "s390x_partition",
];

/// An IPv4 or IPv6 subnet on a VLAN.
///
/// Without `vlan` or `vid` it goes on the untagged VLAN of `fabric`, or of MAAS's default fabric.
/// Destroy is refused while links, reserved addresses, routes, DHCP snippets or ranges that it does
/// not own are in it, since MAAS would silently delete them.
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
    /// Whether MAAS scans it for hosts, as often as its setting `active_discovery_interval` says.
    #[tf(update, from = it.subnet.active_discovery)]
    active_discovery: Option<bool>,
    /// The ways of booting that MAAS's DHCP does not answer here.
    #[tf(update, one_of = BOOT_METHODS, from = it.subnet.disabled_boot_architectures)]
    disabled_boot_architectures: Option<Set<String>>,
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

    /// Tells the instances that are planned later what the subnet becomes.
    fn announce(cx: &Context, plan: &Plan<Self>, cidr: Option<ipnet::IpNet>) {
        let (config, is_new) = (&plan.config, plan.prior.is_none());
        let names_vlan = config.is_set(Self::VLAN) || config.is_set(Self::VID);
        let is_placed = names_vlan || config.is_set(Self::FABRIC);
        let fabric = config.get(Self::FABRIC).map(|it| it.spelling());
        let gateway = config.get(Self::GATEWAY_IP);
        let subnet = fleet::ComingSubnet {
            id: plan.prior.as_ref().and_then(|prior| prior.id.get().ok()),
            cidr,
            name: config.get(Self::NAME).map(|it| it.to_string()),
            has_gateway: (config.is_set(Self::GATEWAY_IP))
                .then(|| gateway.is_none_or(|it| it.address().is_some())),
            moves: is_new || plan.has(Self::FABRIC) || plan.has(Self::VLAN) || plan.has(Self::VID),
            // MAAS's default fabric has the id 0.
            fabric: if is_placed { fabric } else { Some("0".to_owned()) },
            vlan: config.get(Self::VLAN).map(|it| it.spelling()),
            vid: if names_vlan { config.get(Self::VID) } else { Some(0) },
        };
        let blocks = config.blocks(Self::IP_RANGES);
        cx.coming().change_site(|site| {
            site.subnets.push(subnet);
            site.dynamic_ranges.extend(blocks.iter().filter_map(NestedRange::dynamic_span));
        });
    }

    fn network(&self) -> Result<ipnet::IpNet> {
        self.cidr.network().ok_or_else(|| Diagnostic::bug("a validated CIDR cannot be read"))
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
        let fault = blocks.iter().find_map(|block| NestedRange::fault(block, cidr.as_ref()));
        match fault.or_else(|| NestedRange::overlap(&blocks)) {
            Some(reason) => Err(Diagnostic::error("Invalid range", reason).at(Self::IP_RANGES)),
            None => Ok(()),
        }
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let network = plan.config.get(Self::CIDR).and_then(|cidr| cidr.network());
        if plan.acts() {
            Self::announce(cx, plan, network);
        }
        if let Some(network) = network.filter(|_| plan.prior.is_none()) {
            cx.subnets().check_replaceable(network).await?;
        }
        if let Some(prior) = plan.prior.as_ref().filter(|_| plan.has(Self::IP_RANGES)) {
            ranges::plan(cx, prior.id.get()?, plan.config.get(Self::IP_RANGES)).await?;
        }
        Self::check_vlan_stays(cx, plan)?;
        Self::follow_renumbering(cx, plan).await?;
        Self::refuse_ambiguous_vlan(plan)
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let found = plain::confirmed(cx, || async {
            let subnets = cx.network().subnets().await?;
            Ok(subnets.iter().find(|it| it.cidr.parse().ok() == want.cidr.network()).cloned())
        });
        Ok(found.await?.map(|it| Existing::Conflict(want.view(it, Vec::new()))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let params = api::SubnetParams { vlan: want.vlan_id(cx).await?, ..want.params() };
        let network = cx.subnets().claim(want.network()?).await?;
        if !want.ip_ranges.is_empty() {
            cx.begin_steps().await?;
        }
        let made = network.create_subnet(&params).await;
        let subnet =
            made.map_err(|error| Diagnostic::from(error).at_first_of([Self::CIDR.name()]))?;
        if want.ip_ranges.is_empty() {
            return Ok(want.view(subnet, Vec::new()));
        }
        Self::checkpoint(cx, &subnet.clone().into());
        let ranges = ranges::reconcile(cx, &subnet, &want.ip_ranges).await;
        Ok(want.view(subnet, ranges.at(Self::IP_RANGES)?))
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let found = cx.lists().find::<api::Subnet>(&prior.id.get()?).await?;
        let Some(subnet) = found else { return Ok(None) };
        let ranges = ranges::listed(cx, subnet.id, &prior.ip_ranges).await?;
        ranges::enter_found(cx, &ranges);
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
        } else if change.has(Self::CIDR) {
            // Its own ranges are no obstacle to a new CIDR if their blocks change too.
            let moving =
                if change.has(Self::IP_RANGES) { ranges::owned(cx, id).await? } else { Vec::new() };
            cx.subnets().renumber(id, want.network()?, &moving, &params).await?
        } else {
            cx.maas().subnets().update(id, &params).await?
        };
        let mut ranges = ranges::listed(cx, id, &change.prior.ip_ranges).await?;
        if change.is_takeover() && cx.own_relation() == Relation::Made {
            // A killed run made the subnet, and some of its ranges.
            for range in ranges::listed(cx, id, &want.ip_ranges).await? {
                cx.enter(things::range(range.id), Relation::Made);
            }
        }
        if change.has(Self::IP_RANGES) {
            ranges = ranges::reconcile(cx, &subnet, &want.ip_ranges).await.at(Self::IP_RANGES)?;
        }
        Ok(want.view(subnet, ranges))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        cx.once_free(|| async {
            let owned = ranges::owned(cx, id).await?;
            Ok(cx.usage().of_subnet(id, &owned).await?.require_none()?)
        })
        .await?;
        Ok(cx.maas().subnets().delete(id).await?)
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let writer = cx.ranges().writer().await?;
        for range in ranges::owned(cx, prior.id.get()?).await? {
            writer.delete(&range).await?;
        }
        Ok(())
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        Ok(to::imported::<api::Subnet>(cx, id).await?.into())
    }
}
