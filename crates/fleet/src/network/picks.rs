//! Makes a range on a free block that the provider picks.
//!
//! No argument names such a range, so after a kill nothing could find it. A recovery record
//! therefore holds the block while the range is being made.

use std::time::Duration;

use maas::{IpRange, IpRangeId, IpRangeKind, IpRangeParams, Subnet, SubnetId};
use serde::{Deserialize, Serialize};

use super::ranges::RangeWriter;
use super::{NetworkError, Ranges, Span};
use crate::{Fleet, Life, Record, Result, Topic, Work, locked};

/// How many blocks are tried while another run keeps taking them first.
pub(super) const ATTEMPTS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
struct Pick {
    span: String,
    /// `None` in a file from release 0.1.0.
    arguments: Option<Arguments>,
}

/// Size, type and comment.
type Arguments = (u64, Option<IpRangeKind>, Option<String>);

impl Work for Pick {
    const KIND: &'static str = "range";
}

/// A range that a killed run made, and that is in no state.
pub struct AbandonedRange {
    pub range: IpRange,
    /// Whether a create with the same arguments takes it over.
    pub is_resumable: bool,
}

impl Pick {
    /// The range that this request made, if it took effect.
    async fn range(&self, fleet: &Fleet) -> Result<Option<IpRange>> {
        Ok(fleet.client.ip_ranges().list().await?.into_iter().find(|range| self.made(range)))
    }

    fn made(&self, range: &IpRange) -> bool {
        let fits = |(_, kind, comment): &Arguments| {
            kind.as_ref().is_none_or(|kind| *kind == range.r#type)
                && comment.as_deref().unwrap_or_default().trim() == range.comment
        };
        Span::of(range).is_some_and(|span| span.to_string() == self.span)
            && self.arguments.as_ref().is_none_or(fits)
    }
}

impl RangeWriter<'_> {
    /// Creates a range on the lowest free block of `size` addresses.
    pub async fn pick(
        &self,
        subnet: &Subnet,
        size: u64,
        params: &IpRangeParams,
    ) -> Result<IpRange> {
        let (ranges, kind) =
            (self.fleet.client.ip_ranges(), &params.r#type.clone().unwrap_or_default());
        if !subnet.managed && !kind.is_dynamic() {
            return Err(NetworkError::Unmanaged { cidr: subnet.cidr.clone() }.into());
        }
        let arguments = Some((size, params.r#type.clone(), params.comment.clone()));
        let mut resumed = self.resume(subnet.id, &arguments).await?;
        for _ in 0..ATTEMPTS {
            let (record, made) = match resumed.take() {
                Some((record, range)) => (record, Ok(range)),
                None => {
                    let span = self.lowest_free(subnet, size).await?;
                    let pick = Pick { span: span.to_string(), arguments: arguments.clone() };
                    let record = self.fleet.recovery().begin(Topic::of(subnet.id), pick).await?;
                    (record, ranges.create(&span.as_ends_of(params)).await)
                }
            };
            match made {
                Ok(made) if !self.is_contested(&made, kind).await => {
                    return record.finish().await.and(Ok(made));
                }
                Ok(made) => ranges.delete(made.id).await?,
                Err(error) if error.is_taken() => {}
                // The range may exist, so the record stays for the next run.
                Err(error) if error.is_unclear() => return Err(error.into()),
                Err(error) => return record.finish().await.and(Err(error.into())),
            }
            record.finish().await?;
            tokio::time::sleep(Duration::from_millis(fastrand::u64(20..400))).await;
        }
        Err(NetworkError::Outrun { cidr: subnet.cidr.clone() }.into())
    }

    /// Takes over the range that a killed run made for the same arguments, if any.
    async fn resume(
        &self,
        subnet: SubnetId,
        arguments: &Option<Arguments>,
    ) -> Result<Option<(Record<Pick>, IpRange)>> {
        let recovery = self.fleet.recovery();
        recovery.list_records(Some(tokio::time::Instant::now())).await?;
        let mut found = None;
        for left in recovery.abandoned::<Pick>(Some(&Topic::of(subnet))).await? {
            match left.work.range(self.fleet).await? {
                // This run may pick that block next, and its range must not pass for the dead run's.
                None => recovery.discard(&left).await?,
                Some(range) if found.is_none() && left.work.arguments == *arguments => {
                    found = recovery.take_over(&left).await?.map(|record| (record, range));
                }
                Some(_) => {}
            }
        }
        Ok(found)
    }

    async fn lowest_free(&self, subnet: &Subnet, size: u64) -> Result<Span> {
        let free = self.fleet.client.subnets().unreserved_ranges(subnet.id).await?;
        let free = free.iter().filter_map(|gap| Span::parse(&gap.start, &gap.end).ok());
        Span::first_fit(free, size)
            .ok_or_else(|| NetworkError::Full { cidr: subnet.cidr.clone(), size }.into())
    }

    /// Whether nobody else made a range between this run's last pick and now, as the ids show. A
    /// rival whose range is not committed yet finds a gap before its own id, and so reads the list.
    async fn was_made_alone(&self, made: &IpRange) -> bool {
        let last = locked(&self.fleet.shared.network.last_pick).replace(made.id);
        let next = IpRangeId(made.id.0 + 1);
        last.is_some_and(|last| last.0 + 1 == made.id.0)
            && matches!(self.fleet.client.ip_ranges().find(next).await, Ok(None))
    }

    /// MAAS checks overlaps in a snapshot, with no constraint behind it, so two runs can both get
    /// one block. The later one always sees the earlier here, and gives way. MAAS also lets a
    /// reserved range cover an address that was handed out since the block was seen free.
    async fn is_contested(&self, made: &IpRange, kind: &IpRangeKind) -> bool {
        let Some(span) = Span::of(made) else { return false };
        // If the list cannot be read, an error would leave the range outside the state.
        let all = match self.was_made_alone(made).await {
            true => Vec::new(),
            false => self.list().await.unwrap_or_default(),
        };
        let mut others = all.iter().filter(|it| it.id != made.id && it.subnet.id == made.subnet.id);
        if others.any(|it| span.is_blocked_by(it, kind)) {
            return true;
        }
        // MAAS itself keeps a dynamic range off assigned addresses, and DHCP may have used it already.
        if kind.is_dynamic() {
            return false;
        }
        let used = self.fleet.client.subnets().used_addresses(made.subnet.id).await;
        let mut used = used.iter().flatten().filter_map(|it| Span::parse(&it.ip, &it.ip).ok());
        used.any(|address| address.overlaps(span))
    }
}

impl Ranges<'_> {
    /// Drops a killed run's record of a range that has reached the state.
    pub async fn note_in_state(self, range: &IpRange) -> Result<()> {
        let recovery = self.fleet.recovery();
        for left in recovery.left::<Pick>(Some(&Topic::of(range.subnet.id))).await? {
            if left.life != Life::Alive && left.work.made(range) {
                recovery.discard(&left).await?;
            }
        }
        Ok(())
    }

    /// Drops the records of dead runs whose request made no range.
    pub async fn tidy(self) -> Result<()> {
        for left in &self.fleet.recovery().left_by_the_dead::<Pick>().await? {
            if left.work.range(self.fleet).await?.is_none() {
                self.fleet.recovery().discard(left).await?;
            }
        }
        Ok(())
    }

    pub async fn abandoned(self) -> Result<Vec<AbandonedRange>> {
        let mut abandoned = Vec::new();
        for left in &self.fleet.recovery().left_by_the_dead::<Pick>().await? {
            if let Some(range) = left.work.range(self.fleet).await? {
                abandoned
                    .push(AbandonedRange { range, is_resumable: left.work.arguments.is_some() });
            }
        }
        Ok(abandoned)
    }
}
