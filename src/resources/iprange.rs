use crate::prelude::*;
use crate::shared::listing::InSubnet;
use crate::shared::{RANGE_TYPES, plain};
use fleet::{Growth, Span};

/// A reserved or dynamic range of addresses in a subnet.
///
/// Give both ends, or a `size` for which the provider picks a free block. Deleting the last dynamic
/// range that DHCP serves is refused. Do not also declare the range in the subnet's `ip_ranges`.
///
/// On a managed subnet, a reserved range may not come to cover an address that MAAS chose for a
/// host. Given by its ends it may cover static addresses; given by `size` it takes only free ones.
#[derive(Resource)]
#[tf(name = "iprange", alias = "subnet_ip_range", subcategory = "Networking")]
#[tf(reads = View, writes = api::IpRangeParams)]
pub struct IpRange {
    /// The range's id.
    #[tf(identity, from = Id(it.range.id))]
    id: Computed<Id<IpRangeId>>,
    /// The subnet's id or CIDR.
    #[tf(replace, key, from = to::Subnet::of(&it.range.subnet))]
    subnet: Ref<to::Subnet>,
    /// DHCP hands out a `dynamic` range. On a managed subnet MAAS keeps out of a `reserved` one;
    /// on an unmanaged subnet it uses nothing else.
    #[tf(update, default = "reserved", one_of = RANGE_TYPES, from = Choice(&it.range.r#type))]
    r#type: Choice<IpRangeKind>,
    /// The first address.
    #[tf(update, key, requires(end_ip), from = it.range.start_ip)]
    start_ip: Option<Ip>,
    /// The last address.
    #[tf(update, key, requires(start_ip), follows(size), from = it.range.end_ip)]
    end_ip: Option<Ip>,
    /// The number of addresses, instead of the ends. A resize keeps the first address.
    #[tf(update, unsent, range = 1..=i64::MAX, conflicts(start_ip))]
    size: Option<u64>,
    /// Free text. MAAS cannot clear it.
    #[tf(update, from = it.range.comment)]
    comment: Option<Text>,
    /// Deletes the ranges in the way, but only those that the plan shows in `replaced_ranges`.
    #[tf(local, default = false)]
    replace_overlapping: bool,
    /// The ranges that `replace_overlapping` deletes, or last deleted, to make room.
    #[tf(unread)]
    replaced_ranges: Computed<Vec<String>>,
    /// The range's addresses in order, up to the first 1,024.
    #[tf(follows(start_ip, end_ip, size), from = Span::of(&it.range).map(addresses))]
    addresses: Computed<Vec<String>>,
}

pub struct View {
    range: api::IpRange,
    /// Only where it is configured, so that generated configuration has just the ends.
    size: Option<u64>,
}

fn addresses(span: Span) -> Vec<String> {
    span.addresses().take(1024).map(|address| address.to_string()).collect()
}

fn ends(start: Option<&Ip>, end: Option<&Ip>) -> Result<Option<Span>> {
    let span = start.zip(end).map(|(start, end)| Span::parse(start, end)).transpose();
    span.map_err(|reason| Diagnostic::error("Invalid range", reason).at(IpRange::END_IP))
}

fn no_extent() -> Diagnostic {
    let reason = "Set `start_ip` and `end_ip`, or `size`.";
    Diagnostic::error("The range has no extent", reason).at(IpRange::START_IP)
}

impl IpRange {
    fn span(&self) -> Result<Option<Span>> {
        ends(self.start_ip.as_ref(), self.end_ip.as_ref())
    }

    /// Tells the instances that are planned later where the range ends up, if that is known.
    fn announce(cx: &Context, plan: &Plan<Self>) -> Result<()> {
        let (config, prior) = (&plan.config, plan.prior.as_ref().filter(|_| plan.acts()));
        let start = prior.and_then(|it| it.start_ip.as_ref()?.address());
        let sized = start.zip(config.get(Self::SIZE)).and_then(|(at, size)| Span::sized(at, size));
        let span = ends(config.get(Self::START_IP).as_ref(), config.get(Self::END_IP).as_ref())?;
        if let Some((span, kind)) =
            span.or(sized).zip(config.get(Self::TYPE)).filter(|_| plan.acts())
        {
            cx.coming().change_site(|site| {
                site.changed_ranges.extend(prior.and_then(|it| it.id.get().ok()));
                site.dynamic_ranges.extend(kind.0.is_dynamic().then_some(span));
            });
        }
        Ok(())
    }

    fn view(&self, range: api::IpRange) -> View {
        View { size: self.size.and(Span::of(&range)).map(Span::size), range }
    }

    fn growth<'a>(
        &'a self,
        subnet: &'a api::Subnet,
        span: Option<Span>,
        replaces: Vec<&'a api::IpRange>,
    ) -> Result<Growth<'a>> {
        let (span, is_picked) = (span.ok_or_else(no_extent)?, self.size.is_some());
        Ok(Growth { subnet, kind: &self.r#type.0, span, replaces, is_picked })
    }

    /// Those of `all` that the plan named for deletion, if they have not changed since.
    fn to_delete<'a>(&self, all: &'a [api::IpRange], subnet: SubnetId) -> Vec<&'a api::IpRange> {
        let named = self.replaced_ranges.known().filter(|_| self.replace_overlapping);
        let is_named = |range: &api::IpRange| named.is_some_and(|n| n.contains(&range.label()));
        all.iter().filter(|range| range.subnet.id == subnet && is_named(range)).collect()
    }
}

impl Lifecycle<Maas> for IpRange {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if !config.is_set(Self::START_IP) && !config.is_set(Self::SIZE) {
            return Err(no_extent());
        }
        ends(config.get(Self::START_IP).as_ref(), config.get(Self::END_IP).as_ref())?;
        [Self::START_IP, Self::END_IP].into_iter().try_for_each(|end| {
            to::Subnet::require_inside(config.get(Self::SUBNET), config.get(end)).at(end)
        })
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        refuse_clearing(plan, Self::COMMENT)?;
        Self::announce(cx, plan)?;
        if plan.prior.is_some() && !plan.has(Self::START_IP) && !plan.has(Self::END_IP) {
            return Ok(());
        }
        let config = &plan.config;
        let span = ends(config.get(Self::START_IP).as_ref(), config.get(Self::END_IP).as_ref())?;
        let mut in_the_way = Vec::new();
        if config.get(Self::REPLACE_OVERLAPPING) != Some(false) && config.is_set(Self::START_IP) {
            let (Some(span), Some(Choice(kind))) = (span, config.get(Self::TYPE)) else {
                let reason =
                    "The plan must show the ranges to delete, so it needs the type and ends.";
                let error = Diagnostic::error("The range is known only after apply", reason);
                return Err(error.at(Self::REPLACE_OVERLAPPING));
            };
            let own = plan.prior.as_ref().map(|prior| prior.id.get()).transpose()?;
            // A range with these very ends is the one to adopt.
            let is_other = |it: &&api::IpRange| Some(it.id) != own && Span::of(it) != Some(span);
            let all = cx.ranges().before_this_run().await?;
            let others = all.iter().filter(is_other).filter(|it| span.is_blocked_by(it, &kind));
            in_the_way.extend(others.map(api::IpRange::label));
        }
        if !in_the_way.is_empty() {
            let detail =
                format!("To make room, the apply deletes the {}.", in_the_way.join(" and the "));
            cx.warn(
                Diagnostic::warning("Ranges will be deleted", detail).at(Self::REPLACE_OVERLAPPING),
            );
        }
        plan.set(Self::REPLACED_RANGES, (!in_the_way.is_empty()).then_some(in_the_way));
        if let Some(span) = span {
            plan.set(Self::ADDRESSES, addresses(span));
        }
        Ok(())
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        if plan.prior.is_some() && (plan.has(Self::START_IP) || plan.has(Self::END_IP)) {
            // The plan shows no range to delete, so the apply stops if one is in the way.
            plan.set(Self::REPLACED_RANGES, None::<Vec<String>>);
            plan.recompute(Self::ADDRESSES);
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let Some(span) = want.span()? else { return Ok(None) };
        let subnet = to::Subnet::get(cx, &want.subnet.key()).await.at(Self::SUBNET)?;
        let found = plain::confirmed(cx, || async {
            let all = cx.network().ranges().await?;
            let mut same =
                all.iter().filter(|it| it.subnet.id == subnet.id && Span::of(it) == Some(span));
            Ok(same.find(|range| span.is_blocked_by(range, &want.r#type.0)).cloned())
        });
        Ok(found.await?.map(|range| Existing::Conflict(want.view(range))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let subnet = to::Subnet::get(cx, &want.subnet.key()).await.at(Self::SUBNET)?;
        let params = api::IpRangeParams { subnet: Some(subnet.id), ..want.params() };
        let ranges = cx.ranges().writer().await?;
        let range = match want.size {
            Some(size) => ranges.pick(&subnet, size, &params).await.at(Self::SIZE)?,
            None => {
                let all = cx.network().ranges().await?;
                let to_delete = want.to_delete(&all, subnet.id);
                let growth = want.growth(&subnet, want.span()?, to_delete.clone())?;
                ranges.check(&growth).await.at(Self::START_IP)?;
                ranges
                    .replacing(&to_delete, &want.r#type.0, ranges.create(&params, &growth))
                    .await?
            }
        };
        Ok(want.view(range))
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        let Some(range) = cx.lists().find(&prior.id.get()?).await? else { return Ok(None) };
        cx.ranges().note_in_state(&range).await?;
        Ok(Some(prior.view(range)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let (want, id, ranges) =
            (&change.want, change.prior.id.get()?, cx.ranges().writer().await?);
        let all = ranges.list().await?;
        let held = still_there(all.iter().find(|range| range.id == id))?;
        let span = match want.size.zip(Span::of(held)) {
            Some((size, now)) => Some(Span::sized(now.start, size).ok_or_else(|| {
                let reason = format!("{size} addresses do not fit after {}.", now.start);
                Diagnostic::error("Invalid size", reason).at(Self::SIZE)
            })?),
            None => want.span()?,
        };
        let (params, to_delete) = match span.filter(|span| Some(*span) != Span::of(held)) {
            Some(moved) => {
                (moved.as_ends_of(&change.params()), want.to_delete(&all, held.subnet.id))
            }
            None if change.has(Self::TYPE) || change.has(Self::COMMENT) => {
                (change.params(), Vec::new())
            }
            None => return Ok(want.view(held.clone())),
        };
        let growth = want.growth(&held.subnet, span, [&to_delete[..], &[held]].concat())?;
        let checked = ranges.check(&growth).await;
        if want.size.is_some() { checked.at(Self::SIZE) } else { checked.at(Self::END_IP) }?;
        let write = ranges.update(held, &params, &growth);
        Ok(want.view(ranges.replacing(&to_delete, &want.r#type.0, write).await?))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let ranges = cx.ranges().writer().await?;
        match cx.maas().ip_ranges().find(prior.id.get()?).await? {
            Some(held) => Ok(ranges.delete(&held).await?),
            None => Ok(()),
        }
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        // IPv6 ends have colons of their own, so only IPv4 ones may be joined by one.
        let ends = id.split_once('-').or_else(|| id.split_once(':'));
        let span = ends.and_then(|(start, end)| Span::parse(start, end).ok());
        if span.is_none() && id.parse::<IpRangeId>().is_err() {
            return Err(bad_import_id(id, "an id, or START-END"));
        }
        let all = cx.network().ranges().await?;
        let is_it = |it: &&api::IpRange| {
            it.id.to_string() == id || (span.is_some() && Span::of(it) == span)
        };
        match all.iter().filter(is_it).collect::<Vec<_>>()[..] {
            [range] => Ok(View { range: range.clone(), size: None }),
            [] => {
                Err(Diagnostic::error("Unknown IP range", format!("There is no IP range {id:?}.")))
            }
            ref several => {
                let names: Vec<String> = several.iter().map(|range| range.label()).collect();
                let reason = format!("{id:?} is the {}. Use the id.", names.join(" and the "));
                Err(Diagnostic::error("Ambiguous IP range", reason))
            }
        }
    }
}

impl Listed<Maas> for IpRange {
    type Filter = InSubnet;

    async fn list(cx: &Context, filter: &InSubnet) -> Result<Vec<(String, View)>> {
        let (subnet, ranges) = (filter.id(cx).await?, cx.network().ranges().await?);
        let wanted = ranges.iter().filter(|it| subnet.is_none_or(|id| id == it.subnet.id));
        Ok(wanted.map(|it| (it.label(), View { range: it.clone(), size: None })).collect())
    }
}
