mod hostname;
mod listing;

use crate::prelude::*;
use crate::shared::dns::name::{Name, Place};
use crate::shared::dns::{checks, ledger};
use crate::shared::leftovers;

/// An address that MAAS gives to nothing else, for a VM or a virtual IP.
///
/// It belongs to the API key's user, and DNS records may point at it. To hold an address for a
/// machine's static link, use a reserved `maas_iprange` instead.
#[derive(Resource)]
#[tf(name = "ip_address", subcategory = "Networking", reads = Reservation, parts(hostname))]
pub struct IpAddress {
    /// The address.
    #[tf(identity, from = it.address.ip)]
    id: Computed<String>,
    /// CIDR, name or id of the subnet. Needed unless `ip_address` is set.
    #[tf(replace, from = it.address.subnet.as_ref().map(to::Subnet::of))]
    subnet: Option<Ref<to::Subnet>>,
    /// Unset, the next free address of `subnet`. One in a reserved range needs `mac_address`.
    #[tf(replace, key, from = it.address.ip)]
    ip_address: Option<Ip>,
    /// MAC address to which MAAS's DHCP server gives the address.
    #[tf(replace, from = it.address.interface_set.first().map(|nic| &nic.mac_address))]
    mac_address: Option<Mac>,
    /// DNS name that gets the address, beside any others that it has. A `maas_dns_record` for the
    /// same name must list it too. Without a dot it is in the
    /// default domain. Changing it needs an administrator's key. For a wildcard, add a CNAME for it.
    #[tf(update, clearable)]
    hostname: Option<Name>,
}

pub struct Reservation {
    address: api::IpAddress,
    hostname: Option<String>,
}

impl IpAddress {
    fn hostname(&self) -> Option<&str> {
        self.hostname.as_deref().filter(|name| !name.is_empty())
    }

    /// The reservation, unless it has been released, even if it was then made again.
    async fn reservation(&self, cx: &Context) -> Result<Option<api::IpAddress>> {
        let ip = self.id.get()?;
        let (proof, user) = (cx.proof(), cx.capabilities().username().await?);
        let (owner, created) = proof.as_deref().and_then(|proof| proof.split_once(' ')).unzip();
        if let Some(owner) = owner.filter(|owner| *owner != user) {
            let detail = format!("{ip} was reserved by {owner}, and this API key is {user}'s.");
            return Err(Diagnostic::error("The address is another user's", detail));
        }

        let own = cx.maas().ip_addresses().list_own(Some(&ip)).await?.pop();
        Ok(own.filter(|it| created.is_none_or(|created| created == it.created)))
    }
}

/// Each user sees only their own reservations, and the time tells this one from a later one.
fn proof_of(address: &api::IpAddress) -> Option<String> {
    address.owner.as_ref().map(|owner| format!("{} {}", owner.username, address.created))
}

/// Shows `hostname` only if it leads to the address.
async fn view(
    cx: &Context,
    address: api::IpAddress,
    hostname: Option<&str>,
) -> Result<Reservation> {
    cx.set_proof(proof_of(&address));
    let all = match hostname {
        Some(_) => cx.dns().names_for_view().await?,
        None => Default::default(),
    };
    let names = Vec::from_iter(all.iter().filter(|name| name.addresses().contains(&address.ip)));
    let is_there = |hostname: &&str| {
        let mut fqdns = names.iter().map(|name| name.fqdn.to_ascii_lowercase());
        fqdns.any(|fqdn| fqdn == *hostname || fqdn.split('.').next() == Some(hostname))
    };
    Ok(Reservation { hostname: hostname.filter(is_there).map(str::to_owned), address })
}

/// Reserves an address that is held only for DNS names. It is taken out of them meanwhile, since
/// MAAS would delete them with the old reservation.
async fn reclaim(cx: &Context, ip: &str, params: &api::IpAddressParams) -> Result<api::IpAddress> {
    let (own, reservations) = ([ip.to_owned()], cx.maas().ip_addresses());
    let detached = cx.dns().detach(&own, &[]).await?;
    let reserve = async {
        reservations.release(ip).await?;
        Ok(reservations.reserve(params).await?)
    };
    let outcome: Result<_> = detached.restore(reserve.await).await;
    match &outcome {
        Ok(_) => cx.close_unclaimed(&things::reservation(ip)).await?,
        Err(_) => ledger::record_unfreed(cx, &own).await?,
    }
    outcome
}

impl Lifecycle<Maas> for IpAddress {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if let Some(hostname) = config.get(Self::HOSTNAME) {
            checks::check_name("A", &hostname).at(Self::HOSTNAME)?;
        }
        to::Subnet::require_inside(config.get(Self::SUBNET), config.get(Self::IP_ADDRESS))
            .at(Self::IP_ADDRESS)?;
        if config.is_set(Self::SUBNET) || config.is_set(Self::IP_ADDRESS) {
            return Ok(());
        }
        Err(Diagnostic::error("No address to reserve", "Set `subnet`, `ip_address` or both."))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        hostname::plan_address(cx, plan).await.at(Self::HOSTNAME)?;
        let Some(prior) = plan.prior.as_ref().filter(|_| !plan.acts()) else { return Ok(()) };
        match prior.hostname().filter(|hostname| hostname.starts_with('*')) {
            Some(wildcard) => {
                let fqdn = hostname::place(cx, wildcard).await?.1;
                checks::warn_of_wildcard(cx, &fqdn, &[prior.id.get()?]).await
            }
            None => Ok(()),
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Reservation>>> {
        let Some(ip) = &want.ip_address else { return Ok(None) };
        // A destroy of this run that holds the claim may be about to leave the address to its names.
        let _claim = cx.dns().claim_addresses(&[ip.to_string()], None).await?;
        if ledger::is_unclaimed(cx, ip).await? {
            return Ok(None);
        }
        match cx.maas().ip_addresses().list_own(Some(ip)).await?.pop() {
            Some(own) => Ok(Some(Existing::Conflict(view(cx, own, want.hostname()).await?))),
            None => Ok(None),
        }
    }

    async fn create(cx: &Context, want: &Self) -> Result<Reservation> {
        let mut params = api::IpAddressParams {
            ip_address: want.ip_address.as_ref().map(Ip::to_string),
            mac_address: want.mac_address.as_ref().map(Mac::to_string),
            ..Default::default()
        };
        if let Some(subnet) = &want.subnet {
            let subnet = to::Subnet::get(cx, &subnet.key()).await.at(Self::SUBNET)?;
            let network = subnet.cidr.parse::<ipnet::IpNet>().ok();
            if let Some((ip, network)) = want.ip_address.as_ref().and_then(Ip::address).zip(network)
                && !network.contains(&ip)
            {
                let detail = format!("{ip} is not in {network}.");
                return Err(Diagnostic::error("Invalid ip_address", detail).at(Self::IP_ADDRESS));
            }
            params.subnet = Some(subnet.id);
        }
        let mut fqdn = None;
        if let Some(hostname) = want.hostname() {
            let (place, full) = hostname::place(cx, hostname).await?;
            hostname::check_new(cx, &full, &place, &params).await.at(Self::HOSTNAME)?;
            let Place { name, domain } = place;
            // MAAS splits it at the first dot, and this way needs no administrator.
            (params.hostname, fqdn) = (Some(format!("{name}.{}", domain.name)), Some(full));
        }
        if let Some(ip) = params.ip_address.clone() {
            cx.need([things::reservation(&ip)]).await?;
            let claim = cx.dns().claim_addresses(params.ip_address.as_slice(), None).await?;
            if ledger::is_unclaimed(cx, &ip).await? {
                params.hostname = None;
                let address = reclaim(cx, &ip, &params).await?;
                drop(claim);
                Self::checkpoint(cx, &view(cx, address.clone(), None).await?);
                if let Some(hostname) = want.hostname() {
                    hostname::add_address(cx, &ip, hostname).await?;
                }
                return view(cx, address, want.hostname()).await;
            }
        }
        let _claim =
            cx.dns().claim_addresses(params.ip_address.as_slice(), fqdn.as_deref()).await?;
        let address =
            cx.dns().reserve(&params, |ip| cx.warn(leftovers::suspect_address(ip))).await?;
        if let Some(fqdn) = &fqdn {
            cx.enter(things::named_address(fqdn, &address.ip), Relation::Made);
        }
        let hostname = want.hostname().map(str::to_owned);
        Self::checkpoint(cx, &Reservation { address: address.clone(), hostname });
        view(cx, address, want.hostname()).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Reservation>> {
        let (ip, proof) = (prior.id.get()?, cx.proof());
        let is_it = |it: &api::IpAddress| it.ip == *ip && proof.is_some() && proof_of(it) == proof;
        let Some(own) = cx.lists().refresh(is_it, prior.reservation(cx)).await? else {
            return Ok(None);
        };
        cx.dns().note_in_state(&own).await?;
        view(cx, own, prior.hostname()).await.map(Some)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Reservation> {
        let own = still_there(change.prior.reservation(cx).await?)?;
        let (old, new) = (change.prior.hostname(), change.want.hostname());
        let mut new_fqdn = None;
        if let Some(new) = new {
            hostname::add_address(cx, &own.ip, new).await?;
            new_fqdn = Some(hostname::place(cx, new).await?.1);
        }
        if let Some(old) = old
            && Some(hostname::place(cx, old).await?.1) != new_fqdn
        {
            hostname::remove_address(cx, &own.ip, old).await?;
        }
        view(cx, own, new).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let Some(own) = prior.reservation(cx).await? else { return Ok(()) };
        let (ip, reservations) = (std::slice::from_ref(&own.ip), cx.maas().ip_addresses());
        if !cx.capabilities().is_admin().await? {
            // Only an administrator can edit names, and MAAS deletes those that this empties.
            let mut names = cx.dns().names().await?.to_vec();
            names.retain(|name| name.addresses() == ip);
            let own_fqdn = match prior.hostname() {
                Some(hostname) => Some(hostname::place(cx, hostname).await?.1),
                None => None,
            };
            let is_own = |name: &api::DnsResource| {
                Some(&name.fqdn) == own_fqdn.as_ref() && name.resource_records.is_empty()
            };
            if names.iter().all(is_own) {
                return Ok(reservations.release(&own.ip).await?);
            }
        }
        if let Some(hostname) = prior.hostname() {
            hostname::remove_address(cx, &own.ip, hostname).await?;
        }
        let _claim = cx.dns().claim_addresses(ip, None).await?;
        let detached = cx.dns().detach(ip, &[]).await?;
        detached.restore(reservations.release(&own.ip).await.map_err(Diagnostic::from)).await?;
        // If DNS names outlive it, MAAS has reserved the address anew for them.
        ledger::record_unfreed(cx, ip).await
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let Some(hostname) = prior.hostname() else { return Ok(()) };
        let (ip, fqdn) = (prior.id.get()?, hostname::place(cx, hostname).await?.1);
        if cx.owns(&things::named_address(&fqdn, &ip)) {
            hostname::remove_address(cx, &ip, hostname).await?;
        }
        Ok(())
    }

    fn needs(&self) -> Vec<String> {
        let Some(ip) = self.id.known() else { return Vec::new() };
        let named = self.hostname().map(|hostname| things::named_address(hostname, ip));
        named.into_iter().chain([things::reservation(ip)]).collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<Reservation> {
        let ip = id.parse::<std::net::IpAddr>().map_err(|_| bad_import_id(id, "an IP address"))?;
        let Some(own) = cx.maas().ip_addresses().list_own(Some(&ip.to_string())).await?.pop()
        else {
            let detail = format!("{ip} is not reserved by this API key's user.");
            return Err(Diagnostic::error("Unknown address", detail));
        };
        // An import may be followed by no other call, and from now on no record may free this.
        cx.close_unclaimed(&things::reservation(&own.ip)).await?;
        view(cx, own, None).await
    }
}
