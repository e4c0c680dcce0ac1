//! An identity's id is never taken for a name.

use maas_harness::Cli;

use crate::*;

#[test]
fn an_object_named_like_anothers_id_does_not_stop_that_ones_import() {
    if !Cli::get().has_identity() {
        return;
    }
    let (maas, mut config) = (seeded(0), String::new());
    let kinds = [
        ("zone", "zones/"),
        ("resource_pool", "resourcepools/"),
        ("fabric", "fabrics/"),
        ("space", "spaces/"),
    ];
    for (kind, path) in kinds {
        let id = text(&maas.api.post(path, &[("name", "east")])["id"]);
        maas.api.post(path, &[("name", &id)]);
        config += &block(kind, "a", "name = 'east'");
        config += &format!("import {{\nto = maas_{kind}.a\nidentity = {{ id = \"{id}\" }}\n}}\n");
    }
    let workspace = Workspace::new(&maas);
    let run = maas.without_writes(|| workspace.config(&config).apply());
    run.assert_ok().assert_actions(&[("*", maas_harness::Action::Import)]);
}
