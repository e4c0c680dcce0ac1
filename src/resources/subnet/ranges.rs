//! The `ip_ranges` blocks of `maas_subnet`. They own only the ranges that they declare.

use crate::prelude::*;
use crate::shared::RANGE_TYPES;
use fleet::{Growth, Span};
use plugin::model::Observe;

#[derive(Model)]
#[tf(reads = api::IpRange, writes = api::IpRangeParams)]
pub struct NestedRange {
    /// The range's id, as `maas_vlan_dhcp` takes it.
    #[tf(from = NumericId(it.id))]
    id: Computed<NumericId<IpRangeId>>,
    /// The kind of range.
    #[tf(one_of = RANGE_TYPES, from = Choice(&it.r#type))]
    r#type: Choice<IpRangeKind>,
    /// The first address.
    start_ip: Ip,
    /// The last address.
    end_ip: Ip,
    /// Free text. MAAS cannot clear it.
    comment: Option<Text>,
}

impl NestedRange {
    fn declares(&self, range: &api::IpRange) -> bool {
        self.r#type.0 == range.r#type
            && Span::parse(&self.start_ip, &self.end_ip).ok() == Span::of(range)
    }

    fn growth<'a>(
        &'a self,
        subnet: &'a api::Subnet,
        owned: &'a [api::IpRange],
    ) -> Result<Growth<'a>> {
        let span = Span::parse(&self.start_ip, &self.end_ip);
        let span = span.map_err(|reason| Diagnostic::error("Invalid range", reason))?;
        let replaces = owned.iter().collect();
        Ok(Growth { subnet, kind: &self.r#type.0, span, replaces, is_picked: false })
    }

    pub fn blocks(ranges: &[api::IpRange]) -> Vec<plugin::Object> {
        ranges.iter().map(Self::observe).collect()
    }

    pub fn dynamic_span(block: &Draft<Self>) -> Option<Span> {
        let span = Span::parse(&block.get(Self::START_IP)?, &block.get(Self::END_IP)?).ok()?;
        block.get(Self::TYPE)?.0.is_dynamic().then_some(span)
    }

    /// Two blocks of one kind that share an address. A dynamic range may lie in a reserved one.
    pub fn overlap(blocks: &[Draft<Self>]) -> Option<String> {
        let known = |block: &Draft<Self>| {
            let span = Span::parse(&block.get(Self::START_IP)?, &block.get(Self::END_IP)?).ok()?;
            Some((block.get(Self::TYPE)?.0.is_dynamic(), span))
        };
        let mut spans = Vec::from_iter(blocks.iter().filter_map(known));
        spans.sort_by_key(|(is_dynamic, span)| (*is_dynamic, span.start));
        let mut pairs = spans.iter().zip(spans.iter().skip(1));
        let (one, next) = pairs.find(|(one, next)| one.0 == next.0 && next.1.start <= one.1.end)?;
        Some(format!("{} overlaps {}.", one.1, next.1))
    }

    /// Why the block cannot be right, as far as its values are known.
    pub fn fault(block: &Draft<Self>, cidr: Option<&Cidr>) -> Option<String> {
        let span = match Span::parse(&block.get(Self::START_IP)?, &block.get(Self::END_IP)?) {
            Ok(span) => span,
            Err(reason) => return Some(reason),
        };
        let network = cidr?.network()?;
        let is_inside = network.contains(&span.start) && network.contains(&span.end);
        (!is_inside).then(|| format!("{span} is not inside {network}."))
    }
}

/// The subnet's ranges that the ledger lists, or that have the ends of one of `blocks`.
pub async fn listed(
    cx: &Context,
    subnet: SubnetId,
    blocks: &[NestedRange],
) -> Result<Vec<api::IpRange>> {
    if cx.owned(things::RANGE).is_empty() && blocks.is_empty() {
        return Ok(Vec::new());
    }
    let is_listed = |it: &&api::IpRange| {
        it.subnet.id == subnet
            && (cx.holds(&things::range(it.id)) || blocks.iter().any(|block| block.declares(it)))
    };
    Ok(cx.network().ranges().await?.iter().filter(is_listed).cloned().collect())
}

/// Enters ranges that were there. A subnet that was imported comes with those that it declares.
pub fn enter_found(cx: &Context, ranges: &[api::IpRange]) {
    let is_given = cx.own_relation() == Relation::Given;
    for range in ranges {
        cx.enter(things::range(range.id), if is_given { Relation::Given } else { Relation::Found });
    }
}

/// Makes the listed ranges those in `want`. A range is moved rather than replaced where it can be,
/// so that DHCP is never left without one.
pub async fn reconcile(
    cx: &Context,
    subnet: &api::Subnet,
    want: &[NestedRange],
) -> Result<Vec<api::IpRange>> {
    let is_wanted = |range: &api::IpRange| want.iter().any(|block| block.declares(range));
    let names = |all: &[api::IpRange]| Vec::from_iter(all.iter().map(|it| things::range(it.id)));
    let (staying, mut spare): (Vec<_>, Vec<_>) =
        listed(cx, subnet.id, want).await?.into_iter().partition(is_wanted);
    cx.need(names(&staying)).await?;
    let free = cx.give_up(names(&spare)).await?;
    spare.retain(|range| free.contains(&things::range(range.id)));

    let writer = cx.ranges().writer().await?;
    // Read again, since a destroy in this run may have taken one meanwhile.
    let mut ranges = listed(cx, subnet.id, want).await?;
    let before = ranges.clone();
    for block in want {
        writer.check(&block.growth(subnet, &before)?).await?;
    }
    ranges.retain(is_wanted);
    enter_found(cx, &ranges);
    let held = |block: &NestedRange| ranges.iter().find(|range| block.declares(range)).cloned();
    let mut pairs: Vec<_> = want.iter().map(|block| (block, held(block))).collect();
    for (block, held) in pairs.iter_mut().filter(|(_, held)| held.is_none()) {
        let is_movable =
            |it: &api::IpRange| it.r#type == block.r#type.0 && cx.owns(&things::range(it.id));
        *held = spare.iter().position(is_movable).map(|index| spare.remove(index));
    }
    for range in &spare {
        if cx.owns(&things::range(range.id)) {
            writer.delete(range).await?;
        }
        cx.forget(&things::range(range.id));
    }
    // Moves make room for new ranges, and a dynamic range may need a reserved one around it.
    pairs.sort_by_key(|(block, held)| (held.is_none(), block.r#type.0.is_dynamic()));
    for (block, held) in pairs {
        let params = api::IpRangeParams { subnet: Some(subnet.id), ..block.params() };
        let has_comment =
            |held: &api::IpRange| block.comment.as_deref().is_none_or(|it| it == held.comment);
        let growth = block.growth(subnet, &before)?;
        let range = match held {
            Some(held) if block.declares(&held) && has_comment(&held) => continue,
            Some(held) => writer.update(&held, &params, &growth).await?,
            None => {
                let made = writer.create(&params, &growth).await?;
                cx.enter(things::range(made.id), Relation::Made);
                made
            }
        };
        ranges.retain(|it| it.id != range.id);
        ranges.push(range);
    }
    Ok(ranges)
}

/// The ranges of the subnet that go with its resource.
pub async fn owned(cx: &Context, subnet: SubnetId) -> Result<Vec<api::IpRange>> {
    let mut ranges = listed(cx, subnet, &[]).await?;
    ranges.retain(|range| cx.owns(&things::range(range.id)));
    Ok(ranges)
}

/// Says which ranges a change of the blocks keeps and drops, since a changed block has no id to go by.
pub async fn plan(cx: &Context, subnet: SubnetId, want: Option<Set<NestedRange>>) -> Result<()> {
    let want = want.map(|blocks| blocks.0).unwrap_or_default();
    let (kept, dropped): (Vec<_>, Vec<_>) = (listed(cx, subnet, &want).await?.into_iter())
        .partition(|range| want.iter().any(|block| block.declares(range)));
    cx.coming().change_site(|site| site.changed_ranges.extend(dropped.iter().map(|it| it.id)));
    let names = |all: Vec<api::IpRange>| all.iter().map(|it| things::range(it.id)).collect();
    cx.plan_to_keep(names(kept), false).await?;
    cx.plan_to_drop(names(dropped)).await
}
