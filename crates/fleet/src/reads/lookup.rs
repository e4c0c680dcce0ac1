//! Finds a machine by whatever the user calls it, without listing the fleet.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use super::batch::{Batcher, Lead};
use super::machines::readable;
use crate::error::{label, only};
use crate::guard::RECENT;
use crate::{Fleet, Result, locked};
use maas::{Device, Interface, Machine, MachineFilter, SystemId, parse_mac};

/// The characters of the system ids that MAAS makes.
const ID_ALPHABET: &str = "34678abcdefghkmnpqrstwxy";
const ID_LENGTH: usize = 6;

/// A name that MAAS's lists can filter on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    Host(String),
    Mac(String),
}

impl Name {
    /// What `reference` may be, the likeliest first.
    pub fn readings(reference: &str) -> Vec<Self> {
        let host = reference.split('.').next().filter(|host| {
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        });
        let mac = parse_mac(reference).map(Self::Mac);
        mac.into_iter().chain(host.map(|host| Self::Host(host.to_owned()))).collect()
    }

    /// A filter for names that are all of one kind.
    pub fn filter(names: &[Self]) -> MachineFilter {
        let mut filter = MachineFilter::default();
        for name in names {
            match name {
                Self::Mac(mac) => filter.mac_address.push(mac.clone()),
                // MAAS compares the case, and DNS does not.
                Self::Host(host) => filter.hostname.extend([host.clone(), host.to_lowercase()]),
            }
        }
        filter.hostname.dedup();
        filter
    }

    pub fn fits(&self, hostname: &str, interfaces: &[Interface]) -> bool {
        match self {
            Self::Host(host) => host.eq_ignore_ascii_case(hostname),
            Self::Mac(mac) => interfaces.iter().any(|nic| nic.mac_address == *mac),
        }
    }

    /// Whether the rest of the reference that this was read from, its domain, fits too.
    pub fn fits_domain(&self, reference: &str, fqdn: &str) -> bool {
        let reference = reference.trim_end_matches('.');
        matches!(self, Self::Mac(_))
            || !reference.contains('.')
            || reference.eq_ignore_ascii_case(fqdn)
    }

    fn among(&self, machines: &[Arc<Machine>]) -> Vec<Arc<Machine>> {
        let fits = |machine: &&Arc<Machine>| self.fits(&machine.hostname, &machine.interface_set);
        machines.iter().filter(fits).cloned().collect()
    }
}

/// When a request began, and the machines that it found.
type Answer = (Instant, Vec<Arc<Machine>>);

/// Which machines names have led to. Each is checked against the machine before it is used.
#[derive(Default)]
pub(crate) struct Names {
    known: Mutex<HashMap<Name, Vec<SystemId>>>,
    /// Held by whoever asks for the name. It has the start of the last request that found nothing.
    asking: Mutex<HashMap<Name, Arc<tokio::sync::Mutex<Option<Instant>>>>>,
    hosts: Batcher<Name, Answer>,
    macs: Batcher<Name, Answer>,
}

impl Names {
    /// Hostnames are unique. A MAC is not, so only a list by that MAC tells who has it.
    pub fn learn(&self, machine: &Machine) {
        let name = Name::Host(machine.hostname.clone());
        locked(&self.known).insert(name, vec![machine.system_id.clone()]);
    }

    fn recall(&self, name: &Name) -> Vec<SystemId> {
        locked(&self.known).get(name).cloned().unwrap_or_default()
    }
}

/// Whether the text can go into a URL as a system id. Machines from MAAS 1.x have `node-UUID`.
pub fn may_be_id(text: &str) -> bool {
    let plain = text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    plain && (text.len() == ID_LENGTH || (text.starts_with("node-") && text.len() > 36))
}

/// Whether MAAS could have made the text as a system id.
pub fn looks_like_id(text: &str) -> bool {
    may_be_id(text) && text.chars().all(|c| ID_ALPHABET.contains(c))
}

/// Finds a machine or a device by any of its names.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub(crate) fleet: &'a Fleet,
    /// A request that began after this and found nothing is not repeated.
    pub(crate) since: Instant,
}

impl Lookup<'_> {
    /// The same, for a create that MAAS refuses if the name is taken. It trusts a miss of moments ago,
    /// since Terraform plans a create again just before it applies it.
    pub fn before_create(self) -> Self {
        Self { since: self.since.checked_sub(RECENT).unwrap_or(self.since), ..self }
    }

    /// The same, but it trusts a miss of moments ago if this call was under way by then.
    pub(crate) fn in_this_call(self) -> Self {
        Self { since: self.before_create().since.max(self.fleet.began), ..self }
    }

    /// The machine with this system id, hostname, FQDN or MAC. Refuses a reference that fits two.
    pub async fn machine(self, reference: &str) -> Result<Option<Arc<Machine>>> {
        match self.identify(reference).await? {
            Some(machine) => self.fleet.machines().get(&machine.system_id).await,
            None => Ok(None),
        }
    }

    /// The device with this system id, hostname, FQDN or MAC. Refuses a reference that fits two.
    pub async fn device(self, reference: &str) -> Result<Option<Device>> {
        let (reference, devices) = (reference.trim(), self.fleet.client.devices());
        let mut matches = Vec::new();
        for name in Name::readings(reference) {
            if matches.is_empty() {
                matches = devices.list(&Name::filter(std::slice::from_ref(&name))).await?;
                matches.retain(|device| {
                    name.fits(&device.hostname, &device.interface_set)
                        && name.fits_domain(reference, &device.fqdn)
                });
            }
        }
        if may_be_id(reference) {
            matches.retain(|device| device.system_id.as_str() != reference);
            matches.extend(devices.find(&SystemId::new(reference)).await?);
        }
        only("device", reference, matches, |one| format!("{} ({})", one.hostname, one.system_id))
    }

    /// The system id that a reference means. Interface edits do not make it read again.
    pub async fn machine_id(self, reference: &str) -> Result<Option<SystemId>> {
        Ok(self.identify(reference).await?.map(|machine| machine.system_id.clone()))
    }

    /// The machine with this short hostname, which is never taken for a system id.
    pub async fn machine_by_hostname(self, hostname: &str) -> Result<Option<Arc<Machine>>> {
        self.only_named(hostname, Name::Host(hostname.to_owned())).await
    }

    /// The machine that has an interface with this MAC, in any spelling.
    pub async fn machine_by_mac(self, mac: &str) -> Result<Option<Arc<Machine>>> {
        let Some(canonical) = parse_mac(mac) else { return Ok(None) };
        self.only_named(mac, Name::Mac(canonical)).await
    }

    async fn only_named(self, reference: &str, name: Name) -> Result<Option<Arc<Machine>>> {
        match only("machine", reference, self.named(&name).await?, |machine| label(machine))? {
            Some(machine) => self.fleet.machines().get(&machine.system_id).await,
            None => Ok(None),
        }
    }

    pub(crate) async fn identify(self, reference: &str) -> Result<Option<Arc<Machine>>> {
        let reference = reference.trim();
        let slot =
            may_be_id(reference).then(|| self.fleet.machines().slot(&SystemId::new(reference)));
        let is_known_id = slot
            .as_ref()
            .is_some_and(|slot| slot.state().machine.last().is_some_and(Option::is_some));
        let mut matches = Vec::new();
        for name in Name::readings(reference) {
            // Asking whether a known id is also a hostname would double the cost of each reference.
            if matches.is_empty()
                && !(is_known_id && self.fleet.shared.names.recall(&name).is_empty())
            {
                matches = self.named(&name).await?;
                matches.retain(|machine| name.fits_domain(reference, &machine.fqdn));
            }
        }
        let is_likely_id = is_known_id || reference.chars().all(|c| ID_ALPHABET.contains(c));
        if let Some(slot) = slot.filter(|_| is_likely_id || matches.is_empty()) {
            matches.retain(|machine| machine.system_id.as_str() != reference);
            matches.extend(self.fleet.machines().head(&slot).await?);
        }
        only("machine", reference, matches, |machine| label(machine))
    }

    async fn named(self, name: &Name) -> Result<Vec<Arc<Machine>>> {
        let names = &self.fleet.shared.names;
        let asking = locked(&names.asking).entry(name.clone()).or_default().clone();
        let mut missed = self.fleet.turn(&asking).await?;
        let mut known = Vec::new();
        for system_id in names.recall(name) {
            known
                .extend(self.fleet.machines().head(&self.fleet.machines().slot(&system_id)).await?);
        }
        let mut found = name.among(&known);
        if found.is_empty() && *missed < Some(self.since) {
            let began;
            (began, found) = self.ask_for(name).await?;
            *missed = found.is_empty().then_some(began);
            let ids = found.iter().map(|machine| machine.system_id.clone()).collect();
            locked(&names.known).insert(name.clone(), ids);
        }
        Ok(found)
    }

    async fn ask_for(self, name: &Name) -> Result<Answer> {
        let fetch = |names: Vec<Name>| async move {
            let began = Instant::now();
            match self
                .fleet
                .machines()
                .list_with(&self.fleet.batch_client(), &Name::filter(&names))
                .await
            {
                // An unreadable machine may have any of the names, so then each asks by itself.
                Ok(all) if all.iter().all(|listed| listed.whole.is_ok()) => {
                    let all = readable(all);
                    names
                        .into_iter()
                        .map(|name| (name.clone(), (began, name.among(&all))))
                        .collect()
                }
                _ => HashMap::new(),
            }
        };
        let lead = Lead { even_alone: false, waits_for: Some(&self.fleet.client) };
        let batcher = match name {
            Name::Host(_) => &self.fleet.shared.names.hosts,
            Name::Mac(_) => &self.fleet.shared.names.macs,
        };
        if let Some(found) = self
            .fleet
            .wait(|| "MAAS".into(), batcher.join_or_lead(name.clone(), lead, fetch))
            .await?
        {
            return Ok(found);
        }
        let (began, filter) = (Instant::now(), Name::filter(std::slice::from_ref(name)));
        let all = self.fleet.machines().list_with(&self.fleet.client, &filter).await?.into_iter();
        Ok((began, name.among(&all.map(|listed| listed.whole).collect::<Result<Vec<_>, _>>()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_reference_gives_a_filter_that_lists_the_fleet() {
        for text in ["", ".", ".example", "a b", "a&b=c"] {
            assert_eq!(Name::readings(text), [], "{text}");
        }
        let filter = Name::filter(&Name::readings("OSD1.lab.example."));
        assert_eq!(filter.hostname, ["OSD1", "osd1"]);
    }
}
