//! The filters of a node list and the constraints of `allocate`.

use std::collections::BTreeSet;

use super::{Stored, vms};
use crate::rules::access::Permission;
use crate::rules::images;
use crate::rules::network::{subnets, vlans};
use crate::rules::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    List,
    Allocate,
}

impl Purpose {
    /// The keys that select nodes, as opposed to options and keys without a value.
    pub fn constraints(self, params: &Params) -> Vec<&str> {
        let is_option = |key: &str| match self {
            Self::List => key == "op",
            Self::Allocate => {
                ["op", "agent_name", "comment", "dry_run", "verbose"].contains(&key)
                    || key.starts_with("bridge_")
            }
        };
        params.keys().into_iter().filter(|k| !is_option(k) && !params.all(k).is_empty()).collect()
    }
}

type Test<'a> = Box<dyn Fn(&Node) -> bool + 'a>;

/// Different keys must all hold. Repeats of a key are alternatives, except for `tags` and `subnets`.
pub struct Filter<'a>(Vec<Test<'a>>);

impl<'a> Filter<'a> {
    pub fn read(world: &'a World, params: &'a Params, purpose: Purpose) -> Result<Self> {
        let mut form = Form::new(params);
        let mut filter = Vec::<Test>::new();
        for key in purpose.constraints(params) {
            if ["interfaces", "devices", "simple_status"].contains(&key) {
                return Err(Error::not_simulated(&format!("the constraint {key}")));
            }
            let negated = match key {
                "not_in_zone" | "not_in_pool" => key.strip_prefix("not_in_"),
                "not_zone" | "not_pool" | "not_mac_address" => None,
                _ => key.strip_prefix("not_"),
            };
            let name = negated.unwrap_or(key);
            let mut values = if name == "tags" { params.words(key) } else { params.all(key) };
            // Excluding a tag that does not exist is no error.
            values.retain(|value| key != "not_tags" || world.tags.named(value).is_some());
            let tests = values.into_iter().map(|value| test(world, purpose, name, value));
            match tests.collect::<Result<Vec<_>, _>>() {
                Err(fault) => form.reject(key, fault),
                Ok(tests) => filter.push(Box::new(move |node| match (negated, name) {
                    (None, "tags" | "subnets") => tests.iter().all(|test| test(node)),
                    _ => tests.iter().any(|test| test(node)) == negated.is_none(),
                })),
            }
        }
        form.check().map(|()| Self(filter))
    }

    pub fn accepts(&self, node: &Node) -> bool {
        self.0.iter().all(|test| test(node))
    }
}

/// The test for one value of one key.
fn test<'a>(
    world: &'a World,
    purpose: Purpose,
    key: &str,
    value: &'a str,
) -> Result<Test<'a>, String> {
    let number = || value.parse::<f64>().map_err(|_| format!("Invalid {key}: number required."));
    let fabrics = move |node: &Node| -> Vec<&'a Fabric> {
        let vlans = node.interfaces.iter().filter_map(|interface| world.vlans.get(interface.vlan?));
        vlans.filter_map(|vlan| world.fabrics.get(vlan.fabric)).collect()
    };
    Ok(match (purpose, key) {
        (Purpose::List, "id") | (_, "system_id") => Box::new(move |node| node.system_id == value),
        (Purpose::List, "hostname") => Box::new(move |node| node.hostname == value),
        (Purpose::List, "domain") => Box::new(move |node| world.domain_name(node.domain) == value),
        (Purpose::List, "agent_name") => Box::new(move |node| node.agent_name == value),
        (Purpose::List, "mac_address") => {
            parse_mac(value)?;
            let value = compared_mac(world, value);
            Box::new(move |node| node.interfaces.iter().any(|interface| interface.mac == value))
        }
        (Purpose::List, "status") => {
            let status: Status = value.parse().map_err(|_| not_a_choice(value))?;
            Box::new(move |node| node.status == status)
        }
        (Purpose::Allocate, "name") => {
            Box::new(move |node| node.hostname == value || world.fqdn(node) == value)
        }
        (_, "owner") => {
            let owner = world.users.named(value).copied();
            let owner = owner.ok_or_else(|| format!("No such owner: '{value}'."))?;
            Box::new(move |node| node.owner == Some(owner))
        }
        (_, "power_state") => Box::new(move |node| node.power.state.name() == value),
        (_, "arch") => {
            let is_it = move |full: &str| full == value || full.split('/').next() == Some(value);
            if !images::architectures(world).iter().any(|known| is_it(known)) {
                return Err("Architecture not recognised.".into());
            }
            Box::new(move |node| is_it(&node.architecture))
        }
        (_, "tags") => {
            world.tags.named(value).ok_or_else(|| format!("No such tag(s): '{value}'."))?;
            Box::new(move |node| node.tags.iter().any(|tag| tag == value))
        }
        (_, "zone") => {
            let zone =
                world.zones.named(value).ok_or_else(|| format!("No such zone(s): {value}."))?;
            Box::new(move |node| node.zone == zone.id)
        }
        (_, "pool") => {
            let pool =
                world.pools.named(value).ok_or_else(|| format!("No such pool(s): {value}."))?;
            Box::new(move |node| node.pool == pool.id)
        }
        (_, "subnets") => {
            let subnet = subnets::by_specifier(world, value).ok_or("No matching subnets found.")?;
            Box::new(move |node| node.links().any(|link| link.subnet == Some(subnet.id)))
        }
        (_, "vlans") => {
            let ids = vlans::by_specifier(world, value);
            if ids.is_empty() {
                return Err("No matching VLANs found.".into());
            }
            Box::new(move |node| {
                node.interfaces.iter().any(|i| i.vlan.is_some_and(|id| ids.contains(&id)))
            })
        }
        (_, "fabrics") => Box::new(move |node| fabrics(node).iter().any(|f| f.name == value)),
        (_, "fabric_classes") => Box::new(move |node| {
            fabrics(node).iter().any(|f| f.class_type.as_deref() == Some(value))
        }),
        (_, "cpu_count") => at_least(number()?, |node| node.cpu_count),
        (_, "mem") => at_least(number()?, |node| node.memory),
        (_, "link_speed") => at_least(number()?, |node| {
            node.interfaces.iter().map(|interface| interface.link_speed).max().unwrap_or(0)
        }),
        (_, "pod") => {
            Box::new(move |node| vms::origin(world, node).is_some_and(|(_, name, _)| name == value))
        }
        (_, "pod_type") => {
            Box::new(move |node| vms::origin(world, node).is_some_and(|(.., kind)| kind == value))
        }
        (_, "storage") => {
            let needs = parse_storage(value).ok_or("Malformed storage constraint.")?;
            Box::new(move |node| has_disks(&node.storage, &needs))
        }
        _ => return Err("No such constraint.".into()),
    })
}

fn at_least(minimum: f64, measure: fn(&Node) -> u32) -> Test<'static> {
    Box::new(move |node| f64::from(measure(node)) >= minimum)
}

pub struct DiskNeed<'a> {
    pub gigabytes: f64,
    tags: Vec<&'a str>,
}

/// Reads `label:size(tag,tag),size,...`, where labels and tags are optional.
pub fn parse_storage(text: &str) -> Option<Vec<DiskNeed<'_>>> {
    let mut in_tags = false;
    let parts = text.split(|c| {
        in_tags = c == '(' || (in_tags && c != ')');
        c == ',' && !in_tags
    });
    let need = |part| {
        let (size, tags) = str::split_once(part, '(').unwrap_or((part, ""));
        let tags = tags.split([',', ')']).map(str::trim).filter(|tag| !tag.is_empty()).collect();
        Some(DiskNeed { gigabytes: size.rsplit(':').next()?.trim().parse().ok()?, tags })
    };
    parts.map(need).collect()
}

/// The first constraint applies to the boot disk. Each other takes the smallest remaining disk that
/// fits.
fn has_disks(storage: &Storage, needs: &[DiskNeed]) -> bool {
    let mut used = Vec::new();
    needs.iter().all(|need| {
        let candidates = storage.physical_disks().filter(|disk| {
            let is_boot = storage.boot_disk().is_some_and(|boot| boot.id == disk.id);
            (is_boot || !used.is_empty())
                && !used.contains(&disk.id)
                && disk.size as f64 >= need.gigabytes * 1e9
                && need.tags.iter().all(|tag| disk.tags.iter().any(|own| own == tag))
        });
        let smallest = candidates.min_by_key(|disk| disk.size);
        used.extend(smallest.map(|disk| disk.id));
        smallest.is_some()
    })
}

/// Those of `nodes` that are of this kind and that the caller may see.
pub fn visible<'a>(
    call: &Call,
    kind: Option<NodeKind>,
    nodes: impl Iterator<Item = &'a Node>,
) -> impl Iterator<Item = &'a Node> {
    let user = call.user;
    nodes.filter(move |node| {
        let needed =
            if node.kind == NodeKind::Rack { Permission::AdminRead } else { Permission::View };
        kind.is_none_or(|kind| node.kind == kind) && needed.allows(user, node)
    })
}

pub fn list(call: &Call, kind: Option<NodeKind>) -> Result<Stored> {
    let world = &*call.world;
    let filter = Filter::read(world, call.query, Purpose::List)?;
    let indexes = [
        ("id", Key::SystemId as fn(String) -> Key),
        ("hostname", Key::Name),
        ("mac_address", Key::Mac),
    ];
    let mut lookups = indexes.into_iter().map(|(name, key)| (call.query.all(name), key));
    let candidates: Vec<&Node> = match lookups.find(|(values, _)| !values.is_empty()) {
        Some((values, key)) => {
            let spellings = values.into_iter().flat_map(|v| [v.into(), compared_mac(world, v)]);
            let spellings = std::collections::BTreeSet::from_iter(spellings);
            spellings.into_iter().flat_map(|v| world.nodes.with(key(v))).collect()
        }
        None => world.nodes.iter().collect(),
    };
    let matching = visible(call, kind, candidates.into_iter()).filter(|node| filter.accepts(node));
    Ok(Stored::List(matching.map(|node| node.id).collect::<BTreeSet<_>>().into_iter().collect()))
}

/// Before 3.8 MAAS checks the form of a MAC, but compares it as typed.
fn compared_mac(world: &World, typed: &str) -> String {
    parse_mac(typed).ok().filter(|_| world.is_3_8()).unwrap_or_else(|| typed.to_owned())
}
