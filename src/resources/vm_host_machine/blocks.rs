//! A VM's disks and NICs, and the constraints as which MAAS takes them.

use plugin::model::{Spelled, Spelling};

use crate::prelude::*;

/// A name or a specifier that can stand inside a constraint, which has no way to escape anything.
pub struct Term;

impl Spelling for Term {
    fn canonical(text: &str) -> Result<String, String> {
        match text.chars().find(|c| ",;=()".contains(*c)) {
            Some(mark) => Err(format!("MAAS would take the {mark:?} in {text:?} for a separator.")),
            None => Ok(text.trim().to_owned()),
        }
    }
}

/// One disk.
#[derive(Model)]
pub struct StorageDisk {
    /// Its size in GB.
    #[tf(unread, range = 1..=i64::MAX)]
    pub size_gigabytes: i64,
    /// Name of the host's storage pool that holds it. Unset, the host's default pool.
    #[tf(unread)]
    pool: Option<Spelled<Term>>,
}

impl StorageDisk {
    pub fn pool(&self) -> Option<&str> {
        self.pool.as_deref().filter(|name| !name.is_empty())
    }

    /// The size and the pool of each disk that `host` makes for these blocks.
    pub fn made<'a>(disks: &'a [Self], host: &'a api::VmHost) -> Vec<(i64, Option<&'a str>)> {
        const DEFAULT_GIGABYTES: i64 = 8;
        let default = host.storage_pools.iter().find(|it| it.is_default).map(|it| it.name.as_str());
        match disks {
            [] => vec![(DEFAULT_GIGABYTES, default)],
            _ => disks.iter().map(|it| (it.size_gigabytes, it.pool().or(default))).collect(),
        }
    }

    pub fn constraint(disks: &[Self]) -> Option<String> {
        let one = |(index, disk): (usize, &Self)| {
            let pool = disk.pool().map(|name| format!("({name})")).unwrap_or_default();
            format!("disk{index}:{}{pool}", disk.size_gigabytes)
        };
        (!disks.is_empty()).then(|| Vec::from_iter(disks.iter().enumerate().map(one)).join(","))
    }
}

/// One NIC. It is attached to an interface of the host that meets all of the conditions.
#[derive(Model)]
pub struct NetworkInterface {
    /// Its name, such as `eth0`.
    #[tf(unread)]
    name: Word,
    /// Name of the fabric that it is on.
    #[tf(unread)]
    fabric: Option<Spelled<Term>>,
    /// The VLAN that it is on, as one of MAAS's specifiers: a VID, `name:storage` or `id:5001`.
    #[tf(unread)]
    vlan: Option<Spelled<Term>>,
    /// The subnet that it is on.
    #[tf(unread, clearable)]
    subnet_cidr: Option<Cidr>,
    /// Its static address.
    #[tf(unread, clearable)]
    ip_address: Option<Ip>,
}

impl NetworkInterface {
    pub fn validate(block: &Draft<Self>) -> Result<()> {
        let (address, subnet) = (block.get(Self::IP_ADDRESS), block.get(Self::SUBNET_CIDR));
        let inside = address.and_then(|it| it.address()).zip(subnet.and_then(|it| it.network()));
        let why = match inside {
            Some((address, subnet)) if !subnet.contains(&address) => {
                format!("{address} is not in {subnet}.")
            }
            _ if block.whole().is_some_and(|it| it.conditions().is_empty()) => {
                "Set at least one of `fabric`, `vlan`, `subnet_cidr` and `ip_address`.".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error("Invalid network_interfaces", why))
    }

    fn conditions(&self) -> Vec<String> {
        let all = [
            ("fabric", self.fabric.as_deref()),
            ("vlan", self.vlan.as_deref()),
            ("subnet_cidr", self.subnet_cidr.as_deref()),
            ("ip", self.ip_address.as_deref()),
        ];
        let set = all.into_iter().filter_map(|(key, value)| Some((key, value?)));
        set.filter(|(_, value)| !value.is_empty()).map(|(key, it)| format!("{key}={it}")).collect()
    }

    pub fn constraint(nics: &[Self]) -> Option<String> {
        let one = |nic: &Self| format!("{}:{}", nic.name, nic.conditions().join(","));
        (!nics.is_empty()).then(|| Vec::from_iter(nics.iter().map(one)).join(";"))
    }
}
