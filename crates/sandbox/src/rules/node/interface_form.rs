//! The fields of each kind of interface.

use serde_json::Value;

use crate::rules::prelude::*;

/// The options of a bond or bridge that take a word: name and choices, the default first.
const WORD_OPTIONS: [(&str, &[&str]); 4] = [
    (
        "bond_mode",
        &[
            "balance-rr",
            "active-backup",
            "balance-xor",
            "broadcast",
            "802.3ad",
            "balance-tlb",
            "balance-alb",
        ],
    ),
    ("bond_lacp_rate", &["fast", "slow"]),
    ("bond_xmit_hash_policy", &["layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4"]),
    ("bridge_type", &["standard", "ovs"]),
];

/// The options that take a number: name, default and maximum.
const NUMBER_OPTIONS: [(&str, u32, u32); 5] = [
    ("bond_miimon", 100, INT_MAX),
    ("bond_downdelay", 0, INT_MAX),
    ("bond_updelay", 0, INT_MAX),
    ("bond_num_grat_arp", 1, 255),
    ("bridge_fd", 15, INT_MAX),
];

struct Editor<'a> {
    form: Form<'a>,
    world: &'a World,
    node: &'a Node,
    /// The interface as it is stored, or `None` for a new one.
    old: Option<&'a Interface>,
    new: Interface,
}

/// The interface as the request would have it.
pub fn read(call: &Call, node: &Node, interface: Interface) -> Result<Interface> {
    let mut editor = Editor::new(call, node, interface);
    editor.read_basics();
    editor.read_settings();
    editor.read_options();
    match editor.new.kind {
        InterfaceKind::Bond | InterfaceKind::Bridge => editor.read_bond_or_bridge(),
        InterfaceKind::Vlan => editor.read_vlan_interface()?,
        _ => editor.read_physical(),
    }
    editor.finish()
}

/// On a Deployed machine MAAS takes the name, MAC and link fields, and silently ignores the rest.
pub fn read_deployed(call: &Call, node: &Node, interface: Interface) -> Result<Interface> {
    let mut editor = Editor::new(call, node, interface);
    editor.read_basics();
    // Before 3.8 this form stores a MAC in the case in which it was sent.
    let sent = call.form.filled("mac_address").filter(|_| !call.world.is_3_8());
    if let Some(mac) = sent.filter(|mac| mac.eq_ignore_ascii_case(&editor.new.mac)) {
        editor.new.mac = mac.into();
    }
    editor.finish()
}

impl<'a> Editor<'a> {
    fn new(call: &'a Call, node: &'a Node, new: Interface) -> Self {
        Self {
            form: Form::new(call.form),
            world: call.world,
            node,
            old: node.interface(new.id),
            new,
        }
    }

    fn read_basics(&mut self) {
        let Self { form, new, .. } = self;
        if let Some(name) = form.params.filled("name") {
            new.name = name.into();
        }
        if new.kind != InterfaceKind::Vlan
            && let Some(mac) = form.mac("mac_address")
        {
            new.mac = mac;
        }
        new.link_connected = form.params.checkbox("link_connected").unwrap_or(new.link_connected);
        new.link_speed = form.number("link_speed", 0..=INT_MAX).unwrap_or(new.link_speed);
        new.interface_speed =
            form.number("interface_speed", 0..=INT_MAX).unwrap_or(new.interface_speed);
        if !new.link_connected {
            if new.link_speed != 0 && self.old.is_some_and(|old| !old.link_connected) {
                form.reject(WHOLE_FORM, "link_speed cannot be set when link_connected is false.");
            }
            new.link_speed = 0;
        }
    }

    fn read_settings(&mut self) {
        let Self { form, new, world, .. } = self;
        if form.params.has("vlan") {
            new.vlan = form.reference("vlan", |id| Some(world.vlans.by_id(id)?.id));
        }
        form.assign_number("mtu", 552..=INT_MAX, &mut new.mtu);
        match form.params.text("tags") {
            Some(tags) => {
                let tags = tags.split(',').map(str::trim).filter(|tag| !tag.is_empty());
                new.tags = tags.map(Into::into).collect();
            }
            None => keep_last(&mut new.tags),
        }
        if let Some(accept) = form.params.tristate("accept_ra") {
            new.options.insert("accept-ra".into(), accept.into());
        } else if form.params.raw("accept_ra") == Some("") {
            new.options.remove("accept-ra");
        }
    }

    /// Bond and bridge options get their defaults on create, and can never be unset.
    fn read_options(&mut self) {
        let Self { form, new, .. } = self;
        let kind = new.kind;
        let mut set = |key: &str, sent: Option<Value>, default: Value| {
            let slot = new.options.entry(key).or_insert(default);
            *slot = sent.unwrap_or_else(|| slot.take());
        };
        for (key, choices) in
            WORD_OPTIONS.into_iter().filter(|(key, _)| key.starts_with(kind.name()))
        {
            set(
                key,
                form.listed_choice(key, choices).map(Into::into),
                choices.first().copied().into(),
            );
        }
        for (key, default, max) in
            NUMBER_OPTIONS.into_iter().filter(|(key, ..)| key.starts_with(kind.name()))
        {
            set(key, form.number(key, 0..=max).map(Into::into), default.into());
        }
        if kind == InterfaceKind::Bridge {
            set("bridge_stp", form.params.tristate("bridge_stp").map(Into::into), false.into());
        }
    }

    fn read_physical(&mut self) {
        self.form.require_or_keep(&["mac_address"], self.old.is_none());
        self.new.disabled =
            self.form.params.tristate("enabled").map_or(self.new.disabled, |on| !on);
        if self.new.name.is_empty() {
            let numbers = self.node.interfaces.iter();
            let numbers = numbers.filter_map(|i| i.name.strip_prefix("eth")?.parse::<u32>().ok());
            self.new.name = format!("eth{}", numbers.max().map_or(0, |last| u64::from(last) + 1));
        }
    }

    /// The parents that the request names, oldest first, or else the stored ones.
    fn read_parents(&mut self, key: &str) -> Option<Vec<&'a Interface>> {
        let params = self.form.params;
        let sent = if params.has(key) { key } else { "parents" };
        if params.has(sent) {
            self.new.parents.clear();
            for text in params.all(sent) {
                let parent = text.parse().ok().and_then(|id| self.node.interface(id));
                // An interface cannot be its own parent, or the parent of one of its ancestors.
                match parent.filter(|parent| !self.descends_from_this(parent)) {
                    Some(parent) => self.new.parents.push(parent.id),
                    None => {
                        self.form.reject(key, not_a_choice(text));
                        return None;
                    }
                }
            }
            self.new.parents.sort_unstable();
            self.new.parents.dedup();
        }
        Some(self.new.parents.iter().filter_map(|id| self.node.interface(*id)).collect())
    }

    fn descends_from_this(&self, other: &Interface) -> bool {
        let mut parents = other.parents.iter().filter_map(|id| self.node.interface(*id));
        other.id == self.new.id || parents.any(|parent| self.descends_from_this(parent))
    }

    fn has_other_child(&self, parent: &Interface, test: impl Fn(InterfaceKind) -> bool) -> bool {
        self.node.children(parent.id).any(|child| child.id != self.new.id && test(child.kind))
    }

    fn read_bond_or_bridge(&mut self) {
        let is_bond = self.new.kind == InterfaceKind::Bond;
        let key = if is_bond || self.old.is_some() { "parents" } else { "parent" };
        self.form.require_or_keep(&["name"], self.old.is_none());
        let parents = self.read_parents(key).unwrap_or_default();
        let bond_fault =
            parents.is_empty().then_some("A bond interface must have one or more parents.");
        if self.form.is_valid(key)
            && let Some(fault) = if is_bond { bond_fault } else { self.bridge_fault(&parents) }
        {
            self.form.reject(key, fault);
        }
        let Some(oldest) = parents.first().filter(|_| self.form.is_valid(key)) else {
            if self.new.mac.is_empty() && self.form.is_valid("mac_address") {
                self.form.reject("mac_address", BLANK);
            }
            return;
        };

        // The MAC is the oldest parent's, chosen again when the parent that gave it leaves.
        let gave_mac = |id: &Id| self.node.interface(*id).is_some_and(|p| p.mac == self.new.mac);
        let giver_left = self.old.is_some_and(|old| {
            old.mac == self.new.mac
                && old.parents.iter().any(|id| gave_mac(id) && !self.new.parents.contains(id))
        });
        if self.new.mac.is_empty() || giver_left {
            self.new.mac.clone_from(&oldest.mac);
        }
        let busy =
            parents.iter().filter(|parent| is_bond && self.has_other_child(parent, |_| true));
        let mut busy: Vec<&str> = busy.map(|parent| parent.name.as_str()).collect();
        if !busy.is_empty() {
            busy.sort_unstable();
            self.form.reject(key, format!("Interfaces already in-use: {}.", busy.join(", ")));
        }
        if self.old.is_none() {
            self.new.vlan = self.new.vlan.or(oldest.vlan);
            if is_bond && parents.iter().any(|parent| parent.vlan != self.new.vlan) {
                self.form.reject(key, "All parents must belong to the same VLAN.");
            }
        }
        let all_physical = parents.iter().all(|parent| parent.kind == InterfaceKind::Physical);
        if is_bond && !all_physical && self.form.is_valid(key) {
            self.form.reject(key, "Only physical interfaces can be bonded.");
        }
    }

    fn bridge_fault(&self, parents: &[&Interface]) -> Option<&'static str> {
        match parents {
            [parent] if parent.kind == InterfaceKind::Bridge => {
                Some("A bridge interface can't have another bridge interface as parent.")
            }
            [parent] if self.has_other_child(parent, InterfaceKind::absorbs_parents) => Some(
                "A bridge interface can't have a parent that is already in a bond or a bridge.",
            ),
            [_] => None,
            _ => Some("A bridge interface must have exactly one parent."),
        }
    }

    fn read_vlan_interface(&mut self) -> Result<()> {
        let parents = self.read_parents("parent");
        let fault = match parents.as_deref() {
            Some([parent]) if parent.kind == InterfaceKind::Vlan => {
                Some("A VLAN interface can't have another VLAN interface as parent.")
            }
            Some([parent]) if self.has_other_child(parent, |kind| kind == InterfaceKind::Bond) => {
                Some("A VLAN interface can't have a parent that is already in a bond.")
            }
            None | Some([_]) => None,
            Some(_) => Some("A VLAN interface must have exactly one parent."),
        };
        if let Some(fault) = fault {
            self.form.reject("parent", fault);
        }
        let vlan = self.new.vlan.and_then(|id| self.world.vlans.get(id));
        match vlan {
            None if self.form.is_valid("vlan") => {
                self.form.reject("vlan", "A VLAN interface must be connected to a tagged VLAN.");
            }
            Some(vlan) if vlan.vid == 0 => {
                self.form.reject("vlan", "A VLAN interface can only belong to a tagged VLAN.");
            }
            _ => {}
        }
        let parent = parents.and_then(|parents| parents.first().copied());
        let (parent, vlan) = self.form.check_with(parent.zip(vlan))?;
        let parent_vlan = parent.vlan.and_then(|id| self.world.vlans.get(id));
        let unplaced = || Error::crash("'NoneType' object has no attribute 'fabric_id'");
        if parent_vlan.ok_or_else(unplaced)?.fabric != vlan.fabric {
            let message = "A VLAN interface can only belong to a tagged VLAN on the same fabric \
                           as its parent interface.";
            self.form.reject("vlan", message);
        }
        if self.new.name.is_empty() {
            self.new.name = format!("{}.{}", parent.name, vlan.vid);
        }
        Ok(())
    }

    fn finish(self) -> Result<Interface> {
        let Self { mut form, world, node, new, .. } = self;
        let name = &new.name;
        if node.interfaces.iter().any(|other| other.name == *name && other.id != new.id) {
            let (id, host) = (&node.system_id, &node.hostname);
            match new.kind.absorbs_parents() {
                true => form
                    .reject(WHOLE_FORM, "Interface with this Node config and Name already exists."),
                false => form.reject(
                    "name",
                    format!("Node {id} ({host}) already has an interface named '{name}'."),
                ),
            }
        } else if !world.is_3_4() && !name.is_empty() && (name.len() > 15 || !is_word(name, "-.:"))
        {
            let message = "The interface name must be 1 to 15 characters long and can only contain \
                           alphanumeric characters, hyphens ('-'), underscores ('_'), periods ('.'), \
                           and colons (':').";
            form.reject("name", message);
        } else if !name.is_empty() && !is_word(name, "-.:") {
            form.reject("name", INVALID);
        }
        let is_twin = |other: &&Interface| {
            [other.kind, new.kind] == [InterfaceKind::Physical; 2]
                && other.mac == new.mac
                && other.id != new.id
        };
        let mut holders = world.nodes.with(Key::Mac(new.mac.clone()));
        if let Some(twin) =
            holders.find_map(|n| Some(n.describe_interface(n.interfaces.iter().find(is_twin)?)))
        {
            form.reject("mac_address", format!("This MAC address is already in use by {twin}."));
        }
        form.check().map(|()| new)
    }
}
