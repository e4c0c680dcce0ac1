//! What the lifecycle matrix does not show: identity, defaults, previews, settings that come with a
//! replacement, saved plans, several resources on one thing, and ledgers from earlier states.

mod drafts;
mod earlier_states;
mod identity;
mod saved_plans;
mod settings;
mod sharing;
mod takeovers;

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
