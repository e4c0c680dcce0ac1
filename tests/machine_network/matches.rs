//! Which NIC a key stands for, and that it stays so.

use maas_harness::{EDIT_WINDOW, Signal, allow_warnings};

use crate::*;

const SWAP: &str = r#"
    ethernets = {
      eth1 = { match = { name = "eth2" }, addresses = ["10.20.9.1"] }
      eth2 = { match = { name = "eth1" } }
    }"#;

fn macs<const N: usize>(maas: &Maas, names: [&str; N]) -> [String; N] {
    names.map(|name| text(&nic(maas, name)["mac_address"]))
}

#[test]
fn nics_are_found_by_their_traits_and_by_a_new_mac() {
    let maas = site(Setup::new().machines(1).sandbox_arguments(&["--model", "storage"]));
    let found = wiring(&maas, "node-0001");
    let [boot, slow, first, second] = macs(&maas, ["eno1", "eno2", "ens1f0np0", "ens1f1np1"]);
    let config = |data: &str, added: &str| {
        network(&format!(
            r#"ethernets = {{
              pxe   = {{ match = {{ boot = true }} }}
              data  = {{ match = {data}, addresses = ["10.20.9.1"] }}
              fast1 = {{ match = {{ min_speed = 25000, tags = ["sriov"], index = 1 }} }}
              added = {{ match = {{ mac_address = "{added}" }} }}
            }}"#
        ))
    };
    let workspace =
        workspace(&maas, &config(r#"{ vendor = "mellanox", index = 0 }"#, "52-54-00-AA-00-01"));
    converge(&workspace);
    assert_eq!(macs(&maas, ["pxe", "data", "fast1"]), [boot, first, second]);

    // The NIC that loses its key gives up the name and the address.
    let added = nic(&maas, "added")["id"].clone();
    workspace.config(&config(r#"{ product = "I350", boot = false }"#, "52:54:00:aa:00:02"));
    converge(&workspace);
    assert_eq!(macs(&maas, ["data", "added"]), [slow, "52:54:00:aa:00:02".into()]);
    assert_eq!(nic(&maas, "added")["id"], added);
    workspace.destroy().assert_ok();
    assert_eq!(wiring(&maas, "node-0001"), found);
}

#[test]
fn a_swap_of_names_happens_once_whatever_stops_it() {
    allow_warnings(&[EDIT_WINDOW]);
    let maas = one_machine();
    let (found, [one, two]) = (wiring(&maas, "node-0001"), macs(&maas, ["eth1", "eth2"]));
    let swapped = [two, one];
    let workspace = workspace(&maas, &network(SWAP));

    // Both stop after the renames, when the matches would give the other NIC.
    maas.sandbox().inject(json!({"fault": "status", "status": 400, "op": "link_subnet"}));
    assert!(!workspace.apply().succeeded());
    assert_eq!(macs(&maas, ["eth1", "eth2"]), swapped);
    maas.sandbox().clear_faults();
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "link_subnet"}));
    let mut running = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();

    converge(&workspace);
    assert_eq!(macs(&maas, ["eth1", "eth2"]), swapped);
    assert_eq!(maas.api.records(), [""; 0]);
    workspace.config(&network(&SWAP.replace("9.1", "9.2"))).apply().assert_ok();
    assert_eq!(macs(&maas, ["eth1", "eth2"]), swapped);
    workspace.destroy().assert_ok();
    assert_eq!(wiring(&maas, "node-0001"), found);

    // The destroy of a replacement leaves a running host's names as they are.
    workspace.apply().assert_ok();
    deploy(&maas, &maas.machines[0]);
    let replace = ["apply", "-json", "-auto-approve", &format!("-replace={ADDRESS}")];
    maas.without_writes(|| workspace.run(&replace)).assert_ok();
    workspace.plan().assert_empty();
}

#[test]
fn empty_text_in_a_match_is_refused() {
    let maas = one_machine();
    let arguments = ["mac_address", "name", "vendor", "product"];
    let each = |argument| {
        network(&format!("ethernets = {{ eth1 = {{ match = {{ {argument} = \"\" }} }} }}"))
            .replace("\"n\"", &format!("{argument:?}"))
    };
    let workspace = workspace(&maas, &arguments.map(each).concat());
    workspace.plan().assert_errors(&arguments.map(|argument| ("ethernets", argument)));
}
