//! Finds the NIC that each key of `ethernets` stands for.

use serde::{Deserialize, Serialize};
use types::{InterfaceId, InterfaceKind};

use super::FaultKind::Unmatched;
use super::{Declared, Fault};

/// All that is set must hold. Recovery records store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Match {
    pub mac_address: Option<String>,
    pub name: Option<String>,
    pub boot: Option<bool>,
    /// A part of it, in any letter case. The same goes for `product`.
    pub vendor: Option<String>,
    pub product: Option<String>,
    pub min_speed: Option<i64>,
    pub tags: Vec<String>,
    /// Picks among all that match, from 0, in MAC order.
    pub index: Option<usize>,
}

/// What tells one NIC from another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nic {
    pub id: InterfaceId,
    pub name: String,
    pub mac: String,
    pub is_boot: bool,
    pub vendor: String,
    pub product: String,
    /// The port's, in Mbit/s. 0 is not known.
    pub speed: i64,
    pub tags: Vec<String>,
}

/// The NIC that a key's match has led to. Recovery records store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub key: String,
    pub matches: Match,
    /// The MAC that the NIC has, or is to get.
    pub mac: String,
    /// `None` for a NIC that is to be added.
    pub id: Option<InterfaceId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picks {
    pub pins: Vec<Pin>,
    /// The NICs that a key had, and none has now.
    pub dropped: Vec<InterfaceId>,
    /// Why the other keys have no NIC.
    pub faults: Vec<Fault>,
}

impl Picks {
    pub fn of(&self, key: &str) -> Option<&Pin> {
        self.pins.iter().find(|pin| pin.key == key)
    }
}

impl Pin {
    /// Its NIC, even if MAAS has since been told of a new MAC for that.
    pub fn find<'a>(&self, nics: &'a [Nic]) -> Option<&'a Nic> {
        let by_id = || nics.iter().find(|nic| Some(nic.id) == self.id);
        nics.iter().find(|nic| nic.mac == self.mac).or_else(by_id)
    }
}

impl Match {
    fn fits(&self, nic: &Nic) -> bool {
        let has = |whole: &str, part: &Option<String>| {
            part.as_ref().is_none_or(|part| whole.to_lowercase().contains(&part.to_lowercase()))
        };
        self.mac_address.as_ref().is_none_or(|mac| *mac == nic.mac)
            && self.name.as_ref().is_none_or(|name| *name == nic.name)
            && self.boot.is_none_or(|boot| boot == nic.is_boot)
            && has(&nic.vendor, &self.vendor)
            && has(&nic.product, &self.product)
            && self.min_speed.is_none_or(|speed| nic.speed >= speed)
            && self.tags.iter().all(|tag| nic.tags.contains(tag))
    }

    /// The MAC, if that is all that it asks for.
    fn only_mac(&self) -> Option<&String> {
        let rest = Self { mac_address: None, ..self.clone() };
        self.mac_address.as_ref().filter(|_| rest == Self::default())
    }
}

impl std::fmt::Display for Nic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let traits = [
            (self.is_boot, "boot".to_owned()),
            (self.speed > 0, format!("{} Mbit/s", self.speed)),
            (!self.vendor.is_empty(), format!("vendor {:?}", self.vendor)),
            (!self.product.is_empty(), format!("product {:?}", self.product)),
            (!self.tags.is_empty(), format!("tags {:?}", self.tags)),
        ];
        write!(out, "{}: {}", self.name, self.mac)?;
        traits.iter().filter(|(has, _)| *has).try_for_each(|(_, text)| write!(out, ", {text}"))
    }
}

impl Declared {
    /// A key keeps the NIC of the first `earlier` pin with the same match, while that NIC is there.
    pub fn pick(&self, nics: &[Nic], earlier: &[Pin]) -> Picks {
        let mut nics = nics.to_vec();
        nics.sort_by(|one, other| one.mac.cmp(&other.mac));
        let listing = String::from_iter(nics.iter().map(|nic| format!("\n  {nic}")));
        let unmatched = |key: &str, reason: String| {
            Unmatched.at(key, "match", format!("{reason} The machine's NICs are:{listing}"))
        };
        let mut picks = Picks::default();
        let mut lacking = Vec::new();
        for (key, entry) in self.0.iter().filter(|(_, it)| it.kind == InterfaceKind::Physical) {
            let pin = |mac: &str, id| Pin {
                key: key.clone(),
                matches: entry.matches.clone(),
                mac: mac.to_owned(),
                id,
            };
            match (find(key, &entry.matches, &nics, earlier), entry.matches.only_mac()) {
                (Ok(nic), _) => match picks.pins.iter().find(|it| it.id == Some(nic.id)) {
                    Some(Pin { key: other, .. }) => {
                        let reason = format!("{other} and {key} both stand for {}.", nic.mac);
                        picks.faults.push(unmatched(key, reason));
                    }
                    None => picks.pins.push(pin(&nic.mac, Some(nic.id))),
                },
                (Err(_), Some(mac)) => lacking.push(pin(mac, None)),
                (Err(reason), None) => picks.faults.push(unmatched(key, reason)),
            }
        }
        let is_free = |picks: &Picks, id| picks.pins.iter().all(|pin| pin.id != Some(id));
        for pin in lacking {
            let had = earlier.iter().filter(|it| it.key == pin.key).filter_map(|it| it.find(&nics));
            let id = had.map(|nic| nic.id).find(|id| is_free(&picks, *id));
            picks.pins.push(Pin { id, ..pin });
        }
        let was_pinned = |nic: &&Nic| earlier.iter().any(|pin| pin.find(&nics) == Some(nic));
        let dropped = nics.iter().filter(was_pinned).filter(|nic| is_free(&picks, nic.id));
        picks.dropped = dropped.map(|nic| nic.id).collect();
        picks
    }
}

/// `nics` are in MAC order.
fn find<'a>(
    key: &str,
    wanted: &Match,
    nics: &'a [Nic],
    earlier: &[Pin],
) -> Result<&'a Nic, String> {
    let pinned = |is_it: &dyn Fn(&Pin) -> bool| {
        let same = earlier.iter().filter(|pin| pin.matches == *wanted && is_it(pin));
        let mut found = same.filter_map(|pin| pin.find(nics));
        found.find(|nic| wanted.mac_address.as_ref().is_none_or(|mac| *mac == nic.mac))
    };
    if let Some(nic) = pinned(&|pin| pin.key == key) {
        return Ok(nic);
    }
    let has_lost_name = wanted.name.as_ref().is_some_and(|it| nics.iter().all(|n| n.name != *it));
    // The entry has moved to another key, after its NIC was given the old one as its name.
    if let Some(nic) = pinned(&|_| has_lost_name) {
        return Ok(nic);
    }
    let is_unset = *wanted == Match::default();
    let by_key = Match { name: Some(key.to_owned()), ..wanted.clone() };
    let wanted = if has_lost_name || is_unset { &by_key } else { wanted };
    let fitting = Vec::from_iter(nics.iter().filter(|nic| wanted.fits(nic)));
    let names = Vec::from_iter(fitting.iter().map(|nic| nic.name.as_str())).join(", ");
    match (wanted.index, fitting.as_slice()) {
        (_, []) if is_unset => Err(format!("No NIC is named {key}. Give it a `match`.")),
        (_, []) => Err(format!("No NIC matches {key}.")),
        (None, [nic]) => Ok(nic),
        (None, _) => Err(format!("Several NICs match {key}: {names}. Narrow it, or set `index`.")),
        (Some(index), all) => all.get(index).copied().ok_or_else(|| {
            format!(
                "{key} has the index {index}, which counts from 0, but all that match are: {names}."
            )
        }),
    }
}
