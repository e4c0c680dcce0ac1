//! Which addresses of a subnet are free, and for what.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr};

use crate::rules::prelude::*;

/// Addresses as numbers, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub first: u128,
    pub last: u128,
}

impl Span {
    pub fn between(first: IpAddr, last: IpAddr) -> Self {
        Self { first: number(first), last: number(last) }
    }

    pub fn size(self) -> u128 {
        self.last.saturating_sub(self.first).saturating_add(1)
    }

    pub fn covers(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }
}

fn number(ip: IpAddr) -> u128 {
    match ip {
        IpAddr::V4(ip) => ip.to_bits().into(),
        IpAddr::V6(ip) => ip.to_bits(),
    }
}

pub fn address(subnet: &Subnet, number: u128) -> IpAddr {
    match subnet.cidr.addr() {
        IpAddr::V4(_) => Ipv4Addr::from_bits(number as u32).into(),
        IpAddr::V6(_) => Ipv6Addr::from_bits(number).into(),
    }
}

/// Every address in the subnet that a link, a BMC or a reservation holds.
pub fn taken(world: &World, subnet: &Subnet) -> BTreeSet<IpAddr> {
    let (first, last) = (subnet.cidr.network(), subnet.cidr.broadcast());
    world.nodes.addresses(first, last).chain(world.reservations.addresses(first, last)).collect()
}

/// Where the range `except`, or a new one, may lie if it is of this kind.
pub fn for_range(world: &World, subnet: &Subnet, kind: RangeKind, except: Id) -> Vec<Span> {
    let ranges = |kind| ranges(world, subnet, kind, Some(except));
    match kind {
        RangeKind::Dynamic => unused(world, subnet, Some(except)),
        RangeKind::Reserved => {
            let dynamic = ranges(RangeKind::Dynamic).filter(|_| subnet.managed);
            let used = ranges(RangeKind::Reserved).chain(dynamic).chain(low_ipv6(subnet));
            subtract(vec![usable(subnet)], used.collect())
        }
    }
}

pub fn for_allocation(world: &World, subnet: &Subnet) -> Vec<Span> {
    unused(world, subnet, None)
}

/// MAAS takes the first address of the smallest gap. `also_taken` are not yet stored.
pub fn next_address(world: &World, subnet: &Subnet, also_taken: &[IpAddr]) -> Result<IpAddr> {
    let reserved = world.reserved_ips.addresses(subnet.cidr.network(), subnet.cidr.broadcast());
    let others = also_taken.iter().copied().filter(|ip| subnet.cidr.contains(ip)).chain(reserved);
    let others = others.map(|ip| Span::between(ip, ip)).collect();
    let gaps = subtract(for_allocation(world, subnet), others);
    let gap = gaps.into_iter().min_by_key(|gap| (gap.size(), gap.first));
    let exhausted =
        || Error::unavailable(format!("No more IPs available in subnet: {}.", subnet.cidr));
    gap.map(|gap| address(subnet, gap.first)).ok_or_else(exhausted)
}

/// What is used, with MAAS's names for why. Neighbours with one purpose are joined.
pub fn in_use(world: &World, subnet: &Subnet) -> Vec<(Span, Vec<&'static str>)> {
    let of_kind =
        |kind: RangeKind| ranges(world, subnet, kind, None).map(move |s| (s, kind.name()));
    let mut uses = single_uses(world, subnet);
    uses.extend(of_kind(RangeKind::Reserved).chain(of_kind(RangeKind::Dynamic)));
    uses.sort();
    let mut joined: Vec<(Span, Vec<&str>)> = Vec::new();
    for (span, purpose) in uses {
        match joined.last_mut() {
            Some((last, purposes))
                if span.first <= last.last
                    || (span.first - 1 == last.last && *purposes == [purpose]) =>
            {
                last.last = last.last.max(span.last);
                purposes.extend((!purposes.contains(&purpose)).then_some(purpose));
            }
            _ => joined.push((span, vec![purpose])),
        }
    }
    joined
}

/// In a managed subnet MAAS works outside the reserved ranges, in an unmanaged one inside them.
fn unused(world: &World, subnet: &Subnet, except: Option<Id>) -> Vec<Span> {
    let reserved: Vec<Span> = ranges(world, subnet, RangeKind::Reserved, except).collect();
    let room = if subnet.managed { subtract(vec![usable(subnet)], reserved) } else { reserved };
    let used = single_uses(world, subnet).into_iter().map(|(span, _)| span);
    subtract(room, used.chain(ranges(world, subnet, RangeKind::Dynamic, except)).collect())
}

/// The uses that are not IP ranges.
fn single_uses(world: &World, subnet: &Subnet) -> Vec<(Span, &'static str)> {
    let routes = world.routes.iter().filter(|route| route.source == subnet.id);
    let gateways = subnet.gateway.into_iter().chain(routes.map(|route| route.gateway));
    let uses = gateways
        .map(|ip| (ip, "gateway-ip"))
        .chain(subnet.dns_servers.iter().map(|ip| (*ip, "dns-server")))
        .filter(|(ip, _)| subnet.cidr.contains(ip))
        .chain(taken(world, subnet).into_iter().map(|ip| (ip, "assigned-ip")));
    let low = low_ipv6(subnet).map(|span| (span, "reserved"));
    uses.map(|(ip, purpose)| (Span::between(ip, ip), purpose)).chain(low).collect()
}

fn ranges(
    world: &World,
    subnet: &Subnet,
    kind: RangeKind,
    except: Option<Id>,
) -> impl Iterator<Item = Span> {
    let ranges = world.ranges.with(Key::Parent(subnet.id));
    let ranges = ranges.filter(move |range| range.kind == kind && Some(range.id) != except);
    ranges.map(|range| Span::between(range.start, range.end))
}

/// All but the network address and, in IPv4, the broadcast address.
fn usable(subnet: &Subnet) -> Span {
    let whole = Span::between(subnet.cidr.network(), subnet.cidr.broadcast());
    if whole.size() <= 2 {
        return whole;
    }
    Span { first: whole.first + 1, last: whole.last - u128::from(subnet.cidr.addr().is_ipv4()) }
}

/// MAAS keeps `::1` to `::ffff:ffff` of a /64 for addresses assigned by hand.
fn low_ipv6(subnet: &Subnet) -> Option<Span> {
    let base = number(subnet.cidr.network());
    (subnet.cidr.prefix_len() == 64).then(|| Span { first: base + 1, last: base + 0xffff_ffff })
}

fn subtract(mut room: Vec<Span>, mut holes: Vec<Span>) -> Vec<Span> {
    room.sort();
    holes.sort();
    let mut gaps = Vec::new();
    for span in room {
        let mut next = Some(span.first);
        for hole in holes.iter().filter(|hole| hole.first <= span.last) {
            let Some(first) = next.filter(|first| *first <= hole.last) else { continue };
            if first < hole.first {
                gaps.push(Span { first, last: hole.first - 1 });
            }
            next = hole.last.checked_add(1);
        }
        gaps.extend(next.filter(|first| *first <= span.last).map(|first| Span { first, ..span }));
    }
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subtraction_agrees_with_counting_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        // At the top of the number range, where an end plus one overflows.
        let base = u128::MAX - 40;
        let mut span = move || {
            let first = random.u128(base..);
            Span { first, last: first.saturating_add(random.u128(0..20)) }
        };
        for _ in 0..500 {
            let (room, holes) = (span(), vec![span(), span(), span()]);
            let free = |n: &u128| !holes.iter().any(|hole| (hole.first..=hole.last).contains(n));
            let expected: Vec<u128> = (room.first..=room.last).filter(free).collect();
            let gaps = subtract(vec![room], holes.clone());
            let got: Vec<u128> = gaps.iter().flat_map(|gap| gap.first..=gap.last).collect();
            assert_eq!(got, expected, "{room:?} without {holes:?}");
        }
    }
}
