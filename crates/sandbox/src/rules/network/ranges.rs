//! Dynamic and reserved IP ranges.

use super::free_space::{self, Span};
use crate::rules::prelude::*;

const BOTH_ENDS: &[&str] = &["start_ip", "end_ip"];

pub fn has_dynamic(world: &World, subnet: Id) -> bool {
    world.ranges.with(Key::Parent(subnet)).any(|range| range.kind == RangeKind::Dynamic)
}

pub fn holding(world: &World, subnet: Id, kind: RangeKind, ip: IpAddr) -> Option<&IpRange> {
    let mut ranges = world.ranges.with(Key::Parent(subnet));
    ranges.find(|range| range.kind == kind && (range.start..=range.end).contains(&ip))
}

/// The list has no filters.
pub fn list(call: &mut Call) -> Result<Vec<IpRange>> {
    Ok(call.world.ranges.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<IpRange> {
    found(call.world.ranges.by_id(call.arg(0)))
}

fn for_change(call: &mut Call) -> Result<IpRange> {
    let range = read(call)?;
    if !call.is_admin() && range.user != call.user {
        return Err(Error::forbidden("Unable to modify IP range. You don't own the IP range."));
    }
    Ok(range)
}

pub fn create(call: &mut Call) -> Result<IpRange> {
    save(call, None)
}

pub fn update(call: &mut Call) -> Result<IpRange> {
    let range = for_change(call)?;
    save(call, Some(range))
}

/// Succeeds even for the last dynamic range that DHCP serves.
pub fn delete(call: &mut Call) -> Result<()> {
    let id = for_change(call)?.id;
    call.world.snippets.remove_where(|snippet| snippet.range == Some(id));
    call.world.ranges.remove(id);
    Ok(())
}

fn save(call: &mut Call, old: Option<IpRange>) -> Result<IpRange> {
    let id = old.as_ref().map_or_else(|| call.world.ranges.next_id(), |old| old.id);
    let (world, old) = (&*call.world, old.as_ref());
    let mut form = Form::new(call.form);
    form.require_or_keep(&["type", "start_ip", "end_ip"], old.is_none());
    let kind = match form.choice("type", &["dynamic", "reserved"]) {
        Some("dynamic") if !call.is_admin() => {
            let message =
                "Unable to create dynamic IP range. You don't have sufficient privileges.";
            return Err(Error::forbidden(message));
        }
        Some("dynamic") => Some(RangeKind::Dynamic),
        Some(_) => Some(RangeKind::Reserved),
        None => old.map(|old| old.kind),
    };
    let start = form.ip("start_ip").or(old.map(|old| old.start));
    let end = form.ip("end_ip").or(old.map(|old| old.end));
    let subnet = match (call.form.filled("subnet"), old) {
        (Some(_), _) => form.reference("subnet", |id| world.subnets.by_id(id)),
        (None, Some(old)) => world.subnets.get(old.subnet),
        (None, None) => start.and_then(|start| world.subnet_of(start)),
    };
    if subnet.is_none() {
        if kind == Some(RangeKind::Dynamic) && !world.is_3_4() {
            return Err(Error::crash("'subnet'"));
        }
        form.require(&["subnet"]);
    }
    let ((kind, subnet), (start, end)) = form.check_with(kind.zip(subnet).zip(start.zip(end)))?;

    let comment = call.form.filled("comment").or(old.map(|old| &*old.comment)).unwrap_or_default();
    let user = old.map_or(call.user, |old| old.user);
    let range = IpRange { id, subnet: subnet.id, kind, start, end, comment: comment.into(), user };
    if let Some((fields, message)) =
        misshapen(subnet, &range).or_else(|| clash(world, subnet, &range))
    {
        fields.iter().for_each(|field| form.reject(field, &message));
    }
    form.check()?;
    Ok(call.world.ranges.put(range))
}

type Complaint = (&'static [&'static str], String);

fn misshapen(subnet: &Subnet, range: &IpRange) -> Option<Complaint> {
    let (cidr, start, end) = (subnet.cidr, range.start, range.end);
    let is_small = range.kind == RangeKind::Dynamic && Span::between(start, end).size() < 256;
    Some(if start.is_ipv4() != end.is_ipv4() {
        let message = "Start IP address and end IP address must be in the same address family.";
        (BOTH_ENDS, message.into())
    } else if end < start {
        (&["end_ip"], "End IP address must not be less than Start IP address.".into())
    } else if !cidr.contains(&start) && !cidr.contains(&end) {
        (BOTH_ENDS, format!("IP addresses must be within subnet: {cidr}."))
    } else if !cidr.contains(&start) {
        (&["start_ip"], format!("Start IP address must be within subnet: {cidr}."))
    } else if !cidr.contains(&end) {
        (&["end_ip"], format!("End IP address must be within subnet: {cidr}."))
    } else if start == cidr.network() {
        (&["start_ip"], "Reserved network address cannot be included in IP range.".into())
    } else if end.is_ipv4() && end == cidr.broadcast() {
        (&["end_ip"], "Broadcast address cannot be included in IP range.".into())
    } else if start.is_ipv6() && is_small {
        (BOTH_ENDS, "IPv6 dynamic range must be at least 256 addresses in size.".into())
    } else {
        return None;
    })
}

fn clash(world: &World, subnet: &Subnet, range: &IpRange) -> Option<Complaint> {
    let gaps = free_space::for_range(world, subnet, range.kind, range.id);
    if gaps.iter().any(|gap| gap.covers(Span::between(range.start, range.end))) {
        return None;
    }
    let message = match range.kind {
        kind if gaps.is_empty() => {
            &format!("There is no room for any {} ranges on this subnet.", kind.name())
        }
        RangeKind::Reserved => "Requested reserved range conflicts with an existing range.",
        RangeKind::Dynamic => {
            "Requested dynamic range conflicts with an existing IP address or range."
        }
    };
    Some((BOTH_ENDS, message.into()))
}
