//! Remembers a block that the provider has picked until its range is in the state. No argument
//! names such a range, so after a kill nothing else could find it.

use serde::{Deserialize, Serialize};

use super::ranges::label;
use super::span::Span;
use crate::prelude::*;
use fleet::{Life, Record, Topic, Work};
use plugin::import_block;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pick {
    span: String,
    /// Size, type and comment. `None` in a file from release 0.1.0.
    arguments: Option<Arguments>,
}

type Arguments = (u64, Option<IpRangeKind>, Option<String>);

impl Work for Pick {
    const KIND: &'static str = "range";
}

fn arguments(size: u64, params: &api::IpRangeParams) -> Option<Arguments> {
    Some((size, params.r#type.clone(), params.comment.clone()))
}

impl Pick {
    pub async fn begin(
        fleet: &Fleet,
        subnet: SubnetId,
        (span, size): (Span, u64),
        params: &api::IpRangeParams,
    ) -> Result<Record<Self>> {
        let pick = Self { span: span.to_string(), arguments: arguments(size, params) };
        Ok(fleet.recovery().begin(Topic::of(subnet), pick).await?)
    }

    /// Takes over the range that a killed run made for the same arguments, if any.
    pub async fn resume(
        fleet: &Fleet,
        subnet: SubnetId,
        size: u64,
        params: &api::IpRangeParams,
    ) -> Result<Option<(Record<Self>, api::IpRange)>> {
        let topic = Topic::of(subnet);
        fleet.recovery().list_records(Some(tokio::time::Instant::now())).await?;
        let mut found = None;
        for left in fleet.recovery().abandoned::<Self>(Some(&topic)).await? {
            match left.work.range(fleet).await? {
                // This run may pick that block next, and its range must not pass for the dead run's.
                None => fleet.recovery().discard(&left).await?,
                Some(range)
                    if found.is_none() && left.work.arguments == arguments(size, params) =>
                {
                    found = fleet.recovery().take_over(&left).await?.map(|record| (record, range));
                }
                Some(_) => {}
            }
        }
        Ok(found)
    }

    /// Drops the record of a range that has reached the state.
    pub async fn forget(fleet: &Fleet, range: &api::IpRange) -> Result<()> {
        for left in fleet.recovery().left::<Self>(Some(&Topic::of(range.subnet.id))).await? {
            if left.life != Life::Alive && left.work.is(range) {
                fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }

    /// Drops the records of dead runs that have no range.
    pub async fn tidy(fleet: &Fleet) -> Result<()> {
        for left in &fleet.recovery().left_by_the_dead::<Self>().await? {
            if left.work.range(fleet).await?.is_none() {
                fleet.recovery().discard(left).await?;
            }
        }
        Ok(())
    }

    /// A warning for each range that a killed run left outside the state.
    pub async fn leaks(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for left in &fleet.recovery().left_by_the_dead::<Self>().await? {
            let Some(range) = left.work.range(fleet).await? else { continue };
            let taker = match left.work.arguments {
                Some(_) => "A maas_iprange with the same arguments takes it over. Otherwise",
                None => "If nothing uses it,",
            };
            let detail = format!(
                "An earlier run asked for the {}, and ended before it was in the state. {taker} \
                 delete it in MAAS, or import it:\n\n{}",
                label(&range),
                import_block("maas_iprange", range.id),
            );
            warnings.push(Diagnostic::warning("A killed run left a range", detail));
        }
        Ok(warnings)
    }

    async fn range(&self, fleet: &Fleet) -> Result<Option<api::IpRange>> {
        Ok(fleet.maas().ip_ranges().list().await?.into_iter().find(|range| self.is(range)))
    }

    fn is(&self, range: &api::IpRange) -> bool {
        let fits = |(_, kind, comment): &Arguments| {
            kind.as_ref().is_none_or(|kind| *kind == range.r#type)
                && comment.as_deref().unwrap_or_default().trim() == range.comment
        };
        Span::of(range).is_some_and(|span| span.to_string() == self.span)
            && self.arguments.as_ref().is_none_or(fits)
    }
}
