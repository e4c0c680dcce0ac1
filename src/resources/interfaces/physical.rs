use super::cascades::master;
use super::edit;
use super::node::{Host, Nic};
use super::references::{Interface, Tag};
use super::steps::Wanted;
use crate::prelude::*;

/// Private state: that this resource created the NIC, and its configured VLAN and MTU.
const MADE: &str = "made";
const CONFIGURED: &str = "configured";

/// A physical NIC of a machine.
///
/// It takes over the NIC that has this MAC, and creates one if there is none. Destroy deletes only
/// a NIC that it created. While the NIC is part of a bond or a bridge, that decides its VLAN and
/// may raise its MTU, and neither shows as a change here.
#[derive(Resource)]
#[tf(name = "interface_physical", alias = "network_interface_physical", subcategory = "Interfaces")]
#[tf(reads = Nic, writes = api::InterfaceParams, waits, resumable)]
pub struct Physical {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.interface.id))]
    id: Computed<Id>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, from = it.host.reference::<to::Machine>())]
    machine: Ref<to::Machine>,
    /// The MAC by which the NIC is found.
    #[tf(replace, key, from = it.interface.mac_address)]
    mac_address: Mac,
    /// Name of the NIC in the next deployment, such as `eth0`.
    #[tf(update, names = Interface, from = it.interface.name)]
    name: Option<InterfaceName>,
    /// Database id of the untagged VLAN, or 0 for none. A change removes the NIC's links, and is
    /// refused while one of them has an address.
    #[tf(update, from = it.vlan_id())]
    vlan: Option<u64>,
    /// Largest packet in bytes. 0 leaves it to the VLAN. MAAS lowers the MTU of the interfaces on
    /// top of this one to match.
    #[tf(update, range = 552..=65535, clearable, from = it.mtu())]
    mtu: Option<i64>,
    /// All the tags of the interface. `[]` removes them.
    #[tf(update, from = it.interface.tags)]
    tags: Option<Set<Tag>>,
    /// Speed of the link in Mbit/s. Setting one marks the link as connected.
    #[tf(update, range = 0..=100_000_000, follows(link_connected), from = it.interface.link_speed)]
    link_speed: Option<i64>,
    /// Whether MAAS takes the link to be up.
    #[tf(update, follows(link_speed), from = it.interface.link_connected)]
    link_connected: Option<bool>,
}

impl Physical {
    fn wanted(&self) -> Wanted {
        Wanted { kind: "physical", params: self.params(), parents: Vec::new() }
    }

    fn remember(&self, cx: &Context) {
        cx.remember(CONFIGURED, (self.vlan, self.mtu));
    }
}

/// Shows the configured VLAN and MTU in place of those that the interfaces on top impose.
fn as_configured(cx: &Context, mut nic: Nic) -> Nic {
    let (vlan, mtu): (Option<u64>, Option<i64>) = cx.recall(CONFIGURED).unwrap_or_default();
    let (all, own) = (&nic.host.all, nic.interface.clone());
    if let Some(id) = vlan.filter(|_| master(all, &own).is_some()) {
        nic.interface.vlan = Some(api::Vlan { id, ..Default::default() });
    }
    let mut children = all.iter().filter(|one| one.parents.contains(&own.name));
    if mtu.is_some() && mtu < own.params.mtu && children.any(|one| one.params.mtu == own.params.mtu)
    {
        nic.interface.params.mtu = mtu;
    }
    nic
}

impl Lifecycle<Fleet> for Physical {
    fn validate(config: &Draft<Self>) -> Result<()> {
        edit::validate_speed(config.get(Self::LINK_SPEED), config.get(Self::LINK_CONNECTED))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        super::name_length::plan(cx, plan, (Self::MACHINE, Self::NAME), None).await?;
        edit::plan(cx, plan, (Self::MACHINE, Self::ID), Self::wanted).await
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        if cx.recall(MADE) == Some(true) {
            edit::plan_delete(cx, &prior.machine).await
        } else {
            Ok(())
        }
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Nic>>> {
        let found = want.wanted().existing(cx, &Host::named(cx, &want.machine).await?).await?;
        want.remember(cx);
        cx.remember(MADE, !matches!(found, Some(Existing::Taken(_))));
        // Never `Borrowed`: a destroy that leaves the NIC must still close a window left open.
        Ok(found.map(|(Existing::Taken(nic) | Existing::Borrowed(nic) | Existing::Ours(nic))| {
            Existing::Ours(nic)
        }))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Nic> {
        want.wanted().create(cx, &Host::named(cx, &want.machine).await?).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Nic>> {
        Ok(Nic::read(cx, &prior.machine, prior.id.get()?).await?.map(|nic| as_configured(cx, nic)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Nic> {
        let (host, id) = (Host::named(cx, &change.prior.machine).await?, change.prior.id.get()?);
        let mut wanted = change.want.wanted();
        // Sent unchanged, it would undo what a bond has raised it to.
        wanted.params.mtu.take_if(|_| !change.has(Self::MTU));
        if let Some(nic) = host.nic(|one| one.id == id)
            && let Some(master) = master(&host.all, &nic.interface)
            && wanted.params.vlan.take().is_some_and(|vlan| vlan != nic.vlan_id())
            && change.has(Self::VLAN)
        {
            let detail = format!(
                "{} stays on the VLAN of {}. Set `vlan` there.",
                nic.interface.name, master.name
            );
            cx.warn(Diagnostic::warning("A member's VLAN has no effect", detail).at(Self::VLAN));
        }
        let nic = wanted.update(cx, &host, id).await?;
        change.want.remember(cx);
        Ok(as_configured(cx, nic))
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        edit::delete(cx, &prior.machine, prior.id.get()?, cx.recall(MADE) == Some(true)).await
    }

    async fn import(cx: &Context, id: &str) -> Result<Nic> {
        Nic::import(cx, id, "physical").await
    }
}
