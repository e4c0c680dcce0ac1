//! Writes to IP ranges, one at a time.

use std::sync::Arc;
use std::time::Duration;

use maas::{IpRange, IpRangeId, IpRangeKind, IpRangeParams};
use tokio::sync::MutexGuard;

use super::{Growth, NetworkError, Span};
use crate::{Error, Fleet, Result};

const UNDO_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Ranges<'a> {
    pub(crate) fleet: &'a Fleet,
}

/// The right to write to ranges. A run has one at a time, so that what its holder has checked still
/// holds when it writes.
pub struct RangeWriter<'a> {
    pub(super) fleet: &'a Fleet,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> Ranges<'a> {
    /// The ranges as they were before this run changed any. The plan made during an apply must name
    /// the same ranges as the first one did, even if another resource has deleted them by then.
    pub async fn before_this_run(self) -> Result<Arc<[IpRange]>> {
        let list = || self.fleet.network().ranges();
        self.fleet.shared.network.ranges_before.get_or_try_init(list).await.cloned()
    }

    pub async fn writer(self) -> Result<RangeWriter<'a>> {
        self.before_this_run().await?;
        let turn = self.fleet.turn(&self.fleet.shared.network.range_turn).await?;
        Ok(RangeWriter { fleet: self.fleet, _turn: turn })
    }
}

impl RangeWriter<'_> {
    /// Every range, read afresh.
    pub async fn list(&self) -> Result<Vec<IpRange>> {
        Ok(self.fleet.client.ip_ranges().list().await?)
    }

    /// Refuses a range that would newly cover an address that is somebody else's. Call it for each
    /// range before the first write.
    pub async fn check(&self, growth: &Growth<'_>) -> Result<()> {
        growth.refusal(self.fleet).await?.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    pub async fn create(&self, params: &IpRangeParams, growth: &Growth<'_>) -> Result<IpRange> {
        match self.fleet.client.ip_ranges().create(params).await {
            Ok(range) => self.confirm(range, growth, None).await,
            Err(error) => Err(self.name_overlaps(error, params, None).await),
        }
    }

    pub async fn update(
        &self,
        held: &IpRange,
        params: &IpRangeParams,
        growth: &Growth<'_>,
    ) -> Result<IpRange> {
        if params.r#type.as_ref().is_some_and(|kind| !kind.is_dynamic()) {
            self.keep_dhcp_served(&[held]).await?;
        }
        match self.fleet.client.ip_ranges().update(held.id, params).await {
            Ok(range) => self.confirm(range, growth, Some(held)).await,
            Err(error) => Err(self.name_overlaps(error, params, Some(held.id)).await),
        }
    }

    pub async fn delete(&self, held: &IpRange) -> Result<()> {
        self.keep_dhcp_served(&[held]).await?;
        Ok(self.fleet.client.ip_ranges().delete(held.id).await?)
    }

    /// Deletes the ranges `in_the_way`, and runs `write`, which gives a range of this `kind`. If
    /// anything fails, the deleted ranges are made again.
    pub async fn replacing(
        &self,
        in_the_way: &[&IpRange],
        kind: &IpRangeKind,
        write: impl Future<Output = Result<IpRange>>,
    ) -> Result<IpRange> {
        if !kind.is_dynamic() {
            self.keep_dhcp_served(in_the_way).await?;
        }
        let mut deleted = Vec::new();
        let attempt = async {
            for range in in_the_way {
                self.fleet.client.ip_ranges().delete(range.id).await?;
                deleted.push(*range);
            }
            write.await
        };
        let mut error = match attempt.await {
            Ok(range) => return Ok(range),
            Err(error) => error,
        };
        let undo = self.fleet.detached(UNDO_TIME);
        for range in deleted {
            if let Err(cause) = undo.client.ip_ranges().create(&params_of(range)).await {
                let advice = format!("The {} was deleted; restore it. {cause}", range.label());
                error = NetworkError::not_undone(error, advice);
            }
        }
        Err(error)
    }

    /// Takes a write back if MAAS handed out one of the new addresses just before it.
    async fn confirm(
        &self,
        range: IpRange,
        growth: &Growth<'_>,
        before: Option<&IpRange>,
    ) -> Result<IpRange> {
        // If the addresses cannot be read, an error would leave the range outside the state.
        let Ok(Some(refusal)) = growth.refusal(self.fleet).await else { return Ok(range) };
        let undo = self.fleet.detached(UNDO_TIME);
        let undone = match before {
            Some(before) => {
                undo.client.ip_ranges().update(range.id, &params_of(before)).await.map(drop)
            }
            None => undo.client.ip_ranges().delete(range.id).await,
        };
        let Err(cause) = undone else { return Err(refusal.into()) };
        let advice = format!("The {} stays; undo it. {cause}", range.label());
        Err(NetworkError::not_undone(refusal.into(), advice))
    }

    /// Refuses to take away a VLAN's last dynamic range while DHCP is on. MAAS would allow that, and
    /// then refuse every change to the VLAN.
    async fn keep_dhcp_served(&self, leaving: &[&IpRange]) -> Result<()> {
        if leaving.iter().all(|range| !range.r#type.is_dynamic()) {
            return Ok(());
        }
        let all = self.list().await?;
        let served = all.iter().filter(|it| it.r#type.is_dynamic() && it.subnet.vlan.dhcp_on);
        let (going, staying): (Vec<_>, Vec<_>) =
            served.partition(|it| leaving.iter().any(|range| range.id == it.id));
        let is_last =
            |it: &&IpRange| staying.iter().all(|other| other.subnet.vlan.id != it.subnet.vlan.id);
        let Some(last) = going.into_iter().find(is_last) else { return Ok(()) };
        Err(NetworkError::LastDynamicRange { range: last.label(), vlan: last.subnet.vlan.label() }
            .into())
    }

    /// Adds to a refusal the ranges that are in the way, which MAAS does not name.
    async fn name_overlaps(
        &self,
        error: maas::Error,
        params: &IpRangeParams,
        own: Option<IpRangeId>,
    ) -> Error {
        let ends = params.start_ip.as_ref().zip(params.end_ip.as_ref());
        let span = ends.and_then(|(start, end)| Span::parse(start, end).ok());
        let (Some(span), false) = (span, error.problems().is_empty()) else { return error.into() };
        let (all, kind) =
            (self.list().await.unwrap_or_default(), &params.r#type.clone().unwrap_or_default());
        let others = all.iter().filter(|it| Some(it.id) != own && span.is_blocked_by(it, kind));
        let others: Vec<String> = others.map(IpRange::label).collect();
        if others.is_empty() {
            return error.into();
        }
        NetworkError::RangesOverlap { span, others, cause: error.to_string() }.into()
    }
}

/// The request that makes a range like this one.
fn params_of(range: &IpRange) -> IpRangeParams {
    IpRangeParams {
        subnet: Some(range.subnet.id),
        r#type: Some(range.r#type.clone()),
        start_ip: Some(range.start_ip.clone()),
        end_ip: Some(range.end_ip.clone()),
        comment: Some(range.comment.clone()),
    }
}
