//! What the lifecycle matrix does not show: identity, defaults, previews, settings that come with a
//! replacement, saved plans, several resources on one thing, and ledgers from earlier states.

mod drafts;
mod earlier_states;
mod hardware;
mod identity;
mod late_settings;
mod links;
mod other_servers;
mod passed_names;
mod putting_back;
mod saved_plans;
mod settings;
mod sharing;
mod takeovers;
mod unknown_provider;
mod unseen_targets;

use maas_harness::{Maas, Run, Setup, Workspace, items, text};

fn seeded(machines: usize) -> Maas {
    Setup::new().machines(machines).start_sandbox()
}

#[track_caller]
fn applied<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    workspace.config(config).apply().assert_ok();
    workspace
}

/// A resource on `node-0001`. `;` separates arguments, and `'` stands for `"`.
fn on_node(kind: &str, name: &str, arguments: &str) -> String {
    let arguments = arguments.replace(';', "\n").replace('\'', "\"");
    format!("resource \"maas_{kind}\" \"{name}\" {{\nmachine = \"node-0001\"\n{arguments}\n}}\n")
}

/// The API path of one of the first machine's `interfaces` or `blockdevices`.
fn path_of(maas: &Maas, sort: &str, name: &str) -> String {
    let path = format!("nodes/{}/{sort}/", maas.machines[0]);
    let all = maas.api.get(&path);
    let found = items(&all).iter().find(|it| it["name"] == name).expect("no such name");
    format!("{path}{}/", found["id"])
}

/// The address, or else the mode, of each link of one of the first machine's interfaces.
fn links_of(maas: &Maas, name: &str) -> Vec<String> {
    let interface = maas.api.get(&path_of(maas, "interfaces", name));
    let links = items(&interface["links"]).iter().filter(|it| it["mode"] != "link_up");
    let mut all = Vec::from_iter(links.map(|it| text(it.get("ip_address").unwrap_or(&it["mode"]))));
    all.sort();
    all
}

fn apply_with(workspace: &Workspace, arguments: &[&str]) -> Run {
    workspace.run(&[&["apply", "-json", "-auto-approve"], arguments].concat())
}

/// The hostnames of the machines that carry the tag.
fn tagged(maas: &Maas, tag: &str) -> Vec<String> {
    let machines = maas.api.get("machines/");
    let has_it = |it: &&maas_harness::Value| items(&it["tag_names"]).contains(&tag.into());
    let mut names =
        Vec::from_iter(items(&machines).iter().filter(has_it).map(|it| text(&it["hostname"])));
    names.sort();
    names
}

fn is_reserved(maas: &Maas, address: &str) -> bool {
    !items(&maas.api.get(&format!("ipaddresses/?ip={address}"))).is_empty()
}
