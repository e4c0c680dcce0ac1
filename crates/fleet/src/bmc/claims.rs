//! Keeps two records off one machine's BMC, where a power action for one would hit the other.

use std::collections::BTreeMap;

use tokio::sync::{Mutex, OnceCell};

use super::settings::meaning;
use super::store::PLACES;
use super::{ADDRESS, Bmc, BmcError, Bmcs, is_real};
use crate::{Result, label};
use maas::SystemId;

/// The parameters beside the address that tell one BMC, or one group of its machines, from another.
const SCOPES: [&str; 3] = ["port", "power_port", "project"];

/// A BMC's host, and a machine's place on it.
type Destination = Vec<String>;

#[derive(Default)]
pub(super) struct Holders {
    /// By system id. One list serves the whole run, so each hit is checked again.
    listed: OnceCell<Vec<(SystemId, Destination)>>,
    /// The machine that this run is giving each destination to.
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

impl Bmcs<'_> {
    /// The label of another machine whose BMC `own` would get if its settings went from `held` to
    /// `wanted`.
    pub async fn holder(self, own: &str, held: &Bmc, wanted: &Bmc) -> Result<Option<String>> {
        let Some(destination) = moved_to(held, wanted) else { return Ok(None) };
        let list = async || -> Result<_> {
            let all = self.fleet.maas().machines().all_power_parameters().await?.into_iter();
            let of = |parameters| Bmc { parameters, ..Bmc::default() }.destination();
            Ok(all.filter_map(|(id, parameters)| Some((id, of(parameters)?))).collect())
        };
        let holders = &self.fleet.shared.bmcs.holders;
        for (id, listed) in holders.listed.get_or_try_init(list).await? {
            if id.as_str() != own
                && *listed == destination
                && let Some(other) = self.fleet.machines().get(id).await?
                && Bmc::cached(self.fleet, &other).await?.destination().as_ref() == Some(listed)
            {
                return Ok(Some(label(&other)));
            }
        }
        Ok(None)
    }

    /// Refuses `wanted` if it leads to a machine that another record has, or is getting in this run.
    /// `own` is the system id, or any name for a machine that has none yet.
    pub async fn claim(self, own: &str, held: &Bmc, wanted: &Bmc) -> Result<(), BmcError> {
        let Some(destination) = moved_to(held, wanted) else { return Ok(()) };
        let other = match self.holder(own, held, wanted).await? {
            Some(other) => other,
            None => {
                let holders = &self.fleet.shared.bmcs.holders;
                let mut claimed = holders.claimed.lock().await;
                claimed.entry(destination).or_insert_with(|| own.to_owned()).clone()
            }
        };
        if other == own {
            return Ok(());
        }
        Err(BmcError::Taken { own: own.to_owned(), other })
    }
}

fn moved_to(held: &Bmc, wanted: &Bmc) -> Option<Destination> {
    let destination = held.updated(wanted).destination().filter(|_| is_real(&wanted.power_type));
    destination.filter(|it| held.destination().as_ref() != Some(it))
}
