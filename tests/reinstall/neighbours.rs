//! A new instance takes neither the machine nor the address of an unfinished reinstall.

use crate::*;

const NEW: &str = "\nresource \"maas_instance\" \"b\" {}";

#[test]
fn a_create_passes_over_the_machine_of_a_run_that_may_be_alive() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&instance("jammy", "reinstall {}")).apply().assert_ok();
    let id = workspace.state()[A].id();
    maas.sandbox().inject(json!({"fault": "hold", "op": "allocate"}));
    let applying = workspace.config(&instance("noble", "reinstall {}")).spawn_apply();
    maas.sandbox().wait_until_held();

    let other = Workspace::new(&maas);
    let named = NEW.replace("{}", &format!("{{\nallocate_params {{ system_id = \"{id}\" }}\n}}"));
    other.config(&named).apply().assert_errors(&[("", "reinstall is unfinished")]);
    other.config(NEW).apply().assert_ok();
    assert_ne!(other.state()["maas_instance.b"].id(), id);
    maas.sandbox().clear_faults();
    applying.wait().assert_ok().assert_warning(WIPED);
}

#[test]
fn an_erase_that_outlasts_its_apply_loses_neither_machine_nor_address() {
    let Some(maas) = sandbox(2).version("3.4").start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |image, time| {
        let limit = format!("timeouts {{ update = \"{time}\" }}");
        instance(
            image,
            &format!("reinstall {{}}\nrelease_params {{ quick_erase = true }}\n{limit}"),
        )
    };
    workspace.config(&config("jammy", "6s")).apply().assert_ok();
    let (id, before) = (workspace.state()[A].id(), fields(&maas, "web", "system_id ip_addresses"));
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    let run = workspace.config(&config("noble", "6s")).apply();
    run.assert_errors(&[("", "keeps the machine")]).assert_warning(WIPED);
    maas.hardware(&[&id, "released"]);
    maas.automatic_hardware();

    Workspace::new(&maas).config(NEW).apply().assert_ok();
    reinstall(workspace.config(&config("noble", "5m")));
    assert_eq!(fields(&maas, "web", "system_id ip_addresses"), before);
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.machine(&id)["interface_set"][0]["links"][0]["mode"], "auto");
}
