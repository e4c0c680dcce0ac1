//! A MAAS that holds one of everything is taken over from a generated configuration.

use std::collections::BTreeSet;

use maas_harness::{json, paths, recording};

use super::*;

const AWKWARD: &str = "\"${file(\"x\")}\" %{ if }\n\\n";
const JSON: &str = "{\"rack\": \"A1\", \"bay\": 2}";

/// Every type's object, and what people build by hand beside those.
fn site() -> Option<Maas> {
    let maas = recording::setup().needs(Need::Query).start()?;
    let every_type = read(&paths::repository().join("tests/compat/every-type.tf"));
    Workspace::new(&maas)
        .config(&every_type)
        .apply()
        .assert_ok()
        .assert_warning("takes over maas_package_repository")
        .assert_warning("removes the tag \"ssd\"");

    let api = &maas.api;
    let enlisted = [("mac_addresses", &*maas.mac(0)), ("architecture", "amd64/generic")];
    let named = [("hostname", "enlisted"), ("commission", "false"), ("description", AWKWARD)];
    api.post("machines/", &[&enlisted[..], &named, &[("power_type", "manual")]].concat());
    api.post("resourcepools/", &[("name", "gpu"), ("description", JSON)]);
    api.post("fabrics/", &[("name", "12345")]);
    api.post("tags/", &[("name", "intel"), ("definition", "//node[@id=\"${x}\"]")]);
    for (name, data) in [("json", format!("{JSON:?}")), ("code", "\"${x} %{y}\"".to_owned())] {
        let record = [("name", name), ("domain", "main.example"), ("rrtype", "TXT")];
        api.post("dnsresourcerecords/", &[&record[..], &[("rrdata", &data)]].concat());
    }
    api.post("dnsresources/", &[("fqdn", "vip.main.example"), ("ip_addresses", "10.1.0.41")]);
    let switch = &api.get("devices/")[0];
    let (node, nic) = (text(&switch["system_id"]), &switch["interface_set"][0]["id"]);
    let link = [("mode", "STATIC"), ("subnet", "10.20.0.0/16"), ("ip_address", "10.20.9.40")];
    api.post(&format!("nodes/{node}/interfaces/{nic}/?op=link_subnet"), &link);
    Some(maas)
}

#[test]
fn the_single_types_are_imported_by_name_and_removed_as_their_ownership_says() {
    let Some(maas) = site() else { return };
    let (workspace, types) = (Workspace::new(&maas), single_types(&maas));
    import_all(&maas, &workspace, &types);

    let state = workspace.state();
    let imported = BTreeSet::from_iter(state.managed().map(|it| &it.type_name));
    let lacking = types.iter().filter(|it| !imported.contains(it));
    assert_eq!(Vec::from_iter(lacking), [""; 0], "nothing was listed for these");
    assert!(state.managed().any(|it| it.attributes["description"] == AWKWARD));
    assert!(!state.raw.contains("made-up"), "the state has a password");

    let generated = resources(&workspace, "main.tf");
    assert_is_fit_to_commit(&maas, &generated);
    an_import_block_generates_the_same(&maas, &workspace);
    new_measurements_and_names_plan_nothing(&maas, &workspace);
    removal_deletes_only_what_was_given(&maas, &workspace);
}

fn assert_is_fit_to_commit(maas: &Maas, generated: &BTreeMap<String, String>) {
    let has = |kind: &str, lines: &[&str]| {
        let mut bodies = generated.iter().filter(|(name, _)| name.starts_with(&format!("{kind}.")));
        let is_there = bodies.any(|(_, body)| lines.iter().all(|line| body.contains(line)));
        assert!(is_there, "no {kind} has {lines:?} in {generated:#?}");
    };
    has("maas_boot_resource", &["name = \"gold\"", "architecture = \"amd64/generic\""]);
    has("maas_boot_source_selection", &["release = \"focal\"", "arches = [\"amd64\"]"]);
    has("maas_vlan", &["fabric = \"main\"", "vid = 100", "space = \"main\""]);
    has("maas_subnet", &["cidr = \"10.1.0.0/24\"", "fabric = \"main\"", "vid = 100"]);
    has("maas_iprange", &["subnet = \"10.1.0.0/24\"", "type = \"dynamic\""]);
    has("maas_vlan_dhcp", &["primary_rack_controller = \"rack-1\""]);
    has("maas_ip_address", &["subnet = \"10.1.0.0/24\"", "ip_address = \"10.1.0.40\""]);
    has("maas_dns_record", &["domain = \"main.example\"", "name = \"www\"", "type = \"CNAME\""]);
    has("maas_tag", &["machines = [\"commissioned\", \"node-0003\"]"]);
    has("maas_machine", &["hostname = \"commissioned\"", "pool = \"main\"", "zone = \"main\""]);
    has("maas_power", &["machine = \"running\"", "address = \"192.0.2.11\""]);
    has("maas_instance", &["hostname = \"web\"", "distro_series = \"noble\""]);
    has("maas_interface_bond", &["parents = [\"data0\", "]);
    has("maas_interface_link", &["device = \"switch\"", "subnet = \"10.20.0.0/16\""]);
    has("maas_raid", &["partitions = [\"sda-part2\", \"sdb-part2\"]"]);
    has("maas_volume_group", &["block_devices = [\"md0\"]"]);
    has("maas_logical_volume", &["machine = \"node-0002\"", "volume_group = \"system\""]);

    let nodes = ["machines/", "devices/", "rackcontrollers/"].map(|path| maas.api.get(path));
    let ids =
        nodes.iter().flat_map(|all| all.as_array().unwrap()).map(|it| it["system_id"].to_string());
    let secrets = ["made-up", "cloud-config"].map(str::to_owned);
    let measured =
        ["architecture", "link_speed", "link_connected", "block_size", "model", "is_dpu"];
    let bookkeeping = ["keep_on_destroy", "ownership", "planned_for", "pending", "id"];
    let unwanted = Vec::from_iter(ids.chain(secrets));
    for (address, body) in generated {
        assert!(
            !unwanted.iter().any(|it| body.contains(it)),
            "{address} has an id or a secret: {body}"
        );
        for line in body.lines().filter(|line| !line.contains(" = null")) {
            let name = line.split(' ').next().unwrap();
            // An image's architecture is part of its name.
            let is_measured =
                measured.contains(&name) && !address.starts_with("maas_boot_resource.");
            assert!(!is_measured && !bookkeeping.contains(&name), "{address} has {line}");
        }
    }
}

fn an_import_block_generates_the_same(maas: &Maas, queried: &Workspace) {
    let file = read(&queried.dir().join("main.tf"));
    let block = |rest: &str| format!("import {{{}\n}}\n", rest.split("\n}\n").next().unwrap());
    let workspace = Workspace::new(maas);
    workspace.config(&String::from_iter(file.split("\nimport {").skip(1).map(block)));
    let plan = || workspace.run(&["plan", "-json", "-generate-config-out=generated.tf"]);
    let planned = maas.without_writes(plan);
    planned.assert_ok().assert_warning("Config generation is experimental");
    planned.check(planned.warnings().len() == 1, "only Terraform itself should have warned");
    assert_eq!(resources(&workspace, "generated.tf"), resources(queried, "main.tf"));
}

fn new_measurements_and_names_plan_nothing(maas: &Maas, workspace: &Workspace) {
    let machine = maas.api.machine("node-0002");
    let id = text(&machine["system_id"]);
    let (nic, disk) = (&machine["boot_interface"]["id"], &machine["boot_disk"]["id"]);
    maas.api.put(&format!("nodes/{id}/interfaces/{nic}/"), &[("link_speed", "100")]);
    maas.api.put(&format!("nodes/{id}/blockdevices/{disk}/"), &[("model", "Other firmware")]);
    let extra = json!({"extra": {"architecture": "amd64/hwe-24.04"}});
    maas.sandbox().control("POST", &format!("machines/{id}"), extra);
    assert_quiet(&workspace.plan()).assert_empty();

    // The generated name stays with the machine that was imported, and never leads to another.
    let rename = |id: &str, name| maas.api.put(&format!("machines/{id}/"), &[("hostname", name)]);
    let other = text(&maas.api.machine("enlisted")["system_id"]);
    rename(&id, "renamed");
    let volume = || workspace.run(&["plan", "-json", "-target=maas_logical_volume.all_0"]);
    volume().assert_empty().assert_warning("Resource targeting is in effect");
    rename(&other, "node-0002");
    let refused = volume();
    refused.assert_errors(&[("machine", "The name has passed to another machine")]);
    refused.assert_warning("Resource targeting is in effect");
    rename(&other, "enlisted");
    rename(&id, "node-0002");
}

fn removal_deletes_only_what_was_given(maas: &Maas, workspace: &Workspace) {
    let remove = |types: &[&str]| {
        let file = read(&workspace.dir().join("main.tf"));
        let is_of = |block: &str, kind| block.starts_with(&format!("{kind}\" "));
        let kept =
            file.split("\nresource \"").filter(|it| !types.iter().any(|kind| is_of(it, kind)));
        workspace.write("main.tf", Vec::from_iter(kept).join("\nresource \""));
        workspace.apply().assert_ok();
    };
    // Hardware and power settings are only found.
    let found =
        ["maas_interface_physical", "maas_block_device", "maas_block_device_tag", "maas_power"];
    maas.without_writes(|| remove(&found));

    remove(&[
        "maas_machine_lock",
        "maas_dns_record",
        "maas_logical_volume",
        "maas_vlan_dhcp",
        "maas_tag",
    ]);
    assert_eq!(maas.api.machine("running")["locked"], false);
    assert_eq!(maas.api.get("dnsresources/"), json!([]));
    assert_eq!(maas.api.find("tags/members/"), None);
    let stored = text(&maas.api.machine("node-0002")["system_id"]);
    let groups = maas.api.get(&format!("nodes/{stored}/volume-groups/"));
    assert_eq!(groups[0]["logical_volumes"], json!([]));

    let web = text(&maas.api.machine("web")["system_id"]);
    remove(&["maas_instance"]);
    assert_eq!(maas.api.machine(&web)["status_name"], "Ready");
}

#[test]
fn the_whole_types_are_imported_but_never_beside_the_single_ones() {
    let Some(maas) = site() else { return };
    let workspace = Workspace::new(&maas);
    import_all(&maas, &workspace, &types_without(&maas, &SINGLE));
    for kind in WHOLE {
        assert!(workspace.state().managed().any(|it| it.type_name == kind), "no {kind} was listed");
    }

    let both = Workspace::new(&maas);
    write_lists(&both, &[WHOLE[0], WHOLE[1], "maas_interface_bond", "maas_raid"]);
    let query = generate(&both);
    query.assert_ok().assert_warning("The network is listed twice");
    query.assert_warning("The storage is listed twice");
    let refused = maas.without_writes(|| both.apply());
    let errors = refused.errors();
    let is_refused = !errors.is_empty() && errors.iter().all(|it| it.says("is managed twice"));
    refused.check(is_refused && both.state().managed().count() == 0, "it should have been refused");
}
