//! The `node-pool` module.

use maas_harness::Action::{Create, Delete, Replace};
use maas_harness::{Need, Setup, Workspace, cluster, items, json, text};

use crate::yaml;

const NO_SWAP_AT_BOOT: &str = "sed -i -E '/^[[:blank:]]*[^#[:blank:]]+[[:blank:]]+[^[:blank:]]+\
    [[:blank:]]+swap([[:blank:]]|$)/ s/^/#/' /etc/fstab";

fn pool(size: usize, token: &str, image: &str, zones: &str) -> String {
    format!(
        r#"module "pool" {{
          source = "../../modules/node-pool"

          tenant_cluster_name = "shop"
          pool_name           = "web"
          pool_size           = {size}
          node_cores          = 2
          node_disk_size      = 20
          node_image          = "{image}"
          zones               = {zones}
          network_cidr        = "10.20.0.0/16"
          network_offset      = 100
          ssh_user            = "ops"
          ssh_public_key_path = "keys.pub"
          runcmd              = "join --token '{token}: #1'"
        }}"#
    )
}

#[test]
fn a_pool_grows_replaces_one_node_and_shrinks() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(6).start() else { return };
    let name = |number: usize| format!("shop-web-node-{number:02}");
    let id = |number: usize| text(&maas.api.machine(&name(number))["system_id"]);
    let address = |number: usize| format!(r#"module.pool.maas_instance.node["{number}"]"#);
    let assert_node = |number: usize, zone: &str, image: &str, token: &str| {
        let node = maas.api.machine(&name(number));
        assert_eq!(
            json!([
                node["status_name"],
                node["ip_addresses"],
                node["zone"]["name"],
                node["distro_series"],
                node["tag_names"]
            ]),
            json!([
                "Deployed",
                [format!("10.20.0.{}", 100 + number)],
                zone,
                image,
                ["shop-web-pool"]
            ]),
        );
        let user_data = yaml(&cluster::user_data(&maas, &name(number)));
        let join = format!("join --token '{token}: #1'");
        assert_eq!(user_data["runcmd"], json!(["swapoff -a", NO_SWAP_AT_BOOT, join]));
        assert_eq!(
            user_data["packages"],
            json!(["conntrack", "ebtables", "ethtool", "iptables", "socat", "wget"])
        );
        assert_eq!(user_data["users"][1]["ssh_authorized_keys"], json!(["ssh-ed25519 AAAA a: b"]));
    };
    let workspace = Workspace::new(&maas);
    workspace.write("keys.pub", "# Operators\r\nssh-ed25519 AAAA a: b\r\n\r\n");
    workspace.config(&pool(2, "canary-1", "jammy", r#"["zone-a", "zone-b"]"#)).apply().assert_ok();
    assert_node(0, "zone-a", "jammy", "canary-1");
    assert_node(1, "zone-b", "jammy", "canary-1");
    let first = [id(0), id(1)];

    // A new token, image and zone list come with the new node, and must reach only that one.
    let later = |size| pool(size, "canary-2", "noble", r#"["zone-b", "zone-c", "zone-a"]"#);
    let range = r#"module.pool.maas_iprange.this["10.20.0.102"]"#;
    maas.sandbox().clear_logs();
    let run = workspace.config(&later(3)).apply();
    run.assert_ok().assert_actions(&[(&address(2), Create), (range, Create)]);
    assert_node(2, "zone-a", "noble", "canary-2");
    assert_eq!(cluster::touched(&maas), [id(2)]);

    maas.sandbox().clear_logs();
    let run = workspace.run(&["apply", "-json", "-auto-approve", "-replace", &address(1)]);
    run.assert_ok().assert_actions(&[(&address(1), Replace)]);
    assert_node(1, "zone-c", "noble", "canary-2");
    let mut swapped = [first[1].clone(), id(1)];
    swapped.sort();
    assert_eq!(cluster::touched(&maas), swapped);

    maas.sandbox().clear_logs();
    let last = id(2);
    let run = workspace.config(&later(2)).apply();
    run.assert_ok().assert_actions(&[(&address(2), Delete), (range, Delete)]);
    assert_eq!(cluster::touched(&maas), [last]);
    assert_eq!(id(0), first[0]);
    assert_node(0, "zone-a", "jammy", "canary-1");
    assert!(!workspace.state().raw.contains("canary"));

    workspace.destroy().assert_ok();
    assert!(items(&maas.api.get("machines/")).iter().all(|it| it["status_name"] == "Ready"));
    assert!(maas.api.find("tags/shop-web-pool/").is_none());
}

#[test]
fn a_prepared_image_gets_no_packages_and_no_commands() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"module "pool" {
          source = "../../modules/node-pool"

          tenant_cluster_name = "shop"
          pool_size           = 1
          network_cidr        = "10.20.0.0/16"
          network_offset      = 100
          packages            = []
          disable_swap        = false
        }"#,
    );
    workspace.apply().assert_ok();
    let user_data = yaml(&cluster::user_data(&maas, "shop-default-node-00"));
    assert_eq!((user_data.get("packages"), user_data.get("runcmd")), (None, None));
}
