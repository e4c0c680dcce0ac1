use std::collections::BTreeSet;

use crate::fleet::{MachineGuard, Node, Reach};
use crate::prelude::*;

/// Tags on a network interface of a machine or a device, in any status.
///
/// The tags are additive: the interface keeps those that are not listed, such as the `sriov` that
/// commissioning adds, and destroy leaves those that it already had. Do not also set `tags` on the
/// interface's own resource.
#[derive(Resource)]
#[tf(name = "network_interface_tag", subcategory = "Inventory", reads = View)]
pub struct InterfaceTag {
    /// The system id and the interface's id, as `SYSTEM_ID/INTERFACE_ID`.
    #[tf(identity, from = format!("{}/{}", it.node.system_id, it.interface_id))]
    id: Computed<String>,
    /// The machine's system id, hostname, FQDN or MAC address. Set either this or `device`.
    #[tf(replace, key, conflicts(device), from = it.reference::<to::Machine>(false))]
    machine: Option<Ref<to::Machine>>,
    /// The device's system id, hostname, FQDN or MAC address.
    #[tf(replace, key, from = it.reference::<to::Device>(true))]
    device: Option<Ref<to::Device>>,
    /// The interface's id.
    #[tf(replace, key)]
    interface_id: u64,
    /// The tags, each without spaces or commas.
    #[tf(update)]
    tags: Set<String>,
}

pub struct View {
    node: Node,
    interface_id: u64,
    tags: Vec<String>,
}

type Tags = BTreeSet<String>;

/// Private state: the listed tags that the interface had before they were listed.
const FOUND: &str = "found";

impl View {
    fn reference<K: crate::plugin::model::Referent>(&self, is_device: bool) -> Option<Ref<K>> {
        let Node { system_id, hostname, fqdn, .. } = &self.node;
        (self.node.is_device == is_device).then(|| Ref::to(system_id, [hostname, fqdn]))
    }
}

impl InterfaceTag {
    fn tags(&self) -> Tags {
        self.tags.iter().cloned().collect()
    }

    async fn named_node(&self, cx: &Context) -> Result<Node> {
        if let Some(device) = self.device.as_ref().filter(|device| !device.is_empty()) {
            return Ok(to::Device::get(cx, &device.key()).await.at(Self::DEVICE)?.into());
        }
        let machine = self.machine.as_ref().map(Ref::key).unwrap_or_default();
        Ok(Node::from(&*to::Machine::get(cx, &machine).await.at(Self::MACHINE)?))
    }

    /// The node and the interface in the state, unless MAAS says that either is gone.
    async fn stored(&self, cx: &Context) -> Result<Option<(Node, api::Interface)>> {
        let id = self.id.get()?;
        let system_id = id.split('/').next().unwrap_or_default();
        let node = match self.device.as_ref().filter(|device| !device.is_empty()) {
            Some(_) => cx.maas().devices().find(system_id).await?.map(Node::from),
            None => cx.machine_node(system_id).await?,
        };
        let Some(node) = node else { return Ok(None) };
        let (all, id) = (cx.interfaces(&node).await?, self.interface_id);
        let direct = cx.maas().interfaces(system_id).find(id);
        Ok(listed_or(all.iter().find(|it| it.id == id), direct).await?.map(|it| (node, it)))
    }

    /// Goes from the tags listed `before` to those listed `after`.
    async fn change(&self, cx: &Context, node: Node, before: &Tags, after: &Tags) -> Result<View> {
        let interface_id = self.interface_id;
        let write = async |guard: &MachineGuard| -> Result<Vec<String>> {
            let interface = guard.interfaces().await?.into_iter().find(|it| it.id == interface_id);
            let missing = || missing::<to::Interface>(interface_id).at(Self::INTERFACE_ID);
            let mut held = interface.ok_or_else(missing)?.tags;
            let had: Tags = held.iter().cloned().collect();
            let found = &cx.recall::<Tags>(FOUND).unwrap_or_default() | &(&had - before);
            cx.remember(FOUND, &found & after);
            let writer = guard.interface_writer();
            for tag in &(after - &had) {
                held = writer.interfaces().add_tag(interface_id, tag).await?.tags;
            }
            for tag in &(&(before - after) & &had) {
                held = writer.interfaces().remove_tag(interface_id, tag).await?.tags;
            }
            Ok(held)
        };
        // MAAS takes these in every status, so a running machine needs no edit window.
        let mut tags = if node.is_device {
            cx.edit_interfaces(&node, async |edit| write(edit.open(Reach::Full).await?).await)
                .await?
        } else {
            write(&cx.lock(&node.system_id).await?).await?
        };
        tags.retain(|tag| before.contains(tag) || after.contains(tag));
        Ok(View { node, interface_id, tags })
    }
}

impl Lifecycle<Fleet> for InterfaceTag {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if !config.is_set(Self::MACHINE) && !config.is_set(Self::DEVICE) {
            let advice = "Set either `machine` or `device`.";
            return Err(Diagnostic::error("Missing argument", advice).at(Self::MACHINE));
        }
        // Any later update of the interface sends its tags as one list, which MAAS splits there.
        let is_bad =
            |tag: &&String| tag.is_empty() || tag.contains(|c: char| c == ',' || c.is_whitespace());
        match config.get(Self::TAGS).as_deref().unwrap_or_default().iter().find(is_bad) {
            Some(tag) => {
                let detail = format!("{tag:?} is empty, or has a space or a comma.");
                Err(Diagnostic::error("Invalid tags", detail).at(Self::TAGS))
            }
            None => Ok(()),
        }
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        want.change(cx, want.named_node(cx).await?, &Tags::new(), &want.tags()).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        Ok(prior.stored(cx).await?.map(|(node, mut interface)| {
            interface.tags.retain(|tag| prior.tags.contains(tag));
            View { node, interface_id: interface.id, tags: interface.tags }
        }))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let Change { prior, want, .. } = change;
        let (node, _) = still_there(prior.stored(cx).await?)?;
        prior.change(cx, node, &prior.tags(), &want.tags()).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let Some((node, _)) = prior.stored(cx).await? else { return Ok(()) };
        let added = &prior.tags() - &cx.recall::<Tags>(FOUND).unwrap_or_default();
        prior.change(cx, node, &added, &Tags::new()).await.map(drop)
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        let parts = id.rsplit_once('/').or_else(|| id.rsplit_once(':'));
        let (owner, name) = parts.ok_or_else(|| bad_import_id(id, "MACHINE/INTERFACE"))?;
        let node = match cx.find_machine(owner).await? {
            Some(machine) => Node::from(&*machine),
            None => {
                cx.find_device(owner).await?.ok_or_else(|| missing::<to::Machine>(owner))?.into()
            }
        };
        let interfaces = cx.interfaces(&node).await?;
        let by_id = interfaces.iter().find(|it| it.id.to_string() == name);
        let found = by_id.or_else(|| interfaces.iter().find(|it| it.name == name));
        let found = found.ok_or_else(|| missing::<to::Interface>(name))?;
        Ok(View { node, interface_id: found.id, tags: found.tags.clone() })
    }
}
