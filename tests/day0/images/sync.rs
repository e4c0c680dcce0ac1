use maas_harness::Workspace;

use super::*;

const INVOKE: [&str; 4] =
    ["apply", "-json", "-auto-approve", "-invoke=action.maas_sync_images.now"];

fn action(arguments: &str) -> String {
    format!("action \"maas_sync_images\" \"now\" {{\nconfig {{\n{arguments}\n}}\n}}\n")
}

#[test]
fn the_action_reports_its_import_and_spares_an_image_in_use() {
    let Some(maas) = simulator(1).needs(Need::Actions).manual_hardware().start() else { return };
    let lists = [("arches", "amd64"), ("subarches", "*"), ("labels", "*")];
    let focal = [&[("os", "ubuntu"), ("release", "focal")][..], &lists].concat();
    let id = maas.api.post("boot-sources/1/selections/", &focal)["id"].clone();
    let workspace = Workspace::new(&maas);
    let running = workspace.config(&action("")).spawn(&INVOKE);
    wait_until(|| imports_asked(&maas) == 1);
    maas.hardware(&["region", "starts-import"]);
    wait_until(|| running.so_far().to_string().contains("Images left to download: 2, at 50%"));
    maas.automatic_hardware();
    running.wait().assert_ok();
    deploy(&maas, 0, "focal");

    maas.api.delete(&format!("boot-sources/1/selections/{id}/"));
    let run = maas.without_writes(|| workspace.run(&INVOKE));
    run.assert_errors(&[("", "in use by machine node-0001 (ubuntu/focal)")]);
    let run = workspace.config(&action("remove_in_use = true")).run(&INVOKE);
    run.assert_ok().assert_warning("machine node-0001");
    assert_eq!(arches(&maas, "ubuntu/focal"), [""; 0]);
}
