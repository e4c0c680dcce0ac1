//! Writes to IP ranges, for `maas_iprange` and for the ranges nested in `maas_subnet`.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell, OwnedMutexGuard};

use super::growth::Growth;
use super::picks::Pick;
use super::span::Span;

use crate::prelude::*;

pub const TYPES: [&str; 2] = ["dynamic", "reserved"];
/// How often a free block is picked again after another run took it first.
const PICKS: usize = 20;
const UNDO_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Shared {
    turn: Arc<Mutex<()>>,
    before: OnceCell<Vec<api::IpRange>>,
}

/// The ranges as they were before this run changed any. The plan made during an apply must name
/// the same ranges as the first one did, even if another resource has deleted them by then.
pub async fn before_this_run(cx: &Context) -> Result<Vec<api::IpRange>> {
    let list = async || Ok(cx.network().ranges().await?.to_vec());
    cx.shared::<Shared>().before.get_or_try_init(list).await.cloned()
}

pub fn label(range: &api::IpRange) -> String {
    format!("{} range {}-{} (id {})", range.r#type, range.start_ip, range.end_ip, range.id)
}

/// Whether `range` leaves no room for a new one. On an unmanaged subnet, a dynamic range belongs
/// inside a reserved one.
pub fn blocks(range: &api::IpRange, span: Span, kind: &IpRangeKind) -> bool {
    Span::of(range).is_some_and(|other| other.overlaps(span))
        && (range.subnet.managed || range.r#type == *kind)
}

/// One writer at a time in this run, so that what it has checked still holds when it writes.
pub struct Ranges<'a> {
    cx: &'a Context,
    _turn: OwnedMutexGuard<()>,
}

impl<'a> Ranges<'a> {
    pub async fn lock(cx: &'a Context) -> Result<Self> {
        before_this_run(cx).await?;
        Ok(Self { cx, _turn: cx.shared::<Shared>().turn.clone().lock_owned().await })
    }

    pub async fn list(&self) -> Result<Vec<api::IpRange>> {
        Ok(self.cx.maas().ip_ranges().list().await?)
    }

    /// The caller has checked `growth` before its first write.
    pub async fn create(
        &self,
        params: &api::IpRangeParams,
        growth: &Growth<'_>,
    ) -> Result<api::IpRange> {
        match self.cx.maas().ip_ranges().create(params).await {
            Ok(range) => self.confirm(range, growth, None).await,
            Err(error) => Err(self.explain(error, params, None).await),
        }
    }

    /// The caller has checked `growth` before its first write.
    pub async fn update(
        &self,
        held: &api::IpRange,
        params: &api::IpRangeParams,
        growth: &Growth<'_>,
    ) -> Result<api::IpRange> {
        if params.r#type.as_ref().is_some_and(|kind| !kind.is_dynamic()) {
            self.keep_dhcp_served(&[held]).await?;
        }
        match self.cx.maas().ip_ranges().update(held.id, params).await {
            Ok(range) => self.confirm(range, growth, Some(held)).await,
            Err(error) => Err(self.explain(error, params, Some(held.id)).await),
        }
    }

    /// Takes a write back if MAAS handed out one of the new addresses just before it.
    async fn confirm(
        &self,
        range: api::IpRange,
        growth: &Growth<'_>,
        before: Option<&api::IpRange>,
    ) -> Result<api::IpRange> {
        // If the addresses cannot be read, keeping the range beats losing track of it.
        let Ok(Some(refusal)) = growth.refusal(self.cx).await else { return Ok(range) };
        let undo = self.cx.detached(UNDO_TIME);
        let undone = match before {
            Some(before) => {
                undo.maas().ip_ranges().update(range.id, &as_is(before)).await.map(drop)
            }
            None => undo.maas().ip_ranges().delete(range.id).await,
        };
        Err(match undone {
            Ok(()) => refusal,
            Err(cause) => refusal.note(format!("The {} stays; undo it. {cause}", label(&range))),
        })
    }

    pub async fn delete(&self, held: &api::IpRange) -> Result<()> {
        self.keep_dhcp_served(&[held]).await?;
        Ok(self.cx.maas().ip_ranges().delete(held.id).await?)
    }

    /// Runs `write` once `doomed` are out of the way, and puts them back if it fails.
    pub async fn replacing(
        &self,
        doomed: &[&api::IpRange],
        kind: &IpRangeKind,
        write: impl Future<Output = Result<api::IpRange>>,
    ) -> Result<api::IpRange> {
        if !kind.is_dynamic() {
            self.keep_dhcp_served(doomed).await?;
        }
        let mut deleted = Vec::new();
        let attempt = async {
            for range in doomed {
                self.cx.maas().ip_ranges().delete(range.id).await?;
                deleted.push(*range);
            }
            write.await
        };
        let mut error = match attempt.await {
            Ok(range) => return Ok(range),
            Err(error) => error,
        };
        let undo = self.cx.detached(UNDO_TIME);
        for range in deleted {
            if let Err(cause) = undo.maas().ip_ranges().create(&as_is(range)).await {
                error =
                    error.note(format!("The {} was deleted; restore it. {cause}", label(range)));
            }
        }
        Err(error)
    }

    /// Creates a range on the lowest free block of `size` addresses.
    pub async fn pick(
        &self,
        subnet: &api::Subnet,
        size: u64,
        params: &api::IpRangeParams,
    ) -> Result<api::IpRange> {
        let (maas, kind) = (self.cx.maas(), &params.r#type.clone().unwrap_or_default());
        if !subnet.managed && !kind.is_dynamic() {
            let reason =
                format!("MAAS cannot tell what is free in {}. Give the ends.", subnet.cidr);
            return Err(Diagnostic::error("The subnet is not managed", reason));
        }
        let mut resumed = Pick::resume(self.cx, subnet.id, size, params).await?;
        for _ in 0..PICKS {
            let (record, made) = match resumed.take() {
                Some((record, range)) => (record, Ok(range)),
                None => {
                    let span = self.lowest_free(subnet, size).await?;
                    let record = Pick::begin(self.cx, subnet.id, (span, size), params).await?;
                    (record, maas.ip_ranges().create(&with_ends(params, span)).await)
                }
            };
            match made {
                Ok(made) if !self.is_contested(&made, kind).await => {
                    record.finish().await?;
                    return Ok(made);
                }
                Ok(made) => maas.ip_ranges().delete(made.id).await?,
                Err(error) if error.is_taken() => {}
                Err(error) if error.is_unclear() => return Err(error.into()),
                Err(error) => {
                    return record.finish().await.map_err(Into::into).and(Err(error.into()));
                }
            }
            record.finish().await?;
            tokio::time::sleep(Duration::from_millis(fastrand::u64(20..400))).await;
        }
        let reason =
            format!("Each of {PICKS} blocks in {} was taken first. Apply again.", subnet.cidr);
        Err(Diagnostic::error("Another run keeps taking the free addresses", reason))
    }

    async fn lowest_free(&self, subnet: &api::Subnet, size: u64) -> Result<Span> {
        let free = self.cx.maas().subnets().unreserved_ranges(subnet.id).await?;
        let free = free.iter().filter_map(|gap| Span::parse(&gap.start, &gap.end).ok());
        Span::first_fit(free, size).ok_or_else(|| {
            let reason = format!("{} has no block of {size} free addresses.", subnet.cidr);
            Diagnostic::error("The subnet is full", reason)
        })
    }

    /// MAAS checks overlaps in a snapshot, with no constraint behind it, so two runs can both get
    /// one block. The later one always sees the earlier here, and gives way. MAAS also lets a
    /// reserved range cover an address that was handed out since the block was seen free.
    async fn is_contested(&self, made: &api::IpRange, kind: &IpRangeKind) -> bool {
        let Some(span) = Span::of(made) else { return false };
        // If the list cannot be read, keeping the range beats losing track of it.
        let all = self.list().await.unwrap_or_default();
        let mut others = all.iter().filter(|it| it.id != made.id && it.subnet.id == made.subnet.id);
        if others.any(|it| blocks(it, span, kind)) {
            return true;
        }
        // MAAS keeps a dynamic range clear of them by itself, and DHCP may have used it already.
        if kind.is_dynamic() {
            return false;
        }
        let used = self.cx.maas().subnets().used_addresses(made.subnet.id).await;
        let mut used = used.iter().flatten().filter_map(|it| Span::parse(&it.ip, &it.ip).ok());
        used.any(|address| address.overlaps(span))
    }

    /// MAAS would let the last dynamic range go, and then refuse every change to the VLAN.
    async fn keep_dhcp_served(&self, leaving: &[&api::IpRange]) -> Result<()> {
        if leaving.iter().all(|range| !range.r#type.is_dynamic()) {
            return Ok(());
        }
        last_served(&self.list().await?, leaving).map_or(Ok(()), Err)
    }

    /// MAAS does not say which range is in the way.
    async fn explain(
        &self,
        error: api::Error,
        params: &api::IpRangeParams,
        own: Option<IpRangeId>,
    ) -> Diagnostic {
        let ends = params.start_ip.as_ref().zip(params.end_ip.as_ref());
        let span = ends.and_then(|(start, end)| Span::parse(start, end).ok());
        let (Some(span), false) = (span, error.problems().is_empty()) else { return error.into() };
        let (all, kind) =
            (self.list().await.unwrap_or_default(), &params.r#type.clone().unwrap_or_default());
        let in_the_way = all.iter().filter(|it| Some(it.id) != own && blocks(it, span, kind));
        let names: Vec<String> = in_the_way.map(label).collect();
        if names.is_empty() {
            return error.into();
        }
        let reason = format!("{span} overlaps the {}. {error}", names.join(" and the "));
        Diagnostic::error("The range overlaps another", reason)
            .at_first_of(["start_ip", "ip_ranges"])
    }
}

/// The refusal, if DHCP would be left with no dynamic range once `leaving` are gone.
pub fn last_served(all: &[api::IpRange], leaving: &[&api::IpRange]) -> Option<Diagnostic> {
    let served = all.iter().filter(|it| it.r#type.is_dynamic() && it.subnet.vlan.dhcp_on);
    let (going, staying): (Vec<_>, Vec<_>) =
        served.partition(|it| leaving.iter().any(|range| range.id == it.id));
    let is_last =
        |it: &&api::IpRange| staying.iter().all(|s| s.subnet.vlan.id != it.subnet.vlan.id);
    let last = going.into_iter().find(is_last)?;
    let reason = format!(
        "The {} is the last that DHCP serves on VLAN {}. Turn DHCP off or add another dynamic \
         range first. Naming the range in `ip_ranges` of `maas_vlan_dhcp` gives a destroy that order.",
        label(last),
        to::Vlan::label(&last.subnet.vlan),
    );
    Some(Diagnostic::error("DHCP needs this range", reason))
}

/// What makes a range like this one.
fn as_is(range: &api::IpRange) -> api::IpRangeParams {
    api::IpRangeParams {
        subnet: Some(range.subnet.id),
        r#type: Some(range.r#type.clone()),
        start_ip: Some(range.start_ip.clone()),
        end_ip: Some(range.end_ip.clone()),
        comment: Some(range.comment.clone()),
    }
}

pub fn with_ends(params: &api::IpRangeParams, span: Span) -> api::IpRangeParams {
    let (start_ip, end_ip) = (Some(span.start.to_string()), Some(span.end.to_string()));
    api::IpRangeParams { start_ip, end_ip, ..params.clone() }
}
