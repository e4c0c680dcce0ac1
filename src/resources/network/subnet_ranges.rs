//! The `ip_ranges` blocks of `maas_subnet`. They own only the ranges that they declare.

use super::growth::Growth;
use super::ranges::{self, Ranges};
use super::span::Span;
use crate::plugin::model::Observe;
use crate::prelude::*;

/// Private state: the ids of the ranges that the blocks own.
const OWNED: &str = "ranges";

#[derive(Model)]
#[tf(reads = api::IpRange, writes = api::IpRangeParams)]
pub struct NestedRange {
    /// The kind of range.
    #[tf(one_of = ranges::TYPES)]
    r#type: String,
    /// The first address.
    start_ip: Ip,
    /// The last address.
    end_ip: Ip,
    /// Free text. MAAS cannot clear it.
    comment: Option<Text>,
}

impl NestedRange {
    fn is(&self, range: &api::IpRange) -> bool {
        self.r#type == range.r#type
            && Span::parse(&self.start_ip, &self.end_ip).ok() == Span::of(range)
    }

    fn growth<'a>(
        &'a self,
        subnet: &'a api::Subnet,
        owned: &'a [api::IpRange],
    ) -> Result<Growth<'a>> {
        let span = Span::parse(&self.start_ip, &self.end_ip);
        let span = span.map_err(|reason| Diagnostic::error("Invalid range", reason))?;
        let succeeds = owned.iter().collect();
        Ok(Growth { subnet, kind: &self.r#type, span, succeeds, is_picked: false })
    }

    pub fn blocks(ranges: &[api::IpRange]) -> Vec<crate::plugin::Object> {
        ranges.iter().map(Self::observe).collect()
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

/// The subnet's ranges that `blocks` own. State from elsewhere has no ids, so the ends count too.
pub async fn owned(cx: &Context, subnet: u64, blocks: &[NestedRange]) -> Result<Vec<api::IpRange>> {
    let ids: Vec<u64> = cx.recall(OWNED).unwrap_or_default();
    if ids.is_empty() && blocks.is_empty() {
        return Ok(Vec::new());
    }
    let is_owned = |it: &&api::IpRange| {
        it.subnet.id == subnet && (ids.contains(&it.id) || blocks.iter().any(|block| block.is(it)))
    };
    let owned: Vec<_> = cx.network().ranges().await?.iter().filter(is_owned).cloned().collect();
    remember(cx, &owned);
    Ok(owned)
}

fn remember(cx: &Context, owned: &[api::IpRange]) {
    cx.remember(OWNED, owned.iter().map(|range| range.id).collect::<Vec<_>>());
}

/// Makes the owned ranges those in `want`. A range is moved rather than replaced where it can be,
/// so that DHCP is never left without one.
pub async fn reconcile(
    cx: &Context,
    subnet: &api::Subnet,
    want: &[NestedRange],
) -> Result<Vec<api::IpRange>> {
    let writer = Ranges::lock(cx).await?;
    let mut spare = owned(cx, subnet.id, want).await?;
    let before = spare.clone();
    for block in want {
        block.growth(subnet, &before)?.check(cx).await?;
    }
    let mut owned = spare.clone();
    let mut take = |is_it: &dyn Fn(&api::IpRange) -> bool| {
        spare.iter().position(is_it).map(|index| spare.remove(index))
    };
    let mut pairs: Vec<_> = want.iter().map(|block| (block, take(&|it| block.is(it)))).collect();
    for (block, held) in pairs.iter_mut().filter(|(_, held)| held.is_none()) {
        *held = take(&|it| it.r#type == block.r#type);
    }
    for range in &spare {
        writer.delete(range).await?;
        owned.retain(|it| it.id != range.id);
    }
    // Moves make room for new ranges, and a dynamic range may need a reserved one around it.
    pairs.sort_by_key(|(block, held)| (held.is_none(), block.r#type == ranges::DYNAMIC));
    for (block, held) in pairs {
        let params = api::IpRangeParams { subnet: Some(subnet.id), ..block.params() };
        let has_comment =
            |held: &api::IpRange| block.comment.as_deref().is_none_or(|it| it == held.comment);
        let growth = block.growth(subnet, &before)?;
        let range = match held {
            Some(held) if block.is(&held) && has_comment(&held) => continue,
            Some(held) => writer.update(&held, &params, &growth).await?,
            None => writer.create(&params, &growth).await?,
        };
        owned.retain(|it| it.id != range.id);
        owned.push(range);
        remember(cx, &owned);
    }
    remember(cx, &owned);
    Ok(owned)
}
