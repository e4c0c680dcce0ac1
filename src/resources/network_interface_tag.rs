use std::collections::BTreeSet;

use crate::prelude::*;
use crate::shared::interfaces::{Host, Nic, explain, listing, references};
use crate::shared::machines;
use fleet::{Observed, Progress, Request};
use layout::network::{Parts, Wanted, Write};

/// Tags on a network interface of a machine or a device, in any status.
///
/// The tags are additive: the interface keeps those that are not listed, such as the `sriov` that
/// commissioning adds, and destroy leaves those that it already had, or puts them back. Do not also
/// set `tags` on the interface's own resource.
#[derive(Resource)]
#[tf(name = "network_interface_tag", subcategory = "Inventory", reads = View)]
#[tf(parts(tags), waits)]
pub struct InterfaceTag {
    /// The system id and the interface's id, as `SYSTEM_ID/INTERFACE_ID`.
    #[tf(identity, from = format!("{}/{}", it.host.node.system_id, it.interface_id))]
    id: Computed<String>,
    /// The machine's system id, hostname, FQDN or MAC address. Set either this or `device`.
    #[tf(replace, key, pins, conflicts(device), from = it.host.reference_if::<to::Machine>(false))]
    machine: Option<Ref<to::Machine>>,
    /// The device's system id, hostname, FQDN or MAC address.
    #[tf(replace, key, from = it.host.reference_if::<to::Device>(true))]
    device: Option<Ref<to::Device>>,
    /// The interface's id.
    #[tf(replace, key, from = NumericId(it.interface_id))]
    interface_id: NumericId<InterfaceId>,
    /// The tags, each without spaces or commas.
    #[tf(update)]
    tags: Set<references::Tag>,
}

pub struct View {
    host: Host,
    interface_id: InterfaceId,
    tags: Vec<String>,
}

type Tags = BTreeSet<String>;

impl InterfaceTag {
    fn tags(&self) -> Tags {
        self.tags.iter().map(ToString::to_string).collect()
    }

    fn device(&self) -> Option<&Ref<to::Device>> {
        self.device.as_ref().filter(|device| !device.is_empty())
    }

    async fn named_host(&self, cx: &Context) -> Result<Host> {
        match (self.device(), &self.machine) {
            (Some(device), _) => {
                to::Device::get(cx, &device.key()).await.map(Host::of_device).at(Self::DEVICE)
            }
            (None, Some(machine)) => Host::named(cx, machine).await,
            (None, None) => Err(unnamed()),
        }
    }

    /// The interface in the state, unless MAAS says that it or its node is gone.
    async fn stored(&self, cx: &Context) -> Result<Option<Nic>> {
        let id = self.id.get()?;
        let system_id = id.split('/').next().unwrap_or_default();
        let host = match self.device() {
            Some(_) => {
                cx.maas().devices().find(&SystemId::new(system_id)).await?.map(Host::of_device)
            }
            None => Host::of_machine(cx, &Ref::to(system_id, [system_id])).await?,
        };
        Ok(host.and_then(|host| host.nic(|it| it.id == self.interface_id.0)))
    }

    fn thing(&self, tag: &str) -> String {
        things::interface_tag(self.interface_id.0, tag)
    }

    /// The tags that the resource found and took off.
    fn borrowed(&self, cx: &Context) -> Result<Tags> {
        Ok(cx.borrowed::<bool>(&self.thing(""))?.into_iter().map(|(tag, ..)| tag).collect())
    }

    /// Adds the tags in `after`, and takes off those of `before` that are not among them.
    async fn change(&self, cx: &Context, host: Host, before: &Tags, after: &Tags) -> Result<View> {
        let (node, interface_id) = (&host.node, self.interface_id.0);
        let borrowed = self.borrowed(cx)?;
        let mut dropped = before - after;
        let free = cx.give_up(dropped.iter().map(|tag| self.thing(tag))).await?;
        dropped.retain(|tag| free.contains(&self.thing(tag)));
        let ask = |now: &Observed| {
            let missing = || missing::<to::Interface>(interface_id).at(Self::INTERFACE_ID);
            let interface = now.layout.get(interface_id).ok_or_else(missing)?;
            let tags = &(&Tags::from_iter(interface.tags.clone()) - &dropped) | after;
            let mut wanted = Wanted::default();
            wanted.entry(interface, |it| it.fields.tags = Some(Vec::from_iter(tags)));
            Ok(Request::parts(wanted, Parts::default()))
        };
        let mut keep_ledger = |progress: Progress| match progress {
            Progress::Planned(now, _) => {
                let held = now.layout.get(interface_id).map(|it| &it.tags[..]).unwrap_or_default();
                dropped
                    .iter()
                    .filter(|tag| !held.contains(tag))
                    .for_each(|tag| cx.forget(&self.thing(tag)));
            }
            Progress::Written(Write::AddTag { tag, .. }, outcome) => {
                match borrowed.contains(tag) {
                    true => cx.forget(&self.thing(tag)),
                    false => cx.enter(self.thing(tag), Relation::Made),
                }
                let held = outcome.interface(interface_id).into_iter().flat_map(|it| &it.tags);
                let tags = held
                    .filter(|tag| before.contains(*tag) || after.contains(*tag))
                    .cloned()
                    .collect();
                Self::checkpoint(cx, &View { host: host.clone(), interface_id, tags });
            }
            Progress::Written(Write::RemoveTag { tag, .. }, _) => match cx.owns(&self.thing(tag)) {
                true => cx.forget(&self.thing(tag)),
                false => cx.borrow(self.thing(tag), true, false),
            },
            Progress::Written(..) => {}
        };
        let outcome = if node.is_device {
            cx.interfaces().reconcile(node, &ask, &mut keep_ledger).await
        } else {
            // MAAS takes tags in every status, so this needs neither a window nor the provider's consent to one.
            machines::guard(cx, &node.system_id).await?.reconcile(&ask, &mut keep_ledger).await
        };
        let mut tags = still_there(outcome.map_err(explain)?.interface(interface_id))?.tags.clone();
        tags.retain(|tag| after.contains(tag));
        Ok(View { host, interface_id, tags })
    }
}

fn unnamed() -> Diagnostic {
    Diagnostic::error("Missing argument", "Set either `machine` or `device`.")
        .at(InterfaceTag::MACHINE)
}

impl Lifecycle<Maas> for InterfaceTag {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if !config.is_set(Self::MACHINE) && !config.is_set(Self::DEVICE) {
            return Err(unnamed());
        }
        Ok(())
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        cx.need(want.needs()).await?;
        want.change(cx, want.named_host(cx).await?, &Tags::new(), &want.tags()).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        Ok(prior.stored(cx).await?.map(|Nic { host, mut interface }| {
            let listed = prior.tags();
            interface.tags.retain(|tag| listed.contains(tag));
            View { host, interface_id: interface.id, tags: interface.tags }
        }))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let Change { prior, want, .. } = change;
        cx.need(want.needs()).await?;
        let nic = still_there(prior.stored(cx).await?)?;
        prior.change(cx, nic.host, &prior.tags(), &want.tags()).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let Some(nic) = prior.stored(cx).await? else { return Ok(()) };
        let (added, taken_off) = (cx.owned(&prior.thing("")), prior.borrowed(cx)?);
        prior.change(cx, nic.host, &added, &taken_off).await.map(drop)
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        Self::delete(cx, prior).await
    }

    fn needs(&self) -> Vec<String> {
        self.tags.iter().map(|tag| self.thing(tag)).collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let (host, [name]) =
            Host::imported(cx, id, "MACHINE/INTERFACE or DEVICE/INTERFACE").await?;
        let found = references::to_import(cx, &host.all, name)?.cloned();
        let found = found.ok_or_else(|| missing::<to::Interface>(name))?;
        Ok(View { host, interface_id: found.id, tags: found.tags })
    }
}

impl Listed<Maas> for InterfaceTag {
    type Filter = listing::Selection;

    /// Only interfaces with a tag that commissioning did not give them.
    async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, View)>> {
        let mut nics = listing::of_all_nodes(cx, selection).await?;
        nics.retain(|(_, nic)| nic.interface.tags.iter().any(|tag| tag != "sriov"));
        let view = |Nic { host, interface }| View {
            host,
            interface_id: interface.id,
            tags: interface.tags,
        };
        Ok(nics.into_iter().map(|(label, nic)| (label, view(nic))).collect())
    }
}
