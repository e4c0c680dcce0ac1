//! An empty state takes over a MAAS that it did not build.

use maas_harness::Action::Create;
use maas_harness::recording::read;
use maas_harness::{Cli, State, Workspace, allow_warnings, lab};

use crate::query::{import_all, single_types};

#[test]
fn the_lab_is_taken_over_by_adoption_and_by_a_query() {
    allow_warnings(&["This takes over maas_subnet", "Recorded without a write"]);
    let Some(maas) = lab::setup().start() else { return };
    let built = lab::workspace(&maas);
    built.apply().assert_ok();

    let adopting = built.fork();
    maas.without_writes(|| adopting.apply()).assert_ok().assert_actions(&[("*", Create)]);
    adopting.plan().assert_empty();
    assert_eq!(objects(&adopting.state()), objects(&built.state()));

    if Cli::get().has_query() {
        let (queried, types) = (Workspace::new(&maas), single_types(&maas));
        import_all(&maas, &queried, &types);
        for written in [read(&queried.dir().join("main.tf")), queried.state().raw] {
            assert!(!written.contains(lab::BMC_PASSWORD) && !written.contains("power_pass\\\""));
        }
        let (imported, mut expected) = (objects(&queried.state()), objects(&built.state()));
        // The lab's dead BMC has fallen back to manual power, so MAAS does not hold its settings.
        let has_fallen_back = |(kind, id): &(String, String)| {
            kind == "maas_power"
                && maas.api.machine(id)["tag_names"].to_string().contains("manual-power-fallback")
        };
        expected.retain(|it| !has_fallen_back(it));
        expected.retain(|it| types.contains(&it.0) && !imported.contains(it));
        assert_eq!(expected, [], "the query left these out");
    }
}

/// The type and id of each object, in order.
fn objects(state: &State) -> Vec<(String, String)> {
    let mut objects: Vec<_> = state.managed().map(|it| (it.type_name.clone(), it.id())).collect();
    objects.sort();
    objects
}
