//! Reserves the next free address, so that a kill cannot lose it.
//!
//! MAAS picks the address, since only it knows which ones it has seen on the wire. It keeps no mark
//! on a reservation, so after a kill ours is the one that is new, and was made just then.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::prelude::*;
use fleet::{Left, Life, Topic, Work};
use plugin::import_block;

/// How much earlier than its record a reservation can seem to be, and how much later it can be.
const EARLY: Duration = Duration::from_secs(2);
const LATE: Duration = Duration::from_secs(30);

#[derive(Clone, Serialize, Deserialize)]
pub struct NextAddress {
    held_before: Vec<String>,
    began: SystemTime,
    /// MAC address and hostname. `None` in a file from release 0.1.0.
    arguments: Option<(Option<String>, Option<String>)>,
}

impl Work for NextAddress {
    const KIND: &'static str = "address";
}

/// What became of a dead run's request.
enum Outcome {
    Got(Box<api::IpAddress>),
    /// It got none, or one of these.
    Suspects(Vec<String>),
}

fn topic_of(address: &api::IpAddress) -> Topic {
    Topic::of(address.subnet.as_ref().map(|subnet| subnet.id))
}

async fn held_in(fleet: &Fleet, topic: &Topic) -> Result<Vec<api::IpAddress>> {
    let mut held = fleet.maas().ip_addresses().list_own(None).await?;
    held.retain(|it| topic_of(it) == *topic);
    Ok(held)
}

impl NextAddress {
    pub async fn reserve(cx: &Context, params: &api::IpAddressParams) -> Result<api::IpAddress> {
        let (_claim, topic) = (cx.dns().claim_next_free().await?, Topic::of(params.subnet));
        let arguments = Some((params.mac_address.clone(), params.hostname.clone()));
        cx.recovery().list_records(Some(tokio::time::Instant::now())).await?;
        for left in cx.recovery().abandoned::<Self>(Some(&topic)).await? {
            match outcome(cx, &left).await? {
                Outcome::Got(address) if left.work.arguments == arguments => {
                    if let Some(record) = cx.recovery().take_over(&left).await? {
                        record.finish().await?;
                        return Ok(*address);
                    }
                }
                Outcome::Got(_) => {}
                Outcome::Suspects(all) => {
                    give_up(cx, &left, all).await?.into_iter().for_each(|it| cx.warn(it));
                }
            }
        }
        let held_before = held_in(cx, &topic).await?.into_iter().map(|it| it.ip).collect();
        let request = Self { held_before, began: cx.maas().now(), arguments };
        let record = cx.recovery().begin(topic, request).await?;
        let address = match cx.maas().ip_addresses().reserve(params).await {
            Ok(address) => address,
            Err(error) if error.is_unclear() => return Err(error.into()),
            Err(error) => return record.finish().await.map_err(Into::into).and(Err(error.into())),
        };
        record.finish().await?;
        Ok(address)
    }

    /// Drops the record of a reservation that has reached the state.
    pub async fn forget(fleet: &Fleet, address: &api::IpAddress) -> Result<()> {
        for left in fleet.recovery().left::<Self>(Some(&topic_of(address))).await? {
            if left.life != Life::Alive
                && matches!(outcome(fleet, &left).await?, Outcome::Got(it) if it.ip == address.ip)
            {
                fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }

    /// Drops the records of dead runs that lead to no address for certain.
    pub async fn tidy(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for left in &fleet.recovery().left_by_the_dead::<Self>().await? {
            if let Outcome::Suspects(all) = outcome(fleet, left).await? {
                warnings.extend(give_up(fleet, left, all).await?);
            }
        }
        Ok(warnings)
    }

    /// A warning for each address that a killed run left outside the state.
    pub async fn leaks(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for left in &fleet.recovery().left_by_the_dead::<Self>().await? {
            let Outcome::Got(address) = outcome(fleet, left).await? else { continue };
            let detail = format!(
                "An earlier run reserved {}, and ended before it was in the state. A \
                 maas_ip_address with the same arguments takes it over. Otherwise release it in \
                 MAAS, or import it:\n\n{}",
                address.ip,
                import_block("maas_ip_address", &address.ip),
            );
            warnings.push(Diagnostic::warning("A killed run left an address reserved", detail));
        }
        Ok(warnings)
    }

    /// A MAAS that shows local times has no reservation of that moment, so nothing is taken over.
    fn is_of_that_moment(&self, address: &api::IpAddress) -> bool {
        let seconds = address.created.get(.."2000-01-01T00:00:00".len()).unwrap_or_default();
        let created = humantime::parse_rfc3339_weak(seconds);
        created.is_ok_and(|it| (self.began - EARLY..=self.began + LATE).contains(&it))
    }
}

async fn outcome(fleet: &Fleet, left: &Left<NextAddress>) -> Result<Outcome> {
    let (request, mut new) = (&left.work, held_in(fleet, &left.topic).await?);
    new.retain(|it| !request.held_before.contains(&it.ip));
    if let Some((mac, hostname)) = &request.arguments {
        let names = fleet.dns().names().await?;
        new.retain(|it| {
            let mut names = names.iter().filter(|name| name.addresses().contains(&it.ip));
            let is_named = match hostname {
                Some(fqdn) => names.any(|name| name.fqdn.eq_ignore_ascii_case(fqdn)),
                None => names.next().is_none(),
            };
            let held_mac = it.interface_set.first().map(|nic| &nic.mac_address);
            is_named && held_mac.cloned() == mac.as_deref().and_then(api::parse_mac)
        });
        if let [own] = Vec::from_iter(new.iter().filter(|it| request.is_of_that_moment(it)))[..] {
            return Ok(Outcome::Got(own.clone().into()));
        }
    }
    Ok(Outcome::Suspects(new.into_iter().map(|it| it.ip).collect()))
}

async fn give_up(
    fleet: &Fleet,
    left: &Left<NextAddress>,
    suspects: Vec<String>,
) -> Result<Vec<Diagnostic>> {
    fleet.recovery().discard(left).await?;
    let warn = |ip: String| {
        let detail = format!(
            "{ip} was reserved after a run began to ask for an address, and that run never got its \
             answer. If nothing uses it, release it in MAAS, or import it:\n\n{}",
            import_block("maas_ip_address", &ip),
        );
        Diagnostic::warning("A killed run may have left an address reserved", detail)
    };
    Ok(suspects.into_iter().map(warn).collect())
}
