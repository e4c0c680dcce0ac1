//! Converts what release 0.1.0 kept about ownership into a ledger. State from canonical/maas comes
//! through here too, and reads as an import.
//!
//! Where the state does not say who made something beside the resource's own object, no entry is
//! made, so a destroy leaves it.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::shared::machines::originals;
use crate::shared::things;
use fleet::allocations::Originals;
use maas::{IpRangeId, SystemId};
use plugin::ownership::{Ledger, Relation, field, unreadable};
use plugin::{Earlier, Result, Value};

type Names = BTreeSet<String>;

/// What a storage resource had added.
#[derive(Deserialize)]
struct Added {
    disk: bool,
    tags: Vec<String>,
}

pub fn fill_ledger(earlier: &Earlier, ledger: &mut Ledger) -> Result<()> {
    let state = earlier.state;
    let text = |name: &str| state.get(name).text().unwrap_or_default();
    let texts =
        |name: &str| Names::from_iter(state.get(name).items().iter().filter_map(Value::text));
    let mut made = Vec::new();
    match earlier.kind {
        "interface_link" | "tag" if earlier.is_borrowed || earlier.is_withheld => {
            ledger.set_own(Relation::Found);
        }
        "interface_physical" if stored(earlier, "made")? == Some(true) => {
            ledger.set_own(Relation::Made);
        }
        "machine" => {
            let macs: Names = stored(earlier, "made_nics")?.unwrap_or_default();
            made.extend(macs.iter().map(things::nic));
        }
        "subnet" => match stored::<Vec<IpRangeId>>(earlier, "ranges")? {
            Some(ids) => made.extend(ids.iter().map(things::range)),
            // Its ranges are then recognised by their ends, as after an import.
            None if !state.get("ip_ranges").is_empty() => ledger.set_own(Relation::Given),
            None => {}
        },
        "tag" => {
            let found: Option<Names> = stored(earlier, "found")?;
            if found.is_some() {
                ledger.set_own(Relation::Found);
            }
            let members = state.get("machines").items().iter().filter_map(|item| match item {
                Value::ResolvedRef(link) if !earlier.is_imported => Some(link.id.clone()),
                _ => None,
            });
            let added = &members.collect() - &found.unwrap_or_default();
            made.extend(added.iter().map(|id| things::machine_tag(&text("name"), id)));
        }
        "network_interface_tag" => {
            if let (Some(found), Ok(id)) = (stored(earlier, "found")?, text("interface_id").parse())
            {
                let added: Names = &texts("tags") - &found;
                made.extend(added.iter().map(|tag| things::interface_tag(id, tag)));
            }
        }
        "block_device" | "block_device_tag" => {
            if let Some(Added { disk, tags }) = stored(earlier, "added")? {
                if !tags.is_empty() {
                    ledger.borrow(field(&ledger.object, "tags"), json!([]), json!(tags));
                }
                if disk {
                    ledger.remake();
                }
                let partitions = state.get("partitions").items().iter().filter_map(Value::object);
                made.extend(partitions.filter_map(|it| it.get("id").text()).map(things::partition));
            }
        }
        "dns_record" => {
            if let Some(apart) = stored::<Names>(earlier, "reserved_apart")? {
                let data = text("data");
                let addresses = data.split_whitespace().filter_map(|word| word.parse().ok());
                let addresses = addresses.map(|address: std::net::IpAddr| address.to_string());
                made.extend(
                    (&addresses.collect() - &apart).iter().map(|it| things::reservation(it)),
                );
            }
        }
        "ip_address" => {
            let (owner, created) = (stored(earlier, "owner")?, stored(earlier, "created")?);
            ledger.proof = owner.zip(created).map(|(a, b): (String, String)| format!("{a} {b}"));
        }
        "ssh_keys" => made.extend(text("id").split('/').map(things::ssh_key)),
        "machine_lock" => ledger.proof = stored(earlier, "owner")?,
        "instance" => {
            if let Some(json) = state.get("put_back").text() {
                let put_back: Originals =
                    serde_json::from_str(&json).map_err(|why| unreadable(&ledger.object, why))?;
                ledger.entries.extend(originals::entries(&put_back, &SystemId::new(text("id"))));
            }
        }
        _ => {}
    }
    ledger.entries.extend(made.into_iter().map(|thing| (thing, Relation::Made)));
    Ok(())
}

fn stored<T: DeserializeOwned>(earlier: &Earlier, key: &str) -> Result<Option<T>> {
    let value = earlier.data.get(key).map(T::deserialize).transpose();
    value.map_err(|why| unreadable(&format!("this {}", earlier.kind), why))
}
