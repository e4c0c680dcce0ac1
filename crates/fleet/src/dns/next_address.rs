//! Reserves the next free address, so that a kill cannot lose it.
//!
//! MAAS picks the address, since only it knows which ones it has seen on the wire. It keeps no mark
//! on a reservation, so after a kill ours is the one that is new, and was made just then.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::claims::{Subject, Use};
use crate::guard::RECENT;
use crate::{Dns, Fleet, Left, Life, Result, Topic, Work, locked};
use maas::{IpAddress, IpAddressParams};

/// How much earlier than its record a reservation can seem to be, and how much later it can be.
const EARLY: Duration = Duration::from_secs(2);
const LATE: Duration = Duration::from_secs(30);

#[derive(Clone, Serialize, Deserialize)]
struct NextAddress {
    /// The subnet's reservations before the request, or those of them that `since` does not cover.
    held_before: Vec<String>,
    /// When the newest of them was made, as MAAS gives that.
    #[serde(default)]
    since: Option<String>,
    began: SystemTime,
    /// `None` in a file from release 0.1.0.
    arguments: Option<Arguments>,
}

/// MAC address and hostname.
type Arguments = (Option<String>, Option<String>);

/// The run's last reservation of a next free address, when it was asked for, and the client's count
/// of writes after it.
pub(super) type Last = std::sync::Mutex<Option<(IpAddress, Instant, usize)>>;

impl Work for NextAddress {
    const KIND: &'static str = "address";
}

/// What became of a dead run's request.
enum Outcome {
    Got(Box<IpAddress>),
    /// It got none, or one of these.
    Unsure(Vec<String>),
}

fn topic_of(address: &IpAddress) -> Topic {
    Topic::of(address.subnet.as_ref().map(|subnet| subnet.id))
}

async fn held_in(fleet: &Fleet, topic: &Topic) -> Result<Vec<IpAddress>> {
    let mut held = fleet.maas().ip_addresses().list_own(None).await?;
    held.retain(|it| topic_of(it) == *topic);
    Ok(held)
}

impl Dns<'_> {
    /// Reserves the address in `params`, or without one the next free address of its subnet.
    /// `note_suspect` is given each address that a killed run may have reserved and lost.
    pub async fn reserve(
        self,
        params: &IpAddressParams,
        note_suspect: impl Fn(String),
    ) -> Result<IpAddress> {
        if params.ip_address.is_none() {
            return self.reserve_next(params, note_suspect).await;
        }
        // After a kill, a request for the next free address must not take this one for its own.
        let _claim = self.claim(vec![Subject::NextFree], Use::Shared).await?;
        Ok(self.fleet.client.ip_addresses().reserve(params).await?)
    }

    async fn reserve_next(
        self,
        params: &IpAddressParams,
        note_suspect: impl Fn(String),
    ) -> Result<IpAddress> {
        let _claim = self.claim(vec![Subject::NextFree], Use::Sole).await?;
        let (fleet, recovery, topic) =
            (self.fleet, self.fleet.recovery(), Topic::of(params.subnet));
        let arguments = Some((params.mac_address.clone(), params.hostname.clone()));
        recovery.list_records(Some(Instant::now())).await?;
        for left in recovery.abandoned::<NextAddress>(Some(&topic)).await? {
            match outcome(fleet, &left).await? {
                Outcome::Got(address) if left.work.arguments == arguments => {
                    if let Some(record) = recovery.take_over(&left).await? {
                        return record.finish().await.and(Ok(*address));
                    }
                }
                Outcome::Got(_) => {}
                Outcome::Unsure(suspects) => {
                    recovery.discard(&left).await?;
                    suspects.into_iter().for_each(&note_suspect);
                }
            }
        }
        let request = self.next_request(&topic, arguments).await?;
        let record = recovery.begin(topic, request).await?;
        let sent = Instant::now();
        let reserved =
            fleet.client.ip_addresses().reserve_beside(params, |it| record.is_old(it)).await;
        let note = |it| (it, sent, fleet.client.write_count());
        *locked(&fleet.shared.dns.last_reserved) = reserved.clone().ok().map(note);
        match reserved {
            // The address may be reserved, so the record stays for the next run.
            Err(error) if error.is_unclear() => Err(error.into()),
            outcome => record.finish().await.and(outcome.map_err(Into::into)),
        }
    }

    /// Right after the run's own reservation, that one shows which are older, and nothing is listed.
    async fn next_request(
        self,
        topic: &Topic,
        arguments: Option<Arguments>,
    ) -> Result<NextAddress> {
        let client = &self.fleet.client;
        let last = locked(&self.fleet.shared.dns.last_reserved).take();
        let (held, since) =
            match last.filter(|it| it.1.elapsed() < RECENT && it.2 == client.write_count()) {
                Some((last, ..)) => (vec![last.clone()], Some(last.created)),
                None => (held_in(self.fleet, topic).await?, None),
            };
        let held_before = held.into_iter().map(|it| it.ip).collect();
        Ok(NextAddress { held_before, since, began: client.now(), arguments })
    }

    /// Drops a killed run's record of a reservation that has reached the state.
    pub async fn note_in_state(self, address: &IpAddress) -> Result<()> {
        let recovery = self.fleet.recovery();
        for left in recovery.left::<NextAddress>(Some(&topic_of(address))).await? {
            if left.life != Life::Alive
                && matches!(outcome(self.fleet, &left).await?, Outcome::Got(it) if it.ip == address.ip)
            {
                recovery.discard(&left).await?;
            }
        }
        Ok(())
    }

    /// Drops the records of dead runs that lead to no address for certain, and gives the addresses
    /// that those runs may have reserved.
    pub async fn tidy_reservations(self) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for left in &self.fleet.recovery().left_by_the_dead::<NextAddress>().await? {
            if let Outcome::Unsure(suspects) = outcome(self.fleet, left).await? {
                self.fleet.recovery().discard(left).await?;
                all.extend(suspects);
            }
        }
        Ok(all)
    }

    /// The addresses that killed runs reserved, and that are in no state.
    pub async fn abandoned_reservations(self) -> Result<Vec<String>> {
        let mut abandoned = Vec::new();
        for left in &self.fleet.recovery().left_by_the_dead::<NextAddress>().await? {
            if let Outcome::Got(address) = outcome(self.fleet, left).await? {
                abandoned.push(address.ip);
            }
        }
        Ok(abandoned)
    }
}

impl NextAddress {
    fn is_old(&self, address: &IpAddress) -> bool {
        self.held_before.contains(&address.ip)
            || self.since.as_ref().is_some_and(|since| address.created < *since)
    }

    /// Whether it was made when this request was sent. That never holds on a MAAS that shows local
    /// times, so nothing is taken over there.
    fn coincides_with(&self, address: &IpAddress) -> bool {
        let seconds = address.created.get(.."2000-01-01T00:00:00".len()).unwrap_or_default();
        let created = humantime::parse_rfc3339_weak(seconds);
        created.is_ok_and(|it| (self.began - EARLY..=self.began + LATE).contains(&it))
    }
}

async fn outcome(fleet: &Fleet, left: &Left<NextAddress>) -> Result<Outcome> {
    let (request, mut new) = (&left.work, held_in(fleet, &left.topic).await?);
    new.retain(|it| !request.is_old(it));
    if let Some((mac, hostname)) = &request.arguments {
        let names = fleet.dns().names().await?;
        new.retain(|it| {
            let mut names = names.iter().filter(|name| name.addresses().contains(&it.ip));
            let is_named = match hostname {
                Some(fqdn) => names.any(|name| name.fqdn.eq_ignore_ascii_case(fqdn)),
                None => names.next().is_none(),
            };
            let held_mac = it.interface_set.first().map(|nic| &nic.mac_address);
            is_named && held_mac.cloned() == mac.as_deref().and_then(maas::parse_mac)
        });
        if let [own] = Vec::from_iter(new.iter().filter(|it| request.coincides_with(it)))[..] {
            return Ok(Outcome::Got(own.clone().into()));
        }
    }
    Ok(Outcome::Unsure(new.into_iter().map(|it| it.ip).collect()))
}
