//! The steps of typical changes, so that one more write shows in a review.

use std::fmt::Write as _;

use types::LinkMode;

use super::*;

/// A whole layout. Each line has a name, then any of `nic=ID`, `on=NAME,..`, `vlan=ID`, `mtu=BYTES`,
/// `auto=SUBNET` and `ip=ADDRESS`. A `!` after an address makes it the default gateway.
fn wanted(lines: &[&str]) -> Wanted {
    let mut wanted = Wanted { interfaces: Vec::new(), site: site() };
    for (index, line) in lines.iter().enumerate() {
        let (name, words) = line.split_once(' ').unwrap();
        let kind = match name {
            _ if name.contains('.') => InterfaceKind::Vlan,
            _ if name.starts_with("bond") => InterfaceKind::Bond,
            _ if name.starts_with("br") => InterfaceKind::Bridge,
            _ => InterfaceKind::Physical,
        };
        let mut one = WantedInterface::new(Handle::New(index), kind);
        one.fields.name = Some(name.into());
        for (key, value) in words.split(' ').filter_map(|word| word.split_once('=')) {
            let handle = |name: &str| {
                let mut all = wanted.interfaces.iter();
                all.find(|it| it.fields.name.as_deref() == Some(name)).unwrap().handle
            };
            let address = value.trim_end_matches('!').parse::<std::net::IpAddr>().ok();
            let link = |mode, subnet| WantedLink {
                mode,
                subnet,
                address,
                is_gateway: Some(value.ends_with('!')),
            };
            match key {
                "nic" => one.handle = InterfaceId(value.parse().unwrap()).into(),
                "on" => one.fields.parents = Some(value.split(',').map(handle).collect()),
                "vlan" => one.fields.vlan = Some(value.parse().ok()),
                "mtu" => one.fields.mtu = value.parse().ok(),
                "auto" => one.links.push(link(LinkMode::Auto, value.parse().ok())),
                _ => {
                    let mut subnets = wanted.site.subnets.iter();
                    let subnet = subnets.find(|(_, it)| it.cidr.contains(&address.unwrap()));
                    one.links.push(link(LinkMode::Static, subnet.map(|(id, _)| *id)));
                }
            }
        }
        wanted.interfaces.push(one);
    }
    wanted
}

fn machine_with(lines: &[&str]) -> Layout {
    with_ids(&bare_machine(), plan(&bare_machine(), &wanted(lines), &Scope::Whole).unwrap().result)
}

/// One line for each step, with the names that the interfaces have at that moment.
fn steps(from: &[&str], to: &[&str]) -> String {
    let (mut now, mut text) = (machine_with(from), String::new());
    for step in plan(&now, &wanted(to), &Scope::Whole).unwrap().steps {
        let after = simulate(&now, std::slice::from_ref(&step)).unwrap();
        let name = |handle: &Handle| now.get(*handle).or(after.get(*handle)).unwrap().name.clone();
        let show = |fields: &Fields| {
            let parents =
                fields.parents.as_ref().map(|all| Vec::from_iter(all.iter().map(name)).join(","));
            let vlan = fields.vlan.map(|vlan| vlan.map_or("none".into(), |it| it.to_string()));
            let all = [
                ("name", fields.name.clone()),
                ("on", parents),
                ("vlan", vlan),
                ("mtu", fields.mtu.map(|it| it.to_string())),
            ];
            Vec::from_iter(
                all.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value?))),
            )
            .join(" ")
        };
        let link =
            |mode, address: Option<_>| address.map_or(format!("{mode}"), |it| format!("{it}"));
        let what = match &step.write {
            Write::Create { fields, .. } => format!("create {}", show(fields)),
            Write::Update { fields, .. } => format!("update {}", show(fields)),
            Write::AddPlaceholder { .. } => "create".into(),
            Write::Delete { .. } => "delete".into(),
            Write::Link { link: it, .. } if it.is_gateway == Some(true) => {
                format!("link {} as the gateway", link(it.mode, it.address))
            }
            Write::Link { link: it, .. } => format!("link {}", link(it.mode, it.address)),
            Write::Unlink { link: it, .. } => format!("unlink {}", link(it.mode, it.address)),
            Write::SetGateway { .. } => "set the gateway".into(),
            other => format!("{other:?}"),
        };
        writeln!(
            text,
            "{}: {what}",
            step.write.interface().as_ref().map_or("machine".into(), name)
        )
        .unwrap();
        now = after;
    }
    text
}

const NICS: [&str; 4] = ["eth0 nic=0", "eth1 nic=1", "eth2 nic=2", "eth3 nic=3"];

#[test]
fn an_address_moves_from_a_nic_to_a_bridge_on_a_bond() {
    let to = [
        "eth0 nic=0",
        "eth1 nic=1",
        "bond0 on=eth0,eth1 mtu=9000",
        "br0 on=bond0 ip=192.0.2.10!",
        "bond0.41 on=bond0 vlan=11 auto=3",
    ];
    insta::assert_snapshot!(steps(&["eth0 nic=0 ip=192.0.2.10!"], &to), @r"
    eth0: unlink 192.0.2.10
    bond0: create name=bond0 on=eth0,eth1 vlan=10 mtu=9000
    br0: create name=br0 on=bond0 vlan=10
    bond0.41: create name=bond0.41 on=bond0 vlan=11
    br0: link 192.0.2.10 as the gateway
    bond0.41: link auto
    ");
}

#[test]
fn two_bonds_swap_a_member() {
    let from = ["bond0 on=eth0,eth1 ip=192.0.2.10", "bond1 on=eth2,eth3 ip=192.0.2.11"];
    let to = ["bond0 on=eth0,eth2 ip=192.0.2.10", "bond1 on=eth1,eth3 ip=192.0.2.11"];
    insta::assert_snapshot!(steps(&[&NICS[..], &from].concat(), &[&NICS[..], &to].concat()), @r"
    bond1: update on=eth3
    bond0: update on=eth0,eth2
    bond1: update on=eth1,eth3
    ");
}

#[test]
fn two_bonds_swap_their_only_members() {
    let from = ["bond0 on=eth0 ip=192.0.2.10", "bond1 on=eth1"];
    let to = ["bond0 on=eth1 ip=192.0.2.10", "bond1 on=eth0"];
    insta::assert_snapshot!(steps(&[&NICS[..], &from].concat(), &[&NICS[..], &to].concat()), @r"
    tf-keep-1: create
    bond1: update on=tf-keep-1
    bond0: update on=eth1
    bond1: update on=eth0
    tf-keep-1: delete
    ");
}

#[test]
fn two_nics_swap_names() {
    let from = ["eth0 nic=0 auto=1", "eth1 nic=1"];
    insta::assert_snapshot!(steps(&from, &["eth1 nic=0 auto=1", "eth0 nic=1"]), @r"
    eth1: update name=tf-swap-0
    eth0: update name=eth1
    tf-swap-0: update name=eth0
    ");
}

#[test]
fn one_gateway_goes_and_that_of_the_other_family_stays() {
    let from = ["eth0 nic=0 ip=192.0.2.10!", "eth1 nic=1 ip=2001:db8:1::10!"];
    insta::assert_snapshot!(steps(&from, &["eth0 nic=0 ip=192.0.2.10"]), @r"
    machine: ClearGateways
    eth1: set the gateway
    ");
}

#[test]
fn a_fabric_without_subnets_outlives_its_last_nic() {
    insta::assert_snapshot!(steps(&["eth0 nic=0 vlan=30"], &["eth0 nic=0 auto=4"]), @r"
    tf-keep-3: create
    eth0: update vlan=20
    eth0: link auto
    tf-keep-3: delete
    ");
}

#[test]
fn a_layout_that_breaks_a_rule_is_refused() {
    let now = machine_with(&["eth4 nic=4 ip=192.0.2.10"]);
    for (lines, expected) in [
        (&["eth4 nic=0"][..], "NameTaken"),
        (&["a-very-long-name nic=0"], "NameTooLong"),
        (&["eth0 nic=0 ip=192.0.2.10"], "AddressTaken"),
        (&["eth0 nic=0 auto=1 auto=4"], "SubnetElsewhere"),
        (&["eth0 nic=0 ip=198.51.100.1!"], "NoGatewayIp"),
        (&["eth0 nic=0 ip=192.0.2.1!", "eth1 nic=1 ip=192.0.2.2!"], "BadGateway"),
        (&["eth0 nic=0 auto=1", "bond0 on=eth0"], "LinkOnMember"),
        (&["eth0 nic=0 vlan=10", "bond0 on=eth0 vlan=20"], "VlanOfMaster"),
        (&["eth0 nic=0 mtu=1500", "bond0 on=eth0 mtu=9000"], "Contradictory"),
        (&["eth0 nic=0", "bond0 on=eth0", "br0 on=eth0"], "BadParent"),
        (&["eth0 nic=0", "eth0.41 on=eth0 vlan=21"], "VlanNotCarried"),
    ] {
        let refusal = format!("{:?}", plan(&now, &wanted(lines), &Scope::Whole).unwrap_err());
        assert!(refusal.starts_with(expected), "{lines:?}: {refusal}");
    }
}
