//! Arithmetic on runs of addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use maas::{IpRange, IpRangeKind, IpRangeParams};

/// The addresses from `start` to `end`, both included and of one family.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: IpAddr,
    pub end: IpAddr,
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn advance(address: IpAddr, by: u128) -> Option<IpAddr> {
    let sum = number(address).checked_add(by)?;
    Some(match address {
        IpAddr::V4(_) => Ipv4Addr::from_bits(sum.try_into().ok()?).into(),
        IpAddr::V6(_) => Ipv6Addr::from_bits(sum).into(),
    })
}

impl Span {
    pub fn parse(start: &str, end: &str) -> Result<Self, String> {
        let parse =
            |text: &str| text.parse().map_err(|_| format!("{text:?} is not an IP address."));
        let (start, end): (IpAddr, IpAddr) = (parse(start)?, parse(end)?);
        if start.is_ipv4() != end.is_ipv4() {
            return Err(format!("{start} and {end} are not of the same IP version."));
        }
        if end < start {
            return Err(format!("The range ends at {end}, before its start at {start}."));
        }
        Ok(Self { start, end })
    }

    pub fn of(range: &IpRange) -> Option<Self> {
        Self::parse(&range.start_ip, &range.end_ip).ok()
    }

    /// `None` if it would be empty, or run past the last address.
    pub fn sized(start: IpAddr, size: u64) -> Option<Self> {
        Some(Self { start, end: advance(start, size.checked_sub(1)?.into())? })
    }

    /// Saturates, as an IPv6 range can hold more than any integer that Terraform passes.
    pub fn size(self) -> u64 {
        (number(self.end) - number(self.start)).try_into().unwrap_or(u64::MAX).saturating_add(1)
    }

    /// Every IPv4 address sorts before every IPv6 one, so the families never overlap.
    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// Whether `range` leaves no room for a new range of this `kind` here. On an unmanaged subnet, a
    /// dynamic range belongs inside a reserved one.
    pub fn is_blocked_by(self, range: &IpRange, kind: &IpRangeKind) -> bool {
        Self::of(range).is_some_and(|other| other.overlaps(self))
            && (range.subnet.managed || range.r#type == *kind)
    }

    /// The same request, for a range with these ends.
    pub fn as_ends_of(self, params: &IpRangeParams) -> IpRangeParams {
        let (start_ip, end_ip) = (Some(self.start.to_string()), Some(self.end.to_string()));
        IpRangeParams { start_ip, end_ip, ..params.clone() }
    }

    pub fn contains(self, address: IpAddr) -> bool {
        (self.start..=self.end).contains(&address)
    }

    pub fn addresses(self) -> impl Iterator<Item = IpAddr> {
        let all = std::iter::successors(Some(self.start), |address| advance(*address, 1));
        all.take_while(move |address| *address <= self.end)
    }

    /// The lowest block of `size` addresses that lies in one of `free`.
    pub fn first_fit(free: impl IntoIterator<Item = Self>, size: u64) -> Option<Self> {
        let roomy = free.into_iter().filter(|span| span.size() >= size);
        Self::sized(roomy.map(|span| span.start).min()?, size)
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}-{}", self.start, self.end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Small spans close together, at either end of either family.
    fn span() -> impl Strategy<Value = Span> {
        let bases = ["0.0.0.0", "255.255.255.192", "::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffc0"];
        (prop::sample::select(bases.to_vec()), 0..33u128, 1..33u64).prop_map(
            |(base, skip, size)| {
                Span::sized(advance(base.parse().unwrap(), skip).unwrap(), size).unwrap()
            },
        )
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn size_counts_the_addresses(span in span()) {
            prop_assert_eq!(span.addresses().count() as u64, span.size());
            prop_assert_eq!(Span::parse(&span.start.to_string(), &span.end.to_string()), Ok(span));
        }

        #[test]
        fn spans_overlap_if_they_share_an_address(a in span(), b in span()) {
            prop_assert_eq!(a.overlaps(b), a.addresses().any(|x| b.addresses().any(|y| x == y)));
        }

        #[test]
        fn a_fit_is_free_and_found_if_there_is_one(free in prop::collection::vec(span(), 0..4), size in 1..33u64) {
            match Span::first_fit(free.clone(), size) {
                Some(fit) => {
                    prop_assert_eq!(fit.size(), size);
                    prop_assert!(free.iter().any(|gap| gap.start <= fit.start && fit.end <= gap.end));
                }
                None => prop_assert!(free.iter().all(|gap| gap.size() < size)),
            }
        }
    }

    #[test]
    fn the_ends_of_the_address_space_do_not_wrap() {
        assert_eq!(Span::sized("255.255.255.255".parse().unwrap(), 2), None);
        assert_eq!(
            Span::parse("::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff").unwrap().size(),
            u64::MAX
        );
    }
}
