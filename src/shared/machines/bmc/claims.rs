//! Keeps two records off one machine's BMC, where a power action for one would hit the other.

use std::collections::BTreeMap;

use tokio::sync::{Mutex, OnceCell};

use super::store::PLACES;
use super::{ADDRESS, Bmc, is_real, meaning};
use crate::prelude::*;
use fleet::label;

/// The parameters beside the address that tell one BMC, or one group of its machines, from another.
const SCOPES: [&str; 3] = ["port", "power_port", "project"];

/// A BMC's host, and a machine's place on it.
type Destination = Vec<String>;

#[derive(Default)]
struct Holders {
    /// By system id. One list serves the whole run, so each hit is checked again.
    listed: OnceCell<Vec<(SystemId, Destination)>>,
    /// What this run is giving out, and to whom.
    claimed: Mutex<BTreeMap<Destination, String>>,
}

impl Bmc {
    /// The same for every driver, account and spelling that reaches one machine.
    fn destination(&self) -> Option<Destination> {
        let address = self.shown(ADDRESS).trim().to_ascii_lowercase();
        let host = address.rsplit("://").next()?.rsplit('@').next()?.trim_end_matches('/');
        let host = meaning(ADDRESS, &host.trim_matches(['[', ']']).into()).pop_first()?;
        let rest = PLACES.into_iter().chain(SCOPES).map(|key| self.shown(key).trim().to_owned());
        (!host.is_empty()).then(|| rest.chain([host]).collect())
    }

    /// These settings once `wanted` has been written over them.
    fn updated(&self, wanted: &Self) -> Self {
        let mut updated = wanted.clone();
        updated.parameters.0.retain(|_, value| !value.is_null());
        for (key, value) in
            self.parameters.0.iter().filter(|_| self.power_type == wanted.power_type)
        {
            updated.parameters.0.entry(key.clone()).or_insert_with(|| value.clone());
        }
        updated
    }
}

/// The other machine that MAAS reaches where `wanted` would take the machine `own` from `held`.
pub async fn holder(cx: &Context, own: &str, held: &Bmc, wanted: &Bmc) -> Result<Option<String>> {
    let Some(destination) = moved_to(held, wanted) else { return Ok(None) };
    let list = async || -> Result<_> {
        let all = cx.maas().machines().all_power_parameters().await?.into_iter();
        let of = |parameters| Bmc { parameters, ..Bmc::default() }.destination();
        Ok(all.filter_map(|(id, parameters)| Some((id, of(parameters)?))).collect())
    };
    let holders = cx.shared::<Holders>();
    for (id, listed) in holders.listed.get_or_try_init(list).await? {
        if id.as_str() != own
            && *listed == destination
            && let Some(other) = cx.machines().get(id).await?
            && Bmc::shared(cx, &other).await?.destination().as_ref() == Some(listed)
        {
            return Ok(Some(label(&other)));
        }
    }
    Ok(None)
}

fn moved_to(held: &Bmc, wanted: &Bmc) -> Option<Destination> {
    let destination = held.updated(wanted).destination().filter(|_| is_real(&wanted.power_type));
    destination.filter(|it| held.destination().as_ref() != Some(it))
}

/// Refuses `wanted` if it leads to a machine that another record has, or is getting in this run.
/// `own` is the system id, or any name for a machine that has none yet.
pub async fn claim(cx: &Context, own: &str, held: &Bmc, wanted: &Bmc) -> Result<()> {
    let Some(destination) = moved_to(held, wanted) else { return Ok(()) };
    let other = match holder(cx, own, held, wanted).await? {
        Some(other) => other,
        None => {
            let holders = cx.shared::<Holders>();
            let mut claimed = holders.claimed.lock().await;
            claimed.entry(destination).or_insert_with(|| own.to_owned()).clone()
        }
    };
    if other == own {
        return Ok(());
    }
    let detail = format!(
        "The power settings for {own} lead to the BMC of {other}, so a power action for one would \
         hit the other. Correct the address. If the BMC has moved, first give {other} its new \
         address, or manual power. Nothing was changed."
    );
    Err(Diagnostic::error("Another machine has this BMC", detail))
}
